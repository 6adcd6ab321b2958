-- Takes a store from format 1 to format 2. A new store runs it too, after schema.sql.

-- state is a store.MarkState.
ALTER TABLE lasting ADD COLUMN state INTEGER NOT NULL DEFAULT 0;
ALTER TABLE lasting ADD COLUMN value BLOB;
CREATE TABLE trail (n INTEGER PRIMARY KEY, piece BLOB);
CREATE TABLE sightings (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID;
