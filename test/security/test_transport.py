"""TLS and the cluster secret."""

import contextlib
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

import psycopg

from nodes import ADMIN, SECRET, Node, found, tool, wait_for

BULK = "CREATE TABLE bulk AS SELECT md5(n::text) AS t FROM generate_series(1, 100000) n"


class Tls(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.files = Path(scratch.name)
        issued = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
        for name, issuer in [("ca", []), ("first", issued), ("second", issued), ("rogue", [])]:
            subprocess.run(
                [
                    "openssl",
                    "req",
                    "-x509",
                    "-newkey",
                    "ec",
                    "-pkeyopt",
                    "ec_paramgen_curve:P-256",
                    "-nodes",
                    "-subj",
                    f"/CN={name}",
                    "-addext",
                    "subjectAltName=IP:127.0.0.1",
                    "-keyout",
                    f"{name}.key",
                    "-out",
                    f"{name}.crt",
                    *issuer,
                ],
                cwd=cls.files,
                check=True,
                capture_output=True,
            )
        cls.ca = str(cls.files / "ca.crt")

    def node(self):
        node = Node(self.addCleanup)
        node.tls = ssl.create_default_context(cafile=self.ca)
        return node

    def flags(self, stem):
        path = self.files / stem
        return ["--tls-cert", f"{path}.crt", "--tls-key", f"{path}.key", "--tls-ca", self.ca]

    def test_every_protocol(self):
        nodes = found([self.node() for _ in range(3)], *self.flags("first"), "--plaintext", "never")
        first, second, third = (node.wait() for node in nodes)
        first.rows(BULK)
        csv = second.sql("TABLE bulk", options="?format=csv").text
        shell = ["shell", "-c", "SELECT 1", "--connect"]
        password = {"COLONNADE_PASSWORD": ADMIN[1]}
        loaded = tool(
            "load",
            "--table",
            "bulk",
            "--connect",
            third.address,
            "--tls-ca",
            self.ca,
            stdin=csv,
            **password,
        )
        self.assertEqual(loaded.returncode, 0, loaded.stderr)
        with first.connect(
            sslmode="verify-full", sslrootcert=self.ca, channel_binding="require"
        ) as session:
            rows = session.execute("TABLE bulk").fetchall()
        self.assertEqual((len(rows), len(set(rows))), (200000, 100000))

        self.assertIn("not trusted", tool(*shell, f"https://{first.address}", **password).stderr)
        self.assertIn(
            "hostname mismatch",
            tool(*shell, f"localhost:{first.port}", "--tls-ca", self.ca, **password).stderr,
        )
        self.assertIn("requires TLS", tool(*shell, first.address, **password).stderr)
        with self.assertRaisesRegex(psycopg.OperationalError, "TLS"):
            first.connect(sslmode="disable")
        first.tls = None
        self.assertEqual(first.request("GET", "/health").status, 200)

        joining = ["--join", first.address]
        Node(self.addCleanup).start(*joining)
        first.wait_for_log("it does not use TLS")
        self.node().start(
            *joining, *self.flags("rogue")[:4], "--tls-ca", str(self.files / "rogue.crt")
        ).wait_for_log("not trusted")
        self.assertEqual(second.rows("SELECT count(*) FROM system.nodes"), [[3]])

    def test_the_protocol_is_named_in_the_handshake(self):
        node = self.node().start(*self.flags("first")).wait()

        def chosen(*offered):
            context = ssl.create_default_context(cafile=self.ca)
            context.set_alpn_protocols(offered)
            with (
                socket.create_connection(("127.0.0.1", node.port)) as plain,
                context.wrap_socket(plain, server_hostname="127.0.0.1") as secured,
            ):
                return secured.selected_alpn_protocol()

        self.assertEqual(chosen("postgresql"), "postgresql")
        self.assertEqual(chosen("h2", "http/1.1"), "http/1.1")
        self.assertIsNone(chosen())
        self.assertRaises(ssl.SSLError, chosen, "imap")

    def test_reload(self):
        def install(name, suffix):
            shutil.copy(self.files / f"{name}.{suffix}", self.files / "next")
            (self.files / "next").rename(self.files / f"live.{suffix}")

        def served():
            with contextlib.closing(node.http()) as connection:
                connection.connect()
                return connection.sock.getpeercert()["subject"][0][0][1]

        install("first", "crt")
        install("first", "key")
        node = self.node().start(*self.flags("live")).wait()
        with node.connect(sslmode="require") as session:
            install("second", "crt")
            node.wait_for_log("keeping the present TLS certificate")
            self.assertEqual(served(), "first")
            install("second", "key")
            wait_for(lambda: served() == "second", "the new certificate")
            session.execute("SELECT 1")

    def test_bad_input_ends_one_connection(self):
        node = self.node().start(*self.flags("first")).wait()
        ssl_request = bytes.fromhex("0000000804d2162f")
        for sent in [
            b"\x16" + b"\xff" * 100,
            b"\x16\x03\x01\x00\x05hello",
            ssl_request + b"early words",
        ]:
            with socket.create_connection(("127.0.0.1", node.port), timeout=60) as raw:
                raw.sendall(sent)
                with contextlib.suppress(ConnectionResetError):
                    while raw.recv(4096):
                        pass
        node.rows("SELECT 1")
        node.tls = None
        node.rows("SELECT 'loopback may go without TLS'")

    def test_unusable_files_stop_the_start(self):
        for certificate, key, complaint in [
            ("first.crt", "second.key", "not the certificate's"),
            ("first.key", "first.key", "not a certificate"),
            ("absent", "first.key", "cannot read"),
        ]:
            run = tool(
                "--listen",
                "127.0.0.1:0",
                "--data",
                self.files / "data",
                "--tls-cert",
                self.files / certificate,
                "--tls-key",
                self.files / key,
            )
            self.assertEqual(run.returncode, 1)
            self.assertIn(complaint, run.stderr)


class Relay:
    """Stands before a node, and keeps what diallers send. `fault` changes one later piece."""

    def __init__(self, cleanup, node):
        self.listener = socket.create_server(("127.0.0.1", 0))
        cleanup(self.listener.close)
        cleanup(self.listener.shutdown, socket.SHUT_RDWR)
        self.address = "127.0.0.1:%d" % self.listener.getsockname()[1]
        self.target = ("127.0.0.1", node.port)
        self.recordings = []
        self.faults = []
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(
                    target=self.serve, args=self.listener.accept()[:1], daemon=True
                ).start()

    def serve(self, near):
        with near, contextlib.suppress(OSError), socket.create_connection(self.target) as far:
            self.recordings.append(recording := [])
            back = threading.Thread(target=self.pump, args=(far, near, None), daemon=True)
            back.start()
            self.pump(near, far, recording)
            back.join()

    def pump(self, source, sink, recording):
        with contextlib.suppress(OSError):
            while piece := source.recv(1 << 16):
                if recording is not None:
                    recording.append(piece)
                    if len(recording) > 3 and self.faults:
                        piece = self.faults.pop()(piece)
                sink.sendall(piece)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


class Secret(unittest.TestCase):
    def test_only_the_same_secret_joins(self):
        member = Node(self.addCleanup).start().wait()
        wrong = Node(self.addCleanup, {"COLONNADE_SECRET": SECRET + "?"}).start(
            "--join", member.address
        )
        Node(self.addCleanup, {}).start("--join", member.address)
        wrong.wait_for_log("another cluster secret")
        member.wait_for_log("another cluster secret")
        member.wait_for_log("it has no cluster secret")
        right = Node(self.addCleanup, {})
        (right.directory / "secret").write_text(SECRET + "\n")
        right.start("--join", member.address, "--secret-file", right.directory / "secret").wait()
        self.assertEqual(
            sorted(right.rows("SELECT address FROM system.nodes")),
            sorted([[member.address], [right.address]]),
        )

    def test_a_node_does_not_answer_itself(self):
        node = Node(self.addCleanup)
        node.start("--join", Relay(self.addCleanup, node).address)
        node.wait_for_log("refusing a peer at 127.0.0.1: it is this very node")

    def pair(self):
        near, far = Node(self.addCleanup), Node(self.addCleanup)
        relay = Relay(self.addCleanup, far)
        peers = ["--peers", f"{near.address},{relay.address}"]
        near.start(*peers)
        far.start(*peers, "--advertise", relay.address)
        return near.wait(), far.wait(), relay

    def test_a_recording_is_of_no_use(self):
        near, far, relay = self.pair()
        near.rows(BULK)
        self.assertEqual(far.rows("SELECT count(DISTINCT t) FROM bulk"), [[100000]])
        recordings = [b"".join(pieces) for pieces in relay.recordings]
        self.assertFalse(SECRET.encode() in b"".join(recordings))
        self.assertNotIn("refusing a peer", far.log)
        with socket.create_connection(relay.target) as raw:
            raw.sendall(max(recordings, key=len)[:4096])
            far.wait_for_log("refusing a peer")

    def test_frames_cannot_be_changed_repeated_or_left_out(self):
        for fault in [
            lambda piece: piece[:-20] + bytes([piece[-20] ^ 1]) + piece[-19:],
            lambda piece: piece + piece,
            lambda piece: b"",
        ]:
            near, far, relay = self.pair()
            relay.faults.append(fault)
            far.wait_for_log("damaged, forged or out of its place")
            wait_for(
                lambda: near.sql("CREATE TABLE IF NOT EXISTS t (a int)").status == 200, "a new link"
            )
            self.doCleanups()
