#include <variant>

#include "catalog/edit.pb.h"
#include "sql/binder/access/access_binder.h"
#include "sql/binder/statements.h"

namespace colonnade::sql {

Result<Statement> BindAccess(const ast::AccessBody& body, const BindContext& context) {
  Statement statement;
  AccessBinder binder(context, *TRY(RoleNamed(context.catalog.access, context.session.user)),
                      statement);
  TRY(std::visit([&](const auto& parsed) { return binder.Bind(parsed); }, body.statement));
  return statement;
}

AccessBinder::Change& AccessBinder::Add() { return *AddChange(statement_).mutable_access(); }

Result<const catalog::Role*> AccessBinder::Find(const ast::RoleName& name) const {
  using Kind = ast::RoleName::Kind;
  if (name.kind == Kind::kCurrent) return &actor_;
  const Result<const catalog::Role*> role = RoleNamed(
      access_, name.kind == Kind::kSession ? context_.session.session_user : name.name.text);
  return role.ok() ? role : role.error().At(name.name.position);
}

Status AccessBinder::Answer(const std::vector<ResultColumn>& columns,
                            const std::vector<std::vector<Value>>& rows) {
  Binder binder(context_);
  return binder.Finish(ConstantRows(columns, rows, binder.symbols()), Query::Explain::kNo,
                       statement_);
}

}  // namespace colonnade::sql
