#include <algorithm>
#include <utility>

#include "catalog/access_image.h"
#include "catalog/changes.h"
#include "catalog/grant_list.h"
#include "catalog/privileges.h"

namespace colonnade::catalog {
namespace {

using Change = pb::AccessChange;

constexpr size_t kMostTokensOfUser = 1000;

void Put(Access& access, Role role) {
  const RoleId id = role.id;
  access.role_names.Set(role.name, id);
  access.roles.Set(id, std::make_shared<const Role>(std::move(role)));
}

void Put(Access& access, ObjectId object, ObjectAccess rules) {
  access.objects.Set(object, std::make_shared<const ObjectAccess>(std::move(rules)));
}

Result<RoleId> IdOf(const Access& access, std::string_view role) {
  return TRY(RoleNamed(access, role))->id;
}

Result<const Object*> Existing(const Object* object) {
  if (object != nullptr) return object;
  return Vanished("object");
}

// Roles.

Status CheckNameIsFree(const Access& access, const std::string& name) {
  if (!access.role_names.contains(name)) return Ok();
  return Error(sqlstate::kDuplicateObject, "role \"{}\" already exists", name);
}

Status Set(Role& role, const Change::Attributes& attributes) {
  if (!attributes.password().empty())
    return Error(sqlstate::kInternalError, "a password has not been hashed");
  SetAttributes(role, attributes);
  return Ok();
}

// Somebody must always be able to get in and put things right.
Status CheckAdministratorRemains(const Access& access) {
  for (const auto& [id, role] : access.roles) {
    const bool has_password =
        !role->verifier.empty() || (id == kFirstAdministrator && !access.first_password_set);
    if (role->superuser && role->login && has_password && role->valid_until_micros == INT64_MAX)
      return Ok();
  }
  return Error(sqlstate::kObjectInUse, "this would lock out the last administrator")
      .WithHint("one role must keep SUPERUSER, LOGIN and a password that does not expire");
}

Status CreateRole(Access& access, const Change::SetRole& change) {
  TRY(CheckNameIsFree(access, change.name()));
  Role role{.id = RoleId{access.next_role_id++}, .name = change.name()};
  TRY(Set(role, change.attributes()));
  Put(access, std::move(role));
  return Ok();
}

// The first administrator stays one under its name, as the way back in when passwords are lost.
Status AlterRole(Access& access, const Change::SetRole& change) {
  Role role = *TRY(RoleNamed(access, change.name()));
  TRY(Set(role, change.attributes()));
  if (role.id == kFirstAdministrator) {
    if (!role.superuser || !role.login || !change.new_name().empty()) {
      return Error(sqlstate::kObjectInUse, "role \"{}\" must keep its name, SUPERUSER and LOGIN",
                   role.name)
          .WithHint("to keep it out, give it PASSWORD NULL");
    }
    access.first_password_set = access.first_password_set || !role.verifier.empty();
  }
  if (!change.new_name().empty()) {
    TRY(CheckNameIsFree(access, change.new_name()));
    access.role_names.Erase(std::exchange(role.name, change.new_name()));
  }
  Put(access, std::move(role));
  return CheckAdministratorRemains(access);
}

Status SetFirstPassword(Access& access, const std::string& verifier) {
  if (std::exchange(access.first_password_set, true)) return Ok();
  Role role = *access.roles.at(kFirstAdministrator);
  role.verifier = verifier;
  Put(access, std::move(role));
  return Ok();
}

bool Mentions(const std::vector<Grant>& grants, RoleId role) {
  return std::ranges::any_of(
      grants, [&](const Grant& grant) { return grant.grantee == role || grant.grantor == role; });
}

Status CheckNothingDependsOn(const Catalog& catalog, const Role& role) {
  const auto refusal = [&](std::string_view what) {
    return Error(sqlstate::kDependentObjectsExist,
                 "role \"{}\" cannot be dropped because some objects depend on it: {}", role.name,
                 what)
        .WithHint("use REASSIGN OWNED and DROP OWNED in each database first");
  };
  if (role.id == kFirstAdministrator) {
    return Error(sqlstate::kDependentObjectsExist,
                 "cannot drop role {} because it is required by the database system", role.name);
  }
  for (const auto& [id, rules] : catalog.access.objects) {
    const Object* object = catalog.objects.Find(id);
    if (object == nullptr || (rules->owner != role.id && !Mentions(rules->grants, role.id)))
      continue;
    return refusal(fmt::format("{} {} {}", rules->owner == role.id ? "owner of" : "privileges for",
                               NounOf(object->kind), object->name));
  }
  for (const auto& [key, grants] : catalog.access.default_grants) {
    if (catalog.objects.contains(std::get<ObjectId>(key)) &&
        (std::get<RoleId>(key) == role.id || Mentions(grants, role.id))) {
      return refusal("default privileges");
    }
  }
  return Ok();
}

void ForgetGrantsOf(std::vector<Grant>& grants, RoleId role) {
  std::erase_if(grants,
                [&](const Grant& grant) { return grant.grantee == role || grant.grantor == role; });
}

Status DropRole(Catalog& catalog, const std::string& name) {
  const Access before = catalog.access;
  const Role& role = *TRY(RoleNamed(before, name));
  TRY(CheckNothingDependsOn(catalog, role));
  Access& access = catalog.access;
  for (const auto& [id, other] : before.roles) {
    Role member = *other;
    const auto in_it = [&](const Membership& membership) { return membership.role == role.id; };
    if (std::erase_if(member.member_of, in_it) > 0) Put(access, std::move(member));
  }
  for (const auto& [digest, token] : before.tokens) {
    if (token.user == role.id) access.tokens.Erase(digest);
  }
  // Only objects that have been dropped can still name it, and they may come back.
  for (const auto& [id, recorded] : before.objects) {
    if (recorded->owner != role.id && !Mentions(recorded->grants, role.id)) continue;
    ObjectAccess rules = *recorded;
    if (rules.owner == role.id) {
      ChangeOwner(rules, kFirstAdministrator);
      // A view reads with its owner's privileges, which have just become all there are.
      if (const Dropped* gone = catalog.dropped.Find(id); gone != nullptr && gone->view != nullptr)
        rules.grants = BuiltInGrants(Securable::kTable, kFirstAdministrator);
    }
    ForgetGrantsOf(rules.grants, role.id);
    Put(access, id, std::move(rules));
  }
  for (const auto& [key, grants] : before.default_grants) {
    if (std::get<RoleId>(key) == role.id || Mentions(grants, role.id))
      access.default_grants.Erase(key);
  }
  access.role_names.Erase(name);
  access.roles.Erase(role.id);
  return CheckAdministratorRemains(access);
}

Status SetMembership(Access& access, const Change::SetMembership& change) {
  const RoleId role = TRY(IdOf(access, change.role()));
  Role member = *TRY(RoleNamed(access, change.member()));
  const auto present = std::ranges::find(member.member_of, role, &Membership::role);
  if (present == member.member_of.end()) {
    if (change.revoke()) return Ok();
    if (std::ranges::count(RolesOf(access, role, false), member.id) > 0) {
      return Error(sqlstate::kInvalidGrantOperation, "role \"{}\" is a member of role \"{}\"",
                   change.role(), change.member());
    }
    member.member_of.push_back({role, change.admin_option()});
  } else if (change.admin_option()) {
    present->admin_option = !change.revoke();
  } else if (change.revoke()) {
    member.member_of.erase(present);
  }
  Put(access, std::move(member));
  return Ok();
}

// Grants and owners.

Status Edit(const Access& access, std::vector<Grant>& grants, RoleId grantor,
            const Change::Grants& change) {
  const Privileges privileges = change.privileges();
  for (const std::string& name : change.grantees()) {
    const RoleId grantee = name.empty() ? kPublic : TRY(IdOf(access, name));
    if (change.revoke()) {
      RemoveGrant(grants, {grantee, grantor, change.grant_option() ? 0 : privileges, privileges});
    } else if (grantee == kPublic && change.grant_option()) {
      return Error(sqlstate::kInvalidGrantOperation, "grant options can only be granted to roles");
    } else {
      AddGrant(grants, {grantee, grantor, privileges, change.grant_option() ? privileges : 0});
    }
  }
  return Ok();
}

Status SetGrants(Catalog& catalog, const Change::SetGrants& change) {
  const Object& object = *TRY(Existing(catalog.objects.Find(ObjectId{change.object()})));
  ObjectAccess rules = *AccessOf(catalog, object);
  const RoleId grantor =
      change.grantor().empty() ? rules.owner : TRY(IdOf(catalog.access, change.grantor()));
  TRY(Edit(catalog.access, rules.grants, grantor, change.grants()));
  // After a grant too, as its grantor may have lost the option since the statement was bound.
  TRY(RemoveOrphans(catalog.access, rules, change.grants().cascade() || !change.grants().revoke()));
  Put(catalog.access, object.id, std::move(rules));
  return Ok();
}

// A database's defaults take the place of the built-in grants, and a schema's add to them.
std::vector<Grant> UnchangedDefaults(const Object& scope, Securable kind, RoleId creator) {
  return scope.kind == ObjectKind::kDatabase ? BuiltInGrants(kind, creator) : std::vector<Grant>();
}

std::vector<Grant> DefaultGrants(const Access& access, const Object& scope, Securable kind,
                                 RoleId creator) {
  const std::vector<Grant>* set = access.default_grants.Find({creator, scope.id, kind});
  return set == nullptr ? UnchangedDefaults(scope, kind, creator) : *set;
}

void PutDefaultGrants(Access& access, const Object& scope, Securable kind, RoleId creator,
                      std::vector<Grant> grants) {
  if (AclItems(access, grants) == AclItems(access, UnchangedDefaults(scope, kind, creator)))
    return access.default_grants.Erase({creator, scope.id, kind});
  access.default_grants.Set({creator, scope.id, kind}, std::move(grants));
}

Status SetDefaultGrants(Catalog& catalog, const Change::SetDefaultGrants& change) {
  const Object& scope = *TRY(Existing(catalog.objects.Find(ObjectId{change.scope()})));
  const RoleId creator = TRY(IdOf(catalog.access, change.creator()));
  if (change.securable() > static_cast<uint32_t>(Securable::kSequence))
    return Error(sqlstate::kFeatureNotSupported, "default privileges of an unknown kind");
  const auto kind = static_cast<Securable>(change.securable());
  std::vector<Grant> grants = DefaultGrants(catalog.access, scope, kind, creator);
  TRY(Edit(catalog.access, grants, creator, change.grants()));
  PutDefaultGrants(catalog.access, scope, kind, creator, std::move(grants));
  return Ok();
}

Status Adopt(Catalog& catalog, const Change::Adopt& change) {
  const Object& object = *TRY(Existing(catalog.Find(ObjectId{change.parent()}, change.name())));
  const Securable kind = SecurableOf(object.kind);
  ObjectAccess rules{.owner = TRY(IdOf(catalog.access, change.owner()))};
  for (const Object* scope = catalog.objects.Find(object.parent); scope != nullptr;
       scope = catalog.objects.Find(scope->parent)) {
    for (const Grant& grant : DefaultGrants(catalog.access, *scope, kind, rules.owner))
      AddGrant(rules.grants, grant);
  }
  if (kind == Securable::kDatabase) {
    rules.grants = BuiltInGrants(kind, rules.owner);
    for (const Object* schema : catalog.Children(object.id)) {
      ObjectAccess of_schema = *AccessOf(catalog, *schema);
      ChangeOwner(of_schema, rules.owner);
      Put(catalog.access, schema->id, std::move(of_schema));
    }
  }
  Put(catalog.access, object.id, std::move(rules));
  return Ok();
}

Status SetOwner(Catalog& catalog, const Change::SetOwner& change) {
  const Object& object = *TRY(Existing(catalog.objects.Find(ObjectId{change.object()})));
  ObjectAccess rules = *AccessOf(catalog, object);
  ChangeOwner(rules, TRY(IdOf(catalog.access, change.owner())));
  Put(catalog.access, object.id, std::move(rules));
  return Ok();
}

Status RevokeAll(Catalog& catalog, const Change::RevokeAll& change) {
  const Access before = catalog.access;
  const RoleId role = TRY(IdOf(before, change.role()));
  const auto find_within = [&](ObjectId id) {
    const Object* object = catalog.objects.Find(id);
    return object != nullptr && DatabaseOf(catalog, *object) == ObjectId{change.database()}
               ? object
               : nullptr;
  };
  for (const auto& [id, recorded] : before.objects) {
    if (recorded->owner == role || !Mentions(recorded->grants, role)) continue;
    // As in PostgreSQL, privileges on every database go too.
    const Object* object = catalog.objects.Find(id);
    if (object == nullptr || (object->kind != ObjectKind::kDatabase && find_within(id) == nullptr))
      continue;
    ObjectAccess rules = *recorded;
    ForgetGrantsOf(rules.grants, role);
    TRY(RemoveOrphans(before, rules, true));
    Put(catalog.access, id, std::move(rules));
  }
  for (auto [key, grants] : before.default_grants) {
    const auto [creator, scope_id, kind] = key;
    const Object* scope = find_within(scope_id);
    if (scope == nullptr) continue;
    ForgetGrantsOf(grants, role);
    if (creator == role) grants = UnchangedDefaults(*scope, kind, creator);
    PutDefaultGrants(catalog.access, *scope, kind, creator, std::move(grants));
  }
  return Ok();
}

// Tokens.

Status CreateToken(Catalog& catalog, const Change::SetToken& change) {
  const RoleId user = TRY(IdOf(catalog.access, change.user()));
  if (FindToken(catalog.access, user, change.name()) != nullptr)
    return Error(sqlstate::kDuplicateObject, "token \"{}\" already exists", change.name());
  size_t held = 0;
  for (const auto& [digest, token] : catalog.access.tokens) held += token.user == user ? 1 : 0;
  if (held >= kMostTokensOfUser)
    return Error(sqlstate::kLimitExceeded, "a user may have at most {} tokens", kMostTokensOfUser);
  catalog.access.tokens.Set(
      change.digest(), {user, change.name(), catalog.time_micros, change.valid_until_micros()});
  return Ok();
}

Status DropToken(Access& access, const Change::SetToken& change) {
  const std::string* digest = FindToken(access, TRY(IdOf(access, change.user())), change.name());
  if (digest == nullptr)
    return Error(sqlstate::kUndefinedObject, "token \"{}\" does not exist", change.name());
  access.tokens.Erase(*digest);
  return Ok();
}

}  // namespace

Access Access::Initial() {
  Access access;
  Put(access, {.id = kFirstAdministrator,
               .name = std::string(kFirstAdministratorName),
               .superuser = true,
               .login = true,
               .create_database = true,
               .create_role = true});
  return access;
}

Status Make(Catalog& catalog, const pb::AccessChange& change) {
  Access& access = catalog.access;
  // A new object's rules take nothing from anyone.
  if (!change.has_adopt()) access.changed_at = catalog.version;
  switch (change.kind_case()) {
    case Change::kCreateRole:
      return CreateRole(access, change.create_role());
    case Change::kAlterRole:
      return AlterRole(access, change.alter_role());
    case Change::kDropRole:
      return DropRole(catalog, change.drop_role());
    case Change::kSetMembership:
      return SetMembership(access, change.set_membership());
    case Change::kSetGrants:
      return SetGrants(catalog, change.set_grants());
    case Change::kSetDefaultGrants:
      return SetDefaultGrants(catalog, change.set_default_grants());
    case Change::kAdopt:
      return Adopt(catalog, change.adopt());
    case Change::kSetOwner:
      return SetOwner(catalog, change.set_owner());
    case Change::kRevokeAll:
      return RevokeAll(catalog, change.revoke_all());
    case Change::kCreateToken:
      return CreateToken(catalog, change.create_token());
    case Change::kDropToken:
      return DropToken(access, change.drop_token());
    case Change::kFirstPassword:
      return SetFirstPassword(access, change.first_password());
    case Change::KIND_NOT_SET:
      break;
  }
  return Error(sqlstate::kFeatureNotSupported, "a change of access is of an unknown kind");
}

}  // namespace colonnade::catalog
