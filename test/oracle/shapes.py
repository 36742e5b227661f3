"""Random tables and queries whose answers do not depend on the order in which rows are handled."""

import random
from dataclasses import dataclass, replace

VALUES = {
    "int": ["0", "1", "1", "2", "2", "3", "5", "-1", "10"],
    "bigint": ["0", "1", "2", "9223372036854775807", "-9223372036854775808", "4294967296"],
    "numeric(12,2)": ["0", "1", "2.5", "-0.01", "2", "999.99"],
    "float8": ["0", "1", "2.5", "NaN", "Infinity", "-1e300"],
    "text": ["", "a", "a", "B", "ab", "é", "a string too long to lie inline", "1"],
    "date": ["2020-02-29", "2020-03-01", "1999-12-31", "2021-01-31"],
    "bool": ["true", "false"],
}
INT, BIGINT, NUMERIC, FLOAT, TEXT, DATE, BOOL = TYPES = list(VALUES)
WEIGHTS = [8, 1, 2, 1, 3, 1, 1]

# None of these can fail. A letter in braces is an operand of that type.
LETTERS = dict(zip("iwnftdb", TYPES))
FORMS = {
    INT: ["{i} + {i}", "{i} - {i}", "{i} % 3 * ({i} % 7)", "{i} / nullif({i}, 0)", "abs({i})",
          "length({t})", "{b}::int", "extract(month FROM {d})::int", "position({t} IN {t})",
          "({n} / 10)::int", "cardinality(ARRAY[{i}, {i}])", "(ARRAY[{i}, {i}])[{i}]"],
    BIGINT: ["{i}::bigint", "{w} / 3", "{w} % 7"],
    NUMERIC: ["({n} + {i})::numeric(12,2)", "({n} / 7)::numeric(12,2)", "round({n})::numeric(12,2)",
              "({n} % 5 * 1.5)::numeric(12,2)"],
    FLOAT: ["{i}::float8", "{n}::float8", "abs({f})", "{f} + 1"],
    TEXT: ["{t} || {t}", "upper({t})", "left({t}, {i})", "{i}::text", "concat({t}, {n})",
           "replace({t}, 'a', {t})", "to_char({d}, 'YYYY-MM')", "regexp_replace({t}, 'a+', 'x')",
           "jsonb_build_object('k', {t}) ->> 'k'"],
    DATE: ["{d} + {i}", "({d} + interval '1 month')::date", "date_trunc('week', {d})::date"],
    BOOL: ["{b} AND {b}", "{b} OR {b}", "NOT {b}", "{b} IS NOT TRUE", "{t} LIKE 'a%'",
           "{i} < {n}", "{i} = {w}", "{n} >= {f}", "{i} BETWEEN {i} AND {i}", "{i} IN (1, 2, {i})",
           "{i} NOT IN (0, 5)", "({i}, {t}) < ({i}, {t})", "{i} = ANY (ARRAY[{i}, 2])"],
}
COMPARISONS = ["=", "=", "=", "<>", "<", ">="]
FRAMES = ["", "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "RANGE 1 PRECEDING",
          "GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW",
          "RANGE BETWEEN 1 FOLLOWING AND 3 FOLLOWING", "GROUPS 1 PRECEDING EXCLUDE TIES"]


@dataclass(frozen=True)
class Scope:
    own: tuple = ()     # The SQL and the type of each column.
    outer: tuple = ()
    tables: tuple = ()  # The name and the column types of each table or WITH query.
    budget: int = 2     # How much deeper queries may nest.

    def inner(self, sees_own=True):
        return Scope((), self.outer + (self.own if sees_own else ()), self.tables, self.budget - 1)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.aliases = 0
        self.tables = tuple((f"t{n}", [INT, INT] + self.types(4)) for n in range(4))

    def chance(self, probability):
        return self.random.random() < probability

    def types(self, most):
        return self.random.choices(TYPES, WEIGHTS, k=self.random.randint(1, most))

    def alias(self):
        self.aliases += 1
        return f"r{self.aliases}"

    def literal(self, kind):
        return ("NULL" if self.chance(0.15) else f"'{self.pick(VALUES[kind])}'") + f"::{kind}"

    def setup(self):
        for name, kinds in self.tables:
            columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(kinds))
            yield f"CREATE TABLE {name} ({columns})"
            for _ in range(self.pick([0, 1, 1, 2, 2, 2, 3])):
                rows = (", ".join(map(self.literal, kinds)) for _ in range(self.pick([1, 3, 5])))
                yield f"INSERT INTO {name} VALUES ({'), ('.join(rows)})"

    def column(self, kind, scope):
        columns = scope.outer if self.chance(0.3) and scope.outer else scope.own
        matches = [sql for sql, other in columns if other == kind]
        return self.pick(matches) if matches and self.chance(0.9) else self.literal(kind)

    def expression(self, kind, scope, depth=2):
        if depth == 0 or self.chance(0.1 if kind == BOOL else 0.5):
            return self.column(kind, scope)

        def part(of=kind):
            return self.expression(of, scope, depth - 1)

        if scope.budget > 0 and self.chance(0.25):
            return self.subquery(kind, scope)
        if kind == BOOL and self.chance(0.6):
            of = self.types(1)[0]
            test = self.pick(COMPARISONS + ["IS NOT DISTINCT FROM", "IS NULL"])
            return f"({part(of)} {test} {'' if test == 'IS NULL' else part(of)})"
        if self.chance(0.25):
            if self.chance(0.5):
                return f"CASE WHEN {part(BOOL)} THEN {part()} ELSE {part()} END"
            return f"{self.pick(['coalesce', 'nullif', 'greatest'])}({part()}, {part()})"
        first, *rest = self.pick(FORMS[kind]).split("{")
        return "(" + first + "".join(f"({part(LETTERS[p[0]])}){p[2:]}" for p in rest) + ")"

    def subquery(self, kind, scope):
        inner = scope.inner()
        if kind != BOOL and self.chance(0.6):
            return f"({self.grouped([kind], inner, 0)})"
        if kind != BOOL:
            return f"(({self.query([kind], inner, False)}) ORDER BY 1 LIMIT 1)"
        if self.chance(0.4):
            return f"({self.pick(['', 'NOT '])}EXISTS ({self.query(self.types(1), inner)}))"
        kinds = self.types(2)
        left = ", ".join(self.expression(one, scope, 1) for one in kinds)
        test = self.pick(["IN", "IN", "NOT IN", "< ANY", ">= ALL"])
        return f"(({left}) {test} ({self.query(kinds, inner)}))"

    def item(self, scope, lateral):
        """A FROM item and its columns."""
        sql, kinds = self.pick(scope.tables)
        if scope.budget > 0 and self.chance(0.25):
            kinds = [INT] + self.types(2)
            sql = f"{'LATERAL ' * lateral}({self.query(kinds, scope.inner(lateral))})"
        elif lateral and self.chance(0.15):
            kinds, sql = [INT], f"generate_series(1, {self.column(INT, scope)} % 4)"
        name = self.alias()
        names = [f"c{i}" for i in range(len(kinds))]
        return (f"{sql} {name} ({', '.join(names)})",
                tuple((f"{name}.{column}", kind) for column, kind in zip(names, kinds)))

    def source(self, scope):
        """FROM and WHERE, and the scope that they make."""
        sql, columns = self.item(scope, False)
        scope = replace(scope, own=columns)
        for _ in range(self.pick([0, 0, 0, 1, 1, 2][:4 + scope.budget])):
            join = self.pick(["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"])
            right, columns = self.item(scope, join in ("INNER", "LEFT") and self.chance(0.5))
            left = self.pick([name for name, kind in scope.own if kind == INT])
            terms = [f"{left} = {columns[0][0]}"] if join == "FULL" or self.chance(0.8) else []
            scope = replace(scope, own=scope.own + columns)
            if not terms or self.chance(0.4):
                terms.append(self.expression(BOOL, replace(scope, budget=0) if join == "FULL"
                                             else scope))
            sql += f" {join} JOIN {right} ON {' AND '.join(terms)}"
        terms = [self.expression(BOOL, scope)] if self.chance(0.5) else []
        if scope.outer and self.chance(0.6):
            outer = self.column(INT, Scope(scope.outer))
            terms.append(f"{self.column(INT, scope)} {self.pick(COMPARISONS)} {outer}")
        return f"FROM {sql}" + (f" WHERE {' AND '.join(terms)}" if terms else ""), scope

    def aggregate(self, kind, scope, over=""):
        # An argument without the query's own columns would make it the outer query's aggregate.
        value = self.expression(kind, scope, 1)
        value = f"CASE WHEN {scope.own[0][0]} = 77 THEN NULL ELSE {value} END" if scope.outer \
            else value
        calls = ["bool_or(@)", "bool_and(@)"] if kind == BOOL else ["min(@)", "max(@)"]
        calls += {INT: ["count(*)", "count(@)", "sum(@)"], NUMERIC: ["sum(@)", "avg(@)"]
                  }.get(kind, [])
        if not over:
            calls += {INT: ["count(DISTINCT @)", "sum(DISTINCT @)"],
                      TEXT: ["string_agg(@, ',' ORDER BY @)"]}.get(kind, [])
            calls.append("percentile_disc(0.5) WITHIN GROUP (ORDER BY @)")
        only = f" FILTER (WHERE {scope.own[0][0]} > 0)" if self.chance(0.15) else ""
        return f"({self.pick(calls).replace('@', value)}{only} {over})::{kind}"

    def window(self, kind, scope):
        order = f"{self.column(INT, scope)} {self.pick(['', 'DESC', 'NULLS FIRST'])}"
        partition = f"PARTITION BY {self.pick(scope.own)[0]} " if self.chance(0.5) else ""
        if kind == INT and self.chance(0.3):
            function = self.pick(["rank", "dense_rank"])
            return f"({function}() OVER ({partition}ORDER BY {order}))::int"
        frame = self.pick(FRAMES)
        return self.aggregate(kind, scope, f"OVER ({partition}ORDER BY {order} {frame})")

    def grouped(self, kinds, scope, key_count):
        source, scope = self.source(scope)
        keys = tuple(self.pick(scope.own) for _ in range(key_count))
        after = replace(scope, own=keys)
        items = (self.aggregate(kind, scope) if self.chance(0.6 if keys else 1)
                 else self.expression(kind, after, 1) for kind in kinds)
        sql = f"SELECT {', '.join(items)} {source}"
        if keys:
            form = self.pick(["{}", "{}", "{}", "ROLLUP ({})", "CUBE ({})", "GROUPING SETS ({})"])
            sql += " GROUP BY " + form.format(", ".join(name for name, _ in keys))
        if self.chance(0.2):
            sql += f" HAVING {self.aggregate(INT, scope)} > {self.column(INT, after)}"
        return sql

    def select(self, kinds, scope):
        if self.chance(0.3):
            return self.grouped(kinds, scope, self.pick([0, 1, 1, 2]))
        source, scope = self.source(scope)
        items = (self.window(kind, scope) if self.chance(0.1) else self.expression(kind, scope)
                 for kind in kinds)
        return f"SELECT {'DISTINCT ' * self.chance(0.15)}{', '.join(items)} {source}"

    def query(self, kinds, scope, may_limit=True):
        prefix = ""
        if scope.budget > 0 and self.chance(0.12):
            name, columns = self.alias(), [INT] + self.types(2)
            prefix = f"WITH {name} AS ({self.query(columns, scope.inner())}) "
            scope = replace(scope, tables=scope.tables + ((name, columns),) * 4)
        sql = self.select(kinds, scope)
        if self.chance(0.15):
            operation = self.pick(["UNION", "INTERSECT", "EXCEPT"]) + self.pick(["", " ALL"])
            sql += f" {operation} {self.select(kinds, scope)}"
        if may_limit and self.chance(0.2):
            keys = ", ".join(f"{i + 1}{self.pick(['', ' DESC'])}" for i in range(len(kinds)))
            sql += f" ORDER BY {keys} LIMIT {self.pick([1, 2, 5])} OFFSET {self.pick([0, 0, 1])}"
        return prefix + sql

    def statement(self):
        self.aliases = 0
        return self.query(self.types(3), Scope(tables=self.tables, budget=self.pick([0, 1, 1, 2])))
