-- What stands in a database under one of the names of :schema, and is something else.

-- query: false_tables
SELECT lower(name) FROM sqlite_schema
WHERE instr(:schema, 'CREATE TABLE ' || lower(name) || ' (')
  AND lower(type) IN ('table', 'view') AND sql NOT LIKE 'CREATE TABLE %';

-- Gives :schema from each one's definition on.
-- query: altered_views
SELECT substr(:schema, place + length('CREATE ')) FROM (
  SELECT instr(:schema, 'CREATE VIEW ' || lower(name) || ' AS') AS place, sql FROM sqlite_schema)
WHERE place AND NOT instr(:schema, sql || ';')
GROUP BY place;
