#include <utility>
#include <variant>

#include "sql/binder/ddl/define.h"
#include "sql/binder/statements.h"
#include "sql/search_path.h"
#include "sql/temporary.h"

namespace colonnade::sql {

bool CreatesTemporary(const ast::Statement& parsed, const Session& session,
                      const catalog::Catalog& catalog) {
  const auto* definition = std::get_if<const ast::Definition*>(&parsed.body);
  const auto is_temporary = [&](const auto& body) {
    if constexpr (requires { body.name.schema; })
      return IsNewTemporary(body.name.schema, session, catalog);
    return false;
  };
  return definition != nullptr && std::visit(is_temporary, (*definition)->body);
}

Result<Statement> BindDefinition(const ast::Definition& definition, Query::Explain explain,
                                 const BindContext& context) {
  Edits edits(context);
  if (explain == Query::Explain::kNo) {
    TRY(std::visit([&](const auto& body) { return Define(body, edits); }, definition.body));
    return std::move(edits).Finish();
  }
  const auto* table = std::get_if<ast::CreateTable>(&definition.body);
  if (table == nullptr || table->as == nullptr)
    return Error(sqlstate::kSyntaxError, "only a statement with a query can be explained").At(1);
  TRY(Define(*table, edits, explain));
  return std::move(edits).Finish();
}

}  // namespace colonnade::sql
