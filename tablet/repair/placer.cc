#include "tablet/repair/placer.h"

#include <algorithm>
#include <tuple>

#include "base/random.h"
#include "catalog/leaving.h"
#include "catalog/replication.h"
#include "catalog/settings.h"

namespace colonnade::tablet {
namespace {

using catalog::Table;
using catalog::Tablet;

constexpr uint64_t kLoadOfBeing = uint64_t{64} << 10;

// Small tablets may queue beyond clone_concurrency, up to this much load.
constexpr uint64_t kQueuedLoad = uint64_t{64} << 20;

// What a target must have left after it has taken a tablet.
constexpr uint64_t kSpareBytes = uint64_t{8} << 20;

const Gap* GapOf(const NodeReport* report, TabletId tablet) {
  if (report == nullptr) return nullptr;
  const auto gap = report->gaps.find(tablet);
  return gap == report->gaps.end() ? nullptr : &gap->second;
}

bool Contains(std::span<const NodeId> nodes, NodeId node) {
  return std::ranges::count(nodes, node) > 0;
}

}  // namespace

bool Placer::Node::is_whole(const Tablet& tablet) const {
  return alive && GapOf(report, tablet.id) == nullptr;
}

bool Placer::Node::has_caught_up(const Tablet& tablet) const {
  if (!alive || report == nullptr || report->version < tablet.moved_at) return false;
  const Gap* gap = GapOf(report, tablet.id);
  return gap == nullptr || gap->oldest > tablet.moved_at;
}

uint64_t Placer::LoadOf(const Tablet& tablet) { return tablet.bytes + kLoadOfBeing; }

Placer::Placer(const catalog::Catalog& catalog, const ClusterView& view, TabletId first)
    : catalog_(catalog),
      clone_concurrency_(SettingNumber(catalog, catalog::setting::kCloneConcurrency)) {
  const Duration gone_after = SettingDuration(catalog, catalog::setting::kReplaceDeadAfter);
  std::map<std::string_view, size_t> zones;
  for (const auto& [id, member] : catalog.members) {
    Node node{.id = id,
              .member = &member,
              .place = nodes_.size(),
              .zone = zones.emplace(member.zone, zones.size()).first->second,
              .draining = catalog.draining.contains(id)};
    if (const auto state = view.find(id); state != view.end()) {
      node.alive = state->second.alive;
      node.gone = !node.alive && state->second.silent_for >= gone_after;
      if (state->second.report) node.report = &*state->second.report;
    }
    nodes_.push_back(node);
  }
  for (auto next = catalog.tablets.LowerBound(first); next != catalog.tablets.end(); ++next) {
    const auto& [id, tablet] = *next;
    for (const NodeId replica : tablet->replicas) {
      const Node* found = Find(replica);
      if (found == nullptr) continue;
      Node& node = nodes_[found->place];
      node.load += LoadOf(*tablet);
      if (tablet->move == catalog::MoveReason::kNone || node.has_caught_up(*tablet)) continue;
      // A clone that cannot go on must not keep others waiting.
      if (const Gap* gap = GapOf(node.report, id); gap != nullptr && gap->stuck) continue;
      ++node.arriving_tablets;
      node.arriving_load += LoadOf(*tablet);
    }
  }
}

const Placer::Node* Placer::Find(NodeId id) const {
  const auto found = std::ranges::lower_bound(nodes_, id, {}, &Node::id);
  return found != nodes_.end() && found->id == id ? &*found : nullptr;
}

bool Placer::HasTag(const Table& table, const Node& node) const {
  const catalog::Object* schema = catalog_.FindEvenDropped(table.schema);
  const catalog::Object* database = schema ? catalog_.FindEvenDropped(schema->parent) : nullptr;
  if (database == nullptr) return true;
  const std::string& tag = database->tag;
  return tag.empty() || std::ranges::count(node.member->tags, tag) > 0;
}

const std::vector<bool>& Placer::Allowed(const Table& table) {
  // The earlier definitions of a table share its id, and may have ensembles of other sizes.
  const auto [entry, is_new] = allowed_.try_emplace({table.id, table.ensemble}, nodes_.size());
  if (!is_new) return entry->second;

  // An ensemble is the nodes that hash highest with the table, taken from the zones in turn. That
  // needs no record, and a change of members disturbs it as little as can be.
  struct Candidate {
    size_t turn;
    uint64_t hash;
    const Node* node;
  };
  const ObjectId seed = table.colocation == ObjectId{} ? table.id : table.colocation;
  std::vector<Candidate> candidates;
  for (const Node& node : nodes_) {
    if (node.draining || node.gone || !HasTag(table, node)) continue;
    candidates.push_back({0, Random(Random(Raw(seed)).Next() ^ Raw(node.id)).Next(), &node});
  }
  if (table.ensemble != 0 && table.ensemble < candidates.size()) {
    std::ranges::sort(candidates, {}, &Candidate::hash);
    std::map<size_t, size_t> turns;
    for (Candidate& candidate : candidates) candidate.turn = turns[candidate.node->zone]++;
    std::ranges::stable_sort(candidates, {}, &Candidate::turn);
    candidates.resize(table.ensemble);
  }
  for (const Candidate& candidate : candidates) entry->second[candidate.node->place] = true;
  return entry->second;
}

bool Placer::MayHold(const Table& table, const Node& node) { return Allowed(table)[node.place]; }

bool Placer::MayFollow(const Tablet& tablet, std::span<const NodeId> replicas) {
  return std::ranges::all_of(replicas, [&](NodeId replica) {
    const Node* node = Find(replica);
    return node != nullptr && node->alive && MayHold(*catalog_.TableOf(tablet), *node) &&
           (catalog::MustKeep(tablet, replica) || HasRoom(*node, tablet, Urgency::kAtOnce));
  });
}

size_t Placer::CountThatMayHold(const Table& table) {
  return std::ranges::count(Allowed(table), true);
}

size_t Placer::CountCopies(const Table& table) {
  const size_t possible = CountThatMayHold(table);
  return table.everywhere ? possible : std::min<size_t>(table.replicas, possible);
}

size_t Placer::CountInZone(std::span<const NodeId> replicas, size_t zone) const {
  return std::ranges::count_if(replicas, [&](NodeId replica) {
    const Node* node = Find(replica);
    return node != nullptr && node->zone == zone;
  });
}

bool Placer::HasRoom(const Node& node, const Tablet& tablet, Urgency urgency) const {
  const uint64_t load = node.arriving_load + LoadOf(tablet);
  if (!node.alive || (node.report != nullptr && node.report->free_bytes < load + kSpareBytes))
    return false;
  return urgency != Urgency::kInTurn || node.arriving_tablets < clone_concurrency_ ||
         load <= kQueuedLoad;
}

bool Placer::IsFull(const Node& node, const Tablet& tablet) const {
  if (!node.alive || node.report == nullptr) return false;
  if (node.report->free_bytes < kSpareBytes) return true;
  const Gap* gap = GapOf(node.report, tablet.id);
  return gap != nullptr && gap->stuck && !HasRoom(node, tablet, Urgency::kAtOnce);
}

bool Placer::LeavesRoom(const Node& source, const Node& target, const Tablet& tablet) const {
  if (source.report == nullptr || target.report == nullptr) return true;
  const uint64_t margin =
      std::min(SettingNumber(catalog_, catalog::setting::kLowSpace), source.report->free_bytes / 2);
  return target.report->free_bytes >= target.arriving_load + LoadOf(tablet) + margin;
}

const Placer::Node* Placer::PickTarget(const Tablet& tablet, std::span<const NodeId> others,
                                       Urgency urgency) {
  const Table& table = *catalog_.TableOf(tablet);
  const std::vector<bool>& allowed = Allowed(table);
  std::vector<size_t> in_zone(nodes_.size());
  for (const NodeId other : others) {
    if (const Node* node = Find(other)) ++in_zone[node->zone];
  }
  const auto drawbacks = [&](const Node& node) {
    return std::tuple(!allowed[node.place], in_zone[node.zone], !HasRoom(node, tablet, urgency),
                      !catalog::MustKeep(tablet, node.id), node.load);
  };
  const Node* best = nullptr;
  for (const Node& node : nodes_) {
    const bool may = allowed[node.place] || (urgency == Urgency::kAnywhere && HasTag(table, node) &&
                                             !catalog::IsLeaving(catalog_, node.id));
    if (!may || Contains(others, node.id) || !HasRoom(node, tablet, Urgency::kAtOnce)) continue;
    if (best == nullptr || drawbacks(node) < drawbacks(*best)) best = &node;
  }
  // Waiting for the right zone beats moving the replica twice.
  return best != nullptr && HasRoom(*best, tablet, urgency) ? best : nullptr;
}

std::vector<std::vector<NodeId>> Placer::Stripe(const Table& table, size_t tablets) {
  const std::vector<bool>& allowed = Allowed(table);
  const size_t copies = CountCopies(table);
  if (copies == 0) return {};
  std::vector<size_t> held(nodes_.size());
  std::vector<size_t> led(nodes_.size());
  std::vector<std::vector<NodeId>> stripes(tablets);
  for (std::vector<NodeId>& replicas : stripes) {
    const auto drawbacks = [&](const Node& node) {
      return std::tuple(!allowed[node.place] || Contains(replicas, node.id), !node.alive,
                        CountInZone(replicas, node.zone), held[node.place], node.load);
    };
    while (replicas.size() < copies) {
      const Node& best = *std::ranges::min_element(nodes_, {}, drawbacks);
      replicas.push_back(best.id);
      ++held[best.place];
    }
    // The first replica flushes and merges, so that duty goes round too.
    const auto times_first = [&](NodeId replica) { return led[Find(replica)->place]; };
    std::ranges::rotate(replicas, std::ranges::min_element(replicas, {}, times_first));
    ++led[Find(replicas[0])->place];
  }
  return stripes;
}

void Placer::NoteMove(const Tablet& tablet, std::span<const NodeId> replicas) {
  for (const NodeId before : tablet.replicas) {
    const Node* node = Find(before);
    if (node != nullptr && !Contains(replicas, before)) nodes_[node->place].load -= LoadOf(tablet);
  }
  for (const NodeId after : replicas) {
    if (catalog::IsReplica(tablet, after)) continue;
    Node& node = nodes_[Find(after)->place];
    node.load += LoadOf(tablet);
    node.arriving_load += LoadOf(tablet);
    ++node.arriving_tablets;
  }
}

}  // namespace colonnade::tablet
