"""Large statements work, and larger ones are refused or stopped before they harm the node."""

import contextlib

from nodes import outcome_of
from small_node import SmallNode, each, nested

WHERE = "SELECT count(*) FROM t WHERE "
# Each NULLIF has its argument twice.
DOUBLING = nested(18, "nullif(", "a", ", 7)")


def union(count, query):
    return f"SELECT count(*) FROM ({each(count, query, ' UNION ALL ')}) x"


def on_text(expression, text="repeat('a', 1000000)"):
    """The text is no constant, so the expression is computed while the query runs."""
    return f"SELECT {expression} FROM (SELECT {text} || left(s, 0) AS x FROM t LIMIT 1) x"


class WhatToolsSend(SmallNode):
    def expect_answers(self, cases):
        for text, answer in cases:
            with self.subTest(text[:100]):
                self.assertEqual(self.node.rows(text), [[answer]])

    def test_long_lists(self):
        terms = each(10_000, "a <> -#", " AND ")
        self.expect_answers([
            (WHERE + f"a IN ({each(100_000, '#')})", 2),
            (WHERE + f"""s IN ({each(100_000, "'#'")}, 'x')""", 1),
            (WHERE + f"""(a, s) IN ({each(10_000, "(#, 'x')")})""", 1),
            (WHERE + each(20_000, "a = -#", " OR "), 0),
            (WHERE + f"{terms} AND a >= 2 AND a <= 2", 1),
            (WHERE + f"({terms} AND s = 'x') OR ({terms} AND s = 'z')", 1),
            (f"SELECT count(*) FROM (VALUES {each(100_000, '(#, #)')}) x", 100_000),
        ])

    def test_many_tables(self):
        self.expect_answers([
            (union(2000, "SELECT a FROM t WHERE a > #"), 3),
            (union(100, "SELECT c0 FROM wide"), 100),
            (union(1000, "SELECT a FROM t") + f" WHERE a < 5 AND a IN ({each(50_000, '-#')}, 2)",
             1000),
            ("SELECT count(*) FROM wide" + each(60, " JOIN wide w# USING (c0)", ""), 1),
        ])

    def test_a_chain_of_queries_that_are_each_read_twice(self):
        link = ", q@ AS (SELECT a FROM q# WHERE a > 1 UNION SELECT a FROM q# WHERE a < -#)"
        self.expect_answers([(f"WITH q0 AS (TABLE t){each(60, link, '')} TABLE q60", 2)])

    def test_searches_take_linear_time(self):
        text, sought = "repeat('a', 4000000) || 'b'", "repeat('a', 2000000) || 'b'"
        self.expect_answers([(on_text(expression, text), answer) for expression, answer in [
            (f"strpos(x, {sought})", 2_000_001),
            (f"length(replace(x, {sought}, ''))", 2_000_000),
            (f"length(split_part(x, {sought}, -2))", 2_000_000),
            (f"cardinality(string_to_array(x, {sought}))", 2),
            (f"x LIKE '%' || {sought} || '%'", True),
        ]])


class TooLarge(SmallNode):
    def test_trees_count_against_memory(self):
        calls = [f"grouping(c{i % 10}, c{i // 10 % 10}, c{i // 100})" for i in range(1000)]
        self.node.rows(f"CREATE VIEW listed AS {WHERE} a IN ({each(50_000, '#')})")
        self.expect_outcomes("53200", [
            f"SELECT 1 IN ({'1,' * 4_000_000} 1)",
            union(2000, "TABLE wide"),
            union(150, "TABLE listed"),
            f"SELECT a < ANY ('{{{'1,' * 1_900_000} 1}}') FROM t",
            f"SELECT {', '.join(calls)} FROM wide GROUP BY CUBE ({each(12, 'c#')})",
        ])

    def test_values_count_against_memory_while_they_are_made(self):
        self.expect_outcomes("53200", [
            "SELECT length(repeat('x', 250000000))",
            f"""SELECT {each(20, "s = repeat('#x', 10000000)")} FROM t""",
            on_text("length(format('%250000000s', x))"),
            on_text("length(replace(x, 'a', repeat('b', 10000)))"),
            on_text("length(regexp_replace(x, 'a', repeat('b', 5000), 'g'))"),
            on_text("cardinality(string_to_array(x, NULL))", "repeat('a', 30000000)"),
            on_text("try_cast(x AS int8[]) IS NULL", "'{' || repeat('1,', 10000000) || '1}'"),
            on_text("json_array_length(x::json)", "'[' || repeat('1,', 10000000) || '1]'"),
            on_text("x::jsonb IS NULL", "'[' || repeat('1,', 10000000) || '1]'"),
        ])

    def test_what_one_statement_freed_makes_room_for_the_next(self):
        self.expect_outcomes("53200", 4 * [
            union(2000, "TABLE wide"),
            f"""SELECT {each(20, "s = repeat('#x', 10000000)")} FROM t""",
        ])

    def test_a_long_value_that_a_join_repeats_is_spilled_or_refused(self):
        rows = "generate_series(1, 600) g, repeat('x', 1000000) x"
        self.assertEqual(self.node.rows(
            f"SELECT sum(length(x)) FROM (SELECT x FROM {rows} ORDER BY -g OFFSET 1) y"),
            [[599_000_000]])
        self.expect_outcomes("53200", [f"SELECT length(string_agg(x, '')) FROM {rows}"])

    def test_fixed_limits(self):
        self.expect_outcomes("54000", ["SELECT repeat('x', 268435457)", "SELECT pg_sleep(1000001)"])
        self.expect_outcomes("54001", [
            f"SELECT {each(100_000, 's', ' || ')} FROM t",
            f"SELECT FROM {each(1001, 't t#')}",
            f"SELECT {nested(22, 'nullif(', 'a', ', 7)')} FROM t",
            f"EXPLAIN SELECT {each(20, DOUBLING)} FROM t",
            f"SELECT ARRAY[{each(10_001, 'max(#)')}]",
        ])


class Sessions(SmallNode):
    def test_prepared_statements_count_against_memory(self):
        query = f"SELECT 1 IN ({'1,' * 200_000} 1)"
        with contextlib.closing(self.node.connect()) as connection:
            self.assertEqual(outcome_of(connection, f"SELECT 1 IN ({'1,' * 4_000_000} 1)"), "53200")
            outcomes = (outcome_of(connection, f"PREPARE p{i} AS {query}") for i in range(30))
            self.assertEqual(next(outcomes), "ok")
            self.assertIn("53200", outcomes)
            connection.execute("DEALLOCATE ALL")
            self.assertEqual(outcome_of(connection, query), "ok")


class Endless(SmallNode):
    """Each of these would take minutes or more, and the client waits for one."""

    def expect_stopped(self, statements):
        self.expect_outcomes("57014", statements, "?timeout_ms=200")

    def test_planning(self):
        slow = "length(md5(repeat('#x', 1000000)))"
        self.expect_stopped([
            f"SELECT ARRAY[{each(30_000, slow)}]",
            f"SELECT '{'a' * 1_000_000}' LIKE '%{'a_' * 200_000}b%'",
        ])

    def test_a_short_statement_leaves_the_event_loop_free_for_its_timeout(self):
        self.expect_stopped([
            "SELECT set_config('my.x', (repeat('a', 900000) LIKE"
            " '%' || repeat('a_', 200000) || 'b%')::text, true)"])

    def test_functions(self):
        self.expect_stopped([
            on_text("x LIKE '%' || repeat('a_', 200000) || 'b%'"),
            on_text("translate(x, repeat('é', 2000000), 'b')"),
            on_text("btrim(x, repeat('é', 2000000) || 'a')"),
            on_text("regexp_replace(x, 'a*b|a', 'c', 'g')"),
            on_text("count(*) OVER (ORDER BY regexp_split_to_array(x, 'a*b|a'))"),
            "SELECT count(*) FROM regexp_matches(repeat('a', 1000000), 'a*b|a', 'g')",
            "SELECT j @> j FROM (SELECT jsonb_agg(n) AS j FROM generate_series(1, 100000) n) x",
        ])

    def test_rows(self):
        self.expect_stopped([
            "SELECT count(*) FROM generate_series(1, 1e15::bigint)",
            "WITH RECURSIVE r AS (SELECT 1 UNION ALL TABLE r) SELECT count(*) FROM r",
            "SELECT FROM generate_series(1, 1000000) a, generate_series(1, 1000000) b"
            " WHERE a + b < 0",
        ])
