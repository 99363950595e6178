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

DROP INDEX threads_by_activity;
CREATE INDEX threads_by_activity ON threads (updated_at, channel);
CREATE INDEX threads_with_staff ON threads (updated_at) WHERE paused_at <> 0 OR waiting <> '';
CREATE INDEX labels_by_name ON labels (label, thread_id);
CREATE INDEX outbox_failed ON outbox (id) WHERE state = 'failed' OR receipt = 'failed';
CREATE INDEX cases_unclosed ON cases (updated_at) WHERE state <> 'closed';

CREATE INDEX participants_by_prefix ON participants (person COLLATE "C");

-- Addresses, numbers and tags fall apart into words, as they do in SQLite.
CREATE FUNCTION words_of(text TEXT) RETURNS TSVECTOR LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN strip(to_tsvector('simple', translate(left(text, 100000), '@./-:+_<>&~', '           ')));
CREATE INDEX messages_by_word ON messages USING gin (words_of(text)) WHERE role <> 'tool';

-- A function, for its settings: a walk through the ids would analyse every text on its way.
-- +goose StatementBegin
CREATE FUNCTION messages_with(words TEXT, below BIGINT, most BIGINT) RETURNS SETOF BIGINT
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    span  BIGINT := 20000;
    found BIGINT;
BEGIN
    below := least(below, (SELECT max(id) + 1 FROM messages));
    WHILE below > 0 AND most > 0 LOOP
        RETURN QUERY SELECT id FROM messages WHERE role <> 'tool' AND words_of(text) @@ plainto_tsquery('simple', words)
            AND id < below AND id >= below - span ORDER BY id + 0 DESC LIMIT most;
        GET DIAGNOSTICS found = ROW_COUNT;
        most := most - found;
        below := below - span;
        span := span * 8;
    END LOOP;
END $$;
-- +goose StatementEnd
