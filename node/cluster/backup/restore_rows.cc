#include "node/cluster/backup/restore_rows.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "node/cluster/backup/steps.h"
#include "node/cluster/transactions/scan_into.h"
#include "node/cluster/transactions/table_sink.h"
#include "tablet/history/versions.h"
#include "tablet/scan/part_columns.h"

namespace colonnade::node::backup {
namespace {

using TablePtr = std::shared_ptr<const catalog::Table>;

// Small tablets are read together, which keeps a small table's rows in the order of their writing.
constexpr uint64_t kGroupBytes = uint64_t{16} << 20;
constexpr size_t kMostGroupsAtOnce = 4;

// All the parts of some tablets.
struct TabletGroup {
  std::vector<ListedPart> parts;
  uint64_t bytes = 0;
};

std::vector<TabletGroup> GroupTablets(const catalog::Catalog& saved, const catalog::Table& table) {
  std::vector<TabletGroup> groups;
  for (const TabletId id : table.tablets()) {
    const catalog::Tablet& tablet = *saved.tablets.at(id);
    if (tablet.parts.empty()) continue;
    if (groups.empty() || groups.back().bytes + tablet.bytes > kGroupBytes) groups.emplace_back();
    groups.back().bytes += tablet.bytes;
    for (const auto& [place, part] : tablet.parts)
      groups.back().parts.push_back({&tablet, part.get()});
  }
  return groups;
}

Task<Status> CheckPart(const RequestContext& request, const Folder& folder, ListedPart listed) {
  CO_TRY(co_await OnDisk(request, [&] { return folder.Check(listed); }));
  NoteBytesDone(request, listed.part->bytes);
  co_return Ok();
}

Task<Status> CopyGroup(RequestContext& request, const Folder& folder, TablePtr table,
                       const TabletGroup& group, TableSink& sink) {
  tablet::ChunkCache no_cache(0);
  tablet::TableSnapshot rows =
      CO_TRY(co_await request.Compute(false, [&]() -> Result<tablet::TableSnapshot> {
        std::vector<tablet::OpenPart> open;
        open.reserve(group.parts.size());
        for (const ListedPart listed : group.parts) {
          open.push_back(TRY(folder.Open(listed, no_cache)));
          TRY(tablet::CheckStoredTypes(open.back(), *table));
        }
        return tablet::RowsAt(table, std::move(open));
      }));
  CO_TRY(co_await ScanInto(request, std::move(rows), sink));
  NoteBytesDone(request, group.bytes);
  co_return Ok();
}

}  // namespace

Task<Status> CheckParts(const RequestContext& request, const Folder& folder,
                        const catalog::Catalog& saved) {
  const std::vector<ListedPart> parts = co_await OnDisk(request, [&] { return ListParts(saved); });
  co_return co_await RunSteps(request, parts.size(), kFilesAtOnce,
                              [&](size_t i) { return CheckPart(request, folder, parts[i]); });
}

Task<Status> RestoreRows(RequestContext& request, Transaction& transaction, const Folder& folder,
                         const catalog::Catalog& saved, const NewIds& ids) {
  const size_t width = std::min(kMostGroupsAtOnce, request.runtime.executor.compute_threads());
  for (const auto& entry : saved.tables) {
    const TablePtr& table = entry.second;
    const std::vector<TabletGroup> groups = GroupTablets(saved, *table);
    if (groups.empty()) continue;
    TableSink sink(request, transaction, transaction.catalog().tables.at(ids.at(table->id)));
    const Status copied = co_await RunSteps(request, groups.size(), width, [&](size_t i) {
      return CopyGroup(request, folder, table, groups[i], sink);
    });
    CO_TRY(co_await sink.Close(copied));
  }
  co_return Ok();
}

}  // namespace colonnade::node::backup
