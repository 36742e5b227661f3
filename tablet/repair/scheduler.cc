#include "tablet/repair/scheduler.h"

#include <algorithm>

#include "catalog/leaving.h"
#include "catalog/settings.h"
#include "tablet/repair/alerts.h"
#include "tablet/repair/balancer.h"
#include "tablet/repair/checker.h"
#include "tablet/repair/placement.h"

namespace colonnade::tablet {
namespace {

using catalog::MoveReason;
using catalog::Tablet;

// Of each kind, so that one commit stays quick to apply.
constexpr size_t kMostChanges = 1000;

// After this many findings in a row have had no target, the queues are taken to be full.
constexpr size_t kMostMisses = 2000;

bool InBalanceWindow(const catalog::Catalog& catalog, int64_t wall_micros) {
  const auto now = std::chrono::microseconds(wall_micros) % 24h;
  const auto from = SettingDuration(catalog, catalog::setting::kBalanceFrom);
  const auto until = SettingDuration(catalog, catalog::setting::kBalanceUntil);
  return from <= until ? from <= now && now < until : from <= now || now < until;
}

// Nothing if there is no target for now.
std::optional<Move> Remedy(const catalog::Catalog& catalog, const Finding& finding,
                           Placer& placer) {
  const Tablet& tablet = *finding.tablet;
  if (finding.follows != nullptr) {
    placer.NoteMove(tablet, finding.follows->replicas);
    return Move{&tablet, finding.follows->replicas, finding.reason};
  }
  Move move{&tablet, tablet.replicas, finding.reason};
  std::erase_if(move.replicas, [&](NodeId replica) {
    return replica == finding.leaving || placer.Find(replica) == nullptr;
  });
  const size_t staying = move.replicas.size();
  const catalog::Table& table = *catalog.TableOf(tablet);
  const size_t copies = table.everywhere ? placer.CountCopies(table) : table.replicas;
  if (staying >= copies && staying > 0) {
    placer.NoteMove(tablet, move.replicas);
    return move;
  }
  const size_t wanted = finding.reason == MoveReason::kRepair ? copies : staying + 1;
  while (move.replicas.size() < wanted) {
    const Placer::Node* target = placer.PickTarget(tablet, move.replicas, Placer::Urgency::kInTurn);
    if (target == nullptr) break;
    move.replicas.push_back(target->id);
  }

  const Placer::Node* leaving = placer.Find(finding.leaving);
  if (move.replicas.size() == staying) {
    // A node that has left the cluster will never answer, and must not count toward the quorum.
    const bool drops_stranger = finding.leaving != NodeId{} && leaving == nullptr && staying > 0;
    if (!drops_stranger) return std::nullopt;
  } else if (finding.reason == MoveReason::kPlacement && leaving != nullptr &&
             placer.MayHold(table, *leaving)) {
    // It moves only for the sake of the zones, so the target must be in a new one.
    const std::span others(move.replicas.data(), staying);
    const Placer::Node& target = *placer.Find(move.replicas.back());
    if (placer.CountInZone(others, target.zone) > 0 || !placer.LeavesRoom(*leaving, target, tablet))
      return std::nullopt;
  }
  placer.NoteMove(tablet, move.replicas);
  return move;
}

// A drain that lost the nodes that it counted on would otherwise wait for ever, and silently.
void CancelImpossibleDrain(const catalog::Catalog& catalog, const ClusterView& view,
                           Schedule& schedule) {
  for (const auto& [node, since] : catalog.draining) {
    if (catalog::IsLeaving(catalog, node)) continue;
    const Status possible = CheckCanDrain(catalog, view, node);
    if (possible.ok()) continue;
    schedule.changes.emplace_back().mutable_set_draining()->set_node(Raw(node));
    schedule.changes.push_back(EventChange(
        "decommission_cancelled", catalog.members.at(node).address, possible.error().message()));
    return;
  }
}

}  // namespace

Schedule MakeSchedule(const catalog::Catalog& catalog, const ClusterView& view,
                      int64_t wall_micros) {
  Placer placer(catalog, view);
  const Checkup checkup = CheckTablets(catalog, placer);
  Schedule schedule{.degraded_tablets = checkup.degraded};

  for (const Tablet* tablet : checkup.caught_up) {
    if (schedule.changes.size() == kMostChanges) break;
    catalog::pb::FinishMove& finish = *schedule.changes.emplace_back().mutable_finish_move();
    finish.set_tablet(Raw(tablet->id));
    finish.set_epoch(tablet->epoch);
  }

  std::vector<Move> moves;
  size_t misses = 0;
  for (const Finding& finding : checkup.findings) {
    if (moves.size() == kMostChanges || misses == kMostMisses) break;
    std::optional<Move> move = Remedy(catalog, finding, placer);
    misses = move ? 0 : misses + 1;
    if (move) moves.push_back(std::move(*move));
  }
  // A node that has only just fallen silent may be back soon, and the picture with it.
  const bool all_known = std::ranges::all_of(
      placer.nodes(), [](const Placer::Node& node) { return node.alive || node.gone; });
  // Followers go where their leaders have gone in the next round, before any balancing.
  if (moves.empty() && all_known && InBalanceWindow(catalog, wall_micros)) {
    moves = PlanBalance(catalog, placer, kMostChanges);
  }
  for (const Move& move : moves)
    schedule.changes.push_back(MoveChange(*move.tablet, move.replicas, move.reason));

  if (schedule.changes.empty()) CancelImpossibleDrain(catalog, view, schedule);
  for (const Placer::Node& node : placer.nodes()) {
    if (node.draining && (!checkup.holds_any[node.place] || catalog::IsLeaving(catalog, node.id)))
      schedule.drained.push_back(node.id);
  }
  schedule.at_rest = schedule.changes.empty() && checkup.findings.empty() && checkup.moving == 0 &&
                     schedule.drained.empty();
  return schedule;
}

}  // namespace colonnade::tablet
