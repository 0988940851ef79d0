-- What the ledger and the command probes ask of the database.

-- query: mark measured
UPDATE function_stats SET off_cpu_ns = 0
WHERE function_id IN (
  SELECT function_id FROM thread_function_stats JOIN thread_state_totals USING (thread_id));

-- query: set off cpu
UPDATE function_stats SET off_cpu_ns = :ns WHERE function_id = :function;

-- A probe's row has no counter; its counters follow it. A row with no name holds what was
-- counted outside all probes.
-- query: probes
WITH sums AS (
  SELECT name, iif(:by_thread, thread_id, NULL) AS thread_id, count(*) AS threads,
         sum(count) AS count, sum(total_ns) AS total_ns, min(min_ns) AS min_ns,
         max(max_ns) AS max_ns
  FROM probes GROUP BY 1, 2
  UNION ALL
  SELECT NULL, iif(:by_thread, thread_id, NULL), count(DISTINCT thread_id), NULL, NULL, NULL, NULL
  FROM probe_counters WHERE probe IS NULL GROUP BY 2),
-- Summed in halves, to wrap as a thread's own sum does; SQLite would fail the whole report.
halves AS (
  SELECT probe, iif(:by_thread, thread_id, NULL) AS thread_id, counter,
         sum(value >> 32) AS high, sum(value & 0xffffffff) AS low
  FROM probe_counters GROUP BY 1, 2, 3),
counters AS MATERIALIZED (
  SELECT probe, thread_id, counter, ((high + (low >> 32)) << 32) | (low & 0xffffffff) AS value
  FROM halves),
lines AS (
  SELECT *, NULL AS counter, NULL AS value, total_ns AS weight, count AS intervals FROM sums
  UNION ALL
  SELECT name, sums.thread_id, NULL, NULL, NULL, NULL, NULL, counter, value, total_ns, count
  FROM sums JOIN counters ON probe IS name AND counters.thread_id IS sums.thread_id)
SELECT lines.name, thread_id, threads, count, total_ns, total_ns / count AS mean_ns, min_ns, max_ns,
       counter, value,
       iif(counter IS NULL, tid, NULL) AS shown_tid,
       iif(:by_thread, NULL, threads) AS shown_threads,
       iif(counter IS NULL, ifnull(lines.name, '(in no probe)'),
           printf('  %s: %,d', counter, value) || iif(counter = 'task-clock', ' ns', '')
           || iif(intervals > 1,
                  printf(iif(abs(1.0 * value / intervals) < 100, ' (%.3g each)', ' (%,d each)'),
                         1.0 * value / intervals), '')) AS shown_name
FROM lines LEFT JOIN threads ON threads.id = thread_id
ORDER BY weight DESC, lines.name, thread_id, counter;

-- query: remarks
SELECT sum(count), detail FROM anomalies
WHERE kind IN ('unmatched_probe', 'lost_notes') OR detail LIKE 'the probe %'
   OR detail LIKE '% is not measured: %'
GROUP BY detail ORDER BY kind != 'unmeasured', 1 DESC;
