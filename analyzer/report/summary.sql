-- What the summary says.

-- query: extent
SELECT ifnull(sum(calls), 0), count(*),
       (SELECT count(*) FROM threads WHERE kind = 'thread'),
       (SELECT count(*) FROM threads WHERE kind = 'fiber'),
       (SELECT count(*) FROM processes WHERE NOT ended_by_exec),
       total(overhead_ns) / sum(self_ns),
       (SELECT max(end_ns) - min(start_ns) FROM processes)
FROM function_stats;

-- The first process, and any that a signal ended or that failed; those first.
-- query: endings
SELECT command, pid, exit_code, signal, signal_thread_id, end_ns - start_ns, ended_by_exec,
       count(*) OVER (), id, EXISTS (SELECT 1 FROM anomalies WHERE detail GLOB 'this is a snapshot*'),
       rank
FROM processes
WHERE signal IS NOT NULL OR exit_code <> 0
   OR id = (SELECT id FROM processes ORDER BY ended_by_exec, parent_id IS NOT NULL, start_ns LIMIT 1)
ORDER BY signal IS NULL, signal_thread_id IS NULL, start_ns, id;

-- The thread that took the signal, or else the process's first with calls open.
-- query: stopped_thread
SELECT id, kind || ' ' || coalesce(tid, name, id) || iif(tid IS NULL OR name IS NULL, '', ' (' || name || ')')
FROM threads
WHERE process_id = :process AND id = ifnull(:thread, id) AND id IN (SELECT thread_id FROM open_frames)
ORDER BY id LIMIT 1;

-- Innermost first, with a recursion's frames as one row.
-- query: stack
WITH frames AS (
  SELECT *, depth - row_number() OVER (PARTITION BY function_id, file, line ORDER BY depth) AS run
  FROM open_frames WHERE thread_id = :thread)
SELECT name, count(*), place(frames.file, frames.line), max(depth)
FROM frames JOIN functions ON id = function_id
GROUP BY function_id, frames.file, frames.line, run
ORDER BY max(depth) DESC;

-- The gravest kinds first. A kind with many different details shows its first few,
-- and the last of those has the number of the rest.
-- query: anomalies
SELECT gravity, sentence, iif(place = :most AND kind <> 'partial', places - place, 0)
FROM told_anomalies
WHERE kind NOT IN ('call_cap', 'fanout_cap') AND (place <= :most OR kind = 'partial')
ORDER BY gravity, kind, place;

-- Nearly every long run reaches these two caps, so they share a line.
-- query: kept
SELECT (SELECT count(*) FROM kept_call_rows), group_concat(option, ', ')
FROM (SELECT DISTINCT iif(kind = 'call_cap', '--max-calls', '--max-fanout') AS option
      FROM anomalies WHERE kind IN ('call_cap', 'fanout_cap') ORDER BY 1);

-- See top.sql for the table.
-- query: clear_leaders
SELECT name, net_ns FROM clear_leaders JOIN functions ON id = function_id ORDER BY net_ns DESC LIMIT 3;
