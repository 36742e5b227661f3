"""Passwords, and what happens without them."""

import base64
import socket
import stat
import struct
from concurrent.futures import ThreadPoolExecutor

import psycopg

from nodes import ADMIN, SECRET, Node, OneNode, found, tool, wait_for


class Logins(OneNode):
    flags = ("--log-level", "debug")

    def test_failures_look_alike(self):
        self.user("known")
        self.user("barred", "NOLOGIN")
        self.user("lapsed", "VALID UNTIL '2001-01-01'")
        self.node.rows("CREATE USER bare")
        for name, password in [
            ("known", "wrong"),
            ("unknown", "wrong"),
            ("bare", ""),
            ("barred", "password-of-barred"),
            ("lapsed", "password-of-lapsed"),
        ]:
            message = f'password authentication failed for user "{name}"'
            reply = self.node.sql("SELECT 1", (name, password))
            self.assertEqual(
                (reply.status, reply.json), (401, {"error": {"code": "28P01", "message": message}})
            )
            self.assertIn("Basic", reply.headers["WWW-Authenticate"])
            with self.assertRaisesRegex(psycopg.OperationalError, message):
                self.node.connect((name, password or "x"))

    def challenge(self, user, first=b"n,,n=,r=abc"):
        with socket.create_connection(("127.0.0.1", self.node.port)) as raw, raw.makefile(
            "rb"
        ) as answers:

            def exchange(kind, body):
                raw.sendall(kind + struct.pack("!i", len(body) + 4) + body)
                _, size = struct.unpack("!ci", answers.read(5))
                return answers.read(size - 4)

            exchange(b"", struct.pack("!i", 196608) + f"user\0{user}\0database\0main\0\0".encode())
            return exchange(b"p", b"SCRAM-SHA-256\0" + struct.pack("!i", len(first)) + first)

    def test_a_missing_user_has_a_steady_salt(self):
        real, ghost, again, other = (
            self.challenge(user).split(b",")[1:] for user in ["admin", "ghost", "ghost", "spectre"]
        )
        self.assertEqual(ghost, again)
        self.assertNotEqual(ghost, other)
        self.assertEqual((len(ghost[0]), ghost[1]), (len(real[0]), real[1]))

    def test_malformed_input(self):
        for first in [
            b"",
            b"n,,",
            b"n,,n=",
            b"n,,n=,r=",
            b"n,a=admin,n=,r=abc",
            b"n,,m=x,n=,r=abc",
            b"p=tls-server-end-point,,n=,r=abc",
        ]:
            self.assertIn(b"C08P01", self.challenge("admin", first), first)
        for header in [
            "",
            "Basic",
            "Basic !!!!",
            "Basic ====",
            "Basic YWRtaW4=",
            "Bearer",
            "Digest x",
            "Basic " + base64.b64encode(b"\xff\0:" + b"x" * 30000).decode(),
        ]:
            self.assertEqual(
                self.node.request(
                    "GET", "/v1/status", None, None, {"Authorization": header}
                ).status,
                401,
                header[:20],
            )

    def test_changing_a_password(self):
        old = self.user("changer")
        # It has a colon, and a ligature that clients take apart before they hash it.
        new = ("changer", "neu:\ufb01 ü")
        self.expect(old, f"ALTER USER CURRENT_USER PASSWORD '{new[1]}'", "ok")
        self.expect(old, "SELECT 1", "28P01")
        self.expect(new, "ALTER USER changer CREATEDB", "42501")
        with self.node.connect(new) as session:
            verifier = session.pgconn.encrypt_password(
                b"hashed by client", b"changer", b"scram-sha-256"
            )
            session.execute(f"ALTER USER changer PASSWORD '{verifier.decode()}'")
            session.execute("SELECT 1")
        self.expect(("changer", "hashed by client"), "SELECT 1", "ok")

    def test_many_guesses_at_once_are_turned_away(self):
        node = Node(self.addCleanup).start().wait()
        node.rows("CREATE USER ann PASSWORD 'right'")
        with ThreadPoolExecutor(16) as pool:
            guesses = [pool.submit(node.sql, "SELECT 1", ("ann", f"guess {n}")) for n in range(16)]
            wait_for(lambda: any(g.done() and g.result().status == 429 for g in guesses), "a 429")
            self.assertEqual(node.sql("SELECT 1").outcome, "ok")
            self.assertFalse(all(guess.done() for guess in guesses))
            node.kill()

    def test_no_secret_is_kept_or_shown(self):
        self.node.rows("ALTER SYSTEM SET slow_query_after = '0ms'")
        self.addCleanup(self.node.rows, "ALTER SYSTEM RESET slow_query_after")
        shown = ""
        with self.node.connect() as session:
            for text in [
                "CREATE USER quiet PASSWORD 'hush1'",
                "ALTER ROLE quiet WITH password $$hush2$$",
                "SELECT 1; alter user quiet encrypted password E'hush3'",
                "CREATE USER x PASSWORD hush4",
                "CREATE USER x PASWORD 'hush5'",
                "CREATE USER x 'hush6'",
                "CREATE USER x PASSWORD 'hush7",
                "ALTER USER absent PASSWORD 'hush8'",
            ]:
                shown += self.node.sql(text, options="?label=" + str(len(shown))).text
                try:
                    session.execute(text)
                except psycopg.Error as error:
                    shown += error.diag.message_primary
        self.node.sql("SELECT 1", ("hush9", "hush10"))
        [[token]] = self.node.rows("CREATE TOKEN unseen FOR quiet")
        self.node.rows("SELECT 1", token)
        shown += (
            self.node.sql("TABLE system.queries").text + self.node.sql("TABLE system.events").text
        )
        self.assertIn("CREATE USER quiet PASSWORD '***'", shown)
        self.node.wait_for_log("CREATE TOKEN unseen")
        self.assertIn("CREATE USER quiet PASSWORD '***'", self.node.log)
        kept = b"".join(
            path.read_bytes() for path in self.node.data.glob("catalog/**/*") if path.is_file()
        )
        self.assertTrue(b"SCRAM-SHA-256$" in kept)
        for secret in ["hush", token, ADMIN[1], SECRET]:
            self.assertNotIn(secret, shown + self.node.log)
            self.assertFalse(secret.encode() in kept, secret)

    def test_the_webhook_is_for_administrators(self):
        login = self.user("nosy")
        self.assertEqual(self.node.rows("SHOW alert_webhook", login), [["***"]])
        self.assertEqual(
            self.node.rows("SELECT current_setting('alert_webhook')", login), [["***"]]
        )
        self.assertEqual(
            self.node.rows("SELECT 1 FROM system.settings WHERE name = 'alert_webhook'", login), []
        )

    def test_the_tools(self):
        login = self.user("operator")
        self.node.rows("CREATE TABLE t (a int); GRANT ALL ON t TO operator")
        [[token]] = self.node.rows("CREATE TOKEN k", login)
        shell = [
            "shell",
            "--connect",
            self.node.address,
            "--no-header",
            "-c",
            "SELECT current_user",
        ]
        self.assertEqual(
            tool(*shell, "-U", "operator", COLONNADE_PASSWORD=login[1]).stdout, "operator\n"
        )
        self.assertEqual(tool(*shell, COLONNADE_TOKEN=token).stdout, "operator\n")
        refused = tool(*shell)
        self.assertEqual(refused.returncode, 1)
        self.assertIn("COLONNADE_PASSWORD", refused.stderr)
        load = ["load", "--connect", self.node.address, "--table", "t"]
        self.assertIn("needs a password", tool(*load, stdin="a\n" + "1\n" * 2_000_000).stderr)
        self.assertEqual(tool(*load, stdin="a\n1\n", COLONNADE_TOKEN=token).returncode, 0)
        self.assertEqual(self.node.rows("TABLE t"), [[1]])

    def test_founders_write_one_first_password(self):
        nodes = found([Node(self.addCleanup, {"COLONNADE_SECRET": SECRET}) for _ in range(3)])
        files = [node.wait().data / "admin-password" for node in nodes]
        [password] = {file.read_text().strip() for file in files}
        for node, file in zip(nodes, files):
            self.assertEqual(stat.S_IMODE(file.stat().st_mode), 0o600)
            self.assertEqual(node.sql("SELECT 1", ("admin", password)).outcome, "ok")
            self.assertEqual(node.sql("SELECT 1", None).status, 401)
            self.assertNotIn(password, node.log)

    def test_the_first_password_is_only_the_first(self):
        node = Node(self.addCleanup).start().wait()
        node.rows("ALTER USER admin PASSWORD 'second'")
        node.kill()
        self.assertEqual(node.start().wait().sql("SELECT 1").outcome, "28P01")
        node.rows("SELECT 1", ("admin", "second"))
        self.assertFalse((node.data / "admin-password").exists())

    def test_a_node_without_a_secret(self):
        node = Node(self.addCleanup, {}).start().wait()
        node.rows("CREATE USER ann PASSWORD 'pw'", None)
        node.connect(("admin", "")).close()
        self.assertEqual(node.sql("SELECT 1", ("ann", "")).status, 401)
        for login, headers, status in [
            (None, {"Host": "foreign.example"}, 403),
            (("admin", "anything"), {"Host": "foreign.example"}, 403),
            (("ann", "pw"), {"Host": "foreign.example"}, 200),
            (("ann", "pw"), {"Origin": "http://foreign.example"}, 403),
            (None, {"Origin": "null"}, 403),
            (None, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
            (None, {"Sec-Fetch-Site": "same-origin", "Origin": f"http://{node.address}"}, 200),
        ]:
            self.assertEqual(
                node.request("GET", "/v1/status", None, login, headers).status, status, headers
            )
