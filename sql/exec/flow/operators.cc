#include "sql/exec/flow/operators.h"

#include <algorithm>

#include "base/random.h"
#include "base/vector/hash.h"
#include "sql/exec/expr/evaluator.h"
#include "sql/exec/expr/logic.h"
#include "sql/sequences.h"

namespace colonnade::sql::exec {
namespace {

// An operator that transforms batches with the help of an evaluator: in slices, once the result for
// a whole one has been too large.
template <typename Transform>
OperatorFactory Evaluating(std::vector<ExprPtr> exprs, Symbols layout, Transform transform) {
  struct Instance final : Operator {
    Instance(std::span<const ExprPtr> exprs, const Symbols& layout, FunctionContext& functions,
             const Transform& its_transform)
        : evaluator(exprs, layout, functions),
          transform(its_transform),
          session(functions.session()) {}
    Result<Batch> Process(Batch input) override {
      rest = std::move(input);
      return Continue();
    }
    bool has_more() const override { return rest.rows > 0; }
    Result<Batch> Continue() override {
      const size_t rows = std::min(rest.rows, slice_rows);
      Result<Batch> output = rows == rest.rows ? transform(evaluator, rest)
                                               : transform(evaluator, rest.Slice(0, rows));
      if (!output.ok() && output.error().code() == sqlstate::kOutOfMemory && rows > 1) {
        slice_rows = (rows + 15) / 16;
        return Batch();
      }
      if (!output.ok() && IsShortage(output.error(), session)) return Batch();
      rest = rows == rest.rows ? Batch() : rest.Slice(rows, rest.rows - rows);
      return output;
    }

    Evaluator evaluator;
    const Transform& transform;
    const Session& session;
    Batch rest;
    size_t slice_rows = kBatchRows;
  };
  return [exprs = std::move(exprs), layout = std::move(layout),
          transform = std::move(transform)](FunctionContext& functions) {
    return std::make_unique<Instance>(exprs, layout, functions, transform);
  };
}

struct RowCounter final : Operator {
  explicit RowCounter(Profile& its_profile) : profile(its_profile) {}
  Result<Batch> Process(Batch input) override {
    profile.rows += input.rows;
    profile.bytes += input.EstimateBytes();
    return input;
  }
  Profile& profile;
};

class SampledReader final : public MorselReader {
 public:
  SampledReader(std::unique_ptr<MorselReader> reader, Sampling sampling, size_t morsel)
      : reader_(std::move(reader)), sampling_(sampling), morsel_(morsel) {}

  Result<std::optional<Batch>> Next() override {
    std::optional<Batch> batch = TRY(reader_->Next());
    if (!batch || batch->rows == 0) return batch;
    const std::vector<uint64_t> lots =
        sampling_.by_address ? TakeAddresses(*batch) : Count(batch->rows);
    Selection kept = Selection::WithRoom(batch->rows);
    for (size_t row = 0; row < batch->rows; ++row) {
      kept.data()[kept.count] = row;
      kept.count += Random(CombineHashes(sampling_.seed, lots[row])).Chance(sampling_.share);
    }
    return KeepRows(std::move(*batch), kept);
  }

 private:
  // Rows with the same lot are taken or left together.
  uint64_t LotOf(uint64_t place, uint64_t number) const {
    return CombineHashes(HashInteger(place),
                         HashInteger(sampling_.whole_blocks ? number / kBatchRows : number));
  }

  std::vector<uint64_t> TakeAddresses(Batch& batch) const {
    const size_t first = batch.columns.size() - 2;
    const Vector tablets = batch.columns[first].Flatten();
    const Vector ids = batch.columns[first + 1].Flatten();
    batch = ColumnRange(batch, 0, first);
    std::vector<uint64_t> lots(batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      lots[row] = LotOf(tablets.values<int64_t>()[row], ids.values<int64_t>()[row]);
    }
    return lots;
  }

  std::vector<uint64_t> Count(size_t rows) {
    std::vector<uint64_t> lots(rows);
    for (uint64_t& lot : lots) lot = LotOf(morsel_, rows_seen_++);
    return lots;
  }

  const std::unique_ptr<MorselReader> reader_;
  const Sampling sampling_;
  const size_t morsel_;
  uint64_t rows_seen_ = 0;
};

class SampledSource final : public Source {
 public:
  SampledSource(std::shared_ptr<Source> source, Sampling sampling)
      : source_(std::move(source)), sampling_(sampling) {}

  Result<size_t> Begin() override { return source_->Begin(); }
  bool IsStarved(size_t morsel) override { return source_->IsStarved(morsel); }
  void WhenFed(size_t morsel, Job resume) override { source_->WhenFed(morsel, std::move(resume)); }
  void Abort() override { source_->Abort(); }
  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) override {
    return std::make_unique<SampledReader>(TRY(source_->Open(morsel, functions)), sampling_,
                                           morsel);
  }

 private:
  const std::shared_ptr<Source> source_;
  const Sampling sampling_;
};

}  // namespace

OperatorFactory MakeProjection(std::vector<ExprPtr> exprs, Symbols layout) {
  return Evaluating(
      std::move(exprs), std::move(layout),
      [](Evaluator& evaluator, const Batch& input) { return evaluator.Evaluate(input); });
}

OperatorFactory MakeFilter(std::vector<ExprPtr> conditions, Symbols layout) {
  return Evaluating(std::move(conditions), std::move(layout),
                    [](Evaluator& evaluator, const Batch& input) -> Result<Batch> {
                      const Selection passed = TRY(evaluator.Select(input));
                      return KeepRows(input, passed);
                    });
}

OperatorFactory MakeCheck(op::Check check, Symbols layout) {
  // The number of the first constraint that a row breaks, or else NULL.
  std::vector<ExprPtr> cases;
  for (size_t i = 0; i < check.constraints.size(); ++i) {
    cases.push_back(MakeNot(check.constraints[i].condition));
    cases.push_back(MakeConstant(Value::Integer(i)));
  }
  cases.push_back(MakeConstant(Value::Null(TypeId::kInteger)));
  return Evaluating(
      {MakeCase(TypeId::kInteger, std::move(cases))}, std::move(layout),
      [check = std::move(check)](Evaluator& evaluator, const Batch& input) -> Result<Batch> {
        const Vector broken = TRY(evaluator.Evaluate(input)).columns[0];
        const Selection rows = SelectTrue(Not(NullFlags(broken)));
        if (rows.count == 0) return input;
        return check.constraints[broken.view<int32_t>()[rows[0]]].violation;
      });
}

OperatorFactory MakeRowCounter(Profile& profile) {
  return [&profile](FunctionContext&) { return std::make_unique<RowCounter>(profile); };
}

std::shared_ptr<Source> MakeSampledSource(std::shared_ptr<Source> source, Sampling sampling) {
  return std::make_shared<SampledSource>(std::move(source), sampling);
}

}  // namespace colonnade::sql::exec
