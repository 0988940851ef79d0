-- What a reader of any figure must know about the recording. Reports, exports and the page say
-- each sentence; where calls are missing, "tests --changed" also chooses every test.

-- query: caveats
SELECT sentence FROM (
  SELECT 'The trace was still being written.' AS sentence, 'missing calls' AS topic
  FROM meta WHERE key = 'source_growing' AND value
  UNION ALL
  SELECT DISTINCT 'Part of the trace was lost or damaged, so calls may be missing; ' ||
                  'the table anomalies says more.', 'missing calls'
  FROM anomalies WHERE kind IN ('lost', 'damaged')
  UNION ALL
  SELECT DISTINCT upper(substr(detail, 1, 1)) || substr(detail, 2) || '.',
                  iif(kind = 'partial', 'missing calls', 'times')
  FROM anomalies WHERE kind IN ('partial', 'sampled')
  UNION ALL
  SELECT 'No call returned. If the program was built with -pg -mfentry, its paths and times are ' ||
         'wrong; add -minstrument-return=call.', 'build'
  FROM meta WHERE key = 'source_format' AND value = 'binary'
    AND EXISTS (SELECT 1 FROM anomalies WHERE kind = 'unwound')
    AND (SELECT sum(count) FROM anomalies WHERE kind IN ('unwound', 'unfinished')) >=
        (SELECT sum(calls) FROM function_stats)
    AND NOT EXISTS (SELECT 1 FROM meta WHERE key = 'narrowing')
    AND NOT EXISTS (SELECT 1 FROM kept_calls WHERE ended IN ('return', 'tailcall'))
) WHERE topic GLOB :topic;
