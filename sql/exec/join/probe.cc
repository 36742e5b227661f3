#include "sql/exec/join/probe.h"

#include <algorithm>

#include "sql/exec/join/matcher.h"
#include "sql/exec/join/spilled_join.h"

namespace colonnade::sql::exec {
namespace {

class Probe final : public Operator {
 public:
  Probe(const JoinSpec& spec, FunctionContext& functions)
      : spec_(spec),
        keys_(spec.probe_keys, spec.probe_layout, functions),
        matcher_(spec, *spec.table, functions) {}

  Result<Batch> Process(Batch input) override {
    const bool tracks_matches = spec_.probe_leftovers != Leftovers::kNone;
    if (spec_.table->rows() == 0 && !tracks_matches) return Batch();
    Batch keys = TRY(keys_.Evaluate(input));
    if (tracks_matches) matched_ = Matcher::NoneMatched(input.rows);
    matcher_.Start(std::move(keys), std::move(input), matched_, /*last=*/true);
    return Continue();
  }
  bool has_more() const override { return matcher_.has_more(); }
  Result<Batch> Continue() override { return matcher_.Continue(); }

 private:
  const JoinSpec& spec_;
  Evaluator keys_;
  Matcher matcher_;
  Vector matched_;
};

class Remainder final : public Source {
 public:
  explicit Remainder(std::shared_ptr<const JoinSpec> spec) : spec_(std::move(spec)) {}

  Result<size_t> Begin() override {
    if (spec_->table->is_spilled()) return (spilled_ = MakeSpilledJoin(*spec_))->Begin();
    return spec_->build_leftovers == Leftovers::kNone ? 0 : CountMorsels(spec_->table->rows());
  }

  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) override {
    if (spilled_ != nullptr) return spilled_->Open(morsel, functions);
    const JoinTable& table = *spec_->table;
    const size_t first = morsel * kMorselRows;
    return ReadBatch(
        BuildLeftovers(*spec_, table, first, std::min(kMorselRows, table.rows() - first)));
  }

 private:
  const std::shared_ptr<const JoinSpec> spec_;
  std::unique_ptr<Source> spilled_;
};

}  // namespace

OperatorFactory MakeProbe(std::shared_ptr<const JoinSpec> spec) {
  return [spec = std::move(spec)](FunctionContext& functions) -> std::unique_ptr<Operator> {
    if (spec->table->is_spilled()) return MakeSpillingProbe(*spec, functions);
    return std::make_unique<Probe>(*spec, functions);
  };
}

std::shared_ptr<Source> MakeJoinRemainder(std::shared_ptr<const JoinSpec> spec) {
  return std::make_shared<Remainder>(std::move(spec));
}

}  // namespace colonnade::sql::exec
