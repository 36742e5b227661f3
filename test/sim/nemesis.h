#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/async/task.h"
#include "test/sim/stage.h"

namespace colonnade::sim {

// Injects faults, within what the promises tolerate, and restarts nodes as a supervisor would. Each
// seed enables a few kinds, so that none is always drowned by the others.
class Nemesis {
 public:
  explicit Nemesis(Stage& stage);

  // Starts the machines, and keeps them running from then on.
  Task<> Supervise();
  // Crashes and partitions alone, for a cluster that is still being founded.
  Task<> HarassFounding();
  // Faults for this long. At most one node loses data in a storm.
  Task<> Storm(Duration length);
  void Heal();
  uint64_t faults() const { return faults_; }

 private:
  struct Fault {
    std::string_view name;
    Task<> (Nemesis::*inject)();
    bool loses_data = false;
    size_t least_founders = 1;
  };
  static const Fault kFaults[];

  Task<> CrashOne();
  Task<> CrashInsideDiskWork();
  Task<> CrashLoop();
  Task<> CutAllPower();
  Task<> KillThenCutPower();
  Task<> StopCleanly();
  Task<> Pause();
  Task<> Isolate();
  Task<> Partition();
  Task<> BlockSomeLinks();
  Task<> SlowOneNode();
  Task<> GarbleNetwork();
  Task<> JumpClock();
  Task<> StallDisk();
  Task<> FailSync();
  Task<> FailOpens();
  Task<> FillDisk();
  Task<> RotBit();
  Task<> Wipe();
  Task<> LoseJournal();
  Task<> ReplaceMachine();
  Task<> AddMachine();
  Task<> Decommission();
  Task<> TransferLeader();
  Task<> ChangeAddress();
  Task<> Confine();

  // The leader, about half of the time.
  size_t SomeNode();
  Host& SomeHost() { return cluster_.host(SomeNode()); }
  Crash SomeCrash() { return random_.Chance(0.6) ? Crash::kPowerCut : Crash::kKill; }
  Task<> Linger() { return stage_.Nap(1ms, stage_.Pick({200ms, 2000ms, 5000ms})); }
  Task<> HealNetworkLater();
  void End(size_t node, Crash crash);
  // Gives a new machine its zone and its journal disks.
  void Equip(size_t node);
  size_t NewMachine();
  void NameLivingMembers(size_t node);
  void Start(size_t node);
  // The node that may lose data now, if any.
  std::optional<size_t> TakeVictim();
  // As an operator would, for machines that are gone.
  Task<> DropLostMembers();
  void Operate(std::string sql);
  Task<> SendAndForget(std::string sql);

  Task<bool> Send(std::string sql);

  Stage& stage_;
  Cluster& cluster_ = stage_.cluster;
  World& world_ = stage_.world;
  Random& random_ = stage_.random;
  std::vector<const Fault*> enabled_;
  std::map<size_t, Duration> down_until_;
  std::map<size_t, NodeId> ids_;
  std::set<NodeId> lost_ids_;
  std::map<size_t, int64_t> journal_disks_;
  const bool has_zones_ = random_.Chance(0.35);
  bool has_journal_disks_ = random_.Chance(0.2);
  bool confines_ = false;
  bool is_confined_ = false;
  uint64_t faults_ = 0;
  bool decommissioning_ = false;
  bool may_lose_data_ = false;
  std::optional<size_t> rotting_node_;
  size_t addresses_used_ = 0;
};

}  // namespace colonnade::sim
