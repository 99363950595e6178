-- The same tables as in ../sqlite, where they are described.

-- +goose Up
CREATE TABLE operators (
    name       TEXT PRIMARY KEY,
    role       TEXT NOT NULL,
    password   TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE passes (
    digest     BYTEA PRIMARY KEY,
    kind       TEXT NOT NULL,
    operator   TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE test_inputs (
    id      TEXT PRIMARY KEY,
    agent   TEXT NOT NULL,
    channel TEXT NOT NULL,
    person  TEXT NOT NULL,
    text    TEXT NOT NULL
);

CREATE TABLE activity (
    hour     BIGINT NOT NULL,
    channel  TEXT NOT NULL,
    messages BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    answers  BIGINT NOT NULL,
    waited   BIGINT NOT NULL,
    tokens   BIGINT NOT NULL,
    cost     DOUBLE PRECISION NOT NULL,
    last_at  BIGINT NOT NULL,
    PRIMARY KEY (channel, hour)
);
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

CREATE INDEX participants_by_prefix ON participants (person COLLATE "C");

-- Addresses, numbers and tags fall apart into words, as they do in SQLite. One more word names the
-- message's block of ids, with which the index skips all but the newest uses of a common word.
CREATE FUNCTION words_of(id BIGINT, text TEXT) RETURNS TSVECTOR LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN strip(to_tsvector('simple', translate(left(text, 100000), '@./-:+_<>&~', '           '))) || array_to_tsvector(ARRAY['#' || (id / 2048)::text]);
CREATE INDEX messages_by_word ON messages USING gin (words_of(id, text)) WHERE role <> 'tool';

-- It looks at ever more blocks, and at last, for what has proved rare, at all the rest. It is a
-- function for its settings: a walk through the ids would analyse every text on its way.
-- +goose StatementBegin
CREATE FUNCTION messages_with(words TEXT, below BIGINT, most BIGINT) RETURNS SETOF BIGINT
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    wanted TSQUERY := plainto_tsquery('simple', words);
    newest BIGINT := least(below - 1, (SELECT coalesce(max(id), 0) FROM messages)) / 2048;
    blocks BIGINT := 2;
    query  TSQUERY;
    found  BIGINT;
BEGIN
    WHILE newest >= 0 AND most > 0 AND numnode(wanted) > 0 LOOP
        IF blocks > 32 THEN
            query := wanted;
            blocks := newest + 1;
        ELSE
            query := wanted && (SELECT string_agg('#' || n, ' | ') FROM generate_series(newest - blocks + 1, newest) AS n)::tsquery;
        END IF;
        RETURN QUERY SELECT id FROM messages WHERE role <> 'tool' AND words_of(id, text) @@ query
            AND id + 0 < least(below, (newest + 1) * 2048) ORDER BY id + 0 DESC LIMIT most;
        GET DIAGNOSTICS found = ROW_COUNT;
        most := most - found;
        newest := newest - blocks;
        blocks := blocks * 4;
    END LOOP;
END $$;
-- +goose StatementEnd
