#include "node/cluster/query/calls.h"

#include <algorithm>

#include "base/async/signal.h"
#include "base/vector/hash.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/control/protocol.h"
#include "node/cluster/query/query.pb.h"
#include "node/release.h"
#include "sql/distributed/plan_codec.h"

namespace colonnade::node {

QueryFailure QueryFailure::FromProto(const pb::QueryFailure& proto) {
  return {Error(SqlState(proto.code()), "{}", proto.message())
              .WithDetail(proto.detail())
              .WithHint(proto.hint()),
          NodeId{proto.suspect()}, proto.is_damage()};
}

void QueryFailure::ToProto(pb::QueryFailure& proto) const {
  proto.set_code(std::string(error.code().code()));
  proto.set_message(error.message());
  proto.set_detail(error.detail());
  proto.set_hint(error.hint());
  proto.set_suspect(Raw(suspect));
  proto.set_is_damage(is_damage);
}

Task<Result<Message>> CallUntilLost(Services& services, NodeId node, Service service, Lane lane,
                                    Message request, const std::atomic<bool>* unwanted) {
  constexpr Duration kFirstWait = 3 * kQueryPollTime;
  constexpr Duration kLongestSilence = 12s;
  constexpr Duration kPause = 20ms;
  Clock& clock = services.runtime.clock;
  Peers& peers = services.consensus.peers();
  const Instant start = clock.Now();
  for (;;) {
    // Each wait is as long as those before it together, for a link that is only slow.
    const Instant deadline = clock.Now() + std::max(kFirstWait, clock.Now() - start);
    Result<Message> answer = co_await peers.Call(node, service, lane, request, deadline);
    if (answer.ok() || answer.error().code() != sqlstate::kUnavailable || !peers.IsAlive(node) ||
        clock.Now() >= start + kLongestSilence || (unwanted != nullptr && *unwanted)) {
      co_return answer;
    }
    co_await Sleep(clock, kPause);
  }
}

uint64_t WorkFormat() {
  return CombineHashes(HashString(kRelease), sql::distributed::PlanFormat());
}

QueryFailure LossOf(const Services& services, NodeId node) {
  const catalog::Member* member = services.consensus.catalog()->members.Find(node);
  return {Error(sqlstate::kUnavailable, "node {} was lost while it ran a part of the query",
                member == nullptr ? control::Hex(node) : member->address)
              .WithHint("send the request again"),
          node};
}

}  // namespace colonnade::node
