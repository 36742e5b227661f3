#include "test/sim/nemesis.h"

#include <algorithm>
#include <cstdlib>

namespace colonnade::sim {
namespace {

constexpr size_t kMostMachines = 7;
constexpr size_t kLeastTagged = 3;

// SIM_WITHOUT="wipe,bit rot" leaves faults out, to narrow a failure down.
bool IsLeftOut(std::string_view fault) {
  const char* without = std::getenv("SIM_WITHOUT");
  return without != nullptr && std::string_view(without).find(fault) != std::string_view::npos;
}

}  // namespace

const Nemesis::Fault Nemesis::kFaults[] = {
    {"crash of one node", &Nemesis::CrashOne},
    {"crash inside disk work", &Nemesis::CrashInsideDiskWork},
    {"crash during recovery", &Nemesis::CrashLoop},
    {"power cut of all", &Nemesis::CutAllPower},
    {"kill, then power cut", &Nemesis::KillThenCutPower},
    {"clean stop", &Nemesis::StopCleanly},
    {"pause", &Nemesis::Pause},
    {"isolation", &Nemesis::Isolate},
    {"partition", &Nemesis::Partition},
    {"one-way links", &Nemesis::BlockSomeLinks},
    {"slow node", &Nemesis::SlowOneNode},
    {"unreliable network", &Nemesis::GarbleNetwork},
    {"clock jump", &Nemesis::JumpClock},
    {"hanging disk", &Nemesis::StallDisk},
    {"failed sync", &Nemesis::FailSync},
    {"failed opens", &Nemesis::FailOpens},
    {"full disk", &Nemesis::FillDisk},
    {"bit rot", &Nemesis::RotBit, true, 3},
    {"wipe", &Nemesis::Wipe, true, 3},
    {"journal lost", &Nemesis::LoseJournal, true, 3},
    {"machine replaced", &Nemesis::ReplaceMachine, true, 3},
    {"machine added", &Nemesis::AddMachine},
    {"decommission", &Nemesis::Decommission, false, 3},
    {"leader transfer", &Nemesis::TransferLeader},
    {"address change", &Nemesis::ChangeAddress},
    {"database confined", &Nemesis::Confine, false, kLeastTagged + 1},
};

Nemesis::Nemesis(Stage& stage) : stage_(stage) {
  for (int64_t kinds = random_.Between(2, 8); kinds > 0; --kinds) {
    const Fault& fault = kFaults[random_.Below(std::size(kFaults))];
    if (cluster_.size() < fault.least_founders) continue;
    enabled_.push_back(&fault);
    stage_.loses_data |= fault.loses_data;
    confines_ |= fault.inject == &Nemesis::Confine;
    has_journal_disks_ |= fault.inject == &Nemesis::LoseJournal;
  }
  if (enabled_.empty()) enabled_.push_back(&kFaults[0]);
  for (const size_t node : stage_.Machines()) {
    Equip(node);
    if (node < kLeastTagged || random_.Chance(0.3)) cluster_.options(node).tags = {"ssd"};
  }
  world_.job_delays() = {.disk = stage_.Pick({200us, 2000us, 20'000us}),
                         .straggler_chance = stage_.Pick({0.0, 0.01, 0.05})};
  world_.network().faults().max_delay = stage_.Pick({100us, 1000us, 10'000us});
}

Task<> Nemesis::Supervise() {
  stage_.clients.Spawn(DropLostMembers());
  while (true) {
    for (const size_t node : stage_.Machines()) {
      if (cluster_.node(node) == nullptr && world_.now() >= down_until_[node]) Start(node);
    }
    co_await stage_.Nap(1ms, 200ms);
  }
}

void Nemesis::Equip(size_t node) {
  if (has_zones_) cluster_.options(node).zone = stage_.Pick({"a", "b", "c"});
  if (has_journal_disks_) journal_disks_[node] = random_.Between(1, 3);
}

size_t Nemesis::NewMachine() {
  const size_t node = cluster_.AddMachine();
  Equip(node);
  return node;
}

void Nemesis::Start(size_t node) {
  // This is how each --journal-dir looks to a node. If the disk halts, the start fails too.
  for (int64_t disk = 0; disk < journal_disks_[node]; ++disk) {
    (void)cluster_.host(node).disk().MakeDirectory(fmt::format("journal.{}", disk));
  }
  const Status started = cluster_.Start(node);
  LogDebug("start of n{}: {}", node, started.ok() ? "ok" : started.error().ToString());
  if (started.ok()) {
    const NodeId id =
        cluster_.node(node) == nullptr ? ids_[node] : cluster_.node(node)->status().id;
    if (id != ids_[node]) lost_ids_.insert(std::exchange(ids_[node], id));
    return;
  }
  const std::string code(started.error().code().code());
  stage_.findings.Count("start: error " + code);
  if (!stage_.storming || !stage_.excused_codes.contains(code)) {
    stage_.findings.Violate("n{} does not start: {}", node, started.error().ToString());
  }
}

void Nemesis::End(size_t node, Crash crash) {
  LogDebug("{} n{}", crash == Crash::kKill ? "kill of" : "power cut at", node);
  cluster_.host(node).End(crash);
  down_until_[node] = world_.now() + world_.Between(0ms, stage_.Pick({10ms, 1000ms, 4000ms}));
}

Task<> Nemesis::HarassFounding() {
  for (int64_t faults = random_.Between(-3, 3); faults > 0; --faults) {
    co_await stage_.Nap(0ms, stage_.Pick({2ms, 30ms, 300ms}));
    stage_.findings.Count("fault: during founding");
    co_await (random_.Chance(0.7) ? CrashOne() : Isolate());
  }
}

Task<> Nemesis::Storm(Duration length) {
  stage_.storming = may_lose_data_ = true;
  const Duration longest_calm = stage_.Pick({200ms, 1000ms, 2500ms});
  for (const Duration end = world_.now() + length; world_.now() < end;) {
    co_await stage_.Nap(0ms, longest_calm);
    Signal& moment = random_.Chance(0.6) ? stage_.request_sent : stage_.write_acknowledged;
    const Instant latest = stage_.clients.Now() + 1s;
    for (int64_t times = random_.Between(1, 5); times > 0; --times) co_await moment.Wait(latest);
    co_await stage_.Nap(0ms, random_.Chance(0.3) ? 0ms : 3 * world_.job_delays().disk);

    const Fault& fault = *stage_.Pick(enabled_);
    ++faults_;
    if (IsLeftOut(fault.name)) continue;
    LogDebug("FAULT: {}", fault.name);
    stage_.findings.Count(fmt::format("fault: {}", fault.name));
    stage_.clients.Spawn((this->*fault.inject)());
  }
}

void Nemesis::Heal() {
  LogDebug("the faults stop");
  stage_.storming = false;
  down_until_.clear();
  world_.network().Heal();
  world_.network().faults() = {.max_delay = world_.network().faults().max_delay};
  for (Host& host : world_.hosts()) host.disk().Heal();
}

size_t Nemesis::SomeNode() {
  const std::optional<size_t> leader = cluster_.Leader();
  return leader && random_.Chance(0.4) ? *leader : stage_.SomeMachine();
}

Task<> Nemesis::CrashOne() { co_return End(SomeNode(), SomeCrash()); }

Task<> Nemesis::CrashInsideDiskWork() {
  stage_.excused_codes.insert("58030");  // From a start that the crash interrupts.
  co_return SomeHost().EndAtDiskOperation(random_.Below(30), SomeCrash());
}

Task<> Nemesis::CrashLoop() {
  stage_.excused_codes.insert("58030");
  const size_t node = SomeNode();
  End(node, SomeCrash());
  for (int64_t crashes = random_.Between(1, 3); crashes > 0; --crashes) {
    if (cluster_.node(node) != nullptr) break;
    cluster_.host(node).EndAtDiskOperation(random_.Below(20), SomeCrash());
    Start(node);
  }
  co_return;
}

Task<> Nemesis::CutAllPower() {
  for (const size_t node : stage_.Machines()) End(node, Crash::kPowerCut);
  co_return;
}

// Whatever the second process found in the cache and relied on, it must have synced.
Task<> Nemesis::KillThenCutPower() {
  for (const size_t node : stage_.Machines()) {
    End(node, Crash::kKill);
    Start(node);
  }
  co_await stage_.write_acknowledged.Wait(stage_.clients.Now() + 2s);
  if (stage_.storming) co_await CutAllPower();
}

Task<> Nemesis::StopCleanly() {
  const size_t node = SomeNode();
  if (cluster_.node(node) != nullptr) cluster_.StopCleanly(node);
  co_return;
}

Task<> Nemesis::Pause() { co_return SomeHost().Pause(world_.Between(10ms, 5s)); }

Task<> Nemesis::HealNetworkLater() {
  co_await Linger();
  LogDebug("the links are whole");
  world_.network().Heal();
}

Task<> Nemesis::Isolate() {
  const Host& host = SomeHost();
  LogDebug("{} is cut off", host.address());
  world_.network().Isolate(host);
  return HealNetworkLater();
}

Task<> Nemesis::Partition() {
  const uint64_t sides = random_.Next();
  for (const size_t from : stage_.Machines()) {
    LogDebug("n{} is on side {}", from, sides >> from & 1);
    for (const size_t to : stage_.Machines()) {
      if ((sides >> from ^ sides >> to) & 1)
        world_.network().Block(cluster_.host(from), cluster_.host(to));
    }
  }
  return HealNetworkLater();
}

Task<> Nemesis::BlockSomeLinks() {
  for (int64_t links = random_.Between(1, cluster_.size()); links > 0; --links) {
    const Host& from = SomeHost();
    const Host& to = SomeHost();
    if (&from == &to) continue;
    LogDebug("{} cannot reach {}", from.address(), to.address());
    world_.network().Block(from, to);
  }
  return HealNetworkLater();
}

Task<> Nemesis::SlowOneNode() {
  const Host& slow = SomeHost();
  const Duration delay = world_.Between(20ms, 800ms);
  for (const Host& other : world_.hosts()) {
    world_.network().Slow(other, slow, delay);
    world_.network().Slow(slow, other, random_.Chance(0.5) ? delay : 0ms);
  }
  return HealNetworkLater();
}

Task<> Nemesis::GarbleNetwork() {
  const auto rate = [&] { return stage_.Pick({0.0, 0.02, 0.2}); };
  NetworkFaults& faults = world_.network().faults();
  faults = {.loss = rate(),
            .refusal = rate() / 4,
            .duplication = rate(),
            .straggling = rate(),
            .straggler_delay = stage_.Pick({10ms, 300ms, 8000ms}),
            .max_delay = faults.max_delay};
  co_return;
}

Task<> Nemesis::JumpClock() { co_return SomeHost().JumpWallClock(world_.Between(-1h, 1h)); }

Task<> Nemesis::StallDisk() { co_return SomeHost().StallDisk(world_.Between(100ms, 8s)); }

Task<> Nemesis::FailSync() {
  stage_.excused_codes.insert("58030");
  co_return SomeHost().disk().FailNextSync(
      stage_.Pick({"", "", "segments", "journal", "journal.0"}));
}

Task<> Nemesis::FailOpens() {
  stage_.excused_codes.insert("58030");
  SimDisk& disk = SomeHost().disk();
  disk.SetOpenFailureRate(stage_.Pick({0.05, 0.5}));
  co_await Linger();
  disk.SetOpenFailureRate(0);
}

Task<> Nemesis::FillDisk() {
  stage_.excused_codes.insert("53100");
  const std::vector<size_t> nodes =
      random_.Chance(0.2) ? stage_.Machines() : std::vector{SomeNode()};
  for (const size_t node : nodes)
    cluster_.host(node).disk().SetFreeBytes(stage_.Pick({0, 2000, 50'000}));
  co_await Linger();
  for (const size_t node : nodes) cluster_.host(node).disk().Heal();
}

std::optional<size_t> Nemesis::TakeVictim() {
  if (!std::exchange(may_lose_data_, false)) return std::nullopt;
  // Rot may outlast its storm unnoticed, so no other node may lose anything.
  if (rotting_node_ && stage_.retired.contains(*rotting_node_)) rotting_node_.reset();
  const size_t victim = rotting_node_ ? *std::exchange(rotting_node_, std::nullopt) : SomeNode();
  LogDebug("n{} loses data", victim);
  stage_.has_lost_data = true;
  return victim;
}

Task<> Nemesis::RotBit() {
  const std::optional<size_t> victim = TakeVictim();
  if (!victim) co_return;
  rotting_node_ = victim;
  SimDisk& disk = cluster_.host(*victim).disk();
  disk.WriteBackEverything();  // Rot takes longer than the kernel does.
  for (int64_t flips = random_.Between(1, 3); flips > 0; --flips) {
    const auto files = disk.Files();
    if (files.empty()) break;
    const auto [path, bytes] = stage_.Pick(files);
    const size_t used = bytes.find_last_not_of('\0') + 1;
    if (used == 0 || !stage_.rotten_files.emplace(*victim, path).second) continue;
    const size_t offset = random_.Below(used);
    LogDebug("byte {} of {} rots", offset, path);
    disk.FlipBit(path, offset, static_cast<int>(random_.Below(8)));
  }
  if (random_.Chance(0.7)) End(*victim, SomeCrash());
}

Task<> Nemesis::Wipe() {
  if (const std::optional<size_t> victim = TakeVictim()) {
    End(*victim, Crash::kKill);
    cluster_.host(*victim).disk().Wipe();
    NameLivingMembers(*victim);
  }
  co_return;
}

// An empty node knows only its flags, so if all that they name are gone, its operator must act.
void Nemesis::NameLivingMembers(size_t node) {
  node::NodeOptions& options = cluster_.options(node);
  std::vector<std::string> others;
  for (const size_t other : stage_.Machines()) {
    if (other != node) others.push_back(cluster_.host(other).address());
  }
  const std::vector<std::string>& listed = options.join.empty() ? options.peers : options.join;
  if (std::ranges::find_first_of(listed, others) != listed.end()) return;
  options.peers.clear();
  options.join = std::move(others);
}

// One of its journal disks is swapped for an empty one.
Task<> Nemesis::LoseJournal() {
  const std::optional<size_t> victim = TakeVictim();
  if (!victim) co_return;
  End(*victim, SomeCrash());
  SimDisk& disk = cluster_.host(*victim).disk();
  const std::string journal = fmt::format("journal.{}", random_.Below(journal_disks_[*victim]));
  for (const auto& [path, bytes] : disk.Files()) {
    if (path.starts_with(journal)) CHECK(disk.Remove(path).ok());
  }
  (void)disk.SyncDirectory(journal);  // A machine that never started has none.
}

Task<> Nemesis::ReplaceMachine() {
  if (const std::optional<size_t> victim = TakeVictim()) {
    End(*victim, Crash::kPowerCut);
    stage_.retired.insert(*victim);
    lost_ids_.insert(ids_[*victim]);
    cluster_.options(NewMachine()).tags = cluster_.options(*victim).tags;
  }
  co_return;
}

Task<> Nemesis::DropLostMembers() {
  while (true) {
    co_await stage_.Nap(100ms, 3s);
    const std::vector<size_t> machines = stage_.Machines();
    const size_t asked = stage_.Pick(machines);
    if (cluster_.node(asked) == nullptr) continue;
    const catalog::CatalogPtr catalog = cluster_.node(asked)->catalog();
    for (const auto& [id, member] : catalog->members) {
      // A wiped node at its old address is for the cluster to recognise.
      const auto is_there = [&](size_t node) {
        return cluster_.host(node).address() == member.address;
      };
      if (lost_ids_.contains(id) && std::ranges::none_of(machines, is_there)) {
        // By its id, as the address may have passed to a sound node since this catalog.
        Operate(fmt::format("ALTER SYSTEM DROP NODE '{:016x}'", Raw(id)));
      }
    }
  }
}

Task<> Nemesis::AddMachine() {
  if (stage_.Machines().size() < kMostMachines) {
    cluster_.options(NewMachine()).observer = random_.Chance(0.3);
  }
  co_return;
}

// The machine is switched off once it has left the cluster.
Task<> Nemesis::Decommission() {
  const size_t node = SomeNode();
  size_t voters_left = 0;
  size_t tagged_left = 0;
  for (const size_t other : stage_.Machines()) {
    voters_left += other != node && !cluster_.options(other).observer;
    tagged_left += other != node && !cluster_.options(other).tags.empty();
  }
  if (decommissioning_ || voters_left < 3 || (confines_ && tagged_left < kLeastTagged) ||
      cluster_.node(node) == nullptr) {
    co_return;
  }
  const NodeId id = ids_[node];
  const catalog::CatalogPtr before = cluster_.node(node)->catalog();
  if (!before->members.contains(id)) co_return;
  decommissioning_ = true;
  const std::string command = fmt::format("DECOMMISSION NODE '{:016x}'", Raw(id));
  bool is_cancelled = false;
  if (co_await Send("ALTER SYSTEM " + command) && random_.Chance(0.4)) {
    co_await stage_.Nap(0ms, stage_.Pick({100ms, 1000ms}));
    is_cancelled = co_await Send("ALTER SYSTEM CANCEL " + command);
  }
  const auto knows_it_left = [&](size_t other) {
    if (cluster_.node(other) == nullptr) return false;
    const catalog::CatalogPtr catalog = cluster_.node(other)->catalog();
    return catalog->version > before->version && !catalog->members.contains(id);
  };
  while (std::ranges::none_of(stage_.Machines(), knows_it_left)) co_await stage_.Nap(100ms, 1s);
  decommissioning_ = false;
  if (ids_[node] != id || lost_ids_.contains(id)) co_return;
  if (is_cancelled) stage_.findings.Violate("n{} has left, though that was cancelled", node);
  End(node, Crash::kKill);
  stage_.retired.insert(node);
  stage_.findings.Count("decommission: completed");
}

Task<> Nemesis::TransferLeader() {
  co_return Operate(fmt::format("ALTER SYSTEM TRANSFER LEADER TO '{}'", SomeHost().address()));
}

// The node keeps its disk, and is given the others' present addresses to ask.
Task<> Nemesis::ChangeAddress() {
  const size_t node = SomeNode();
  if (cluster_.node(node) == nullptr || cluster_.node(node)->catalog()->members.empty()) co_return;
  // A node that is still joining may know of no address but this one, and be known to nobody.
  for (const size_t other : stage_.Machines()) {
    if (cluster_.node(other) != nullptr && cluster_.node(other)->catalog()->members.empty())
      co_return;
  }
  End(node, Crash::kKill);
  const std::string old_address = cluster_.host(node).address();
  const std::string address = fmt::format("n{}:{}", node, 7401 + addresses_used_++);
  cluster_.options(node).address = address;
  cluster_.host(node).SetAddress(address);
  for (const size_t other : stage_.Machines()) {
    std::ranges::replace(cluster_.options(other).peers, old_address, address);
    std::ranges::replace(cluster_.options(other).join, old_address, address);
  }
}

Task<> Nemesis::Confine() {
  is_confined_ = !is_confined_;
  co_return Operate(is_confined_ ? "ALTER DATABASE main SET tag = 'ssd'"
                                 : "ALTER DATABASE main RESET tag");
}

void Nemesis::Operate(std::string sql) { stage_.clients.Spawn(SendAndForget(std::move(sql))); }

Task<> Nemesis::SendAndForget(std::string sql) { co_await Send(std::move(sql)); }

Task<bool> Nemesis::Send(std::string sql) {
  const size_t node = stage_.SomeMachine();
  const Result<Answer> answer = co_await cluster_.Send(node, node::SqlRequest{sql});
  LogDebug("{} on n{}: {}", sql, node, answer.ok() ? "done" : answer.error().ToString());
  stage_.findings.Count(fmt::format("{}: {}", sql.substr(0, sql.find(" '")),
                                    answer.ok() ? "done" : answer.error().code().code()));
  co_return answer.ok();
}

}  // namespace colonnade::sim
