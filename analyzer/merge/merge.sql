-- The frame of a merge. One database at a time is attached as "part", and rules.sql says
-- what becomes of each of its tables.

-- query: attach
ATTACH :uri AS part;

-- query: begin
-- One row: the caps, and how this part's rows move.
CREATE TEMP TABLE step (max_depth, max_fanout, max_calls, max_nodes, last_node, shift_ns);
INSERT INTO step DEFAULT VALUES;
-- By table, the greatest id before this part.
CREATE TEMP TABLE bases (name TEXT PRIMARY KEY, base);
INSERT INTO bases VALUES ('test_parts', 0);
-- The part's ids for the things that parts share, and the whole's.
CREATE TEMP TABLE ids_of_modules (old INTEGER PRIMARY KEY, new);
CREATE TEMP TABLE ids_of_functions (old INTEGER PRIMARY KEY, new);
CREATE TEMP TABLE function_keys (id INTEGER PRIMARY KEY, key TEXT UNIQUE);
CREATE TEMP TABLE hook_costs (key, value, samples);
CREATE TEMP TABLE too_wide (id INTEGER PRIMARY KEY);
-- Ids interleave, so calls that no cap can touch wait here to be stored in order.
CREATE TEMP TABLE waiting_calls AS SELECT * FROM main.kept_call_rows;
CREATE UNIQUE INDEX main.merging_buckets ON duration_buckets (function_id, low_ns);
CREATE UNIQUE INDEX main.merging_sites ON call_sites
  (ifnull(caller_id, 0), callee_id, ifnull(line, 0), ifnull(file, ''));

CREATE TEMP VIEW part_facts AS
SELECT max(value) FILTER (WHERE key = 'source') AS source,
       max(value) FILTER (WHERE key = 'source_identity') AS identity,
       max(value) FILTER (WHERE key = 'source_format') AS format,
       max(value) FILTER (WHERE key = 'source_growing') AS growing,
       max(value) FILTER (WHERE key = 'recording') AS recording,
       max(value) FILTER (WHERE key = 'start_realtime_ns') AS start_realtime_ns,
       max(value) FILTER (WHERE key = 'narrowing') AS narrowing,
       max(value) FILTER (WHERE key = 'max_depth') AS max_depth,
       max(value) FILTER (WHERE key = 'max_fanout') AS max_fanout,
       max(value) FILTER (WHERE key = 'hook_samples') AS hook_samples
FROM part.meta;

CREATE TEMP VIEW capped_merged_traces AS
SELECT * FROM part.merged_traces
UNION ALL
SELECT 1, source, identity, format, growing, recording, 0, (SELECT min(id) FROM part.processes)
FROM part_facts WHERE NOT EXISTS (SELECT 1 FROM part.merged_traces);

-- As in one analysis, the calls that are open at the end come first, and then the longest.
-- One that is too deep has no weight.
CREATE TEMP VIEW weighed_calls AS
SELECT *, CASE
  WHEN depth >= (SELECT max_depth FROM step) THEN NULL
  WHEN ended_code = 3
       AND start_ns + duration_ns >= (SELECT end_ns FROM part.threads WHERE id = thread_id)
    THEN 1 << 62
  ELSE duration_ns - gap_ns END AS weight
FROM part.kept_call_rows;

CREATE TEMP VIEW part_paths AS
SELECT *, depth >= (SELECT max_depth FROM step) AS is_deep,
       depth > 0 AND id > (SELECT last_node FROM step) AS is_late
FROM part.call_tree;

CREATE TEMP VIEW capped_call_tree AS
SELECT id, thread_id, kept.parent_id, function_id, depth, calls, kept.total_ns,
       self_ns + ifnull(folded.total_ns, 0) AS self_ns,
       overhead_ns + ifnull(folded.total_overhead_ns, 0) AS overhead_ns, kept.total_overhead_ns
FROM part_paths AS kept
LEFT JOIN (SELECT parent_id, sum(total_ns) AS total_ns, sum(total_overhead_ns) AS total_overhead_ns
           FROM part_paths WHERE is_deep OR is_late GROUP BY parent_id) AS folded
  ON folded.parent_id = id
WHERE NOT is_deep AND NOT is_late;

-- For each table, a view moved_TABLE: the part's rows, or those of capped_TABLE, with the
-- whole's ids and moments. A column's kind follows from its name and from what it refers to.
-- query: define_views
WITH columns AS (
  SELECT tables.name AS owner, info.name,
         ifnull((SELECT "table" FROM pragma_foreign_key_list(tables.name, 'main')
                 WHERE "from" = info.name),
                CASE info.name WHEN 'id' THEN tables.name WHEN 'call_id' THEN 'kept_call_rows'
                               WHEN 'part_id' THEN 'test_parts' END) AS target
  FROM main.sqlite_schema AS tables, pragma_table_info(tables.name, 'main') AS info
  WHERE tables.type = 'table'
  ORDER BY tables.name, info.cid)
SELECT printf('CREATE TEMP VIEW moved_%s AS SELECT %s FROM %s%s AS this;', owner,
  group_concat(replace(CASE
    WHEN target IN ('modules', 'functions')
      THEN printf('(SELECT new FROM ids_of_%s WHERE old = $)', target)
    WHEN target = 'kept_call_rows' THEN 'moved_call_id($)'
    WHEN target IS NOT NULL
      THEN printf('$ + (SELECT base FROM bases WHERE name = %Q)', target)
    WHEN name IN ('start_ns', 'end_ns', 'created_ns', 'at_ns') OR name GLOB '*_at_ns'
      THEN '$ + (SELECT shift_ns FROM step)'
    ELSE '$' END, '$', printf('this."%w"', name)) || printf(' AS "%w"', name)),
  iif('capped_' || owner IN (SELECT name FROM temp.sqlite_schema), 'capped_', 'part.'), owner)
FROM columns GROUP BY owner;

-- query: note_bases
SELECT printf('REPLACE INTO bases SELECT %Q, ifnull(max(id), 0) FROM main."%w";', name, name)
FROM main.sqlite_schema AS tables
WHERE type = 'table' AND 'id' IN (SELECT name FROM pragma_table_info(tables.name, 'main'));

-- The schema has each shared thing before what refers to it.
-- query: earlier
SELECT (SELECT base FROM bases WHERE name = 'merged_traces'),
       (SELECT base FROM bases WHERE name = 'threads');

-- query: tables
SELECT name FROM main.sqlite_schema WHERE type = 'table' ORDER BY rowid;

-- query: set_step
UPDATE step SET (max_depth, max_fanout, max_calls, max_nodes, last_node, shift_ns)
  = (:max_depth, :max_fanout, :max_calls, :max_nodes, :last_node, :shift_ns);

-- query: survey
SELECT start_realtime_ns, narrowing, max_fanout,
       (SELECT ifnull(sum(calls), 0) FROM part.function_stats),
       (SELECT ifnull(max(id), 0) FROM part.call_tree),
       max_depth,
       (SELECT min(rank) FROM part.processes),
       (SELECT ifnull(max(end_ns), 0) FROM part.processes)
FROM part_facts;

-- query: recordings
SELECT recording FROM capped_merged_traces;

-- Only for a part that was made with a looser cap.
-- query: find_too_wide
WITH RECURSIVE
calls AS MATERIALIZED (SELECT id, parent_id, weight FROM weighed_calls WHERE weight IS NOT NULL),
dropped(id) AS (
  SELECT id FROM (
    SELECT id, row_number() OVER (PARTITION BY parent_id ORDER BY weight DESC, id) AS place
    FROM calls WHERE parent_id IS NOT NULL)
  WHERE place > (SELECT max_fanout FROM step)
  UNION
  SELECT child.id FROM dropped JOIN calls AS child ON child.parent_id = dropped.id)
INSERT INTO too_wide SELECT id FROM dropped;
INSERT INTO main.anomalies
SELECT 'fanout_cap', thread_id + (SELECT base FROM bases WHERE name = 'threads'), count(*), NULL,
       printf('calls are left out of kept_calls, which holds the longest %d children of a call '
              || '(--max-fanout); all totals count them', (SELECT max_fanout FROM step))
FROM part.kept_call_rows WHERE id IN too_wide AND parent_id NOT IN too_wide GROUP BY thread_id;

-- query: keep_all_calls
INSERT INTO waiting_calls SELECT * FROM moved_kept_call_rows;

-- query: percentiles
SELECT function_id, min_ns, max_ns, low_ns, duration_buckets.calls
FROM main.duration_buckets JOIN main.function_stats USING (function_id)
WHERE low_ns <= max_ns AND high_ns >= min_ns AND min_ns BETWEEN 0 AND max_ns
ORDER BY function_id;

-- query: set_percentiles
UPDATE main.function_stats SET (p50_ns, p90_ns, p99_ns, p999_ns) = (
  SELECT iif(:p50 >= least_ns, :p50, NULL), iif(:p90 >= least_ns, :p90, NULL),
         iif(:p99 >= least_ns, :p99, NULL), iif(:p999 >= least_ns, :p999, NULL)
  FROM (SELECT 2 * total(value) AS least_ns FROM main.meta WHERE key = 'tick_ns'))
WHERE function_id = :function;

-- query: end
DROP INDEX main.merging_buckets;
DROP INDEX main.merging_sites;
INSERT INTO main.kept_call_rows SELECT * FROM waiting_calls ORDER BY id;
UPDATE main.function_stats SET name = (SELECT name FROM main.functions WHERE id = function_id);

DELETE FROM main.probe_spans WHERE rowid NOT IN (
  SELECT rowid FROM main.probe_spans ORDER BY duration_ns DESC LIMIT (SELECT max_calls FROM step));
CREATE TEMP TABLE dropped_spans AS SELECT changes() AS count;
INSERT INTO main.anomalies SELECT 'span_cap', NULL, count, NULL, NULL FROM dropped_spans WHERE count;
UPDATE main.anomalies
SET detail = printf('intervals of probes are not in probe_spans, which holds the longest %d of all '
                    || 'traces (--max-calls); the totals count them', (SELECT max_calls FROM step))
WHERE kind = 'span_cap' AND (SELECT count FROM dropped_spans);

-- What is no one thread's is said once.
CREATE TEMP TABLE general_anomalies AS
SELECT kind, NULL, sum(count), min(first_at_ns), detail
FROM main.anomalies WHERE thread_id IS NULL GROUP BY kind, detail;
DELETE FROM main.anomalies WHERE thread_id IS NULL;
INSERT INTO main.anomalies SELECT * FROM general_anomalies;

REPLACE INTO main.meta
SELECT key, total(value * samples) / sum(samples) FROM hook_costs GROUP BY key;
REPLACE INTO main.meta
SELECT 'source', printf('%s and %d more', path, (SELECT count(*) - 1 FROM main.merged_traces))
FROM main.merged_traces WHERE id = 1;
REPLACE INTO main.meta SELECT 'source_identity', group_concat(recording) FROM main.merged_traces;
REPLACE INTO main.meta VALUES ('source_format', 'merged');

-- query: note_call_cap
DELETE FROM main.anomalies WHERE kind = 'call_cap';
INSERT INTO main.anomalies
SELECT 'call_cap', NULL,
       (SELECT sum(calls) FROM main.function_stats) - (SELECT count(*) FROM main.kept_call_rows),
       NULL, printf('calls are left out of kept_calls, which holds the longest %d of all traces '
                    || '(--max-calls); all totals count them', max_calls)
FROM step;
