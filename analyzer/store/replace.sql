-- Replacing the product's tables in a database that may hold the user's too.
-- meta's "objects" lists the product's, as the version that wrote them knew them.

-- query: attach
ATTACH :uri AS draft;

-- query: drop_own
SELECT printf('DROP %s main."%w";', type, name) FROM sqlite_schema
WHERE type IN ('table', 'view')
  AND name IN (SELECT value FROM json_each((SELECT value FROM main.meta WHERE key = 'objects')));

-- Between tables that are alike, SQLite copies rows without taking them apart.
-- query: copy_own
SELECT printf('INSERT OR FAIL INTO main."%w" SELECT * FROM draft."%w";', name, name)
FROM draft.sqlite_schema WHERE type = 'table';

-- The user's indexes and triggers that would go with the product's tables.
-- query: attached
WITH own AS (SELECT value FROM json_each((SELECT value FROM main.meta WHERE key = 'objects')))
SELECT sql FROM sqlite_schema
WHERE name NOT IN own AND tbl_name COLLATE NOCASE IN own AND sql IS NOT NULL
ORDER BY rowid;

-- query: count_foreign
SELECT count(*) FROM sqlite_schema
WHERE name NOT IN (SELECT value FROM json_each((SELECT value FROM meta WHERE key = 'objects')));

-- query: names
SELECT json_group_array(name) FROM sqlite_schema;

-- query: note_own
INSERT OR REPLACE INTO meta
SELECT 'objects', json_group_array(name) FROM sqlite_schema
WHERE name NOT IN (SELECT value FROM json_each(:before));
