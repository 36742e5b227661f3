// What a large cluster costs its leader: 200 modelled nodes with 100,000 tablets lose one of their
// four zones, and the real checker and scheduler bring them back.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <set>

#include "catalog/image.h"
#include "test/support/modelled_cluster.h"

namespace colonnade {
namespace {

constexpr int kNodes = 200;
constexpr int kZones = 4;
constexpr int kTables = 250;
constexpr int kTabletsPerTable = 400;
constexpr uint64_t kTabletBytes = uint64_t{1} << 30;

// A modelled round is long enough for each node to finish the clones that it has been given.
constexpr uint64_t kBytesPerRound = 6 * kTabletBytes;

double CpuMilliseconds() { return 1000.0 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

bool HasRecovered(const catalog::Catalog& catalog) {
  for (const auto& [id, tablet] : catalog.tablets) {
    std::set<std::string> zones;
    for (const NodeId replica : tablet->replicas) zones.insert(catalog.members.at(replica).zone);
    if (zones.size() != 3 || zones.contains("0") || !tablet->retiring.empty()) return false;
  }
  return true;
}

int Run() {
  test::ModelledCluster cluster;
  std::vector<NodeId> lost;
  for (int node = 0; node < kNodes; ++node) {
    const NodeId id = cluster.AddNode(std::to_string(node % kZones));
    if (node % kZones == 0) lost.push_back(id);
  }
  for (int table = 0; table < kTables; ++table) cluster.AddTable(kTabletsPerTable, kTabletBytes);

  double start = CpuMilliseconds();
  const size_t image_bytes = catalog::EncodeImage(cluster.catalog()).size();
  fmt::print("{} nodes, {} tablets: the image has {:.1f} MB and takes {:.0f} ms\n", kNodes,
             cluster.catalog().tablets.size(), static_cast<double>(image_bytes) / 1e6,
             CpuMilliseconds() - start);
  start = CpuMilliseconds();
  const bool at_rest = tablet::MakeSchedule(cluster.catalog(), cluster.view(), 0).at_rest;
  fmt::print("a sweep of the healthy cluster takes {:.0f} ms\n", CpuMilliseconds() - start);

  uint64_t lost_bytes = 0;
  for (const NodeId node : lost) lost_bytes += cluster.BytesByNode().at(node);
  for (const NodeId node : lost) cluster.Kill(node);
  std::vector<double> rounds;
  size_t largest_commit = 0;
  for (bool resting = false; !resting && rounds.size() < 2000;) {
    start = CpuMilliseconds();
    const tablet::Schedule schedule = cluster.Step(kBytesPerRound);
    rounds.push_back(CpuMilliseconds() - start);
    size_t commit = 0;
    for (const catalog::pb::Change& change : schedule.changes) commit += change.ByteSizeLong();
    largest_commit = std::max(largest_commit, commit);
    resting = schedule.at_rest;
  }
  std::ranges::sort(rounds);
  fmt::print(
      "after losing a zone: {} rounds to plan and apply, median {:.0f} ms, longest {:.0f} ms\n",
      rounds.size(), rounds[rounds.size() / 2], rounds.back());
  fmt::print("the largest commit has {} kB, and {:.2f} times the lost bytes were copied\n",
             largest_commit / 1000,
             static_cast<double>(cluster.bytes_moved()) / static_cast<double>(lost_bytes));
  if (at_rest && HasRecovered(cluster.catalog())) return 0;
  fmt::print("FAILED: the cluster did not come to rest with every tablet in three zones\n");
  return 1;
}

}  // namespace
}  // namespace colonnade

int main() { return colonnade::Run(); }
