#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "test/sim/clients.h"
#include "test/sim/ledger_history.h"
#include "test/support/sim/feed_client.h"

namespace colonnade::sim {

// One table whose definition keeps changing, while others write to it, read it as it is and as it
// was, and follow its change feed. Each writer keeps to its own rows, so the versions of the
// commits alone decide what the table must hold.
class Ledger final : public Clients {
 public:
  explicit Ledger(Stage& stage);

  Task<> Prepare() override;
  Task<> Prove() override;

 private:
  using Change = LedgerHistory::Change;

  Task<> Act(size_t client) override;

  // In ledger.cc.
  Task<> Insert(std::vector<int64_t>& own_ids);
  Task<> Modify(int64_t id);
  Task<node::Response> Write(std::string_view kind, std::string sql);
  void RecordWrite(Version version, Change change);
  Task<bool> Read();
  Task<> ReadPast();
  Task<> Follow();
  Task<Status> FollowOn(size_t node);
  Task<> StartCopyOver();
  // Whether the table was dropped, sealed or short of a partition at some time since the mark.
  bool WasObstructed(uint64_t mark) const { return mark % 2 == 1 || mark != obstructions_; }
  bool IsObstruction(const Error& error, uint64_t mark) const;

  // In ledger_changes.cc.
  Task<> Alter();
  Task<> AlterColumns();
  Task<> AlterLayout();
  Task<> AlterPartitions();
  Task<> Define(std::string_view kind, std::string sql, Change change = {});
  Task<> Obstruct(std::string_view kind, std::string sql, Change change);
  Task<> Restore(std::string_view kind, std::string sql, Change change);
  std::string NewColumnName() { return fmt::format("c{}", ++names_used_); }

  // In ledger_backups.cc.
  Task<> BackUp();
  Task<> RestoreBackup();
  Task<> DropCopy(std::string database);

  static LedgerModel::Lines LinesOf(const Answer& answer);

  static constexpr int64_t kDays = 3;
  static constexpr int64_t kMostIds = 300;

  LedgerHistory history_{findings_};
  const bool is_partitioned_ = random_.Chance(0.4);
  const bool splits_ = random_.Chance(0.3);
  // A node that loses data would take its backups with it.
  const bool backs_up_ = !stage_.loses_data && random_.Chance(0.4);
  bool has_key_ = false;
  bool has_group_ = false;
  std::vector<std::string> extras_;
  uint64_t names_used_ = 0;
  uint64_t obstructions_ = 0;  // Rises as one begins and as it ends.
  int64_t next_id_ = 0;
  std::vector<std::vector<int64_t>> ids_of_writers_;
  FeedCopy copy_;
  std::map<size_t, Version> backups_;  // The last that each machine acknowledged.
  std::vector<std::string> doubtful_copies_;
};

}  // namespace colonnade::sim
