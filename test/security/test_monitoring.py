"""/metrics, /openapi.json and the log."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from nodes import Node, OneNode, wait_for

ALERTS = Path(__file__).parents[2] / "docs" / "alerts.yml"


class Metrics(OneNode):
    def scrape(self):
        lines = self.node.request("GET", "/metrics").text.splitlines()
        pairs = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
        self.assertEqual(len(pairs), len(dict(pairs)))
        return {name.removeprefix("colonnade_"): float(value) for name, value in pairs}

    def test_they_follow_the_work(self):
        before = self.scrape()
        for text in [
            "CREATE TABLE t (a int)",
            "INSERT INTO t VALUES (1)",
            "ALTER SYSTEM SET inline_write_bytes = '0B'",  # So that the next goes to the journal.
            "INSERT INTO t VALUES (2)",
            "OPTIMIZE TABLE t",
            "SELECT 1 / (a - 1) FROM t",
        ]:
            self.node.sql(text)
        self.node.request("POST", "/v1/load/t", "a\n3\n")
        after = self.scrape()
        for name in [
            "statement_seconds_count",
            "load_seconds_count",
            'request_errors_total{fault="client"}',
            "commit_seconds_count",
            "raft_applied_index",
            "raft_sync_seconds_count",
            "journal_sync_seconds_count",
            "merges_total",
            "replicas",
            "stored_bytes",
        ]:
            self.assertGreater(after[name], before[name], name)
        self.assertEqual(
            after['statement_seconds_bucket{le="+Inf"}'], after["statement_seconds_count"]
        )
        self.assertEqual((after["raft_is_leader"], after["replication_missing_parts"]), (1, 0))

    def test_the_alerts_name_real_metrics(self):
        names = {name.split("{")[0] for name in self.scrape()}
        self.assertLessEqual(set(re.findall(r"colonnade_(\w+)", ALERTS.read_text())), names)

    @unittest.skipUnless(shutil.which("promtool"), "promtool is not installed")
    def test_promtool(self):
        subprocess.run(
            ["promtool", "check", "metrics"],
            check=True,
            text=True,
            input=self.node.request("GET", "/metrics").text,
        )
        subprocess.run(
            ["promtool", "check", "rules", ALERTS], check=True, stdout=subprocess.DEVNULL
        )


class OpenApi(OneNode):
    def setUp(self):
        self.document = self.node.request("GET", "/openapi.json").json

    def resolve(self, item):
        if "$ref" not in item:
            return item
        _, _, kind, name = item["$ref"].split("/")
        return self.document["components"][kind][name]

    def check(self, value, schema):
        """Stricter than the format: every member must be described."""
        parts = [self.resolve(part) for part in schema.get("allOf", [schema])]
        if value is None:
            return self.assertTrue(schema.get("nullable") or not schema)
        types = {
            "object": dict,
            "array": list,
            "string": str,
            "integer": int,
            "number": (int, float),
            "boolean": bool,
        }
        self.assertIsInstance(value, types.get(parts[0].get("type"), object))
        members = {
            name: each for part in parts for name, each in part.get("properties", {}).items()
        }
        if members:
            self.assertLessEqual(
                {name for part in parts for name in part.get("required", [])}, set(value)
            )
            self.assertLessEqual(set(value), set(members))
            for name in value:
                self.check(value[name], members[name])
        for item in value if "items" in schema else []:
            self.check(item, schema["items"])

    def test_it_lists_the_routes_that_the_server_has(self):
        hint = self.node.request("GET", "/absent").json["error"]["hint"]
        self.assertEqual(
            set(re.findall(r" (/[^ ,]*?)[,.](?: |$)", hint)), set(self.document["paths"])
        )

    def test_every_operation_answers_as_described(self):
        self.node.rows("CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
        for path, operations in self.document["paths"].items():
            target = path.replace("{table}", "t")
            self.assertEqual(self.node.request("DELETE", target).status, 405)
            for method, operation in operations.items():
                with self.subTest(path=path, method=method):
                    self.try_out(method.upper(), target, operation)

    def try_out(self, method, target, operation):
        kind = operation.get("requestBody", {}).get("$ref", "").split("/")[-1]
        body = {"Sql": "SELECT a FROM t", "File": "a\n1\n", "": None}[kind]
        self.assertEqual(
            self.node.request(method, target, body, None).status,
            401 if operation["security"] else 200,
        )
        options = [each["name"] for each in operation["parameters"] if each["in"] == "query"]
        replies = {
            "200": self.node.request(method, target + "?after=0" * ("after" in options), body)
        }
        if options:
            replies["default"] = self.node.request(method, target + "?absent=1", body)
            if method != "HEAD":
                self.assertEqual(
                    replies["default"].json["error"]["hint"],
                    f"The options are {', '.join(options)}.",
                )
        self.assertEqual(replies["200"].status, 200, replies["200"].text)
        for key, reply in replies.items():
            media = reply.headers["Content-Type"].split(";")[0]
            schema = self.resolve(operation["responses"][key])["content"][media]["schema"]
            if method != "HEAD" and "json" in media:
                for text in reply.text.splitlines() if "ndjson" in media else [reply.text]:
                    self.check(json.loads(text), schema)


class Log(unittest.TestCase):
    def test_json_and_slow_queries(self):
        node = Node(self.addCleanup).start("--log-format", "json").wait()
        node.rows("SELECT 'quick'")
        node.rows("ALTER SYSTEM SET slow_query_after = '0ms'")
        node.rows("SELECT 'two\nlines \"é\"'")
        node.wait_for_log("two")
        lines = [json.loads(line) for line in node.log.splitlines()]
        self.assertEqual({tuple(line) for line in lines}, {("time", "level", "message")})
        [slow] = [line["message"] for line in lines if "SELECT" in line["message"]]
        self.assertRegex(slow, "^slow query: .* ms, user admin, .*: SELECT 'two\nlines \"é\"'$")

    def test_a_blocked_pipe_stalls_nothing(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
        node = Node(self.addCleanup).start(stderr=writer).wait()
        os.close(writer)
        node.rows("ALTER SYSTEM SET slow_query_after = '0ms'")
        for _ in range(400):
            node.rows(f"SELECT 1 -- {'x' * 4000}")
        log = []
        wait_for(
            lambda: log.append(os.read(reader, 1 << 20)) or b"dropped" in b"".join(log[-2:]),
            "the count",
        )
