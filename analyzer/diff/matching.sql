-- What ran, with the copies of one function side by side.

-- query: functions
SELECT function_id, ifnull(functions.name, ''), ifnull(signature, '') AS signature, file, line,
       coalesce(file, path, '') AS origin
FROM function_stats
JOIN functions ON functions.id = function_id LEFT JOIN modules ON modules.id = module_id
ORDER BY signature, origin, line;
