#pragma once

#include "base/result.h"
#include "catalog/catalog.h"
#include "sql/parser/ast_ddl.h"
#include "sql/statement.h"

namespace colonnade::sql {

// The last of that name to have been dropped, or null.
Result<const catalog::Dropped*> FindDropped(ast::ObjectType type, const ast::QualifiedName& name,
                                            const BindContext& context);

}  // namespace colonnade::sql
