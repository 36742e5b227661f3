#include "node/cluster/control/state.h"

#include <vector>

#include "base/log.h"
#include "catalog/apply.h"
#include "catalog/edit.pb.h"
#include "node/cluster/control/protocol.h"
#include "node/cluster/control/roster.h"

namespace colonnade::node::control {

void State::Apply(const raft::Entry& entry) {
  const Version index = entry.position.index;
  CHECK(index == version() + 1);
  snapshot.position = entry.position;
  if (entry.configuration) {
    snapshot.configuration = entry.configuration;
    const Roster roster = Roster::Of(*entry.configuration);
    std::vector<catalog::Member> members;
    for (const Seat& seat : roster.seats) members.push_back(seat.member);
    catalog::ApplyMembers(catalog, index, members, roster.feature_level);
    return;
  }
  catalog::pb::Edit edit;
  if (!edit.ParseFromArray(entry.command.data(), static_cast<int>(entry.command.size()))) {
    LogWarning("the edit at index {} does not parse, and counts as an empty one", index);
    edit.Clear();
  }
  catalog::Apply(catalog, index, edit);
}

Status State::CheckSupported() const {
  if (catalog.feature_level <= kFeatureLevel) return Ok();
  return Error(sqlstate::kFeatureNotSupported,
               "the cluster uses feature level {}, and this release supports up to {}",
               catalog.feature_level, kFeatureLevel)
      .WithHint("run a later release");
}

}  // namespace colonnade::node::control
