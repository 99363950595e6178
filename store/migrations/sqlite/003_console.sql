-- +goose Up
CREATE TABLE operators (
    name       TEXT PRIMARY KEY,
    role       TEXT NOT NULL,
    -- A salted hash, or empty while they sign in by links alone.
    password   TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Sessions and one-time links, by the hash of their secret.
CREATE TABLE passes (
    digest     BLOB PRIMARY KEY,
    kind       TEXT NOT NULL,
    operator   TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE test_inputs (
    id      TEXT PRIMARY KEY,
    agent   TEXT NOT NULL,
    channel TEXT NOT NULL,
    person  TEXT NOT NULL,
    text    TEXT NOT NULL
) STRICT;

-- What each channel did in each hour. It names nobody, and outlasts the messages.
CREATE TABLE activity (
    hour     INTEGER NOT NULL,
    channel  TEXT NOT NULL,
    messages INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    answers  INTEGER NOT NULL,
    waited   INTEGER NOT NULL,
    tokens   INTEGER NOT NULL,
    cost     REAL NOT NULL,
    last_at  INTEGER NOT NULL,
    PRIMARY KEY (channel, hour)
) STRICT, WITHOUT ROWID;
CREATE INDEX activity_by_hour ON activity (hour);

INSERT INTO activity
SELECT received_at / 3600000000 * 3600000000, channel, count(*), count(CASE outcome WHEN 'failed' THEN 1 END), count(turns.id),
    coalesce(sum(finished_at - received_at), 0), coalesce(sum(input_tokens + output_tokens), 0), coalesce(sum(cost), 0), max(received_at)
FROM inbox LEFT JOIN turns ON turns.id = inbox.id
WHERE kind IN ('message', 'run', 'command', 'unconfirmed') AND outcome <> '' GROUP BY 1, 2;

CREATE INDEX threads_by_channel ON threads (channel, updated_at);
CREATE INDEX threads_with_staff ON threads (updated_at) WHERE paused_at <> 0 OR waiting <> '';
CREATE INDEX labels_by_name ON labels (label, thread_id);
CREATE INDEX outbox_failed ON outbox (id) WHERE state = 'failed' OR receipt = 'failed';
CREATE INDEX cases_unclosed ON cases (updated_at) WHERE state <> 'closed';
CREATE INDEX files_by_owner ON files (owner, created_at);
CREATE INDEX memories_by_author ON memories (author, created_at);
CREATE INDEX reminders_by_author ON reminders (author, due_at);

-- Words are indexed in batches, off the path of a reply: the messages up to
-- message_index_end.id are in the index.
CREATE VIRTUAL TABLE message_index USING fts5(
    text, content = 'messages', content_rowid = 'id', detail = none, columnsize = 0,
    tokenize = "unicode61 remove_diacritics 0 categories 'L* N* M*'"
);
INSERT INTO message_index (message_index, rank) VALUES ('secure-delete', 1);
CREATE TABLE message_index_end (id INTEGER NOT NULL) STRICT;
INSERT INTO message_index_end VALUES (0);

-- The ids of the newest messages are used again once those are deleted.
-- +goose StatementBegin
CREATE TRIGGER messages_unindexed AFTER DELETE ON messages WHEN old.id <= (SELECT id FROM message_index_end) BEGIN
    INSERT INTO message_index (message_index, rowid, text) SELECT 'delete', old.id, old.text WHERE old.role <> 'tool';
    UPDATE message_index_end SET id = min(id, (SELECT coalesce(max(id), 0) FROM messages));
END;
-- +goose StatementEnd
