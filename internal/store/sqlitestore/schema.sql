-- Format 1, which later formats change: see format.go. Times and durations are in microseconds.

CREATE TABLE run (
    id TEXT, open INTEGER, spec TEXT, stop TEXT, revision TEXT,
    number INTEGER, -- counts the runs and rounds that have begun
    seed_step INTEGER, seed_added INTEGER, seed_position BLOB,
    data BLOB
);
INSERT INTO run VALUES ('', 0, '', '', '', 0, 0, 0, NULL, NULL);

CREATE TABLE totals (
    serial INTEGER, -- the last id given to anything
    turn INTEGER,   -- the last place given to a host
    next_lapse INTEGER, -- no lease ends before this
    leased INTEGER, delayed INTEGER, outbox INTEGER, outbox_bytes INTEGER
);
INSERT INTO totals VALUES (0, 0, 0, 0, 0, 0, 0);

-- kind is "count", "parser", or a kind of failure.
CREATE TABLE tallies (kind TEXT, name TEXT, n INTEGER, PRIMARY KEY (kind, name)) WITHOUT ROWID;

-- Each request is in exactly one of ready, delayed and leases.
CREATE TABLE requests (
    id INTEGER PRIMARY KEY, host INTEGER, priority INTEGER, parser TEXT, task TEXT,
    retries INTEGER, lapses INTEGER, error TEXT, payload BLOB
);
CREATE TABLE ready (host INTEGER, priority INTEGER, id INTEGER, PRIMARY KEY (host, priority, id)) WITHOUT ROWID;
CREATE TABLE delayed (due INTEGER, id INTEGER, host INTEGER, priority INTEGER, PRIMARY KEY (due, id)) WITHOUT ROWID;
CREATE TABLE leases (id INTEGER PRIMARY KEY, token INTEGER, until INTEGER, delay INTEGER);

-- A worker's last turn. Its leases have consecutive tokens.
CREATE TABLE workers (
    name TEXT PRIMARY KEY, seq INTEGER, at INTEGER, first_token INTEGER, leases INTEGER, lost BLOB
) WITHOUT ROWID;

CREATE TABLE hosts (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, line INTEGER, rank INTEGER,
    pending INTEGER, leased INTEGER, head INTEGER, turn INTEGER,
    slots INTEGER, gap INTEGER, memo BLOB, version INTEGER, paused INTEGER,
    started INTEGER, jitter INTEGER, second INTEGER, claims INTEGER, claims_before INTEGER
);
CREATE INDEX hosts_in_line ON hosts (line, rank);

-- seen has the run's marks, in scope 0. kept has the marks that outlive a round:
-- their scope is a task's id, or -1 for the keys of start rows.
CREATE TABLE kept (scope INTEGER, key BLOB, expires INTEGER, PRIMARY KEY (scope, key)) WITHOUT ROWID;
CREATE INDEX kept_expiry ON kept (expires) WHERE expires IS NOT NULL;
CREATE TABLE seen (scope INTEGER, key BLOB, expires INTEGER, PRIMARY KEY (scope, key)) WITHOUT ROWID;
CREATE INDEX seen_expiry ON seen (expires) WHERE expires IS NOT NULL;
CREATE TABLE lasting (key BLOB PRIMARY KEY, run INTEGER, expires INTEGER) WITHOUT ROWID;
CREATE INDEX lasting_expiry ON lasting (expires) WHERE expires IS NOT NULL;

-- A task with no open request and no ending in the outbox has ended as failed.
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, open INTEGER, ending INTEGER, updates INTEGER,
    failures INTEGER, permanent INTEGER, error TEXT, source BLOB
);
CREATE TABLE updates (task INTEGER, n INTEGER, value BLOB, PRIMARY KEY (task, n)) WITHOUT ROWID;

-- An entry with no page ends its task.
CREATE TABLE outbox (seq INTEGER PRIMARY KEY, size INTEGER, task TEXT, page BLOB);

CREATE TABLE failures (
    id INTEGER PRIMARY KEY, kind TEXT, task TEXT, reason TEXT, message TEXT, permanent INTEGER,
    host TEXT, priority INTEGER, parser TEXT, detail BLOB, payload BLOB
);
CREATE INDEX failures_of_task ON failures (task) WHERE task != '';

CREATE TABLE notes (name TEXT PRIMARY KEY, expires INTEGER, value BLOB);
