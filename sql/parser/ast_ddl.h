#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "catalog/table.h"
#include "sql/parser/ast.h"

// The statements that define objects, as written.
namespace colonnade::sql::ast {

// An expression that the catalog keeps as text.
struct StoredExpr {
  const Expr* expr = nullptr;
  std::string_view sql;
};

struct Option {
  Name name;
  std::optional<std::string_view> value;  // Absent in RESET.
};

struct ColumnName {
  QualifiedName table;
  Name column;
};

// Each is absent or null unless it was written.
struct SequenceOptions {
  using NumberOrDefault = std::optional<int64_t>;

  const TypeName* type = nullptr;
  std::optional<int64_t> increment;
  std::optional<int64_t> start;
  std::optional<int64_t> cache;
  std::optional<NumberOrDefault> least;
  std::optional<NumberOrDefault> most;
  std::optional<NumberOrDefault> restart;
  std::optional<bool> cycle;
  std::optional<ColumnName> owner;    // Without a column for NONE.
  std::optional<QualifiedName> name;  // Of an identity column's sequence.
};

struct ColumnDefinition {
  Name name;
  const TypeName* type = nullptr;  // Null in CREATE TABLE AS.
  Name collation;
  bool not_null = false;
  StoredExpr default_value;
  catalog::Identity identity = catalog::Identity::kNone;
  const SequenceOptions* sequence = nullptr;  // Of an identity.
};

struct Constraint {
  enum class Kind : uint8_t { kCheck, kPrimaryKey, kUnique, kForeignKey };

  Kind kind = Kind::kCheck;
  uint32_t position = 0;
  Name name;  // May be empty.
  StoredExpr condition;
  List<Name> columns;
  Name using_index;
  QualifiedName referenced;
  List<Name> referenced_columns;
  std::string_view options_sql;  // Of a foreign key.
  bool not_valid = false;
};

// LIKE among the elements of CREATE TABLE.
struct Likeness {
  QualifiedName table;
  size_t place = 0;  // How many columns are written before it.
  bool comments = false;
  bool constraints = false;
  bool defaults = false;
  bool identity = false;
  bool indexes = false;
};

struct PartitionBounds {
  enum class Kind : uint8_t { kNone, kDefault, kRange, kList };

  Kind kind = Kind::kNone;
  uint32_t position = 0;
  const Expr* from = nullptr;  // Null for MINVALUE,
  const Expr* to = nullptr;    // and for MAXVALUE.
  ExprList values;
};

// Where the rows of a table or a column group go.
struct Layout {
  enum class Distribution : uint8_t { kUnsaid, kByKey, kRandomly, kReplicated };

  catalog::PartitionMethod partition_method = catalog::PartitionMethod::kNone;
  Name partition_by;
  Distribution distribution = Distribution::kUnsaid;
  List<Name> distributed_by;
  std::optional<List<Name>> order_by;
  List<Option> options;
};

struct CreateTable {
  QualifiedName name;
  bool if_not_exists = false;
  List<ColumnDefinition> columns;
  List<Constraint> constraints;
  List<Likeness> likenesses;
  Layout layout;
  const Query* as = nullptr;
  bool with_data = true;
};

struct CreatePartition {
  QualifiedName name;
  bool if_not_exists = false;
  QualifiedName table;
  PartitionBounds bounds;
  List<Option> options;
};

struct CreateColumnGroup {
  Name name;
  bool if_not_exists = false;
  QualifiedName table;
  List<Name> columns;
  Layout layout;
};

struct CreateView {
  QualifiedName name;
  bool or_replace = false;
  List<Name> columns;
  const Query* query = nullptr;
  std::string_view sql;       // The query's text,
  uint32_t sql_position = 0;  // and where it begins.
};

struct CreateIndex {
  Name name;  // May be empty.
  bool if_not_exists = false;
  bool unique = false;
  QualifiedName table;
  List<Name> columns;
  List<Name> included;
};

struct CreateDatabase {
  Name name;
  bool if_not_exists = false;
  Name owner;  // May be empty.
};

struct CreateSchema {
  Name name;
  bool if_not_exists = false;
  Name owner;  // May be empty.
};

struct CreateSequence {
  QualifiedName name;
  bool if_not_exists = false;
  SequenceOptions options;
};

// Those before kTable have plain names.
enum class ObjectType : uint8_t {
  kDatabase,
  kSchema,
  kColumnGroup,
  kTable,
  kView,
  kSequence,
  kIndex,
};

inline constexpr std::string_view kObjectTypeWords[] = {
    "DATABASE", "SCHEMA", "COLUMN GROUP", "TABLE", "VIEW", "SEQUENCE", "INDEX"};

// What ALTER or COMMENT ON is about.
struct Subject {
  ObjectType type = ObjectType::kTable;
  QualifiedName name;
  bool if_exists = false;
};

struct TableAction {
  enum class Kind : uint8_t {
    kAddColumn,  // `column` and its `constraints`.
    kDropColumn,
    kSetType,     // `column.type`, and `expression` for USING.
    kSetDefault,  // To `expression`, which is null to drop it.
    kSetNotNull,
    kDropNotNull,
    kAddIdentity,    // `column.identity` and `column.sequence`.
    kAlterIdentity,  // Likewise.
    kDropIdentity,
    kAddConstraint,  // The one in `constraints`.
    kDropConstraint,
    kValidateConstraint,
    kSetLayout,
    kSetReadOnly,
    kSetReadWrite,
    kHint,  // It cannot change a result. `name` is a column, if it is not empty.
  };

  Kind kind = Kind::kHint;
  Name name;              // Of the column or the constraint.
  bool optional = false;  // IF EXISTS, or IF NOT EXISTS.
  bool cascade = false;
  ColumnDefinition column;
  List<Constraint> constraints;
  StoredExpr expression;
  Layout layout;
};

struct AlterTable {
  Subject table;
  List<TableAction> actions;
};

struct AlterPartition {
  enum class Kind : uint8_t {
    kAdd,
    kAddTemporary,  // With `bounds`, or like the partition `other`.
    kAttach,        // The table `other`, with `bounds` unless it is a temporary partition.
    kDetach,        // The partition `other`.
    kDrop,
    kUndrop,
    kTruncate,
    kReplace,  // With the temporary partition `other`.
  };

  Subject table;
  Kind kind = Kind::kAdd;
  List<Name> names;
  bool optional = false;  // IF EXISTS, or IF NOT EXISTS.
  bool force = false;
  PartitionBounds bounds;
  QualifiedName other;
};

struct AlterSequence {
  Subject sequence;
  SequenceOptions options;
};

// ALTER INDEX ... ATTACH PARTITION. An index always covers all the partitions of its table.
struct AttachIndex {
  Subject index;
};

// The subject itself, or one of its columns or constraints.
enum class Member : uint8_t { kNone, kColumn, kConstraint };

// One of `new_name` and `new_schema` is empty.
struct Rename {
  Subject subject;
  Member member = Member::kNone;
  Name member_name;
  Name new_name;
  Name new_schema;
};

struct Comment {
  Subject subject;
  Member member = Member::kNone;
  Name member_name;
  std::string_view text;
};

struct Drop {
  ObjectType type = ObjectType::kTable;
  List<QualifiedName> names;
  QualifiedName table;  // Of a column group.
  bool if_exists = false;
  bool cascade = false;
  bool force = false;
};

struct Undrop {
  Subject subject;
  Name new_name;  // May be empty.
};

struct Truncate {
  List<QualifiedName> tables;
  bool restart_identity = false;
  bool cascade = false;
};

struct Definition {
  std::variant<CreateTable, CreatePartition, CreateColumnGroup, CreateView, CreateIndex,
               CreateDatabase, CreateSchema, CreateSequence, AlterTable, AlterPartition,
               AlterSequence, AttachIndex, Rename, Comment, Drop, Undrop, Truncate>
      body;
};

}  // namespace colonnade::sql::ast
