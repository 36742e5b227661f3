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
#include "catalog/access.h"
#include "catalog/catalog.h"
#include "sql/copy.h"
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
struct TableWork;

// The statements of a request, in order.
Result<std::vector<std::shared_ptr<const ast::Statement>>> Parse(std::string_view text);

// Whether it is an INSERT, which may be able to do without the latest catalog.
bool IsInsert(const ast::Statement& parsed);
// Whether it binds to a Command from kBegin to kSetTransaction, whatever the catalog.
bool IsTransactionControl(const ast::Statement& parsed);
// COMMIT, ROLLBACK or ROLLBACK TO: all that a failed transaction accepts.
bool EndsTransaction(const ast::Statement& parsed);
// False for transaction control, SET, and SHOW of a session's setting: the statements that may come
// before a transaction takes its snapshot.
bool NeedsSnapshot(const ast::Statement& parsed);

// The columns of each table in the schema `system`, by its name there. The node supplies them.
using SystemTables = std::map<std::string, std::vector<ResultColumn>, std::less<>>;

struct BindContext {
  const catalog::Catalog& catalog;  // With the transaction's own changes applied.
  const Session& session;
  const SystemTables& system_tables;
  std::span<const Value> parameters;  // One of unknown type is read like a quoted literal.
  std::vector<Type>* parameter_types = nullptr;  // Only BindWithoutValues sets it.
};

// A statement that the node carries out itself.
struct Command {
  enum class Kind : uint8_t {
    kBegin,
    kCommit,
    kRollback,
    kSavepoint,  // This and the next two have the savepoint in `name`.
    kRelease,
    kRollbackTo,
    kSetTransaction,
    kOptimizeTable,
    kCheckTable,
    kCheckpoint,
    kAlterSystemSet,  // `name`, and `value` unless it is a reset.
    kDropNode,        // This and the next three have an address or a node id in `name`.
    kDecommissionNode,
    kCancelDecommission,
    kTransferLeader,
    kAcceptLoss,      // Of the tablet whose id is in `name`.
    kCancelQuery,     // The one whose id is in `name`.
    kSetDatabaseTag,  // `name`, and `value` unless it is a reset.
    kBackup,          // This and the next two have the backup's name in `name`.
    kRestore,
    kVerifyBackup,
    kShowBackups,
  };

  Kind kind;
  ObjectId table{};
  std::string name;
  std::optional<std::string> value;
  std::optional<Isolation> isolation;  // These two, of kBegin and kSetTransaction.
  std::optional<bool> read_only;
  bool chain = false;  // After kCommit or kRollback, a like transaction begins.
  // Of kBackup and kRestore: the database in the cluster, or empty for all of them with the roles.
  std::string database;
  std::string saved_database;  // Of kRestore: its name in the backup, if that is given.
};

// The system table through which the node hands conflicts to OnConflict::update. Its columns are
// those of the existing row, that row's tablet and id, and those of the row that was proposed.
inline constexpr std::string_view kConflictRows = "conflicts of the insert";

struct OnConflict {
  std::vector<size_t> arbiters;  // Among the table's keys.
  // Null for DO NOTHING. It yields rows as for Write::Kind::kUpdate. What it reads, but for
  // kConflictRows, is listed in the statement.
  std::shared_ptr<const Query> update;
};

// What becomes of the rows of a statement's query. The columns of each are:
//   for kInsert and kUpdate, the whole new row, checked but for its keys;
//   for all but kInsert, the tablet and the id of the old row, as bigints;
//   the statement's `columns`, for the client: RETURNING, or what SELECT ... FOR UPDATE selects.
// An old row may come several times, and then only one of them counts.
struct Write {
  enum class Kind : uint8_t { kInsert, kUpdate, kDelete, kLock };

  Kind kind = Kind::kInsert;
  ObjectId table{};                // Zero stands for the table that the statement creates.
  std::vector<ColumnId> assigned;  // By the SET of an UPDATE or of ON CONFLICT.
  std::optional<OnConflict> on_conflict;
};

// A table as it was at an earlier version.
struct PastRead {
  friend auto operator<=>(const PastRead&, const PastRead&) = default;

  ObjectId table{};
  Version version = 0;
};

// The node carries out the parts that are present, from top to bottom.
struct Statement {
  std::string tag;  // As in PostgreSQL, without the counts: "SELECT", "CREATE TABLE".
  std::vector<std::string> notices;
  std::vector<catalog::Need> needs;  // Beyond what follows from `command` and `changes`.

  std::optional<Session> session;  // Replaces the session, as after SET.
  std::optional<Command> command;
  std::vector<std::shared_ptr<catalog::pb::Change>> changes;
  std::shared_ptr<const TableWork> table_work;

  // The parts of a WITH that has an INSERT, UPDATE or DELETE. They and the query all see the tables
  // as they were before the first. Later ones read the rows that one returns as the system table
  // `rows_name`, which is not among their system_tables_read.
  std::vector<Statement> steps;
  std::string rows_name;

  std::shared_ptr<const Query> query;
  std::vector<ObjectId> tables_read;
  std::vector<PastRead> past_reads;
  std::vector<std::string> system_tables_read;
  // The transaction must not commit if another has changed one of these since its snapshot, as
  // after LOCK TABLE, or FOR UPDATE in a join or a subquery.
  std::vector<ObjectId> tables_guarded;
  std::optional<Write> write;
  std::optional<Copy> copy;  // Going out, the query has the rows. Coming in, there is no query.
  std::vector<ResultColumn> columns;

  std::vector<Type> parameter_types;  // From BindWithoutValues.
};

Result<Statement> Bind(const ast::Statement& parsed, const BindContext& context);

// For the statement's columns and the types of its parameters; it must not be carried out. Types
// that are unknown or missing in `given` are inferred. The context's parameters are not used.
Result<Statement> BindWithoutValues(const ast::Statement& parsed, std::vector<Type> given,
                                    const BindContext& context);

// The table that a name such as `Sales."Q1"` means in the session, for requests that are not SQL.
Result<ObjectId> ResolveTable(std::string_view name, const BindContext& context);

}  // namespace colonnade::sql
