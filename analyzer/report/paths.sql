-- What paths.c holds in memory.

-- query: paths
SELECT id, parent_id, thread_id, function_id, calls, total_ns, self_ns, overhead_ns,
       total_overhead_ns
FROM call_tree WHERE total_ns >= :least ORDER BY id;

-- query: names
SELECT id, ifnull(name, '') FROM functions;
