#include "sql/exec/aggregation/call.h"

#include <algorithm>

#include "sql/exec/hash/key_table.h"
#include "sql/exec/rows/row_store.h"
#include "sql/exec/rows/selection.h"
#include "sql/exec/sort/order.h"

namespace colonnade::sql::exec {
namespace {

using aggregate::Accumulator;
using aggregate::PartialStates;

// Keeps each row behind the number of its group.
class CollectedRows final : public Accumulator {
 public:
  CollectedRows(const AggregateCall& call, MemoryAccount& result_memory)
      : call_(call), result_memory_(result_memory), types_{TypeId::kInteger} {
    types_.insert(types_.end(), call.input_types.begin(), call.input_types.end());
    if (call.distinct) distinct_.emplace(types_);
  }

  void Resize(size_t groups) override { groups_ = groups; }

  Status Update(const Batch& inputs, const uint32_t* groups) override {
    const size_t bytes = inputs.rows * sizeof(uint32_t);
    Batch rows = inputs;
    rows.columns.insert(
        rows.columns.begin(),
        Vector::Flat(TypeId::kInteger, inputs.rows,
                     groups == nullptr
                         ? Buffer::Zeroed(bytes)
                         : Buffer::Copy({reinterpret_cast<const char*>(groups), bytes})));
    if (distinct_) {
      numbers_.resize(rows.rows);
      distinct_->Insert(rows.columns, rows.rows, numbers_.data());
      return CheckRowCount(distinct_->size());
    }
    pieces_.push_back(Compact(rows));
    // Finishing takes a second copy, and the sort.
    bytes_ += 2 * rows.EstimateBytes() + (call_.orders.empty() ? 0 : rows.rows * kSortBytesPerRow);
    return CheckRowCount(rows_ += rows.rows);
  }

  Status Merge(const Batch& partial, const uint32_t* groups) override {
    return Update(partial, groups);
  }
  Status Combine(std::span<const uint32_t>, std::span<const uint32_t>) override { UNREACHABLE(); }

  Result<PartialStates> Export() override {
    const Batch rows = TakeRows();
    const std::span<const uint32_t> groups = GroupsOf(rows);
    return PartialStates{ColumnRange(rows, 1, call_.inputs.size()), {groups.begin(), groups.end()}};
  }

  Result<Vector> Finish(size_t /*first_group*/, FunctionContext& context) override {
    const Batch rows = TakeRows();
    const Batch arguments = ColumnRange(rows, 1, call_.inputs.size() - call_.orders.size());
    const BoundFunction& function = *call_.function;
    if (const std::unique_ptr<Accumulator> inner = aggregate::MakeAccumulator(function)) {
      inner->Resize(groups_);
      if (rows.rows > 0) TRY(inner->Update(arguments, GroupsOf(rows).data()));
      return inner->Finish(0, context);
    }
    Buckets buckets = Buckets::Of(GroupsOf(rows), groups_);
    if (!call_.orders.empty() || call_.distinct) buckets.rows = Sorted(rows, arguments);
    std::vector<aggregate::RowSpan> spans(groups_);
    for (size_t i = 0; i < groups_; ++i) spans[i] = {buckets.starts[i], buckets.starts[i + 1]};
    return aggregate::ImplementationOf(function).reduce(
        {arguments.Gather(buckets.rows), spans, function.result_type, context, result_memory_});
  }

  size_t bytes() const override { return distinct_ ? distinct_->bytes() : bytes_; }

 private:
  static std::span<const uint32_t> GroupsOf(const Batch& rows) {
    return {rows.columns[0].values<uint32_t>(), rows.rows};
  }

  Batch TakeRows() {
    if (distinct_) return std::exchange(distinct_, std::nullopt)->keys();
    return pieces_.empty() ? EmptyBatch(types_) : Concatenate(std::exchange(pieces_, {}));
  }

  // By group and ORDER BY. Distinct values come sorted, as they do in PostgreSQL.
  std::vector<uint32_t> Sorted(const Batch& rows, const Batch& arguments) const {
    std::vector<Vector> keys = {rows.columns[0]};
    std::vector<KeyOrder> orders = {KeyOrder()};
    keys.insert(keys.end(), rows.columns.end() - std::ssize(call_.orders), rows.columns.end());
    orders.insert(orders.end(), call_.orders.begin(), call_.orders.end());
    if (call_.distinct) keys.insert(keys.end(), arguments.columns.begin(), arguments.columns.end());
    orders.resize(keys.size());
    return SortedOrder(keys, orders, rows.rows);
  }

  const AggregateCall& call_;
  MemoryAccount& result_memory_;
  std::vector<Type> types_;
  size_t groups_ = 0;
  std::optional<KeyTable> distinct_;
  std::vector<uint32_t> numbers_;
  std::vector<Batch> pieces_;
  uint64_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<Accumulator> MakeAccumulator(const AggregateCall& call,
                                             MemoryAccount& result_memory) {
  std::unique_ptr<Accumulator> plain = aggregate::MakeAccumulator(*call.function);
  if (plain != nullptr && !call.distinct) return plain;
  return std::make_unique<CollectedRows>(call, result_memory);
}

}  // namespace colonnade::sql::exec
