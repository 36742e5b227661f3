-- DuckDB wrote types.parquet with this.
COPY (FROM (VALUES
  (1::TINYINT, 4000000000::UINTEGER, 18446744073709551615::UBIGINT, -1.25::DECIMAL(4, 2),
   -12345678901234567890.123::DECIMAL(30, 3), 1.5::FLOAT, 'né', '\x00\xFF'::BLOB, true,
   DATE '1969-12-31', TIME '01:02:03.5', TIMESTAMP_MS '2024-02-29 10:00:00.123',
   TIMESTAMP_NS '1960-01-01 00:00:00.000001', TIMESTAMPTZ '2024-01-01 01:00:00+01',
   INTERVAL '1 month 2 days 3 seconds', 'f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID, '{"a": 1}'::JSON,
   [1, NULL, 3], [[1], [], NULL], {'x': 1, 'y': ['a', NULL]}, MAP {7: {'z': 0.5}}),
  (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, DATE 'infinity', NULL, NULL, NULL, NULL,
   NULL, NULL, NULL, [], NULL, {'x': NULL, 'y': NULL}, MAP {})
) AS t(tiny, u32, u64, small, wide, "Real Number", word, bytes, yes, day, clock, millis, nanos, utc,
       span, id, doc, list, lists, struct, map)) TO 'types.parquet' (COMPRESSION uncompressed);
