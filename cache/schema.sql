CREATE TABLE runs (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  key       TEXT NOT NULL,    -- equal for jobs that would give the same result
  scope     TEXT NOT NULL,    -- equal for jobs that can share trials
  family    TEXT NOT NULL,    -- equal for one kernel across devices, sizes and versions
  name      TEXT NOT NULL,
  executor  TEXT NOT NULL,
  device    TEXT NOT NULL,
  started   TEXT NOT NULL,    -- dates are ISO 8601, in UTC
  finished  TEXT,
  last_hit  TEXT,
  hits      INTEGER NOT NULL DEFAULT 0,
  result    TEXT,             -- JSON, without the trials
  setup     TEXT              -- JSON: what went into the scope
);
CREATE INDEX runs_by_key ON runs (key);
CREATE INDEX runs_by_family ON runs (family);

CREATE TABLE trials (
  id          INTEGER PRIMARY KEY,  -- in the order of first saving
  run         INTEGER NOT NULL REFERENCES runs (id),
  fingerprint BLOB NOT NULL,        -- of the run's scope and the configuration
  revision    INTEGER NOT NULL,     -- highest for a fingerprint's latest trial
  saved       TEXT NOT NULL,
  status      TEXT NOT NULL,
  value       REAL,
  config      TEXT NOT NULL,        -- JSON object
  samples     TEXT NOT NULL,        -- JSON array of objects
  details     TEXT NOT NULL         -- JSON object
);
CREATE UNIQUE INDEX trials_by_fingerprint ON trials (fingerprint, run);
CREATE INDEX trials_by_run ON trials (run);
