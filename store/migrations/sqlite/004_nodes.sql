-- +goose Up
ALTER TABLE nodes ADD COLUMN host TEXT NOT NULL DEFAULT '';
-- When the node last said that it is alive, by the database's clock.
ALTER TABLE nodes ADD COLUMN seen_at INTEGER NOT NULL DEFAULT 0;

-- Work that one node does for all. A row counts only while its node has one in nodes.
CREATE TABLE duties (
    name   TEXT PRIMARY KEY,
    node   TEXT NOT NULL,
    report TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Reads the keys back out of knowledge_index, for a copy to another database.
CREATE VIRTUAL TABLE knowledge_tokens USING fts5vocab(knowledge_index, instance);
