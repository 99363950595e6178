-- The same tables as in ../sqlite, where they are described.

-- +goose Up
ALTER TABLE nodes ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE nodes ADD COLUMN seen_at BIGINT NOT NULL DEFAULT 0;

CREATE TABLE duties (
    name   TEXT PRIMARY KEY,
    node   TEXT NOT NULL,
    report TEXT NOT NULL
);

CREATE FUNCTION now_micros() RETURNS BIGINT LANGUAGE sql VOLATILE
RETURN (extract(epoch FROM clock_timestamp()) * 1000000)::bigint;
