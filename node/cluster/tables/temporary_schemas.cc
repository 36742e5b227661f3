#include "node/cluster/tables/temporary_schemas.h"

#include <utility>

#include "catalog/privileges.h"

namespace colonnade::node {

Task<Status> EnsureTemporarySchema(RequestContext& request, Transaction& transaction,
                                   const sql::Session& session) {
  const catalog::Catalog& catalog = transaction.catalog();
  CO_TRY(request.CheckDatabase(catalog));
  const ObjectId database = catalog.Find(catalog::kRoot, session.database)->id;
  const catalog::RoleId role = CO_TRY(catalog::RoleNamed(catalog.access, session.user))->id;
  const catalog::Need need{database, catalog::privilege::kTemporary};
  CO_TRY(catalog::CheckNeed(catalog, role, need));
  // As for any privilege, what has been taken away since the snapshot counts too.
  const catalog::CatalogPtr latest = request.consensus.catalog();
  if (latest->access.changed_at > transaction.snapshot_version())
    CO_TRY(catalog::CheckNeed(*latest, role, need));
  if (catalog.Find(database, session.temp_schema) != nullptr) co_return Ok();
  catalog::pb::Change create;
  create.mutable_create_schema()->set_database(Raw(database));
  create.mutable_create_schema()->set_name(session.temp_schema);
  CO_TRY(co_await transaction.Define(request, std::move(create)));
  catalog::pb::Change own;
  catalog::pb::AccessChange::Adopt& adopt = *own.mutable_access()->mutable_adopt();
  adopt.set_parent(Raw(database));
  adopt.set_name(session.temp_schema);
  adopt.set_owner(session.user);
  co_return transaction.Record(std::move(own));
}

}  // namespace colonnade::node
