#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "node/cluster/control/peers.h"
#include "node/cluster/query/part_sink.h"
#include "node/cluster/request_context.h"
#include "sql/load/input/spool.h"

namespace colonnade::node {

// Lets nodes load files for each other. The worker pulls the bytes, and stages parts under ids of
// the coordinator's transaction. It never reports an error: the coordinator then loads the file
// itself, and whatever the worker staged is dropped with the transaction. Event loop only.
class FileService {
 public:
  struct Assignment {
    NodeId worker{};
    const sql::load::Spool& file;
    const sql::LoadOptions& options;
    const catalog::Catalog& catalog;
    ObjectId table{};
    const sql::Session& session;
    catalog::PartId first_part;  // Of kPartsOfOneWriter.
  };
  struct Loaded {
    sql::LoadSummary summary;
    StagedParts parts;
  };

  explicit FileService(Services& services);

  // Nothing if the worker fell silent or met a bad row, or once the request is stopped or
  // `unwanted` is set.
  Task<std::optional<Loaded>> Delegate(const RequestContext& request, Assignment assignment,
                                       const bool& unwanted);

 private:
  struct Offer;
  class Work;

  Task<Result<Message>> OnProgress(Message message);
  Task<> OnLoadFile(NodeId from, Message message);

  Services& services_;
  std::map<uint64_t, Offer*> offers_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
