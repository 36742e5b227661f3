#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "catalog/catalog.h"
#include "sql/parser/ast_ddl.h"
#include "sql/statement.h"

// A schema's tables, views and sequences share their names with its indexes, keys and partitions.
namespace colonnade::sql {

struct Named {
  enum class Kind : uint8_t { kObject, kIndex, kPartition };

  bool is(catalog::ObjectKind other) const {
    return kind == Kind::kObject && object->kind == other;
  }

  Kind kind = Kind::kObject;
  const catalog::Object* object = nullptr;  // For an index, a key or a partition, its table.
};

std::optional<Named> FindInSchema(ObjectId schema, std::string_view name,
                                  const catalog::Catalog& catalog);
// Any relation is good for kTable if `any_relation` is set, as in ALTER TABLE. A partition always
// is.
Result<Named> GetNamed(ast::ObjectType type, const ast::QualifiedName& name,
                       const BindContext& context, bool any_relation = false);
// Whether it is the error for a name that means nothing.
bool SaysMissing(const Error& error);

std::string QualifiedNameOf(const catalog::Object& relation, const catalog::Catalog& catalog);
// The sequence of a serial or identity column, or zero.
ObjectId OwnedSequence(const catalog::Catalog& catalog, ObjectId table, ColumnId column);

Error DuplicateRelation(std::string_view name, uint32_t position);

}  // namespace colonnade::sql
