#include "node/cluster/control/monitor.h"

#include <algorithm>

#include "base/log.h"
#include "node/cluster/control/control.pb.h"
#include "node/cluster/control/protocol.h"

namespace colonnade::node::control {
namespace {

constexpr Duration kPingInterval = 450ms;
constexpr Duration kPingTimeout = 1s;
constexpr Duration kNotableSkew = 5s;

}  // namespace

Monitor::Monitor(Runtime runtime, Peers& peers, const Driver& driver,
                 const Checkpointer& checkpointer)
    : runtime_(runtime),
      peers_(peers),
      driver_(driver),
      checkpointer_(checkpointer),
      polled_at_(runtime.clock.Now()) {
  peers_.OnCall(kPing, [this](NodeId, const Message&) { return AnswerPing(); });
}

void Monitor::Poll() {
  const Instant now = runtime_.clock.Now();
  // Time in which this node was itself paused or cut off says nothing about the others.
  const Duration watched = std::min(now - std::exchange(polled_at_, now), kPingTimeout);
  const bool is_connected = driver_.leader() != raft::kNobody;

  const Roster& roster = driver_.roster();
  std::erase_if(watches_, [&](const auto& watch) { return roster.Find(watch.first) == nullptr; });
  for (const Seat& seat : roster.seats) {
    if (seat.id() == driver_.self()) continue;
    Watch& watch = watches_[seat.id()];
    if (peers_.IsAlive(seat.id())) {
      watch.report.silent_for = {};
    } else if (is_connected) {
      watch.report.silent_for += watched;
    }
    if (now < watch.ping_at) continue;
    watch.ping_at = now + kPingInterval;
    tasks_.Spawn(Ping(seat.id()));
  }
}

MemberReport Monitor::ReportOn(NodeId member) const {
  const auto watch = watches_.find(member);
  return watch == watches_.end() ? MemberReport{} : watch->second.report;
}

Task<Result<Message>> Monitor::AnswerPing() {
  pb::Pong pong;
  pong.set_wall_micros(runtime_.clock.WallMicros());
  pong.set_image_index(checkpointer_.digests().back().index);
  pong.set_image_hash(checkpointer_.digests().back().hash);
  co_return Pack(pong);
}

Task<> Monitor::Ping(NodeId member) {
  Clock& clock = runtime_.clock;
  const Instant sent_at = clock.Now();
  const Result<pb::Pong> pong = ParseAnswer<pb::Pong>(
      co_await peers_.Call(member, kPing, Lane::kControl, {}, sent_at + kPingTimeout));
  const Duration round_trip = clock.Now() - sent_at;
  const auto watch = watches_.find(member);
  const Seat* seat = driver_.roster().Find(member);
  if (!pong.ok() || watch == watches_.end() || seat == nullptr) co_return;

  MemberReport& report = watch->second.report;
  CompareCatalog(*seat, report, {pong->image_index(), pong->image_hash()});
  if (round_trip > kPingTimeout) co_return;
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
