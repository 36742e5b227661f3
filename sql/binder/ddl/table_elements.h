#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sql/binder/ddl/edits.h"
#include "sql/parser/ast_ddl.h"

// The columns and constraints of a table that is being created or altered.
namespace colonnade::sql {

Status CheckStorable(ast::Name column, Type type);
// Gives it its id.
Status AppendColumn(catalog::Column column, uint32_t position, catalog::Table& table);
Status DefineColumn(const ast::ColumnDefinition& definition, catalog::Table& table, Edits& edits);
Result<Type> ColumnType(const ast::ColumnDefinition& definition);
// A null expression removes it.
Status SetDefault(catalog::Column& column, const ast::StoredExpr& value, const Edits& edits);

// For a key of any kind.
Result<std::vector<ColumnId>> KeyColumns(ast::List<ast::Name> names, const catalog::Table& table);
// Such as "orders_day_id".
std::string NameStem(const catalog::Table& table, const std::vector<ColumnId>& columns);

bool HasConstraint(const catalog::Table& table, std::string_view name);
// Each returns the name that it got.
Result<std::string> AddKey(catalog::Key key, ast::Name name, catalog::Table& table, Edits& edits);
Result<std::string> AddConstraint(const ast::Constraint& constraint, catalog::Table& table,
                                  Edits& edits);

// With `cascade`, also the foreign keys of any table that refer to them.
Status DropKeys(const std::function<bool(const catalog::Key&)>& is_doomed, bool cascade,
                catalog::Table& table, Edits& edits);
// Names its keys and indexes after the table, as a copy of another needs.
Status NameIndexesAnew(catalog::Table& table, Edits& edits);

// Fails if the table is sealed, or if its column groups would miss a change of its partitions.
Status CheckWritable(const catalog::Table& table);
Status CheckHasNoGroups(const catalog::Table& table);

}  // namespace colonnade::sql
