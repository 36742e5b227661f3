#include <algorithm>
#include <utility>

#include "sql/binder/session_settings.h"
#include "sql/binder/statements.h"

// A query as a whole statement, and the writes that its WITH may have.
namespace colonnade::sql {
namespace {

bool CallsSetConfig(const ast::SelectItem& item) {
  const ast::Expr& expr = *item.expr;
  return expr.is(ast::Expr::Kind::kCall) && expr.text == "set_config" && expr.args.size() == 3 &&
         (expr.call->schema.empty() || expr.call->schema == "pg_catalog");
}

// Whether each entry of the select list is computed exactly once.
bool IsOneRowOfSettings(const ast::Query& query) {
  const ast::Select* select = query.select;
  return select != nullptr && query.with.empty() && !query.has_tail() && select->from.empty() &&
         !select->where && !select->having && !select->qualify && select->group_by.empty() &&
         !select->items.empty() && std::ranges::all_of(select->items, CallsSetConfig);
}

Result<BoundQuery> BindSetConfig(const ast::Select& select, Binder& binder, Session& session) {
  std::vector<ResultColumn> columns;
  std::vector<Value> row;
  for (const auto& [call, alias] : select.items) {
    const Value name = TRY(binder.Evaluate(*call->args[0], TypeId::kText, "set_config"));
    const Value value = TRY(binder.Evaluate(*call->args[1], TypeId::kText, "set_config"));
    const bool local = TRY(binder.Evaluate(*call->args[2], TypeId::kBoolean, "set_config")) ==
                       Value::Boolean(true);
    columns.push_back({std::string(alias.empty() ? call->text : alias), TypeId::kText});
    row.push_back(Value::Null(TypeId::kText));
    if (binder.context().parameter_types != nullptr) continue;
    if (name.is_null()) return Error(sqlstate::kNullValueNotAllowed, "SET requires parameter name");
    const Status changed = value.is_null()
                               ? ResetSetting(name.bytes(), local, session)
                               : ChangeSetting(name.bytes(), value.bytes(), local, session);
    if (!changed.ok()) return changed.error().At(call->position);
    row.back() = Value::Text(TRY(ShowSessionSetting(name.bytes(), session)).value);
  }
  return ConstantRows(columns, {row}, binder.symbols());
}

Status BindSelectStatement(const ast::Query& query, Query::Explain explain,
                           const BindContext& context, Statement& statement) {
  statement.tag = "SELECT";
  Binder binder(context, statement.steps);
  if (explain != Query::Explain::kNo)
    return binder.Finish(TRY(binder.BindRelation(query, nullptr)), explain, statement);
  if (!IsOneRowOfSettings(query)) return binder.FinishQuery(query, statement);
  statement.session = context.session;
  return binder.Finish(TRY(BindSetConfig(*query.select, binder, *statement.session)), explain,
                       statement);
}

// `step.steps` has those before it.
Status BindStep(const ast::CommonTable& table, bool recursive, const BindContext& context,
                Statement& step) {
  if (table.write != nullptr) {
    TRY(BindWrite(*table.write, Query::Explain::kNo, context, step));
    NamedValues names;
    for (const ResultColumn& column : step.columns) names.push_back({column.name});
    TRY(ApplyAliases(names, table.columns, table.name.text));
    for (size_t i = 0; i < names.size(); ++i) step.columns[i].name = names[i].name;
    return Ok();
  }
  Binder binder(context, step.steps);
  BoundQuery rows =
      TRY(binder.BindWith({&table, 1}, recursive, nullptr, [&]() -> Result<BoundQuery> {
        return *TRY(binder.ReadCommonTable({.name = table.name.text}));
      }));
  return binder.Finish(std::move(rows), Query::Explain::kNo, step);
}

// If any of the tables writes, all become steps, so that each is computed just once. Returns those
// that are left.
Result<ast::List<ast::CommonTable>> BindSteps(ast::List<ast::CommonTable> tables, bool recursive,
                                              Query::Explain explain, const BindContext& context,
                                              Statement& statement) {
  if (std::ranges::none_of(tables, [](const auto& table) { return table.write != nullptr; }))
    return tables;
  if (explain != Query::Explain::kNo)
    return Error(sqlstate::kFeatureNotSupported, "EXPLAIN of a write in WITH is not supported")
        .At(1);
  TRY(CheckCommonTableNames(tables));
  for (const ast::CommonTable& table : tables) {
    Statement step{.steps = std::move(statement.steps), .rows_name = StepName(table.name.text)};
    TRY(BindStep(table, recursive, context, step));
    statement.steps = std::exchange(step.steps, {});
    statement.needs.insert(statement.needs.end(), step.needs.begin(), step.needs.end());
    statement.steps.push_back(std::move(step));
  }
  return ast::List<ast::CommonTable>();
}

}  // namespace

Result<Statement> BindQueryStatement(ast::Query query, Query::Explain explain,
                                     const BindContext& context) {
  Statement statement;
  query.with = TRY(BindSteps(query.with, query.recursive, explain, context, statement));
  TRY(BindSelectStatement(query, explain, context, statement));
  return statement;
}

Result<Statement> BindWriteStatement(ast::Write write, Query::Explain explain,
                                     const BindContext& context) {
  Statement statement;
  write.with = TRY(BindSteps(write.with, write.recursive, explain, context, statement));
  TRY(BindWrite(write, explain, context, statement));
  return statement;
}

}  // namespace colonnade::sql
