#include "test/cluster/cluster_fixture.h"

namespace colonnade::node {
namespace {

class ManyFiles : public ClusterTest {
 protected:
  static constexpr int64_t kRowsInFile = 1100;

  // Large enough to be handed to another node, in few rows.
  static std::string File(int64_t number) {
    std::string csv = "id,note\n";
    for (int64_t row = 0; row < kRowsInFile; ++row)
      csv += fmt::format("{},{:4000}\n", number * kRowsInFile + row, "x");
    return csv;
  }
  static sim::Upload Form(const std::vector<std::string>& files, const std::string& boundary) {
    sim::Upload upload{{.table = "t", .file = {.boundary = boundary}, .options = {.label = "all"}}};
    for (size_t i = 0; i < files.size(); ++i) {
      upload.file +=
          fmt::format("--{}\r\nContent-Disposition: form-data; filename=f{}\r\n\r\n{}\r\n",
                      boundary, i, files[i]);
    }
    upload.file += "--" + boundary + "--";
    upload.piece_bytes = size_t{1} << 20;
    return upload;
  }
  Result<sim::Answer> Send(size_t node, sim::Upload upload) {
    return cluster.world().Await(cluster.Send(node, std::move(upload)));
  }
  // How many ranges of part ids the table's parts come from: one for each file that was handed on.
  size_t CountWriters() {
    std::set<uint32_t> ranges;
    for (const auto& [id, tablet] : cluster.node(0)->catalog()->tablets) {
      for (const auto& [place, part] : tablet->parts) ranges.insert(part->id.ordinal >> 16);
    }
    return ranges.size();
  }
};

TEST_F(ManyFiles, OtherNodesLoadSomeAndAllCommitOnce) {
  const std::vector<std::string> files = {File(0), File(1), Csv(2 * kRowsInFile, 10)};
  EXPECT_EQ(Must(Send(0, Form(files, "one"))).response.row_count, 2 * kRowsInFile + 10);
  EXPECT_EQ(CountWriters(), 3);
  EXPECT_TRUE(Must(Send(1, Form(files, "two"))).response.duplicate);
  EXPECT_EQ(Totals(2), TotalsOf(2 * kRowsInFile + 10));
}

TEST_F(ManyFiles, ABadRowOnAnotherNodeFailsAllAndLeavesNothing) {
  const Result<sim::Answer> answer = Send(0, Form({File(0), File(1) + "x,y\n"}, "cut"));
  EXPECT_THAT(answer.error().message(), StartsWith("f1: line 1102, column \"id\""));
  EXPECT_EQ(cluster.Query(1, "SELECT count(*) FROM t"), "0");
  cluster.world().RunFor(30s);
  for (size_t node = 0; node < 3; ++node) EXPECT_TRUE(SegmentFiles(cluster, node).empty());
}

TEST_F(ManyFiles, TheFileOfANodeThatFailsIsLoadedByTheCoordinator) {
  const size_t coordinator = *cluster.Leader();
  cluster.host((coordinator + 1) % 3).End(Crash::kPowerCut);
  Must(Send(coordinator, Form({File(0), File(1)}, "cut")));
  EXPECT_EQ(Totals(coordinator), TotalsOf(2 * kRowsInFile));
}

}  // namespace
}  // namespace colonnade::node
