-- Totals by thread and by module.

-- Each thread that the narrowing lets through, with its life cut to the window.
-- query: lives
CREATE TEMP VIEW lives AS
WITH sums AS (
  SELECT thread_id, sum(calls) AS calls, sum(self_ns) AS raw_ns, sum(overhead_ns) AS overhead_ns,
         max(net(self_ns, overhead_ns)), function_id AS hottest_id
  FROM thread_function_stats GROUP BY thread_id)
SELECT threads.*, ifnull(calls, 0) AS calls, ifnull(raw_ns, 0) AS raw_ns,
       ifnull(overhead_ns, 0) AS overhead_ns, hottest_id,
       max(0, min(end_ns, ifnull((SELECT value FROM meta WHERE key = 'to_ns'), end_ns))
              - max(start_ns, ifnull((SELECT value FROM meta WHERE key = 'from_ns'), 0))) AS life_ns
FROM threads LEFT JOIN sums ON thread_id = id
WHERE thread_id IS NOT NULL OR NOT EXISTS (SELECT 1 FROM meta WHERE key = 'narrowing');

-- query: threads
SELECT lives.id, process_id, pid, tid, lives.name, kind, lives.start_ns, lives.end_ns, life_ns,
       cpu_ns, -- counted from the thread's creation, which may be long before its first record
       round(min(100, 100.0 * cpu_ns
                      / (lives.end_ns - min(lives.start_ns, ifnull(created_ns, lives.start_ns)))), 2)
         AS cpu_percent,
       calls, net(raw_ns, overhead_ns) AS total_ns, overhead_ns,
       unresolved(raw_ns, overhead_ns) AS unresolved,
       (SELECT name FROM functions WHERE id = hottest_id) AS hottest, blocked_ns, preempted_ns,
       rank, iif((SELECT count(*) FROM processes) > 1, pid, NULL) AS shown_pid,
       iif(kind = 'fiber', trim(ifnull(lives.name, '') || ' (fiber)'), lives.name) AS shown_name
FROM lives LEFT JOIN processes ON processes.id = process_id
LEFT JOIN thread_state_totals ON thread_id = lives.id
ORDER BY process_id, lives.start_ns, lives.id;

-- A part is a module, or one of the three things that are named below.
-- query: timed
CREATE TEMP TABLE timed AS
SELECT function_id, calls, self_ns AS raw_ns, overhead_ns, net(self_ns, overhead_ns) AS self_ns,
       CASE WHEN module_id IS NOT NULL THEN module_id WHEN label IS NULL THEN -1 ELSE -2 END AS part
FROM function_stats JOIN functions ON id = function_id;
CREATE INDEX temp.timed_by_part ON timed (part);

-- A module's row has no name; its top functions follow it. Time in no function is what is
-- left of the threads' lives beside their outermost calls, with those calls' gaps.
-- query: modules
WITH parts AS MATERIALIZED (
  SELECT part, sum(calls) AS calls, sum(self_ns) AS self_ns,
         unresolved(sum(raw_ns), sum(overhead_ns)) AS unresolved
  FROM timed GROUP BY part
  UNION ALL
  SELECT -3, NULL, ifnull(sum(max(0, life_ns - raw_ns - ifnull(gap_ns, 0))), 0), 0
  FROM lives LEFT JOIN thread_gaps ON thread_id = id WHERE kind = 'thread'),
placed AS (
  SELECT *, row_number() OVER earlier AS place, sum(self_ns) OVER earlier - self_ns AS before_ns,
         (SELECT sum(self_ns) FROM parts) AS whole_ns,
         CASE part WHEN -1 THEN '(generated code)' WHEN -2 THEN '(no module)'
                   WHEN -3 THEN '(in no function)'
                   ELSE ifnull((SELECT path FROM modules WHERE id = part), '(unknown module)')
         END AS module
  FROM parts WINDOW earlier AS (ORDER BY self_ns DESC, part DESC)),
lines AS (
  SELECT part, 0 AS rank, NULL AS name, calls, self_ns, unresolved, self_ns AS so_far_ns FROM parts
  UNION ALL
  SELECT timed.part, row_number() OVER earlier, name, timed.calls, timed.self_ns,
         unresolved(raw_ns, overhead_ns), sum(timed.self_ns) OVER earlier
  FROM parts
  CROSS JOIN timed ON timed.rowid IN (SELECT rowid FROM timed WHERE part = parts.part
                                      ORDER BY self_ns DESC, function_id LIMIT :rows)
  JOIN functions ON id = function_id
  WINDOW earlier AS (PARTITION BY timed.part ORDER BY timed.self_ns DESC, function_id))
SELECT iif(part > 0, part, NULL) AS module_id, module, name, lines.calls, lines.self_ns,
       round(100.0 * lines.self_ns / whole_ns, 2) AS percent,
       round(100.0 * (before_ns + so_far_ns) / whole_ns, 2) AS running_percent, lines.unresolved,
       ifnull('  ' || name, module) AS shown_name
FROM lines JOIN placed USING (part)
ORDER BY place, rank;

-- query: may_have_waited
SELECT 1 FROM threads WHERE 2 * cpu_ns < end_ns - start_ns;

-- Threads that lived long enough for their CPU time to mean something, and mostly waited.
-- That of a thread which SIGKILL cut off may be long out of date. Gaps are in no reported time.
-- query: waiting
SELECT count(*), ifnull(name, tid), 100.0 * cpu_ns / life_ns, max(life_ns)
FROM (SELECT threads.*, end_ns - start_ns - ifnull(gap_ns, 0) AS life_ns
      FROM threads LEFT JOIN thread_gaps ON thread_id = id)
WHERE kind = 'thread' AND life_ns >= 10e6 AND 2 * cpu_ns < life_ns
  AND id IN (SELECT thread_id FROM thread_function_stats)
  AND (id NOT IN (SELECT thread_id FROM open_frames) OR EXISTS (
    SELECT 1 FROM processes WHERE processes.id = process_id
    AND (signal_thread_id IS NOT NULL OR exit_code IS NOT NULL)));
