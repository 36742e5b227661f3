"""How connections begin and end, and that one which misbehaves ends alone."""

import random
import signal
import socket
import struct
import unittest

import servers
from bench.engines.colonnade import Colonnade
from wire import (COPY_DONE, SYNC, Client, copy_data, extended, message, query, startup)

ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000000000)"
CANCELLED = ("ERROR", "57014")


def fatal(code):
    return ("E", ("FATAL", code))


class FewDescriptors(Colonnade):
    def command(self, port):
        return ["prlimit", "--nofile=256:256", *super().command(port)]


class LittleMemory(Colonnade):
    def command(self, port):
        return [*super().command(port), "--memory-limit", "256MiB"]


class Connections(unittest.TestCase):
    def setUp(self):
        self.place = servers.ours()
        self.bystander = self.connect()

    def tearDown(self):
        self.assertEqual(self.bystander.rows("SELECT 1"), [[b"1"]])

    def connect(self, place=None, **options):
        return self.enterContext(Client(place or self.place, **options))

    def state_of(self, client):
        pid, = struct.unpack_from("!i", dict(client.greeting)["K"])
        return self.bystander.rows(f"SELECT state FROM pg_stat_activity WHERE pid = {pid}")

    def begin(self, sql):
        client = self.connect()
        client.send(query(sql))
        servers.wait_until(lambda: self.state_of(client) == [[b"active"]])
        return client

    def test_kept_results_count_against_the_memory_limit(self):
        client = self.connect(servers.administrator_of(servers.start_cluster(1, LittleMemory)))
        rows = "CURSOR WITH HOLD FOR SELECT lpad(n::text, 1000) FROM generate_series(1, 80000) n"
        used = "SELECT request_bytes / 80000000 FROM system.memory"
        client.rows(f"DECLARE a {rows}")
        self.assertEqual(client.rows(used), [[b"1"]])
        self.assertIn(("E", ("ERROR", "53200")), client.exchange(f"DECLARE b {rows}"))
        client.rows("CLOSE a")
        self.assertEqual(client.rows(used), [[b"0"]])

    def test_greeting(self):
        client = self.connect(options="-c search_path=a,b --statement-timeout=5s")
        told = dict(body.split(b"\0")[:2] for kind, body in client.greeting if kind == "S")
        self.assertLessEqual({b"client_encoding": b"UTF8", b"integer_datetimes": b"on",
                              b"standard_conforming_strings": b"on", b"DateStyle": b"ISO, MDY",
                              b"in_hot_standby": b"off"}.items(), told.items())
        self.assertEqual(client.rows("SHOW statement_timeout"), [[b"5s"]])

    def test_a_parameter_of_its_own_overrides_the_options(self):
        client = self.connect(options="-c TimeZone=Asia/Tokyo", replication="false")
        self.assertEqual(client.rows("SHOW TimeZone"), [[b"UTC"]])

    def test_encryption_is_declined(self):
        client = self.connect(log_in=False)
        for code in (80877104, 80877103):
            client.send(struct.pack("!ii", 8, code))
            self.assertEqual(client.input.read(1), b"N")
        self.assertEqual(client.exchange(client.startup())[-1], ("Z", b"I"))

    def test_a_later_protocol_is_negotiated_down(self):
        greeting = self.connect(version=3 << 16 | 2, **{"_pq_.x": "1"}).greeting
        self.assertEqual(greeting[0], ("v", struct.pack("!ii", 3 << 16, 1) + b"_pq_.x\0"))
        self.assertEqual(greeting[-1], ("Z", b"I"))

    def test_bad_beginnings(self):
        for sent, code in [(startup(2 << 16), "0A000"), (startup(), "28000"),
                           (startup(user="admin", database="absent"), "3D000"),
                           (startup(user="admin", replication="database"), "0A000"),
                           (startup(user="admin", database="main", nonsense="1"), "42704"),
                           (struct.pack("!ii", 1 << 20, 3 << 16), "08P01"), (bytes(8), "08P01"),
                           (struct.pack("!ii", 8, 80877103) + startup(user="admin"), "08P01"),
                           (startup(user="ann", database="main") + query("SELECT 1"), "08P01")]:
            client = self.connect(log_in=False)
            client.send(sent)
            self.assertEqual(client.read_until()[-1], fatal(code), sent)

    def test_malformed_and_oversized_messages(self):
        for sent in [message("?"), message("Q", b"no end"), message("B", b"\0\0\0\1"),
                     message("D", b"X\0"), b"Q" + struct.pack("!i", 3), b"Q\x7f\xff\xff\xff",
                     b"S" + struct.pack("!i", 1 << 20), b"Q\xff\xff\xff\xff"]:
            client = self.connect()
            client.send(sent)
            self.assertEqual(client.read_until(), [fatal("08P01")], sent)

    def test_damaged_messages(self):
        whole = extended("SELECT $1::numeric[], $2::text", [struct.pack(
            "!6i6h", 1, 0, 1700, 1, 1, 12, 2, 0, 0, 2, 1, 5000), "x"], formats=[1]) + SYNC
        self.assertIn(("D", [b"{1.50}", b"x"]), self.bystander.exchange(whole))
        dice = random.Random(1)
        for _ in range(100):
            damaged = bytearray(whole)
            damaged[dice.randrange(len(whole))] = dice.choice([0, 1, 0x7F, 0xFF])
            with Client(self.place) as client:
                client.send(damaged)
                client.socket.shutdown(socket.SHUT_WR)
                client.read_until()

    def test_cancel(self):
        for sql in (ENDLESS, "SELECT pg_sleep(1000)"):
            client = self.begin(sql)
            client.cancel(dict(client.greeting)["K"][:4] + b"fake")
            self.assertEqual(self.state_of(client), [[b"active"]])
            client.cancel()
            self.assertEqual(dict(client.read_until("Z"))["E"], CANCELLED)
            client.cancel()
            self.assertEqual(client.rows("SELECT 2"), [[b"2"]])

    def test_cancel_of_a_copy_that_waits(self):
        client = self.connect(self.place.new_database())
        client.exchange("CREATE TABLE t (n int); COPY t FROM STDIN")
        client.send(copy_data("1\n")[:-1])
        client.cancel()
        self.assertEqual(dict(client.read_until("Z"))["E"], CANCELLED)
        client.send(b"\n" + COPY_DONE)
        self.assertEqual(client.rows("SELECT 2"), [[b"2"]])

    def test_statement_timeout(self):
        client = self.connect(statement_timeout="50")
        for sent in (ENDLESS, f"BEGIN; DECLARE c CURSOR FOR {ENDLESS}; FETCH c"):
            self.assertEqual(dict(client.exchange(sent))["E"], CANCELLED)

    def test_terminate(self):
        client = self.begin(ENDLESS)
        pid, = struct.unpack_from("!i", dict(client.greeting)["K"])
        refused = self.place.new_database("ann").run(
            "psql", "-c", f"SELECT pg_terminate_backend({pid})", check=False)
        self.assertIn("must be a member", refused)
        self.assertEqual(self.bystander.rows(f"SELECT pg_terminate_backend({pid})"), [[b"t"]])
        self.assertEqual(client.read_until(), [fatal("57P01")])

    def test_a_client_that_leaves_takes_its_query_along(self):
        for sql in (ENDLESS, "SELECT generate_series(1, 1000000000000)"):
            client = self.begin(sql)
            client.__exit__()
            servers.wait_until(lambda: self.state_of(client) == [])

    def test_idle_timeouts(self):
        client = self.connect()
        client.exchange("SET idle_session_timeout = 10")
        self.assertEqual(client.read_until(), [fatal("57P05")])
        client = self.connect()
        client.exchange("BEGIN; SET idle_in_transaction_session_timeout = 10")
        self.assertEqual(client.read_until(), [fatal("25P03")])

    def test_connection_limit_and_shutdown(self):
        node = servers.start_cluster(1, FewDescriptors)
        clients = [self.connect(servers.administrator_of(node)) for _ in range(256 // 4 + 1)]
        self.assertEqual(clients.pop().greeting[-1], fatal("53300"))
        node.send_signal(node.ports[0], signal.SIGTERM)
        for client in clients:
            self.assertEqual(client.read_until(), [fatal("57P01")])

    def test_a_write_that_commits_during_a_shutdown_gets_its_answer(self):
        nodes = servers.start_cluster(3)
        place = servers.administrator_of(nodes)
        place.sql("CREATE TABLE t (n int)")
        insert = "INSERT INTO t SELECT {} FROM pg_sleep(1)"
        clients = [self.connect(place), self.connect(place)]
        watcher = self.connect(place)
        clients[0].send(query(insert.format(0)))
        clients[1].send(extended(insert.format(1)) + SYNC)
        watcher.rows("SELECT count(*) FROM t")
        nodes.send_signal(place.port, signal.SIGTERM)
        answers = [client.read_until("EZ")[-1] for client in clients]
        place.port = nodes.ports[0]
        for n, answer in enumerate(answers):
            if answer != fatal("40003"):
                self.assertEqual(place.sql(f"SELECT count(*) FROM t WHERE n = {n}"),
                                 "1" if answer[0] == "Z" else "0", answer)

    def test_a_list_of_nodes_fails_over(self):
        nodes = servers.start_cluster(3)
        place = servers.administrator_of(nodes)
        place.sql("CREATE TABLE t AS SELECT 42")
        hosts = ",".join(f"127.0.0.1:{port}" for port in nodes.ports)
        nodes.kill(nodes.ports[0])
        psql = ["psql", f"postgresql://{hosts}/main?target_session_attrs=read-write", "-XAtc"]
        servers.wait_until(lambda: place.run(*psql, "TABLE t", check=False) == "42\n")
