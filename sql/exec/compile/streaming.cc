#include "base/vector/hash.h"
#include "sql/exec/compile/compiler.h"
#include "sql/exec/flow/operators.h"
#include "sql/exec/flow/stored.h"
#include "sql/exec/scan/table_source.h"

// The operations that start a pipeline from nothing, or add a link to their input's.
namespace colonnade::sql::exec {

Result<Compiler::Stream> Compiler::Compile(const op::Values& values, Node) {
  if (values.rows.empty()) return From(MakeBatchSource(values.ready), values.symbols);
  Batch batch{.rows = values.rows.size()};
  for (size_t column = 0; column < values.symbols.size(); ++column) {
    Vector& out =
        batch.columns.emplace_back(Vector::Allocate(values.symbols[column].type, batch.rows));
    for (size_t row = 0; row < batch.rows; ++row) {
      out.Set(row, TRY(Evaluate(values.rows[row][column])));
    }
  }
  return From(MakeBatchSource(std::move(batch)), values.symbols);
}

Result<Compiler::Stream> Compiler::Compile(const op::Scan& scan, Node node) {
  const auto source = std::make_shared<TableSource>(scan, node.above, environment_);
  Stream stream = From(source, source->layout());
  for (const Symbol symbol : stream.layout) stream.origins.insert({symbol, {source, symbol}});
  return stream;
}

Result<Compiler::Stream> Compiler::Compile(const op::SystemScan& scan, Node) {
  return From(MakeBatchSource(environment_.context().system_tables.at(scan.name)), scan.symbols);
}

Result<Compiler::Stream> Compiler::Compile(const op::CteScan& scan, Node) {
  return From(MakeStoreSource(ctes_.at(scan.cte)), scan.symbols);
}

Result<Compiler::Stream> Compiler::Compile(const op::Filter& filter, Node node) {
  Stream stream = TRY(Compile(node.plan.inputs[0], node.needed));
  Append(stream, MakeFilter(ConjunctsOf(filter.condition), stream.layout));
  return stream;
}

Result<Compiler::Stream> Compiler::Compile(const op::Project& project, Node node) {
  Stream stream = TRY(Compile(node.plan.inputs[0], node.needed));
  Symbols layout = Among(stream.layout, node.above);
  std::vector<ExprPtr> exprs = ColumnsOf(layout);
  for (const Assignment& column : project.columns) {
    layout.push_back(column.symbol);
    exprs.push_back(column.value);
  }
  Compute(stream, std::move(exprs));
  stream.layout = std::move(layout);
  return stream;
}

Result<Compiler::Stream> Compiler::Compile(const op::Check& check, Node node) {
  Stream stream = TRY(Compile(node.plan.inputs[0], node.needed));
  Append(stream, MakeCheck(check, stream.layout));
  return stream;
}

Result<Compiler::Stream> Compiler::Compile(const op::Expand& expand, Node node) {
  Stream stream = TRY(Compile(node.plan.inputs[0], node.needed));
  Append(stream, MakeExpansion(expand, stream.layout));
  for (const op::Expand::Call& call : expand.calls) {
    stream.layout.insert(stream.layout.end(), call.symbols.begin(), call.symbols.end());
  }
  if (expand.ordinality) stream.layout.push_back(*expand.ordinality);
  return stream;
}

Result<Compiler::Stream> Compiler::Compile(const op::Sample& sample, Node node) {
  const Value percent = TRY(Evaluate(sample.percent));
  if (percent.is_null() || !(percent.get<double>() >= 0 && percent.get<double>() <= 100)) {
    return Error(sqlstate::kInvalidSampleArgument, "sample percentage must be between 0 and 100");
  }
  uint64_t seed = environment_.NewFunctionContext().random().Next();
  if (sample.seed != nullptr) {
    const Value given = TRY(Evaluate(sample.seed));
    if (given.is_null())
      return Error(sqlstate::kInvalidSampleRepeat, "REPEATABLE must not be NULL");
    seed = HashValue(given);
  }
  Stream stream = TRY(Compile(node.plan.inputs[0], node.needed));
  stream.origins.clear();
  const Sampling sampling{percent.get<double>() / 100, sample.whole_blocks, seed,
                          /*by_address=*/node.plan.inputs[0].as<op::Scan>() != nullptr};
  for (Feed& feed : stream.feeds) {
    if (sampling.by_address) static_cast<TableSource&>(*feed.source).AddAddresses();
    feed.source = MakeSampledSource(std::move(feed.source), sampling);
  }
  return stream;
}

// The optimiser has turned the other kinds into joins.
Result<Compiler::Stream> Compiler::Compile(const op::SetOperation& operation, Node node) {
  CHECK(operation.kind == op::SetOperation::Kind::kUnionAll);
  Stream all{.layout = operation.symbols};
  for (size_t i = 0; i < node.plan.inputs.size(); ++i) {
    const Symbols& symbols = operation.input_symbols[i];
    Stream stream = TRY(Compile(node.plan.inputs[i], {symbols.begin(), symbols.end()}));
    Arrange(stream, symbols);
    std::ranges::move(stream.feeds, std::back_inserter(all.feeds));
    for (size_t column = 0; column < symbols.size(); ++column) {
      for (auto [it, end] = stream.origins.equal_range(symbols[column]); it != end; ++it) {
        all.origins.emplace(operation.symbols[column], it->second);
      }
    }
  }
  return all;
}

}  // namespace colonnade::sql::exec
