-- One sentence for each different anomaly, with no full stop. Gravity is 0 where something that
-- happened is missing from the trace, 2 for what most runs have, and otherwise 1.
CREATE TEMP VIEW told_anomalies AS
SELECT kind, anomaly_sentence(ifnull(detail, kind), total(count)) AS sentence,
       min(first_at_ns) AS first_at_ns,
       CASE WHEN kind IN ('lost', 'lost_notes', 'damaged') THEN 0
            WHEN kind IN ('unwound', 'unfinished') OR kind LIKE '%cap' THEN 2 ELSE 1 END AS gravity,
       row_number() OVER (PARTITION BY kind ORDER BY total(count) DESC, detail) AS place,
       count(*) OVER (PARTITION BY kind) AS places
FROM anomalies GROUP BY kind, detail;
