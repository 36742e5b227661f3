#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "sql/copy.h"
#include "sql/parser/ast.h"
#include "sql/session_statement.h"
#include "sql/statement.h"

// Statements as written.
namespace colonnade::sql::ast {

struct AccessBody;
struct Definition;

struct SetSetting {
  Name name;
  List<std::string_view> values;  // None for the default.
};

struct Set {
  std::string_view tag;
  List<SetSetting> settings;  // None for RESET ALL.
  bool local = false;
  bool resets_role = false;
};

struct Show {
  enum class Kind : uint8_t {
    kSetting,
    kAllSettings,
    kDatabases,
    kSchemas,
    kTables,  // Of the schema `name`, if that is set.
    kColumns,
    kDefinition,
  };

  Kind kind = Kind::kSetting;
  QualifiedName name;
};

struct Explain {
  const Statement* statement = nullptr;
  bool analyze = false;
  bool as_json = false;
};

// A statement with nothing to do, such as ANALYZE or VACUUM: statistics and space look after
// themselves, so only the names are checked.
struct Maintain {
  std::string_view tag;
  List<QualifiedName> tables;
};

struct NodeCommand {
  Command::Kind kind = Command::Kind::kBegin;
  std::string_view tag;
  std::optional<QualifiedName> table;
  std::string_view name;
  std::optional<std::string_view> value;
  std::optional<Isolation> isolation;
  std::optional<bool> read_only;
  bool chain = false;
  const Expr* computed_name = nullptr;
  std::string_view limit;  // Of ALTER DATABASE, if it sets one and not the tag.
  std::string_view database;
  std::string_view saved_database;
};

struct LockTables {
  List<QualifiedName> tables;
  bool only_reads = false;
  bool excludes_writers = false;
};

struct CopyOption {
  Name name;
  std::optional<std::string_view> value;
  List<Name> columns;
  bool all_columns = false;
};

struct CopyRows {
  Copy::Direction direction = Copy::Direction::kOut;
  const Statement* query = nullptr;  // Or else the table.
  QualifiedName table;
  List<Name> columns;
  List<CopyOption> options;
};

// What becomes a SessionStatement.
struct SessionCommand {
  SessionStatement::Kind kind = SessionStatement::Kind::kPrepare;
  std::string_view tag;
  std::string_view name;
  const Statement* inner = nullptr;
  List<const TypeName*> parameter_types;
  ExprList arguments;
  bool with_hold = false;
  bool binary = false;
  SessionStatement::Direction direction = SessionStatement::Direction::kForward;
  int64_t count = 1;
};

struct Statement {
  std::variant<const Query*, const Write*, const Definition*, const AccessBody*, Set, Show, Explain,
               Maintain, NodeCommand, LockTables, CopyRows, SessionCommand>
      body;
};

}  // namespace colonnade::sql::ast
