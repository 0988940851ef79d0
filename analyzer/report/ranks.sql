-- Each function's time by rank, and the rank that lags.

-- A rank that never ran a function spent no time in it.
-- query: prepare
CREATE TEMP TABLE thread_ranks (thread_id INTEGER PRIMARY KEY, rank);
INSERT INTO thread_ranks
SELECT threads.id, rank FROM threads JOIN processes ON processes.id = process_id
WHERE rank IS NOT NULL AND threads.id IN (SELECT thread_id FROM thread_function_stats);

CREATE TEMP TABLE by_rank (function_id, rank, calls, total_ns, self_ns,
                           PRIMARY KEY (function_id, rank)) WITHOUT ROWID;
INSERT INTO by_rank
SELECT function_id, rank, sum(calls),
       max(net(sum(total_ns), sum(total_overhead_ns)), net(sum(self_ns), sum(overhead_ns))),
       net(sum(self_ns), sum(overhead_ns))
FROM thread_function_stats JOIN thread_ranks USING (thread_id) GROUP BY function_id, rank;
INSERT OR IGNORE INTO by_rank
SELECT function_id, rank, 0, 0, 0
FROM (SELECT DISTINCT function_id FROM by_rank), (SELECT DISTINCT rank FROM thread_ranks);

CREATE TEMP TABLE spreads AS
SELECT function_id, count(*) AS ranks, sum(calls) AS calls,
       min(total_ns) AS min_ns, CAST(round(avg(total_ns)) AS INTEGER) AS mean_ns,
       max(total_ns) AS max_ns,
       min(self_ns) AS min_self_ns, CAST(round(avg(self_ns)) AS INTEGER) AS mean_self_ns,
       max(self_ns) AS max_self_ns,
       avg(self_ns) FILTER (WHERE 2 * self_place BETWEEN places AND places + 2) AS median_self_ns,
       max(rank) FILTER (WHERE total_place = 1) AS min_rank,
       max(rank) FILTER (WHERE total_place = places) AS max_rank,
       max(rank) FILTER (WHERE self_place = 1) AS min_self_rank,
       max(rank) FILTER (WHERE self_place = places) AS max_self_rank
FROM (SELECT *, row_number() OVER (PARTITION BY function_id ORDER BY total_ns) AS total_place,
             row_number() OVER (PARTITION BY function_id ORDER BY self_ns) AS self_place,
             (SELECT count(DISTINCT rank) FROM thread_ranks) AS places
      FROM by_rank)
GROUP BY function_id;

-- Waits end together and begin apart, and work begins together and ends apart. That shows
-- on the two extreme ranks, if they made the same calls and all of those were kept.
CREATE TEMP TABLE roles AS
WITH moments AS MATERIALIZED (
  SELECT function_id, rank, count(*) AS kept, avg(start_ns) AS begins,
         avg(start_ns + duration_ns) AS ends
  FROM kept_call_rows JOIN thread_ranks USING (thread_id) GROUP BY function_id, rank),
apart AS (
  SELECT spreads.function_id, least.begins - most.begins AS earlier, most.ends - least.ends AS later
  FROM spreads
  JOIN moments AS most ON (most.function_id, most.rank) = (spreads.function_id, max_self_rank)
  JOIN moments AS least ON (least.function_id, least.rank) = (spreads.function_id, min_self_rank)
  JOIN by_rank AS made ON (made.function_id, made.rank) = (spreads.function_id, min_self_rank)
  WHERE most.kept = least.kept AND least.kept = made.calls
    AND 2 * (earlier + later) * made.calls >= max_self_ns - min_self_ns)
SELECT function_id,
       CASE WHEN name GLOB 'MPI_*' OR name LIKE '%wait%' OR name LIKE '%barrier%' THEN 'waits'
            WHEN 3 * abs(later) < earlier THEN 'waits'
            WHEN 3 * abs(earlier) < later THEN 'works' END AS role
FROM spreads JOIN functions ON id = function_id LEFT JOIN apart USING (function_id);

-- A rank lags by the work it did beyond the median rank, and by the waiting that it was spared.
-- Where a function's role is unknown, an excess counts half and a shortfall not at all.
CREATE TEMP TABLE lags AS
SELECT function_id, rank, self_ns, median_self_ns, role,
       CASE role WHEN 'works' THEN self_ns - median_self_ns
                 WHEN 'waits' THEN median_self_ns - self_ns
                 ELSE max(self_ns - median_self_ns, 0) / 2 END AS lag_ns
FROM by_rank JOIN spreads USING (function_id) JOIN roles USING (function_id);

-- A lag below a twentieth of a rank's time is taken for noise.
CREATE TEMP TABLE laggard AS
SELECT rank FROM lags GROUP BY rank
HAVING 20 * sum(lag_ns) > (SELECT sum(mean_self_ns) FROM spreads)
ORDER BY sum(lag_ns) DESC, rank LIMIT 1;

-- Where the lagging rank spends least, the others wait for it. A function in which no rank is
-- a tenth above the least has no lagging rank.
-- query: ranks
WITH judged AS (
  SELECT *, CASE WHEN 10 * (max_self_ns - min_self_ns) <= max_self_ns THEN NULL
                 WHEN role IS NULL AND min_self_rank IN laggard THEN 'waits'
                 ELSE ifnull(role, 'works') END AS verdict
  FROM spreads JOIN roles USING (function_id))
SELECT function_id, name, signature, ranks, calls, min_ns, mean_ns, max_ns, min_rank, max_rank,
       min_self_ns, mean_self_ns, max_self_ns, verdict AS role,
       CASE WHEN verdict = 'waits' THEN min_self_rank
            WHEN verdict = 'works' THEN max_self_rank
            WHEN 10 * (max_ns - min_ns) > max_ns
              THEN iif(min_rank IN laggard, min_rank, max_rank) END AS lagging_rank,
       name || iif(count(*) OVER (PARTITION BY name) > 1,
                   ifnull(' (' || place(file, line) || ')', ''), '') AS shown_name
FROM judged JOIN functions ON id = function_id
ORDER BY iif(verdict = 'waits', 0, max_self_ns - mean_self_ns) + (max_ns - mean_ns) DESC,
         mean_ns DESC, function_id
LIMIT :rows;

-- query: cause
SELECT rank, name, self_ns, CAST(median_self_ns AS INTEGER)
FROM lags JOIN functions ON id = function_id WHERE rank IN laggard
ORDER BY self_ns - median_self_ns DESC LIMIT 1;
