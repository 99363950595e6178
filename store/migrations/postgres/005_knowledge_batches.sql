-- +goose Up
-- New keys wait in a list and enter the index together, which more than halves the
-- time to index. Each key of each search reads that list, so it is small, and
-- Store.SettleKnowledge empties it.
ALTER INDEX knowledge_index_by_token SET (fastupdate = on, gin_pending_list_limit = 256);
