-- Format version 1 of audit.sqlite. A position is a link's place in the corpus snapshot.
-- In a re-audit, links of the earlier release have negative positions.

CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);

-- Each row is one block of draws: a JSON object of equally long columns.
CREATE TABLE draws (block INTEGER PRIMARY KEY, json TEXT NOT NULL);

CREATE TABLE extensions (id INTEGER PRIMARY KEY, margin REAL NOT NULL, stratum INTEGER);

-- Drawn and judged links are copied here, so that reviewing never reads the snapshot.
CREATE TABLE texts (digest TEXT PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE links (
    position INTEGER PRIMARY KEY,
    link_id TEXT NOT NULL UNIQUE,
    stratum INTEGER NOT NULL,
    cluster INTEGER NOT NULL,
    text TEXT REFERENCES texts,
    json TEXT NOT NULL
);

CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    request TEXT UNIQUE,  -- chosen by the page, so that a retry is stored once
    position INTEGER NOT NULL REFERENCES links,
    annotator TEXT NOT NULL,
    verdict TEXT,         -- NULL withdraws the annotator's verdict
    time TEXT NOT NULL,
    seconds REAL,
    note TEXT NOT NULL,
    replacement TEXT NOT NULL,
    decision INTEGER NOT NULL,
    origin TEXT NOT NULL
);
CREATE TRIGGER verdicts_keep BEFORE DELETE ON verdicts
BEGIN SELECT RAISE(ABORT, 'the log of verdicts is append-only'); END;
CREATE TRIGGER verdicts_freeze BEFORE UPDATE ON verdicts
BEGIN SELECT RAISE(ABORT, 'the log of verdicts is append-only'); END;

CREATE TABLE fixes (
    id INTEGER PRIMARY KEY,
    request TEXT UNIQUE,
    error INTEGER NOT NULL REFERENCES links,
    replacement TEXT NOT NULL,
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    undone TEXT
);
CREATE TABLE fixed_links (
    fix INTEGER NOT NULL REFERENCES fixes,
    position INTEGER NOT NULL,
    applied INTEGER NOT NULL,  -- 0: the lead left this judged error as it is
    PRIMARY KEY (fix, position)
) WITHOUT ROWID;

CREATE TABLE invites (
    digest TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    lead INTEGER NOT NULL,
    created TEXT NOT NULL,
    revoked TEXT
);
