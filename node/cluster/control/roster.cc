#include "node/cluster/control/roster.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "catalog/convert.h"
#include "node/cluster/control/control.pb.h"

namespace colonnade::node::control {

bool operator==(const Seat& a, const Seat& b) {
  const auto fields = [](const Seat& seat) {
    const catalog::Member& member = seat.member;
    return std::tie(member.id, member.address, member.zone, member.tags, member.observer,
                    seat.moves, seat.feature_level);
  };
  return fields(a) == fields(b);
}

pb::Seat ToProto(const Seat& seat) {
  pb::Seat proto;
  *proto.mutable_member() = catalog::ToProto(seat.member);
  proto.set_moves(seat.moves);
  proto.set_feature_level(seat.feature_level);
  return proto;
}

Seat FromProto(const pb::Seat& proto) {
  return {catalog::FromProto(proto.member()), proto.moves(), proto.feature_level()};
}

Roster Roster::Of(const raft::Configuration& configuration) {
  pb::Roster proto;
  // Applying an entry cannot fail, and every node reads the same bytes alike.
  if (!proto.ParseFromString(configuration.context)) proto.Clear();
  Roster roster{.voters = configuration.voters,
                .removed = catalog::ToIds<NodeId>(proto.removed()),
                .feature_level = std::max(proto.feature_level(), 1U),
                .is_first = proto.is_first()};
  for (const pb::Seat& seat : proto.seats()) roster.seats.push_back(FromProto(seat));
  return roster;
}

raft::ConfigurationPtr Roster::ToConfiguration() const {
  raft::Configuration configuration{.voters = voters};
  pb::Roster proto;
  for (const Seat& seat : seats) {
    *proto.add_seats() = ToProto(seat);
    if (!IsVoter(seat.id())) configuration.learners.push_back(seat.id());
  }
  catalog::AddIds(removed, proto.mutable_removed());
  proto.set_feature_level(feature_level);
  proto.set_is_first(is_first);
  configuration.context = proto.SerializeAsString();
  return std::make_shared<const raft::Configuration>(std::move(configuration));
}

const Seat* Roster::Find(NodeId node) const {
  const auto seat = std::ranges::find(seats, node, &Seat::id);
  return seat == seats.end() ? nullptr : &*seat;
}

bool Roster::IsVoter(NodeId node) const { return std::ranges::count(voters, node) != 0; }

bool Roster::WasRemoved(NodeId node) const { return std::ranges::count(removed, node) != 0; }

void Roster::Put(Seat seat) {
  const auto old = std::ranges::find(seats, seat.id(), &Seat::id);
  if (old == seats.end()) {
    seats.push_back(std::move(seat));
  } else {
    *old = std::move(seat);
  }
}

void Roster::Remove(NodeId node) {
  std::erase_if(seats, [&](const Seat& seat) { return seat.id() == node; });
  std::erase(voters, node);
  if (removed.size() >= kMaxRemembered) removed.erase(removed.begin());
  removed.push_back(node);
}

}  // namespace colonnade::node::control
