#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "node/cluster/control/peers.h"
#include "node/cluster/services.h"

namespace colonnade::node {

// The leader's care for tables: it splits their tablets as they grow, and drops the partitions
// whose retention has passed. Each is an ordinary transaction, so the next leader needs nothing
// from it. Every node also drops what its own sessions leave behind.
class TableKeeper {
 public:
  explicit TableKeeper(Services& services);

  // A split would fail a load that is under way, so it waits while anyone holds one of these.
  using Load = std::shared_ptr<const ObjectId>;
  Load NoteLoad(ObjectId table);

  // A name for a session's temporary schema, which is dropped soon after the name is let go.
  std::shared_ptr<const std::string> NameTemporarySchema();

 private:
  struct Setback {
    Instant retry_at{};
    Duration pause{};
  };

  bool leads() const;
  Task<> SplitTablets();
  Task<Status> Split(catalog::CatalogPtr catalog, ObjectId table);
  Task<> DropExpiredPartitions();
  Task<Status> DropExpired(catalog::CatalogPtr catalog, ObjectId table);
  Task<> DropAbandonedSchemas();
  bool IsAbandoned(const std::string& schema, const catalog::Catalog& catalog) const;
  Task<Result<Message>> ListLoads();
  Task<bool> AwaitLoads(std::vector<ObjectId> tables);

  Services& services_;
  std::map<ObjectId, std::weak_ptr<const ObjectId>> loads_;
  std::map<std::string, std::weak_ptr<const std::string>> temporary_schemas_;
  std::map<ObjectId, Setback> setbacks_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
