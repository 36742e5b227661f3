// Backups, each on the disk of the node that took it. One is restored as a further database, whose
// ledger must be that of the backup's version.
#include <utility>

#include "test/sim/ledger.h"

namespace colonnade::sim {
namespace {

Version VersionOfBackup(const Answer& summary) { return Number(summary.rows.at(0).at(2)); }

}  // namespace

Task<> Ledger::BackUp() {
  const size_t node =
      backups_.empty() || random_.Chance(0.3) ? stage_.SomeMachine() : stage_.Pick(backups_).first;
  const Version known = history_.latest();
  const Result<Answer> answer =
      co_await Send("BACKUP", node, node::SqlRequest{"BACKUP DATABASE main TO 'latest'"});
  if (!answer.ok()) co_return (void) Explain(answer.error());
  backups_[node] = VersionOfBackup(*answer);
  if (backups_[node] < known) findings_.Violate("a backup lacks version {}", known);
}

Task<> Ledger::RestoreBackup() {
  const auto [node, least] = stage_.Pick(backups_);
  const std::string database = fmt::format("copy{}", ++names_used_);
  const Result<Answer> restored =
      co_await Send("RESTORE", node,
                    node::SqlRequest{fmt::format("RESTORE DATABASE {} FROM 'latest'", database)});
  if (!restored.ok()) {
    if (restored.error().code() == sqlstate::kOutcomeUnknown) doubtful_copies_.push_back(database);
    co_return (void) Explain(restored.error());
  }
  const Version version = VersionOfBackup(*restored);
  if (version < least) findings_.Violate("the backup of version {} is lost", least);
  const Result<Answer> read =
      co_await Send("read of a restored copy", stage_.SomeMachine(),
                    node::SqlRequest{"SELECT * FROM ledger", {}, {.database = database}});
  if (read.ok()) {
    history_.Saw("a restored copy", version, LedgerModel::View::kColumns, LinesOf(*read));
  } else {
    Explain(read.error());
  }
  co_await DropCopy(database);
}

Task<> Ledger::DropCopy(std::string database) {
  co_await Insist("drop of a copy", fmt::format("DROP DATABASE IF EXISTS {} FORCE", database));
}

}  // namespace colonnade::sim
