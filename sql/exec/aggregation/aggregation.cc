#include "sql/exec/aggregation/aggregation.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <ranges>

#include "sql/exec/aggregation/partition_merge.h"
#include "sql/exec/flow/stored.h"
#include "sql/exec/rows/selection.h"

namespace colonnade::sql::exec {
namespace {

// While rows seldom meet in a table, it is kept small enough for the fastest caches.
constexpr size_t kMaxLocalGroups = 1 << 18;
constexpr size_t kMaxSparseGroups = 1 << 15;
constexpr size_t kPartitions = GroupScatter::kPartitions;
// Tables smaller than this together are merged by one thread.
constexpr size_t kFewestBytesToPartition = size_t{1} << 20;

std::vector<Type> KeyTypesOf(const AggregationSpec& spec, size_t set) {
  std::vector<Type> types;
  for (const size_t key : spec.sets[set]) types.push_back(spec.key_types[key]);
  return types;
}

class GroupingSet final : public Source {
 public:
  GroupingSet(std::shared_ptr<const AggregationSpec> spec, size_t number, Environment& environment)
      : spec_(std::move(spec)),
        number_(number),
        environment_(environment),
        streams_(KeyTypesOf(*spec_, number), spec_->calls),
        charge_(environment.memory()) {}

  const std::vector<size_t>& keys() const { return spec_->sets[number_]; }
  bool has_all_keys() const {
    return !keys().empty() &&
           std::ranges::equal(keys(), std::views::iota(size_t{0}, spec_->key_types.size()));
  }

  std::unique_ptr<GroupTable> NewTable() const {
    return std::make_unique<GroupTable>(streams_.key_types(), spec_->calls, environment_.memory());
  }

  // A table may double at any time, and is copied twice as it is emptied.
  bool HasRoomFor(const GroupTable& table) const {
    return table.bytes() <= environment_.Allowance() / (4 * spec_->sets.size());
  }

  Status Partition(std::unique_ptr<GroupTable> table) {
    const PartialGroups partial = TRY(table->Export());
    table.reset();
    const size_t columns = keys().size() + 2 * spec_->calls.size() + 1;
    Held held{partial.Split(kPartitions),
              partial.EstimateBytes() + kPartitions * columns * sizeof(Vector)};
    TRY(charge_.Grow(held.bytes));
    {
      const std::lock_guard lock(mutex_);
      is_partitioned_ = true;
      held_.push_back(std::move(held));
    }
    // More than one, so that what is held shrinks when others need the memory.
    constexpr int kMostToSpill = 3;
    for (int i = 0; i < kMostToSpill && environment_.ShouldSpill(2 * charge_.bytes()); ++i) {
      TRY(SpillOldest());
    }
    return Ok();
  }

  void Keep(std::unique_ptr<GroupTable> table) {
    const std::lock_guard lock(mutex_);
    tables_.push_back(std::move(table));
  }

  // Either partitions the tables that were kept, or merges them into the result.
  std::unique_ptr<Stage> Settle() {
    size_t bytes = 0;
    for (const auto& table : tables_) bytes += table->bytes();
    const bool large = tables_.size() > 1 && !keys().empty() && bytes > kFewestBytesToPartition;
    if (large || is_partitioned_ || (!tables_.empty() && environment_.ShouldSpill(2 * bytes))) {
      return ForEach(tables_.size(), [this](size_t i) { return Partition(std::move(tables_[i])); });
    }
    return ForEach(1, [this](size_t) -> Status {
      if (tables_.empty()) tables_.push_back(NewTable());
      for (; tables_.size() > 1; tables_.pop_back()) {
        TRY(tables_[0]->Merge(TRY(tables_.back()->Export())));
      }
      FunctionContext functions = environment_.NewFunctionContext();
      whole_ = TRY(Finish({std::move(tables_[0])}, functions));
      return charge_.Grow(whole_.EstimateBytes());
    });
  }

  Result<size_t> Begin() override {
    if (!is_partitioned_) return CountMorsels(whole_.rows);
    partitions_ = scatter_ ? TRY(scatter_->Finish()) : std::vector<GroupPartition>(kPartitions);
    for (Held& held : std::exchange(held_, {})) {
      for (size_t i = 0; i < kPartitions; ++i) {
        if (held.parts[i].keys.rows > 0) partitions_[i].held.push_back(std::move(held.parts[i]));
      }
    }
    std::erase_if(partitions_, [](const GroupPartition& partition) {
      return partition.held.empty() &&
             (partition.spilled.empty() || partition.spilled[GroupStreams::kStates].empty());
    });
    return partitions_.size();
  }

  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) override {
    if (!is_partitioned_) return ReadBatch(MorselOf(whole_, morsel));
    return std::make_unique<Reader>(*this, std::move(partitions_[morsel]), functions);
  }

 private:
  struct Held {
    std::vector<PartialGroups> parts;
    size_t bytes = 0;
  };

  class Reader final : public MorselReader {
   public:
    Reader(GroupingSet& set, GroupPartition partition, FunctionContext& functions)
        : set_(set),
          functions_(functions),
          merge_(set.streams_, std::move(partition), set.last_table_groups_, set.environment_) {}

    Result<std::optional<Batch>> Next() override {
      if (output_ != nullptr) {
        if (std::optional<Batch> batch = TRY(output_->Next())) return batch;
        output_.reset();
      }
      if (merge_.done()) return std::nullopt;
      PartitionMerge::Merged merged = TRY(merge_.Step(functions_));
      if (merged.table == nullptr) return Batch();
      set_.last_table_groups_ = merged.table->size() + merged.table->size() / 16;
      Batch groups = TRY(set_.Finish(std::move(merged), functions_));
      auto charge = std::make_unique<MemoryCharge>(set_.environment_.memory());
      TRY(charge->Grow(groups.EstimateBytes()));
      output_ = ReadBatch(std::move(groups), std::move(charge));
      return Batch();
    }

   private:
    GroupingSet& set_;
    FunctionContext& functions_;
    PartitionMerge merge_;
    std::unique_ptr<MorselReader> output_;
  };

  Status SpillOldest() {
    std::unique_lock lock(mutex_);
    if (held_.empty()) return Ok();
    const Held oldest = std::move(held_.front());
    held_.pop_front();
    if (!scatter_) scatter_.emplace(streams_, 0, environment_);
    lock.unlock();
    for (const PartialGroups& part : oldest.parts) TRY(scatter_->Add(part));
    charge_.Shrink(oldest.bytes);
    return Ok();
  }

  Result<Batch> Finish(PartitionMerge::Merged merged, FunctionContext& functions) const {
    const std::unique_ptr<GroupTable> table = std::move(merged.table);
    Batch groups = spec_->yields_states
                       ? streams_.RowsOf(TRY(table->Export()), GroupStreams::kStates)
                       : TRY(table->Finish(functions));
    for (size_t call = 0; call < merged.large_results.size(); ++call) {
      if (!merged.large_results[call]) continue;
      Vector& column = groups.columns[keys().size() + call];
      column = Vector::FromValues(column.type(), {&*merged.large_results[call], 1});
    }
    Batch result{.rows = groups.rows};
    for (const Type type : spec_->key_types) {
      result.columns.push_back(Vector::Constant(Value::Null(type), groups.rows));
    }
    for (size_t i = 0; i < keys().size(); ++i) result.columns[keys()[i]] = groups.columns[i];
    result.columns.insert(result.columns.end(), groups.columns.begin() + std::ssize(keys()),
                          groups.columns.end());
    if (spec_->yields_set_number) {
      result.columns.push_back(Vector::Constant(Value::Integer(number_), groups.rows));
    }
    return result;
  }

  const std::shared_ptr<const AggregationSpec> spec_;
  const size_t number_;
  Environment& environment_;
  const GroupStreams streams_;
  MemoryCharge charge_;
  Batch whole_;
  std::vector<GroupPartition> partitions_;
  std::atomic<size_t> last_table_groups_ = 0;

  std::mutex mutex_;  // Guards the rest while rows come in.
  std::vector<std::unique_ptr<GroupTable>> tables_;
  bool is_partitioned_ = false;
  std::deque<Held> held_;  // The oldest first.
  std::optional<GroupScatter> scatter_;
};

using GroupingSets = std::vector<std::shared_ptr<GroupingSet>>;

// One worker's table for one grouping set.
class Share {
 public:
  explicit Share(GroupingSet& set) : set_(set) {}

  Status Add(const Batch& batch) {
    TRY(Table().Add(PickColumns(batch, set_.keys()).columns, batch));
    return Took(batch.rows);
  }
  // Of groups by all the keys.
  Status Merge(PartialGroups finer) {
    finer.keys = PickColumns(finer.keys, set_.keys());
    TRY(Table().Merge(finer));
    return Took(finer.keys.rows);
  }
  void Finish() {
    if (table_ != nullptr) set_.Keep(std::move(table_));
  }

 private:
  GroupTable& Table() {
    if (table_ == nullptr) {
      table_ = set_.NewTable();
      table_->MakeRoom(expected_groups_);
      rows_ = 0;
    }
    return *table_;
  }

  Status Took(size_t rows) {
    rows_ += rows;
    const bool has_room = set_.HasRoomFor(*table_);
    if (has_room && table_->size() + kBatchRows <= max_groups_) return Ok();
    max_groups_ = rows_ < 2 * table_->size() ? kMaxSparseGroups : kMaxLocalGroups;
    expected_groups_ = has_room ? max_groups_ : 0;
    return set_.Partition(std::move(table_));
  }

  GroupingSet& set_;
  std::unique_ptr<GroupTable> table_;
  size_t rows_ = 0;
  size_t max_groups_ = kMaxLocalGroups;
  size_t expected_groups_ = 0;
};

// With ROLLUP and CUBE, rows are grouped once by all the keys, and the sets are made of those
// groups.
class LocalGroups final : public Sink::Local {
 public:
  LocalGroups(const GroupingSets& sets, bool keeps_order) {
    for (const auto& set : sets) {
      shares_.emplace_back(*set);
      if (sets.size() > 2 && !keeps_order && set->has_all_keys()) finest_ = set.get();
    }
  }

  Status Consume(Batch batch, uint64_t /*morsel*/) override {
    if (finest_ == nullptr) {
      for (Share& share : shares_) TRY(share.Add(batch));
      return Ok();
    }
    if (fine_groups_ == nullptr) fine_groups_ = finest_->NewTable();
    TRY(fine_groups_->Add(PickColumns(batch, finest_->keys()).columns, batch));
    const bool is_small = fine_groups_->size() < kMaxSparseGroups;
    return is_small && finest_->HasRoomFor(*fine_groups_) ? Ok() : RollUp();
  }

  Status Finish() override {
    if (fine_groups_ != nullptr) TRY(RollUp());
    for (Share& share : shares_) share.Finish();
    return Ok();
  }

 private:
  Status RollUp() {
    const PartialGroups partial = TRY(std::exchange(fine_groups_, nullptr)->Export());
    for (Share& share : shares_) TRY(share.Merge(partial));
    return Ok();
  }

  std::vector<Share> shares_;
  GroupingSet* finest_ = nullptr;
  std::unique_ptr<GroupTable> fine_groups_;
};

class AggregationSink final : public Sink {
 public:
  AggregationSink(GroupingSets sets, bool keeps_order)
      : sets_(std::move(sets)), keeps_order_(keeps_order) {}

  std::unique_ptr<Local> NewLocal() override {
    return std::make_unique<LocalGroups>(sets_, keeps_order_);
  }
  bool wants_one_worker() const override { return keeps_order_; }
  Result<Stages> Finalize() override {
    Stages stages;
    for (const auto& set : sets_) stages.push_back(set->Settle());
    return stages;
  }

 private:
  const GroupingSets sets_;
  const bool keeps_order_;
};

// As in string_agg over a sorted subquery.
bool DependsOnInputOrder(const AggregateCall& call) {
  return aggregate::ImplementationOf(*call.function).depends_on_order && call.orders.empty() &&
         !call.distinct;
}

}  // namespace

Aggregation MakeAggregation(AggregationSpec spec, Environment& environment) {
  const auto shared = std::make_shared<const AggregationSpec>(std::move(spec));
  GroupingSets sets;
  for (size_t number = 0; number < shared->sets.size(); ++number) {
    sets.push_back(std::make_shared<GroupingSet>(shared, number, environment));
  }
  const bool keeps_order = std::ranges::any_of(shared->calls, DependsOnInputOrder);
  return {std::make_shared<AggregationSink>(sets, keeps_order), {sets.begin(), sets.end()}};
}

}  // namespace colonnade::sql::exec
