"""The tables, and the gauges: sums over them, to which each write adds a known amount."""

from collections import Counter

ACCOUNTS, OPENING_BALANCE, COUNTERS, FACTS = 24, 1000, 8, 100003

# Small writes to a replicated table travel in their commit records, and others through journals.
CREATE = f"""
    CREATE TABLE accounts (id bigint PRIMARY KEY, balance bigint NOT NULL) WITH (tablets = 4);
    CREATE TABLE receipts (op bigint) DISTRIBUTED REPLICATED;
    CREATE TABLE claims (name bigint PRIMARY KEY, op bigint UNIQUE) WITH (tablets = 3);
    CREATE TABLE counters (id bigint PRIMARY KEY, total bigint) DISTRIBUTED REPLICATED;
    CREATE TABLE events (op bigint, n bigint, fact text, padding text)
      DISTRIBUTED BY (n) WITH (tablets = 5);
    CREATE TABLE facts (id bigint, amount bigint) DISTRIBUTED BY (id) WITH (tablets = 6);
    INSERT INTO accounts SELECT n, {OPENING_BALANCE} FROM generate_series(1, {ACCOUNTS}) n;
    INSERT INTO facts SELECT n, n::bigint * n % 1009 FROM generate_series(0, {FACTS - 1}) n"""

# The rows by which a write can be found afterwards, with the version that committed them.
TRACES = """
    SELECT op, count(*), min(_version), max(_version) FROM receipts GROUP BY op UNION ALL
    SELECT op, count(*), min(_version), max(_version) FROM claims GROUP BY op UNION ALL
    SELECT op, count(*), min(_version), max(_version) FROM events GROUP BY op"""

# {at} is the place for FOR VERSION AS OF.
SMALL_GAUGES = {
    "money": "SELECT sum(balance) FROM accounts {at}",
    "accounts": "SELECT sum(balance * id * id * id) FROM accounts {at}",
    "receipts": "SELECT sum(op) FROM receipts {at}",
    "claims": "SELECT sum(op * (name + 1)) FROM claims {at}",
    "counters": "SELECT sum(total * id) FROM counters {at}",
    "events": "SELECT sum(op + n + fact::bigint + length(padding)) FROM events {at}",
}
LARGE_GAUGES = {
    "join": """SELECT sum(total) FROM (SELECT f.id % 1000, sum(amount) AS total
               FROM events e JOIN facts f ON f.id = e.fact::bigint GROUP BY 1) groups""",
    "facts": """SELECT sum(a.amount) FROM facts a
                JOIN facts b ON b.id = (a.id + 1) % """ + str(FACTS),
}
GAUGES = SMALL_GAUGES | LARGE_GAUGES | {
    "tables": """SELECT sum(substr(tablename, 6)::bigint) FROM pg_tables
                 WHERE tablename LIKE 'extra%'""",
}

# What a row of the change feed adds to the gauge that has its table's name.
WEIGHTS = {
    "accounts": lambda row: row["balance"] * row["id"] ** 3,
    "claims": lambda row: row["op"] * (row["name"] + 1),
    "counters": lambda row: row["total"] * row["id"],
    "events": lambda row: row["op"] + row["n"] + int(row["fact"]) + len(row["padding"]),
}


def measure(gauges, at=""):
    return "SELECT " + ", ".join(f"coalesce(({GAUGES[name].format(at=at)}), 0)" for name in gauges)


def amount_of(fact):
    return fact * fact % 1009


def effect_of_creating():
    return {"money": ACCOUNTS * OPENING_BALANCE,
            "accounts": sum(OPENING_BALANCE * n ** 3 for n in range(1, ACCOUNTS + 1)),
            "facts": sum(map(amount_of, range(FACTS)))}


def events(op, count):
    facts = ((op * 7919 + n * n * 31) % FACTS for n in range(count))
    return [(op, n, str(fact), str(fact) * 20) for n, fact in enumerate(facts)]


def select_events(op, count):
    """The same rows, made by the nodes."""
    return f"""SELECT {op}, id, fact, repeat(fact, 20) FROM (
        SELECT id, (({op}::bigint * 7919 + id * id * 31) % {FACTS})::text AS fact
        FROM facts WHERE id < {count}) made"""


def effect_of_events(rows):
    effect = Counter()
    for op, n, fact, padding in rows:
        effect["events"] += op + n + int(fact) + len(padding)
        effect["join"] += amount_of(int(fact))
    return effect
