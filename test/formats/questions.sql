-- A sample keeps these with their answers. A backup is not asked those that begin with "-- History".
SELECT * FROM types ORDER BY id

SELECT count(*), count(DISTINCT rising), min(rising), max(rising), count(*) FILTER (WHERE constant = 7
  AND runs = rising / 500 % 3 AND rising_runs = rising / 100 AND packed = rising % 4 * 60
  AND nulls IS NOT DISTINCT FROM nullif(rising / 1000 % 2, 0)
  AND sparse = CASE WHEN rising % 97 = 0 THEN rising ELSE 0 END)
FROM shapes

SELECT * FROM keyed ORDER BY name

SELECT count(*), (SELECT count(*) FROM deep) FROM (TABLE keyed INTERSECT TABLE deep) same

-- Through the key index, and through the Bloom filter.
SELECT root FROM keyed WHERE name = 'k1234'

SELECT count(*) FROM keyed WHERE wide = 0

SELECT * FROM changed ORDER BY id

SELECT * FROM shop.orders LEFT JOIN shop.lines USING (id) ORDER BY id

SELECT customer, sum(ticket) FROM shop.orders GROUP BY 1 ORDER BY 1

SELECT * FROM days ORDER BY day

SELECT name, obj_description('cities'::regclass) FROM cities ORDER BY name

SELECT * FROM survivors ORDER BY id

SELECT count(*) FROM every_type

SELECT last_value FROM shop.tickets

SELECT relname, pg_get_userbyid(relowner), has_table_privilege('ann', oid, 'SELECT') FROM pg_class
WHERE relname IN ('days', 'types', 'keyed') ORDER BY 1

SELECT datname FROM pg_database ORDER BY 1

-- History.
SELECT * FROM changed FOR VERSION AS OF $first_version ORDER BY id

-- History.
SELECT _version, count(*) FROM changed GROUP BY 1 ORDER BY 1

-- History.
BEGIN; UNDROP TABLE dropped; SELECT 1 / (count(*) FILTER (WHERE note = 'still here')) FROM dropped; ROLLBACK
