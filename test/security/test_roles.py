"""Roles, grants, owners and tokens."""

import psycopg

from nodes import ADMIN, Node, OneNode, authorization, found, outcome_of, wait_for


class Roles(OneNode):
    def test_membership_and_set_role(self):
        heir, guest = self.user("heir"), self.user("guest", "NOINHERIT")
        self.node.rows(
            """CREATE TABLE m (a int); CREATE ROLE inner_role; GRANT SELECT ON m TO inner_role;
                          CREATE ROLE outer_role IN ROLE inner_role ROLE heir, guest"""
        )
        self.expect(heir, "TABLE m", "ok")
        self.expect(guest, "TABLE m", "42501")
        self.expect(guest, "SET ROLE inner_role; TABLE m", "ok")
        self.expect(guest, "SET ROLE inner_role; RESET ROLE; TABLE m", "42501")
        self.assertEqual(
            self.node.rows("SET ROLE outer_role; SELECT current_user, session_user", guest),
            [["outer_role", "guest"]],
        )
        self.expect(guest, "SET ROLE heir", "42501")
        self.expect(guest, "SET ROLE absent", "22023")
        self.expect(ADMIN, "SET ROLE guest; TABLE m", "42501")
        self.expect(ADMIN, "GRANT heir TO inner_role", "0LP01")
        self.expect(heir, "GRANT outer_role TO admin", "42501")
        self.node.rows("GRANT outer_role TO heir WITH ADMIN OPTION")
        self.expect(heir, "REVOKE outer_role FROM guest", "ok")
        self.expect(guest, "SET ROLE inner_role", "42501")

    def test_a_revoke_reaches_a_transaction_whatever_it_has_done(self):
        login = self.user("busy")
        self.node.rows("CREATE TABLE hidden (a int); CREATE TABLE own (a int); CREATE SEQUENCE sq;"
                       "GRANT ALL ON own TO busy")
        for before, after in [
            ("INSERT INTO own VALUES (1); TABLE own; " * 3, "TABLE hidden"),
            ("TABLE own", "CREATE TEMP VIEW v AS TABLE hidden; TABLE v"),
            ("TABLE own", "SELECT setval('sq', 77)"),
        ]:
            self.node.rows("GRANT ALL ON hidden TO busy; GRANT ALL ON SEQUENCE sq TO busy")
            with self.subTest(after), self.node.connect(login) as session:
                session.execute("BEGIN; " + before)
                self.node.rows("REVOKE ALL ON hidden FROM busy")
                self.node.rows("REVOKE ALL ON SEQUENCE sq FROM busy")
                self.assertIn(outcome_of(session, after), ("42501", "40001"))

    def test_temporary_is_taken_from_an_open_transaction(self):
        login = self.user("lodger")
        self.node.rows("CREATE DATABASE lodging")
        with self.node.connect(login, dbname="lodging") as session:
            session.execute("BEGIN; CREATE TEMP TABLE before (a int)")
            self.node.rows("REVOKE TEMPORARY ON DATABASE lodging FROM PUBLIC")
            self.assertEqual(outcome_of(session, "CREATE TEMP TABLE after (a int)"), "42501")

    def test_a_dropped_roles_view_does_not_come_back_with_more_rights(self):
        eve, keeper = self.user("eve"), self.user("keeper")
        self.node.rows("CREATE TABLE guarded (a int); CREATE TABLE base (b int);"
                       "ALTER TABLE base OWNER TO keeper; GRANT CREATE ON SCHEMA public TO PUBLIC")
        self.node.rows("CREATE VIEW ev AS SELECT a FROM guarded LEFT JOIN base ON false;"
                       "GRANT SELECT ON ev TO PUBLIC", eve)
        self.node.rows("DROP TABLE base CASCADE", keeper)
        self.node.rows("DROP ROLE eve")
        self.node.rows("UNDROP TABLE base", keeper)
        self.node.rows("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        self.expect(keeper, "TABLE ev", "42501")

    def test_a_prepared_write_whose_result_has_changed_writes_nothing(self):
        self.node.rows("CREATE TABLE changing (a int)")
        insert = "INSERT INTO changing VALUES (1) RETURNING *"
        with self.node.connect() as session:
            session.execute(insert, prepare=True)
            self.node.rows("ALTER TABLE changing ADD b int")
            with self.assertRaises(psycopg.errors.FeatureNotSupported):
                session.execute(insert, prepare=True)
        self.assertEqual(self.node.rows("SELECT count(*) FROM changing"), [[1]])

    def test_a_role_that_is_asked_for_at_the_start(self):
        login = self.user("hopeful")
        for setting in "role", "session_authorization":
            with self.assertRaisesRegex(psycopg.OperationalError, "permission denied"):
                self.node.connect(login, options=f"-c {setting}=admin")
            with self.node.connect(ADMIN, options=f"-c {setting}=hopeful") as session:
                self.assertEqual(session.execute("SELECT current_user").fetchone(), ("hopeful",))

    def test_grant_options(self):
        first, second = self.user("first"), self.user("second")
        self.node.rows("CREATE TABLE g (a int); GRANT SELECT ON g TO first")
        self.assertIn(
            "no privileges were granted",
            self.node.sql("GRANT SELECT ON g TO second", first).json["warnings"][0],
        )
        self.expect(second, "TABLE g", "42501")
        self.node.rows("GRANT SELECT ON g TO first WITH GRANT OPTION")
        self.expect(first, "GRANT ALL ON g TO second WITH GRANT OPTION", "ok")
        self.expect(second, "GRANT SELECT ON g TO first WITH GRANT OPTION; TABLE g", "ok")
        self.expect(second, "INSERT INTO g VALUES (1)", "42501")
        self.expect(ADMIN, "REVOKE SELECT ON g FROM first", "2BP01")
        self.node.rows("REVOKE SELECT ON g FROM first CASCADE")
        for login in first, second:
            self.expect(login, "TABLE g", "42501")

    def test_schemas_defaults_and_public(self):
        login = self.user("analyst")
        self.node.rows(
            """CREATE SCHEMA s; CREATE TABLE s.old (a int);
                          GRANT SELECT ON ALL TABLES IN SCHEMA s TO analyst;
                          CREATE TABLE s.later (a int);
                          ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT SELECT ON TABLES TO analyst;
                          CREATE TABLE s.new (a int); CREATE TABLE elsewhere (a int)"""
        )
        self.expect(login, "TABLE s.old", "42501")
        self.node.rows("GRANT USAGE ON SCHEMA s TO PUBLIC")
        for table, outcome in {
            "s.old": "ok",
            "s.later": "42501",
            "s.new": "ok",
            "elsewhere": "42501",
        }.items():
            self.expect(login, f"TABLE {table}", outcome)
        self.assertIn(
            ["table", "s.new", "admin", "analyst", "SELECT"], self.node.rows("SHOW GRANTS", login)
        )
        self.assertEqual(
            self.node.rows("SELECT DISTINCT table_name FROM system.replicas ORDER BY 1", login),
            [["new"], ["old"]],
        )
        self.node.rows("DROP TABLE s.old; CREATE TABLE s.old2 (a int)")
        self.node.rows("UNDROP TABLE s.old")
        self.expect(login, "TABLE s.old", "ok")

    def test_connect(self):
        login = self.user("outsider")
        self.node.rows("CREATE DATABASE private")
        self.assertEqual(self.node.sql("SELECT 1", login, "?database=private").outcome, "ok")
        self.node.rows("REVOKE CONNECT ON DATABASE private FROM PUBLIC")
        self.assertEqual(self.node.sql("SELECT 1", login, "?database=private").outcome, "42501")
        self.assertEqual(self.node.sql("TABLE absent", login, "?database=private").outcome, "42501")
        for method, route in [("POST", "load"), ("GET", "changes")]:
            reply = self.node.request(method, f"/v1/{route}/absent?database=private", None, login)
            self.assertEqual(reply.outcome, "42501", route)
        with self.assertRaisesRegex(psycopg.OperationalError, "permission denied for database"):
            self.node.connect(login, dbname="private")

    def test_owners(self):
        maker, taker = self.user("maker", "CREATEDB"), self.user("taker")
        self.node.rows("GRANT CREATE ON DATABASE main TO maker")
        self.expect(maker, "CREATE DATABASE makers", "ok")
        self.assertEqual(
            self.node.sql("CREATE TABLE t (a int)", maker, "?database=makers").outcome, "ok"
        )
        self.expect(
            maker,
            """CREATE SCHEMA shop; CREATE TABLE shop.t (a int);
                              INSERT INTO shop.t VALUES (1);
                              CREATE VIEW shop.v AS TABLE shop.t;
                              GRANT USAGE ON SCHEMA shop TO taker;
                              GRANT SELECT ON shop.v TO taker""",
            "ok",
        )
        self.expect(taker, "TABLE shop.v", "ok")
        self.node.rows("CREATE VIEW of_admin AS TABLE shop.t; ALTER TABLE shop.t ADD id serial")
        self.expect(maker, "ALTER TABLE shop.t RENAME a TO b; INSERT INTO shop.t VALUES (2)", "ok")
        self.expect(maker, "ALTER TABLE shop.t OWNER TO taker", "42501")
        self.node.rows("ALTER TABLE shop.t OWNER TO admin")
        self.expect(taker, "TABLE shop.v", "42501")
        self.expect(ADMIN, "DROP ROLE maker", "2BP01")
        self.node.rows("DROP DATABASE makers")
        self.node.rows("REASSIGN OWNED BY maker TO taker; DROP OWNED BY maker; DROP ROLE maker")
        self.expect(taker, "DROP TABLE shop.t CASCADE; CREATE TABLE shop.u (a int)", "ok")
        self.node.rows("DROP OWNED BY taker; DROP ROLE taker")
        self.assertNotIn(["shop"], self.node.rows("SHOW SCHEMAS"))

    def test_createrole_never_leads_to_an_administrator(self):
        clerk = self.user("clerk", "CREATEROLE")
        self.user("deputy", "IN ROLE admin")
        self.expect(
            clerk, "CREATE USER hired; ALTER USER hired PASSWORD 'x'; DROP USER hired", "ok"
        )
        for text in [
            "CREATE USER boss SUPERUSER",
            "CREATE USER boss IN ROLE admin",
            "ALTER USER clerk SUPERUSER",
            "ALTER USER admin PASSWORD 'x'",
            "GRANT admin TO clerk",
            "ALTER USER deputy PASSWORD 'x'",
            "GRANT deputy TO clerk",
            "CREATE TOKEN t FOR deputy",
            "DROP USER admin",
        ]:
            self.expect(clerk, text, "42501")

    def test_the_last_administrator_stays(self):
        for change in ["NOSUPERUSER", "NOLOGIN", "PASSWORD NULL", "VALID UNTIL '2100-01-01'"]:
            self.expect(ADMIN, f"ALTER USER admin {change}", "55006")
        other = self.user("other", "SUPERUSER")
        self.expect(other, "DROP USER admin", "2BP01")
        self.expect(other, "ALTER USER admin PASSWORD NULL", "ok")
        self.expect(ADMIN, "SELECT 1", "28P01")
        self.expect(other, "ALTER USER other NOSUPERUSER", "55006")
        self.expect(other, f"ALTER USER admin PASSWORD '{ADMIN[1]}'", "ok")
        self.node.rows("DROP USER other")

    def test_bad_statements(self):
        self.node.rows("CREATE TABLE b (a int)")
        for text, outcome in {
            "CREATE ROLE admin": "42710",
            "CREATE ROLE public": "42939",
            "CREATE ROLE pg_x": "42939",
            "CREATE ROLE r LOGIN NOLOGIN": "42601",
            "CREATE ROLE r REPLICATION": "0A000",
            "CREATE ROLE r VALID UNTIL 'soon'": "22007",
            f"CREATE ROLE r PASSWORD '{'x' * 2000}'": "54000",
            "DROP ROLE absent": "42704",
            "DROP ROLE IF EXISTS absent": "ok",
            "DROP ROLE admin": "55006",
            "GRANT SELECT ON absent TO admin": "42P01",
            "GRANT SELECT ON b TO absent": "42704",
            "GRANT USAGE ON b TO admin": "0LP01",
            "GRANT fly ON b TO admin": "42601",
            "GRANT SELECT (a) ON b TO admin": "0A000",
            "GRANT ALL ON SEQUENCE b TO admin": "42809",
            "GRANT SELECT ON b TO PUBLIC WITH GRANT OPTION": "0LP01",
            "GRANT": "42601",
        }.items():
            self.expect(ADMIN, text, outcome)

    def test_what_is_taken_away_reaches_open_sessions(self):
        login = self.user("visitor")
        self.node.rows(
            "CREATE TABLE o (a int); CREATE ROLE lent ROLE visitor; GRANT ALL ON o TO visitor"
        )
        with self.node.connect(login) as session:
            session.execute("BEGIN")
            session.execute("TABLE o", prepare=True)
            self.node.rows("REVOKE SELECT ON o FROM visitor")
            self.assertEqual(outcome_of(session, "TABLE o"), "42501")
            session.execute("ROLLBACK")
            session.execute("SET ROLE lent")
            self.node.rows("REVOKE lent FROM visitor")
            self.assertEqual(outcome_of(session, "SELECT 1"), "42501")
            session.execute("RESET ROLE")
            self.node.rows("DROP OWNED BY visitor; DROP USER visitor")
            self.user("visitor", "SUPERUSER")
            with self.assertRaisesRegex(psycopg.OperationalError, "the user has been dropped"):
                session.execute("SELECT 1")
        self.node.rows("DROP USER visitor")

    def test_a_revoke_ends_a_feed(self):
        login = self.user("follower")
        version = self.node.sql("CREATE TABLE f (a text); GRANT SELECT ON f TO follower").json[
            "version"
        ]
        self.node.rows("INSERT INTO f VALUES ('before')")
        connection = self.node.http()
        self.addCleanup(connection.close)
        connection.request(
            "GET", f"/v1/changes/f?after={version}&follow=true", None, authorization(login)
        )
        feed = connection.getresponse()
        self.assertIn(b"before", feed.readline())
        self.node.rows("REVOKE SELECT ON f FROM follower; INSERT INTO f VALUES ('after')")
        while b"42501" not in (line := feed.readline()):
            self.assertIn(b"commit", line)

    def test_tokens(self):
        login = self.user("robot")
        [[token]] = self.node.rows("CREATE TOKEN nightly", login)
        self.assertEqual(self.node.rows("SELECT current_user", token), [["robot"]])
        self.assertEqual(
            [row[:2] for row in self.node.rows("SHOW TOKENS", login)], [["robot", "nightly"]]
        )
        self.expect(login, "CREATE TOKEN nightly", "42710")
        self.expect(token, "CREATE TOKEN spare", "42501")
        self.expect(token, "ALTER USER robot PASSWORD 'x'", "42501")
        self.expect(token + "0", "SELECT 1", "28P01")
        [[expired]] = self.node.rows("CREATE TOKEN old VALID UNTIL '2001-01-01'", login)
        self.expect(expired, "SELECT 1", "28P01")
        self.node.rows("ALTER USER robot NOLOGIN")
        self.expect(token, "SELECT 1", "28P01")
        self.node.rows("ALTER USER robot LOGIN")
        self.expect(token, "SELECT 1", "ok")
        self.node.rows("DROP TOKEN nightly FOR robot")
        self.expect(token, "SELECT 1", "28P01")

    def test_a_transaction_is_its_users_alone(self):
        opener, other = self.user("opener"), self.user("bystander")
        options = "?transaction="
        options += self.node.sql("SELECT 1", opener, options + "new").json["transaction"]
        self.assertEqual(self.node.sql("COMMIT", other, options).outcome, "25P01")
        self.assertEqual(self.node.sql("COMMIT", opener, options).outcome, "ok")

    def test_each_sees_its_own_queries(self):
        login = self.user("curious")
        self.assertEqual(
            self.node.rows("SELECT DISTINCT user_name FROM system.queries", login), [["curious"]]
        )

    def test_rules_hold_on_every_node_and_after_a_restart(self):
        nodes = [each.wait() for each in found([Node(self.addCleanup) for _ in range(3)])]
        nodes[0].rows("CREATE TABLE t (a int); CREATE USER ann PASSWORD 'pw'")
        ann = ("ann", "pw")
        for turn in range(6):
            here, there = nodes[turn % 3], nodes[(turn + 1) % 3]
            here.rows("GRANT INSERT ON t TO ann")
            self.assertEqual(there.sql("INSERT INTO t VALUES (1)", ann).outcome, "ok")
            here.rows("REVOKE INSERT ON t FROM ann")
            self.assertEqual(there.sql("INSERT INTO t VALUES (1)", ann).outcome, "42501")
        [[token]] = nodes[0].rows(
            """GRANT SELECT ON t TO ann WITH GRANT OPTION; CREATE ROLE team ROLE ann;
            ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO team; CREATE TOKEN k FOR ann"""
        )
        listings = ["SHOW ROLES", "SHOW GRANTS", "SHOW TOKENS"]
        before = [nodes[0].rows(each) for each in listings]
        for node in nodes:
            node.rows("CHECKPOINT")
            wait_for(lambda: list(node.data.glob("catalog/image.*")), "an image")
        for node in nodes:
            node.kill()
        for node in found(nodes):
            self.assertEqual([node.wait().rows(each) for each in listings], before)
        nodes[1].rows("CREATE TABLE u (a int)")
        self.assertEqual(
            nodes[2].rows("SELECT count(*) FROM t LEFT JOIN u USING (a)", token), [[6]]
        )
