#include "catalog/privileges.h"

#include <algorithm>
#include <bit>

#include "base/types/ascii.h"

namespace colonnade::catalog {
namespace {

using namespace privilege;

constexpr std::string_view kLetters = "arwdDxtUCTc";
constexpr std::string_view kNames[] = {"INSERT",   "SELECT",     "UPDATE",  "DELETE",
                                       "TRUNCATE", "REFERENCES", "TRIGGER", "USAGE",
                                       "CREATE",   "TEMPORARY",  "CONNECT"};

Privileges Gather(const Catalog& catalog, RoleId role, const Object& object,
                  Privileges Grant::* part, Privileges of_owner) {
  if (IsAdministrator(catalog.access, role))
    return AllPrivileges(SecurableOf(object.kind)) | of_owner;
  const std::vector<RoleId> roles = RolesOf(catalog.access, role, true);
  const std::shared_ptr<const ObjectAccess> access = AccessOf(catalog, object);
  Privileges held = std::ranges::count(roles, access->owner) > 0 ? of_owner : 0;
  for (const Grant& grant : access->grants) {
    if (grant.grantee == kPublic || std::ranges::count(roles, grant.grantee) > 0)
      held |= grant.*part;
  }
  return held;
}

std::string AclName(const Access& access, RoleId id) {
  const Role* role = FindRole(access, id);
  if (role == nullptr) return "";
  if (std::ranges::all_of(role->name, [](char c) { return IsAlphanumeric(c) || c == '_'; }))
    return role->name;
  std::string quoted = "\"";
  for (const char c : role->name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

Status CheckHeld(const Catalog& catalog, RoleId role, const Object& object, Privileges any_of) {
  if ((PrivilegesOf(catalog, role, object) & any_of) != 0) return Ok();
  return Error(sqlstate::kInsufficientPrivilege, "{} {} {}",
               any_of == kOwn ? "must be owner of" : "permission denied for", NounOf(object.kind),
               object.name);
}

}  // namespace

const Role* FindRole(const Access& access, std::string_view name) {
  const RoleId* id = access.role_names.Find(std::string(name));
  return id == nullptr ? nullptr : FindRole(access, *id);
}

const Role* FindRole(const Access& access, RoleId id) {
  const auto* role = access.roles.Find(id);
  return role == nullptr ? nullptr : role->get();
}

Result<const Role*> RoleNamed(const Access& access, std::string_view name) {
  if (const Role* role = FindRole(access, name)) return role;
  return Error(sqlstate::kUndefinedObject, "role \"{}\" does not exist", name);
}

const std::string* FindToken(const Access& access, RoleId user, std::string_view name) {
  for (const auto& [digest, token] : access.tokens) {
    if (token.user == user && token.name == name) return &digest;
  }
  return nullptr;
}

bool IsAdministrator(const Access& access, RoleId role) {
  const Role* found = FindRole(access, role);
  return found != nullptr && found->superuser;
}

std::vector<RoleId> RolesOf(const Access& access, RoleId role, bool inherited) {
  std::vector<RoleId> roles = {role};
  for (size_t next = 0; next < roles.size(); ++next) {
    const Role* found = FindRole(access, roles[next]);
    if (found == nullptr || (inherited && !found->inherit)) continue;
    for (const Membership& membership : found->member_of) {
      if (std::ranges::count(roles, membership.role) == 0) roles.push_back(membership.role);
    }
  }
  return roles;
}

bool ActsAs(const Access& access, RoleId role, RoleId other) {
  return IsAdministrator(access, role) ||
         std::ranges::count(RolesOf(access, role, true), other) > 0;
}

bool IsMember(const Access& access, RoleId role, RoleId other) {
  return IsAdministrator(access, role) ||
         std::ranges::count(RolesOf(access, role, false), other) > 0;
}

ObjectId DatabaseOf(const Catalog& catalog, const Object& object) {
  const Object* parent = catalog.FindEvenDropped(object.parent);
  return parent == nullptr ? object.id : DatabaseOf(catalog, *parent);
}

Securable SecurableOf(ObjectKind kind) {
  if (kind == ObjectKind::kDatabase) return Securable::kDatabase;
  if (kind == ObjectKind::kSchema) return Securable::kSchema;
  return kind == ObjectKind::kSequence ? Securable::kSequence : Securable::kTable;
}

std::string_view NounOf(ObjectKind kind) {
  constexpr std::string_view kNouns[] = {"database", "schema",   "table",
                                         "view",     "sequence", "column group"};
  return kNouns[static_cast<size_t>(kind)];
}

Privileges AllPrivileges(Securable kind) {
  constexpr Privileges kAll[] = {
      kCreate | kTemporary | kConnect, kUsage | kCreate,
      kInsert | kSelect | kUpdate | kDelete | kTruncate | kReferences | kTrigger,
      kSelect | kUpdate | kUsage};
  return kAll[static_cast<size_t>(kind)];
}

std::string_view PrivilegeName(Privileges one) { return kNames[std::countr_zero(one)]; }

Privileges PrivilegeNamed(std::string_view name) {
  if (EqualsIgnoringCase(name, "temp")) return kTemporary;
  for (size_t bit = 0; bit < std::size(kNames); ++bit) {
    if (EqualsIgnoringCase(name, kNames[bit])) return 1U << bit;
  }
  return 0;
}

std::vector<Grant> BuiltInGrants(Securable kind, RoleId owner) {
  std::vector<Grant> grants;
  if (kind == Securable::kDatabase) grants.push_back({kPublic, owner, kTemporary | kConnect});
  grants.push_back({owner, owner, AllPrivileges(kind)});
  return grants;
}

std::shared_ptr<const ObjectAccess> AccessOf(const Catalog& catalog, const Object& object) {
  const ObjectId id = object.kind == ObjectKind::kColumnGroup ? object.parent : object.id;
  if (const auto* recorded = catalog.access.objects.Find(id)) return *recorded;
  ObjectAccess access{.grants = BuiltInGrants(SecurableOf(object.kind), kFirstAdministrator)};
  if (object.kind == ObjectKind::kSchema && object.name == kDefaultSchema)
    access.grants.push_back({kPublic, kFirstAdministrator, kUsage});
  return std::make_shared<const ObjectAccess>(std::move(access));
}

RoleId OwnerOf(const Catalog& catalog, const Object& object) {
  return AccessOf(catalog, object)->owner;
}

Privileges PrivilegesOf(const Catalog& catalog, RoleId role, const Object& object) {
  return Gather(catalog, role, object, &Grant::privileges, kOwn);
}

Privileges GrantablePrivilegesOf(const Catalog& catalog, RoleId role, const Object& object) {
  return Gather(catalog, role, object, &Grant::grantable, AllPrivileges(SecurableOf(object.kind)));
}

std::vector<std::string> AclItems(const Access& access, const std::vector<Grant>& grants) {
  std::vector<std::string> items;
  for (const Grant& grant : grants) {
    std::string item = AclName(access, grant.grantee) + "=";
    for (size_t bit = 0; bit < kLetters.size(); ++bit) {
      if ((grant.privileges >> bit & 1) != 0) item += kLetters[bit];
      if ((grant.grantable >> bit & 1) != 0) item += '*';
    }
    items.push_back(item + "/" + AclName(access, grant.grantor));
  }
  return items;
}

Status CheckLogin(const Access& access, const Login& login, int64_t now_micros) {
  const Role* user = FindRole(access, login.user);
  if (user == nullptr) return Error(sqlstate::kInvalidAuthorization, "the user has been dropped");
  if (!user->login) {
    return Error(sqlstate::kInvalidAuthorization, "role \"{}\" is not permitted to log in",
                 user->name);
  }
  if (!login.verifier.empty() && login.verifier != user->verifier)
    return Error(sqlstate::kInvalidAuthorization, "the password has been changed");
  if (login.token.empty()) return Ok();
  const Token* token = access.tokens.Find(login.token);
  if (token != nullptr &&
      now_micros < std::min(token->valid_until_micros, user->valid_until_micros))
    return Ok();
  return Error(sqlstate::kInvalidAuthorization, "the token has been revoked or has expired");
}

Status CheckConnect(const Catalog& catalog, RoleId role, std::string_view database) {
  const Object* found = catalog.Find(kRoot, database);
  if (found == nullptr)
    return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", database);
  return CheckHeld(catalog, role, *found, kConnect);
}

Status CheckNeed(const Catalog& catalog, RoleId role, const Need& need) {
  const bool direct = need.through_view == ObjectId{};
  if (!direct) {
    const Object* view = catalog.FindEvenDropped(need.through_view);
    role = view == nullptr ? kPublic : OwnerOf(catalog, *view);
  }
  if (IsAdministrator(catalog.access, role)) return Ok();
  const Object* object = catalog.FindEvenDropped(need.object);
  if (object == nullptr)
    return Error(sqlstate::kInsufficientPrivilege, "permission denied: must be an administrator");
  const Object* parent = catalog.FindEvenDropped(object->parent);
  if (direct && parent != nullptr && parent->kind == ObjectKind::kSchema)
    TRY(CheckHeld(catalog, role, *parent, kUsage));
  return CheckHeld(catalog, role, *object, need.privileges);
}

Status CheckDirectAccess(const Catalog& catalog, const Login& login, int64_t now_micros,
                         const Need& need) {
  TRY(CheckLogin(catalog.access, login, now_micros));
  if (const Object* object = catalog.FindEvenDropped(need.object))
    TRY(CheckNeed(catalog, login.user, {DatabaseOf(catalog, *object), kConnect}));
  return CheckNeed(catalog, login.user, need);
}

}  // namespace colonnade::catalog
