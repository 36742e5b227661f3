#include "sql/exec/aggregation/aggregation.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "sql/exec/aggregation/group_table.h"
#include "sql/exec/flow/stored.h"
#include "sql/exec/rows/selection.h"

namespace colonnade::sql::exec {
namespace {

// While rows seldom meet in a table, it is kept small enough for the fastest caches.
constexpr size_t kMaxLocalGroups = 1 << 18;
constexpr size_t kMaxSparseGroups = 1 << 15;
constexpr size_t kPartitions = 64;
// Tables smaller than this together are merged by one thread.
constexpr size_t kFewestBytesToPartition = size_t{1} << 20;

class GroupingSet final : public Source {
 public:
  GroupingSet(std::shared_ptr<const AggregationSpec> spec, size_t number, Environment& environment)
      : spec_(std::move(spec)),
        number_(number),
        environment_(environment),
        charge_(environment.memory()),
        result_memory_(MemoryAccount::kUnlimited, &environment.memory()) {
    for (const size_t key : keys()) key_types_.push_back(spec_->key_types[key]);
  }

  const std::vector<size_t>& keys() const { return spec_->sets[number_]; }
  bool has_all_keys() const {
    return !keys().empty() &&
           std::ranges::equal(keys(), std::views::iota(size_t{0}, spec_->key_types.size()));
  }

  std::unique_ptr<GroupTable> NewTable() {
    return std::make_unique<GroupTable>(key_types_, spec_->calls, environment_.memory(),
                                        result_memory_);
  }

  Status Partition(std::unique_ptr<GroupTable> table) {
    const PartialGroups partial = TRY(table->Export());
    table.reset();
    TRY(charge_.Grow(partial.EstimateBytes()));
    std::vector<PartialGroups> parts = partial.Split(kPartitions);
    const std::lock_guard lock(mutex_);
    partitioned_.push_back(std::move(parts));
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
    if (large || !partitioned_.empty()) {
      return ForEach(tables_.size(), [this](size_t i) { return Partition(std::move(tables_[i])); });
    }
    return ForEach(1, [this](size_t) -> Status {
      if (tables_.empty()) tables_.push_back(NewTable());
      for (; tables_.size() > 1; tables_.pop_back()) {
        TRY(tables_[0]->Merge(TRY(tables_.back()->Export())));
      }
      FunctionContext functions = environment_.NewFunctionContext();
      whole_ = TRY(Finish(*tables_[0], functions));
      tables_.clear();
      return charge_.Grow(whole_.EstimateBytes());
    });
  }

  Result<size_t> Begin() override {
    return partitioned_.empty() ? CountMorsels(whole_.rows) : kPartitions;
  }

  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) override {
    if (partitioned_.empty()) return ReadBatch(MorselOf(whole_, morsel));
    const std::unique_ptr<GroupTable> table = NewTable();
    table->MakeRoom(last_partition_groups_);
    for (std::vector<PartialGroups>& parts : partitioned_) {
      TRY(environment_.CheckCancelled());
      TRY(table->Merge(std::exchange(parts[morsel], {})));
    }
    last_partition_groups_ = table->size() + table->size() / 16;
    return ReadBatch(TRY(Finish(*table, functions)));
  }

 private:
  Result<Batch> Finish(GroupTable& table, FunctionContext& functions) const {
    const Batch groups = TRY(table.Finish(functions));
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
  std::vector<Type> key_types_;
  MemoryCharge charge_;
  MemoryAccount result_memory_;
  Batch whole_;
  std::atomic<size_t> last_partition_groups_ = 0;

  std::mutex mutex_;  // Guards the rest while rows come in.
  std::vector<std::unique_ptr<GroupTable>> tables_;
  std::vector<std::vector<PartialGroups>> partitioned_;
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
      if (std::exchange(rows_, 0) > 0) table_->MakeRoom(max_groups_);
    }
    return *table_;
  }

  Status Took(size_t rows) {
    rows_ += rows;
    if (table_->size() + kBatchRows <= max_groups_) return Ok();
    max_groups_ = rows_ < 2 * table_->size() ? kMaxSparseGroups : kMaxLocalGroups;
    return set_.Partition(std::move(table_));
  }

  GroupingSet& set_;
  std::unique_ptr<GroupTable> table_;
  size_t rows_ = 0;
  size_t max_groups_ = kMaxLocalGroups;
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
    return fine_groups_->size() < kMaxSparseGroups ? Ok() : RollUp();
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
