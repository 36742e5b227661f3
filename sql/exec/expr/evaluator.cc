#include "sql/exec/expr/evaluator.h"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <unordered_map>

#include "base/types/composite.h"
#include "sql/exec/expr/comparison.h"
#include "sql/exec/expr/logic.h"
#include "sql/exec/rows/memory_charge.h"

namespace colonnade::sql::exec {
namespace {

using Kind = Expr::Kind;

// A node's values for the entries of the dictionary that its column last had.
struct DictionaryMemo {
  std::shared_ptr<const Vector> dictionary;
  size_t rows_seen = 0;
  bool failed = false;
  std::shared_ptr<const Vector> values;
};

struct Node {
  ExprPtr expr;
  std::vector<Node*> arguments;
  size_t uses = 1;
  size_t position = 0;          // Of a column in the input.
  Node* sole_column = nullptr;  // Set if it depends on one column and on nothing else.
  bool has_columns = false;
  std::optional<Vector> constant;
  std::unique_ptr<ConstantSet> list;  // Of an IN, which then has only its operand as an argument.
  DictionaryMemo memo;
};

// The rows that an expression is being computed for, and what is known about them already.
struct Scope {
  size_t rows = 0;
  const Batch* input = nullptr;     // Either all the rows of the input,
  const Vector* entries = nullptr;  // or the entries of one column's dictionary,
  Scope* parent = nullptr;          // or some of the rows of another scope.
  const Selection* selection = nullptr;
  std::vector<std::pair<const Node*, Vector>> known;
};

std::optional<Vector> Recall(const Node& node, Scope& scope) {
  for (const auto& [known_node, values] : scope.known) {
    if (known_node == &node) return values;
  }
  if (scope.parent == nullptr) {
    if (!node.expr->is(Kind::kColumn)) return std::nullopt;
    return scope.input != nullptr ? scope.input->columns[node.position] : *scope.entries;
  }
  const std::optional<Vector> above = Recall(node, *scope.parent);
  if (!above) return std::nullopt;
  const Selection& selection = *scope.selection;
  return scope.known
      .emplace_back(&node, above->is_flat() ? above->Gather(selection.rows())
                                            : above->Select(selection.buffer, selection.count))
      .second;
}

// A function refuses to make more than a few megabytes of strings at once.
template <typename T>
bool NeedsFewerRows(const Result<T>& result, const Batch& input) {
  return !result.ok() && result.error().code() == sqlstate::kOutOfMemory && input.rows > 1;
}

}  // namespace

class Evaluator::Program {
 public:
  Program(std::span<const ExprPtr> exprs, const Symbols& layout, FunctionContext& functions)
      : functions_(functions) {
    if (functions.memory() != nullptr) charge_.emplace(*functions.memory());
    for (const ExprPtr& expr : exprs) roots_.push_back(Add(expr, layout));
  }

  Result<Batch> Evaluate(const Batch& input) {
    ForgetStrings();
    Scope scope{.rows = input.rows, .input = &input};
    Batch output{.rows = input.rows};
    output.columns.reserve(roots_.size());
    for (Node* root : roots_) output.columns.push_back(TRY(Get(*root, scope)));
    return output;
  }

  Result<Selection> Select(const Batch& input) {
    ForgetStrings();
    Scope scope{.rows = input.rows, .input = &input};
    if (roots_.empty()) return Selection::All(input.rows);
    Selection passed = SelectTrue(TRY(Get(*roots_[0], scope)));
    for (size_t i = 1; i < roots_.size() && passed.count > 0; ++i) {
      passed = Compose(passed.rows(), SelectTrue(TRY(GetFor(*roots_[i], scope, passed))));
    }
    return passed;
  }

  void ForgetStrings() {
    if (charge_) charge_->Clear();
  }
  // How large one batch of results should be at most.
  size_t MostBytes() const {
    return std::min(kMaxValueBytes,
                    charge_ ? charge_->account().LeastLimit() / 32 : kMaxValueBytes);
  }

 private:
  Node* Add(const ExprPtr& expr, const Symbols& layout) {
    for (auto [it, end] = by_hash_.equal_range(expr->hash); it != end; ++it) {
      Node* node = it->second;
      if (expr->is_volatile ? node->expr != expr : !Same(*node->expr, *expr)) continue;
      ++node->uses;
      return node;
    }
    Node& node = nodes_.emplace_back(expr);
    by_hash_.emplace(expr->hash, &node);
    if (expr->is(Kind::kConstant)) node.constant = Vector::Constant(expr->value, 1);
    if (expr->is(Kind::kColumn)) {
      node.position = std::ranges::find(layout, expr->symbol) - layout.begin();
      CHECK(node.position < layout.size());
      node.sole_column = &node;
      node.has_columns = true;
    }
    std::span<const ExprPtr> arguments = expr->arguments;
    if (expr->is(Kind::kIn)) node.list = ConstantSet::Of(arguments.subspan(1));
    if (node.list != nullptr) arguments = arguments.first(1);
    for (const ExprPtr& argument : arguments) {
      Node* child = node.arguments.emplace_back(Add(argument, layout));
      if (!child->has_columns) continue;
      const bool agrees = !node.has_columns || node.sole_column == child->sole_column;
      node.sole_column = agrees && !expr->is_volatile ? child->sole_column : nullptr;
      node.has_columns = true;
    }
    return &node;
  }

  Result<Vector> Get(Node& node, Scope& scope) {
    if (node.constant) return node.constant->Repeat(0, scope.rows);
    if (node.uses > 1 || node.expr->is(Kind::kColumn)) {
      if (std::optional<Vector> known = Recall(node, scope)) return std::move(*known);
    }
    std::optional<Vector> values = FromDictionary(node, scope);
    if (!values) values = TRY(Compute(node, scope)).WithType(node.expr->type);
    if (node.uses > 1) scope.known.emplace_back(&node, *values);
    return std::move(*values);
  }

  // For some of the scope's rows, in ascending order.
  Result<Vector> GetFor(Node& node, Scope& scope, const Selection& rows) {
    if (rows.count == scope.rows) return Get(node, scope);
    Scope narrow{.rows = rows.count, .parent = &scope, .selection = &rows};
    return Get(node, narrow);
  }

  // The entries are computed once as many rows have come as there are entries, so that a large
  // dictionary for a few rows never costs more than twice what the rows would.
  std::optional<Vector> FromDictionary(Node& node, Scope& scope) {
    if (node.sole_column == nullptr) return std::nullopt;
    const Scope* top = &scope;
    while (top->parent != nullptr) top = top->parent;
    if (top->input == nullptr) return std::nullopt;
    const auto& dictionary = top->input->columns[node.sole_column->position].dictionary();
    if (dictionary == nullptr) return std::nullopt;

    DictionaryMemo& memo = node.memo;
    if (memo.dictionary != dictionary) memo = {dictionary};
    memo.rows_seen += scope.rows;
    if (memo.failed || memo.rows_seen < dictionary->size()) return std::nullopt;
    if (memo.values == nullptr) {
      Scope entries{.rows = dictionary->size(), .entries = dictionary.get()};
      const Result<Vector> values = Get(node, entries);
      memo.failed = !values.ok();
      if (memo.failed) return std::nullopt;
      memo.values = std::make_shared<const Vector>(values->Flatten());
    }
    return Vector::Dictionary(memo.values, Recall(*node.sole_column, scope)->code_buffer(),
                              scope.rows);
  }

  Result<Vector> Compute(Node& node, Scope& scope) {
    const Expr& expr = *node.expr;
    if (expr.is(Kind::kAnd) || expr.is(Kind::kOr)) return Connect(node, scope);
    if (expr.is(Kind::kCase)) return Case(node, scope);
    if (expr.is(Kind::kCoalesce)) return Coalesce(node, scope);

    std::vector<Vector> arguments;
    arguments.reserve(node.arguments.size());
    for (Node* argument : node.arguments) arguments.push_back(TRY(Get(*argument, scope)));
    switch (expr.kind) {
      case Kind::kCall:
        return Charged(TRY(expr.function->Evaluate(arguments, scope.rows, functions_)), arguments);
      case Kind::kCompare:
        return CompareVectors(expr.comparison, arguments[0], arguments[1]);
      case Kind::kNot:
        return Not(arguments[0]);
      case Kind::kIsNull:
        return NullFlags(arguments[0]);
      case Kind::kIn:
        if (node.list != nullptr) return node.list->Contains(arguments[0]);
        return AnyEqual(arguments[0], std::span(arguments).subspan(1));
      default:
        UNREACHABLE();
    }
  }

  // Large strings stay charged until the next batch comes. Those of many rows may take only a part
  // of the memory, as fewer rows at a time will do.
  Result<Vector> Charged(Vector values, std::span<const Vector> arguments) {
    constexpr size_t kLeastToCharge = size_t{256} << 10;
    const std::shared_ptr<StringHeap>& heap = values.heap();
    if (!charge_ || heap == nullptr || heap->allocated_bytes() < kLeastToCharge ||
        std::ranges::find(arguments, heap, &Vector::heap) != arguments.end()) {
      return values;
    }
    TRY(charge_->Grow(heap->allocated_bytes()));
    if (values.is_constant() || values.size() == 1 || charge_->bytes() <= 2 * MostBytes())
      return values;
    return Error(sqlstate::kOutOfMemory, "the results for one batch of rows are too large");
  }

  Result<Vector> Connect(Node& node, Scope& scope) {
    Connective connective(/*deciding=*/node.expr->is(Kind::kOr), scope.rows);
    for (Node* term : node.arguments) {
      if (connective.undecided().count == 0) break;
      connective.Add(TRY(GetFor(*term, scope, connective.undecided())));
    }
    return std::move(connective).result();
  }

  Result<Vector> Case(Node& node, Scope& scope) {
    Patchwork result(node.expr->type, scope.rows);
    Selection rest = Selection::All(scope.rows);
    for (size_t i = 0; i + 1 < node.arguments.size() && rest.count > 0; i += 2) {
      const Selection taken = TakeTrue(rest, TRY(GetFor(*node.arguments[i], scope, rest)));
      if (taken.count > 0) result.Put(taken, TRY(GetFor(*node.arguments[i + 1], scope, taken)));
    }
    if (rest.count > 0) result.Put(rest, TRY(GetFor(*node.arguments.back(), scope, rest)));
    return std::move(result).result();
  }

  Result<Vector> Coalesce(Node& node, Scope& scope) {
    Patchwork result(node.expr->type, scope.rows);
    Selection rest = Selection::All(scope.rows);
    for (Node* argument : node.arguments) {
      const Vector values = TRY(GetFor(*argument, scope, rest));
      result.Put(rest, values);
      if (values.nulls() == nullptr) break;
      rest = TakeTrue(rest, NullFlags(values));
      if (rest.count == 0) break;
    }
    return std::move(result).result();
  }

  FunctionContext& functions_;
  std::optional<MemoryCharge> charge_;
  std::deque<Node> nodes_;
  std::unordered_multimap<uint64_t, Node*> by_hash_;
  std::vector<Node*> roots_;
};

Evaluator::Evaluator(std::span<const ExprPtr> exprs, const Symbols& layout,
                     FunctionContext& functions)
    : program_(std::make_unique<Program>(exprs, layout, functions)) {}

Evaluator::~Evaluator() = default;

Result<Batch> Evaluator::Evaluate(const Batch& input) {
  Result<Batch> whole = program_->Evaluate(input);
  if (!NeedsFewerRows(whole, input)) return whole;
  const size_t half = input.rows / 2;
  const Batch front = TRY(Evaluate(input.Slice(0, half)));
  if (half > 1 && front.EstimateBytes() > program_->MostBytes() / 2) return whole;
  return Concatenate(std::array{front, TRY(Evaluate(input.Slice(half, input.rows - half)))});
}

Result<Selection> Evaluator::Select(const Batch& input) {
  Result<Selection> whole = program_->Select(input);
  if (!NeedsFewerRows(whole, input)) return whole;
  Selection passed = Selection::WithRoom(input.rows);
  const size_t half = input.rows / 2;
  for (const auto& [first, count] : {std::pair(size_t{0}, half), {half, input.rows - half}}) {
    const Selection part = TRY(Select(input.Slice(first, count)));
    for (const uint32_t row : part.rows()) passed.data()[passed.count++] = first + row;
  }
  return passed;
}

Result<Value> EvaluateScalar(const ExprPtr& expr, FunctionContext& functions) {
  if (expr->is(Kind::kConstant)) return expr->value;
  return TRY(Evaluator({&expr, 1}, {}, functions).Evaluate({.rows = 1})).columns[0].Get(0);
}

}  // namespace colonnade::sql::exec
