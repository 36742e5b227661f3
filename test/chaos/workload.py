"""Clients that work through random nodes, on both protocols, and record what they are told."""

import contextlib
import random
import threading
import time
from collections import deque

import schema
from sessions import Failure, Http, Postgres

CLIENTS = 8
LOADS_KEPT, TABLES_KEPT = 6, 2


class Client:
    def __init__(self, workload, seed):
        self.workload, self.history = workload, workload.history
        self.random = random.Random(seed)
        self.feeds = {}  # The version to resume each from.

    def any_protocol(self):
        return self.random.choice((Http, Postgres))

    @contextlib.contextmanager
    def session(self, record, protocol=Http, node=None):
        """One attempt. Most leave a node that is silent; the others find out if it hangs."""
        node = node or self.random.choice(self.workload.cluster.members)
        patience = self.random.choice((1, 1, 3, 3, 3, None))
        with self.history.attempt(record, node) as attempt, protocol(node.ip, patience) as session:
            attempt["protocol"] = protocol.__name__
            yield session, attempt

    def send(self, record, request, protocol=Http, **options):
        with self.session(record, protocol) as (session, attempt):
            answer = request(session, **options)
            if protocol is Http:
                attempt.update(version=answer["version"], duplicate=answer["duplicate"])
                self.workload.version = answer["version"]

    def insist(self, record, request):
        """Sends a write under a label until it is decided, and now and then once more."""
        label = f"op{record['op']}"
        timeout = self.random.choice((0, 0, 0, 0, 5, 20))
        while True:
            try:
                self.send(record, request, label=label, timeout_ms=timeout)
                break
            except Failure as failure:
                if failure.code == "23505":
                    raise
                timeout = 0
                time.sleep(min(0.02 * len(record["attempts"]) ** 2, 2))
        if self.random.random() < 0.1:
            with contextlib.suppress(Failure):
                self.send(record, request, label=label)

    def write(self, record, request):
        if self.random.random() < 0.4:
            self.insist(record, request)
        else:
            self.send(record, request, self.any_protocol())

    def transact(self, record, isolation, work):
        """Several requests, of which only the last can commit anything."""
        protocol = self.any_protocol()
        options = {"label": f"op{record['op']}"} if protocol is Http else {}
        with self.session(record, protocol) as (session, attempt):
            try:
                session.begin(f"SET TRANSACTION ISOLATION LEVEL {isolation}")
                work(session)
                session.run(receipt(record))
            except Failure as failure:
                raise Failure("unsent", failure) if failure.code == "lost" else failure
            if self.random.random() < 0.05:
                raise Failure("unsent", "the client left")
            attempt["version"] = session.run("COMMIT", **options).get("version")

    def create_schema(self):
        with self.history.operation("write", "schema") as record:
            record["effect"] = schema.effect_of_creating()
            self.insist(record, statement(schema.CREATE))

    def plan_transfer(self, record):
        payer, payee = self.random.sample(range(1, schema.ACCOUNTS + 1), 2)
        amount = self.random.randint(1, 99)
        record["effect"] = {"accounts": amount * (payee ** 3 - payer ** 3)}
        return (payer, -amount), (payee, amount)

    def transfer(self):
        with self.history.operation("write", "transfer") as record:
            updates = "".join(f"UPDATE accounts SET balance = balance + {change} WHERE id = {key};"
                              for key, change in self.plan_transfer(record))
            self.write(record, statement(updates + receipt(record)))

    def transfer_in_steps(self):
        """The client works out the new balances, so an unnoticed conflict loses money."""
        def work(session):
            for key, change in changes:
                (balance,), = session.run(f"SELECT balance FROM accounts WHERE id = {key}")["rows"]
                session.run(f"UPDATE accounts SET balance = {int(balance) + change} "
                            f"WHERE id = {key}")

        with self.history.operation("write", "transfer_in_steps") as record:
            changes = self.plan_transfer(record)
            self.transact(record, "REPEATABLE READ", work)

    def serializable(self):
        def work(session):
            record["saw"] = values(gauges, session.run(schema.measure(gauges)))

        gauges = [self.random.choice(("accounts", "counters", "claims"))]
        with self.history.operation("write", "serializable", effect={}) as record:
            self.transact(record, "SERIALIZABLE", work)

    def claim(self):
        """Neighbours in time race for one key."""
        with self.history.operation("write", "claim", rows=1, may_fail=["23505"]) as record:
            op, name = record["op"], record["op"] // 12
            record["effect"] = {"claims": op * (name + 1)}
            self.write(record, statement(f"INSERT INTO claims (name, op) VALUES ({name}, {op})"))

    def upsert(self):
        key, amount = self.random.randint(1, schema.COUNTERS), self.random.randint(1, 10 ** 6)
        with self.history.operation("write", "upsert", effect={"counters": key * amount}) as record:
            self.insist(record, statement(
                f"INSERT INTO counters (id, total) VALUES ({key}, {amount}) "
                "ON CONFLICT (id) DO UPDATE SET total = counters.total + excluded.total"))

    @contextlib.contextmanager
    def adding_events(self, name, count):
        with self.history.operation("write", name, rows=count) as record:
            rows = schema.events(record["op"], count)
            record["effect"] = schema.effect_of_events(rows)
            yield record, rows

    def insert(self):
        with self.adding_events("insert", self.random.choice((1, 1, 1, 4))) as (record, rows):
            self.write(record, statement("INSERT INTO events VALUES " + ", ".join(map(str, rows))))

    def copy(self):
        with self.adding_events("copy", self.random.randint(1, 10)) as (record, rows):
            self.send(record, lambda session: session.load("events", csv(rows)), Postgres)

    def load(self):
        with self.adding_events("load", self.random.choice((30, 500, 4000))) as (record, rows):
            text = csv(rows)
            if self.random.random() < 0.3:
                with contextlib.suppress(Failure), self.session(record) as (session, _):
                    session.abandon_load("events", text, label=f"op{record['op']}")
            self.insist(record, lambda session, **options: session.load("events", text, **options))
        self.delete_an_old_load(record)

    def insert_select(self):
        with self.adding_events("insert_select", self.random.choice((100, 3000))) as (record, rows):
            self.insist(record, statement("SET distribution = always; INSERT INTO events "
                                          + schema.select_events(record["op"], len(rows))))
        self.delete_an_old_load(record)

    def delete_an_old_load(self, new):
        self.workload.loads.append(new)
        if len(self.workload.loads) > LOADS_KEPT:
            old = self.workload.loads.popleft()
            with self.history.operation("write", "delete", erases=old["op"]) as record:
                record["effect"] = {gauge: -amount for gauge, amount in old["effect"].items()}
                self.insist(record, statement(f"DELETE FROM events WHERE op = {old['op']}"))

    def create_table(self):
        with self.history.operation("write", "create_table") as record:
            op = record["op"]
            record["effect"] = {"tables": op}
            self.insist(record, statement(
                f"CREATE TABLE extra{op} (n bigint PRIMARY KEY) WITH (tablets = 2);"
                f"INSERT INTO extra{op} SELECT generate_series(1, 50);" + receipt(record)))
        self.workload.tables.append(op)
        if len(self.workload.tables) > TABLES_KEPT:
            old = self.workload.tables.popleft()
            with self.history.operation("write", "drop_table", effect={"tables": -old}) as record:
                self.insist(record, statement(
                    f"DROP TABLE extra{old} {self.random.choice(('', 'FORCE'))}"))

    def maintain(self):
        """Statements that must move no gauge."""
        keyed = self.random.choice(("accounts", "claims", "counters"))
        table = self.random.choice((keyed, "events", "receipts"))
        spread = self.random.choice(("accounts", "claims", "events"))
        sql = self.random.choice((
            f"ALTER TABLE {keyed} ADD COLUMN IF NOT EXISTS note text DEFAULT 'none'",
            f"ALTER TABLE {keyed} DROP COLUMN IF EXISTS note",
            f"ALTER TABLE {spread} SET (tablets = {self.random.randint(2, 5)})",
            f"OPTIMIZE TABLE {table}",
            "CHECKPOINT"))
        with self.history.operation("other", "maintain", sql=sql) as record:
            self.send(record, statement(sql), self.any_protocol())

    def some_gauges(self):
        return self.random.sample(list(schema.SMALL_GAUGES), self.random.randint(1, 3))

    def measure(self, record, gauges, protocol, before="", at="", node=None, **options):
        with self.session(record, protocol, node) as (session, _):
            answer = session.run(before + schema.measure(gauges, at), **options)
            record["values"] = values(gauges, answer)
            record.setdefault("version", answer.get("version"))

    def read(self):
        gauges = self.some_gauges() + ["tables"] * (self.random.random() < 0.1)
        with self.history.operation("read", "read") as record:
            self.measure(record, gauges, self.any_protocol())

    def read_in_steps(self):
        with self.history.operation("read", "read_in_steps") as record:
            with self.session(record, self.any_protocol()) as (session, _):
                session.begin("SET TRANSACTION READ ONLY")
                seen = {}
                for gauge in self.some_gauges():
                    seen |= values([gauge], session.run(schema.measure([gauge])))
                    time.sleep(self.random.choice((0, 0, 0.2)))
                record["values"] = seen
                session.run("COMMIT")

    def read_stale(self):
        bounds = {"max_staleness_ms": self.random.choice((100, 1000, 300000)),
                  "min_version": self.random.choice((0, 0, self.workload.version))}
        with self.history.operation("read", "read_stale", stale=bounds) as record:
            self.measure(record, self.some_gauges(), Http, consistency="stale", **bounds)

    def read_past(self):
        version = max(self.workload.version - self.random.randrange(300), self.workload.created)
        with self.history.operation("read", "read_past", version=version, past=True,
                                    may_fail=["72000"]) as record:
            self.measure(record, self.some_gauges(), self.any_protocol(),
                         at=f"FOR VERSION AS OF {version}")

    def read_large(self):
        with self.history.operation("read", "read_large") as record:
            self.measure(record, [self.random.choice(list(schema.LARGE_GAUGES)), "receipts"],
                         self.any_protocol(), before="SET distribution = always;")

    def read_stream(self):
        """More than a node holds back, so a failure can come after the first rows."""
        with self.history.operation("read", "read_stream") as record:
            with self.session(record) as (session, _):
                answer = session.run("SET distribution = always; SELECT amount, id FROM facts")
            record.update(values={"facts": sum(row[0] for row in answer["rows"])},
                          version=answer["version"])

    def follow(self):
        table = self.random.choice(list(schema.WEIGHTS))
        weigh, change = schema.WEIGHTS[table], 0
        after = self.feeds.pop(table, self.workload.version)
        with self.history.operation("feed", "follow", gauge=table, after=after, commits=[],
                                    may_fail=["72000"]) as record:
            with self.session(record) as (session, _):
                until = max(after, self.workload.version) + self.random.choice((1, 10))
                for line in session.changes(table, after=after, until=until, follow="true",
                                            timeout_ms=2000):
                    if line["op"] == "commit":
                        record["commits"].append((line["version"], change))
                        change = 0
                    elif line["op"] != "alter":
                        change += weigh(line["row"]) * (-1 if line["op"] == "delete" else 1)
                        change -= weigh(line["old"]) if "old" in line else 0
        if record["attempts"][0]["outcome"] not in ("ok", "72000"):
            self.feeds[table] = record["commits"][-1][0] if record["commits"] else after

    def why_no_last_read(self, node):
        with self.history.operation("read", "last_read") as record:
            self.measure(record, list(schema.GAUGES), Http, node=node)
        return "values" not in record and f"the last read gives {record['attempts']}"

    def why_no_traces(self):
        with self.history.operation("traces", "traces") as record:
            with self.session(record) as (session, _):
                record["found"] = session.run(schema.TRACES)["rows"]
        return "found" not in record and f"reading the traces gives {record['attempts']}"


# With how often each is chosen.
ACTIONS = {
    Client.transfer: 10, Client.transfer_in_steps: 8, Client.serializable: 3, Client.claim: 12,
    Client.upsert: 12, Client.insert: 16, Client.copy: 2, Client.load: 1.5,
    Client.insert_select: 0.7, Client.create_table: 0.7, Client.maintain: 1.5, Client.read: 14,
    Client.read_in_steps: 4, Client.read_stale: 8, Client.read_past: 3, Client.read_large: 1.2,
    Client.read_stream: 0.3, Client.follow: 2,
}


def statement(sql):
    return lambda session, **options: session.run(sql, **options)


def receipt(record):
    """Gives the write a row to be found by."""
    record["rows"] = 1
    record["effect"]["receipts"] = record["op"]
    return f"INSERT INTO receipts VALUES ({record['op']})"


def csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def values(gauges, answer):
    row, = answer["rows"]
    return dict(zip(gauges, map(int, row), strict=True))


class Workload:
    def __init__(self, cluster, history, seed, rate):
        self.cluster, self.history, self.rate = cluster, history, rate
        self.version = 0  # One that was acknowledged lately.
        self.created = 0  # The version that made the tables.
        self.loads, self.tables = deque(), deque()
        self.clients = [Client(self, f"{seed} {number}") for number in range(CLIENTS)]
        self.threads = []
        self.crashes = []
        self.rush = threading.Condition()
        self.is_stopping = False

    def spawn(self, function, *arguments):
        def guarded():
            try:
                function(*arguments)
            except Exception as error:
                self.crashes.append(error)

        self.threads.append(threading.Thread(target=guarded, daemon=True))
        self.threads[-1].start()

    def why_busy(self):
        return any(thread.is_alive() for thread in self.threads) and "a write is still refused"

    def why_untried(self):
        names = {action.__name__ for action in ACTIONS} - self.history.succeeded
        return names and f"none of these has succeeded: {sorted(names)}"

    def start(self):
        self.created = self.version
        for client in self.clients:
            self.spawn(self.work, client)

    def work(self, client):
        while not self.is_stopping:
            untried = [each for each in ACTIONS if each.__name__ not in self.history.succeeded]
            action, = client.random.choices(list(ACTIONS), ACTIONS.values())
            if untried and client.random.random() < 0.5:  # Not always: a follower needs writers.
                action = client.random.choice(untried)
            action(client)
            with self.rush:
                self.rush.wait(client.random.expovariate(self.rate / CLIENTS))

    def hurry(self):
        """Has every idle client act now, so that a fault finds requests under way."""
        with self.rush:
            self.rush.notify_all()
