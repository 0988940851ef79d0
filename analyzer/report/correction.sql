-- Time off the CPU for each unit of time on it, over the threads, weighted by their hooks.
-- query: stretch
SELECT total(overhead_ns * min(2, max(0, 1.0 * (end_ns - start_ns) / cpu_ns - 1))) / total(overhead_ns)
FROM thread_function_stats JOIN threads ON id = thread_id;
