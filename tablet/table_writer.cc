#include "tablet/table_writer.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "tablet/pending_rows.h"
#include "tablet/routing.h"
#include "tablet/row_order.h"
#include "tablet/segment/segment_builder.h"
#include "tablet/table_snapshot.h"

// Rows wait in one queue. The thread that finds enough of them takes them out, and routes, sorts
// and encodes them without the lock. Its row groups then join the tablets' open segments.
namespace colonnade::tablet {
namespace {

constexpr size_t kSegmentBytes = size_t{8} << 20;
constexpr size_t kSegmentRows = size_t{1} << 20;
constexpr size_t kMaxOpenSegmentBytes = size_t{64} << 20;  // Of all tablets together.
static_assert(kSegmentBytes + std::max(kMaxRowBytes, kMaxRowGroupBytes) < kMaxPartBytes);

// Rows that are spread over tablets, or sorted, make better row groups in larger amounts.
PendingRows::Amount AmountToEncode(const catalog::Table& table, size_t memory_limit) {
  const bool is_partitioned = table.partitioning.method != catalog::PartitionMethod::kNone;
  const size_t spread = is_partitioned                   ? 16
                        : table.distribution_key.empty() ? 1
                                                         : table.partitions[0].tablets.size();
  const size_t groups = std::min<size_t>(spread * (table.sort_key.empty() ? 1 : 8), 16);
  return {.rows = groups * kRowGroupRows,
          .bytes = std::min(std::min<size_t>(groups, 3) * (16 << 20), memory_limit / 32)};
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
  State(std::shared_ptr<const catalog::Table> table, uint64_t first_tablet, PartHandler on_part,
        WriteOptions options)
      : schema_(SegmentSchema::Of(*table, options.hidden_columns)),
        column_ids_(schema_.column_ids()),
        first_tablet_(first_tablet),
        on_part_(std::move(on_part)),
        on_unplaced_(std::move(options.on_unplaced)),
        memory_(MemoryAccount::kUnlimited, options.memory),
        most_open_bytes_(std::min(kMaxOpenSegmentBytes, memory_.LeastLimit() / 12)),
        pending_(AmountToEncode(*table, memory_.LeastLimit())),
        table_(std::move(table)) {}

  void AddPartitions(const catalog::Table& table) {
    const std::lock_guard lock(mutex_);
    auto wider = std::make_shared<catalog::Table>(*table_);
    wider->partitions = table.partitions;
    table_ = std::move(wider);
  }

  Status Append(Batch batch, uint64_t order) {
    CHECK(batch.columns.size() == schema_.columns.size());
    TRY(TakeOutUnplaced(batch, order));
    const size_t bytes = batch.EstimateBytes();
    if (bytes > kMaxRowBytes) TRY(CheckRowSizes(batch));
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      Vector& column = batch.columns[i];
      if (batch.rows <= kBatchRows) column = Detach(column);
      column = column.WithType(schema_.columns[i].type);
    }

    TRY(memory_.Reserve(bytes));
    std::unique_lock lock(mutex_);
    const size_t reserved = pending_.bytes() + bytes;
    pending_.Add(std::move(batch), bytes, order);
    const size_t held = pending_.bytes();
    memory_.ReserveAnyway(held - reserved);  // It also counts the vectors themselves.
    std::vector<Batch> taken = pending_.TakeIfEnough();
    if (taken.empty()) return Ok();
    const size_t taken_bytes = held - pending_.bytes();
    const uint64_t turn = next_turn_++;
    const TablePtr table = table_;
    lock.unlock();

    memory_.ReserveAnyway(taken_bytes);  // For the copies.
    std::vector<RoutedGroup> groups;
    Distribute(table, std::move(taken), [&](const Target& target, const Batch& rows) {
      for (EncodedRowGroup& group : EncodeRowGroups(schema_, rows)) {
        groups.push_back({target, std::move(group)});
      }
    });

    memory_.Release(2 * taken_bytes);
    lock.lock();
    encoded_.emplace(turn, std::move(groups));
    std::vector<Segments::node_type> full;
    while (auto next = encoded_.extract(next_turn_to_add_)) {
      ++next_turn_to_add_;
      for (RoutedGroup& routed : next.mapped()) AddToSegment(std::move(routed), full);
    }
    lock.unlock();
    for (const auto& segment : full) Emit(segment.key(), segment.mapped().builder);
    return Ok();
  }

  void Finish() {
    CHECK(encoded_.empty());
    Distribute(table_, pending_.TakeAll(), [&](const Target& target, Batch rows) {
      const TabletId tablet = TabletOf(target);
      if (!open_.contains(tablet) && rows.EstimateBytes() < kMaxBatchPartBytes) {
        return Emit(tablet, RowBatch{column_ids_, std::move(rows)});
      }
      std::vector<Segments::node_type> full;
      for (EncodedRowGroup& group : EncodeRowGroups(schema_, rows)) {
        AddToSegment({target, std::move(group)}, full);
      }
      for (const auto& segment : full) Emit(segment.key(), segment.mapped().builder);
    });
    for (const auto& [tablet, open] : std::exchange(open_, {})) Emit(tablet, open.builder);
  }

 private:
  using TablePtr = std::shared_ptr<const catalog::Table>;
  struct Target {
    // A partition is known by its first tablet, as its position may change.
    TabletId partition_key() const { return partition->tablets[0].tablet; }

    std::shared_ptr<const catalog::Partition> partition;
    std::optional<TabletId> tablet;  // Absent if any will do.
  };
  struct RoutedGroup {
    Target target;
    EncodedRowGroup group;
  };
  struct OpenSegment {
    SegmentBuilder builder;
    TabletId partition_key{};
  };
  using Segments = std::map<TabletId, OpenSegment>;

  Status TakeOutUnplaced(Batch& batch, uint64_t order) {
    std::unique_lock lock(mutex_);
    const TablePtr table = table_;
    lock.unlock();
    if (table->partitioning.method == catalog::PartitionMethod::kNone) return Ok();
    const Vector values = PickColumns(*table, {&table->partitioning.column, 1}, batch).columns[0];
    const std::vector<uint32_t> partitions = FindPartitions(*table, values);
    const auto first = std::ranges::find(partitions, kNoPartition);
    if (first == partitions.end()) return Ok();
    if (!on_unplaced_) return NoPartitionError(*table, values.Get(first - partitions.begin()));
    std::vector<uint32_t> placed;
    std::vector<uint32_t> unplaced;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      (partitions[row] == kNoPartition ? unplaced : placed).push_back(row);
    }
    on_unplaced_(batch.Gather(unplaced), order);
    batch = batch.Gather(placed);
    return Ok();
  }

  // Calls `take` with each target's rows, sorted.
  template <typename Take>
  void Distribute(const TablePtr& table, std::vector<Batch> pieces, Take take) const {
    if (pieces.empty()) return;
    const Batch rows = pieces.size() == 1 ? std::move(pieces[0]) : Concatenate(pieces);
    pieces.clear();
    const std::vector<catalog::Partition>& partitions = table->partitions;
    if (partitions.size() == 1 &&
        (table->distribution_key.empty() || partitions[0].tablets.size() == 1)) {
      return take(Target{{table, partitions.data()}}, SortRows(*table, rows));
    }
    for (const RoutedRows& routed : RouteRows(*table, column_ids_, rows)) {
      CHECK(routed.partition != kNoPartition);
      const bool is_all = routed.rows.size() == rows.rows;
      take(Target{{table, &partitions[routed.partition]}, routed.tablet},
           SortRows(*table, is_all ? rows : rows.Gather(routed.rows)));
    }
  }

  TabletId TabletOf(const Target& target) {
    if (target.tablet) return *target.tablet;
    const std::vector<catalog::TabletRange>& ranges = target.partition->tablets;
    return ranges[(first_tablet_ % ranges.size() + segments_closed_[target.partition_key()]) %
                  ranges.size()]
        .tablet;
  }

  void AddToSegment(RoutedGroup routed, std::vector<Segments::node_type>& full) {
    const TabletId tablet = TabletOf(routed.target);
    auto segment = open_.find(tablet);
    if (segment == open_.end()) {
      segment =
          open_.emplace(tablet, OpenSegment{SegmentBuilder(schema_), routed.target.partition_key()})
              .first;
    } else {
      open_bytes_.Release(segment->second.builder.bytes());
    }
    SegmentBuilder& builder = segment->second.builder;
    builder.Add(std::move(routed.group));
    open_bytes_.ReserveAnyway(builder.bytes());
    const auto close = [&](Segments::iterator closed) {
      open_bytes_.Release(closed->second.builder.bytes());
      ++segments_closed_[closed->second.partition_key];
      full.push_back(open_.extract(closed));
    };
    if (builder.bytes() >= kSegmentBytes || builder.rows() >= kSegmentRows) close(segment);
    while (open_bytes_.used() > most_open_bytes_) {
      close(std::ranges::max_element(open_, {},
                                     [](auto& open) { return open.second.builder.bytes(); }));
    }
  }

  template <typename Rows>
  void Emit(TabletId tablet, const Rows& rows) const {
    on_part_(MakePart(tablet, catalog::PartContent::kRows, rows));
  }

  const SegmentSchema schema_;
  const std::vector<ColumnId> column_ids_;
  const uint64_t first_tablet_;
  const PartHandler on_part_;
  const Callback<void(Batch, uint64_t)> on_unplaced_;
  MemoryAccount memory_;
  const size_t most_open_bytes_;

  std::mutex mutex_;  // Guards all below, until Finish.
  PendingRows pending_;
  TablePtr table_;
  // Row groups join segments in the order in which their rows left `pending_`.
  uint64_t next_turn_ = 0;
  uint64_t next_turn_to_add_ = 0;
  std::map<uint64_t, std::vector<RoutedGroup>> encoded_;
  Segments open_;
  MemoryAccount open_bytes_{MemoryAccount::kUnlimited, &memory_};
  std::map<TabletId, size_t> segments_closed_;  // By partition_key().
};

TableWriter::TableWriter(std::shared_ptr<const catalog::Table> table, uint64_t first_tablet,
                         PartHandler on_part, WriteOptions options)
    : state_(std::make_unique<State>(std::move(table), first_tablet, std::move(on_part),
                                     std::move(options))) {}

TableWriter::~TableWriter() = default;

Status TableWriter::Append(Batch rows, uint64_t order) {
  return state_->Append(std::move(rows), order);
}

void TableWriter::AddPartitions(const catalog::Table& table) { state_->AddPartitions(table); }

void TableWriter::Finish() { state_->Finish(); }

}  // namespace colonnade::tablet
