#include "node/cluster/backup/backup_commands.h"

#include <string>
#include <utility>
#include <vector>

#include "node/cluster/backup/folder.h"
#include "node/cluster/backup/restore_access.h"
#include "node/cluster/backup/restore_definitions.h"
#include "node/cluster/backup/restore_rows.h"
#include "node/cluster/backup/steps.h"
#include "node/cluster/backup/write_backup.h"
#include "node/cluster/rows.h"
#include "sql/command_columns.h"
#include "tablet/repair/alerts.h"

namespace colonnade::node::backup {
namespace {

using Kind = sql::Command::Kind;

// The columns that all four answer with.
std::vector<Value> Summary(const std::string& name, const Manifest& manifest) {
  const Totals totals = TotalsOf(manifest.catalog);
  return {Value::Text(name),
          manifest.is_of_cluster ? Value() : Value::Text(manifest.database()),
          Count(manifest.catalog.version),
          WallTime(manifest.time_micros),
          Count(totals.tables),
          Count(totals.rows),
          Count(totals.bytes)};
}

std::string Subject(const sql::Command& command) {
  return command.database.empty() ? "the cluster"
                                  : fmt::format("database \"{}\"", command.database);
}

Result<ObjectId> DatabaseNamed(const catalog::Catalog& catalog, const std::string& name) {
  if (const catalog::Object* database = catalog.Find(catalog::kRoot, name)) return database->id;
  return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", name);
}

// Cuts the manifest down to what a RESTORE asks for.
Status Narrow(Manifest& manifest, const sql::Command& command) {
  if (command.database.empty()) {
    if (manifest.is_of_cluster) return Ok();
    return Error(sqlstate::kWrongObjectType, "it is of one database, not of a cluster")
        .WithHint("use RESTORE DATABASE");
  }
  const std::vector<const catalog::Object*> databases = manifest.catalog.Children(catalog::kRoot);
  const std::string& name = !command.saved_database.empty() ? command.saved_database
                            : databases.size() == 1         ? databases.front()->name
                                                            : command.database;
  const Result<ObjectId> database = DatabaseNamed(manifest.catalog, name);
  if (!database.ok()) {
    return Error(sqlstate::kUndefinedDatabase, "it has no database \"{}\"", name)
        .WithHint("name one that it has, as in RESTORE DATABASE saved AS new FROM ...");
  }
  manifest.catalog = Excerpt(manifest.catalog, *database);
  manifest.is_of_cluster = false;
  return Ok();
}

// A command that names a backup.
class BackupCommand {
 public:
  BackupCommand(RequestContext& request, Transaction& transaction, const sql::Command& command)
      : request_(request),
        transaction_(transaction),
        command_(command),
        folder_(Folder::Named(request.runtime.disk, command.name)) {}

  Task<Result<std::vector<Value>>> Run() {
    if (command_.kind == Kind::kBackup) co_return co_await Take();
    CO_TRY(co_await ReadManifest());
    const Status read = co_await (command_.kind == Kind::kRestore ? Restore() : Verify());
    if (read.ok()) co_return Summary(command_.name, manifest_);
    // Readers take no lock, as the directory may be read-only. The statement is run again.
    const Result<Manifest> now = co_await OnDisk(request_, [&] { return folder_.ReadManifest(); });
    if (request_.CheckNotStopped().ok() && now.ok() &&
        now->catalog.version != manifest_.catalog.version) {
      co_return Error(sqlstate::kSerializationFailure, "it was replaced while it was being read");
    }
    co_return read.error();
  }

  std::vector<std::string> warnings;

 private:
  Task<Status> ReadManifest() {
    manifest_ = CO_TRY(co_await OnDisk(request_, [&] { return folder_.ReadManifest(); }));
    co_return Ok();
  }

  // The backup is what it is, whether or not the cluster can note that.
  Task<> Announce(std::string kind, std::string message) {
    catalog::pb::Commit record;
    *record.add_changes() =
        tablet::EventChange(std::move(kind), command_.name,
                            fmt::format("{} on {}: {}", Subject(command_),
                                        request_.consensus.status().address, message));
    (void)co_await request_.data.committer.CommitAlone(std::move(record),
                                                       Patience(request_.runtime.clock));
  }

  Task<Result<std::vector<Value>>> Take() {
    const catalog::Catalog& snapshot = transaction_.snapshot();
    const bool is_of_cluster = command_.database.empty();
    const ObjectId database =
        is_of_cluster ? ObjectId{} : CO_TRY(DatabaseNamed(snapshot, command_.database));
    manifest_ = {request_.consensus.status().cluster, request_.runtime.clock.WallMicros(),
                 is_of_cluster};
    manifest_.catalog =
        co_await request_.Compute(false, [&] { return Excerpt(snapshot, database); });
    const Result<uint64_t> written = co_await WriteBackup(request_, folder_, manifest_);
    if (!written.ok()) {
      if (written.error().code() != sqlstate::kSerializationFailure)
        co_await Announce("backup_failed", written.error().message());
      co_return written.error();
    }
    co_await Announce("backup_finished",
                      fmt::format("version {}, {} bytes written", snapshot.version, *written));
    std::vector<Value> row = Summary(command_.name, manifest_);
    row.push_back(Count(*written));
    co_return row;
  }

  Task<Status> Verify() {
    ExpectBytes(request_, TotalsOf(manifest_.catalog).bytes);
    return CheckParts(request_, folder_, manifest_.catalog);
  }

  Task<Status> Restore() {
    CO_TRY(co_await request_.Compute(false, [&] { return Narrow(manifest_, command_); }));
    const catalog::Catalog& saved = manifest_.catalog;
    const Restoring job{transaction_, saved, command_.database, warnings};
    CO_TRY(CheckDatabasesAreFree(job));
    ExpectBytes(request_, TotalsOf(saved).bytes);  // They are read twice.
    CO_TRY(co_await Verify());

    const uint64_t first_id =
        CO_TRY(co_await transaction_.ReserveIds(request_, CountIdsNeeded(saved)));
    const tablet::ClusterView view = ViewOfMembers(request_.consensus);
    const NewIds ids = CO_TRY(co_await request_.Compute(false, [&]() -> Result<NewIds> {
      NewIds made = TRY(RestoreDefinitions(job, view, first_id));
      if (manifest_.is_of_cluster) TRY(RestoreRoles(job));
      TRY(RestoreSettings(job));
      TRY(RestorePrivileges(job, made, request_.options.login.user));
      return made;
    }));
    CO_TRY(co_await RestoreRows(request_, transaction_, folder_, saved, ids));
    CO_TRY(co_await request_.Compute(false, [&] { return RestoreSeals(job, ids); }));
    co_return transaction_.Record(tablet::EventChange(
        "backup_restored", command_.name,
        fmt::format("{}, as it was at version {}", Subject(command_), saved.version)));
  }

  RequestContext& request_;
  Transaction& transaction_;
  const sql::Command& command_;
  const Folder folder_;
  Manifest manifest_;
};

Result<Rows> ListBackups(Disk& disk, size_t columns) {
  const Result<std::vector<std::string>> names = disk.List(kBackupDirectory);
  if (!names.ok() && names.error().code() == sqlstate::kUndefinedFile) return Rows();
  Rows rows;
  for (const std::string& name : TRY(names)) {
    const auto files = disk.List(fmt::format("{}/{}", kBackupDirectory, name));
    if (!CheckBackupName(name).ok() || !files.ok() || !Folder::IsOne(*files)) continue;
    const Result<Manifest> manifest = Folder::Named(disk, name).ReadManifest();
    std::vector<Value>& row = rows.emplace_back(manifest.ok() ? Summary(name, *manifest)
                                                              : std::vector{Value::Text(name)});
    row.resize(columns);
    row.back() =
        Value::Text(manifest.ok()                                           ? "complete"
                    : manifest.error().code() == sqlstate::kUndefinedObject ? "incomplete"
                                                                            : "unreadable");
  }
  return rows;
}

}  // namespace

Task<Result<CommandAnswer>> RunBackupCommand(RequestContext& request, Transaction& transaction,
                                             const sql::Command& command) {
  const std::vector<sql::ResultColumn> columns = sql::ColumnsOfCommand(command.kind);
  if (command.kind == Kind::kShowBackups) {
    const Rows rows = CO_TRY(co_await OnDisk(
        request, [&] { return ListBackups(request.runtime.disk, columns.size()); }));
    co_return CommandAnswer{columns, ToBatch(columns, rows)};
  }
  CO_TRY(CheckBackupName(command.name));
  BackupCommand run(request, transaction, command);
  const Result<std::vector<Value>> row = co_await run.Run();
  if (!row.ok()) co_return row.error().While(fmt::format("backup \"{}\"", command.name));
  co_return CommandAnswer{columns, ToBatch(columns, {*row}), std::move(run.warnings)};
}

}  // namespace colonnade::node::backup
