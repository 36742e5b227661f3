#include "node/cluster/control/monitor.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/log.h"
#include "node/cluster/control/control.pb.h"
#include "node/cluster/control/protocol.h"

namespace colonnade::node::control {
namespace {

constexpr Duration kPingInterval = 450ms;
constexpr Duration kPingTimeout = 1s;
constexpr Duration kNotableSkew = 5s;
// Longer than an election or a slow sync.
constexpr Duration kStuckAfter = 10s;

int64_t MicrosOf(Duration time) {
  return std::chrono::floor<std::chrono::microseconds>(time).count();
}

}  // namespace

Monitor::Monitor(Runtime runtime, Peers& peers, const Driver& driver,
                 const Checkpointer& checkpointer)
    : runtime_(runtime),
      peers_(peers),
      driver_(driver),
      checkpointer_(checkpointer),
      polled_at_(runtime.clock.Now()) {
  peers_.OnCall(Service::kPing, [this](NodeId, const Message&) { return AnswerPing(); });
}

void Monitor::Poll() {
  const Instant now = runtime_.clock.Now();
  // Time in which this node was itself paused or cut off says nothing about the others.
  const Duration watched = std::min(now - std::exchange(polled_at_, now), kPingTimeout);
  const bool is_connected = driver_.leader() != raft::kNobody;

  WatchSelf(watched);
  const Roster& roster = driver_.roster();
  std::erase_if(watches_, [&](const auto& watch) { return roster.Find(watch.first) == nullptr; });
  for (const Seat& seat : roster.seats) {
    if (seat.id() == driver_.self()) continue;
    Watch& watch = watches_[seat.id()];
    if (IsWorking(seat.id())) {
      watch.report.silent_for = {};
    } else if (is_connected) {
      watch.report.silent_for += watched;
    }
    if (now < watch.ping_at && watch.origin_micros) continue;
    watch.ping_at = now + kPingInterval;
    tasks_.Spawn(Ping(seat.id()));
  }
  FindMiddleClocks();
}

void Monitor::WatchSelf(Duration watched) {
  const raft::Core& core = driver_.core();
  const bool log_moves = std::exchange(durable_, core.durable()) != core.durable() ||
                         core.durable() == core.log().last().index;
  const bool is_hindered = !log_moves || driver_.leader() == raft::kNobody;
  hindered_for_ = is_hindered ? hindered_for_ + watched : Duration();
}

bool Monitor::is_stuck() const { return hindered_for_ >= kStuckAfter; }

bool Monitor::IsWorking(NodeId member) const {
  return peers_.IsAlive(member) && !ReportOn(member).is_stuck;
}

// Of two clocks in the middle, the earlier counts, as it makes nothing expire too soon.
void Monitor::FindMiddleClocks() {
  std::vector<int64_t> origins;
  for (const auto& [member, watch] : watches_) {
    if (watch.origin_micros) origins.push_back(*watch.origin_micros);
  }
  std::ranges::sort(origins);
  const size_t middle = origins.size() / 2;
  earliest_origin_ = middle == 0 ? std::nullopt : std::optional(origins[middle - 1]);
  latest_origin_ = origins.empty() ? std::nullopt : std::optional(origins[middle]);
}

int64_t Monitor::AgreedMicros() const {
  const int64_t own = runtime_.clock.WallMicros();
  const int64_t since_origin = MicrosOf(runtime_.clock.Now().time_since_epoch());
  const int64_t origin = own - since_origin;
  const int64_t median = std::min(std::max(origin, earliest_origin_.value_or(origin)),
                                  latest_origin_.value_or(origin));
  return std::abs(median - origin) < MicrosOf(kNotableSkew) ? own : median + since_origin;
}

MemberReport Monitor::ReportOn(NodeId member) const {
  const auto watch = watches_.find(member);
  return watch == watches_.end() ? MemberReport{} : watch->second.report;
}

Task<Result<Message>> Monitor::AnswerPing() {
  pb::Pong pong;
  pong.set_wall_micros(runtime_.clock.WallMicros());
  pong.set_is_stuck(is_stuck());
  pong.set_image_index(checkpointer_.digests().back().index);
  pong.set_image_hash(checkpointer_.digests().back().hash);
  co_return Pack(pong);
}

Task<> Monitor::Ping(NodeId member) {
  Clock& clock = runtime_.clock;
  const Instant sent_at = clock.Now();
  const Result<pb::Pong> pong = ParseAnswer<pb::Pong>(
      co_await peers_.Call(member, Service::kPing, Lane::kControl, {}, sent_at + kPingTimeout));
  const Duration round_trip = clock.Now() - sent_at;
  const auto watch = watches_.find(member);
  const Seat* seat = driver_.roster().Find(member);
  if (!pong.ok() || watch == watches_.end() || seat == nullptr) co_return;

  MemberReport& report = watch->second.report;
  CompareCatalog(*seat, report, {pong->image_index(), pong->image_hash()});
  // Trouble that this node shares says nothing about the other.
  report.is_stuck = pong->is_stuck() && !is_stuck() && driver_.leader() != raft::kNobody;
  if (round_trip > kPingTimeout) co_return;
  const bool is_first = !watch->second.origin_micros;
  watch->second.origin_micros =
      pong->wall_micros() - MicrosOf(sent_at.time_since_epoch() + round_trip / 2);
  if (is_first) FindMiddleClocks();
  const std::chrono::microseconds ahead(pong->wall_micros() - clock.WallMicros());
  CompareClock(*seat, report, ahead + round_trip / 2);
}

void Monitor::CompareClock(const Seat& seat, MemberReport& report, Duration skew) {
  if (std::chrono::abs(skew) >= kNotableSkew &&
      std::chrono::abs(skew - report.clock_skew) >= kNotableSkew) {
    LogWarning("the clock of {} is {} s {} this node's", seat.member.address,
               std::chrono::round<std::chrono::seconds>(std::chrono::abs(skew)).count(),
               skew > skew.zero() ? "ahead of" : "behind");
  }
  report.clock_skew = skew;
}

void Monitor::CompareCatalog(const Seat& seat, MemberReport& report, ImageDigest theirs) {
  const auto own = std::ranges::find(checkpointer_.digests(), theirs.index, &ImageDigest::index);
  if (theirs.index <= report.compared_at || own == checkpointer_.digests().end()) return;
  report.compared_at = theirs.index;
  report.catalog_differs = own->hash != theirs.hash;
  if (!report.catalog_differs) return;
  LogError("the catalog of {} differs from this node's at version {}", seat.member.address,
           theirs.index);
}

}  // namespace colonnade::node::control
