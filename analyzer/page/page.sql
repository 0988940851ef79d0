-- The tables that the page carries. browser/data.js declares their rows, and pack.h explains "+".
-- Where a table has a limit, :most is that, and :known is how many rows there are to choose from.

-- The transaction is rolled back at the end, which drops these again.
-- query: begin
BEGIN;
CREATE TEMP TABLE page_paths (thread, parent, func, calls, self, overhead);
CREATE TEMP TABLE page_omissions (what, shown, known);
CREATE TEMP TABLE page_facts (
  source, narrowing, caveats, waiting, callCost, errorRatio, foldedPaths, foldedThreadPaths
);
CREATE TEMP TABLE page_threads AS
SELECT threads.id, pid, rank, tid, name, kind, ifnull(threads.start_ns, 0) AS start,
       coalesce(threads.end_ns, threads.start_ns, 0) AS "end", cpu_ns AS cpu,
       ifnull(calls, 0) AS calls, ifnull(self_ns, 0) AS self, ifnull(overhead_ns, 0) AS overhead
FROM threads
LEFT JOIN processes ON processes.id = process_id
LEFT JOIN (SELECT thread_id, sum(calls) AS calls, sum(self_ns) AS self_ns,
                  sum(overhead_ns) AS overhead_ns
           FROM thread_function_stats GROUP BY thread_id) ON thread_id = threads.id
WHERE thread_id IS NOT NULL
   OR threads.id IN (SELECT thread_id FROM marks UNION SELECT thread_id FROM probe_spans)
ORDER BY process_id, threads.start_ns, threads.id;

-- query: add_path
INSERT INTO page_paths VALUES (:thread, :parent, :function, :calls, :self, :overhead);

-- query: add_omission
INSERT INTO page_omissions VALUES (:what, :shown, :known);

-- query: add_facts
INSERT INTO page_facts
VALUES (:source, :narrowing, :caveats, :waiting, :call_ns, :error_ratio, :folded_paths,
        :folded_thread_paths);

-- query: facts
SELECT *, (SELECT value FROM meta WHERE key = 'from_ns') AS "from",
       (SELECT value FROM meta WHERE key = 'to_ns') AS "to",
       (SELECT value FROM meta WHERE key = 'source_growing') AS growing
FROM page_facts;

-- query: paths
SELECT * FROM page_paths ORDER BY rowid;

-- query: threads
SELECT * FROM page_threads ORDER BY rowid;

-- query: omissions
SELECT * FROM page_omissions;

-- A page is passed around, so source files go by their base names.
-- As in top, no corrected total is less than the corrected self time.
-- query: functions
SELECT id AS "+id", ifnull(functions.name, '') AS name,
       coalesce(signature, functions.name, '') AS signature, place(file, NULL) AS file, line,
       module_id AS module, iif(label IS NULL, address, NULL) AS address, size, calls,
       self_ns AS self, ifnull(overhead_ns, 0) AS overhead, total_ns AS total,
       ifnull(min(total_overhead_ns, total_ns - self_ns + overhead_ns), 0) AS totalOverhead,
       p50_ns AS p50, p99_ns AS p99, max_ns AS max, max_at_ns AS maxAt
FROM function_stats JOIN functions ON id = function_id ORDER BY id;

-- query: modules
SELECT id, ifnull(place(path, NULL), '(unknown module)') AS name FROM modules;

-- Those that ended badly come first.
-- query: processes
SELECT pid, rank, command, exit_code AS exitCode, signal_name(signal) AS signal,
       ended_by_exec AS execed, end_ns - start_ns AS life
FROM processes ORDER BY processes.signal IS NULL, ifnull(exit_code, 0) = 0, start_ns, id;

-- query: stack
SELECT function_id AS func, depth, place(file, line) AS place FROM open_frames
WHERE thread_id = (SELECT signal_thread_id FROM processes WHERE signal_thread_id IS NOT NULL
                   ORDER BY start_ns, id);

-- query: anomalies
SELECT kind, sentence, gravity, first_at_ns AS at FROM told_anomalies ORDER BY gravity, kind, place;

-- No call is longer than its caller, so those above a floor form whole trees.
-- The ones below it join their callers' omitted children.
-- query: calls
WITH floor AS MATERIALIZED (
  SELECT iif(:known <= :most, -1, (SELECT duration_ns FROM kept_call_rows
                                   ORDER BY duration_ns DESC LIMIT 1 OFFSET :most)) AS floor_ns),
dropped AS MATERIALIZED (
  SELECT parent_id AS caller_id, count(*) AS children, sum(duration_ns - gap_ns) AS children_ns
  FROM kept_call_rows WHERE :known > :most AND duration_ns <= (SELECT floor_ns FROM floor)
  GROUP BY parent_id)
SELECT thread_id AS thread, function_id AS func, depth, start_ns AS "+start",
       duration_ns AS duration, gap_ns AS gap, ended_code AS ended,
       omitted_children + ifnull(children, 0) AS omitted,
       omitted_ns + ifnull(children_ns, 0) AS omittedTime
FROM kept_call_rows LEFT JOIN dropped ON caller_id = id
WHERE duration_ns > (SELECT floor_ns FROM floor) ORDER BY id;

-- query: sites
SELECT caller_id AS caller, callee_id AS callee, place(file, line) AS place, calls,
       total_ns AS total, ifnull(total_overhead_ns, 0) AS overhead
FROM call_sites ORDER BY total_ns DESC LIMIT :most;

-- Whole histograms only.
-- query: buckets
WITH sizes AS (
  SELECT function_id, sum(buckets) OVER (ORDER BY total_ns DESC, function_id) AS so_far
  FROM (SELECT function_id, count(*) AS buckets FROM duration_buckets GROUP BY function_id)
  JOIN function_stats USING (function_id))
SELECT function_id AS func, low_ns AS low, high_ns AS high, calls FROM duration_buckets
WHERE :known <= :most OR function_id IN (SELECT function_id FROM sizes WHERE so_far <= :most);

-- A value travels as text, since JavaScript's numbers would round a large one.
-- query: marks
SELECT thread_id AS thread, at_ns AS "+start", 0 AS duration, ifnull(label, '') AS label,
       CAST(value AS TEXT) AS value
FROM (SELECT *, row_number() OVER (ORDER BY at_ns) - 1 AS place FROM marks)
WHERE :known <= :most OR place * :most % :known < :most;

-- query: states
SELECT thread_id AS thread, start_ns AS "+start", duration_ns AS duration, state
FROM (SELECT * FROM thread_states ORDER BY duration_ns DESC LIMIT :most) ORDER BY start_ns;

-- query: probes
SELECT thread_id AS thread, start_ns AS "+start", duration_ns AS duration, name, depth
FROM (SELECT * FROM probe_spans ORDER BY duration_ns DESC LIMIT :most) ORDER BY start_ns;

-- query: tests
SELECT id, ifnull(framework, '') AS framework, ifnull(nullif(suite, '') || '.', '') || name AS name,
       ifnull(start_ns, 0) AS start, ifnull(duration_ns, 0) AS duration,
       ifnull(thread_id, 0) AS thread, ifnull(ended, 'never ran') AS ended,
       ifnull(reached, 0) AS functions, ifnull(entries, 0) AS entries
FROM tests
LEFT JOIN (SELECT test_id, count(DISTINCT function_id) AS reached, count(*) AS entries
           FROM test_functions GROUP BY test_id) ON test_id = id;

-- query: testFunctions
SELECT test_id AS test, function_id AS func, phase, calls, total_ns AS total FROM test_functions
ORDER BY row_number() OVER (PARTITION BY test_id ORDER BY total_ns DESC) LIMIT :most;
