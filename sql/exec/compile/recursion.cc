#include "sql/exec/compile/compiler.h"
#include "sql/exec/flow/stored.h"
#include "sql/exec/hash/key_table.h"

namespace colonnade::sql::exec {

// Each round is compiled afresh, with the rows that the last one added as its CTE.
class Compiler::Recursion : public std::enable_shared_from_this<Recursion> {
 public:
  Recursion(const Plan& plan, const Compiler& outer, std::shared_ptr<RowStore> result)
      : recursive_(*plan.as<op::Recursive>()),
        step_(plan.inputs[1]),
        compiler_(outer.environment_, outer.profiles_),
        result_(std::move(result)),
        charge_(outer.environment_.memory()) {
    compiler_.ctes_ = outer.ctes_;
    compiler_.profile_ = outer.profile_;
    if (recursive_.distinct) seen_.emplace(Inputs{ColumnsOf(recursive_.symbols)}.types());
  }

  std::unique_ptr<Stage> After(std::shared_ptr<RowStore> round) {
    return Then(
        [self = shared_from_this(), round = std::move(round)] { return self->Next(*round); });
  }

 private:
  Result<Stages> Next(RowStore& round) {
    const auto added = std::make_shared<RowStore>(charge_.account());
    for (Batch& batch : round.batches()) {
      if (seen_) batch = TRY(Unseen(batch));
      if (batch.rows == 0) continue;
      TRY(result_->Consume(batch, 0));
      TRY(added->Consume(std::move(batch), 0));
    }
    if (added->rows() == 0) {
      result_->Seal();
      return Stages();
    }
    added->Seal();
    compiler_.ctes_[recursive_.cte] = added;
    std::shared_ptr<RowStore> next = TRY(compiler_.Store(step_, recursive_.input_symbols[1]));
    Stages stages = compiler_.TakeStages();
    stages.push_back(After(std::move(next)));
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
  const std::shared_ptr<RowStore> result_;
  std::optional<KeyTable> seen_;
  MemoryCharge charge_;
};

Result<Compiler::Stream> Compiler::Compile(const op::Recursive& recursive, Node node) {
  std::shared_ptr<RowStore> first = TRY(Store(node.plan.inputs[0], recursive.input_symbols[0]));
  const auto result = std::make_shared<RowStore>(environment_.memory());
  stages_.push_back(std::make_shared<Recursion>(node.plan, *this, result)->After(std::move(first)));
  return From(MakeStoreSource(result), recursive.symbols);
}

}  // namespace colonnade::sql::exec
