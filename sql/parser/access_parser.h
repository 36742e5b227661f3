#pragma once

#include <optional>

#include "sql/parser/ast_access.h"
#include "sql/parser/definition_parser.h"

namespace colonnade::sql {

// The statements about roles and privileges.
class AccessParser : public DefinitionParser {
 public:
  using DefinitionParser::DefinitionParser;

 protected:
  // It is tried first, and takes no token unless the statement is one of these.
  const ast::AccessBody* OptionalAccess();

 private:
  std::optional<ast::AccessBody> OptionalAccessBody();
  bool AcceptRoleCommand(std::string_view verb);
  ast::RoleName RoleName();
  ast::List<ast::RoleName> RoleNames();
  ast::CreateRole CreateRole(bool is_user);
  ast::AccessBody AlterRole(bool is_group);
  bool OptionalRoleOption(ast::RoleOptions& options);
  ast::Name Moment();

  ast::AccessBody GrantOrRevoke();
  ast::GrantPrivileges GrantStart();
  void GrantObjects(ast::GrantPrivileges& grant);
  void GrantEnd(ast::GrantPrivileges& grant);
  ast::DefaultPrivileges DefaultPrivileges();

  bool AtSetOwner() const;
  ast::SetOwner SetOwner();
  ast::RoleName TokenUser();
};

}  // namespace colonnade::sql
