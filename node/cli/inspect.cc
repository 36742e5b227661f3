#include "node/cli/inspect.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <vector>

#include "base/runtime/posix_disk.h"
#include "catalog/image.h"
#include "node/cli/inspect_log.h"
#include "node/cluster/backup/folder.h"
#include "node/cluster/control/identity.h"
#include "node/cluster/control/image_file.h"
#include "raft/codec.h"
#include "raft/twin_file.h"
#include "tablet/segment/segment.h"

namespace colonnade::node {
namespace {

// A data directory is three deep. This only ends a loop of links.
constexpr int kMaxDepth = 8;
constexpr uint32_t kBallotFormat = 1;

class Inspector {
 public:
  Inspector(Disk& disk, const InspectOptions& options) : disk_(disk), options_(options) {}

  size_t faults() const { return faults_; }

  void Visit(const std::string& path, int depth) {
    const Result<std::vector<std::string>> names = disk_.List(path);
    if (!names.ok()) return Report(path, DescribeFile(path));
    if (IsLog(*names)) return Report(path, DescribeLog(disk_, path, *names, options_.contents));
    if (backup::Folder::IsOne(*names)) return VisitBackup(path);
    if (depth == kMaxDepth) return Report(path, "not entered: too deep");
    for (const std::string& name : *names) Visit(path == "." ? name : path + "/" + name, depth + 1);
  }

 private:
  void VisitBackup(const std::string& path) {
    const backup::Folder folder(disk_, path);
    const Result<backup::Manifest> manifest = folder.ReadManifest();
    if (!manifest.ok()) return Report(path, manifest.error());
    const size_t faults_before = faults_;
    for (const backup::ListedPart listed : backup::ListParts(manifest->catalog)) {
      if (const Status checked = folder.Check(listed); !checked.ok()) Report(path, checked.error());
    }
    if (faults_ > faults_before) return;
    const backup::Totals totals = backup::TotalsOf(manifest->catalog);
    Report(path,
           fmt::format("ok: backup of {} at version {}, {} tables, {} rows in {} bytes",
                       manifest->is_of_cluster ? "the cluster" : "database " + manifest->database(),
                       manifest->catalog.version, totals.tables, totals.rows, totals.bytes));
  }

  void Report(const std::string& path, const Result<std::string>& description) {
    if (description.ok()) return options_.print(fmt::format("{}: {}", path, *description));
    ++faults_;
    const bool damaged = description.error().code() == sqlstate::kDataCorrupted;
    options_.print(fmt::format("{}: {}: {}", path, damaged ? "DAMAGED" : "UNREADABLE",
                               description.error().message()));
  }

  Result<std::string> DescribeFile(const std::string& path) {
    const std::string name = path.substr(path.rfind('/') + 1);
    const uint64_t bytes = TRY(TRY(disk_.Open(path))->Size());
    if (name.ends_with(kTemporarySuffix))
      return "unfinished; the node removes it at its next start";
    if (name.ends_with(".seg")) return DescribeSegment(path, bytes);
    if (name.starts_with("image.")) return DescribeImage(path);
    if (path == control::kIdentityPath) return DescribeIdentity();
    if (name == "ballot") return DescribeBallot(path);
    if (IsLog({name})) return "part of a log, which is checked whole: inspect its directory";
    return "not checked: not a file that a node keeps there";
  }

  Result<std::string> DescribeSegment(const std::string& path, uint64_t bytes) {
    const auto segment = TRY(tablet::Segment::Open(disk_, path, bytes, cache_));
    TRY(segment->Verify());
    const std::string summary = fmt::format("ok: {} rows in {} bytes", segment->rows(), bytes);
    return options_.contents ? summary + "\n" + TRY(segment->Describe()) : summary;
  }

  Result<std::string> DescribeImage(const std::string& path) {
    const Buffer bytes = TRY(ReadWholeFile(disk_, path));
    const control::Image image = TRY(control::DecodeImageFile(bytes.view()));
    const catalog::Catalog& catalog = image.state.catalog;
    const std::string summary =
        fmt::format("ok: version {}, term {}, {} members, {} tables, {} tablets, hash {:08x}",
                    catalog.version, image.state.snapshot.position.term, catalog.members.size(),
                    catalog.tables.size(), catalog.tablets.size(), image.digest.hash);
    if (!options_.contents) return summary;
    return summary + "\n" + TRY(catalog::DescribeImage(TRY(control::CatalogBytesOf(bytes.view()))));
  }

  Result<std::string> DescribeIdentity() {
    const control::Identity identity = TRY(control::ReadIdentity(disk_));
    return fmt::format("ok: {}node {:016x} of cluster {:016x}, last at {}",
                       identity.is_copy ? "a copy of " : "", Raw(identity.node),
                       Raw(identity.cluster), identity.address);
  }

  Result<std::string> DescribeBallot(const std::string& path) {
    const raft::TwinFile file = TRY(raft::TwinFile::Open(disk_, path, kBallotFormat));
    const raft::Ballot ballot = TRY(raft::DecodeBallot(file.value()));
    if (ballot.vote == raft::kNobody) return fmt::format("ok: term {}, no vote", ballot.term);
    return fmt::format("ok: term {}, voted for {:016x}", ballot.term, Raw(ballot.vote));
  }

  Disk& disk_;
  const InspectOptions& options_;
  tablet::ChunkCache cache_{0};
  size_t faults_ = 0;
};

}  // namespace

size_t Inspect(Disk& disk, const std::string& path, const InspectOptions& options) {
  Inspector inspector(disk, options);
  inspector.Visit(path, 0);
  return inspector.faults();
}

int RunInspect(Arguments arguments) {
  std::string path = "data";
  InspectOptions options{.print = [](std::string_view line) { fmt::print("{}\n", line); }};
  FlagParser flags(
      "node inspect",
      "Verifies every checksum in a stopped node's files and describes them. It changes "
      "nothing, and exits with 1 if it finds damage.");
  flags.Add("PATH,--data", path, "",
            "A data directory, a backup, a log's directory, an image or a segment");
  flags.Add("--contents", options.contents,
            "Also print log records, catalogs and column encodings");
  if (const std::optional<int> exit_code = flags.Parse(arguments)) return *exit_code;

  std::error_code failure;
  if (!std::filesystem::exists(path, failure)) {
    return ExitWith(kExitUsage, Error(sqlstate::kUndefinedFile, "\"{}\" does not exist", path));
  }
  const std::filesystem::path whole = std::filesystem::absolute(path, failure);
  const bool is_directory = std::filesystem::is_directory(whole, failure);
  const Result<std::unique_ptr<Disk>> disk =
      OpenPosixDiskReadOnly(is_directory ? whole : whole.parent_path());
  if (!disk.ok()) return ExitWith(kExitFailure, disk.error());
  const size_t faults = Inspect(**disk, is_directory ? "." : whole.filename(), options);
  if (faults == 0) return 0;
  std::fflush(stdout);
  return ExitWith(kExitFailure,
                  Error(sqlstate::kDataCorrupted, "{} damaged or unreadable", faults));
}

}  // namespace colonnade::node
