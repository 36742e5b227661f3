#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/checksum.h"
#include "node/cli/inspect.h"
#include "node/cluster/backup/manifest.h"
#include "test/cluster/cluster_fixture.h"
#include "test/cluster/dump.h"

namespace colonnade::node {
namespace {

using testing::ElementsAre;
using testing::Not;

constexpr char kBackUp[] = "BACKUP DATABASE main TO 'b'";
constexpr char kRestoreCopy[] = "RESTORE DATABASE copy FROM 'b'";

// Something of every kind that a database can hold.
constexpr const char* kShop[] = {
    "CREATE ROLE clerks; CREATE USER ann PASSWORD 'secret' IN ROLE clerks; CREATE USER bob",
    "CREATE TOKEN nightly FOR ann",
    "CREATE SCHEMA shop AUTHORIZATION ann; COMMENT ON SCHEMA shop IS 'all for sale'",
    "CREATE SEQUENCE shop.tickets START 100 INCREMENT 5",
    ("CREATE TABLE shop.orders (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, gone text, "
     "customer int NOT NULL CHECK (customer >= 0), ticket bigint DEFAULT nextval('shop.tickets'))"),
    ("CREATE TABLE shop.lines (id bigint REFERENCES shop.orders, price numeric(9,2), tags text[]) "
     "DISTRIBUTED BY (id) WITH (colocate_with = 'shop.orders', compression = 'deep')"),
    "INSERT INTO shop.orders (gone, customer) SELECT 'x', g % 7 FROM generate_series(1, 300) g",
    "INSERT INTO shop.lines SELECT g, g / 4.0, ARRAY[g::text] FROM generate_series(1, 300) g",
    "DELETE FROM shop.orders WHERE id % 3 = 0",
    "OPTIMIZE TABLE shop.orders",
    "ALTER TABLE shop.orders DROP gone, ADD state text DEFAULT 'new'",
    "CREATE INDEX by_ticket ON shop.orders (ticket)",
    "CREATE COLUMN GROUP by_customer ON shop.orders (customer, ticket) DISTRIBUTED BY (customer)",
    "UPDATE shop.orders SET state = 'paid' WHERE id % 5 = 0; DELETE FROM shop.orders WHERE id < 9",
    "CREATE TABLE days (day date, n int) PARTITION BY RANGE (day)",
    "INSERT INTO days SELECT date '2024-01-01' + g, g FROM generate_series(0, 99) g",
    "ALTER TABLE days ADD TEMPORARY PARTITION fresh LIKE days_p20240101",
    "INSERT INTO fresh VALUES ('2024-01-05', -1)",
    "CREATE TABLE no_days (day date) PARTITION BY RANGE (day)",
    "CREATE TABLE sealed (a int) DISTRIBUTED REPLICATED; INSERT INTO sealed VALUES (3), (1), (2)",
    "ALTER TABLE sealed SET READ ONLY",
    "CREATE VIEW early AS SELECT 1::bigint AS n; CREATE VIEW late AS SELECT id FROM shop.orders",
    "CREATE VIEW spelt AS SELECT main.public.sealed.a AS b, main.public.sealed.* FROM sealed",
    "CREATE OR REPLACE VIEW early AS SELECT max(id) AS n FROM late",
    "ALTER VIEW late OWNER TO ann; GRANT SELECT ON late TO PUBLIC; COMMENT ON VIEW late IS 'v'",
    "ALTER TABLE shop.lines OWNER TO ann; GRANT SELECT ON shop.orders TO clerks",
    "GRANT SELECT ON days TO bob; GRANT SELECT, INSERT ON days TO ann WITH GRANT OPTION",
    "SET ROLE ann; GRANT INSERT ON days TO bob WITH GRANT OPTION",
    "SET ROLE bob; GRANT INSERT ON days TO clerks",
    "REVOKE USAGE ON SCHEMA public FROM PUBLIC; GRANT USAGE ON SCHEMA public TO clerks",
    "REVOKE TEMPORARY ON DATABASE main FROM PUBLIC",
    "ALTER DEFAULT PRIVILEGES IN SCHEMA shop GRANT SELECT ON TABLES TO clerks",
    "ALTER DEFAULT PRIVILEGES GRANT USAGE ON SEQUENCES TO bob",
    "CREATE TABLE dropped (a int); INSERT INTO dropped VALUES (1)",
    "DROP TABLE dropped",
};

std::vector<std::string> BackupFiles(sim::SimDisk& disk, std::string_view suffix = "") {
  std::vector<std::string> paths;
  for (const auto& [path, bytes] : disk.Files()) {
    if (path.starts_with("backups/") && path.ends_with(suffix)) paths.push_back(path);
  }
  return paths;
}

void CarryBackup(sim::SimDisk& from, sim::SimDisk& to) {
  for (const char* folder : {"backups", "backups/b", "backups/b/parts"})
    Must(to.MakeDirectory(folder));
  for (const std::string& path : BackupFiles(from)) Must(ReplaceFile(to, path, from.Files()[path]));
}

// A statement that runs while the test does other things.
class Background {
 public:
  Background(sim::Cluster& cluster, size_t node, std::string sql) : cluster_(cluster) {
    cluster.clients().Spawn(Send(node, std::move(sql)));
  }
  bool ended() const { return outcome_.has_value(); }
  Result<sim::Answer> Await() {
    EXPECT_TRUE(cluster_.world().RunUntil([&] { return ended(); }, 10min));
    return outcome_.value();
  }

 private:
  Task<> Send(size_t node, std::string sql) {
    outcome_ = co_await cluster_.Send(node, SqlRequest{std::move(sql)});
  }

  sim::Cluster& cluster_;
  std::optional<Result<sim::Answer>> outcome_;
};

class BackupTest : public ClusterTest {
 protected:
  sim::SimDisk& disk(size_t node = 0) { return cluster.host(node).disk(); }
  void OpenShop() {
    for (const char* sql : kShop) Run(sql);
  }
  // Segments, journalled marks and an inline batch. Leaves the ids from 0 to kBulk - 1.
  void Fill() {
    Must(cluster.Load(0, "t", Csv(0, kBulk + 5)));
    Run("ALTER SYSTEM SET inline_write_bytes = '0B'");
    Run(fmt::format("DELETE FROM t WHERE id >= {} OR id = 7", kBulk));
    Run("ALTER SYSTEM RESET inline_write_bytes");
    Run("INSERT INTO t VALUES (7)");
  }
  std::string TotalsIn(const std::string& database, size_t node = 0) {
    return cluster.Query(node, "SELECT count(*), count(DISTINCT id), max(id) FROM t", In(database));
  }
  std::string RestoredTotals(size_t node = 0) {
    Run(kRestoreCopy, node);
    const std::string totals = TotalsIn("copy", node);
    Run("DROP DATABASE copy FORCE", node);
    return totals;
  }
  size_t Join(std::vector<std::string> tags) {
    const size_t node = cluster.AddMachine();
    cluster.options(node).observer = true;
    cluster.options(node).tags = std::move(tags);
    Must(cluster.Start(node));
    Must(cluster.WaitUntilReady());
    return node;
  }
  uint64_t BytesCopied() {
    const uint64_t written = std::stoull(Must(cluster.Sql(0, kBackUp)).rows.at(0).back());
    return written - disk().Files()["backups/b/manifest"].size();
  }
};

TEST_F(BackupTest, BringsBackEverythingUnderAnotherName) {
  OpenShop();
  Fill();
  cluster.world().RunFor(1s);
  const std::string before = Dump(cluster, 0, "main");
  ASSERT_THAT(before, HasSubstr("clerks=a/bob"));
  Run(kBackUp);
  Run("DELETE FROM shop.lines; DROP TABLE days");
  EXPECT_THAT(Must(cluster.Sql(0, kRestoreCopy)).response.warnings, ElementsAre());
  EXPECT_EQ(Dump(cluster, 1, "copy"), before);

  const auto ask = [&](const char* sql) { return cluster.Query(2, sql, In("copy")); };
  EXPECT_EQ(ask("INSERT INTO shop.orders (customer) VALUES (1) RETURNING *"), "301|1|1600|new");
  EXPECT_THAT(ask("INSERT INTO shop.orders (customer) VALUES (-1)"), StartsWith("ERROR 23514"));
  EXPECT_THAT(ask("INSERT INTO shop.orders OVERRIDING SYSTEM VALUE VALUES (10, 1)"),
              StartsWith("ERROR 23505"));
  EXPECT_THAT(ask("DELETE FROM sealed"), StartsWith("ERROR 25006"));
  EXPECT_EQ(ask("SELECT * FROM sealed"), "3\n1\n2");
  EXPECT_THAT(ask("DROP VIEW late"), StartsWith("ERROR 2BP01"));
  EXPECT_EQ(ask("ALTER TABLE days REPLACE PARTITION days_p20240101 WITH fresh; "
                "SELECT count(*), min(n) FROM days"),
            "70|-1");
  // This fails unless the column group has a copy of each row.
  EXPECT_EQ(ask("DELETE FROM shop.orders"), "");
  EXPECT_EQ(cluster.Query(0, "SELECT count(*) FROM shop.orders"), "194");
  EXPECT_EQ(ask("SELECT kind FROM system.events WHERE subject = 'b' ORDER BY 1"),
            "backup_finished\nbackup_restored");
}

TEST_F(BackupTest, RestoresAClusterIntoASmallerAndALargerOne) {
  OpenShop();
  Fill();
  Run("CREATE DATABASE other");
  Must(cluster.Sql(0, "DROP SCHEMA public; CREATE SCHEMA shop", In("other")));
  Run("ALTER DATABASE other SET max_queries = 7");
  Run("ALTER SYSTEM SET scrub_interval = '3d'");
  Run("ALTER SYSTEM SET low_space = '1MiB'");
  Run("ALTER TABLE t SET (ack_quorum = 3)");
  cluster.world().RunFor(1s);
  Run("BACKUP CLUSTER TO 'b'");
  const catalog::CatalogPtr old = cluster.node(0)->catalog();

  for (const size_t size : {1, 5}) {
    sim::Cluster fresh(size, /*seed=*/size + 1);
    CarryBackup(disk(), fresh.host(0).disk());
    Must(fresh.Sql(0, "ALTER SYSTEM SET low_space = '2MiB'"));
    const Version restored = Must(fresh.Sql(0, "RESTORE CLUSTER FROM 'b'")).response.version;
    ASSERT_LT(restored, old->version);
    for (const char* database : {"main", "other"})
      EXPECT_EQ(Dump(fresh, size - 1, database), Dump(cluster, 0, database));
    for (const char* sql : {"SHOW ROLES", "SHOW scrub_interval"})
      EXPECT_EQ(fresh.Query(0, sql), Must(cluster.Sql(0, sql)).Text());
    EXPECT_EQ(fresh.Query(0, "SHOW low_space"), "2MiB");
    EXPECT_EQ(fresh.Query(0, "SELECT DISTINCT _version FROM t"), std::to_string(restored));

    const catalog::CatalogPtr now = fresh.node(0)->catalog();
    const auto ann = [](const catalog::Access& access) {
      return *access.roles.at(access.role_names.at("ann"));
    };
    EXPECT_EQ(ann(now->access).verifier, ann(old->access).verifier);
    EXPECT_EQ(now->access.tokens.at(old->access.tokens.begin()->first).user, ann(now->access).id);
    EXPECT_EQ(now->Find(catalog::kRoot, "other")->max_queries, 7);
    const auto replicas = [&](const char* table) {
      const ObjectId shop = now->Find(now->Find(catalog::kRoot, "main")->id, "shop")->id;
      std::vector<std::vector<NodeId>> nodes;
      for (const TabletId id : now->tables.at(now->Find(shop, table)->id)->tablets())
        nodes.push_back(now->tablets.at(id)->replicas);
      return nodes;
    };
    EXPECT_EQ(replicas("orders"), replicas("lines"));
    EXPECT_EQ(replicas("orders")[0].size(), std::min<size_t>(size, 3));
    EXPECT_TRUE(BecomesHealthy(fresh, 0));
    EXPECT_EQ(fresh.Query(0, "DELETE FROM t WHERE id > 0; SELECT count(*) FROM t"), "1");
    EXPECT_THAT(fresh.Query(0, "RESTORE CLUSTER FROM 'b'"), StartsWith("ERROR 42P04"));
    EXPECT_THAT(fresh.Query(0, "BACKUP CLUSTER TO 'b'"), HasSubstr("backup of another cluster"));
  }
}

TEST_F(BackupTest, SaysWhatTheNewClusterCannotTake) {
  OpenShop();
  Join({"fast"});
  Run("ALTER DATABASE main SET tag = 'fast'");
  Run(kBackUp);
  Run(kRestoreCopy);
  EXPECT_EQ(cluster.node(0)->catalog()->Find(catalog::kRoot, "copy")->tag, "fast");
  EXPECT_THAT(std::string(disk().Files()["backups/b/manifest"]), Not(HasSubstr("SCRAM")));

  sim::Cluster fresh(1, /*seed=*/2);
  CarryBackup(disk(), fresh.host(0).disk());
  Must(fresh.Sql(0, "CREATE USER bob"));
  EXPECT_THAT(Must(fresh.Sql(0, "RESTORE DATABASE main FROM 'b'")).response.warnings,
              ElementsAre(HasSubstr("no node has the tag \"fast\""), HasSubstr(": ann, clerks")));
  Must(fresh.Sql(0, "GRANT USAGE ON SCHEMA public TO bob"));
  EXPECT_EQ(fresh.Query(0, "SET ROLE bob; SELECT count(*) FROM days"), "100");
  // These rights came from ann, and the view would now read as the administrator.
  for (const char* sql : {"INSERT INTO days VALUES ('2024-01-01', 0)", "TABLE late"})
    EXPECT_THAT(fresh.Query(0, fmt::format("SET ROLE bob; {}", sql)), StartsWith("ERROR 42501"));
}

TEST_F(BackupTest, TakesOneDatabaseOutOfAClusterAndLeavesOutTemporaryTables) {
  Run("CREATE DATABASE other; INSERT INTO t VALUES (0)");
  Must(cluster.Sql(0, "CREATE TEMPORARY TABLE scratch AS SELECT 1"));
  EXPECT_THAT(cluster.Query(0, "BACKUP CLUSTER TO 'b'"), testing::ContainsRegex(R"(\|1\|1\|)"));
  EXPECT_THAT(cluster.Query(0, kRestoreCopy), HasSubstr("has no database \"copy\""));
  Run("RESTORE DATABASE main AS copy FROM 'b'");
  EXPECT_EQ(TotalsIn("copy"), TotalsOf(1));
  Run("DROP DATABASE other");
  Run("RESTORE DATABASE other FROM 'b'");
  EXPECT_THAT(TotalsIn("other"), StartsWith("ERROR 42P01"));
}

TEST_F(BackupTest, RefusesWhatMakesNoSenseAndChangesNothing) {
  InsertEach(0, 1);
  Run("CREATE DATABASE other");
  EXPECT_EQ(cluster.Query(0, "SHOW BACKUPS"), "");
  for (const char* name :
       {"''", "NULL", "'..'", "'../b'", "'/tmp/b'", "'a/b'", "'.b'", "'a b'", "repeat('a', 129)"}) {
    for (const char* verb : {"BACKUP CLUSTER TO", "RESTORE CLUSTER FROM", "VERIFY BACKUP"})
      EXPECT_EQ(CodeOf(cluster.Sql(0, fmt::format("{} {}", verb, name))), "42602") << name;
  }
  EXPECT_THAT(BackupFiles(disk()), ElementsAre());
  Run("BACKUP DATABASE main TO lower('B')");
  const std::map<std::string, std::string> codes = {
      {"BACKUP DATABASE nowhere TO 'c'", "3D000"},
      {"BACKUP DATABASE other TO 'b'", "42710"},
      {"BACKUP CLUSTER TO 'b'", "42710"},
      {"BACKUP TABLE t TO 'c'", "42601"},
      {"RESTORE DATABASE main FROM 'b'", "42P04"},
      {"RESTORE DATABASE copy FROM 'c'", "42704"},
      {"RESTORE DATABASE other AS copy FROM 'b'", "3D000"},
      {"RESTORE CLUSTER FROM 'b'", "42809"},
      {"BEGIN READ ONLY; RESTORE DATABASE copy FROM 'b'; COMMIT", "25006"},
      {"SELECT 1; RESTORE DATABASE copy FROM 'b'", "25001"}};
  for (const auto& [sql, code] : codes) EXPECT_EQ(CodeOf(cluster.Sql(0, sql)), code) << sql;
  EXPECT_THAT(cluster.Query(0, "SHOW BACKUPS"), testing::MatchesRegex(R"(b\|main\|.*\|complete)"));
  EXPECT_EQ(RestoredTotals(), TotalsOf(1));
}

TEST_F(BackupTest, ARestoreThatIsRetriedUnderItsLabelHappensOnce) {
  InsertEach(0, 1);
  Run(kBackUp);
  EXPECT_FALSE(Must(cluster.Sql(0, kRestoreCopy, {.label = "once"})).response.duplicate);
  EXPECT_TRUE(Must(cluster.Sql(0, kRestoreCopy, {.label = "once"})).response.duplicate);
}

TEST_F(BackupTest, CopiesOnlyWhatIsNewAndKeepsOnlyWhatIsListed) {
  Fill();
  const uint64_t whole = BytesCopied();
  EXPECT_GT(whole, 100'000);
  EXPECT_EQ(BytesCopied(), 0);
  Run("ALTER SYSTEM SET inline_write_bytes = '0B'");
  InsertEach(kBulk, 1);
  EXPECT_THAT(BytesCopied(), testing::AllOf(testing::Gt(0), testing::Lt(1000)));
  EXPECT_EQ(RestoredTotals(), TotalsOf(kBulk + 1));
  Run("TRUNCATE t");
  Run(kBackUp);
  EXPECT_THAT(BackupFiles(disk()), ElementsAre("backups/b/lock", "backups/b/manifest"));
}

TEST_F(BackupTest, IsOfOneVersionWhileOthersWriteMergeAndDrop) {
  Run("ALTER SYSTEM SET retired_part_grace = '200ms'");
  Run("ALTER SYSTEM SET history_retention = '0ms'");
  Run("CREATE TABLE doomed AS SELECT 1 AS a");
  // The node that is asked holds no replica.
  const size_t asked = Join({});
  Join({"data"});
  Run("ALTER DATABASE main SET tag = 'data'");
  ASSERT_TRUE(BecomesHealthy(cluster, 0));
  Fill();
  InsertEach(kBulk, 30);

  Background backup(cluster, asked, kBackUp);
  ASSERT_TRUE(cluster.world().RunUntil([&] { return !BackupFiles(disk(asked)).empty(); }));
  cluster.host(asked).StallDisk(3s);
  Run("DELETE FROM t WHERE id % 2 = 0; DROP TABLE doomed FORCE");
  Run("OPTIMIZE TABLE t");
  ASSERT_FALSE(backup.ended());
  Must(backup.Await());
  EXPECT_THAT(SegmentFiles(cluster, asked), ElementsAre());
  EXPECT_EQ(RestoredTotals(asked), TotalsOf(kBulk + 30));
}

TEST_F(BackupTest, NeedsOnlyOneGoodCopyOfEachPart) {
  Fill();
  cluster.world().RunFor(1s);
  cluster.host(2).End(Crash::kPowerCut);
  for (const auto& [path, bytes] : SegmentFiles(cluster, 0)) disk().FlipBit(path, bytes.size() / 2);
  Run(kBackUp);
  EXPECT_EQ(RestoredTotals(), TotalsOf(kBulk));
}

TEST_F(BackupTest, DamageToAnyFileIsRefusedAndTheNextBackupMendsIt) {
  Fill();
  Run(kBackUp);
  const auto faults = [&] {
    return Inspect(disk(), "backups", {.print = [](std::string_view) {}});
  };
  ASSERT_GE(BackupFiles(disk(), ".part").size(), 2);
  for (const std::string& path : BackupFiles(disk())) {
    const std::string good(disk().Files()[path]);
    if (path.ends_with("/lock")) continue;
    const std::function<void()> harms[] = {
        [&] { disk().FlipBit(path, 0); },
        [&] { disk().FlipBit(path, good.size() / 2); },
        [&] { disk().FlipBit(path, good.size() - 1); },
        [&] { Must(ReplaceFile(disk(), path, good.substr(0, good.size() - 1))); },
        [&] { Must(ReplaceFile(disk(), path, good + "x")); },
        [&] { Must(ReplaceFile(disk(), path, "")); },
        [&] { Must(disk().Remove(path)); }};
    for (const auto& harm : harms) {
      harm();
      const uint64_t next_id = cluster.node(0)->catalog()->next_id;
      const bool is_incomplete = !disk().Files().contains("backups/b/manifest");
      for (const char* sql : {"VERIFY BACKUP 'b'", kRestoreCopy})
        EXPECT_EQ(CodeOf(cluster.Sql(0, sql)), is_incomplete ? "42704" : "XX001") << path;
      EXPECT_EQ(cluster.node(0)->catalog()->next_id, next_id);
      EXPECT_EQ(faults(), 1);
      Run(kBackUp);
      Run("VERIFY BACKUP 'b'");
      EXPECT_EQ(faults(), 0);
    }
  }
  EXPECT_EQ(RestoredTotals(), TotalsOf(kBulk));
}

TEST_F(BackupTest, AWrongManifestWithARightChecksumIsRefused) {
  Fill();
  Run("CREATE TABLE few AS SELECT 'x' AS note, 1 AS n");
  Run(kBackUp);
  const backup::Manifest sound = Must(backup::DecodeManifest(disk().Files()["backups/b/manifest"]));
  const auto restore = [&](const backup::Manifest& wrong) {
    Must(ReplaceFile(disk(), "backups/b/manifest", backup::EncodeManifest(wrong)));
    return CodeOf(cluster.Sql(0, kRestoreCopy));
  };
  for (const auto& [id, saved] : sound.catalog.tables) {
    const auto retyped = std::make_shared<catalog::Table>(*saved);
    std::swap(retyped->columns[0].type, retyped->columns[1].type);
    backup::Manifest wrong = sound;
    wrong.catalog.SetTable(retyped);
    EXPECT_EQ(restore(wrong), "XX001") << saved->name;
  }
  backup::Manifest wrong = sound;
  wrong.catalog.access.default_grants.Set(
      {catalog::kFirstAdministrator, ObjectId{999}, catalog::Securable::kTable}, {});
  EXPECT_EQ(restore(wrong), "XX001");
  Run(kBackUp);
  EXPECT_EQ(RestoredTotals(), TotalsOf(kBulk));
}

TEST_F(BackupTest, LeavesOneOfANewerFormatAlone) {
  Run(kBackUp);
  std::string manifest(disk().Files()["backups/b/manifest"]);
  ++manifest[8];
  const uint32_t checksum = Crc32c(manifest.substr(4));
  std::memcpy(manifest.data(), &checksum, sizeof checksum);
  Must(ReplaceFile(disk(), "backups/b/manifest", manifest));
  for (const char* sql : {kBackUp, kRestoreCopy}) EXPECT_EQ(CodeOf(cluster.Sql(0, sql)), "0A000");
  EXPECT_THAT(cluster.Query(0, "SHOW BACKUPS"), testing::EndsWith("|unreadable"));
}

TEST_F(BackupTest, AFullDiskIsAnErrorThatLeavesTheEarlierBackupAndNoLitter) {
  InsertEach(0, 1);
  Run(kBackUp);
  const std::vector<std::string> files = BackupFiles(disk());
  Run("CREATE TABLE u (LIKE t)");
  for (const char* table : {"t", "u"}) Must(cluster.Load(0, table, Csv(1, kBulk)));
  cluster.world().RunFor(1s);
  disk().SetFreeBytes(SegmentFiles(cluster, 0).begin()->second.size() * 3 / 2);
  EXPECT_THAT(cluster.Query(0, kBackUp), StartsWith("ERROR 53100: backup \"b\": could not write"));
  EXPECT_EQ(BackupFiles(disk()), files);
  disk().Heal();
  EXPECT_EQ(RestoredTotals(), TotalsOf(1));
  EXPECT_EQ(cluster.Query(0, "SELECT count(*) FROM system.events WHERE kind = 'backup_failed'"),
            "1");
}

TEST_F(BackupTest, AFailedSyncIsAnError) {
  Run("ALTER SYSTEM SET inline_write_bytes = '0B'");

  InsertEach(0, 1);
  for (const char* file : {"backups/b/parts/", "backups/b/manifest"}) {
    disk().FailNextSync(file);
    EXPECT_EQ(CodeOf(cluster.Sql(0, kBackUp)), "58030");
    EXPECT_THAT(cluster.Query(0, "SHOW BACKUPS"), testing::EndsWith("|incomplete"));
  }
}

TEST_F(BackupTest, ShowsAmongTheQueriesAndCanBeCancelled) {
  Fill();
  for (const char* sql : {kBackUp, kRestoreCopy}) {
    cluster.host(0).StallDisk(500ms);
    Background running(cluster, 0, sql);
    cluster.world().RunFor(50ms);
    const sim::Answer listed = Must(cluster.Sql(
        1, "SELECT query_id FROM system.queries WHERE state = 'running' AND query LIKE '% ''b'''"));
    cluster.host(0).StallDisk(500ms);  // The list had to wait for the disk too.
    Run(fmt::format("CANCEL QUERY '{}'", listed.rows.at(0).at(0)), 1);
    EXPECT_EQ(CodeOf(running.Await()), "57014");
    EXPECT_THAT(cluster.Query(0, "SHOW BACKUPS"),
                testing::EndsWith(sql == kBackUp ? "|incomplete" : "|complete"));
    EXPECT_THAT(TotalsIn("copy"), StartsWith("ERROR 3D000"));
    Run(sql);
  }
}

TEST_F(BackupTest, OfTwoAtOnceUnderOneNameOneIsRefused) {
  Fill();
  for (const char* sql : {kBackUp, kRestoreCopy}) {
    Background first(cluster, 0, sql);
    Background second(cluster, 0, sql);
    EXPECT_NE(first.Await().ok(), second.Await().ok()) << sql;
  }
  EXPECT_EQ(TotalsIn("copy"), TotalsOf(kBulk));
}

TEST_F(BackupTest, ARestoreStartsAgainIfItsBackupIsReplaced) {
  Run("ALTER SYSTEM SET inline_write_bytes = '0B'");
  std::set<bool> got_the_later;
  for (Duration lead = 0ms; lead < 12ms; lead += 1ms) {
    Run("TRUNCATE t; INSERT INTO t VALUES (0)");
    Run(kBackUp);
    Run("TRUNCATE t; INSERT INTO t VALUES (0), (1)");
    Background backup(cluster, 0, kBackUp);
    cluster.world().RunFor(lead / 4);
    const std::string totals = RestoredTotals();
    EXPECT_THAT(totals, testing::AnyOf(TotalsOf(1), TotalsOf(2)));
    got_the_later.insert(totals == TotalsOf(2));
    Must(backup.Await());
  }
  EXPECT_TRUE(got_the_later.contains(true));
}

// Ends the node one disk operation later every third round, until the statement gets through.
void CrashEachBackup(bool has_earlier) {
  sim::Cluster cluster(1);
  const auto run = [&](const std::string& sql) { Must(cluster.Sql(0, sql)); };
  const auto restart = [&](Crash crash) {
    Must(cluster.Restart(0, crash));
    Must(cluster.WaitUntilReady());
  };
  run("ALTER SYSTEM SET inline_write_bytes = '0B'");
  run("CREATE TABLE t (a int) DISTRIBUTED BY (a) WITH (tablets = 3)");
  const std::string earlier = has_earlier ? "10|55" : "42704";
  std::set<std::string> outcomes;
  bool acknowledged = false;
  for (int round = 0; round < 400 && !acknowledged; ++round) {
    const std::string back_up = fmt::format("BACKUP DATABASE main TO 'b{}'", round);
    run("TRUNCATE t; INSERT INTO t SELECT generate_series(1, 10)");
    if (has_earlier) run(back_up);
    run("TRUNCATE t; INSERT INTO t SELECT generate_series(1, 20)");
    cluster.host(0).EndAtDiskOperation(round / 3, round % 3 == 0 ? Crash::kKill : Crash::kPowerCut);
    acknowledged = cluster.Sql(0, back_up).ok();
    // What a killed process left unsynced is still there to lose, also after the next has used it.
    if (!acknowledged && round % 3 == 0) {
      restart(Crash::kKill);
      cluster.host(0).EndAtDiskOperation(cluster.world().random().Below(12), Crash::kPowerCut);
      (void)cluster.Sql(0, back_up);
    }
    restart(Crash::kPowerCut);

    std::string found =
        CodeOf(cluster.Sql(0, fmt::format("RESTORE DATABASE copy FROM 'b{}'", round)));
    if (found == "ok") {
      found = cluster.Query(0, "SELECT count(*), sum(a) FROM t", In("copy"));
      run("DROP DATABASE copy FORCE");
    }
    ASSERT_THAT(found, testing::AnyOf(acknowledged ? "20|210" : earlier, "20|210")) << round;
    if (!acknowledged) outcomes.insert(found);
  }
  EXPECT_TRUE(acknowledged);
  EXPECT_EQ(outcomes.size(), 2);
}

TEST(BackupCrash, LeavesAFirstBackupIncompleteOrWhole) { CrashEachBackup(/*has_earlier=*/false); }

TEST(BackupCrash, LeavesTheEarlierBackupOrTheNewOne) { CrashEachBackup(/*has_earlier=*/true); }

TEST_F(BackupTest, ARestoreIsWholeOrAbsentWheneverItsNodeDies) {
  Run("CREATE TABLE u AS SELECT 1 AS a");
  Fill();
  Run(kBackUp);
  std::set<std::string> outcomes;
  for (uint64_t operations = 0; operations < 200; ++operations) {
    cluster.host(0).EndAtDiskOperation(operations, Crash::kPowerCut);
    const bool acknowledged = cluster.Sql(0, kRestoreCopy).ok();
    Must(cluster.Restart(0, Crash::kPowerCut));
    Must(cluster.WaitUntilReady());
    const std::string found = cluster.Query(
        1, "SELECT count(*), count(DISTINCT id), max(id) FROM t, u WHERE a = 1", In("copy"));
    outcomes.insert(found.substr(0, found.find(':')));
    if (found == TotalsOf(kBulk)) Run("DROP DATABASE copy FORCE", 1);
    if (!acknowledged) continue;
    EXPECT_EQ(found, TotalsOf(kBulk));
    break;
  }
  EXPECT_THAT(outcomes, ElementsAre(TotalsOf(kBulk), "ERROR 3D000"));
  // Nothing stays of the attempts.
  cluster.world().RunFor(30s);
  EXPECT_EQ(SegmentFiles(cluster, 1).size(), SegmentFiles(cluster, 2).size());
  size_t listed = 0;
  for (const auto& [id, tablet] : cluster.node(1)->catalog()->tablets)
    listed += tablet->parts.size() - tablet->batches;
  EXPECT_EQ(SegmentFiles(cluster, 1).size(), listed);
}

}  // namespace
}  // namespace colonnade::node
