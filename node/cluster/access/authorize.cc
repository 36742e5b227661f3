#include "node/cluster/access/authorize.h"

#include <algorithm>

#include "base/scram.h"
#include "catalog/edit.pb.h"
#include "catalog/privileges.h"
#include "node/cluster/access/system_rows.h"
#include "node/cluster/requests/commands.h"
#include "node/cluster/requests/system_tables.h"
#include "sql/load/infer/infer.h"
#include "sql/needs.h"

namespace colonnade::node {
namespace {

using catalog::Catalog;
using catalog::Role;
using catalog::pb::AccessChange;

// The role that the session acts as, if whoever logged in may.
Result<const Role*> RoleOf(const catalog::Access& access, const catalog::Login& login,
                           const sql::Session& session) {
  const Role& user = *access.roles.at(login.user);
  if (!user.superuser && session.session_user != user.name)
    return Error(sqlstate::kInsufficientPrivilege,
                 "permission denied to set session authorization");
  const Role* session_user = FindRole(access, session.session_user);
  const Role* role = FindRole(access, session.user);
  if (session_user == nullptr || role == nullptr) {
    return Error(sqlstate::kInvalidParameterValue, "role \"{}\" does not exist",
                 role == nullptr ? session.user : session.session_user);
  }
  if (role == session_user || IsMember(access, session_user->id, role->id)) return role;
  return Error(sqlstate::kInsufficientPrivilege, "permission denied to set role \"{}\"",
               role->name);
}

Result<const Role*> ActingRole(const Catalog& catalog, const catalog::Login& login,
                               const sql::Session& session) {
  if (!catalog.access.roles.contains(login.user))
    return Error(sqlstate::kSerializationFailure, "the user is newer than the snapshot");
  if (!IsAdministrator(catalog.access, login.user))
    TRY(CheckConnect(catalog, login.user, session.database));
  return RoleOf(catalog.access, login, session);
}

// Or else revoking a stolen token would not be enough.
Status CheckTokenBegetsNothing(const Role& user, const sql::Statement& statement) {
  for (const auto& change : statement.changes) {
    const AccessChange& access = change->access();
    const AccessChange::Attributes& set = access.alter_role().attributes();
    if (access.create_token().user() == user.name ||
        (access.alter_role().name() == user.name &&
         (set.has_verifier() || !set.password().empty()))) {
      return Error(sqlstate::kInsufficientPrivilege,
                   "a token cannot be used to get its user another token or password");
    }
  }
  return Ok();
}

// Every role that a session takes may use its temporary schema, whichever of them made that.
bool IsMetInTemporarySchema(const Catalog& catalog, const Role& role, const sql::Session& session,
                            const catalog::Need& need) {
  const catalog::Object* object = catalog.objects.Find(need.object);
  if (session.temp_schema.empty() || object == nullptr || need.through_view != ObjectId{})
    return false;
  const auto is_the_schema = [&](const catalog::Object* one) {
    return one != nullptr && one->kind == catalog::ObjectKind::kSchema &&
           one->name == session.temp_schema;
  };
  if (is_the_schema(object)) return need.privileges != catalog::privilege::kOwn;
  return is_the_schema(catalog.objects.Find(object->parent)) &&
         (PrivilegesOf(catalog, role.id, *object) & need.privileges) != 0;
}

// Objects that the catalog lacks, and `made_in` has, are the transaction's own.
Status Check(const RequestContext& request, const Catalog& catalog, const Catalog& made_in,
             const sql::Session& session, const sql::Statement& statement) {
  const catalog::Login& login = request.options.login;
  const Role& role = *TRY(ActingRole(catalog, login, session));
  if (statement.session) TRY(ActingRole(catalog, login, *statement.session));
  if (!login.token.empty())
    TRY(CheckTokenBegetsNothing(*catalog.access.roles.at(login.user), statement));
  for (const catalog::Need& need : TRY(sql::NeedsOf(statement, made_in, role))) {
    const auto is_new = [&](ObjectId id) {
      return made_in.objects.contains(id) && !catalog.objects.contains(id) &&
             !catalog.dropped.contains(id);
    };
    if (is_new(need.object) || IsMetInTemporarySchema(catalog, role, session, need)) continue;
    if (is_new(need.through_view)) {
      const catalog::RoleId owner = OwnerOf(made_in, made_in.objects.at(need.through_view));
      TRY(CheckNeed(catalog, owner, {need.object, need.privileges}));
    } else {
      TRY(CheckNeed(catalog, role.id, need));
    }
  }
  if (role.superuser) return Ok();
  for (const sql::Statement& step : statement.steps)
    TRY(CheckSystemTables(step.system_tables_read));
  return CheckSystemTables(statement.system_tables_read);
}

AccessChange::Attributes* UnhashedAttributes(catalog::pb::Change& change) {
  const AccessChange& access = change.access();
  if (!access.create_role().attributes().password().empty())
    return change.mutable_access()->mutable_create_role()->mutable_attributes();
  if (!access.alter_role().attributes().password().empty())
    return change.mutable_access()->mutable_alter_role()->mutable_attributes();
  return nullptr;
}

}  // namespace

Status CheckSession(const RequestContext& request, const Catalog& catalog,
                    const sql::Session& session) {
  const catalog::Login& login = request.options.login;
  TRY(CheckLogin(request.consensus.catalog()->access, login, request.runtime.clock.WallMicros()));
  TRY(ActingRole(catalog, login, session));
  return Ok();
}

Task<Status> Authorize(RequestContext& request, const Catalog& catalog, Version snapshot_version,
                       const sql::Session& session, sql::Statement& statement) {
  const catalog::CatalogPtr latest = request.consensus.catalog();
  const catalog::Login& login = request.options.login;
  CO_TRY(CheckLogin(latest->access, login, request.runtime.clock.WallMicros()));
  if (statement.command && IsTransactionControl(*statement.command)) co_return Ok();

  // SET is judged by where it leads, so that a role that has been taken away can be left.
  const bool only_sets = statement.session && statement.query == nullptr;
  const sql::Session& acting = only_sets ? *statement.session : session;
  CO_TRY(Check(request, catalog, catalog, acting, statement));
  if (latest->access.changed_at > snapshot_version) {
    if (std::ranges::any_of(statement.changes, &catalog::pb::Change::has_access)) {
      co_return Error(sqlstate::kSerializationFailure,
                      "roles or privileges have changed since the transaction began");
    }
    CO_TRY(Check(request, *latest, catalog, acting, statement));
  }

  sql::AddOwners(statement, catalog, session.user);
  for (const auto& change : statement.changes) {
    AccessChange::Attributes* attributes = UnhashedAttributes(*change);
    if (attributes == nullptr) continue;
    attributes->set_verifier(co_await Offload(
        request.runtime.executor, Pool::kCompute,
        [attributes] { return ScramVerifier::Of(attributes->password()).ToString(); }));
    attributes->clear_password();
  }
  co_return Ok();
}

Task<Status> Authorize(RequestContext& request, const Catalog& catalog, const sql::Session& session,
                       const LoadRequest& load) {
  namespace privilege = catalog::privilege;
  const sql::BindContext binding{catalog, session, SystemTableColumns(), {}};
  const Result<ObjectId> table = sql::ResolveTable(load.table, binding);
  sql::Statement alike;
  if (table.ok()) {
    alike.needs = {{*table, privilege::kInsert}};
    if (load.upsert) alike.needs.push_back({*table, privilege::kUpdate});
  } else if (load.file.create && table.error().code() == sqlstate::kUndefinedTable) {
    const sql::InferredTable any{.columns = {{.name = "a", .type = TypeId::kText}}};
    const auto parsed = CO_TRY(sql::Parse(any.CreateTableSql(load.table)));
    alike = CO_TRY(sql::Bind(*parsed.front(), binding));
  }
  co_return co_await Authorize(request, catalog, catalog.version, session, alike);
}

}  // namespace colonnade::node
