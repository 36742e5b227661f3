#include "test/formats/sample.h"

#include <fmt/ranges.h>

#include <cstdlib>
#include <fstream>
#include <string_view>
#include <vector>

#include "base/scram.h"
#include "node/cluster/data/data_plane.h"
#include "node/cluster/services.h"
#include "test/cluster/cluster_fixture.h"
#include "test/support/files.h"
#include "test/support/scratch_directory.h"

namespace colonnade::test {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> RequestsIn(const fs::path& path) {
  std::vector<std::string> requests;
  for (const Paragraph& paragraph : ReadParagraphs(path))
    requests.push_back(fmt::format("{}", fmt::join(paragraph.lines, "\n")));
  return requests;
}

void Tar(const std::string& arguments) { CHECK(std::system(("tar " + arguments).c_str()) == 0); }

// One node joins and leaves in good order, and another dies with the only copy of a tablet.
void ChangeMembers(sim::Cluster& cluster) {
  const auto run = [&](const std::string& sql) { return Must(cluster.Sql(0, sql)).Text(); };
  for (int i = 0; i < 2; ++i) {
    const size_t observer = cluster.AddMachine();
    cluster.options(observer).observer = true;
    Must(cluster.Start(observer));
    Must(cluster.WaitUntilReady());
  }
  run("CREATE TABLE survivors (id int) DISTRIBUTED BY (id) WITH (tablets = 3, replicas = 1);"
      "INSERT INTO survivors SELECT generate_series(1, 30)");
  const std::string lost = run("SELECT tablet_id FROM system.replicas WHERE node = 'n2:7400'");
  cluster.host(2).End(sim::Crash::kPowerCut);
  ASSERT_TRUE(cluster.world().RunUntil(
      [&] { return cluster.node(0)->catalog()->writers.size() == 2; }, 10min));
  run("ALTER SYSTEM DROP NODE 'n2:7400'");
  run("ALTER SYSTEM ACCEPT LOSS OF TABLET " + lost);
  ASSERT_TRUE(node::BecomesHealthy(cluster, 0));
  run("ALTER SYSTEM DECOMMISSION NODE 'n1:7400'");
  ASSERT_TRUE(node::Becomes(cluster, 0, "SELECT count(*) FROM system.nodes", "1"));
  cluster.host(1).End(sim::Crash::kKill);
}

void SetFirstPassword(sim::Cluster& cluster) {
  catalog::pb::Commit record;
  record.add_changes()->mutable_access()->set_first_password(ScramVerifier::Of("first").ToString());
  node::Committer& committer = cluster.node(0)->services().data->committer;
  Must(cluster.world().Await(committer.CommitAlone(record, node::Patience(cluster.host(0)))));
}

// Logs a record for each way in which Apply rejects one. Each would use up ids if it were accepted,
// and the catalog keeps the outcomes for as long as the tickets live.
std::vector<node::Committer::Ticket> LogRejectedCommits(sim::Cluster& cluster) {
  std::vector<catalog::pb::Commit> records(3);
  for (catalog::pb::Commit& record : records) record.add_changes()->set_reserve_ids(1);
  records[0].set_bound_at(1);
  catalog::pb::Guard& stale = *records[1].add_guards();
  stale.set_table(Raw(cluster.node(0)->catalog()->tables.begin()->first));
  stale.set_read_all(true);
  records[2].add_changes()->mutable_drop_object()->set_id(UINT32_MAX);

  node::Committer& committer = cluster.node(0)->services().data->committer;
  const node::Patience patience(cluster.host(0));
  std::vector<node::Committer::Ticket> tickets;
  for (const catalog::pb::Commit& record : records) {
    tickets.push_back(Must(cluster.world().Await(committer.Begin(patience))));
    EXPECT_TRUE(
        Must(cluster.world().Await(committer.Commit(tickets.back(), record, patience))).rejection);
  }
  return tickets;
}

void WriteTo(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace

void WriteSample(const fs::path& archive) {
  sim::Cluster cluster(1);
  const auto run = [&](const std::string& sql) {
    SCOPED_TRACE(sql);
    return Must(cluster.Sql(0, sql)).Text();
  };
  run("ALTER SYSTEM SET history_retention = '0ms'");
  ChangeMembers(cluster);
  SetFirstPassword(cluster);
  run("ALTER SYSTEM SET history_retention = '3650d'");
  run("ALTER SYSTEM SET label_retention = '365d'");
  run("ALTER SYSTEM SET flush_after = '1d'");
  Must(cluster.Sql(0, kLabelledWrite, {.label = kSampleLabel}));
  {
    const std::vector<node::Committer::Ticket> unsettled = LogRejectedCommits(cluster);
    for (const std::string& sql : RequestsIn("test/formats/write.sql")) run(sql);
  }
  run("BACKUP CLUSTER TO 'sample'");
  // The answers are read from what was stored, so make sure that this is what was meant.
  EXPECT_EQ(run("SELECT * FROM types WHERE id > 0 ORDER BY id"), run("TABLE every_type"));

  const ScratchDirectory directory;
  const fs::path root = directory.path();
  // As a kill would leave them, and before the questions, some of which write.
  for (const auto& [path, bytes] : cluster.host(0).disk().Files()) WriteTo(root / path, bytes);
  const std::string first_version = run("SELECT min(_version) FROM changed");
  int number = 0;
  for (std::string sql : RequestsIn("test/formats/questions.sql")) {
    constexpr std::string_view kVariable = "$first_version";
    if (const size_t at = sql.find(kVariable); at != std::string::npos)
      sql.replace(at, kVariable.size(), first_version);
    const std::string answer = Ask(cluster, sql);
    EXPECT_EQ(answer.starts_with("ERROR"), sql.starts_with("-- Refused")) << sql << "\n" << answer;
    WriteTo(root / fmt::format("answers/{:03}", ++number), sql + kBeforeAnswer + answer);
  }
  Tar(fmt::format("--sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -czf '{}' -C '{}' .",
                  archive.string(), root.string()));
}

std::string Ask(sim::Cluster& cluster, const std::string& sql) {
  const Result<sim::Answer> answer = cluster.Sql(0, sql);
  return answer.ok() ? answer->Text() : "ERROR " + CodeOf(answer);
}

void UnpackSample(const fs::path& archive, sim::SimDisk& disk, const std::string& prefix) {
  const ScratchDirectory directory;
  Tar(fmt::format("-xzmf '{}' -C '{}'", archive.string(), directory.path()));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(directory.path())) {
    const std::string path = entry.path().lexically_relative(directory.path());
    if (!path.starts_with(prefix)) continue;
    Must(entry.is_directory() ? disk.MakeDirectory(path)
                              : ReplaceFile(disk, path, ReadFile(entry.path())));
  }
}

}  // namespace colonnade::test
