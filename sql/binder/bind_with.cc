#include <algorithm>
#include <deque>
#include <utility>

#include "base/types/type_name.h"
#include "sql/binder/binder.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

Error BadRecursion(std::string_view name, std::string_view problem) {
  return Error(sqlstate::kInvalidRecursion, "recursive query \"{}\" {}", name, problem);
}

// Whether the plan reads the rows of the round before. It may do so only in ways that give the
// same result round by round as they would for all rows at once.
Result<bool> ReadsRecursively(const Plan& plan, uint32_t cte, std::string_view name) {
  if (const auto* scan = plan.as<op::CteScan>()) return scan->cte == cte;
  bool reads = false;
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    if (!TRY(ReadsRecursively(plan.inputs[i], cte, name))) continue;
    reads = true;
    if (const auto* join = plan.as<op::Join>()) {
      using enum op::JoinKind;
      const bool is_kept = i == 0 ? join->kind != kRight && join->kind != kFull
                                  : join->kind == kInner || join->kind == kRight;
      if (!is_kept)
        return BadRecursion(name, "must not be read within a subquery or an outer join");
    }
    const auto* aggregate = plan.as<op::Aggregate>();
    if (aggregate != nullptr && !aggregate->calls.empty())
      return BadRecursion(name, "must not be aggregated in its recursive term");
    const auto* set = plan.as<op::SetOperation>();
    using enum op::SetOperation::Kind;
    if (set != nullptr && (set->kind == kIntersectAll || set->kind == kExceptAll ||
                           (set->kind == kExcept && i == 1))) {
      return BadRecursion(name, "must not be read within INTERSECT ALL or EXCEPT");
    }
  }
  return reads;
}

}  // namespace

Status CheckCommonTableNames(ast::List<ast::CommonTable> tables) {
  if (tables.size() > kMaxPlanDepth) return PlanTooDeep();
  std::set<std::string_view> names;
  for (const ast::CommonTable& table : tables) {
    if (names.insert(table.name.text).second) continue;
    return Error(sqlstate::kDuplicateAlias, "WITH query name \"{}\" specified more than once",
                 table.name.text)
        .At(table.name.position);
  }
  return Ok();
}

std::string StepName(std::string_view table) { return fmt::format("WITH {}", table); }

Result<BoundQuery> Binder::BindWith(ast::List<ast::CommonTable> definitions, bool recursive,
                                    const Scope* outer,
                                    const std::function<Result<BoundQuery>()>& body) {
  if (definitions.empty()) return body();
  TRY(CheckCommonTableNames(definitions));
  std::deque<CommonTable> tables;
  for (const ast::CommonTable& definition : definitions) {
    tables.push_back({&definition});
    if (recursive) common_tables_.push_back(&tables.back());
  }
  for (CommonTable& table : tables) {
    TRY(BindCommonTable(table, recursive, outer));
    if (!recursive) common_tables_.push_back(&table);
  }
  BoundQuery bound = TRY(body());
  common_tables_.resize(common_tables_.size() - tables.size());
  for (; !tables.empty(); tables.pop_back()) {
    CommonTable& table = tables.back();
    if (table.reads == 0) continue;
    op::With with{table.number, std::string(table.definition->name.text), table.query.symbols()};
    bound.plan = MakePlan(std::move(with), std::move(table.query.plan), std::move(bound.plan));
  }
  return bound;
}

Status Binder::BindCommonTable(CommonTable& table, bool recursive, const Scope* outer) {
  if (table.definition->write != nullptr) {
    return Error(sqlstate::kFeatureNotSupported,
                 "WITH clause containing a data-modifying statement must be at the top level")
        .At(table.definition->name.position);
  }
  const ast::Query& query = *table.definition->query;
  table.state = CommonTable::State::kStarting;
  if (!recursive || query.kind != ast::Query::Kind::kUnion) {
    table.query = TRY(BindRelation(query, outer));
  } else {
    table.query = TRY(
        BindWith(query.with, query.recursive, outer, [&] { return BindRecursion(table, outer); }));
    Materialize(table.query, symbols_);
  }
  TRY(ApplyAliases(table.query.columns, table.definition->columns, table.definition->name.text));
  table.state = CommonTable::State::kBound;
  table.reads = 0;
  table.number = cte_depths_.size();
  cte_depths_.push_back(DepthOf(table.query.plan, cte_depths_));
  return Ok();
}

// A UNION whose last operand may read the table itself.
Result<BoundQuery> Binder::BindRecursion(CommonTable& table, const Scope* outer) {
  const ast::Query& query = *table.definition->query;
  const std::string_view name = table.definition->name.text;
  ast::Query first = *query.operands[0];
  if (query.operands.size() > 2) {
    first = {.kind = query.kind,
             .operands = query.operands.first(query.operands.size() - 1),
             .all = query.all};
  }
  BoundQuery start = TRY(BindRelation(first, outer));
  // Later rounds may need more digits or characters than the first.
  for (NamedValue& column : start.columns) {
    const Type type = column.value->type;
    if (!column.declared) column.value = TRY(build_.Cast(column.value, WithoutModifiers(type)));
  }
  Materialize(start, symbols_);

  table.query.columns = start.columns;
  TRY(ApplyAliases(table.query.columns, table.definition->columns, name));
  table.state = CommonTable::State::kRecursing;
  table.number = cte_depths_.size();
  cte_depths_.push_back(0);
  BoundQuery step = TRY(BindQuery(*query.operands.back(), outer));
  if (table.reads == 0) {
    ast::Query plain = query;
    plain.with = {};
    return BindQuery(plain, outer);
  }
  if (query.has_tail()) {
    return Error(sqlstate::kFeatureNotSupported,
                 "ORDER BY, LIMIT and OFFSET are not supported on a recursive query");
  }
  TRY(ReadsRecursively(step.plan, table.number, name));
  if (step.columns.size() != start.columns.size()) {
    return Error(sqlstate::kSyntaxError, "each UNION query must have the same number of columns");
  }
  for (size_t i = 0; i < start.columns.size(); ++i) {
    const Type type = start.columns[i].value->type;
    Exprs both = {start.columns[i].value, step.columns[i].value};
    const Type overall = TRY(build_.Unify(both, "UNION"));
    if (overall != type) {
      return Error(sqlstate::kDatatypeMismatch,
                   "recursive query \"{}\" column {} has type {} in non-recursive term but type {} "
                   "overall",
                   name, i + 1, TypeNameWithModifiers(type), TypeNameWithModifiers(overall))
          .WithHint("cast the output of the non-recursive term to the correct type")
          .At(start.columns[i].position);
    }
    step.columns[i].value = query.all ? both[1] : TRY(build_.Comparable(both[1]));
  }
  Materialize(step, symbols_);
  BoundQuery result{.columns = start.columns};
  op::Recursive recursion{
      table.number, !query.all, Renew(result.columns, symbols_), {start.symbols(), step.symbols()}};
  result.plan = MakePlan(std::move(recursion), std::move(start.plan), std::move(step.plan));
  return result;
}

Result<std::optional<BoundQuery>> Binder::ReadCommonTable(const ast::QualifiedName& name) {
  const auto found = std::find_if(
      common_tables_.rbegin(), common_tables_.rend(),
      [&](const CommonTable* table) { return table->definition->name.text == name.name; });
  if (!name.schema.empty()) return std::nullopt;
  if (found == common_tables_.rend()) return ReadStep(name.name);
  CommonTable& table = **found;
  using enum CommonTable::State;
  if (table.state == kUnreached) {
    return Error(sqlstate::kFeatureNotSupported,
                 "reading WITH query \"{}\" before its definition is not supported", name.name);
  }
  if (table.state == kStarting)
    return BadRecursion(name.name, "may read itself only after its last UNION");
  if (++table.reads > 1 && table.state == kRecursing)
    return BadRecursion(name.name, "must not read itself more than once");
  BoundQuery scan{.columns = table.query.columns};
  scan.plan = MakePlan(op::CteScan{table.number, Renew(scan.columns, symbols_)});
  return scan;
}

Result<std::optional<BoundQuery>> Binder::ReadStep(std::string_view name) {
  if (steps_.empty()) return std::nullopt;
  const auto step = std::ranges::find(steps_, StepName(name), &Statement::rows_name);
  if (step == steps_.end()) return std::nullopt;
  if (step->write && step->columns.empty()) {
    return Error(sqlstate::kFeatureNotSupported,
                 "WITH query \"{}\" does not have a RETURNING clause", name);
  }
  return ScanSystemTable(step->rows_name, step->columns);
}

}  // namespace colonnade::sql
