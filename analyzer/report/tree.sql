-- The tree is grown in C, and printed from here.

-- query: create
CREATE TEMP TABLE branches (
  id, parent_id, depth, calls, total_ns, self_ns, unresolved, self_unresolved, name, drawn
);

-- query: rows
SELECT id, parent_id, depth, name, calls, total_ns, self_ns,
       round(min(100, 100.0 * total_ns / :whole_ns), 2) AS percent, unresolved, self_unresolved,
       drawn AS shown_name
FROM temp.branches;

-- The roots' time, of which a single thread's hot path holds a known share at least.
-- query: whole
SELECT iif(min(thread_id) = max(thread_id), sum(net(self_ns, overhead_ns)), 0)
FROM thread_function_stats;
