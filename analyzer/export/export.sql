-- What exports read from the database. net() is correction.h's.

-- query: nodes
SELECT function_id, calls, net(total_ns, total_overhead_ns), net(self_ns, overhead_ns)
FROM function_stats;

-- query: arcs
SELECT ifnull(caller_id, 0) AS caller, callee_id, file, line, calls,
       net(total_ns, total_overhead_ns)
FROM call_sites
ORDER BY caller, callee_id, file, line;

-- A kind is an export_mark_kind. Stretches are cut to the window, and outer ones come first.
-- query: marks
SELECT thread_id, at_ns, ifnull(label, ''), value, 0 AS kind, at_ns, rowid AS place
FROM marks
WHERE at_ns BETWEEN :from_ns AND :to_ns
UNION ALL
SELECT thread_id, max(start_ns, :from_ns), ifnull(name, ''), NULL, kind,
       min(start_ns + duration_ns, :to_ns), depth
FROM (SELECT thread_id, start_ns, duration_ns, name, 1 AS kind, depth FROM probe_spans
      UNION ALL
      SELECT thread_id, start_ns, duration_ns, state, 2, 0 FROM thread_states
      WHERE state <> 'running')
WHERE start_ns < :to_ns AND start_ns + duration_ns > :from_ns
ORDER BY 1, 2, kind, place;

-- query: kept probes
SELECT * FROM (SELECT (SELECT count(*) FROM probe_spans) AS kept, sum(count) AS known FROM probes)
WHERE kept < known;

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
