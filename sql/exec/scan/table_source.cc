#include "sql/exec/scan/table_source.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "sql/exec/expr/evaluator.h"
#include "sql/exec/rows/memory_charge.h"
#include "sql/optimizer/inference.h"
#include "tablet/scan/statistics.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"

namespace colonnade::sql::exec {
namespace {

using tablet::Bound;
using tablet::ColumnFilter;
using Kind = Expr::Kind;

// The values, if the expression compares a column with constants that are not NULL.
std::optional<std::vector<Value>> ConstantsAgainstColumn(const Expr& expr) {
  if (!expr.arguments[0]->is(Kind::kColumn)) return std::nullopt;
  std::vector<Value> values;
  for (const ExprPtr& other : std::span(expr.arguments).subspan(1)) {
    if (!other->is(Kind::kConstant) || other->value.is_null()) return std::nullopt;
    values.push_back(Value::OfBytes(expr.arguments[0]->type, other->value.bytes()));
  }
  return values;
}

// The filter's column is left for the caller to set.
std::optional<ColumnFilter> AsColumnFilter(const Expr& condition) {
  const bool negated = condition.is(Kind::kNot);
  const Expr& test = negated ? *condition.arguments[0] : condition;
  if (!test.is(Kind::kIsNull) && !test.is(Kind::kIn) && !condition.is(Kind::kCompare)) {
    return std::nullopt;
  }
  const std::optional<std::vector<Value>> values = ConstantsAgainstColumn(test);
  if (!values) return std::nullopt;
  if (test.is(Kind::kIsNull))
    return negated ? ColumnFilter::IsNotNull({}) : ColumnFilter::IsNull({});
  if (test.is(Kind::kIn)) {
    return negated ? ColumnFilter::NotIn({}, *values) : ColumnFilter::In({}, *values);
  }
  switch (const Comparison comparison = test.comparison) {
    case Comparison::kEqual:
    case Comparison::kNotDistinct:
      return ColumnFilter::In({}, *values);
    case Comparison::kNotEqual:
      return ColumnFilter::NotIn({}, *values);
    case Comparison::kLess:
    case Comparison::kLessOrEqual:
      return ColumnFilter::Range({}, {}, Bound{values->front(), comparison != Comparison::kLess});
    case Comparison::kGreater:
    case Comparison::kGreaterOrEqual:
      return ColumnFilter::Range({}, Bound{values->front(), comparison != Comparison::kGreater},
                                 {});
    case Comparison::kDistinct:
      return std::nullopt;
  }
  UNREACHABLE();
}

// Pieces that share a dictionary keep it.
Vector JoinColumn(std::span<const Batch> pieces, size_t column, size_t rows) {
  std::vector<Vector> vectors;
  for (const Batch& piece : pieces) vectors.push_back(piece.columns[column]);
  const std::shared_ptr<const Vector>& dictionary = vectors[0].dictionary();
  const auto shares = [&](const Vector& vector) { return vector.dictionary() == dictionary; };
  if (dictionary == nullptr || !std::ranges::all_of(vectors, shares)) {
    return Concatenate(vectors[0].type(), vectors);
  }
  Selection codes = Selection::WithRoom(rows);
  uint32_t* next = codes.data();
  for (const Vector& vector : vectors) next = std::copy_n(vector.codes(), vector.size(), next);
  return Vector::Dictionary(dictionary, std::move(codes.buffer), rows);
}

// Joins the small batches that a selective filter leaves, as operators have a cost for each.
class FullBatches {
 public:
  explicit FullBatches(std::unique_ptr<MorselReader> reader) : reader_(std::move(reader)) {}

  Result<std::optional<Batch>> Next() {
    constexpr size_t kFewRows = kBatchRows / 8;
    std::vector<Batch> pieces;
    Batch whole;
    while (reader_ != nullptr && whole.rows + kFewRows <= kBatchRows) {
      std::optional<Batch> batch = held_ ? std::exchange(held_, {}) : TRY(reader_->Next());
      if (!batch) {
        reader_.reset();
      } else if (batch->rows <= kFewRows) {
        whole.rows += batch->rows;
        pieces.push_back(std::move(*batch));
      } else if (pieces.empty()) {
        return batch;
      } else {
        held_ = std::move(batch);
        break;
      }
    }
    if (pieces.empty()) return std::nullopt;
    for (size_t column = 0; column < pieces[0].columns.size(); ++column) {
      whole.columns.push_back(JoinColumn(pieces, column, whole.rows));
    }
    return whole;
  }

  bool has_ended() const { return reader_ == nullptr; }

 private:
  std::unique_ptr<MorselReader> reader_;
  std::optional<Batch> held_;
};

// Makes one range of two that each have a different end.
bool Join(ColumnFilter& into, const ColumnFilter& other) {
  constexpr auto kRange = ColumnFilter::Kind::kRange;
  if (into.column != other.column || into.kind != kRange || other.kind != kRange) return false;
  if ((into.lower && other.lower) || (into.upper && other.upper)) return false;
  if (other.lower) into.lower = other.lower;
  if (other.upper) into.upper = other.upper;
  return true;
}

// Judged by the first row group of a few segments.
size_t RowGroupBytes(const tablet::TableSnapshot& snapshot, std::span<const ColumnId> columns) {
  constexpr size_t kPartsToSample = 8;
  size_t most = 0;
  for (size_t i = 0; i < snapshot.parts.size(); i += snapshot.parts.size() / kPartsToSample + 1) {
    if (snapshot.parts[i].segment == nullptr) continue;
    const tablet::Footer& footer = snapshot.parts[i].segment->footer();
    size_t bytes = 0;
    for (const ColumnId column : columns) {
      const std::optional<size_t> position = footer.FindColumn(column);
      if (position && !footer.row_groups.empty())
        bytes += footer.row_groups[0].chunks[*position].uncompressed_size;
    }
    most = std::max(most, bytes);
  }
  return most;
}

size_t PositionOf(const op::Scan& scan, Symbol symbol) {
  return std::ranges::find(scan.symbols, symbol) - scan.symbols.begin();
}

}  // namespace

std::vector<ColumnFilter> ColumnFiltersOf(const op::Scan& scan) {
  std::vector<ColumnFilter> filters;
  for (const ExprPtr& condition : scan.filters) {
    std::optional<ColumnFilter> filter = AsColumnFilter(*condition);
    if (!filter) continue;
    filter->column = scan.columns[PositionOf(scan, *SymbolsOf(*condition).begin())];
    filters.push_back(std::move(*filter));
  }
  return filters;
}

class TableSource::ConditionTest final : public tablet::ValueTest {
 public:
  ConditionTest(ExprPtr condition, Symbol symbol, TableSource& source)
      : condition_(std::move(condition)), symbol_(symbol), source_(source) {}

  void Run(const Vector& values, uint8_t* passes) const override {
    if (values.size() == 0) return;
    std::unique_ptr<Instance> instance = Borrow();
    const Result<Selection> passed = instance->evaluator.Select({{values}, values.size()});
    std::memset(passes, !passed.ok(), values.size());
    if (passed.ok()) {
      for (const uint32_t row : passed->rows()) passes[row] = 1;
    } else {
      source_.test_failed_ = true;
    }
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(instance));
  }

 private:
  struct Instance {
    explicit Instance(const ConditionTest& test)
        : functions(test.source_.environment_.NewFunctionContext()),
          evaluator({&test.condition_, 1}, {test.symbol_}, functions) {}
    FunctionContext functions;
    Evaluator evaluator;
  };

  std::unique_ptr<Instance> Borrow() const {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Instance>(*this);
    std::unique_ptr<Instance> instance = std::move(idle_.back());
    idle_.pop_back();
    return instance;
  }

  const ExprPtr condition_;
  const Symbol symbol_;
  TableSource& source_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Instance>> idle_;
};

class TableSource::Reader final : public MorselReader {
 public:
  Reader(TableSource& source, size_t morsel, FunctionContext& functions)
      : source_(source),
        functions_(functions),
        rows_(source.table_scan_->Open(morsel)),
        charge_(source.environment_.memory()) {
    if (!source.residual_.empty()) conditions_.emplace(source.residual_, source.layout_, functions);
  }

  Result<std::optional<Batch>> Next() override {
    std::optional<Batch> batch = TRY(rows_.Next());
    if (!batch) return batch;
    TRY(charge_.Set(rows_.has_ended() ? 0 : source_.row_group_bytes_));
    if (source_.test_failed_ && !std::exchange(retesting_, true)) {
      conditions_.emplace(source_.tested_and_residual_, source_.layout_, functions_);
    }
    if (!conditions_) return batch;
    const Selection passed = TRY(conditions_->Select(*batch));
    return KeepRows(std::move(*batch), passed);
  }

 private:
  TableSource& source_;
  FunctionContext& functions_;
  FullBatches rows_;
  MemoryCharge charge_;
  std::optional<Evaluator> conditions_;
  bool retesting_ = false;
};

TableSource::TableSource(const op::Scan& scan, const SymbolSet& needed, Environment& environment)
    : scan_(scan), environment_(environment) {
  SymbolSet read = needed;
  std::vector<ColumnFilter> tests;
  for (const ExprPtr& condition : scan.filters) {
    const SymbolSet symbols = SymbolsOf(*condition);
    if (std::optional<ColumnFilter> filter = AsColumnFilter(*condition)) {
      AddFilter(*symbols.begin(), std::move(*filter));
      continue;
    }
    read.insert(symbols.begin(), symbols.end());
    tested_and_residual_.push_back(condition);
    const bool testable = symbols.size() == 1 && !condition->is_volatile;
    if (!testable) residual_.push_back(condition);
    for (const Symbol symbol : symbols) {
      const ExprPtr test = testable ? condition : optimizer::WeakenOr(*condition, {symbol});
      if (test == nullptr) continue;
      tests.push_back(ColumnFilter::Test(ColumnOf(symbol),
                                         std::make_shared<ConditionTest>(test, symbol, *this)));
    }
  }
  filters_.insert(filters_.end(), tests.begin(), tests.end());
  std::ranges::copy_if(scan.symbols, std::back_inserter(layout_),
                       [&](Symbol symbol) { return read.contains(symbol); });
}

ColumnId TableSource::ColumnOf(Symbol symbol) const {
  return scan_.columns[PositionOf(scan_, symbol)];
}

void TableSource::AddFilter(Symbol symbol, ColumnFilter filter) {
  filter.column = ColumnOf(symbol);
  constexpr size_t kMostToCompare = 256;
  if (std::ranges::none_of(std::span(filters_).first(std::min(filters_.size(), kMostToCompare)),
                           [&](ColumnFilter& other) { return Join(other, filter); })) {
    filters_.push_back(std::move(filter));
  }
}

void TableSource::KeepOnly(Symbol symbol, IntegerRange range,
                           std::shared_ptr<const KeyBitmap> bitmap) {
  const auto bound = [&](int64_t value) {
    return VisitInteger(symbol.type, [&]<typename T>() {
      return Bound{Value::Of(symbol.type, static_cast<T>(value))};
    });
  };
  AddFilter(symbol, ColumnFilter::Range({}, bound(range.low), bound(range.high)));
  if (bitmap == nullptr || bitmap->distinct() > range.span()) return;
  // A test that nearly every row passes costs more than it saves.
  constexpr double kMostWorthTesting = 0.75;
  const uint64_t distinct = scan_.distinct.empty()
                                ? tablet::GatherStatistics(snapshot(), ColumnOf(symbol)).distinct
                                : scan_.distinct[PositionOf(scan_, symbol)];
  if (bitmap->distinct() < kMostWorthTesting * distinct) {
    AddFilter(symbol, ColumnFilter::Test({}, std::move(bitmap)));
  }
}

Result<size_t> TableSource::Begin() {
  if (!wanted_) return 0;
  std::vector<ColumnId> columns;
  for (const Symbol symbol : layout_) columns.push_back(ColumnOf(symbol));
  row_group_bytes_ = RowGroupBytes(snapshot(), columns);
  if (has_addresses_)
    columns.insert(columns.end(), {catalog::kTabletColumn, catalog::kRowIdColumn});
  // The context outlives the query, so the scan need not own its snapshot.
  table_scan_.emplace(
      std::shared_ptr<const tablet::TableSnapshot>(std::shared_ptr<void>(), &snapshot()),
      std::move(columns), std::move(filters_));
  return table_scan_->morsel_count();
}

Result<std::unique_ptr<MorselReader>> TableSource::Open(size_t morsel, FunctionContext& functions) {
  return std::make_unique<Reader>(*this, morsel, functions);
}

}  // namespace colonnade::sql::exec
