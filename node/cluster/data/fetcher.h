#pragma once

#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/data/downloader.h"
#include "node/cluster/data/patience.h"
#include "tablet/store/part_store.h"
#include "tablet/table_snapshot.h"

namespace colonnade::node {

// Gives this node the parts that a manifest lists, downloading and storing those that it lacks.
// Catching up, replacing a damaged file, filling a new replica and reading on a node that is no
// replica are all this one act. Its errors are the Downloader's.
class Fetcher {
 public:
  using Parts = Downloader::Parts;

  // At least one.
  static Parts FirstForOneMessage(Parts parts);

  Fetcher(Runtime runtime, tablet::PartStore& store, Downloader& downloader)
      : runtime_(runtime), store_(store), downloader_(downloader) {}

  Task<Result<std::vector<tablet::OpenPart>>> OpenParts(const catalog::Tablet& tablet, Parts parts,
                                                        Patience patience);
  // Makes the parts durable here.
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

  Runtime runtime_;
  tablet::PartStore& store_;
  Downloader& downloader_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
