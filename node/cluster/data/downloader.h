#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/async/task.h"
#include "base/buffer.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/patience.h"
#include "tablet/store/part_store.h"

namespace colonnade::node {

// Gets the bytes of parts from whichever nodes have them, checked against the manifest, and serves
// other nodes' downloads. No one source need have them all, and a slow one is raced by the next.
class Downloader {
 public:
  using Parts = std::span<const catalog::Part* const>;

  Downloader(Runtime runtime, Consensus& consensus, tablet::PartStore& store);

  // The parts fit one message. `found` gets an entry for each, empty for those not found, in which
  // case the error is kUnavailable if a node that may hold one does not answer, kDataCorrupted if
  // none has a good copy, and kSerializationFailure if the catalog no longer lists it.
  Task<Status> Download(const catalog::Tablet& tablet, Parts parts, std::vector<Buffer>& found,
                        Patience patience);

 private:
  struct Race;

  std::vector<NodeId> Sources(const catalog::Tablet& tablet, Parts parts);
  Task<> AskInTurn(std::shared_ptr<Race> race, std::vector<NodeId> sources, Patience patience);
  Task<> Enter(std::shared_ptr<Race> race, NodeId source, Instant deadline);
  Task<Status> Ask(Race& race, NodeId source, Instant deadline);
  // `all_answered_at` is the catalog that the sources were taken from, or null if one was silent.
  Task<Error> ExplainAbsence(TabletId tablet, const catalog::Part& part,
                             catalog::CatalogPtr all_answered_at, Patience patience);
  Task<Result<Message>> Serve(Message request);

  Runtime runtime_;
  Consensus& consensus_;
  tablet::PartStore& store_;
  uint64_t downloads_ = 0;
  double races_allowed_;
  std::map<NodeId, Instant> slow_until_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
