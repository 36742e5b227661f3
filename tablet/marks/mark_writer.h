#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "base/ids.h"
#include "base/vector/batch.h"
#include "catalog/catalog.h"
#include "tablet/marks/marks.h"
#include "tablet/table_writer.h"

namespace colonnade::tablet {

// Turns the addresses of rows into the marks parts that delete them, in bounded memory. Safe from
// any thread.
//
// A mark on one of the transaction's own rows counts back from its own part. So the parts must be
// added to `overlay` in the order in which they are handed over, before any other part is.
class MarkWriter {
 public:
  // `overlay` is the transaction's `snapshot` with its parts so far. `on_part` is called inside
  // Append and Finish, one call at a time, and must not call back. If `stored_version` is not zero,
  // the marks have it instead of their commit's, as a rewrite needs.
  MarkWriter(catalog::Catalog snapshot, catalog::Catalog overlay, TableWriter::PartHandler on_part,
             Version stored_version = 0);

  // The columns are kTabletColumn, kRowIdColumn and, for an update, kChangeColumn. Each row is live
  // in the overlay, and comes only once.
  void Append(const Batch& rows);
  // Hands over the rest, after the last Append has returned.
  void Finish();

 private:
  struct TabletMarks {
    std::vector<Mark> pending;
    uint64_t handed_over = 0;
  };

  void HandOver(TabletId tablet, TabletMarks& marks);

  const catalog::Catalog snapshot_;
  const catalog::Catalog overlay_;
  const TableWriter::PartHandler on_part_;
  const Version stored_version_;

  std::mutex mutex_;  // Guards all below.
  std::map<TabletId, TabletMarks> tablets_;
  size_t pending_ = 0;
};

}  // namespace colonnade::tablet
