#include <algorithm>

#include "sql/exec/compile/compiler.h"
#include "sql/exec/join/probe.h"
#include "sql/plan/join_keys.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::exec {
namespace {

using op::JoinKind;

// Sets what the join yields.
JoinSpec ShapeOf(const op::Join& join) {
  const JoinKind kind = join.kind;
  Leftovers left = Leftovers::kUnmatched;
  if (kind == JoinKind::kInner || kind == JoinKind::kRight) left = Leftovers::kNone;
  if (kind == JoinKind::kSemi) left = Leftovers::kMatched;
  if (kind == JoinKind::kMark) left = Leftovers::kAllWithMark;
  const Leftovers right = kind == JoinKind::kRight || kind == JoinKind::kFull
                              ? Leftovers::kUnmatched
                              : Leftovers::kNone;
  return {.mark_test = join.mark_test,
          .yields_pairs = !YieldsLeftOnly(kind),
          .at_most_one_match = kind == JoinKind::kSingle,
          .probe_leftovers = join.build_left ? right : left,
          .build_leftovers = join.build_left ? left : right};
}

// Each key's `right` is the build side's.
std::vector<JoinKey> SplitCondition(const op::Join& join, const SymbolSet& build, JoinSpec& spec) {
  std::vector<JoinKey> keys;
  for (const ExprPtr& condition : ConjunctsOf(join.condition)) {
    if (std::optional<JoinKey> key = AsJoinKey(*condition, build)) {
      keys.push_back(std::move(*key));
    } else {
      spec.residual.push_back(condition);
    }
  }
  if (join.mark_test == nullptr || !keys.empty() || !spec.residual.empty()) return keys;
  if (std::optional<JoinKey> key = AsJoinKey(*join.mark_test, build)) {
    spec.key_is_mark_test = !key->null_safe;
    spec.mark_test = nullptr;
    keys.push_back(std::move(*key));
  }
  return keys;
}

template <typename Origins>
void ShareOrigins(Origins& origins, Symbol a, Symbol b) {
  Origins shared;
  for (const auto& [symbol, origin] : origins) {
    if (symbol == a || symbol == b) shared.emplace(symbol == a ? b : a, origin);
  }
  constexpr size_t kMostWorthFiltering = 16;
  if (shared.size() <= kMostWorthFiltering) origins.merge(shared);
}

}  // namespace

Result<Compiler::Stream> Compiler::Compile(const op::Join& join, Node node) {
  CHECK(!join.dependent);
  const Plan& build_plan = node.plan.inputs[join.build_left ? 0 : 1];
  const Plan& probe_plan = node.plan.inputs[join.build_left ? 1 : 0];
  JoinSpec spec = ShapeOf(join);
  const std::vector<JoinKey> keys = SplitCondition(join, OutputSetOf(build_plan), spec);
  SymbolSet tested;
  for (const ExprPtr& condition : spec.residual) CollectSymbols(*condition, tested);
  if (spec.mark_test != nullptr) CollectSymbols(*spec.mark_test, tested);

  Stream build = TRY(Compile(build_plan, node.needed));
  Inputs stored;
  std::vector<JoinTable::Key> table_keys;
  for (const JoinKey& key : keys) {
    stored.Add(key.right);
    table_keys.push_back({key.null_safe});
    spec.probe_keys.push_back(key.left);
  }
  const Symbols build_output = Among(build.layout, node.above);
  const Symbols build_tested = Among(build.layout, tested);
  spec.output.build = stored.FindOrAdd(build_output);
  spec.tested.build = stored.FindOrAdd(build_tested);
  spec.table = std::make_shared<JoinTable>(stored.types(), std::move(table_keys), environment_);
  Stream::Origins build_origins = std::move(build.origins);
  Compute(build, std::move(stored.exprs));
  Drain(std::move(build), spec.table);

  // The scans to filter are known only once the probe side is compiled, but some of them run first.
  const auto targets = std::make_shared<std::vector<std::pair<size_t, Stream::Origin>>>();
  stages_.push_back(Then([table = spec.table, targets] {
    for (const auto& [key, origin] : *targets) {
      const JoinTable::Key& known = table->keys()[key];
      if (table->rows() == 0) origin.source.lock()->KeepNone();
      if (known.range.empty()) continue;
      origin.source.lock()->KeepOnly(origin.symbol, known.range, known.bitmap);
    }
    return Stages();
  }));

  Stream stream = TRY(Compile(probe_plan, node.needed));
  const bool drops_unmatched =
      spec.probe_leftovers == Leftovers::kNone || spec.probe_leftovers == Leftovers::kMatched;
  for (size_t i = 0; i < keys.size() && drops_unmatched; ++i) {
    if (!keys[i].left->is(Expr::Kind::kColumn)) continue;
    for (auto [it, end] = stream.origins.equal_range(keys[i].left->symbol); it != end; ++it) {
      if (!keys[i].null_safe || !it->second.may_be_padded) targets->emplace_back(i, it->second);
    }
  }
  const auto pad = [](Stream::Origins& origins) {
    for (auto& [symbol, origin] : origins) origin.may_be_padded = true;
  };
  if (spec.build_leftovers != Leftovers::kNone) pad(stream.origins);
  if (spec.probe_leftovers != Leftovers::kNone) pad(build_origins);
  if (join.kind != JoinKind::kSingle) stream.origins.merge(build_origins);
  for (const JoinKey& key : keys) {
    if (join.kind == JoinKind::kInner && key.left->is(Expr::Kind::kColumn) &&
        key.right->is(Expr::Kind::kColumn)) {
      ShareOrigins(stream.origins, key.left->symbol, key.right->symbol);
    }
  }

  spec.probe_layout = stream.layout;
  spec.tested_layout = Among(stream.layout, tested);
  stream.layout = Among(stream.layout, node.above);
  Inputs probed{ColumnsOf(spec.probe_layout)};
  spec.output.probe = probed.FindOrAdd(stream.layout);
  spec.tested.probe = probed.FindOrAdd(spec.tested_layout);
  spec.tested_layout.insert(spec.tested_layout.end(), build_tested.begin(), build_tested.end());
  stream.layout.insert(stream.layout.end(), build_output.begin(), build_output.end());
  if (join.mark) stream.layout.push_back(*join.mark);

  const auto shared = std::make_shared<const JoinSpec>(std::move(spec));
  Append(stream, MakeProbe(shared));
  if (shared->build_leftovers != Leftovers::kNone || environment_.can_spill()) {
    stream.feeds.push_back({MakeJoinRemainder(shared), profile_});
  }
  return stream;
}

}  // namespace colonnade::sql::exec
