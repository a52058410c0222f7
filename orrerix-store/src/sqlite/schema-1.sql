-- A step of a run rewrites rows of `records` in place and appends to `journal`. Neither touches an
-- index, so that its commit has few pages to write.

-- The state of each group. It has rowids because a record may be a megabyte of text.
CREATE TABLE records (
    group_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (group_id, key)
) STRICT;

CREATE TABLE unsettled (group_id INTEGER PRIMARY KEY) STRICT;

-- `place` counts each run's entries from 1.
CREATE TABLE journal (
    run TEXT NOT NULL,
    place INTEGER NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (run, place)
) STRICT, WITHOUT ROWID;

-- `place` is the order in which runs were first stored.
CREATE TABLE runs (
    place INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    project BLOB NOT NULL,
    ended INTEGER NOT NULL,
    needs_you INTEGER NOT NULL
) STRICT;

CREATE UNIQUE INDEX runs_by_id ON runs (id);
CREATE INDEX runs_by_project ON runs (project);
CREATE INDEX runs_unfinished ON runs (place) WHERE NOT ended;
CREATE INDEX runs_needing_you ON runs (place) WHERE needs_you;
