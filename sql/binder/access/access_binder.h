#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/access.pb.h"
#include "catalog/privileges.h"
#include "sql/parser/ast_access.h"
#include "sql/statement.h"

namespace colonnade::sql {

// Binds one statement about roles or privileges, and refuses it unless the session's role may do
// it. Nothing checks that later.
class AccessBinder {
 public:
  AccessBinder(const BindContext& context, const catalog::Role& actor, Statement& statement)
      : context_(context),
        catalog_(context.catalog),
        access_(context.catalog.access),
        actor_(actor),
        statement_(statement) {}

  // roles.cc
  Status Bind(const ast::CreateRole& create);
  Status Bind(const ast::AlterRole& alter);
  Status Bind(const ast::DropRoles& drop);
  Status Bind(const ast::GrantRoles& grant);
  Status Bind(const ast::CreateToken& create);
  Status Bind(const ast::DropToken& drop);
  // grants.cc
  Status Bind(const ast::GrantPrivileges& grant);
  Status Bind(const ast::DefaultPrivileges& defaults);
  Status Bind(const ast::SetOwner& set);
  Status Bind(const ast::Disown& disown);
  // listings.cc
  Status Bind(const ast::ShowAccess& show);

 private:
  using Change = catalog::pb::AccessChange;

  Change& Add();
  Result<const catalog::Role*> Find(const ast::RoleName& name) const;
  Status Answer(const std::vector<ResultColumn>& columns,
                const std::vector<std::vector<Value>>& rows);

  bool Manages(const catalog::Role& role) const;
  Status CheckManagesTokensOf(const catalog::Role& user) const;
  Status CheckGrantsMembership(const catalog::Role& role) const;
  Status Read(const ast::RoleOptions& options, Change::Attributes& attributes) const;
  Result<int64_t> ReadMoment(ast::Name text) const;
  void AddMembership(std::string_view role, std::string_view member, bool revoke,
                     bool admin_option);

  Result<const catalog::Object*> Find(ast::AccessTarget target,
                                      const ast::QualifiedName& name) const;
  Result<std::vector<const catalog::Object*>> ObjectsOf(const ast::GrantPrivileges& grant) const;
  Result<Change::Grants> GrantsOf(const ast::GrantPrivileges& grant, catalog::Securable kind) const;
  Status AddGrants(const catalog::Object& object, const ast::GrantPrivileges& grant);
  Status CheckMayOwn(const catalog::Object& object, const catalog::Role& owner) const;
  void AddOwner(ObjectId object, const catalog::Role& owner);

  const BindContext& context_;
  const catalog::Catalog& catalog_;
  const catalog::Access& access_;
  const catalog::Role& actor_;
  Statement& statement_;
};

template <typename... Args>
Error Denied(fmt::format_string<Args...> format, Args&&... args) {
  return Error(sqlstate::kInsufficientPrivilege, format, std::forward<Args>(args)...);
}

}  // namespace colonnade::sql
