-- +goose Up
-- A long receipt is NULL, and this lists the digests of its pieces instead.
ALTER TABLE bayesd_keys ADD COLUMN pieces BYTEA;

CREATE TABLE bayesd_pieces (
    digest  BYTEA PRIMARY KEY, -- SHA-256 of the data
    expires BIGINT NOT NULL,
    data    BYTEA NOT NULL
);
CREATE INDEX bayesd_pieces_expires ON bayesd_pieces (expires);

DROP INDEX bayesd_journal_model;
CREATE INDEX bayesd_journal_model ON bayesd_journal (model, seq);
