CREATE TABLE all_calls (
  -- Every call, read from the trace. The columns are those of kept_calls.
  id          INTEGER,
  thread_id   INTEGER,
  parent_id   INTEGER,
  function_id INTEGER,
  name        TEXT,
  depth       INTEGER,
  start_ns    INTEGER,
  duration_ns INTEGER,
  gap_ns      INTEGER,
  self_ns     INTEGER,
  ended       TEXT
)
