"""psycopg 3, pandas through SQLAlchemy, and ODBC."""

import datetime
import threading
import unittest
import uuid
from decimal import Decimal

import pandas
import psycopg
import pyodbc
import sqlalchemy
from psycopg.types import TypeInfo
from psycopg.types.json import Jsonb

import servers


class Psycopg(unittest.TestCase):
    def setUp(self):
        self.place = servers.ours().new_database("ann")
        self.db = self.connect()
        self.db.execute("CREATE TABLE t (id int PRIMARY KEY, note text)")
        self.db.commit()

    def connect(self, **options):
        place = self.place
        return self.enterContext(psycopg.connect(
            host=place.host, port=place.port, user=place.user, dbname=place.database,
            password=servers.PASSWORD, **options))

    def ids(self):
        return [id for id, in self.db.execute("SELECT id FROM t ORDER BY 1")]

    def test_values_come_back(self):
        moment = datetime.datetime(2001, 2, 3, 4, 5, 6, 7, datetime.timezone.utc)
        values = (1, 70000, 2**40, 1.5, Decimal("-12.340"), True, b"\0\xff", moment.date(), moment,
                  moment.time(), datetime.timedelta(3, 4), uuid.uuid4(), [1, None], None, "it's ü")
        for binary in (False, True):
            cursor = self.db.cursor(binary=binary)
            self.assertEqual(cursor.execute("SELECT " + ", ".join(["%s"] * len(values)), values)
                             .fetchone(), values)
            self.assertEqual(cursor.execute("SELECT %s, 'b' = ANY(%s)", [Jsonb({"a": [1]}), ["b"]])
                             .fetchone(), ({"a": [1]}, True))

    def test_batches_and_prepared_statements(self):
        self.db.cursor().executemany("INSERT INTO t VALUES (%s, %s)", [(n, "x") for n in range(20)])
        for n in range(10):
            found = self.db.execute("SELECT id FROM t WHERE id = %s", [n])
            self.assertEqual(found.fetchall(), [(n,)])
        self.db.rollback()
        self.assertEqual(self.ids(), [])

    def test_savepoints_and_errors(self):
        with self.db.transaction():
            self.db.execute("INSERT INTO t VALUES (1)")
            with self.assertRaises(psycopg.errors.UniqueViolation), self.db.transaction():
                self.db.execute("INSERT INTO t VALUES (2), (1)")
        self.assertEqual(self.ids(), [1])
        self.assertRaises(psycopg.errors.DivisionByZero, self.db.execute, "SELECT 1 / 0")
        self.assertRaises(psycopg.errors.InFailedSqlTransaction, self.db.execute, "SELECT 1")
        self.db.rollback()

    def test_named_cursor(self):
        with self.db.cursor("numbers") as cursor:
            cursor.execute("SELECT generate_series(1, %s::int)", [250])
            self.assertEqual([n for n, in cursor], list(range(1, 251)))

    def test_copy(self):
        rows = [(1, "a\tb"), (2, None)]
        for form in ("text", "binary"):
            with self.db.cursor().copy(f"COPY t FROM STDIN (FORMAT {form})") as copy:
                copy.set_types(["int4", "text"])
                for row in rows:
                    copy.write_row(row)
            with self.db.cursor().copy(f"COPY t TO STDOUT (FORMAT {form})") as copy:
                copy.set_types(["int4", "text"])
                self.assertCountEqual(copy.rows(), rows)
            self.db.rollback()

    def test_cancel(self):
        watcher = self.connect(autocommit=True)
        self.db.autocommit = True
        state = f"SELECT state FROM pg_stat_activity WHERE pid = {self.db.info.backend_pid}"

        def cancel():
            servers.wait_until(lambda: watcher.execute(state).fetchone() == ("active",))
            self.db.cancel()
        thread = threading.Thread(target=cancel)
        thread.start()
        self.assertRaises(psycopg.errors.QueryCanceled, self.db.execute, "SELECT pg_sleep(1000)")
        thread.join()

    def test_catalog(self):
        self.assertEqual(TypeInfo.fetch(self.db, "uuid").array_oid, 2951)
        self.assertEqual(self.db.execute(
            "SELECT column_name, data_type, is_nullable FROM information_schema.columns "
            "WHERE table_name = %s ORDER BY ordinal_position", ["t"]).fetchall(),
            [("id", "integer", "NO"), ("note", "text", "YES")])


class Pandas(unittest.TestCase):
    def setUp(self):
        self.place = place = servers.ours().new_database("ann")
        self.engine = sqlalchemy.create_engine(sqlalchemy.engine.URL.create(
            "postgresql", place.user, servers.PASSWORD, place.host, place.port, place.database))
        self.addCleanup(self.engine.dispose)

    def test_a_frame_comes_back(self):
        frame = pandas.DataFrame({
            "n": [1, 2, 3], "x": [1.5, None, -2], "Name": ["a", "it's", None], "ok": [True] * 3,
            "at": pandas.to_datetime(["2001-02-03 04:05:06", None, "2020-01-01"])})
        frame.to_sql("frame", self.engine)
        frame.to_sql("frame", self.engine, if_exists="replace", method="multi")
        back = pandas.read_sql("frame", self.engine, index_col="index").sort_index()
        pandas.testing.assert_frame_equal(back, frame, check_names=False)
        frame.to_sql("frame", self.engine, if_exists="append")
        total = pandas.read_sql("SELECT sum(n) FROM frame WHERE n > %s", self.engine, params=[1])
        self.assertEqual(total["sum"][0], 10)

    def test_reflection(self):
        self.place.sql("""CREATE TABLE a (id serial PRIMARY KEY, code varchar(5) UNIQUE);
            CREATE TABLE b (a int REFERENCES a, n numeric(8,2) DEFAULT 1 CHECK (n > 0));
            CREATE INDEX by_n ON b (n, a); COMMENT ON TABLE b IS 'Bees';
            CREATE VIEW v AS SELECT code FROM a""")
        seen = sqlalchemy.inspect(self.engine)
        self.assertCountEqual(seen.get_table_names(), ["a", "b"])
        self.assertEqual([str(column["type"]) for column in seen.get_columns("b")],
                         ["INTEGER", "NUMERIC(8, 2)"])
        self.assertEqual([column["name"] for column in seen.get_columns("v")], ["code"])
        self.assertTrue(seen.get_columns("a")[0]["autoincrement"])
        self.assertEqual(seen.get_pk_constraint("a")["constrained_columns"], ["id"])
        self.assertEqual(seen.get_unique_constraints("a")[0]["column_names"], ["code"])
        self.assertEqual(seen.get_foreign_keys("b")[0]["referred_table"], "a")
        self.assertEqual(seen.get_indexes("b")[0]["column_names"], ["n", "a"])
        self.assertEqual(seen.get_check_constraints("b")[0]["sqltext"], "n > 0")
        self.assertEqual(seen.get_table_comment("b")["text"], "Bees")


class Odbc(unittest.TestCase):
    def setUp(self):
        self.place = place = servers.ours().new_database("ann")
        self.address = (f"Driver=PostgreSQL Unicode;Server={place.host};Port={place.port};"
                        f"Database={place.database};Uid={place.user};Pwd={servers.PASSWORD}")
        place.sql("CREATE TABLE t (id int PRIMARY KEY, note varchar(9), day date)")

    def test_isql(self):
        printed = self.place.run("isql", "-k", self.address, "-b", "-v", "-d,", input=(
            "INSERT INTO t VALUES (1, {fn ucase('a')}, {d '2001-02-03'})\n"
            "SELECT * FROM t\nhelp t\n"))
        self.assertIn("1,A,2001-02-03", printed)
        self.assertIn("public,t,note,12,varchar,9", printed)

    def test_parameters_and_catalog(self):
        db = pyodbc.connect(self.address)
        self.addCleanup(db.close)
        cursor = db.cursor()
        row = (1, "grüß", datetime.date(2001, 2, 3))
        cursor.execute("INSERT INTO t VALUES (?, ?, ?)", row)
        self.assertRaises(pyodbc.IntegrityError, cursor.execute, "INSERT INTO t VALUES (?)", 1)
        db.commit()
        self.assertEqual(tuple(cursor.execute("SELECT * FROM t WHERE id = ?", 1).fetchone()), row)
        self.assertEqual([each.table_name for each in cursor.tables(tableType="TABLE")], ["t"])
        self.assertEqual([each.column_name for each in cursor.columns("t")], ["id", "note", "day"])
        self.assertEqual([each.column_name for each in cursor.primaryKeys("t")], ["id"])
        self.assertEqual([each.index_name for each in cursor.statistics("t")], ["t_pkey"])
