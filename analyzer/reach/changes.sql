-- From changed lines to tests.

-- query: create
CREATE TEMP TABLE chosen (id INTEGER PRIMARY KEY);
CREATE TEMP TABLE added (suite, name);
CREATE TEMP TABLE touched (file TEXT, line INTEGER);
CREATE TEMP TABLE touched_modules (id INTEGER PRIMARY KEY);
CREATE TEMP TABLE spans AS
SELECT DISTINCT file, first_line, last_line, witness_file, witness_line FROM source_spans;
CREATE INDEX temp.spans_by_file ON spans (file, last_line);
CREATE TEMP VIEW lineless_functions AS
SELECT id, module_id FROM functions
WHERE file IS NULL AND NOT is_system
  AND ifnull(module_id, 0) NOT IN (SELECT module_id FROM source_spans);
CREATE TEMP VIEW test_bodies AS
SELECT runner_id, module_id, file FROM tests JOIN functions ON functions.id = function_id;

-- query: files
SELECT DISTINCT file FROM spans;

-- query: spans
SELECT first_line, last_line, witness_file, witness_line FROM spans
WHERE file = :file AND last_line >= :first AND first_line <= :last;

-- query: touch
INSERT INTO touched VALUES (:file, :line);

-- query: add
INSERT INTO added VALUES (:suite, :name);

-- A program may use a library's data and call none of its functions.
-- query: is_in_library
SELECT 1 FROM source_spans
WHERE file = :file AND module_id NOT IN (SELECT ifnull(module_id, 0) FROM test_bodies);

-- query: choose_programs
INSERT OR IGNORE INTO touched_modules SELECT module_id FROM source_spans WHERE file = :file;

-- query: has_tests
SELECT 1 FROM test_bodies WHERE file = :file;

-- Besides those of report/caveats.sql.
-- query: doubts
SELECT 'the calls are narrowed' FROM meta WHERE key = 'narrowing'
UNION
SELECT 'the clock was sampled' FROM anomalies WHERE kind = 'sampled'
UNION
SELECT 'a program ended within a test, and its later tests are unknown'
FROM tests JOIN threads ON threads.id = thread_id
WHERE ended = 'unfinished' AND (framework IN ('cmocka', 'gtest') OR process_id = runner_id);

-- query: without_lines
SELECT DISTINCT ifnull(path, 'some code') FROM lineless_functions
LEFT JOIN modules ON modules.id = module_id;

-- query: choose_all
INSERT OR IGNORE INTO chosen SELECT id FROM tests;

-- What ran outside the tests chooses those of its runner, or all if that has none.
-- query: choose_touched
CREATE TEMP TABLE touched_parts AS
SELECT DISTINCT part_id FROM test_paths WHERE function_id IN (
  SELECT id FROM functions WHERE (file, line) IN (SELECT file, line FROM touched)
    AND name NOT GLOB '*_Test::AddToRegistry' -- TEST_P defines it on the body's line
  UNION SELECT id FROM functions WHERE module_id IN touched_modules
  UNION SELECT id FROM lineless_functions);
CREATE TEMP TABLE touched_runners AS
SELECT runner_id FROM test_common_parts WHERE part_id IN touched_parts
UNION SELECT runner_id FROM test_bodies WHERE module_id IN touched_modules;
INSERT OR IGNORE INTO chosen
SELECT test_id FROM test_owners WHERE part_id IN touched_parts
UNION
SELECT id FROM tests
WHERE runner_id IN touched_runners
   OR EXISTS (SELECT 1 FROM touched_runners WHERE runner_id NOT IN (SELECT runner_id FROM tests));
