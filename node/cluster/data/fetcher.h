#pragma once

#include <span>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"
#include "node/cluster/data/patience.h"
#include "tablet/store/part_store.h"
#include "tablet/table_snapshot.h"

namespace colonnade::node {

// Gives this node the parts that a manifest lists, fetching those that it lacks from whoever has
// them, and serves other nodes' fetches. Catching up, replacing a damaged file, filling a new
// replica and reading on a node that is no replica are all this one act.
//
// Errors: kUnavailable if a node that may hold a part does not answer, kDataCorrupted if none has a
// good copy, and kSerializationFailure if the manifest is so old that its parts are gone.
class Fetcher {
 public:
  using Parts = std::span<const catalog::Part* const>;

  Fetcher(Runtime runtime, Consensus& consensus, tablet::PartStore& store);

  Task<Result<tablet::TableSnapshot>> OpenTable(const catalog::Catalog& catalog, ObjectId table,
                                                Patience patience);
  Task<Result<std::vector<tablet::OpenPart>>> OpenParts(const catalog::Tablet& tablet, Parts parts,
                                                        Patience patience);
  // Makes the parts durable here. It stores all that it can before it reports an error.
  Task<Status> Restore(const catalog::Tablet& tablet, Parts parts);

 private:
  struct Unstored {
    const catalog::Part* part;
    Buffer bytes;
    Error reason;
  };

  // Fetches and stores the parts. If one cannot be stored, `unstored` gets its bytes.
  Task<Status> Fetch(const catalog::Tablet& tablet, Parts parts, Patience patience,
                     std::vector<Unstored>& unstored);
  // These two fill the empty places of `found`, which has one for each part.
  Task<Status> Download(const catalog::Tablet& tablet, Parts parts, std::vector<Buffer>& found,
                        Patience patience);
  Task<Status> Ask(NodeId source, TabletId tablet, Parts parts, std::vector<Buffer>& found,
                   Patience patience);
  Task<Error> ExplainAbsence(TabletId tablet, const catalog::Part& part, bool all_answered,
                             Patience patience);
  std::vector<NodeId> Sources(const catalog::Tablet& tablet, Parts parts) const;
  Task<Result<Message>> Serve(Message request);

  Runtime runtime_;
  Consensus& consensus_;
  tablet::PartStore& store_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
