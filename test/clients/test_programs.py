"""Clients in other languages, each of which checks its own answers, and pgbench."""

import unittest
from pathlib import Path

import servers

HERE = Path(__file__).parent


class Programs(unittest.TestCase):
    def setUp(self):
        self.place = servers.ours().new_database("ann")

    def passes(self, *command):
        self.assertEqual(self.place.run(*command).splitlines()[-1], "passed")

    def test_jdbc(self):
        self.passes("java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/postgresql.jar",
                    HERE / "Jdbc.java", ",".join(f"127.0.0.1:{port}" for port in self.place.ports))

    def test_node_postgres(self):
        self.passes("node", HERE / "node_postgres.js")

    def test_r(self):
        self.passes("Rscript", HERE / "dbi.R")

    def test_pgbench(self):
        self.place.run("pgbench", "--initialize", "--quiet")
        for mode in ("simple", "extended", "prepared"):
            printed = self.place.run("pgbench", "--protocol", mode, "--client=2",
                                     "--transactions=10", "--max-tries=1000")
            self.assertIn("actually processed: 20/20", printed)
        self.assertEqual(self.place.sql("""SELECT count(DISTINCT total) FROM (
            SELECT sum(abalance) AS total FROM pgbench_accounts
            UNION ALL SELECT sum(tbalance) FROM pgbench_tellers
            UNION ALL SELECT sum(bbalance) FROM pgbench_branches) totals"""), "1")
