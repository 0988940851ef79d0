-- What changed between two sides. The figures are medians over a side's runs.

-- query: figures
SELECT function_id, calls, net(self_ns, overhead_ns), net(total_ns, total_overhead_ns),
       0, margin(overhead_ns), margin(total_overhead_ns)
FROM function_stats;

-- query: create
CREATE TEMP TABLE changes (
  name, signature, status, is_over, change_percent, growth,
  old_calls, new_calls, old_self_ns, new_self_ns, old_total_ns, new_total_ns, file, line);

-- query: add
INSERT INTO changes VALUES (
  :name, :signature, :status, :is_over, round(:change_percent, 2), :growth, :old_calls, :new_calls,
  :old_self, :new_self, :old_total, :new_total, :file, :line);

-- query: rows
WITH listed AS MATERIALIZED (
  SELECT * FROM changes
  ORDER BY is_over DESC, abs(growth) DESC, abs(new_self_ns - old_self_ns) DESC, name, signature, file
  LIMIT iif(:rows, max(:rows, (SELECT count(*) FROM changes WHERE is_over)), -1)),
shared_names AS (
  SELECT name FROM changes WHERE name IN (SELECT name FROM listed)
  GROUP BY name HAVING count(*) > 1),
shared_signatures AS (
  SELECT signature FROM changes WHERE name IN shared_names GROUP BY signature HAVING count(*) > 1),
named AS (
  SELECT *, CASE WHEN name NOT IN shared_names THEN name
                 WHEN signature NOT IN shared_signatures THEN signature
                 ELSE signature || ifnull(' (' || place(file, line) || ')', '') END AS shown_name
  FROM listed)
SELECT name, signature, status, is_over AS over_limit, change_percent, old_calls, new_calls,
       old_self_ns, new_self_ns, old_total_ns, new_total_ns, file, line, shown_name,
       CASE WHEN status IN ('new', 'vanished') THEN status
            WHEN status = 'same' THEN '='
            WHEN change_percent IS NULL THEN status
            ELSE printf('%+.*f%%', abs(change_percent) < 100, change_percent)
                 || iif(status IN ('grew', 'shrank'), '', ' (' || status || ')')
       END || iif(is_over, ' !', '') AS shown_change
FROM named
ORDER BY is_over DESC, abs(growth) DESC, abs(new_self_ns - old_self_ns) DESC, name, signature, file;

-- query: names
SELECT count(*), (
  SELECT group_concat(name, ', ') FROM (
    SELECT name FROM changes WHERE status = :status
    ORDER BY old_calls + new_calls DESC, name LIMIT :rows))
FROM changes WHERE status = :status;

-- query: drowned
SELECT count(*), max(name) FILTER (WHERE place = 1)
                 || iif(count(*) > 1, ' and ' || (count(*) - 1) || ' more', '')
FROM (SELECT name, row_number() OVER (ORDER BY growth DESC) AS place
      FROM changes WHERE status = 'noise' AND change_percent > :limit);
