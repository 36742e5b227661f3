#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "tablet/repair/cluster_view.h"
#include "tablet/repair/colocation.h"

namespace colonnade::tablet {

// Knows where replicas may go and how full each member is, and follows the moves that one plan
// makes. The catalog and the view outlive it.
class Placer {
 public:
  struct Node {
    bool is_whole(const catalog::Tablet& tablet) const;
    // Whether it holds all that was written before the tablet's replicas last changed.
    bool has_caught_up(const catalog::Tablet& tablet) const;

    NodeId id{};
    const catalog::Member* member = nullptr;
    const NodeReport* report = nullptr;
    size_t place = 0;  // In nodes().
    size_t zone = 0;
    bool alive = false;
    bool gone = false;  // Silent for replace_dead_after.
    bool draining = false;
    uint64_t load = 0;
    // Of the moves under way that it has yet to catch up with.
    uint64_t arriving_tablets = 0;
    uint64_t arriving_load = 0;
  };
  enum class Urgency : uint8_t {
    kInTurn,  // The target must have room in its queue of clones.
    kAtOnce,
    kAnywhere,  // At once, and beyond the table's ensemble if need be.
  };

  // A tablet's bytes, and something for being there at all.
  static uint64_t LoadOf(const catalog::Tablet& tablet);

  // The nodes' loads count the tablets from `first` on.
  Placer(const catalog::Catalog& catalog, const ClusterView& view, TabletId first = {});

  std::span<const Node> nodes() const { return nodes_; }
  const Node* Find(NodeId id) const;  // Null unless it is a member.
  const Colocation& colocation() const {
    return colocation_ ? *colocation_ : colocation_.emplace(catalog_);
  }
  // Whether a tablet may follow another onto these nodes now.
  bool MayFollow(const catalog::Tablet& tablet, std::span<const NodeId> replicas);

  // By the database's tag, the table's ensemble, and who is leaving.
  bool MayHold(const catalog::Table& table, const Node& node);
  size_t CountThatMayHold(const catalog::Table& table);
  size_t CountCopies(const catalog::Table& table);  // That each of its tablets should have.
  size_t CountInZone(std::span<const NodeId> replicas, size_t zone) const;
  bool HasRoom(const Node& node, const catalog::Tablet& tablet, Urgency urgency) const;
  // Whether the node's disk can take no more of a replica that it has.
  bool IsFull(const Node& node, const catalog::Tablet& tablet) const;
  // For a move that is not needed: it must not fill the target, or the tablet would only go back.
  bool LeavesRoom(const Node& source, const Node& target, const catalog::Tablet& tablet) const;

  // The best living node to join `others` as a replica: in the least used zone, and then one that
  // has the data already, or the emptiest.
  const Node* PickTarget(const catalog::Tablet& tablet, std::span<const NodeId> others,
                         Urgency urgency);
  // The replicas for each tablet of a new table, striped evenly. Empty if no node may hold it.
  std::vector<std::vector<NodeId>> Stripe(const catalog::Table& table, size_t tablets);

  void NoteMove(const catalog::Tablet& tablet, std::span<const NodeId> replicas);

 private:
  const std::vector<bool>& Allowed(const catalog::Table& table);
  bool HasTag(const catalog::Table& table, const Node& node) const;

  const catalog::Catalog& catalog_;
  const uint64_t clone_concurrency_;
  mutable std::optional<Colocation> colocation_;  // Made at its first use.
  std::vector<Node> nodes_;                       // By id.
  std::map<std::pair<ObjectId, size_t>, std::vector<bool>> allowed_;
};

}  // namespace colonnade::tablet
