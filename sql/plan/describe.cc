#include "sql/plan/describe.h"

#include <fmt/format.h>

#include <array>
#include <cctype>

#include "base/types/text_output.h"
#include "base/types/type_name.h"

namespace colonnade::sql {
namespace {

using Kind = Expr::Kind;

class Describer {
 public:
  explicit Describer(const SymbolTable& symbols) : symbols_(symbols) {}

  std::string operator()(Symbol symbol) const {
    const std::string& name = symbols_.name(symbol);
    return name.empty() ? fmt::format("#{}", symbol.id) : name;
  }
  std::string operator()(const ExprPtr& expr) const { return (*this)(*expr); }
  std::string operator()(const Expr& expr) const {
    constexpr std::array kComparisons = {" = ",
                                         " <> ",
                                         " < ",
                                         " <= ",
                                         " > ",
                                         " >= ",
                                         " IS NOT DISTINCT FROM ",
                                         " IS DISTINCT FROM "};
    const std::span<const ExprPtr> arguments = expr.arguments;
    switch (expr.kind) {
      case Kind::kColumn:
        return (*this)(expr.symbol);
      case Kind::kConstant:
        if (expr.value.is_null() || CategoryOf(expr.type) == TypeCategory::kNumber) {
          return ToText(expr.value);
        }
        if (expr.type.is(TypeId::kBoolean)) return expr.value.get<uint8_t>() ? "true" : "false";
        return "'" + ToText(expr.value) + "'";
      case Kind::kCall:
        return Call(expr);
      case Kind::kCompare:
        return Operands(arguments, kComparisons[Raw(expr.comparison)]);
      case Kind::kAnd:
        return List(arguments, " AND ");
      case Kind::kOr:
        return "(" + List(arguments, " OR ") + ")";
      case Kind::kNot:
        return "NOT " + Operands(arguments, "");
      case Kind::kIsNull:
        return Operands(arguments, "") + " IS NULL";
      case Kind::kIn:
        return Operands(arguments.first(1), "") + " IN (" + List(arguments.subspan(1)) + ")";
      case Kind::kCase:
        return Case(arguments);
      case Kind::kCoalesce:
        return "coalesce(" + List(arguments) + ")";
    }
    UNREACHABLE();
  }

  std::string operator()(const Assignment& column) const {
    const std::string name = (*this)(column.symbol);
    const std::string value = (*this)(column.value);
    return name == value ? name : name + " := " + value;
  }
  std::string operator()(const SortKey& key) const {
    const char* nulls = key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    return (*this)(key.value) + (key.descending ? " DESC" : "") +
           (key.nulls_first == key.descending ? "" : nulls);
  }
  std::string operator()(const op::AggregateCall& call) const {
    return fmt::format("{}({}{}{}){}", call.function->function->name,
                       call.distinct ? "DISTINCT " : "",
                       call.arguments.empty() ? "*" : List(call.arguments),
                       Clause(" ORDER BY ", call.order), Clause(" FILTER ", call.filter));
  }
  std::string operator()(const op::WindowCall& call) const {
    return fmt::format("{}({}){}", call.function->function->name, List(call.arguments),
                       Clause(" FILTER ", call.filter));
  }
  std::string operator()(const op::Expand::Call& call) const { return (*this)(call.call); }
  std::string operator()(const op::Check::Constraint& rule) const {
    return (*this)(rule.condition);
  }

  std::string operator()(const op::Values&) const { return "Values"; }
  std::string operator()(const op::Scan& scan) const {
    return fmt::format("Scan {}{} [{}]{}", scan.name,
                       scan.as_of == 0 ? "" : fmt::format(" at version {}", scan.as_of),
                       List(scan.symbols),
                       scan.filters.empty() ? "" : " where " + List(scan.filters, " AND "));
  }
  std::string operator()(const op::Receive& receive) const {
    return fmt::format("Receive [{}]{}", List(receive.symbols),
                       Clause(" merging by ", receive.merge));
  }
  std::string operator()(const op::SystemScan& scan) const { return "Scan system." + scan.name; }
  std::string operator()(const op::Filter& filter) const {
    return "Filter " + (*this)(filter.condition);
  }
  std::string operator()(const op::Project& project) const {
    return "Compute " + List(project.columns);
  }
  std::string operator()(const op::Aggregate& aggregate) const {
    const size_t sets = aggregate.grouping_sets.size();
    if (aggregate.phase == op::Aggregate::Phase::kFinal) {
      Symbols results;
      for (const op::AggregateCall& call : aggregate.calls) results.push_back(call.symbol);
      return "Final aggregate" + Clause(" ", results) + Clause(" by ", aggregate.keys);
    }
    return (aggregate.phase == op::Aggregate::Phase::kWhole ? "Aggregate" : "Partial aggregate") +
           Clause(" ", aggregate.calls) + Clause(" by ", aggregate.keys) +
           (sets == 0 ? "" : fmt::format(" in {} grouping sets", sets));
  }
  std::string operator()(const op::Sort& sort) const {
    return (sort.top ? fmt::format("Top {} by ", *sort.top) : "Sort by ") + List(sort.keys);
  }
  std::string operator()(const op::Limit& limit) const {
    return "Limit" + Clause(" ", limit.count) + Clause(" offset ", limit.offset);
  }
  std::string operator()(const op::Join& join) const {
    constexpr std::array kKinds = {"Inner", "Left", "Right", "Full",
                                   "Semi",  "Anti", "Mark",  "Single"};
    return fmt::format("{} join{}{}{}", kKinds[Raw(join.kind)], Clause(" on ", join.condition),
                       Clause(" testing ", join.mark_test),
                       join.build_left ? ", building on the left" : "");
  }
  std::string operator()(const op::Window& window) const {
    return "Window " + List(window.calls) + Clause(" partition by ", window.partition) +
           Clause(" order by ", window.order);
  }
  std::string operator()(const op::SetOperation& operation) const {
    constexpr std::array kKinds = {"Union all", "Intersect", "Intersect all", "Except",
                                   "Except all"};
    return kKinds[Raw(operation.kind)];
  }
  std::string operator()(const op::With& with) const {
    return fmt::format("With {} as result {}", with.name, with.cte);
  }
  std::string operator()(const op::Recursive& recursive) const {
    return fmt::format("Recursive union{} as result {}", recursive.distinct ? "" : " all",
                       recursive.cte);
  }
  std::string operator()(const op::CteScan& scan) const {
    return fmt::format("Read result {} [{}]", scan.cte, List(scan.symbols));
  }
  std::string operator()(const op::Expand& expand) const { return "Expand " + List(expand.calls); }
  std::string operator()(const op::Sample& sample) const {
    return "Sample " + (*this)(sample.percent) + " percent";
  }
  std::string operator()(const op::Check& check) const {
    return "Check " + List(check.constraints);
  }

 private:
  template <typename Items>
  std::string List(const Items& items, std::string_view separator = ", ") const {
    std::string text;
    for (const auto& item : items) text.append(text.empty() ? "" : separator).append((*this)(item));
    return text;
  }
  template <typename Item>
  std::string Clause(const char* words, const std::vector<Item>& items) const {
    return items.empty() ? "" : words + List(items);
  }
  std::string Clause(const char* words, const ExprPtr& expr) const {
    return expr == nullptr ? "" : words + (*this)(expr);
  }

  static bool IsOperator(const Expr& expr) {
    return expr.is(Kind::kCall) && std::isalpha(expr.function->function->name[0]) == 0;
  }
  std::string Operands(std::span<const ExprPtr> operands, std::string_view separator) const {
    std::string text;
    for (const ExprPtr& operand : operands) {
      const bool bare = operand->depth == 1 ||
                        (operand->is(Kind::kCall) && !IsOperator(*operand)) ||
                        operand->is(Kind::kOr) || operand->is(Kind::kCoalesce);
      text.append(text.empty() ? "" : separator);
      text.append(bare ? (*this)(operand) : "(" + (*this)(operand) + ")");
    }
    return text;
  }
  std::string Call(const Expr& call) const {
    const std::string& name = call.function->function->name;
    if (name == "cast")
      return Operands(call.arguments, "") + "::" + TypeNameWithModifiers(call.type);
    if (!IsOperator(call)) return name + "(" + List(call.arguments) + ")";
    return (call.arguments.size() == 1 ? name : "") + Operands(call.arguments, " " + name + " ");
  }
  std::string Case(std::span<const ExprPtr> arguments) const {
    std::string text = "CASE";
    for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
      text += " WHEN " + (*this)(arguments[i]) + " THEN " + (*this)(arguments[i + 1]);
    }
    return text + " ELSE " + (*this)(arguments.back()) + " END";
  }

  const SymbolTable& symbols_;
};

}  // namespace

std::string Describe(const Expr& expr, const SymbolTable& symbols) {
  return Describer(symbols)(expr);
}

std::string Describe(const Operation& operation, const SymbolTable& symbols) {
  return std::visit(Describer(symbols), operation);
}

}  // namespace colonnade::sql
