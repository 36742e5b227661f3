#include "tablet/table_writer.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/checksum.h"
#include "tablet/pending_rows.h"
#include "tablet/row_batch.h"
#include "tablet/row_order.h"
#include "tablet/segment/segment_builder.h"

// Rows wait in one queue. The thread that finds enough of them takes them out, and routes, sorts
// and encodes them without the lock. Its row groups then join the tablets' open segments.
namespace colonnade::tablet {
namespace {

constexpr size_t kSegmentBytes = size_t{8} << 20;
constexpr size_t kSegmentRows = size_t{1} << 20;
constexpr size_t kMaxOpenSegmentBytes = size_t{64} << 20;  // Of all tablets together.
constexpr size_t kMaxBatchPartBytes = size_t{256} << 10;
static_assert(kSegmentBytes + std::max(kMaxRowBytes, kMaxRowGroupBytes) < kMaxPartBytes);

// Rows that are spread over tablets, or sorted, make better row groups in larger amounts.
PendingRows::Amount AmountToEncode(const catalog::Table& table) {
  const size_t spread = table.distribution_key.empty() ? 1 : table.partitions[0].tablets.size();
  const size_t groups = std::min<size_t>(spread * (table.sort_key.empty() ? 1 : 8), 16);
  return {.rows = groups * kRowGroupRows, .bytes = std::min<size_t>(groups, 3) * (16 << 20)};
}

Status CheckRowSizes(const Batch& batch) {
  for (size_t row = 0; row < batch.rows; ++row) {
    size_t bytes = 0;
    for (const Vector& column : batch.columns) {
      if (column.type().physical() != Physical::kString || column.IsNull(row)) continue;
      bytes += column.view<StringRef>()[row].size();
    }
    if (bytes > kMaxRowBytes) {
      return Error(sqlstate::kLimitExceeded, "row is too big: size {}, maximum size {}", bytes,
                   kMaxRowBytes);
    }
  }
  return Ok();
}

// A few rows from a query may keep whole row groups of their source alive, unless they are copied.
Vector Detach(const Vector& column) {
  Vector flat = column.Flatten();
  if (flat.heap() == nullptr) return flat;
  Vector copy = Vector::Allocate(flat.type(), flat.size());
  copy.set_nulls(flat.null_buffer());
  for (size_t row = 0; row < flat.size(); ++row) {
    if (!flat.IsNull(row)) copy.SetString(row, flat.values<StringRef>()[row].view());
  }
  return copy;
}

}  // namespace

class TableWriter::State {
 public:
  State(std::shared_ptr<const catalog::Table> table, uint64_t first_tablet, PartHandler on_part)
      : table_(std::move(table)),
        ranges_(table_->partitions.front().tablets),
        schema_(SegmentSchema::Of(*table_)),
        on_part_(std::move(on_part)),
        pending_(AmountToEncode(*table_)),
        current_tablet_(first_tablet % ranges_.size()) {}

  Status Append(Batch batch, uint64_t order) {
    CHECK(batch.columns.size() == schema_.columns.size());
    const size_t bytes = batch.EstimateBytes();
    if (bytes > kMaxRowBytes) TRY(CheckRowSizes(batch));
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      Vector& column = batch.columns[i];
      if (batch.rows <= kBatchRows) column = Detach(column);
      column = column.WithType(schema_.columns[i].type);
    }

    std::unique_lock lock(mutex_);
    pending_.Add(std::move(batch), bytes, order);
    std::vector<Batch> taken = pending_.TakeIfEnough();
    if (taken.empty()) return Ok();
    const uint64_t turn = next_turn_++;
    lock.unlock();

    std::vector<RoutedGroup> groups;
    Distribute(std::move(taken), [&](std::optional<size_t> tablet, const Batch& rows) {
      for (EncodedRowGroup& group : EncodeRowGroups(schema_, rows)) {
        groups.push_back({tablet, std::move(group)});
      }
    });

    lock.lock();
    encoded_.emplace(turn, std::move(groups));
    std::vector<Segments::node_type> full;
    while (auto next = encoded_.extract(next_turn_to_add_)) {
      ++next_turn_to_add_;
      for (RoutedGroup& routed : next.mapped()) AddToSegment(std::move(routed), full);
    }
    lock.unlock();
    for (const auto& segment : full) EmitSegment(segment.key(), segment.mapped());
    return Ok();
  }

  void Finish() {
    CHECK(encoded_.empty());
    Distribute(pending_.TakeAll(), [&](std::optional<size_t> tablet, Batch rows) {
      const size_t target = tablet.value_or(current_tablet_);
      if (!open_.contains(target) && rows.EstimateBytes() < kMaxBatchPartBytes) {
        return EmitBatch(target, std::move(rows));
      }
      std::vector<Segments::node_type> full;
      for (EncodedRowGroup& group : EncodeRowGroups(schema_, rows)) {
        AddToSegment({tablet, std::move(group)}, full);
      }
      for (const auto& segment : full) EmitSegment(segment.key(), segment.mapped());
    });
    for (const auto& [tablet, builder] : std::exchange(open_, {})) EmitSegment(tablet, builder);
  }

 private:
  struct RoutedGroup {
    std::optional<size_t> tablet;  // Absent if any will do.
    EncodedRowGroup group;
  };
  using Segments = std::map<size_t, SegmentBuilder>;  // By position in `ranges_`.

  // Calls `take` with each tablet's rows, sorted.
  template <typename Take>
  void Distribute(std::vector<Batch> pieces, Take take) const {
    if (pieces.empty()) return;
    Batch rows = pieces.size() == 1 ? std::move(pieces[0]) : Concatenate(pieces);
    pieces.clear();
    if (table_->distribution_key.empty() || ranges_.size() == 1) {
      return take(std::nullopt, SortRows(*table_, std::move(rows)));
    }
    for (const TabletRows& routed : RouteRows(*table_, rows)) {
      const bool is_all = routed.rows.size() == rows.rows;
      take(routed.tablet, SortRows(*table_, is_all ? rows : rows.Gather(routed.rows)));
    }
  }

  void AddToSegment(RoutedGroup routed, std::vector<Segments::node_type>& full) {
    const auto [segment, is_new] =
        open_.try_emplace(routed.tablet.value_or(current_tablet_), schema_);
    SegmentBuilder& builder = segment->second;
    if (!is_new) open_bytes_ -= builder.bytes();
    builder.Add(std::move(routed.group));
    open_bytes_ += builder.bytes();
    const auto close = [&](Segments::iterator closed) {
      open_bytes_ -= closed->second.bytes();
      full.push_back(open_.extract(closed));
      current_tablet_ = (current_tablet_ + 1) % ranges_.size();
    };
    if (builder.bytes() >= kSegmentBytes || builder.rows() >= kSegmentRows) close(segment);
    while (open_bytes_ > kMaxOpenSegmentBytes) {
      close(std::ranges::max_element(open_, {}, [](auto& open) { return open.second.bytes(); }));
    }
  }

  void EmitSegment(size_t tablet, const SegmentBuilder& builder) const {
    Emit(tablet, catalog::PartKind::kSegment, builder.rows(), builder.Finish());
  }

  void EmitBatch(size_t tablet, Batch batch) const {
    RowBatch rows = {.batch = std::move(batch)};
    for (const SegmentSchema::Column& column : schema_.columns)
      rows.column_ids.push_back(column.id);
    Emit(tablet, catalog::PartKind::kBatch, rows.batch.rows, EncodeRowBatch(rows));
  }

  void Emit(size_t tablet, catalog::PartKind kind, uint64_t rows, Buffer bytes) const {
    const uint32_t checksum = Crc32c(bytes.view());
    on_part_(NewPart{ranges_[tablet].tablet, kind, rows, std::move(bytes), checksum});
  }

  const std::shared_ptr<const catalog::Table> table_;
  const std::vector<catalog::TabletRange>& ranges_;
  const SegmentSchema schema_;
  const PartHandler on_part_;

  std::mutex mutex_;  // Guards all below, until Finish.
  PendingRows pending_;
  // Row groups join segments in the order in which their rows left `pending_`.
  uint64_t next_turn_ = 0;
  uint64_t next_turn_to_add_ = 0;
  std::map<uint64_t, std::vector<RoutedGroup>> encoded_;
  Segments open_;
  size_t open_bytes_ = 0;
  size_t current_tablet_;
};

TableWriter::TableWriter(std::shared_ptr<const catalog::Table> table, uint64_t first_tablet,
                         PartHandler on_part)
    : state_(std::make_unique<State>(std::move(table), first_tablet, std::move(on_part))) {}

TableWriter::~TableWriter() = default;

Status TableWriter::Append(Batch rows, uint64_t order) {
  return state_->Append(std::move(rows), order);
}

void TableWriter::Finish() { state_->Finish(); }

}  // namespace colonnade::tablet
