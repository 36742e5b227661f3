#include "test/raft/simulation.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/callback.h"
#include "test/raft/group.h"

namespace colonnade::raft {
namespace {

constexpr size_t kMostMembers = 7;
constexpr int64_t kElectionTimeout = 100;  // All times are in milliseconds.
constexpr int64_t kFaultsEnd = 30 * kElectionTimeout;
constexpr int64_t kRecoveryLimit = 200 * kElectionTimeout;

// Each seed turns on its own mixture, as a fault that is always on hides those behind it.
struct Weather {
  explicit Weather(Random& random) {
    const auto perhaps = [&](double most) {
      return random.Chance(0.5) ? most * random.Fraction() : 0;
    };
    loss = perhaps(0.2);
    duplication = perhaps(0.1);
    straggling = perhaps(0.1);
    slow_sync = perhaps(0.1);
    ambush = random.Chance(0.3) ? 0.95 : perhaps(0.7);
    images = perhaps(0.15);
    changes = perhaps(1);
    transfers = perhaps(0.03);
    damage = random.Chance(0.3) ? 0.5 : 0;
    fault_interval = random.Between(kElectionTimeout / 2, 5 * kElectionTimeout);
  }

  double loss, duplication, straggling, slow_sync;
  double ambush;  // That a leader is struck just after it is elected, or changes the members.
  double images, changes, transfers, damage;
  int64_t fault_interval;
};

Options ChooseOptions(Random& random) {
  const auto one_of = [&](size_t tight, size_t ample) {
    return random.Chance(0.5) ? tight : ample;
  };
  return {.heartbeat = Millis(kElectionTimeout / 4),
          .election_timeout = Millis(kElectionTimeout),
          .first_retry = Millis(5),
          .stall_timeout = Millis(kElectionTimeout),
          .max_append_bytes = one_of(1, 2000),
          .max_in_flight_appends = one_of(random.Between(1, 3), 64),
          .max_in_flight_bytes = one_of(500, 100'000),
          .max_backlog_bytes = one_of(1500, 100'000),
          .cache_bytes = one_of(0, 3000)};
}

Configuration ChooseFounders(Random& random, size_t size, size_t least_voters) {
  Configuration first;
  const size_t voters = random.Between(least_voters, std::min<size_t>(size, 5));
  for (uint64_t id = 1; id <= size; ++id) {
    if (id <= voters) {
      first.voters.push_back(NodeId{id});
    } else if (random.Chance(0.5)) {
      first.learners.push_back(NodeId{id});
    }
  }
  return first;
}

class Simulation {
 public:
  Simulation(uint64_t seed, Counters& counters)
      : random_(seed),
        counters_(counters),
        weather_(random_),
        // Where a majority is everybody, one damaged log rightly stops all elections.
        least_voters_(weather_.damage > 0 ? 3 : 1),
        size_(std::max<size_t>(least_voters_, random_.Chance(0.1)
                                                  ? random_.Between(1, 2)
                                                  : random_.Between(3, kMostMembers))),
        options_(ChooseOptions(random_)),
        group_(options_, size_, ChooseFounders(random_, size_, least_voters_), random_.Next()) {}

  Verdict Run() {
    for (Member& member : group_.members()) Tick(member);
    ActAsClient();
    After(weather_.fault_interval, [this] { CauseFault(); });
    RunUntil(kFaultsEnd, [] { return false; });
    const bool recovered = Recover();

    counters_["elections"] += group_.elections();
    counters_["entries committed"] += group_.committed().size();
    for (Member& member : group_.members()) counters_["archive reads"] += member.archive_reads();
    if (group_.violation().empty() && !recovered)
      return {"no recovery: " + Describe(), fingerprint_};
    return {group_.violation(), fingerprint_};
  }

 private:
  struct Event {
    bool operator<(const Event& other) const {
      return std::pair(time, order) > std::pair(other.time, other.order);
    }
    int64_t time;
    uint64_t order;
    Job job;
  };
  struct Machine {
    uint64_t run = 0;  // Counts crashes.
    int64_t ticked_at = 0;
    int64_t paused_until = 0;
    bool syncing = false;
    bool stepping = false;
    bool fetching = false;
    Term led = 0;
    std::array<bool, kMostMembers + 1> cut_from{};
  };

  Machine& MachineOf(const Member& member) { return machines_[Raw(member.id())]; }
  Member& AnyMember() { return group_.members()[random_.Below(size_)]; }
  bool Chance(double probability) { return faulty_ && random_.Chance(probability); }
  void Count(std::string_view path, bool reached = true) {
    if (reached) ++counters_[path];
  }

  Member* Leader() {
    Member* leader = nullptr;
    for (Member& member : group_.members()) {
      if (!member.is_up() || !member.core().is_leader()) continue;
      if (leader == nullptr || member.core().term() > leader->core().term()) leader = &member;
    }
    return leader;
  }

  void After(int64_t delay, Job job) {
    events_.push_back({now_ + delay, next_order_++, std::move(job)});
    std::push_heap(events_.begin(), events_.end());
  }

  // Runs in the member's present process, once that is not paused.
  template <typename Action>
  void On(Member& member, int64_t delay, Action action) {
    After(delay,
          [this, &member, run = MachineOf(member).run, action = std::move(action)]() mutable {
            const Machine& machine = MachineOf(member);
            if (machine.run != run || !member.is_up()) return;
            if (now_ < machine.paused_until)
              return On(member, machine.paused_until - now_, std::move(action));
            action();
          });
  }

  template <typename Condition>
  bool RunUntil(int64_t limit, Condition condition) {
    while (now_ < limit && group_.violation().empty()) {
      if (condition()) return true;
      std::pop_heap(events_.begin(), events_.end());
      const Event event = std::move(events_.back());
      events_.pop_back();
      now_ = event.time;
      event.job();
    }
    return false;
  }

  void Tick(Member& member) {
    const int64_t elapsed = now_ - std::exchange(MachineOf(member).ticked_at, now_);
    member.core().Tick(std::min(Millis(elapsed), 2 * options_.heartbeat));
    Step(member);
    On(member, std::max<int64_t>(1, member.core().time_to_tick().count()),
       [this, &member] { Tick(member); });
  }

  // Sometimes later, so that several events share one batch of effects.
  void StepSoon(Member& member) {
    if (!Chance(0.2)) return Step(member);
    if (std::exchange(MachineOf(member).stepping, true)) return;
    On(member, random_.Below(2), [this, &member] {
      MachineOf(member).stepping = false;
      Step(member);
    });
  }

  void Step(Member& member) {
    const Index waiting_reads = member.reads.size();
    Effects effects = group_.Step(member);
    Machine& machine = MachineOf(member);
    const Core& core = member.core();
    fingerprint_ = Random(fingerprint_ ^ now_ ^ (core.commit() << 20) ^ (core.term() << 40)).Next();
    reads_served_ += waiting_reads - member.reads.size();

    for (Message& message : effects.to_send) Send(std::move(message));
    if (member.has_unsynced() && !std::exchange(machine.syncing, true)) {
      On(member, random_.Below(Chance(weather_.slow_sync) ? 3 * kElectionTimeout : 4),
         [this, &member] {
           MachineOf(member).syncing = false;
           member.Sync();
           StepSoon(member);
         });
    }
    if (effects.needs_snapshot && core.leader() != kNobody &&
        !std::exchange(machine.fetching, true)) {
      On(member, random_.Below(kElectionTimeout),
         [this, &member, source = core.leader()] { FetchImage(member, group_[source]); });
    }
    if (core.is_leader() && std::exchange(machine.led, core.term()) != core.term()) {
      Ambush(member);
      if (Chance(weather_.changes)) On(member, 0, [this, &member] { ChangeMembers(member); });
    }
  }

  void FetchImage(Member& member, const Member& source) {
    MachineOf(member).fetching = false;
    Count(member.Install(source.image()) ? "snapshots installed" : "snapshots not needed");
    StepSoon(member);
  }

  void Send(Message message) {
    Count("loss bounds", std::holds_alternative<LossBound>(message.body));
    Count("take-overs", std::holds_alternative<TakeOver>(message.body));
    if (Chance(weather_.loss)) return;
    if (Chance(weather_.duplication)) Send(message);
    const int64_t delay = random_.Below(Chance(weather_.straggling) ? 4 * kElectionTimeout : 3);
    After(delay, [this, message = std::move(message)]() mutable { Deliver(std::move(message)); });
  }

  void Deliver(Message message) {
    Member& member = group_[message.to];
    const Machine& machine = MachineOf(member);
    if (!member.is_up() || machine.cut_from[Raw(message.from)]) return;
    if (now_ < machine.paused_until) {
      return On(member, 0,
                [this, message = std::move(message)]() mutable { Deliver(std::move(message)); });
    }
    Core& core = member.core();
    const LogPosition last = core.log().last();
    const Index configuration_index = core.log().configuration_index();
    const auto* request = std::get_if<VoteRequest>(&message.body);
    Count("votes withheld after damage", request != nullptr && request->last >= last &&
                                             request->last < member.durable_ballot().vote_floor);
    core.Receive(std::move(message));
    Count("tails overwritten", !core.log().Contains(last));
    Count("configurations undone", core.log().configuration_index() < configuration_index);
    StepSoon(member);
  }

  void ActAsClient() {
    if (!faulty_) return;
    After(random_.Below(14), [this] { ActAsClient(); });
    Member* leader = Leader();
    Member& member = leader != nullptr && random_.Chance(0.3) ? *leader : AnyMember();
    if (!member.is_up() || now_ < MachineOf(member).paused_until) return;
    if (random_.Chance(0.4)) {
      group_.RequestRead(member);
    } else {
      const bool taken = member.core().Propose(Buffer::Copy(std::to_string(next_order_)));
      Count("proposals held off by a leader", !taken && member.core().is_leader());
    }
    if (Chance(weather_.images)) member.TakeImage();
    if (Chance(weather_.changes / 8)) ChangeMembers(member);
    if (Chance(weather_.transfers)) (void)member.core().TransferLeadership(AnyMember().id());
    StepSoon(member);
  }

  void ChangeMembers(Member& leader) {
    Configuration next = leader.core().configuration();
    const NodeId node = AnyMember().id();
    if (node == leader.id() || !leader.core().is_leader()) return;
    const bool was_voter = std::erase(next.voters, node) != 0;
    std::erase(next.learners, node);
    if (!was_voter && random_.Chance(0.7)) {
      next.voters.push_back(node);
    } else if (random_.Chance(0.7)) {
      next.learners.push_back(node);
    }
    if (next.voters.size() < least_voters_) return;
    if (!leader.core().Reconfigure(std::make_shared<const Configuration>(next)).ok()) return;
    Count("changes of members");
    Step(leader);
    if (random_.Chance(0.3)) Ambush(leader);
  }

  // Its first messages reach only some, and then the others are quick to replace it.
  void Ambush(Member& leader) {
    if (!Chance(weather_.ambush)) return;
    for (Machine& machine : machines_) machine.cut_from[Raw(leader.id())] = random_.Chance(0.5);
    On(leader, random_.Below(15), [this, &leader] {
      if (!faulty_) return;
      Heal();
      ReportUnreachable(leader);
      if (random_.Chance(0.5)) return Crash(leader);
      Isolate(leader);
      After(random_.Below(kElectionTimeout), [this] { Heal(); });
    });
  }

  void Crash(Member& member) {
    if (!member.is_up()) return;
    Count("crashes");
    member.Crash();
    Machine& machine = MachineOf(member);
    machine = {.run = machine.run + 1, .cut_from = machine.cut_from};
    if (Chance(weather_.damage) && std::ranges::none_of(group_.members(), MayOwe)) {
      member.LoseEntries(random_.Between(1, 30), random_.Chance(0.7));
      Count("logs damaged");
    }
    if (random_.Chance(0.5)) ReportUnreachable(member);
    After(random_.Below(random_.Chance(0.6) ? 30 : 5 * kElectionTimeout), [this, &member] {
      member.Start();
      MachineOf(member).ticked_at = now_;
      Tick(member);
    });
  }

  // One log is damaged at a time: until its gap is filled by committed entries, it may reopen.
  static bool MayOwe(const Member& member) {
    return member.applied().position < member.durable_ballot().vote_floor || member.owes_entries();
  }

  void ReportUnreachable(const Member& lost) {
    for (Member& member : group_.members()) {
      On(member, random_.Below(3), [this, &member, id = lost.id()] {
        member.core().OnUnreachable(id);
        member.core().Tick({});
        StepSoon(member);
      });
    }
  }

  void Isolate(const Member& member) {
    MachineOf(member).cut_from.fill(true);
    for (Machine& machine : machines_) machine.cut_from[Raw(member.id())] = true;
  }

  void Partition() {
    const uint64_t sides = random_.Next();
    const bool is_ragged = random_.Chance(0.4);  // Some links only, and each one way.
    for (size_t to = 1; to <= size_; ++to) {
      for (size_t from = 1; from <= size_; ++from) {
        machines_[to].cut_from[from] =
            is_ragged ? random_.Chance(0.3) : ((sides >> to ^ sides >> from) & 1) != 0;
      }
    }
  }

  void Heal() {
    for (Machine& machine : machines_) machine.cut_from.fill(false);
  }

  void CauseFault() {
    if (!faulty_) return;
    After(random_.Below(2 * weather_.fault_interval), [this] { CauseFault(); });
    Member* leader = Leader();
    Member& victim = leader != nullptr && random_.Chance(0.5) ? *leader : AnyMember();
    const uint64_t kind = random_.Below(20);
    if (kind < 5) return Crash(victim);
    if (kind < 7) return Isolate(victim);
    if (kind < 10) return Partition();
    if (kind < 11) return ReportUnreachable(victim);
    if (kind < 17) return Heal();
    if (kind < 19) {
      MachineOf(victim).paused_until = now_ + random_.Between(0, 4 * kElectionTimeout);
      return;
    }
    for (Member& member : group_.members()) Crash(member);
  }

  // Every member must apply an entry that is newer than the faults, and serve a read.
  bool Recover() {
    faulty_ = false;
    Heal();
    const int64_t limit = now_ + kRecoveryLimit;
    RunUntil(limit, [&] { return std::ranges::all_of(group_.members(), &Member::is_up); });
    if (!group_.violation().empty()) return false;
    for (Member& member : group_.members()) {
      if (member.reads.empty()) group_.RequestRead(member);
    }
    const Index before = group_.committed().size();
    ProposeNowAndThen();
    const bool recovered = RunUntil(limit, [&] {
      Member* leader = Leader();
      return leader != nullptr && std::ranges::all_of(group_.members(), [&](Member& member) {
               return !leader->core().configuration().Contains(member.id()) ||
                      (member.applied().position.index > before && member.reads.empty() &&
                       !member.core().is_repairing());
             });
    });
    counters_["reads served"] += reads_served_;
    return recovered;
  }

  void ProposeNowAndThen() {
    After(kElectionTimeout / 2, [this] { ProposeNowAndThen(); });
    if (Member* leader = Leader()) leader->core().Propose(Buffer::Copy("calm"));
  }

  std::string Describe() {
    std::string text;
    for (Member& member : group_.members()) {
      const Core& core = member.core();
      const LogPosition floor = member.durable_ballot().vote_floor;
      text +=
          fmt::format("\n  node {}: term {}, leader {}, last {}.{}, commit {}, floor {}.{}, voters",
                      Raw(member.id()), core.term(), Raw(core.leader()), core.log().last().term,
                      core.log().last().index, core.commit(), floor.term, floor.index);
      for (const NodeId voter : core.configuration().voters) text += fmt::format(" {}", Raw(voter));
    }
    return text;
  }

  Random random_;
  Counters& counters_;
  const Weather weather_;
  const size_t least_voters_;
  const size_t size_;
  const Options options_;
  Group group_;
  std::array<Machine, kMostMembers + 1> machines_;
  std::vector<Event> events_;  // A heap.
  int64_t now_ = 0;
  uint64_t next_order_ = 0;
  bool faulty_ = true;
  uint64_t reads_served_ = 0;
  uint64_t fingerprint_ = 0;
};

}  // namespace

Verdict Simulate(uint64_t seed, Counters& counters) { return Simulation(seed, counters).Run(); }

}  // namespace colonnade::raft
