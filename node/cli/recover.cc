#include "node/cli/recover.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <random>
#include <utility>

#include "base/runtime/posix_disk.h"
#include "node/cluster/control/protocol.h"
#include "node/cluster/control/refounding.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {
namespace {

// The seams of a node that is not running: its stores open, and none of their background work
// starts.
class Standstill final : public Clock, public Executor, public Network {
 public:
  Instant Now() const override { return {}; }
  int64_t WallMicros() const override { return 0; }
  TimerId Schedule(Instant /*when*/, Job /*job*/) override { return 0; }
  void Cancel(TimerId /*timer*/) override {}
  void Post(Job /*job*/) override {}
  void Submit(Pool /*pool*/, Job /*job*/) override {}
  size_t compute_threads() const override { return 1; }
  void SetReceiver(Receiver* /*receiver*/) override {}
  bool Send(const std::string& /*address*/, Lane /*lane*/, Packet /*packet*/) override {
    return false;
  }
};

void DescribeCatalog(const control::Remains& remains, const RecoverOptions& options) {
  const Version version = remains.state.version();
  options.print(fmt::format("Node {} at {} has the catalog up to version {}.",
                            control::Hex(remains.identity.node), remains.identity.address,
                            version));
  options.print(remains.log_is_damaged
                    ? "Its log is damaged or missing after that. Every later write is lost."
                    : "Any later write that only other nodes know of is lost.");
  if (remains.known_committed < version) {
    options.print(fmt::format("The writes after version {} are kept, acknowledged or not.",
                              remains.known_committed));
  }
  for (const control::Seat& seat : remains.roster.seats) {
    if (seat.id() == remains.identity.node) continue;
    const bool is_kept = std::ranges::count(options.keep, seat.member.address) != 0;
    options.print(fmt::format("{} {}.", seat.member.address,
                              is_kept
                                  ? "stays a member: run `node recover --rejoin` there"
                                  : "is shut out, and can return only with an empty directory"));
  }
}

void DescribeGaps(const std::vector<control::Gap>& gaps, const RecoverOptions& options) {
  for (const control::Gap& gap : gaps) {
    options.print(fmt::format("Table {}: {} of {} rows are not on this node.", gap.table, gap.rows,
                              gap.of_rows));
  }
  if (gaps.empty()) {
    options.print("This node holds every row that its catalog lists.");
  } else if (options.discard_missing) {
    options.print("Those rows are discarded.");
  } else {
    options.print(
        "Those tables cannot be read until a kept node brings the rows; see --keep and "
        "--discard-missing.");
  }
}

Status RecoverAsFounder(Runtime runtime, const RecoverOptions& options) {
  control::Remains remains = TRY(control::ReadRemains(runtime));
  const control::Roster roster = TRY(control::NextRoster(remains, options.keep));
  const std::unique_ptr<tablet::PartStore> parts = TRY(tablet::PartStore::Recover(runtime, 0));
  const control::HoldsPart holds = [&](TabletId tablet, const catalog::Part& part) {
    return parts->Holds(tablet, part);
  };
  DescribeCatalog(remains, options);
  DescribeGaps(control::FindGaps(remains.state.catalog, holds), options);
  if (!options.confirm) return Ok();

  if (options.discard_missing) control::CloseGaps(remains.state.catalog, holds);
  TRY(control::Refound(runtime, std::move(remains), roster));
  options.print("Done. Start this node as before; others join it with --join.");
  return Ok();
}

Status RecoverAsFollower(Disk& disk, const RecoverOptions& options) {
  const control::Identity identity = TRY(control::ReadIdentity(disk));
  options.print(
      fmt::format("Node {} at {} forgets its cluster and its catalog, and keeps its rows.",
                  control::Hex(identity.node), identity.address));
  if (!options.confirm) return Ok();
  TRY(control::PrepareToRejoin(disk));
  options.print("Done. Start this node with --join and the address of the recovered one.");
  return Ok();
}

}  // namespace

Status Recover(Disk& disk, Random& random, const RecoverOptions& options) {
  if (static_cast<int>(options.rejoin) + options.discard_missing + !options.keep.empty() > 1) {
    return Error(sqlstate::kInvalidParameterValue,
                 "--rejoin, --keep and --discard-missing exclude each other");
  }
  Standstill still;
  TRY(options.rejoin ? RecoverAsFollower(disk, options)
                     : RecoverAsFounder({still, still, disk, still, random}, options));
  if (!options.confirm) {
    options.print("Nothing has been done. Copy the directory somewhere safe, then add --yes.");
  }
  return Ok();
}

int RunRecover(Arguments arguments) {
  std::string directory = "data";
  RecoverOptions options{.print = [](std::string_view line) { fmt::print("{}\n", line); }};
  FlagParser flags("node recover",
                   "Founds a new cluster from a stopped node, when most voters are gone for good.");
  flags.Add("--data", directory, "DIR", "The node's data directory");
  flags.Add("--keep", options.keep, "ADDRESS", "Other survivors, which stay members");
  flags.Add("--discard-missing", options.discard_missing, "Give up the rows that this node lacks");
  flags.Add("--rejoin", options.rejoin, "Prepare a survivor that was named in --keep");
  flags.Add("--yes", options.confirm, "Act; without it, only say what would be lost");
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;

  std::error_code ignored;
  if (!std::filesystem::is_directory(directory + "/" + control::kCatalogDirectory, ignored)) {
    return ExitWith(kExitFailure, Error(sqlstate::kUndefinedFile,
                                        "\"{}\" is not a node's data directory", directory));
  }
  const Result<std::unique_ptr<Disk>> disk = OpenPosixDisk(directory);
  std::random_device entropy;
  Random random(uint64_t{entropy()} << 32 | entropy());
  const Status done = disk.ok() ? Recover(**disk, random, options) : disk.error();
  return done.ok() ? 0 : ExitWith(kExitFailure, done.error());
}

}  // namespace colonnade::node
