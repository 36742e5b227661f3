#include "sql/exec/compile/compiler.h"

#include <algorithm>

#include "sql/exec/expr/evaluator.h"
#include "sql/exec/flow/operators.h"
#include "sql/exec/flow/stored.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::exec {

Symbols Among(const Symbols& layout, const SymbolSet& wanted) {
  Symbols kept;
  std::ranges::copy_if(layout, std::back_inserter(kept),
                       [&](Symbol symbol) { return wanted.contains(symbol); });
  return kept;
}

std::vector<ExprPtr> ColumnsOf(const Symbols& symbols) {
  std::vector<ExprPtr> columns;
  std::ranges::transform(symbols, std::back_inserter(columns), MakeColumn);
  return columns;
}

ExprPtr OnlyWhere(const ExprPtr& filter, ExprPtr expr) {
  if (filter == nullptr || expr->depth == 1) return expr;
  return MakeCase(expr->type, {filter, expr, MakeConstant(Value::Null(expr->type))});
}

size_t Inputs::FindOrAdd(ExprPtr expr) {
  for (size_t place = places_by_hash.size(); place < exprs.size(); ++place)
    places_by_hash.emplace(exprs[place]->hash, place);
  for (auto [entry, end] = places_by_hash.equal_range(expr->hash); entry != end; ++entry) {
    if (Same(*exprs[entry->second], *expr)) return entry->second;
  }
  return Add(std::move(expr));
}

std::vector<size_t> Inputs::FindOrAdd(const Symbols& symbols) {
  std::vector<size_t> positions;
  for (const Symbol symbol : symbols) positions.push_back(FindOrAdd(MakeColumn(symbol)));
  return positions;
}

std::vector<Type> Inputs::types() const {
  std::vector<Type> types;
  for (const ExprPtr& expr : exprs) types.push_back(expr->type);
  return types;
}

Result<std::shared_ptr<OutputSink>> Compiler::Deliver(const Plan& plan, const Symbols& outputs,
                                                      RowSink& target, const KeyFilters& filters) {
  // A limit at the top is applied on the way out, so that its rows need not be stored.
  const auto* limit = profiles_ == nullptr ? plan.as<op::Limit>() : nullptr;
  const RowRange range = limit != nullptr ? TRY(RangeOf(*limit)) : RowRange();
  Stream stream =
      TRY(Compile(limit != nullptr ? plan.inputs[0] : plan, {outputs.begin(), outputs.end()}));
  if (limit != nullptr) stream.origins.clear();
  for (const auto& [column, filter] : filters) {
    for (auto [it, end] = stream.origins.equal_range(outputs[column]); it != end; ++it) {
      it->second.source.lock()->KeepOnly(it->second.symbol, filter.range, filter.bitmap);
    }
  }
  Arrange(stream, outputs);
  auto sink = std::make_shared<OutputSink>(target, range, environment_.memory());
  Drain(std::move(stream), sink);
  return sink;
}

Result<Compiler::Stream> Compiler::Compile(const Plan& plan, SymbolSet above) {
  Profile* const outer = std::exchange(profile_, profiles_ ? &(*profiles_)[&plan] : nullptr);
  SymbolSet needed = above;
  ForEachExpr(plan.operation, [&](const ExprPtr& expr) { CollectSymbols(*expr, needed); });
  Stream stream = TRY(
      std::visit([&](const auto& operation) { return Compile(operation, {plan, above, needed}); },
                 plan.operation));
  if (profile_ != nullptr) Append(stream, MakeRowCounter(*profile_));
  profile_ = outer;
  return stream;
}

Compiler::Stream Compiler::From(std::shared_ptr<Source> source, Symbols layout) const {
  return {{{std::move(source), profile_}}, std::move(layout)};
}

void Compiler::Append(Stream& stream, const OperatorFactory& make) const {
  for (Feed& feed : stream.feeds) feed.links.push_back({make, profile_});
}

void Compiler::Compute(Stream& stream, std::vector<ExprPtr> exprs) const {
  const auto is_column = [](const ExprPtr& expr, Symbol symbol) {
    return expr->is(Expr::Kind::kColumn) && expr->symbol == symbol;
  };
  if (!std::ranges::equal(exprs, stream.layout, is_column)) {
    Append(stream, MakeProjection(std::move(exprs), stream.layout));
  }
  stream.layout.clear();
}

void Compiler::Arrange(Stream& stream, const Symbols& symbols) const {
  if (stream.layout == symbols) return;
  Compute(stream, ColumnsOf(symbols));
  stream.layout = symbols;
}

void Compiler::Drain(Stream stream, std::shared_ptr<Sink> sink) {
  for (Feed& feed : stream.feeds) {
    stages_.push_back(MakePipeline(std::move(feed), sink, profile_, environment_));
  }
  stages_.push_back(Then([sink]() -> Result<Stages> {
    Stages stages = TRY(sink->Finalize());
    if (!stages.empty()) stages.push_back(Then([sink] { return Stages(); }));  // Keeps it alive.
    return stages;
  }));
}

Result<std::shared_ptr<RowStore>> Compiler::Store(const Plan& plan, const Symbols& symbols) {
  Stream stream = TRY(Compile(plan, {symbols.begin(), symbols.end()}));
  Arrange(stream, symbols);
  const auto sink = std::make_shared<StoringSink>(environment_);
  Drain(std::move(stream), sink);
  return sink->store();
}

Result<Value> Compiler::Evaluate(const ExprPtr& expr) const {
  if (expr->is(Expr::Kind::kConstant)) return expr->value;
  FunctionContext functions = environment_.NewFunctionContext();
  return EvaluateScalar(expr, functions);
}

Result<RowRange> Compiler::RangeOf(const op::Limit& limit) const {
  const auto read = [&](const ExprPtr& expr, std::string_view clause, SqlState state,
                        uint64_t& number) -> Status {
    const Value value = expr == nullptr ? Value() : TRY(Evaluate(expr));
    if (value.is_null()) return Ok();
    if (value.get<int64_t>() < 0) return Error(state, "{} must not be negative", clause);
    number = value.get<int64_t>();
    return Ok();
  };
  RowRange range;
  TRY(read(limit.offset, "OFFSET", sqlstate::kInvalidOffset, range.offset));
  TRY(read(limit.count, "LIMIT", sqlstate::kInvalidLimit, range.count));
  return range;
}

}  // namespace colonnade::sql::exec
