-- What the commands that show single calls ask of the database.

-- query: kept calls
SELECT id, thread_id, parent_id, function_id, depth,
       start_ns, duration_ns, gap_ns, self_ns, ended_code
FROM kept_call_rows
-- An adopted frame began before its siblings, though its id is from 2^52 on.
ORDER BY parent_id, thread_id, start_ns, duration_ns, id < 1 << 52, id;

-- query: kept call
SELECT id, thread_id, parent_id, function_id, depth,
       start_ns, duration_ns, gap_ns, self_ns, ended_code
FROM kept_call_rows
WHERE id = :id;

-- query: busy threads
SELECT thread_id, sum(calls)
FROM thread_function_stats
GROUP BY thread_id
HAVING sum(calls) > :calls;

-- query: median
SELECT p50_ns, calls FROM function_stats WHERE function_id = :function;

-- query: has notes
SELECT EXISTS (SELECT 1 FROM marks) OR EXISTS (SELECT 1 FROM thread_state_totals);
