#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types/value.h"
#include "catalog/catalog.h"
#include "sql/result_column.h"
#include "sql/session.h"

// From SQL text to something that a node can carry out. Nothing here waits or touches data.
namespace colonnade::catalog::pb {
class Change;
}

namespace colonnade::sql {

namespace ast {
struct Statement;
}
struct Query;  // A logical plan, which sql/execute.h runs.

// The statements of a request, in order.
Result<std::vector<std::shared_ptr<const ast::Statement>>> Parse(std::string_view text);

// Whether it is an INSERT, which may be able to do without the latest catalog.
bool IsInsert(const ast::Statement& parsed);

// The columns of each table in the schema `system`, by its name there. The node supplies them.
using SystemTables = std::map<std::string, std::vector<ResultColumn>, std::less<>>;

struct BindContext {
  const catalog::Catalog& catalog;  // With the transaction's own changes applied.
  const Session& session;
  const SystemTables& system_tables;
  std::span<const Value> parameters;  // One of unknown type is read like a quoted literal.
};

// A statement that the node carries out itself.
struct Command {
  enum class Kind : uint8_t {
    kBegin,
    kCommit,
    kRollback,
    kOptimizeTable,
    kCheckTable,
    kCheckpoint,
    kAlterSystemSet,  // `name`, and `value` unless it is a reset.
    kDropNode,        // This and the next three have an address or a node id in `name`.
    kDecommissionNode,
    kCancelDecommission,
    kTransferLeader,
    kAcceptLoss,      // Of the tablet whose id is in `name`.
    kSetDatabaseTag,  // `name`, and `value` unless it is a reset.
  };

  Kind kind;
  ObjectId table{};
  std::string name;
  std::optional<std::string> value;
};

// The node carries out the parts that are present, from top to bottom.
struct Statement {
  std::string tag;  // As in PostgreSQL, without the counts: "SELECT", "CREATE TABLE".
  std::vector<std::string> notices;

  std::optional<Session> session;  // Replaces the session, as after SET.
  std::optional<Command> command;
  std::vector<std::shared_ptr<catalog::pb::Change>> changes;

  std::shared_ptr<const Query> query;
  std::vector<ObjectId> tables_read;
  std::vector<std::string> system_tables_read;
  // If set, the query yields whole, checked rows of this table, and they go there instead of to the
  // client. Zero stands for the table that `changes` creates.
  std::optional<ObjectId> insert_into;
  std::vector<ResultColumn> columns;
};

Result<Statement> Bind(const ast::Statement& parsed, const BindContext& context);

// The table that a name such as `Sales."Q1"` means in the session, for requests that are not SQL.
Result<ObjectId> ResolveTable(std::string_view name, const BindContext& context);

}  // namespace colonnade::sql
