#include "tablet/repair/balancer.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "catalog/replication.h"

namespace colonnade::tablet {
namespace {

using catalog::Tablet;
using Node = Placer::Node;

constexpr uint64_t kNearlyEmptyBytes = uint64_t{64} << 10;

// Two nodes are even if they differ by less than this share of the mean.
constexpr double kTolerance = 0.08;

// A move must be this much smaller than the difference, or growth could soon send it back.
constexpr double kLargestShare = 0.75;

// Evens out one kind of tablet.
class Balancer {
 public:
  Balancer(const catalog::Catalog& catalog, Placer& placer, bool by_bytes)
      : catalog_(catalog), placer_(placer), by_bytes_(by_bytes) {
    std::vector<Holder> by_place(placer.nodes().size());
    for (const auto& [id, tablet] : catalog.tablets) {
      if (placer.colocation().leaders().contains(id) ||
          (placer.colocation().BytesWith(*tablet) >= kNearlyEmptyBytes) != by_bytes) {
        continue;
      }
      for (const NodeId replica : tablet->replicas) {
        const Node* node = placer.Find(replica);
        if (node == nullptr) continue;
        by_place[node->place].weight += WeightOf(*tablet);
        if (tablet->move == catalog::MoveReason::kNone)
          by_place[node->place].movable.push_back(tablet.get());
      }
    }
    for (const Node& node : placer.nodes()) {
      if (!node.alive || node.draining || node.report == nullptr) continue;
      by_place[node.place].node = &node;
      mean_ += by_place[node.place].weight;
      holders_.push_back(std::move(by_place[node.place]));
    }
    if (!holders_.empty()) mean_ /= static_cast<double>(holders_.size());
  }

  void Plan(std::vector<Move>& moves, size_t most_moves) {
    while (moves.size() < most_moves) {
      std::ranges::stable_sort(holders_, {}, &Holder::weight);
      const auto target = std::ranges::find(holders_, false, &Holder::finished);
      if (target == holders_.end()) return;
      target->finished = !MoveOneTo(*target, moves);
    }
  }

 private:
  struct Holder {
    const Node* node = nullptr;
    double weight = 0;
    std::vector<const Tablet*> movable;
    bool finished = false;  // It can take no more in this plan.
  };

  double WeightOf(const Tablet& tablet) const {
    return by_bytes_ ? static_cast<double>(placer_.colocation().BytesWith(tablet)) : 1;
  }

  bool MoveOneTo(Holder& target, std::vector<Move>& moves) {
    for (auto source = holders_.rbegin(); source != holders_.rend(); ++source) {
      if (source->weight - target.weight <= kTolerance * mean_) return false;
      const Tablet* tablet = Choose(*source, target);
      if (tablet == nullptr || !placer_.LeavesRoom(*source->node, *target.node, *tablet)) continue;
      if (!placer_.HasRoom(*target.node, *tablet, Placer::Urgency::kInTurn)) {
        waiting_ = true;
        return false;
      }
      Move move{tablet, tablet->replicas, catalog::MoveReason::kBalance};
      std::ranges::replace(move.replicas, source->node->id, target.node->id);
      placer_.NoteMove(*tablet, move.replicas);
      source->weight -= WeightOf(*tablet);
      target.weight += WeightOf(*tablet);
      moved_.insert(tablet->id);
      moves.push_back(std::move(move));
      return true;
    }
    return false;
  }

  // The tablet that brings one of the two closest to the mean.
  const Tablet* Choose(const Holder& source, const Holder& target) {
    const double difference = source.weight - target.weight;
    double ideal = std::min(source.weight - mean_, mean_ - target.weight);
    // What a waiting node will take must not go to a fuller one meanwhile, only to move again.
    if (ideal <= 0 && waiting_) return nullptr;
    if (ideal <= 0) ideal = difference / 2;

    const Tablet* best = nullptr;
    for (const Tablet* tablet : source.movable) {
      const double weight = WeightOf(*tablet);
      const bool closer =
          best == nullptr || std::abs(weight - ideal) < std::abs(WeightOf(*best) - ideal);
      if (closer && weight <= kLargestShare * difference &&
          CanMove(*tablet, *source.node, *target.node)) {
        best = tablet;
      }
    }
    return best;
  }

  bool CanMove(const Tablet& tablet, const Node& source, const Node& target) {
    const bool keeps_spread =
        source.zone == target.zone || placer_.CountInZone(tablet.replicas, target.zone) <
                                          placer_.CountInZone(tablet.replicas, source.zone);
    const auto is_whole = [&](NodeId replica) {
      const Node* node = placer_.Find(replica);
      return node != nullptr && node->is_whole(tablet);
    };
    return keeps_spread && !catalog::IsReplica(tablet, target.id) && !moved_.contains(tablet.id) &&
           placer_.MayHold(*catalog_.TableOf(tablet), target) &&
           std::ranges::all_of(tablet.replicas, is_whole);
  }

  const catalog::Catalog& catalog_;
  Placer& placer_;
  const bool by_bytes_;
  std::vector<Holder> holders_;
  double mean_ = 0;
  bool waiting_ = false;  // Some node wants more and has no room in its queue.
  std::set<TabletId> moved_;
};

}  // namespace

std::vector<Move> PlanBalance(const catalog::Catalog& catalog, Placer& placer, size_t most_moves) {
  std::vector<Move> moves;
  for (const bool by_bytes : {true, false})
    Balancer(catalog, placer, by_bytes).Plan(moves, most_moves);
  return moves;
}

}  // namespace colonnade::tablet
