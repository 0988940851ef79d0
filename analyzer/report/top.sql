-- The ranking of functions. A family is a template's instances and a name's overloads.

-- Static functions that only share a name stay apart.
-- query: families
CREATE TEMP TABLE kin (function_id INTEGER PRIMARY KEY, family);
CREATE TEMP TABLE nested (family INTEGER PRIMARY KEY, total_ns, total_overhead_ns);

-- query: kin
SELECT function_id, family FROM kin WHERE family > 0 AND function_id < :end;

-- Only functions whose name is not theirs alone get a row.
-- query: join_families
CREATE TEMP TABLE namesakes AS SELECT name FROM function_stats WHERE may_be_repeat(name);
INSERT INTO kin
SELECT id, family FROM (
  SELECT id, min(id) OVER same AS family, count(*) OVER same AS members
  FROM (
    SELECT id, name,
           iif(count(*) OVER (PARTITION BY signature) > 1,
               coalesce(file, iif(signature = name, id, module_id)), NULL) AS origin
    FROM functions
    WHERE id IN (SELECT function_id FROM function_stats WHERE name IN namesakes)
      AND EXISTS (SELECT 1 FROM namesakes))
  WINDOW same AS (PARTITION BY name, origin))
WHERE members > 1;

-- Percentiles are dear, and wait until it is known which families are shown.
-- query: sum_families
CREATE TEMP TABLE family_stats AS
SELECT family, count(*), sum(calls), sum(self_ns), sum(overhead_ns),
       sum(stats.total_ns) - ifnull(nested.total_ns, 0),
       sum(stats.total_overhead_ns) - ifnull(nested.total_overhead_ns, 0),
       NULL, NULL, max(max_ns), sum(off_cpu_ns)
FROM kin
JOIN function_stats AS stats USING (function_id)
LEFT JOIN nested USING (family)
GROUP BY family;

CREATE TEMP VIEW ranked AS
SELECT function_id, 1 AS functions, calls, self_ns, overhead_ns, total_ns, total_overhead_ns,
       p50_ns, p99_ns, max_ns, off_cpu_ns
FROM function_stats WHERE function_id NOT IN (SELECT function_id FROM kin)
UNION ALL
SELECT * FROM family_stats;

-- A pass over all functions is dear, so these two hold all else that is asked of them.
CREATE TEMP TABLE whole AS
SELECT count(*) AS all_rows, sum(net(self_ns, overhead_ns)) AS all_net_ns,
       sum(max(0, net(self_ns, overhead_ns) - off_cpu_ns)) FILTER (WHERE off_cpu_ns IS NOT NULL)
         AS all_cpu_ns,
       unresolved(sum(self_ns), sum(overhead_ns)) AS is_drowned,
       max(net(self_ns, overhead_ns) + margin(overhead_ns))
         FILTER (WHERE unresolved(self_ns, overhead_ns)) AS most_unresolved_ns
FROM ranked;
CREATE TEMP TABLE first_ten AS
SELECT function_id, self_ns, overhead_ns, net(self_ns, overhead_ns) AS net_ns FROM ranked
ORDER BY net_ns DESC, self_ns DESC LIMIT 10;

-- What can be said of the time even where the leaders are unresolved.
CREATE TEMP TABLE clear_leaders AS
SELECT function_id, net_ns FROM first_ten, whole
WHERE net_ns > 3 * margin(overhead_ns) AND 10 * net_ns >= all_net_ns AND net_ns > 0;

CREATE TEMP TABLE leaders AS SELECT *, NULL AS weight, NULL AS second_weight FROM ranked LIMIT 0;

-- On a busy machine, most preemptions strike in hooks and swell the unresolved times, which
-- therefore rank below the clear leaders.
-- Callees that were corrected to below zero would leave a total below its self time.
-- By p99, every family is a leader until it has been measured.
-- query: choose_leaders
INSERT INTO leaders
SELECT *, CASE :sort WHEN 'self' THEN min(net(self_ns, overhead_ns),
                                          iif(unresolved(self_ns, overhead_ns),
                                              (SELECT ifnull(min(net_ns) - 1, 1 << 62)
                                               FROM clear_leaders), self_ns))
                     WHEN 'total' THEN max(net(total_ns, total_overhead_ns),
                                           net(self_ns, overhead_ns))
                     WHEN 'cpu' THEN max(0, net(self_ns, overhead_ns) - off_cpu_ns)
                     WHEN 'p99' THEN iif(functions > 1, 1 << 62, p99_ns)
                     WHEN 'calls' THEN calls ELSE max_ns END AS weight,
       iif(:sort = 'self', net(self_ns, overhead_ns), 0) AS second_weight
FROM ranked
ORDER BY weight DESC, second_weight DESC, total_ns DESC, function_id
LIMIT :rows + iif(:sort = 'p99' AND :rows > 0, (SELECT count(*) FROM family_stats), 0);

-- query: measure_leaders
WITH members AS MATERIALIZED (
  SELECT * FROM kin WHERE family IN (SELECT function_id FROM leaders)),
buckets AS (
  SELECT family, (low_ns + high_ns) / 2 AS middle_ns, sum(calls) AS calls
  FROM duration_buckets CROSS JOIN members USING (function_id)
  WHERE EXISTS (SELECT 1 FROM members)
  GROUP BY family, middle_ns),
running AS (
  SELECT family, middle_ns, sum(calls) OVER (PARTITION BY family ORDER BY middle_ns) AS so_far,
         sum(calls) OVER (PARTITION BY family) AS all_calls
  FROM buckets),
percentiles AS (
  SELECT family, min(middle_ns) FILTER (WHERE so_far >= 0.5 * all_calls) AS p50_ns,
         min(middle_ns) FILTER (WHERE so_far >= 0.99 * all_calls) AS p99_ns
  FROM running GROUP BY family),
tick AS (SELECT 2 * total(value) AS least_ns FROM meta WHERE key = 'tick_ns')
UPDATE leaders
SET p50_ns = iif(percentiles.p50_ns >= least_ns, min(percentiles.p50_ns, max_ns), NULL),
    p99_ns = iif(percentiles.p99_ns >= least_ns, min(percentiles.p99_ns, max_ns), NULL)
FROM percentiles, tick WHERE family = function_id;

-- query: top
WITH shown AS (
  SELECT *, iif(:sort = 'p99', p99_ns, weight) AS last_weight FROM leaders
  ORDER BY last_weight DESC, second_weight DESC, total_ns DESC, function_id LIMIT :rows)
SELECT function_id, name, iif(functions = 1, signature, NULL) AS signature, functions, calls,
       net(self_ns, overhead_ns) AS self_ns,
       round(iif(:sort = 'cpu', 100.0 * weight / all_cpu_ns,
                 100.0 * net(self_ns, overhead_ns) / all_net_ns), 2) AS percent,
       max(net(total_ns, total_overhead_ns), net(self_ns, overhead_ns)) AS total_ns,
       p50_ns, p99_ns, max_ns, overhead_ns, total_overhead_ns,
       margin(overhead_ns) AS error_ns, unresolved(self_ns, overhead_ns) AS unresolved,
       unresolved(total_ns, total_overhead_ns) AS total_unresolved, file, line,
       off_cpu_ns, max(0, net(self_ns, overhead_ns) - off_cpu_ns) AS cpu_ns,
       iif(:split, signature, name) || iif(functions > 1, ' [' || functions || ']', '')
       || iif(count(*) OVER (PARTITION BY iif(:split, signature, name)) > 1,
              ifnull(' (' || place(file, line) || ')', ''), '') AS shown_name
FROM shown JOIN functions ON id = function_id JOIN whole
ORDER BY last_weight DESC, second_weight DESC, shown.total_ns DESC, function_id;

-- Whether the leader is known: it is resolved, and no unresolved function could well dwarf it.
-- Where the run as a whole is unresolved, some function passes its error by chance, so the leader
-- must be well clear of its own.
-- query: is_resolved
SELECT ifnull((
  SELECT NOT unresolved(self_ns, overhead_ns) AND 3 * net_ns >= ifnull(most_unresolved_ns, 0)
         AND (net_ns > 3 * margin(overhead_ns) OR NOT is_drowned)
  FROM first_ten, whole ORDER BY first_ten.rowid LIMIT 1), 1);
