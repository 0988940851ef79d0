-- The traces behind a database: path, identity, whether a copy will do, start, first process.

-- query: trace
SELECT max(value) FILTER (WHERE key = 'source'), max(value) FILTER (WHERE key = 'source_identity'),
       sum((key, value) IN (VALUES ('source_format', 'binary'), ('source_growing', 0))) = 2, 0, 1
FROM meta;

-- query: traces
SELECT path, identity, format = 'binary' AND NOT growing, start_ns, first_process_id
FROM merged_traces ORDER BY id;
