#include "tablet/store/segment_files.h"

#include <cinttypes>
#include <cstdio>

namespace colonnade::tablet {
namespace {

constexpr char kDirectory[] = "segments";

}  // namespace

std::string SegmentPath(TabletId tablet, catalog::PartId part) {
  return fmt::format("{}/{}_{}.seg", kDirectory, Raw(tablet), part.ToString());
}

Result<std::vector<std::pair<TabletId, catalog::PartId>>> RecoverSegmentFiles(Disk& disk) {
  TRY(disk.MakeDirectory(kDirectory));
  std::vector<std::pair<TabletId, catalog::PartId>> found;
  for (const std::string& name : TRY(disk.List(kDirectory))) {
    const std::string path = fmt::format("{}/{}", kDirectory, name);
    uint64_t tablet = 0;
    uint64_t writer = 0;
    catalog::PartId part;
    std::sscanf(name.c_str(), "%" SCNu64 "_%" SCNu64 "-%" SCNu64 "-%" SCNu32, &tablet, &writer,
                &part.transaction.sequence, &part.ordinal);
    part.transaction.writer = catalog::WriterId{writer};
    if (path == SegmentPath(TabletId{tablet}, part)) {
      found.emplace_back(TabletId{tablet}, part);
    } else if (name.ends_with(kTemporarySuffix)) {
      TRY(disk.Remove(path));
    }
  }
  // A process killed just after a rename left a name that a power cut could still undo.
  TRY(disk.SyncDirectory(kDirectory));
  return found;
}

}  // namespace colonnade::tablet
