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

-- query: replay row
SELECT ? AS id, ? AS thread_id, ? AS parent_id, ? AS function_id, ? AS name, ? AS depth,
       ? AS start_ns, ? AS duration_ns, ? AS gap_ns, ? AS self_ns, ? AS ended,
       :calls AS calls, :repeats AS repeats, :rounds AS rounds, :ends_round AS ends_round,
       :value AS value;

-- query: slow row
SELECT ? AS id, ? AS thread_id, ? AS parent_id, ? AS function_id, ? AS name, ? AS depth,
       ? AS start_ns, ? AS duration_ns, ? AS gap_ns, ? AS self_ns, ? AS ended,
       :time_ns AS time_ns, :overhead_ns AS overhead_ns,
       :stack AS stack, :median_id AS median_id, :median_ns AS median_ns,
       :cause AS cause, :cause_extra_ns AS cause_extra_ns,
       :other_thread_id AS other_thread_id, :other_path AS other_path, :other_ns AS other_ns,
       :marks AS marks, :blocked_ns AS blocked_ns, :preempted_ns AS preempted_ns,
       :holder_id AS holder_thread_id;

-- query: has notes
SELECT EXISTS (SELECT 1 FROM marks) OR EXISTS (SELECT 1 FROM thread_state_totals);
