#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "catalog/catalog.h"
#include "node/cluster/control/consensus.h"

namespace colonnade::node {

// Keeps readable the snapshots that outlive retired_part_grace. Their node tells the replicas which
// parts they list that are no longer current, and repeats that, so a dead node holds nothing.
class SnapshotHolds {
  struct Entry {
    catalog::CatalogPtr snapshot;
    Instant since;
  };

 public:
  // The hold lasts as long as this does, which may be longer than the node.
  class Held {
   public:
    Held() = default;
    Held(Held&& other) noexcept = default;
    Held& operator=(Held other) noexcept {
      std::swap(entries_, other.entries_);
      std::swap(entry_, other.entry_);
      return *this;
    }
    ~Held() {
      if (entries_ != nullptr) entries_->erase(entry_);
    }

   private:
    friend class SnapshotHolds;
    std::shared_ptr<std::list<Entry>> entries_;
    std::list<Entry>::iterator entry_;
  };

  SnapshotHolds(Runtime runtime, Consensus& consensus);

  Held Hold(catalog::CatalogPtr snapshot);

  // Whether some node's snapshot needs this node's copy.
  bool Keeps(TabletId tablet, const catalog::PartId& part) const;

 private:
  struct Lease {
    std::set<std::pair<TabletId, catalog::PartId>> parts;
    Instant until;
  };

  Task<> Run();
  Duration Interval() const;
  void OnKeep(NodeId from, const Message& message);

  Runtime runtime_;
  Consensus& consensus_;
  const std::shared_ptr<std::list<Entry>> entries_ = std::make_shared<std::list<Entry>>();
  std::map<NodeId, Lease> leases_;
  TaskScope tasks_;
};

}  // namespace colonnade::node
