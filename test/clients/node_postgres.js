import assert from "node:assert/strict";
import pg from "pg";

const pool = new pg.Pool();
const db = await pool.connect();
const rows = async (text, values) => (await db.query(text, values)).rows;

const results = await db.query(
  "CREATE TABLE t (id int PRIMARY KEY, name text, doc jsonb, at timestamptz); SELECT 1 AS one");
assert.deepEqual(results.map((result) => result.command), ["CREATE", "SELECT"]);

const at = new Date("2001-02-03T04:05:06.789Z");
const inserted = await db.query(
  "INSERT INTO t SELECT *, $3::jsonb, $4::timestamptz FROM unnest($1::int[], $2::text[])",
  [[1, 2, 3], ["a", "it's", null], { k: [1] }, at]);
assert.equal(inserted.rowCount, 3);
assert.deepEqual(await rows("SELECT * FROM t WHERE id = ANY($1) ORDER BY id LIMIT $2", [[2, 3], 1]),
  [{ id: 2, name: "it's", doc: { k: [1] }, at }]);
assert.deepEqual(await rows("SELECT count(*), 1.50 AS n FROM t"), [{ count: "3", n: "1.50" }]);

for (const id of [1, 2]) {
  const found = await db.query({ name: "find", text: "SELECT id FROM t WHERE id = $1", values: [id] });
  assert.deepEqual(found.rows, [{ id }]);
}
await assert.rejects(db.query("INSERT INTO t VALUES ($1)", [1]), { code: "23505" });
await assert.rejects(db.query("COPY t FROM STDIN"), { code: "57014" });
assert.deepEqual(
  await rows("SELECT table_name FROM information_schema.tables WHERE table_schema = 'public'"),
  [{ table_name: "t" }]);

const cancelled = assert.rejects(db.query("SELECT pg_sleep(1000)"), { code: "57014" });
const cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid = $1 AND state = 'active'";
while ((await pool.query(cancel, [db.processID])).rowCount === 0);
await cancelled;

db.release();
await pool.end();
console.log("passed");
