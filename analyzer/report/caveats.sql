-- What a reader of any figure must know about the recording. Reports, exports and the page say
-- each sentence; where calls are missing, "tests --changed" also chooses every test.

-- query: caveats
SELECT sentence FROM (
  SELECT 'The trace was still being written.' AS sentence, TRUE AS lacks_calls
  FROM meta WHERE key = 'source_growing' AND value
  UNION ALL
  SELECT DISTINCT 'Part of the trace was lost or damaged, so calls may be missing; ' ||
                  'the table anomalies says more.', TRUE
  FROM anomalies WHERE kind IN ('lost', 'damaged')
  UNION ALL
  SELECT DISTINCT upper(substr(detail, 1, 1)) || substr(detail, 2) || '.', kind = 'partial'
  FROM anomalies WHERE kind IN ('partial', 'sampled')
) WHERE lacks_calls OR NOT :only_missing_calls;
