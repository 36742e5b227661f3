#include "sql/binder/statements.h"

namespace colonnade::sql {

Result<Statement> BindAccess(const ast::AccessBody&, const BindContext&) {
  return Error(sqlstate::kFeatureNotSupported, "roles and privileges are not supported");
}

}  // namespace colonnade::sql
