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

// What follows when ALTER TABLE makes `table` of `old`.

// Gives the tables that it stays co-located with what they must share. Returns how many tablets
// each of its partitions must have, or zero for any number.
Result<uint32_t> AlterColocated(const catalog::Table& old, const catalog::Table& table,
                                Edits& edits);
// Whether the rows must be written again to lie as it says, in so many tablets.
bool MovesRows(const catalog::Table& old, const catalog::Table& table, uint32_t tablets);
// They are as safe as their table, and know what it knows of their columns.
void AlterColumnGroups(const catalog::Table& old, const catalog::Table& table, Edits& edits);

}  // namespace colonnade::sql
