-- The sums that follow from a complete call_tree.

-- Whether a path's function, and whether its pair of caller and callee, is not open above it.
-- query: create
CREATE TEMP TABLE outermost (id INTEGER PRIMARY KEY, of_function, of_pair);

-- query: sum
INSERT INTO thread_function_stats
SELECT thread_id, function_id, sum(calls), sum(total_ns * of_function), sum(self_ns),
       sum(overhead_ns), sum(total_overhead_ns * of_function)
FROM call_tree JOIN outermost USING (id) GROUP BY thread_id, function_id;

INSERT INTO function_stats
  (function_id, name, calls, total_ns, self_ns, overhead_ns, total_overhead_ns)
SELECT function_id, name, sum(calls), sum(total_ns), sum(self_ns), sum(overhead_ns),
       sum(total_overhead_ns)
FROM thread_function_stats JOIN functions ON id = function_id GROUP BY function_id;

INSERT INTO call_sites (caller_id, callee_id, calls, total_ns, total_overhead_ns)
SELECT caller.function_id, callee.function_id, sum(callee.calls), sum(callee.total_ns * of_pair),
       sum(callee.total_overhead_ns * of_pair)
FROM call_tree AS callee
JOIN outermost ON outermost.id = callee.id
LEFT JOIN call_tree AS caller ON caller.id = callee.parent_id
GROUP BY 1, 2;

DROP TABLE outermost;
