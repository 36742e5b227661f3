#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"

// Questions about catalog/access.h, answered by PostgreSQL's rules. A role that does not exist has
// only what PUBLIC has.
namespace colonnade::catalog {

// Null if there is none.
const Role* FindRole(const Access& access, std::string_view name);
const Role* FindRole(const Access& access, RoleId id);
Result<const Role*> RoleNamed(const Access& access, std::string_view name);
// The digest of a user's token of that name, or null.
const std::string* FindToken(const Access& access, RoleId user, std::string_view name);

bool IsAdministrator(const Access& access, RoleId role);
// The role itself and those that it is in, directly or not; if `inherited`, only those whose
// privileges it has without SET ROLE.
std::vector<RoleId> RolesOf(const Access& access, RoleId role, bool inherited);
// Whether it has the other's privileges, and whether it may SET ROLE to it. An administrator does.
bool ActsAs(const Access& access, RoleId role, RoleId other);
bool IsMember(const Access& access, RoleId role, RoleId other);

ObjectId DatabaseOf(const Catalog& catalog, const Object& object);
Securable SecurableOf(ObjectKind kind);
std::string_view NounOf(ObjectKind kind);
Privileges AllPrivileges(Securable kind);
std::string_view PrivilegeName(Privileges one);    // "SELECT".
Privileges PrivilegeNamed(std::string_view name);  // In any case. Zero if there is none.
std::vector<Grant> BuiltInGrants(Securable kind, RoleId owner);

// A column group has its table's.
std::shared_ptr<const ObjectAccess> AccessOf(const Catalog& catalog, const Object& object);
RoleId OwnerOf(const Catalog& catalog, const Object& object);
// With kOwn if it acts as the owner.
Privileges PrivilegesOf(const Catalog& catalog, RoleId role, const Object& object);
Privileges GrantablePrivilegesOf(const Catalog& catalog, RoleId role, const Object& object);
// As PostgreSQL writes them: "ann=r*w/admin".
std::vector<std::string> AclItems(const Access& access, const std::vector<Grant>& grants);

// kInvalidAuthorization once the user, or what it logged in with, has been taken away.
Status CheckLogin(const Access& access, const Login& login, int64_t now_micros);
// kUndefinedDatabase or kInsufficientPrivilege.
Status CheckConnect(const Catalog& catalog, RoleId role, std::string_view database);
// kInsufficientPrivilege. A relation that is not reached through a view also needs USAGE on its
// schema. An object that can be undropped keeps its rules.
Status CheckNeed(const Catalog& catalog, RoleId role, const Need& need);
// All three, for a way in that binds no statement.
Status CheckDirectAccess(const Catalog& catalog, const Login& login, int64_t now_micros,
                         const Need& need);

}  // namespace colonnade::catalog
