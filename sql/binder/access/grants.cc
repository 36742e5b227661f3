#include <algorithm>
#include <bit>

#include "catalog/apply.h"
#include "catalog/edit.pb.h"
#include "sql/binder/access/access_binder.h"
#include "sql/binder/lookup.h"
#include "sql/binder/statements.h"

namespace colonnade::sql {
namespace {

using catalog::Object;
using catalog::ObjectKind;
using catalog::Privileges;
using catalog::Role;
using catalog::Securable;
using Target = ast::AccessTarget;

// By Target.
constexpr ObjectKind kKinds[] = {ObjectKind::kDatabase, ObjectKind::kSchema, ObjectKind::kTable,
                                 ObjectKind::kSequence, ObjectKind::kView};
constexpr const char* kAlterTags[] = {"ALTER DATABASE", "ALTER SCHEMA", "ALTER TABLE",
                                      "ALTER SEQUENCE", "ALTER VIEW"};

Result<const Object*> FindRelationOrSequence(const ast::QualifiedName& name,
                                             const BindContext& context) {
  for (const std::string_view candidate : TRY(SchemasToSearch(name, context))) {
    const Result<const Object*> schema = GetSchema(candidate, context);
    if (!schema.ok()) continue;
    if (const Object* object = context.catalog.Find((*schema)->id, name.name)) return object;
  }
  if (TRY(GetRelation(name, context)).partition != nullptr)
    return Error(sqlstate::kFeatureNotSupported,
                 "a partition has the owner and the privileges of its table");
  return Error(sqlstate::kFeatureNotSupported,
               "the privileges of a system table cannot be changed");
}

Status CheckMember(const catalog::Access& access, const Role& actor, const Role& role) {
  if (IsMember(access, actor.id, role.id)) return Ok();
  return Denied("must be member of role \"{}\"", role.name);
}

}  // namespace

// As in PostgreSQL, TABLE stands for any relation.
Result<const Object*> AccessBinder::Find(Target target, const ast::QualifiedName& name) const {
  const ObjectKind kind = kKinds[Raw(target)];
  if (kind == ObjectKind::kDatabase || kind == ObjectKind::kSchema) {
    if (!name.schema.empty())
      return Error(sqlstate::kSyntaxError, "improper qualified name: {}", Spell(name));
    if (kind == ObjectKind::kSchema) return GetSchema(name.name, context_);
    if (const Object* database = catalog_.Find(catalog::kRoot, name.name)) return database;
    return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", name.name);
  }
  const Object* object = TRY(FindRelationOrSequence(name, context_));
  if (target == Target::kTable || object->kind == kind) return object;
  return Error(sqlstate::kWrongObjectType, "\"{}\" is not a {}", name.name, NounOf(kind));
}

// GRANT and REVOKE.

Result<std::vector<const Object*>> AccessBinder::ObjectsOf(
    const ast::GrantPrivileges& grant) const {
  std::vector<const Object*> objects;
  for (const ast::QualifiedName& name : grant.objects) {
    const Result<const Object*> object = Find(grant.target, name);
    if (!object.ok()) return object.error().At(name.position);
    objects.push_back(*object);
  }
  for (const ast::Name& name : grant.schemas) {
    for (const Object* child : catalog_.Children(TRY(GetSchema(name.text, context_))->id)) {
      if (SecurableOf(child->kind) == SecurableOf(kKinds[Raw(grant.target)]))
        objects.push_back(child);
    }
  }
  return objects;
}

Result<AccessBinder::Change::Grants> AccessBinder::GrantsOf(const ast::GrantPrivileges& grant,
                                                            Securable kind) const {
  Privileges privileges = grant.privileges.empty() ? AllPrivileges(kind) : 0;
  for (const ast::Name& name : grant.privileges) {
    const Privileges one = catalog::PrivilegeNamed(name.text);
    if (one == 0) {
      return Error(sqlstate::kSyntaxError, "unrecognized privilege type \"{}\"", name.text)
          .At(name.position);
    }
    if ((one & AllPrivileges(kind)) == 0) {
      return Error(sqlstate::kInvalidGrantOperation, "invalid privilege type {} for {}",
                   catalog::PrivilegeName(one), NounOf(kKinds[Raw(kind)]))
          .At(name.position);
    }
    privileges |= one;
  }
  Change::Grants grants;
  for (const ast::RoleName& name : grant.grantees)
    grants.add_grantees(name.kind == ast::RoleName::Kind::kPublic ? "" : TRY(Find(name))->name);
  grants.set_privileges(privileges);
  grants.set_revoke(grant.revoke);
  grants.set_grant_option(grant.grant_option);
  grants.set_cascade(grant.cascade);
  return grants;
}

// Whoever acts as the owner grants in its name. Another does so in the name of the one of its
// roles that has the most of the options.
Status AccessBinder::AddGrants(const Object& object, const ast::GrantPrivileges& grant) {
  Change::SetGrants change;
  change.set_object(Raw(object.id));
  *change.mutable_grants() = TRY(GrantsOf(grant, SecurableOf(object.kind)));
  TRY(CheckNeed(catalog_, actor_.id, {object.id, ~Privileges{0}}));
  const std::shared_ptr<const catalog::ObjectAccess> rules = AccessOf(catalog_, object);
  if (!ActsAs(access_, actor_.id, rules->owner)) {
    const Privileges asked = change.grants().privileges();
    Privileges possible = 0;
    for (const catalog::RoleId role : RolesOf(access_, actor_.id, true)) {
      Privileges options = 0;
      for (const catalog::Grant& held : rules->grants)
        options |= held.grantee == role ? held.grantable & asked : 0;
      if (std::popcount(options) <= std::popcount(possible)) continue;
      possible = options;
      change.set_grantor(access_.roles.at(role)->name);
    }
    if (possible == 0 || (possible != asked && !grant.privileges.empty())) {
      statement_.notices.push_back(
          fmt::format("{} privileges {} for \"{}\"", possible == 0 ? "no" : "not all",
                      grant.revoke ? "could be revoked" : "were granted", object.name));
    }
    if (possible == 0) return Ok();
    change.mutable_grants()->set_privileges(possible);
  }
  *Add().mutable_set_grants() = std::move(change);
  return Ok();
}

Status AccessBinder::Bind(const ast::GrantPrivileges& grant) {
  statement_.tag = grant.revoke ? "REVOKE" : "GRANT";
  const std::vector<const Object*> objects = TRY(ObjectsOf(grant));
  if (objects.empty()) TRY(GrantsOf(grant, SecurableOf(kKinds[Raw(grant.target)])));
  for (const Object* object : objects) TRY(AddGrants(*object, grant));
  return Ok();
}

Status AccessBinder::Bind(const ast::DefaultPrivileges& defaults) {
  statement_.tag = "ALTER DEFAULT PRIVILEGES";
  const ast::GrantPrivileges& grant = defaults.grant;
  const Securable kind = SecurableOf(kKinds[Raw(grant.target)]);
  if (kind == Securable::kSchema && !grant.schemas.empty()) {
    return Error(sqlstate::kInvalidGrantOperation,
                 "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS");
  }
  std::vector<ObjectId> scopes;
  for (const ast::Name& schema : grant.schemas)
    scopes.push_back(TRY(GetSchema(schema.text, context_))->id);
  if (scopes.empty()) scopes.push_back(TRY(CurrentDatabase(context_))->id);
  std::vector<const Role*> creators;
  for (const ast::RoleName& name : defaults.creators) creators.push_back(TRY(Find(name)));
  if (creators.empty()) creators.push_back(&actor_);

  for (const Role* creator : creators) {
    TRY(CheckMember(access_, actor_, *creator));
    for (const ObjectId scope : scopes) {
      Change::SetDefaultGrants& change = *Add().mutable_set_default_grants();
      change.set_creator(creator->name);
      change.set_scope(Raw(scope));
      change.set_securable(Raw(kind));
      *change.mutable_grants() = TRY(GrantsOf(grant, kind));
    }
  }
  return Ok();
}

// Owners.

// Nobody can make another the owner of what that one could not have made.
Status AccessBinder::CheckMayOwn(const Object& object, const Role& owner) const {
  if (actor_.superuser) return Ok();
  TRY(CheckNeed(catalog_, actor_.id, {object.id, catalog::privilege::kOwn}));
  TRY(CheckMember(access_, actor_, owner));
  if (object.kind == ObjectKind::kDatabase)
    return actor_.create_database ? Ok() : Denied("permission denied to change owner of database");
  return CheckNeed(catalog_, object.kind == ObjectKind::kSchema ? actor_.id : owner.id,
                   {object.parent, catalog::privilege::kCreate});
}

// The sequences of a table's columns go with it, and so does a database's first schema.
void AccessBinder::AddOwner(ObjectId object, const Role& owner) {
  Change::SetOwner& change = *Add().mutable_set_owner();
  change.set_object(Raw(object));
  change.set_owner(owner.name);
  for (const auto& [id, sequence] : catalog_.sequences) {
    if (sequence.owner_table == object) AddOwner(id, owner);
  }
  const Object* schema = catalog_.Find(object, catalog::kDefaultSchema);
  if (schema != nullptr && schema->kind == ObjectKind::kSchema &&
      OwnerOf(catalog_, *schema) == OwnerOf(catalog_, catalog_.objects.at(object))) {
    AddOwner(schema->id, owner);
  }
}

Status AccessBinder::Bind(const ast::SetOwner& set) {
  statement_.tag = kAlterTags[Raw(set.target)];
  const Result<const Object*> object = Find(set.target, set.object);
  if (!object.ok()) {
    const SqlState code = object.error().code();
    if (!set.if_exists || (code != sqlstate::kUndefinedTable && code != sqlstate::kUndefinedSchema))
      return object.error().At(set.object.position);
    statement_.notices.push_back(object.error().message() + ", skipping");
    return Ok();
  }
  const Role& owner = *TRY(Find(set.owner));
  TRY(CheckMayOwn(**object, owner));
  AddOwner((*object)->id, owner);
  return Ok();
}

Status AccessBinder::Bind(const ast::Disown& disown) {
  statement_.tag = disown.heir ? "REASSIGN OWNED" : "DROP OWNED";
  const ObjectId database = TRY(CurrentDatabase(context_))->id;
  const Role* heir = disown.heir ? TRY(Find(*disown.heir)) : nullptr;
  std::vector<catalog::RoleId> roles;
  for (const ast::RoleName& name : disown.roles) {
    const Role& role = *TRY(Find(name));
    if (!ActsAs(access_, actor_.id, role.id))
      return Denied("permission denied for the objects of role \"{}\"", role.name);
    if (role.id == catalog::kFirstAdministrator) {
      return Error(sqlstate::kDependentObjectsExist,
                   "the objects of role {} are required by the database system", role.name);
    }
    roles.push_back(role.id);
    if (heir != nullptr) continue;
    Change::RevokeAll& change = *Add().mutable_revoke_all();
    change.set_role(role.name);
    change.set_database(Raw(database));
  }

  std::vector<const Object*> owned;
  for (const auto& [id, object] : catalog_.objects) {
    const bool in_reach = object.kind == ObjectKind::kDatabase
                              ? heir != nullptr
                              : DatabaseOf(catalog_, object) == database;
    if (in_reach && object.kind != ObjectKind::kColumnGroup &&
        std::ranges::count(roles, OwnerOf(catalog_, object)) > 0) {
      owned.push_back(&object);
    }
  }
  if (heir != nullptr) {
    for (const Object* object : owned) {
      TRY(CheckMayOwn(*object, *heir));
      AddOwner(object->id, *heir);
    }
    return Ok();
  }
  // Views go before what they read, and tables before their sequences and schemas.
  constexpr ObjectKind kOrder[] = {ObjectKind::kView, ObjectKind::kTable, ObjectKind::kSequence,
                                   ObjectKind::kSchema};
  catalog::Catalog remaining = catalog_;
  for (const ObjectKind kind : kOrder) {
    for (size_t i = owned.size(); i-- > 0;) {
      if (owned[i]->kind != kind || !remaining.objects.contains(owned[i]->id)) continue;
      catalog::pb::Change& change = AddChange(statement_);
      change.mutable_drop_object()->set_id(Raw(owned[i]->id));
      change.mutable_drop_object()->set_cascade(disown.cascade);
      TRY(catalog::ApplyChange(remaining, change));
    }
  }
  return Ok();
}

}  // namespace colonnade::sql
