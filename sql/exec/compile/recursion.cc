#include "sql/exec/compile/compiler.h"
#include "sql/exec/flow/stored.h"
#include "sql/exec/hash/key_table.h"

namespace colonnade::sql::exec {

// Each round is compiled afresh, with the rows that the last one added as its CTE. Rounds run only
// while their rows are wanted, so a limit above ends an endless recursion.
class Compiler::Recursion final : public Source {
 public:
  Recursion(const Plan& plan, const Compiler& outer)
      : recursive_(*plan.as<op::Recursive>()),
        step_(plan.inputs[1]),
        compiler_(outer.environment_, outer.profiles_),
        charge_(outer.environment_.memory()),
        unread_(NewStore()) {
    compiler_.ctes_ = outer.ctes_;
    compiler_.profile_ = outer.profile_;
    if (recursive_.distinct) seen_.emplace(Inputs{ColumnsOf(recursive_.symbols)}.types());
  }

  Result<size_t> Begin() override {
    unread_->Seal();
    reading_ = MakeStoreSource(std::exchange(unread_, NewStore()));
    return reading_->Begin();
  }
  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) override {
    return reading_->Open(morsel, functions);
  }
  Result<Stages> Refill() override {
    // A long recursion hands on many rounds at once, as each delivery has its cost above.
    constexpr uint64_t kRoundsForEachRunAhead = 128;
    last_round_wanted_ = rounds_ + 1 + rounds_ / kRoundsForEachRunAhead;
    return NextRound();
  }

  std::unique_ptr<Stage> Absorb(std::shared_ptr<RowStore> round) {
    return Then([this, round = std::move(round)]() -> Result<Stages> {
      added_ = NewStore();
      for (const StoredBatch& stored : round->batches()) {
        TRY(compiler_.environment_.CheckCancelled());
        Batch batch = TRY(stored.Load());
        if (seen_) batch = TRY(Unseen(batch));
        if (batch.rows == 0) continue;
        TRY(unread_->Consume(batch, 0));
        TRY(added_->Consume(std::move(batch), 0));
      }
      added_->Seal();
      return ++rounds_ < last_round_wanted_ ? NextRound() : Stages();
    });
  }

 private:
  std::shared_ptr<RowStore> NewStore() const {
    return std::make_shared<RowStore>(compiler_.environment_);
  }

  Result<Stages> NextRound() {
    if (added_->rows() == 0) return Stages();
    compiler_.ctes_[recursive_.cte] = added_;
    std::shared_ptr<RowStore> round = TRY(compiler_.Store(step_, recursive_.input_symbols[1]));
    Stages stages = compiler_.TakeStages();
    stages.push_back(Absorb(std::move(round)));
    return stages;
  }

  Result<Batch> Unseen(const Batch& batch) {
    size_t next_new = seen_->size();
    std::vector<uint32_t> numbers(batch.rows);
    seen_->Insert(batch.columns, batch.rows, numbers.data());
    TRY(CheckRowCount(seen_->size()));
    TRY(charge_.Set(seen_->bytes()));
    std::vector<uint32_t> unseen;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (numbers[row] != next_new) continue;
      unseen.push_back(row);
      ++next_new;
    }
    return batch.Gather(unseen);
  }

  const op::Recursive& recursive_;
  const Plan& step_;
  Compiler compiler_;
  MemoryCharge charge_;
  std::optional<KeyTable> seen_;
  std::shared_ptr<RowStore> added_;  // By the last round.
  std::shared_ptr<RowStore> unread_;
  std::shared_ptr<Source> reading_;
  uint64_t rounds_ = 0;
  uint64_t last_round_wanted_ = 0;
};

Result<Compiler::Stream> Compiler::Compile(const op::Recursive& recursive, Node node) {
  std::shared_ptr<RowStore> first = TRY(Store(node.plan.inputs[0], recursive.input_symbols[0]));
  const auto recursion = std::make_shared<Recursion>(node.plan, *this);
  stages_.push_back(recursion->Absorb(std::move(first)));
  return From(recursion, recursive.symbols);
}

}  // namespace colonnade::sql::exec
