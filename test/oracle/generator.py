"""Random tables and queries, all following from one seed."""

import random
import re
from typing import NamedTuple

import vocabulary as words
from vocabulary import choices

TYPES = list(words.VALUES)
TABLES = ["t0", "t1", "t2"]


class Query(NamedTuple):
    sql: str
    # One operation on one row: no order of evaluation can decide whether it fails.
    is_single: bool = False


def column_name(type_name, number):
    return f"{type_name.replace('[]', 's')}_{number}"


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.sizes = {table: self.pick([0, 1, 9, 14, 25, 25]) for table in TABLES} | {"t0": 20}

    def chance(self, probability):
        return self.random.random() < probability

    def literal(self, type_name, extremes):
        if self.chance(0.12):
            return "NULL"
        text = self.pick(words.VALUES[type_name][self.chance(extremes)].split("|"))
        return "'" + text.replace("'", "''") + "'"

    def setup(self):
        columns = [(type_name, number) for type_name in TYPES for number in range(2)]
        for table in TABLES:
            definitions = ", ".join(
                column_name(name, n) + " " + self.pick([name] + words.DECLARATIONS.get(name, []))
                for name, n in columns)
            yield f"CREATE TABLE {table} (id int4, {definitions})"
            extremes = 0.3 if table == "t0" else self.pick([0, 0.05])
            rows = [f"({row}, {', '.join(self.literal(name, extremes) for name, _ in columns)})"
                    for row in range(self.sizes[table])]
            for part in filter(None, [rows[::2], rows[1::2]]):
                yield f"INSERT INTO {table} VALUES {', '.join(part)}"

    def column(self, type_name, scope):
        return f"{self.pick(scope)}.{column_name(type_name, self.random.randrange(2))}"

    def expression(self, type_name, scope, depth):
        if depth > 0 and self.chance(0.8):
            return f"({self.operation(type_name, scope, depth)})"
        if self.chance(0.8):
            return self.column(type_name, scope)
        return f"({self.literal(type_name, 0.1)}::{type_name})"

    def operation(self, type_name, scope, depth):
        forms = words.CONDITIONALS if self.chance(0.15) else words.EXPRESSIONS[type_name]
        return self.fill(self.pick(choices(forms)), scope, depth - 1, R=type_name)

    def fill(self, form, scope, depth=1, **types):
        """Puts an expression over the aliases in `scope` in place of each <type>."""
        types = {"T": self.pick(TYPES), "K": self.pick(words.KEY_TYPES)} | types
        return re.sub(r"<([\w\[\]]+)>",
                      lambda hole: self.expression(types.get(hole[1], hole[1]), scope, depth), form)

    def table(self, alias):
        return f"{self.pick(TABLES)} {alias}"

    def where(self, scope):
        return self.fill(" WHERE <bool>", scope, 2) if self.chance(0.6) else ""

    def direction(self):
        return self.pick(["", " DESC", " NULLS FIRST", " DESC NULLS LAST"])

    def match(self, left, right):
        type_name = self.pick(TYPES)
        operator = self.pick(["=", "=", "=", "<", "<>", "IS NOT DISTINCT FROM"])
        condition = f"{self.column(type_name, left)} {operator} {self.column(type_name, right)}"
        extra = self.fill(f" {self.pick(['AND', 'AND', 'OR'])} <bool>", left + right)
        return condition + (extra if self.chance(0.4) else "")

    def single(self):
        sizes = [len(choices(words.EXPRESSIONS[name])) for name in TYPES]
        operation = self.operation(self.random.choices(TYPES, sizes)[0], ["a"], 1)
        return f"SELECT {operation} FROM t0 a WHERE id = {self.random.randrange(20)}"

    def projection(self):
        return self.fill(f"SELECT id, <T> FROM {self.table('a')}", ["a"], 3) + self.where(["a"])

    def top(self):
        order = self.fill(f"ORDER BY coalesce(<T>){self.direction()}, id", ["a"])
        return (f"SELECT id FROM {self.table('a')} {order} "
                f"LIMIT {self.pick([1, 5, 99])} OFFSET {self.pick([0, 2])}")

    def distinct(self):
        key = self.column(self.pick(TYPES), ["a"])
        return self.pick([
            self.fill(f"SELECT DISTINCT <K>, <bool> FROM {self.table('a')}", ["a"]),
            f"SELECT DISTINCT ON ({key}) id FROM {self.table('a')} ORDER BY {key}, id DESC"])

    def aggregate(self, scope, forms=words.AGGREGATES):
        call = self.pick(choices(forms)) + (" FILTER (WHERE <bool>)" if self.chance(0.2) else "")
        return self.fill(call, scope)

    def grouping(self):
        keys = ", ".join(self.column(key, ["a"]) for key in self.random.sample(words.KEY_TYPES, 2))
        calls = f"{self.aggregate(['a'])}, {self.aggregate(['a'], words.GROUP_ONLY_AGGREGATES)}"
        source = f"FROM {self.table('a')}{self.where(['a'])}"
        if self.chance(0.2):
            return f"SELECT {calls} {source}"
        sets = self.pick(["{}", "{}", "ROLLUP ({})", "CUBE ({})", "GROUPING SETS ({}, ())"])
        return (f"SELECT {keys}, grouping({keys}), {calls} {source} GROUP BY {sets.format(keys)}"
                + self.pick(["", "", " HAVING count(*) > 1"]))

    def join(self):
        scope, source = ["a"], self.table("a")
        for alias in "bc"[:self.pick([1, 1, 2])]:
            kind = self.pick(["", "", "LEFT ", "RIGHT ", "FULL "])
            source += f" {kind}JOIN {self.table(alias)} ON {self.match(scope, [alias])}"
            scope.append(alias)
        ids = ", ".join(f"{alias}.id" for alias in scope)
        outputs = ids if self.chance(0.7) else self.aggregate(scope)
        return f"SELECT {outputs} FROM {source}{self.where(scope)}"

    def subquery(self):
        inner = f"FROM {self.table('b')} WHERE " + (
            self.match(["a"], ["b"]) if self.chance(0.7) else self.fill("<bool>", ["b"]))
        type_name = self.pick(TYPES[:-2])
        outer, value = self.column(type_name, ["a"]), self.column(type_name, ["b"])
        test = self.pick([
            f"{self.pick(['', 'NOT '])}EXISTS (SELECT 1 {inner})",
            f"{outer} {self.pick(['IN', 'NOT IN', '< ANY', '>= ALL'])} (SELECT {value} {inner})",
            f"a.int4_0 < (SELECT count({value}) {inner})"])
        first = f"SELECT {value} AS v {inner} ORDER BY b.id LIMIT"
        source = f"FROM {self.table('a')}"
        return self.pick([
            f"SELECT id, {test} {source}",
            f"SELECT id {source} WHERE {test}",
            f"SELECT id {source} WHERE {test} OR a.bool_0",
            f"SELECT id, ({first} 1) {source}",
            f"SELECT id, v {source} LEFT JOIN LATERAL ({first} 2) s ON true"])

    def window(self):
        order = self.column(self.pick(["int4", "int2", "numeric"]), ["a"]) + self.direction()
        unit = self.pick(["ROWS", "RANGE", "GROUPS"])
        call = self.aggregate(["a"])
        if unit == "ROWS":
            order += ", id"
            call = self.pick([call, self.fill(self.pick(choices(words.WINDOW_FUNCTIONS)), ["a"])])
        elif self.chance(0.3):
            call = self.pick(choices(words.RANKINGS))
        bounds = ["UNBOUNDED PRECEDING", "3 PRECEDING", "1 PRECEDING", "CURRENT ROW", "2 FOLLOWING",
                  "UNBOUNDED FOLLOWING"]
        start, end = (bounds[i] for i in sorted(self.random.sample(range(len(bounds)), 2)))
        exclusion = self.pick(["", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"])
        partition = f"PARTITION BY {self.column(self.pick(TYPES), ['a'])} " * self.chance(0.5)
        return (f"SELECT id, {call} OVER ({partition}ORDER BY {order} {unit} BETWEEN {start} "
                f"AND {end}{exclusion}) FROM {self.table('a')}")

    def set_operation(self):
        key = self.pick(words.KEY_TYPES)
        sides = [self.fill(f"SELECT <{key}> FROM {self.table('a')}", ["a"]) for _ in range(2)]
        operator = self.pick(["UNION", "INTERSECT", "EXCEPT"]) + self.pick(["", " ALL"])
        return f" {operator} ".join(sides)

    def derived(self):
        source = f"FROM {self.table('a')}"
        return self.fill(self.pick([
            f"WITH w AS (SELECT id, <K> AS k {source}) SELECT * FROM w x JOIN w y USING (k)",
            f"WITH RECURSIVE r(n) AS (SELECT <int4> % 9 {source} UNION SELECT n + 2 FROM r "
            "WHERE n < 9) SELECT n FROM r",
            f"SELECT id, e, n {source}, unnest(<int4[]>) WITH ORDINALITY u(e, n)",
            f"SELECT id, generate_series(1, <int4> % 4) {source}",
            f"SELECT id, v {source}, LATERAL (VALUES (<T>), (<T>)) x(v)"]), ["a"])

    def query(self):
        if self.chance(0.35):
            return Query(self.single(), is_single=True)
        return Query(self.pick([
            self.projection, self.projection, self.top, self.distinct, self.grouping, self.join,
            self.subquery, self.window, self.set_operation, self.derived])())
