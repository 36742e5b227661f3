"""pg_dump takes a database out of Colonnade, for PostgreSQL or for Colonnade again."""

import unittest
from pathlib import Path

import servers

SHOP = Path(__file__).with_name("shop.sql").read_text()
# Both sort before what they read, and neither has the columns that its query gives.
VIEWS = """
CREATE VIEW a_renamed (who, "How much") AS SELECT email, total FROM spending;
CREATE VIEW all_orders AS SELECT * FROM orders;
ALTER TABLE orders ADD COLUMN later int DEFAULT 7;
"""
RELATIONS = ["customers", "orders", "spending", "a_renamed", "all_orders", 'archive."Odd Things"']
QUESTIONS = "".join(f"SELECT * FROM {name} ORDER BY 1;\n" for name in RELATIONS) + r"""
INSERT INTO orders (customer) VALUES (2) RETURNING id > 2, ticket > 105, state, later;
INSERT INTO customers (email) VALUES ('a@example.com');
UPDATE orders SET total = -1;
\di
\dv+
"""


def answers(place):
    return place.run("psql", "-X", "-A", "-v", "VERBOSITY=sqlstate", input=QUESTIONS)


class PgDump(unittest.TestCase):
    maxDiff = None

    def test_a_dump_restores_in_either_system(self):
        source = servers.ours().new_database("ann")
        source.sql(SHOP + VIEWS)
        dump = source.run("pg_dump")
        expected = answers(source)
        self.assertIn("t|t|new|7", expected)
        for server in (servers.theirs(), servers.ours()):
            copy = server.new_database("ann")
            copy.sql(dump)
            self.assertEqual(answers(copy), expected)
