#include "sql/sequences.h"

#include "sql/binder/ddl/names.h"
#include "sql/parser/parse.h"
#include "sql/plan/walk.h"

namespace colonnade::sql {
namespace {

void CountInPlan(const Plan& plan, Draws& draws) {
  ForEachExpr(plan.operation, [&](const ExprPtr& expr) { CountDraws(*expr, draws); });
  for (const Plan& input : plan.inputs) CountInPlan(input, draws);
}

}  // namespace

Result<const catalog::Object*> ResolveSequence(std::string_view name,
                                               const catalog::Catalog& catalog,
                                               const Session& session) {
  const auto sequence = TRY(ParseLooseName(name));
  const SystemTables none;
  return TRY(GetNamed(ast::ObjectType::kSequence, *sequence, {catalog, session, none})).object;
}

std::vector<ResultColumn> SequenceColumns() {
  return {{"last_value", TypeId::kBigint},
          {"log_cnt", TypeId::kBigint},
          {"is_called", TypeId::kBoolean}};
}

void CountDraws(const Expr& expr, Draws& draws) {
  if (!expr.is_volatile) return;
  if (expr.is(Expr::Kind::kCall) && expr.function->function->name == "nextval")
    ++draws[expr.arguments[0]->value.bytes()];
  for (const ExprPtr& argument : expr.arguments) CountDraws(*argument, draws);
}

void CountDraws(const Query& query, Draws& draws) { CountInPlan(query.plan, draws); }

}  // namespace colonnade::sql
