#include "sql/binder/ddl/table_elements.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/types/type_name.h"
#include "base/vector/compare.h"
#include "sql/binder/ddl/sequence_options.h"
#include "sql/binder/ddl/stored_sql.h"
#include "sql/binder/statements.h"
#include "sql/limits.h"
#include "sql/parser/parse.h"
#include "sql/parser/sql_text.h"

namespace colonnade::sql {
namespace {

using catalog::Key;
using catalog::Table;

constexpr size_t kMaxKeyColumns = 32;
constexpr size_t kMaxKeys = 64;

std::optional<Type> SerialType(const ast::TypeName& type) {
  if (type.name == "serial" || type.name == "serial4") return TypeId::kInteger;
  if (type.name == "bigserial" || type.name == "serial8") return TypeId::kBigint;
  if (type.name == "smallserial" || type.name == "serial2") return TypeId::kSmallint;
  return std::nullopt;
}

Result<std::string> ConstraintName(ast::Name name, std::string stem, std::string_view suffix,
                                   const Table& table) {
  if (table.checks.size() + table.foreign_keys.size() == catalog::kMaxColumns) {
    return Error(sqlstate::kLimitExceeded, "tables can have at most {} constraints",
                 catalog::kMaxColumns);
  }
  // A made-up name may be tried with every number that these have used.
  std::unordered_set<std::string_view> numbered;
  for (const auto& check : table.checks) numbered.insert(check.name);
  for (const auto& key : table.foreign_keys) numbered.insert(key.name);
  const auto is_taken = [&](std::string_view candidate) {
    return numbered.contains(candidate) || HasConstraint(table, candidate);
  };
  if (name.empty()) return ChooseName(std::move(stem), suffix, is_taken);
  if (!is_taken(name.text)) return std::string(name.text);
  return Error(sqlstate::kDuplicateObject, "constraint \"{}\" of table \"{}\" already exists",
               name.text, table.name)
      .At(name.position);
}

// They are kept by name, which is the order in which PostgreSQL tests them.
Result<std::string> AddCheck(const ast::Constraint& check, Table& table, const Edits& edits) {
  SymbolTable symbols;
  Symbols columns;
  for (const catalog::Column& column : table.columns)
    columns.push_back(symbols.Add(column.type, column.name));
  const SymbolSet used =
      SymbolsOf(*TRY(BindCheckExpr(*check.condition.expr, table, columns, edits.context())));
  const std::string stem =
      used.size() == 1 ? table.name + "_" + symbols.name(*used.begin()) : table.name;
  std::string name = TRY(ConstraintName(check.name, stem, "check", table));
  const std::string sql =
      TRY(QualifySequences(TRY(RespellCheck(check.condition.sql)), edits.context()));
  // It must go on meaning the same when the table gets another name, or more columns.
  const Table nameless{.columns = table.columns};
  LiteralReadings readings;
  if (!BindCheckExpr(*TRY(ParseExpression(sql)), nameless, columns, edits.context(), &readings)
           .ok())
    return Error(sqlstate::kFeatureNotSupported, "a check of a whole row is not supported");
  table.checks.push_back({name, TRY(SettleTimes(sql, readings, edits.context().session))});
  std::ranges::sort(table.checks, {}, &catalog::CheckConstraint::name);
  return name;
}

Result<std::vector<ColumnId>> ReferencedColumns(const ast::Constraint& key, const Table& table) {
  if (key.referenced_columns.empty()) {
    if (table.primary_key() != nullptr) return table.primary_key()->columns;
    return Error(sqlstate::kUndefinedObject, "there is no primary key for referenced table \"{}\"",
                 table.name);
  }
  const std::vector<ColumnId> columns = TRY(KeyColumns(key.referenced_columns, table));
  for (const Key& unique : table.keys) {
    if (std::ranges::is_permutation(unique.columns, columns)) return columns;
  }
  return Error(sqlstate::kInvalidForeignKey,
               "there is no unique constraint matching given keys for referenced table \"{}\"",
               table.name);
}

Result<std::string> AddForeignKey(const ast::Constraint& written, Table& table, Edits& edits) {
  const ast::QualifiedName& name = written.referenced;
  const bool is_itself =
      name.name == table.name &&
      (name.schema.empty() || name.schema == edits.catalog().objects.at(table.schema).name);
  const Table& referenced = is_itself ? table : *TRY(GetTable(name, edits.context()));
  catalog::ForeignKey key{.columns = TRY(KeyColumns(written.columns, table)),
                          .referenced = referenced.id,
                          .referenced_columns = TRY(ReferencedColumns(written, referenced)),
                          .options_sql = std::string(written.options_sql)};
  if (key.columns.size() != key.referenced_columns.size()) {
    return Error(sqlstate::kInvalidForeignKey,
                 "number of referencing and referenced columns for foreign key disagree");
  }
  key.name = TRY(ConstraintName(written.name, NameStem(table, key.columns), "fkey", table));
  for (size_t i = 0; i < key.columns.size(); ++i) {
    const Type from = table.columns[*table.FindColumn(key.columns[i])].type;
    const Type to = referenced.columns[*referenced.FindColumn(key.referenced_columns[i])].type;
    if (CategoryOf(from) == CategoryOf(to)) continue;
    return Error(sqlstate::kDatatypeMismatch, "foreign key \"{}\" would compare {} with {}",
                 key.name, TypeName(from), TypeName(to));
  }
  if (!is_itself) edits.Require(referenced.id, catalog::privilege::kReferences);
  edits.statement().notices.push_back(
      fmt::format("foreign key \"{}\" is recorded, but it is not enforced", key.name));
  return table.foreign_keys.emplace_back(std::move(key)).name;
}

Result<std::string> AddWrittenKey(const ast::Constraint& written, Table& table, Edits& edits) {
  const bool is_primary = written.kind == ast::Constraint::Kind::kPrimaryKey;
  Key key{.kind = is_primary ? Key::Kind::kPrimary : Key::Kind::kUnique};
  if (written.using_index.empty()) {
    key.columns = TRY(KeyColumns(written.columns, table));
    return AddKey(std::move(key), written.name, table, edits);
  }
  const auto index = std::ranges::find(table.keys, written.using_index.text, &Key::name);
  if (index == table.keys.end() || index->kind != Key::Kind::kUniqueIndex) {
    return Error(sqlstate::kUndefinedObject, "table \"{}\" has no unique index \"{}\"", table.name,
                 written.using_index.text);
  }
  key.columns = index->columns;
  edits.ReleaseName(table.schema, index->name);
  table.keys.erase(index);
  return AddKey(std::move(key), written.name.empty() ? written.using_index : written.name, table,
                edits);
}

Result<std::string> KeyName(const Key& key, ast::Name name, const Table& table, Edits& edits) {
  if (key.kind == Key::Kind::kPrimary)
    return edits.TakeName(table.schema, name, table.name, "pkey");
  return edits.TakeName(table.schema, name, NameStem(table, key.columns),
                        key.kind == Key::Kind::kUnique ? "key" : "idx");
}

// Those that refer to a key which the table no longer has.
Status DropForeignKeysTo(const Key& dropped, bool cascade, Table& table, Edits& edits) {
  const auto matches = [&](const auto& columns) {
    return std::ranges::is_permutation(columns, dropped.columns);
  };
  if (std::ranges::any_of(table.keys, matches, &Key::columns)) return Ok();
  const auto refers = [&](const catalog::ForeignKey& key) {
    return key.referenced == table.id && matches(key.referenced_columns);
  };
  const catalog::Catalog before = edits.catalog();
  for (const auto& [id, listed] : before.tables) {
    const auto& keys = (id == table.id ? table : edits.table(id)).foreign_keys;
    const auto key = std::ranges::find_if(keys, refers);
    if (key == keys.end()) continue;
    if (!cascade) return DependencyError(dropped.name, key->name);
    if (id == table.id) {
      std::erase_if(table.foreign_keys, refers);
    } else {
      Table other = edits.table(id);
      std::erase_if(other.foreign_keys, refers);
      edits.AlterTable(std::move(other));
    }
  }
  return Ok();
}

}  // namespace

Status CheckStorable(ast::Name column, Type type) {
  if (type.id == TypeId::kRecord || type.id == TypeId::kUnknown) {
    return Error(sqlstate::kInvalidTableDefinition, "column \"{}\" has pseudo-type {}", column.text,
                 TypeName(type))
        .At(column.position);
  }
  if (IsStorable(type)) return Ok();
  return Error(sqlstate::kFeatureNotSupported, "a column of type {} is not supported",
               TypeName(type))
      .At(column.position);
}

Status AppendColumn(catalog::Column column, uint32_t position, Table& table) {
  if (table.columns.size() == catalog::kMaxColumns) {
    return Error(sqlstate::kTooManyColumns, "tables can have at most {} columns",
                 catalog::kMaxColumns)
        .At(position);
  }
  if (table.FindColumn(column.name)) return DuplicateColumn({column.name, position});
  TRY(CheckStorable({column.name, position}, column.type));
  table.next_column_id = std::max(table.next_column_id, 1U);
  column.id = ColumnId{table.next_column_id++};
  table.columns.push_back(std::move(column));
  return Ok();
}

Result<Type> ColumnType(const ast::ColumnDefinition& definition) {
  const ast::TypeName& written = *definition.type;
  const Type type = TRY(GetType(written));
  // Other fields would change how each value is read, and cut it short.
  if (!written.last_field.empty() &&
      (written.last_field != "second" || written.first_field == "minute")) {
    return Error(sqlstate::kFeatureNotSupported,
                 "an interval column with these fields is not supported")
        .WithHint("use a plain interval")
        .At(written.position);
  }
  if (definition.collation.empty()) return type;
  const Status known = CheckCollation(definition.collation.text, type);
  if (!known.ok()) return known.error().At(definition.collation.position);
  return type;
}

Status DefineColumn(const ast::ColumnDefinition& definition, Table& table, Edits& edits) {
  const uint32_t position = definition.name.position;
  const std::optional<Type> serial = SerialType(*definition.type);
  if (serial && definition.type->array)
    return Error(sqlstate::kFeatureNotSupported, "array of serial is not supported").At(position);
  if (serial && (definition.default_value.expr != nullptr || definition.sequence != nullptr)) {
    return Error(sqlstate::kSyntaxError, "multiple default values specified for column \"{}\"",
                 definition.name.text)
        .At(position);
  }
  TRY(AppendColumn({.name = std::string(definition.name.text),
                    .type = serial ? *serial : TRY(ColumnType(definition)),
                    .not_null = definition.not_null,
                    .identity = definition.identity},
                   position, table));
  catalog::Column& column = table.columns.back();
  if (!serial && definition.sequence == nullptr)
    return SetDefault(column, definition.default_value, edits);
  const Status added =
      AddSequenceFor(column, table, serial ? ast::SequenceOptions() : *definition.sequence, edits);
  return added.ok() ? added : added.error().At(position);
}

Status SetDefault(catalog::Column& column, const ast::StoredExpr& value, const Edits& edits) {
  column.default_sql.clear();
  if (value.expr == nullptr) return Ok();
  TRY(BindDefaultExpr(*value.expr, column, edits.context()));
  const Result<std::string> sql = QualifySequences(value.sql, edits.context());
  if (!sql.ok()) return sql.error().At(value.expr->position);
  LiteralReadings readings;
  TRY(BindDefaultExpr(*TRY(ParseExpression(*sql)), column, edits.context(), &readings));
  column.default_sql = TRY(SettleTimes(*sql, readings, edits.context().session));
  return Ok();
}

Result<std::vector<ColumnId>> KeyColumns(ast::List<ast::Name> names, const Table& table) {
  std::vector<ColumnId> key;
  for (const ast::Name& name : names) {
    const catalog::Column& column = table.columns[TRY(GetColumn(table, name))];
    if (std::ranges::count(key, column.id) > 0) return DuplicateColumn(name);
    if (!IsComparable(column.type)) {
      return Error(sqlstate::kUndefinedObject, "a column of type {} cannot be part of a key",
                   TypeName(column.type))
          .At(name.position);
    }
    key.push_back(column.id);
  }
  return key;
}

std::string NameStem(const Table& table, const std::vector<ColumnId>& columns) {
  std::string stem = table.name;
  for (const ColumnId id : columns) {
    if (stem.size() < kMaxNameBytes) stem += "_" + table.columns[*table.FindColumn(id)].name;
  }
  return stem;
}

bool HasConstraint(const Table& table, std::string_view name) {
  const auto key = std::ranges::find(table.keys, name, &Key::name);
  return (key != table.keys.end() && key->kind != Key::Kind::kUniqueIndex) ||
         std::ranges::count(table.checks, name, &catalog::CheckConstraint::name) > 0 ||
         std::ranges::count(table.foreign_keys, name, &catalog::ForeignKey::name) > 0;
}

Result<std::string> AddKey(Key key, ast::Name name, Table& table, Edits& edits) {
  if (key.columns.size() > kMaxKeyColumns)
    return Error(sqlstate::kTooManyColumns, "a key can have at most {} columns", kMaxKeyColumns);
  if (table.keys.size() == kMaxKeys)
    return Error(sqlstate::kLimitExceeded, "tables can have at most {} keys", kMaxKeys);
  const bool is_primary = key.kind == Key::Kind::kPrimary;
  if (is_primary && table.primary_key() != nullptr) {
    return Error(sqlstate::kInvalidTableDefinition,
                 "multiple primary keys for table \"{}\" are not allowed", table.name);
  }
  key.name = TRY(KeyName(key, name, table, edits));
  TRY(ConstraintName({key.name, name.position}, {}, {}, table));
  for (const ColumnId id : key.columns) table.columns[*table.FindColumn(id)].not_null |= is_primary;
  return table.keys.insert(is_primary ? table.keys.begin() : table.keys.end(), std::move(key))
      ->name;
}

Result<std::string> AddConstraint(const ast::Constraint& constraint, Table& table, Edits& edits) {
  using Kind = ast::Constraint::Kind;
  Result<std::string> name = constraint.kind == Kind::kCheck ? AddCheck(constraint, table, edits)
                             : constraint.kind == Kind::kForeignKey
                                 ? AddForeignKey(constraint, table, edits)
                                 : AddWrittenKey(constraint, table, edits);
  if (!name.ok()) return name.error().At(constraint.position);
  return name;
}

Status DropKeys(const std::function<bool(const Key&)>& is_doomed, bool cascade, Table& table,
                Edits& edits) {
  for (const Key& key : std::vector(table.keys)) {
    if (!is_doomed(key)) continue;
    std::erase_if(table.keys, [&](const Key& other) { return other.name == key.name; });
    edits.ReleaseName(table.schema, key.name);
    TRY(DropForeignKeysTo(key, cascade, table, edits));
  }
  return Ok();
}

Status NameIndexesAnew(Table& table, Edits& edits) {
  for (Key& key : table.keys) key.name = TRY(KeyName(key, {}, table, edits));
  for (catalog::Index& index : table.indexes)
    index.name = TRY(edits.TakeName(table.schema, {}, NameStem(table, index.columns), "idx"));
  return Ok();
}

Status CheckWritable(const Table& table) {
  if (!table.read_only) return Ok();
  return Error(sqlstate::kReadOnlyTransaction, "table \"{}\" is read-only", table.name)
      .WithHint("ALTER TABLE ... SET READ WRITE opens it again");
}

Status CheckHasNoGroups(const Table& table) {
  if (table.column_groups.empty()) return Ok();
  return Error(sqlstate::kFeatureNotSupported,
               "table \"{}\" has column groups, so it cannot gain or lose rows by the partition",
               table.name)
      .WithHint("drop its column groups first");
}

}  // namespace colonnade::sql
