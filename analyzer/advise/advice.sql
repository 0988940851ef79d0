-- The figures that advice rests on, and the advice as a table.

-- The last column is its share of the run, with the hooks or without, whichever is more.
-- query: functions
SELECT function_id, calls, self_ns, net(self_ns, overhead_ns),
       max(1.0 * total_ns / sum(self_ns) OVER (),
           ifnull(1.0 * net(total_ns, total_overhead_ns) / sum(net(self_ns, overhead_ns)) OVER (), 0))
FROM function_stats ORDER BY calls DESC, name, function_id;

-- query: whole
SELECT total(calls), total(self_ns), total(overhead_ns),
       (SELECT iif(count(cpu_ns) = count(*), sum(cpu_ns), NULL) FROM threads WHERE kind = 'thread')
FROM function_stats;

-- query: create_rows
CREATE TEMP TABLE advised (function_id, calls, self_ns, hooks_ns, pattern, is_advised);

-- query: add_row
INSERT INTO advised VALUES (:id, :calls, :self_ns, :hooks_ns, :pattern, :is_advised);

-- query: rows
SELECT function_id, name, signature, pattern, calls, self_ns, hooks_ns,
       iif(is_advised, 'advised', 'also') AS reason, file, line
FROM advised JOIN functions ON id = function_id
ORDER BY advised.rowid;
