-- What a sample holds. Each paragraph is one request.
CREATE VIEW every_type AS
SELECT g AS id, g % 3 = 0 AS b, (g * 97 - 9000)::smallint AS i2, g * -7654321 AS i4, g * 30000000000000001 AS i8,
  (g / 8.0)::numeric(9,3) AS n9, (g * 1e30 + g / 100.0)::numeric(38,2) AS n38,
  CASE g WHEN 1 THEN 'NaN' WHEN 2 THEN '-Infinity' ELSE g / 7.0 END AS n,
  (g / 4.0)::real AS f4, CASE g WHEN 1 THEN 'NaN' WHEN 2 THEN 1e300 ELSE g / 100.0::float8 END AS f8,
  'Grüße ' || g AS t, ('v' || g % 3)::varchar(5) AS v, ('c' || g)::char(6) AS c, decode(md5(g::text), 'hex') AS bytes,
  CASE g WHEN 1 THEN 'infinity' ELSE date '1969-12-01' + g END AS d, time '23:00' + g * interval '1.000001 s' AS tm,
  timestamp '1999-12-31' + g * interval '1 hour' AS ts, timestamptz '2024-03-31 00:00Z' + g * interval '1 min' AS tz,
  g * interval '1 mon -2 days 3 s' AS iv, md5(g::text)::uuid AS u, ('{"b": 1,  "a": ' || g || '}')::json AS j,
  ('{"b": [true, null, "x"], "a": ' || g || '.50}')::jsonb AS jb, g::oid AS o, ('n' || g)::name AS nm, 'x'::"char" AS ch,
  ARRAY[g, NULL, -g] AS ints, ARRAY['a', '', g::text] AS texts
FROM generate_series(1, 90) g

-- A third each in a segment, in the journal and in the log.
CREATE TABLE types WITH (tablets = 1) AS SELECT * FROM every_type WHERE id <= 30;
INSERT INTO types (id) VALUES (-1)

OPTIMIZE TABLE types

-- Integer sequences of every shape, in several row groups.
CREATE TABLE shapes WITH (tablets = 1) AS
SELECT g AS rising, 7 AS constant, g / 500 % 3 AS runs, g / 100 AS rising_runs, g % 4 * 60 AS packed,
  nullif(g / 1000 % 2, 0) AS nulls, CASE WHEN g % 97 = 0 THEN g ELSE 0 END AS sparse
FROM generate_series(1, 400000) g

CREATE TABLE keyed (name text PRIMARY KEY, wide bigint, root float8, prose text) WITH (tablets = 1);
CREATE INDEX by_wide ON keyed (wide);
INSERT INTO keyed
SELECT 'k' || g, (g % 5 * 2654435761 % 1000003) * (g % 5 * 40503 + 1) * 999983, sqrt(g % 400), repeat('the same words ', 4) || g
FROM generate_series(1, 1500) g;
CREATE TABLE deep WITH (tablets = 1, compression = 'deep') AS SELECT * FROM keyed

OPTIMIZE TABLE keyed

OPTIMIZE TABLE deep

-- Marks of every kind, and the past.
CREATE TABLE changed (id int PRIMARY KEY, note text) WITH (tablets = 1);
INSERT INTO changed SELECT g, 'first' FROM generate_series(1, 200) g

DELETE FROM changed WHERE id % 2 = 0;
UPDATE changed SET note = 'second' WHERE id % 5 = 0

OPTIMIZE TABLE changed

DELETE FROM shapes WHERE rising > 366000

-- Definitions.
CREATE SCHEMA shop;
CREATE SEQUENCE shop.tickets START 100 INCREMENT 5;
CREATE TABLE shop.orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, gone text, customer smallint CHECK (customer >= 0),
  ticket bigint DEFAULT nextval('shop.tickets')) WITH (tablets = 2);
CREATE TABLE shop.lines (id bigint REFERENCES shop.orders) DISTRIBUTED BY (id) WITH (colocate_with = 'shop.orders');
CREATE TABLE days (day date, n int) PARTITION BY RANGE (day);
CREATE TABLE towns (name text) PARTITION BY LIST (name);
CREATE TABLE north PARTITION OF towns FOR VALUES IN ('Oslo', NULL);
CREATE TABLE elsewhere PARTITION OF towns DEFAULT

INSERT INTO shop.orders (gone, customer) SELECT 'x', g % 3 FROM generate_series(1, 20) g;
INSERT INTO shop.lines VALUES (1), (2);
INSERT INTO days SELECT date '2024-01-20' + g, g FROM generate_series(0, 19) g;
INSERT INTO towns VALUES ('Oslo'), (NULL), ('Lima')

ALTER TABLE shop.orders ALTER customer TYPE int

ALTER TABLE shop.orders DROP gone, ADD state text DEFAULT 'new';
CREATE COLUMN GROUP by_customer ON shop.orders (customer, ticket) DISTRIBUTED BY (customer) WITH (tablets = 1);
CREATE INDEX brief ON days (n);
DROP INDEX brief;
ALTER TABLE towns RENAME TO cities;
ALTER TABLE cities SET READ ONLY;
COMMENT ON TABLE cities IS 'sealed';
CREATE TABLE dropped WITH (tablets = 1) AS SELECT 'still here' AS note

DROP TABLE dropped

UNDROP TABLE dropped

DROP TABLE dropped

CREATE DATABASE other

ALTER DATABASE other SET max_queries = 7

ALTER DATABASE other RESET tag

-- Roles.
CREATE ROLE clerks;
CREATE USER ann PASSWORD 'secret' IN ROLE clerks;
CREATE USER gone;
ALTER ROLE ann CREATEDB;
ALTER TABLE days OWNER TO ann;
GRANT SELECT ON types TO clerks, gone;
ALTER DEFAULT PRIVILEGES IN SCHEMA shop GRANT SELECT ON TABLES TO clerks;
DROP OWNED BY gone;
DROP ROLE gone

CREATE TOKEN kept FOR ann

CREATE TOKEN brief FOR ann

DROP TOKEN brief FOR ann

ALTER SYSTEM SET inline_write_bytes = '0B'

INSERT INTO types SELECT * FROM every_type WHERE id BETWEEN 31 AND 60;
INSERT INTO types (id) VALUES (-2);
UPDATE changed SET note = 'third' WHERE id = 1

ALTER SYSTEM RESET inline_write_bytes

INSERT INTO types SELECT * FROM every_type WHERE id > 60;
INSERT INTO types (id) VALUES (-3);
DELETE FROM changed WHERE id = 3

CHECKPOINT

-- Only the log has this.
INSERT INTO changed VALUES (0, 'after the image')
