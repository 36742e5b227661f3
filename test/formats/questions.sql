-- A sample keeps these with their answers, and is asked them in order. A backup is not asked those that begin with "-- History".
-- Those that begin with "-- Refused" must fail, and their answer is the SQLSTATE.
SELECT * FROM types ORDER BY id

SELECT count(*), count(DISTINCT rising), min(rising), max(rising), count(*) FILTER (WHERE constant = 7
  AND runs = rising / 500 % 3 AND rising_runs = rising / 100 AND packed = rising % 4 * 60
  AND nulls IS NOT DISTINCT FROM nullif(rising / 1000 % 2, 0)
  AND sparse = CASE WHEN rising % 97 = 0 THEN rising ELSE 0 END)
FROM shapes

SELECT * FROM keyed ORDER BY name

SELECT count(*), (SELECT count(*) FROM deep) FROM (TABLE keyed INTERSECT TABLE deep) same

SELECT count(*), sum(a), count(*) FILTER (WHERE follows = 'town ' || a * 7919 % 1009) FROM from_one

SELECT count(*), sum(a), sum(b), count(*) FILTER (WHERE follows = (a * 16 + b) * 7919 % 1009) FROM from_two

-- Through the Bloom filter. One value at a time, as any one that it admits has the whole chunk read.
SELECT (SELECT count(*) FROM keyed WHERE root = 7), (SELECT count(*) FROM keyed WHERE root = 19)

-- Through key indexes.
SELECT root FROM keyed WHERE name = 'k1234'

SELECT id FROM paged WHERE id IN (-1, -2, -3, -4, -1000, -2000, -3000, -4100, -4101) ORDER BY id

SELECT * FROM spread ORDER BY n

-- Each only in the tablet that its hash names.
SELECT (SELECT id FROM spread WHERE region = 'r1' AND n = 1), (SELECT id FROM spread WHERE region = 'r2' AND n = 2),
  (SELECT id FROM spread WHERE region = 'r3' AND n = 3), (SELECT id FROM spread WHERE region = 'r0' AND n = 4),
  (SELECT id FROM spread WHERE region = 'r1' AND n = 5), (SELECT id FROM spread WHERE region = 'r2' AND n = 6)

SELECT n FROM spread WHERE code = 'c9f0f895-fb98-ab91-59f5-1fd0297e236d'

SELECT n FROM spread WHERE price IN (3, 4.50, 60) ORDER BY n

SELECT count(*) FROM emptied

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

-- History.
BEGIN; UNDROP TABLE dropped; SELECT count(*) FROM dropped_too; ROLLBACK

-- Writes, through what the definitions say. A sequence may skip values after a restart.
INSERT INTO shop.orders (customer) VALUES (7) RETURNING id > 20, ticket > 195 AND ticket % 5 = 0, state

SELECT count(*) FROM shop.orders WHERE customer = 7

INSERT INTO spread (region, n) VALUES ('new', 1) RETURNING id > 40

INSERT INTO spread (region, n, id) VALUES ('new', 2, -1) RETURNING id

INSERT INTO spread (region, n) SELECT 'r' || g % 4, g FROM generate_series(1, 41) g ON CONFLICT DO NOTHING RETURNING n

UPDATE spread SET price = -price WHERE region = 'r3' AND n = 7 RETURNING price

SELECT count(*), sum(price) FROM spread

INSERT INTO days VALUES ('2024-01-25', 100), ('2025-01-01', 101) RETURNING n

-- Refused: the primary key.
INSERT INTO spread (region, n) VALUES ('r1', 9)

-- Refused: the unique key.
INSERT INTO spread (region, n, code) VALUES ('new', 3, md5('9')::uuid)

-- Refused: the unique index.
INSERT INTO spread (region, n, price) VALUES ('new', 3, 13.500)

-- Refused: a key that only the log has.
INSERT INTO changed VALUES (0, 'again')

-- Refused: NOT NULL.
INSERT INTO spread (region) VALUES ('new')

-- Refused: the check.
INSERT INTO shop.orders (customer) VALUES (-1)

-- Refused: GENERATED ALWAYS.
INSERT INTO shop.orders (id) VALUES (1000)

-- Refused: read-only.
INSERT INTO cities VALUES ('Rome')
