-- What exports read from the database. net() is correction.h's.

-- query: nodes
SELECT function_id, calls, net(total_ns, total_overhead_ns), net(self_ns, overhead_ns)
FROM function_stats;

-- query: arcs
SELECT ifnull(caller_id, 0) AS caller, callee_id, file, line, calls,
       net(total_ns, total_overhead_ns)
FROM call_sites
ORDER BY caller, callee_id, file, line;

-- query: marks
SELECT thread_id, at_ns, ifnull(label, ''), value
FROM marks
WHERE at_ns BETWEEN :from_ns AND :to_ns
ORDER BY thread_id, at_ns, rowid;

-- query: omissions
SELECT id, omitted_children, omitted_ns FROM kept_call_rows WHERE omitted_children > 0 ORDER BY id;

-- query: overview
SELECT
  (SELECT command FROM processes ORDER BY id LIMIT 1),
  (SELECT value FROM meta WHERE key = 'start_realtime_ns'),
  (SELECT min(max(end_ns), :to_ns) - max(min(start_ns), :from_ns) FROM threads);

-- query: kept
SELECT (SELECT count(*) FROM kept_call_rows), (SELECT sum(calls) FROM function_stats)
WHERE EXISTS (SELECT 1 FROM anomalies WHERE kind GLOB '*_cap' AND kind <> 'node_cap');

-- query: folded paths
SELECT sum(count) FROM anomalies WHERE kind IN ('depth_cap', 'node_cap') HAVING count(*) > 0;
