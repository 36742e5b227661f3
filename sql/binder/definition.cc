#include <variant>

#include "base/overloaded.h"
#include "sql/binder/definitions.h"

namespace colonnade::sql {

Result<Statement> BindDefinition(const ast::Definition& definition, Query::Explain explain,
                                 const BindContext& context) {
  const auto* table = std::get_if<ast::CreateTable>(&definition.body);
  if (explain != Query::Explain::kNo && (table == nullptr || table->as == nullptr))
    return Error(sqlstate::kSyntaxError, "only a statement with a query can be explained").At(1);
  return std::visit(
      Overloaded{
          [&](const ast::CreateTable& create) { return BindCreateTable(create, explain, context); },
          [&](const ast::CreateView& create) { return BindCreateView(create, context); },
          [&](const ast::CreateIndex& create) { return BindCreateIndex(create, context); },
          [&](const ast::CreateDatabase& create) { return BindCreateDatabase(create, context); },
          [&](const ast::CreateSchema& create) { return BindCreateSchema(create, context); },
          [&](const ast::Drop& drop) { return BindDrop(drop, context); },
      },
      definition.body);
}

}  // namespace colonnade::sql
