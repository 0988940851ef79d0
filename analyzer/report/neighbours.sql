-- Callers and callees of the functions in :ids, a JSON array.

-- query: subject
SELECT count(*), sum(calls), sum(net(self_ns, overhead_ns)),
       iif(count(*) = 1, place(file, line), NULL), unresolved(sum(self_ns), sum(overhead_ns))
FROM function_stats JOIN functions ON id = function_id
WHERE id IN (SELECT value FROM json_each(:ids));

-- A recursive call's time is part of an outer call's, so it has no share of its own.
-- query: sites
WITH ids AS (SELECT value FROM json_each(:ids)),
sites AS (
  SELECT iif(:callers, caller_id, callee_id) AS function_id, file, line, sum(calls) AS calls,
         sum(total_ns) AS raw_ns, sum(total_overhead_ns) AS total_overhead_ns,
         caller_id IS NOT NULL AND caller_id IN ids AND callee_id IN ids AS is_recursive
  FROM call_sites WHERE iif(:callers, callee_id, caller_id) IN ids
  GROUP BY 1, file, line),
-- Overloads that call each other count twice in the first sum, and mutual recursion in the second.
whole AS (
  SELECT min((SELECT sum(net(total_ns, total_overhead_ns)) FROM function_stats
              WHERE function_id IN ids),
             (SELECT net(sum(total_ns), sum(total_overhead_ns)) FROM call_sites
              WHERE callee_id IN ids AND ifnull(caller_id, 0) NOT IN ids)) AS whole_ns)
SELECT function_id, name, signature, sites.file, sites.line, calls,
       net(raw_ns, total_overhead_ns) AS total_ns,
       iif(is_recursive, NULL, round(min(100, 100.0 * net(raw_ns, total_overhead_ns) / (SELECT whole_ns FROM whole)),
                                     2)) AS percent,
       total_overhead_ns, unresolved(raw_ns, total_overhead_ns) AS unresolved, is_recursive,
       iif(NOT :callers AND sites.file IN (SELECT file FROM functions WHERE id IN ids),
           CAST(sites.line AS TEXT), place(sites.file, sites.line)) AS shown_place,
       ifnull(iif(min(function_id) OVER namesakes < max(function_id) OVER namesakes,
                  signature, name), '(start of a thread)')
       || iif(is_recursive, ' (recursion)', '') AS shown_name
FROM sites LEFT JOIN functions ON id = function_id
WINDOW namesakes AS (PARTITION BY name)
ORDER BY is_recursive, total_ns DESC, calls DESC, name, sites.line;
