#pragma once

#include <vector>

#include "base/result.h"
#include "sql/binder/ddl/edits.h"
#include "sql/parser/ast_ddl.h"

// Where a table's rows go: its partitioning, distribution, order and options.
namespace colonnade::sql {

// Sets what the clauses say, and leaves the rest.
Status ApplyLayout(const ast::Layout& layout, catalog::Table& table, Edits& edits);
// What the clauses left unsaid follows the first key. A primary key that is added later takes over
// from a unique one.
void LayOutByKey(const ast::Layout& layout, catalog::Table& table, bool is_new_primary = false);
// Once the definition is complete.
Status CheckLayout(const catalog::Table& table, const catalog::Catalog& catalog);

// The other tables and column groups that it is co-located with.
std::vector<ObjectId> ColocatedWith(const catalog::Table& table, const catalog::Catalog& catalog);

}  // namespace colonnade::sql
