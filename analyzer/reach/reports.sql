-- The reports on tests.

-- query: create
CREATE TEMP VIEW named_tests AS SELECT *, ifnull(suite || '.', '') || name AS test FROM tests;
CREATE TEMP TABLE shown (id INTEGER PRIMARY KEY);

-- query: list_all
INSERT INTO shown SELECT id FROM tests;

-- query: list_chosen
INSERT INTO shown SELECT id FROM chosen;

-- query: list
SELECT id, framework, suite, name, test, start_ns, duration_ns, ended,
       ifnull(calls, 0) AS calls, ifnull(functions, 0) AS functions,
       CASE ifnull(ended, '')
         WHEN 'unwound' THEN 'left by a jump or an exception'
         WHEN 'unfinished' THEN 'never returned'
         WHEN '' THEN 'its body never ran'
       END AS shown_remark
FROM named_tests JOIN shown USING (id)
LEFT JOIN (
  SELECT test_id, sum(calls) AS calls, count(DISTINCT function_id) AS functions
  FROM test_owners JOIN test_paths USING (part_id)
  WHERE test_id IN shown GROUP BY test_id
) ON test_id = id
ORDER BY id;

-- The exact name wins; then come a test's instances, and globs.
-- query: match
INSERT INTO shown
SELECT id FROM named_tests
WHERE CASE
  WHEN EXISTS (SELECT 1 FROM named_tests WHERE test = :name) THEN test = :name
  WHEN EXISTS (SELECT 1 FROM tests WHERE name = :name) THEN name = :name
  ELSE test GLOB :name OR name GLOB :name
    OR test GLOB :name || '[/<]*' OR name GLOB :name || '[/<]*'
END;

-- This hides the real call_tree, so that the tree is printed as any other.
-- query: show
CREATE TEMP TABLE shown_paths AS
SELECT *, 0 AS thread_id FROM test_paths
WHERE total_ns IS NOT NULL AND part_id IN (SELECT part_id FROM test_owners WHERE test_id IN shown);
CREATE TEMP TABLE call_tree AS
SELECT id, thread_id, shown_paths.parent_id, function_id, calls, total_ns,
       total_ns - ifnull(children_ns, 0) AS self_ns, 0 AS overhead_ns, 0 AS total_overhead_ns
FROM shown_paths
LEFT JOIN (SELECT parent_id AS above, sum(total_ns) AS children_ns FROM shown_paths GROUP BY 1)
  ON above = id;

-- query: is_instrumented
SELECT 1 FROM instrumented_functions WHERE name GLOB :name;

-- A path is put together only for the rows that are printed.
-- query: reaching
WITH reached AS MATERIALIZED (
  SELECT test_id, sum(calls) AS calls, sum(outermost_ns) AS total_ns,
         min(id + (phase_code != 1) * (1 << 40)), id AS path_id,
         CASE phase_code WHEN 0 THEN 'setup' WHEN 1 THEN 'body' ELSE 'teardown' END AS phase
  FROM test_paths JOIN test_owners USING (part_id)
  WHERE function_id IN (SELECT value FROM json_each(:ids))
  GROUP BY test_id
), found AS MATERIALIZED (
  SELECT reached.*,
    (WITH RECURSIVE up(parent_id, path) AS (
       SELECT last.parent_id, iif(last.total_ns IS NULL, '…;', '') || name
       FROM test_paths AS last JOIN functions ON functions.id = last.function_id
       WHERE last.id = reached.path_id
       UNION ALL
       SELECT above.parent_id, name || ';' || path
       FROM up JOIN test_paths AS above ON above.id = up.parent_id
       JOIN functions ON functions.id = above.function_id)
     SELECT path FROM up WHERE parent_id IS NULL) AS path
  FROM reached
)
SELECT id, framework, suite, name, test, calls, total_ns, phase, path,
       replace(path, ';', ' > ') AS shown_path
FROM found JOIN named_tests ON id = test_id ORDER BY id;

-- A function is one definition: its instances and its copies in several programs count as one.
-- query: unreached
WITH ran AS (
  SELECT function_id, max(part_id IN (SELECT part_id FROM test_owners)) AS is_reached,
         sum(calls) AS calls
  FROM test_paths GROUP BY function_id
), known AS (
  SELECT module_id, name, file, line, is_reached, calls FROM ran JOIN functions ON id = function_id
  UNION ALL
  SELECT module_id, name, file, line, 0, 0 FROM instrumented_functions
)
SELECT name, file, line, (SELECT path FROM modules WHERE id = module_id) AS module,
       sum(calls) AS calls_outside_tests, place(file, line) AS shown_place,
       nullif(sum(calls), 0) AS shown_calls
FROM known
WHERE ifnull(module, '') NOT GLOB '*/libtrace-libcalls.so'
GROUP BY ifnull(file, module_id), line, name
HAVING NOT max(is_reached) AND NOT is_hidden(module_id, name, file)
ORDER BY file, line, name;

-- query: unlisted
SELECT path FROM modules
WHERE id IN (SELECT module_id FROM functions WHERE NOT is_system)
  AND id NOT IN (SELECT module_id FROM instrumented_functions);

-- query: chosen_names
SELECT test FROM (
  SELECT id, test FROM named_tests JOIN chosen USING (id)
  UNION ALL
  SELECT (1 << 40) + rowid, ifnull(suite || '.', '') || name FROM added
  WHERE suite IS NOT NULL OR name NOT IN (SELECT name FROM tests JOIN chosen USING (id)))
GROUP BY test ORDER BY min(id);

-- query: chosen_gtests
SELECT gtest_filter FROM tests JOIN chosen USING (id) WHERE gtest_filter IS NOT NULL
GROUP BY gtest_filter ORDER BY min(id);

-- Only exact names are left out: a pattern might match a new test too.
-- query: other_gtests
SELECT gtest_filter FROM tests WHERE gtest_filter NOT GLOB '*[*?]*'
GROUP BY gtest_filter HAVING NOT max(id IN chosen) ORDER BY min(id);

-- query: other_chosen_names
SELECT DISTINCT name FROM tests JOIN chosen USING (id) WHERE gtest_filter IS NULL;

-- query: programs
SELECT DISTINCT path FROM tests
JOIN functions ON functions.id = function_id JOIN modules ON modules.id = module_id
WHERE path IS NOT NULL;

-- query: chosen_programs
SELECT DISTINCT path FROM tests JOIN chosen USING (id)
JOIN functions ON functions.id = function_id JOIN modules ON modules.id = module_id
WHERE path IS NOT NULL;
