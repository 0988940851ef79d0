-- What a merge does with each table of the schema, once for each part. The view moved_TABLE
-- has the part's rows with the whole's ids and moments, so most tables need one line.

-- query: meta
INSERT INTO main.meta
SELECT * FROM part.meta WHERE key IN ('source_bytes', 'source_growing', 'hook_samples')
ON CONFLICT DO UPDATE SET
  value = iif(key = 'source_growing', value OR excluded.value, value + excluded.value);
INSERT INTO hook_costs
SELECT key, value, hook_samples FROM part.meta, part_facts WHERE key GLOB 'hook_*_ns';
-- Of all else, the first part that tells it is believed.
INSERT OR IGNORE INTO main.meta
SELECT * FROM part.meta WHERE key NOT IN ('objects', 'recording', 'start_realtime_ns');

-- query: merged_traces
INSERT INTO main.merged_traces SELECT * FROM moved_merged_traces;

-- query: processes
INSERT INTO main.processes SELECT * FROM moved_processes;
-- A text trace has no run id of its own.
UPDATE main.processes SET run_id = (SELECT recording FROM part_facts)
WHERE id > (SELECT base FROM bases WHERE name = 'processes')
  AND (SELECT format FROM part_facts) NOT IN ('binary', 'merged');

-- query: threads
INSERT INTO main.threads SELECT * FROM moved_threads;

-- query: modules
DELETE FROM ids_of_modules;
INSERT INTO ids_of_modules
SELECT theirs.id, ifnull(ours.id, (SELECT base FROM bases WHERE name = 'modules')
                                  + sum(ours.id IS NULL) OVER (ORDER BY theirs.id))
FROM part.modules AS theirs LEFT JOIN main.modules AS ours USING (identity);
INSERT OR IGNORE INTO main.modules SELECT * FROM moved_modules;

-- A function is known as the catalog knows it. The part that knows most of it names it.
-- query: functions
CREATE TEMP VIEW IF NOT EXISTS part_keys AS
SELECT id, iif(label IS NOT NULL, hex(label), printf('%d %d %d',
  (SELECT new FROM ids_of_modules WHERE old = module_id), address,
  process_id + (SELECT base FROM bases WHERE name = 'processes'))) AS key
FROM part.functions;
INSERT OR IGNORE INTO function_keys (key) SELECT key FROM part_keys ORDER BY id;
DELETE FROM ids_of_functions;
INSERT INTO ids_of_functions
SELECT part_keys.id, function_keys.id FROM part_keys JOIN function_keys USING (key);
REPLACE INTO main.functions
SELECT * FROM moved_functions AS theirs
WHERE (symbol IS NOT NULL) + (file IS NOT NULL) > ifnull((
  SELECT (symbol IS NOT NULL) + (file IS NOT NULL) FROM main.functions WHERE id = theirs.id), -1);

-- The percentiles follow from the merged buckets at the end.
-- query: function_stats
INSERT INTO main.function_stats SELECT * FROM moved_function_stats WHERE true
ON CONFLICT DO UPDATE SET
  calls = calls + excluded.calls,
  total_ns = total_ns + excluded.total_ns,
  self_ns = self_ns + excluded.self_ns,
  min_ns = coalesce(min(min_ns, excluded.min_ns), min_ns, excluded.min_ns),
  max_ns = coalesce(max(max_ns, excluded.max_ns), max_ns, excluded.max_ns),
  max_at_ns = iif(excluded.max_ns > ifnull(max_ns, -1), excluded.max_at_ns, max_at_ns),
  off_cpu_ns = coalesce(off_cpu_ns + excluded.off_cpu_ns, off_cpu_ns, excluded.off_cpu_ns),
  overhead_ns = overhead_ns + excluded.overhead_ns,
  total_overhead_ns = total_overhead_ns + excluded.total_overhead_ns;

-- query: duration_buckets
INSERT INTO main.duration_buckets SELECT * FROM moved_duration_buckets WHERE true
ON CONFLICT DO UPDATE SET calls = calls + excluded.calls;

-- query: thread_function_stats
INSERT INTO main.thread_function_stats SELECT * FROM moved_thread_function_stats;

-- query: call_sites
INSERT INTO main.call_sites SELECT * FROM moved_call_sites WHERE true
ON CONFLICT DO UPDATE SET
  calls = calls + excluded.calls,
  total_ns = total_ns + excluded.total_ns,
  total_overhead_ns = total_overhead_ns + excluded.total_overhead_ns;

-- query: call_tree
INSERT INTO main.call_tree SELECT * FROM moved_call_tree;
INSERT INTO main.anomalies
SELECT iif(is_deep, 'depth_cap', 'node_cap'),
       thread_id + (SELECT base FROM bases WHERE name = 'threads'), sum(calls), NULL,
       printf('calls are folded into their callers, as the merged call_tree holds %s; function '
              || 'totals count them', iif(is_deep, max_depth || ' levels (--max-depth)',
                                          max_nodes || ' paths (--max-nodes)'))
FROM part_paths, step WHERE is_deep OR is_late GROUP BY thread_id, is_deep;

-- It gives no row: see longest_calls.h.
-- query: kept_call_rows
SELECT NULL FROM weighed_calls
WHERE CASE WHEN admits_call(iif(id IN too_wide, NULL, weight), id, parent_id, duration_ns - gap_ns)
  THEN hold_call(id, thread_id, parent_id,
                 (SELECT new FROM ids_of_functions WHERE old = function_id), depth, start_ns,
                 duration_ns, gap_ns, self_ns, ended_code, omitted_children, omitted_ns) END;
DELETE FROM too_wide;

-- query: open_frames
INSERT INTO main.open_frames SELECT * FROM moved_open_frames;

-- query: marks
INSERT INTO main.marks SELECT * FROM moved_marks;

-- query: probe_spans
INSERT INTO main.probe_spans SELECT * FROM moved_probe_spans;

-- query: thread_states
INSERT INTO main.thread_states SELECT * FROM moved_thread_states;

-- query: probes
INSERT INTO main.probes SELECT * FROM moved_probes;

-- query: probe_counters
INSERT INTO main.probe_counters SELECT * FROM moved_probe_counters;

-- query: thread_state_totals
INSERT INTO main.thread_state_totals SELECT * FROM moved_thread_state_totals;

-- query: anomalies
INSERT INTO main.anomalies SELECT * FROM moved_anomalies;

-- query: tests
INSERT INTO main.tests SELECT * FROM moved_tests;

-- query: test_owners
INSERT INTO main.test_owners SELECT * FROM moved_test_owners;

-- query: test_paths
INSERT INTO main.test_paths SELECT * FROM moved_test_paths;

-- The last of the tables with a part_id, which has no table of its own to tell its greatest.
-- query: test_common_parts
INSERT INTO main.test_common_parts SELECT * FROM moved_test_common_parts;
UPDATE bases SET base = base + (
  SELECT ifnull(max(part_id) + 1, 0) FROM (SELECT part_id FROM part.test_paths UNION ALL
    SELECT part_id FROM part.test_owners UNION ALL SELECT part_id FROM part.test_common_parts))
WHERE name = 'test_parts';

-- query: instrumented_functions
INSERT INTO main.instrumented_functions
SELECT * FROM moved_instrumented_functions EXCEPT SELECT * FROM main.instrumented_functions;

-- query: source_spans
INSERT INTO main.source_spans
SELECT * FROM moved_source_spans EXCEPT SELECT * FROM main.source_spans;
