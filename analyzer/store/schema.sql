-- The product's tables. The comments stand inside the statements so that ".schema" shows them.

CREATE TABLE meta (
  -- How this database was made: versions, source, clock, caps, narrowing, the cost of the hooks.
  -- Everywhere, times are wall-clock nanoseconds, and moments count from the start of the trace.
  key   TEXT PRIMARY KEY, -- what the value tells
  value                   -- text or a number
) WITHOUT ROWID;

CREATE TABLE merged_traces (
  -- In a merged database, the traces that went into it. Otherwise empty.
  id               INTEGER PRIMARY KEY,         -- from 1, in the order of their ranks
  path             TEXT,                        -- where it was analyzed
  identity         TEXT,                        -- as source_identity in meta
  format           TEXT,                        -- as source_format
  growing          INTEGER,                     -- 1 if a program was still writing it
  recording        INTEGER,                     -- the same for every copy of it
  start_ns         INTEGER,                     -- when it began, by the wall clock
  first_process_id INTEGER REFERENCES processes -- its other processes follow this one
);

CREATE TABLE processes (
  -- One for each program image: a fork or an exec starts another. NULL is unknown.
  id                INTEGER PRIMARY KEY,          -- pids are reused, so join on this
  pid               INTEGER,                      -- as the system knew it
  parent_id         INTEGER REFERENCES processes, -- the image that forked, spawned or exec'd it
  host              TEXT,                         -- the machine's name
  rank              INTEGER,                      -- under MPI or Slurm
  command           TEXT,                         -- quoted as a shell would take it
  start_ns          INTEGER,                      -- when it began to record
  end_ns            INTEGER,                      -- the last time known of it
  exit_code         INTEGER,                      -- if it exited
  signal            INTEGER,                      -- if a signal ended it
  signal_thread_id  INTEGER REFERENCES threads,   -- the thread that took the signal
  ended_by_exec     INTEGER,                      -- 1 if another image replaced it
  creator_thread_id INTEGER REFERENCES threads,   -- the thread that forked or spawned it
  run_id            INTEGER,                      -- the recording that it belongs to
  image             INTEGER                       -- its number in that recording
);

CREATE TABLE threads (
  -- Whatever has a stack of its own.
  id         INTEGER PRIMARY KEY,          -- tids are reused, so join on this
  process_id INTEGER REFERENCES processes, -- where it ran
  tid        INTEGER,                      -- as the system knew it
  name       TEXT,                         -- the last that was seen
  kind       TEXT,                         -- 'thread' or 'fiber'
  start_ns   INTEGER,                      -- its first record
  end_ns     INTEGER,                      -- the last time known of it
  cpu_ns     INTEGER,                      -- its time on the CPU, when last looked at
  creator_id INTEGER REFERENCES threads,   -- the thread that created it
  created_ns INTEGER,                      -- when that was
  stack      INTEGER                       -- its number in the recording
);

CREATE TABLE modules (
  -- One for each build of an executable or library, however often it was loaded.
  id            INTEGER PRIMARY KEY, -- what functions.module_id refers to
  path          TEXT,                -- where it was loaded from
  build_id      TEXT,                -- in hexadecimal
  identity      INTEGER,             -- what the trace knows this build by
  file_bytes    INTEGER,             -- the file's size at the time
  file_mtime_ns INTEGER              -- and when it had last changed, since 1970
);

CREATE TABLE functions (
  -- One row however many processes ran it.
  id         INTEGER PRIMARY KEY,          -- what every function_id refers to
  module_id  INTEGER REFERENCES modules,   -- NULL for generated code and text traces
  address    INTEGER,                      -- in the module's file; with no module, at run time
  size       INTEGER,                      -- bytes of code
  name       TEXT,                         -- qualified; no return type, template arguments or parameters
  signature  TEXT,                         -- the whole demangled form
  symbol     TEXT,                         -- as the linker knows it
  file       TEXT,                         -- where it is defined
  line       INTEGER,                      -- in that file
  is_system  INTEGER,                      -- 1 if it comes from the compiler's or system's headers
  process_id INTEGER REFERENCES processes, -- for generated code, whose it is
  label      TEXT                          -- what a text trace calls it, byte for byte
);

CREATE TABLE function_stats (
  -- Each function over all threads. Exact whatever the caps. No time includes a gap.
  function_id       INTEGER PRIMARY KEY REFERENCES functions, -- whose figures these are
  name              TEXT,    -- functions.name; overloads and template instances share one
  calls             INTEGER, -- how often it was entered
  total_ns          INTEGER, -- with its callees; recursion counts once
  self_ns           INTEGER, -- without its callees
  min_ns            INTEGER, -- its shortest call
  p50_ns            INTEGER, -- its median call, within 2%
  p90_ns            INTEGER, -- 90% of its calls took no longer, within 2%
  p99_ns            INTEGER, -- the same for 99%
  p999_ns           INTEGER, -- the same for 99.9%
  max_ns            INTEGER, -- its longest call
  max_at_ns         INTEGER, -- when that call began
  overhead_ns       INTEGER, -- the part of self_ns spent in hooks: an estimate, at most self_ns
  total_overhead_ns INTEGER, -- the same for total_ns
  off_cpu_ns        INTEGER  -- the part of self_ns spent blocked or preempted; NULL if not recorded
);

CREATE TABLE duration_buckets (
  -- Each function's histogram. Empty buckets have no row.
  function_id INTEGER REFERENCES functions, -- whose calls
  low_ns      INTEGER,                      -- the least duration in the bucket
  high_ns     INTEGER,                      -- the greatest
  calls       INTEGER                       -- how many took that long
);

CREATE TABLE thread_function_stats (
  -- Each function in each thread. Exact whatever the caps.
  thread_id         INTEGER REFERENCES threads,   -- where it ran
  function_id       INTEGER REFERENCES functions, -- what ran
  calls             INTEGER,                      -- how often it was entered
  total_ns          INTEGER,                      -- with its callees; recursion counts once
  self_ns           INTEGER,                      -- without its callees
  overhead_ns       INTEGER,                      -- the estimated part of self_ns spent in hooks
  total_overhead_ns INTEGER                       -- the same for total_ns
);

CREATE TABLE call_sites (
  -- Who calls whom from which line, inlined calls too. Exact whatever the caps.
  caller_id         INTEGER REFERENCES functions, -- NULL for the root of a thread
  callee_id         INTEGER REFERENCES functions, -- what was called
  file              TEXT,                         -- where the call stands; NULL if unknown
  line              INTEGER,                      -- in that file
  calls             INTEGER,                      -- how often
  total_ns          INTEGER,                      -- the callee's time; recursion counts once
  total_overhead_ns INTEGER                       -- the estimated part of that spent in hooks
);

CREATE TABLE call_tree (
  -- Every distinct path of each thread, summed. What lies past the depth or node cap
  -- counts as self time of its nearest ancestor here.
  id                INTEGER PRIMARY KEY,          -- greater than its parent's
  thread_id         INTEGER REFERENCES threads,   -- whose tree
  parent_id         INTEGER REFERENCES call_tree, -- NULL for a root
  function_id       INTEGER REFERENCES functions, -- the last function of the path
  depth             INTEGER,                      -- 0 for a root
  calls             INTEGER,                      -- how often it was entered by this path
  total_ns          INTEGER,                      -- with its callees
  self_ns           INTEGER,                      -- without its callees
  overhead_ns       INTEGER,                      -- the estimated part of self_ns spent in hooks
  total_overhead_ns INTEGER                       -- the same for total_ns
);

CREATE VIEW call_paths AS
SELECT
  -- call_tree with names. A path is put together only for the rows that are asked for.
  node.id AS id,               -- call_tree.id
  node.thread_id AS thread_id, -- whose tree
  (WITH RECURSIVE up(parent_id, path) AS (
     SELECT node.parent_id, functions.name
     UNION ALL
     SELECT above.parent_id, caller.name || ';' || up.path
     FROM up
     JOIN call_tree AS above ON above.id = up.parent_id
     JOIN functions AS caller ON caller.id = above.function_id)
   SELECT path FROM up WHERE parent_id IS NULL
  ) AS path,                   -- from the root, as in main;parse;lex
  node.depth AS depth,         -- 0 for a root
  functions.name AS name,      -- the last function of the path
  node.calls AS calls,         -- how often it was entered by this path
  node.total_ns AS total_ns,   -- with its callees
  node.self_ns AS self_ns      -- without its callees
FROM call_tree AS node
JOIN functions ON functions.id = node.function_id;

CREATE TABLE kept_call_rows (
  -- The numbers behind the view kept_calls. An index of your own goes here.
  id               INTEGER PRIMARY KEY,               -- the same as in all_calls
  thread_id        INTEGER REFERENCES threads,        -- where it ran
  parent_id        INTEGER REFERENCES kept_call_rows, -- NULL for a root
  function_id      INTEGER REFERENCES functions,      -- what was called
  depth            INTEGER, -- 0 for a root
  start_ns         INTEGER, -- when it began
  duration_ns      INTEGER, -- from its start to its end, gaps and all
  gap_ns           INTEGER, -- the part of that in which the runtime paused
  self_ns          INTEGER, -- without callees and gaps
  ended_code       INTEGER, -- 0 return, 1 tailcall, 2 unwound, 3 unfinished
  omitted_children INTEGER, -- how many of its direct callees were not kept
  omitted_ns       INTEGER  -- and their time
);

CREATE VIEW kept_calls AS
SELECT
  -- Single calls within the caps. The long ones are kept, so never average these.
  id,               -- the same as in all_calls
  thread_id,        -- where it ran
  parent_id,        -- the call that made it, which is always kept; NULL for a root
  function_id,      -- what was called
  (SELECT name FROM functions WHERE functions.id = function_id)
    AS name,        -- that function's name
  depth,            -- 0 for a root
  start_ns,         -- when it began
  duration_ns,      -- from its start to its end, gaps and all
  gap_ns,           -- the part of that in which the runtime paused
  self_ns,          -- without callees and gaps
  CASE ended_code WHEN 0 THEN 'return' WHEN 1 THEN 'tailcall' WHEN 2 THEN 'unwound'
    ELSE 'unfinished' END
    AS ended,       -- how its frame went away
  omitted_children, -- how many of its direct callees were not kept
  omitted_ns        -- and their time
FROM kept_call_rows;

CREATE TABLE open_frames (
  -- The stack of each thread that never finished, whatever the caps. Of a very deep
  -- one, the outermost and the innermost 100 frames.
  thread_id   INTEGER REFERENCES threads,   -- whose stack
  depth       INTEGER,                      -- 0 for the outermost
  call_id     INTEGER,                      -- its id in all_calls
  function_id INTEGER REFERENCES functions, -- what was running
  start_ns    INTEGER,                      -- since when
  file        TEXT,                         -- where it was called from; NULL if unknown
  line        INTEGER                       -- in that file
);

CREATE TABLE marks (
  -- The points and values that the program noted.
  thread_id INTEGER REFERENCES threads, -- which noted it
  at_ns     INTEGER,                    -- when
  label     TEXT,                       -- the mark's label, or the value's name
  value     INTEGER                     -- NULL for a plain mark
);

CREATE TABLE probes (
  -- Each probe in each thread. Exact whatever the caps. No time includes a gap.
  name      TEXT,                       -- as the program gave it
  thread_id INTEGER REFERENCES threads, -- where it ran
  count     INTEGER,                    -- how often it was begun
  total_ns  INTEGER,                    -- with the probes inside it; recursion counts once
  min_ns    INTEGER,                    -- its shortest interval
  max_ns    INTEGER                     -- its longest
);

CREATE VIEW probe_totals AS
SELECT
  -- Each probe over all threads.
  name,                      -- as the program gave it
  count(*) AS threads,       -- in how many it ran
  sum(count) AS count,       -- how often it was begun
  sum(total_ns) AS total_ns, -- with the probes inside it; recursion counts once
  min(min_ns) AS min_ns,     -- its shortest interval
  max(max_ns) AS max_ns      -- its longest
FROM probes GROUP BY name;

CREATE TABLE probe_counters (
  -- The program's counters, which go to the innermost probe, and perf events, which go to
  -- all that are open. An event that could not be read has no row.
  probe     TEXT,                       -- probes.name; NULL for counts made outside all probes
  thread_id INTEGER REFERENCES threads, -- where it ran
  counter   TEXT,                       -- the counter's or the event's name
  value     INTEGER                     -- summed over the probe's intervals
);

CREATE TABLE probe_spans (
  -- The longest single intervals of probes. Never average these.
  thread_id   INTEGER REFERENCES threads, -- where it ran
  name        TEXT,                       -- the probe's
  depth       INTEGER,                    -- how many probes were open around it
  start_ns    INTEGER,                    -- when it began
  duration_ns INTEGER                     -- from its start to its end
);

CREATE TABLE thread_states (
  -- When each thread was on the CPU and off it, if that was recorded.
  thread_id   INTEGER REFERENCES threads, -- whose state
  start_ns    INTEGER,                    -- when the stretch began
  duration_ns INTEGER,                    -- how long it lasted
  state       TEXT                        -- running, blocked or preempted
);

CREATE TABLE thread_state_totals (
  -- thread_states, summed. A thread whose states were not recorded has no row.
  thread_id    INTEGER PRIMARY KEY REFERENCES threads, -- whose states
  running_ns   INTEGER, -- on a CPU
  blocked_ns   INTEGER, -- waiting for something: a lock, input, a timer
  preempted_ns INTEGER  -- ready to run, while the CPU was given to another
);

CREATE VIEW thread_gaps AS SELECT
  -- The gaps within each thread's outermost kept calls.
  thread_id,            -- whose gaps
  sum(gap_ns) AS gap_ns -- their sum
FROM kept_call_rows WHERE parent_id IS NULL GROUP BY thread_id;

CREATE TABLE anomalies (
  -- All that was irregular, lost or left out.
  kind        TEXT,    -- underflow, unwound, unfinished, lost, damaged, no_symbols,
                       -- lost_notes, unmatched_probe, unmeasured, span_cap,
                       -- partial, sampled, late_ticks, depth_cap, fanout_cap, call_cap or node_cap
  thread_id   INTEGER REFERENCES threads, -- NULL if it is no one thread's
  count       INTEGER, -- how many
  first_at_ns INTEGER, -- when it first happened, if known
  detail      TEXT     -- in plain words
);

CREATE TABLE tests (
  -- One for each run of a test.
  id           INTEGER PRIMARY KEY,          -- in the order in which they began
  framework    TEXT,                         -- cmocka, gtest, check, or glob for --test
  suite        TEXT,                         -- its group, suite or source file; NULL if it has none
  name         TEXT,                         -- within the suite
  start_ns     INTEGER,                      -- when its own set-up or its body began
  duration_ns  INTEGER,                      -- from then to the end of its own tear-down
  ended        TEXT,                         -- how its body did, as in kept_calls; NULL if it never ran
  function_id  INTEGER REFERENCES functions, -- its body; if that never ran, what did run first
  thread_id    INTEGER REFERENCES threads,   -- where that ran
  runner_id    INTEGER REFERENCES processes, -- the first ancestor of that thread's process
  gtest_filter TEXT                          -- what --gtest_filter takes to run it
);

CREATE TABLE test_paths (
  -- In a trace with tests, every call lies in one part: a call of a set-up, a body or a
  -- tear-down, or all the rest of a thread. These are each part's distinct paths. Past the depth
  -- or node cap, and outside the tests, all of a function's calls share one row.
  id           INTEGER PRIMARY KEY,           -- greater than its parent's
  part_id      INTEGER,                       -- whose tree
  parent_id    INTEGER REFERENCES test_paths, -- NULL for a root; of a shared row, an ancestor
  function_id  INTEGER REFERENCES functions,  -- the last function of the path
  calls        INTEGER,                       -- how often it was entered by this path
  total_ns     INTEGER,                       -- with its callees; NULL in a shared row
  outermost_ns INTEGER                        -- the same, of the calls that were not recursive
);

CREATE TABLE test_owners (
  -- Which parts are whose. A shared set-up has many owners.
  test_id    INTEGER REFERENCES tests, -- the owner
  part_id    INTEGER,                  -- what it owns, as in test_paths
  phase_code INTEGER                   -- 0 setup, 1 body, 2 teardown
);

CREATE TABLE test_common_parts (
  -- The parts on which tests that do not own them may depend.
  part_id   INTEGER PRIMARY KEY,         -- as in test_paths
  runner_id INTEGER REFERENCES processes -- whose tests those are
);

CREATE VIEW test_functions AS
SELECT
  -- What each test ran, shared set-up, threads and children included. Exact whatever the caps.
  test_id,                      -- whose chain
  function_id,                  -- what ran
  CASE phase_code WHEN 0 THEN 'setup' WHEN 1 THEN 'body' ELSE 'teardown' END
    AS phase,                   -- when
  sum(calls) AS calls,          -- how often it was entered
  sum(outermost_ns) AS total_ns -- with its callees; recursion counts once
FROM test_owners JOIN test_paths USING (part_id)
GROUP BY test_id, function_id, phase_code;

CREATE TABLE instrumented_functions (
  -- In a trace with tests, the functions that have hooks, whether they ran or not.
  module_id INTEGER REFERENCES modules, -- where its code is
  name      TEXT,                       -- as in functions
  file      TEXT,                       -- where it is defined
  line      INTEGER                     -- in that file
);

CREATE TABLE source_spans (
  -- In a trace with tests, the lines of each function, and a witness: the instrumented
  -- function that is entered whenever they run. Inlined code may have several.
  module_id    INTEGER REFERENCES modules, -- where the code is
  file         TEXT,                       -- where the function is defined
  first_line   INTEGER,                    -- the line of its name
  last_line    INTEGER,                    -- the last that has code
  witness_file TEXT,                       -- as in functions; NULL if no hook sees these lines run
  witness_line INTEGER                     -- as in functions
);
