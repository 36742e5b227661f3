#include "sql/optimizer/join_search.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>

namespace colonnade::sql::optimizer {
namespace {

constexpr size_t kMostForExactSearch = 11;
constexpr double kMostRows = 1e100;

// Costs for each row, in terms of one row of a join's output.
constexpr double kBuildCost = 3;
constexpr double kProbeCost = 0.5;
constexpr double kPairCost = 2;
constexpr double kSentByteCost = 0.2;
constexpr double kUsualCopies = 4;

bool Within(RelationSet part, RelationSet whole) { return (part & ~whole) == 0; }

}  // namespace

JoinSearch::JoinSearch(const JoinGraph& graph) : graph_(graph) {
  FindNeighbours();
  if (graph.relations.size() <= kMostForExactSearch) {
    SearchAll();
  } else {
    SearchGreedily();
  }
}

// Only neighbours are joined. Inner relations that nothing connects are made neighbours too.
void JoinSearch::FindNeighbours() {
  const size_t count = graph_.relations.size();
  std::vector<RelationSet> neighbours(count);
  std::vector<RelationSet> component(count);
  RelationSet inner = 0;
  for (size_t i = 0; i < count; ++i) {
    component[i] = Only(i);
    if (!graph_.relations[i].attached) inner |= Only(i);
  }
  const auto connect = [&](RelationSet set) {
    RelationSet merged = 0;
    for (size_t i = 0; i < count; ++i) {
      if ((set & Only(i)) != 0) neighbours[i] |= set;
      if ((set & inner & Only(i)) != 0) merged |= component[i];
    }
    for (size_t i = 0; i < count; ++i) {
      if ((merged & Only(i)) != 0) component[i] = merged;
    }
  };
  for (const JoinGraph::Equivalence& equivalence : graph_.equivalences) {
    RelationSet& set = equivalent_sets_.emplace_back();
    for (const auto& [relation, distinct] : equivalence) set |= Only(relation);
    connect(set);
  }
  for (const JoinGraph::Condition& condition : graph_.conditions) connect(condition.relations);
  for (size_t i = 0; i < count; ++i) {
    const bool attached = graph_.relations[i].attached;
    best_[Only(i)].neighbours = attached ? ~RelationSet{0} : neighbours[i] | ~component[i];
    best_[Only(i)].unmoved = Only(i);
    best_[Only(i)].row_bytes = graph_.relations[i].row_bytes;
  }
}

void JoinSearch::SearchAll() {
  const RelationSet end = Only(graph_.relations.size());
  std::vector<uint8_t> planned(end);
  for (RelationSet set = 1; set < end; ++set) {
    const RelationSet rest = set & (set - 1);
    for (RelationSet part = rest; part != 0; part = (part - 1) & rest) {
      if (planned[part] == 0 || planned[set ^ part] == 0) continue;
      const auto [left, right] = AsSides(set ^ part, part);
      if (CanJoin(left, right)) Consider(left, right);
    }
    planned[set] = best_.contains(set);
  }
}

void JoinSearch::SearchGreedily() {
  std::vector<RelationSet> trees;
  for (size_t i = 0; i < graph_.relations.size(); ++i) trees.push_back(Only(i));
  while (trees.size() > 1) {
    // Joins with a key come first, and among them the one that adds the fewest rows.
    std::pair best_rank(true, std::numeric_limits<double>::infinity());
    std::pair<RelationSet, RelationSet> chosen;
    for (const RelationSet left : trees) {
      for (const RelationSet right : trees) {
        if (left == right || (left > right && !IsAttached(right)) || !CanJoin(left, right))
          continue;
        const std::pair rank(!HasKey(left, right), Rows(left | right));
        if (rank >= best_rank) continue;
        best_rank = rank;
        chosen = {left, right};
      }
    }
    const auto [left, right] = AsSides(chosen.first, chosen.second);
    Consider(left, right);
    std::erase(trees, chosen.second);
    std::ranges::replace(trees, chosen.first, chosen.first | chosen.second);
  }
}

bool JoinSearch::IsAttached(RelationSet set) const {
  return std::has_single_bit(set) && graph_.relations[std::countr_zero(set)].attached;
}

// Not symmetric: a set with an attached relation in it is a neighbour of all others.
bool JoinSearch::CanJoin(RelationSet left, RelationSet right) const {
  if (IsAttached(left)) return false;
  if (IsAttached(right)) return Within(graph_.relations[std::countr_zero(right)].needs, left);
  return (best_.at(left).neighbours & right) != 0;
}

bool JoinSearch::HasKey(RelationSet left, RelationSet right) const {
  if (IsAttached(right)) return graph_.relations[std::countr_zero(right)].hashed;
  const auto spans = [&](RelationSet set) { return (set & left) != 0 && (set & right) != 0; };
  return std::ranges::any_of(equivalent_sets_, spans) ||
         std::ranges::any_of(graph_.conditions, [&](const JoinGraph::Condition& condition) {
           const RelationSet a = condition.key_side;
           const RelationSet b = condition.relations & ~a;
           return a != 0 &&
                  ((Within(a, left) && Within(b, right)) || (Within(a, right) && Within(b, left)));
         });
}

// The attached one goes to the right, or else the smaller.
std::pair<RelationSet, RelationSet> JoinSearch::AsSides(RelationSet a, RelationSet b) {
  if (IsAttached(a) || (!IsAttached(b) && Rows(a) < Rows(b))) return {b, a};
  return {a, b};
}

void JoinSearch::Consider(RelationSet left, RelationSet right) {
  const double small = std::min(Rows(left), Rows(right));
  const double large = std::max(Rows(left), Rows(right));
  const double work =
      HasKey(left, right) ? kBuildCost * small + kProbeCost * large : kPairCost * small * large;
  const Choice& a = best_.at(left);
  const Choice& b = best_.at(right);
  Choice choice = {a.cost + b.cost + work + Rows(left | right), right,
                   a.neighbours | (IsAttached(right) ? 0 : b.neighbours)};
  if (a.row_bytes > 0) AddExchange(left, right, choice);
  const auto [held, is_first] = best_.try_emplace(left | right, choice);
  if (!is_first && choice.cost < held->second.cost) held->second = choice;
}

// Unless the sides are co-located, the one with fewer bytes travels.
void JoinSearch::AddExchange(RelationSet left, RelationSet right, Choice& choice) {
  const Choice& a = best_.at(left);
  const Choice& b = best_.at(right);
  choice.row_bytes = a.row_bytes + b.row_bytes;
  choice.unmoved = a.unmoved | b.unmoved;
  const auto are_colocated = [&](RelationSet some, RelationSet others) {
    for (; some != 0; some &= some - 1) {
      if ((graph_.relations[std::countr_zero(some)].colocated & others) != 0) return true;
    }
    return false;
  };
  if (are_colocated(a.unmoved, b.unmoved)) return;
  // If its partner has moved away, a side must be copied to every node to meet it.
  const auto bytes = [&](RelationSet side, const Choice& made, RelationSet other) {
    return Rows(side) * made.row_bytes * (are_colocated(made.unmoved, other) ? kUsualCopies : 1);
  };
  const double left_bytes = bytes(left, a, right);
  const double right_bytes = bytes(right, b, left);
  choice.cost += kSentByteCost * std::min(left_bytes, right_bytes);
  choice.unmoved = left_bytes < right_bytes ? b.unmoved : a.unmoved;
}

double JoinSearch::Rows(RelationSet set) {
  if (IsAttached(set)) return graph_.relations[std::countr_zero(set)].rows;
  return std::max(RawRows(set), 1.0);
}

// Always by adding the last relation to the others, so that a set has one estimate however it is
// made.
double JoinSearch::RawRows(RelationSet set) {
  if (set == 0) return 1;
  if (const auto known = rows_.find(set); known != rows_.end()) return known->second;
  const size_t last = std::bit_width(set) - 1;
  const JoinGraph::Relation& relation = graph_.relations[last];
  const RelationSet others = set ^ Only(last);
  double rows =
      RawRows(others) *
      (relation.attached ? relation.fanout : relation.rows * KeySelectivity(last, others));
  for (const JoinGraph::Condition& condition : graph_.conditions) {
    if (Within(condition.relations, set) && !Within(condition.relations, others)) {
      rows *= condition.selectivity;
    }
  }
  return rows_[set] = std::min(rows, kMostRows);
}

double JoinSearch::KeySelectivity(size_t relation, RelationSet others) const {
  // Several columns that lead to one larger table are taken for one key of this one.
  std::map<size_t, double> values_by_partner;
  for (size_t i = 0; i < equivalent_sets_.size(); ++i) {
    const RelationSet partners = equivalent_sets_[i] & others;
    if ((equivalent_sets_[i] & Only(relation)) == 0 || partners == 0) continue;
    double own = 1;
    double theirs = kMostRows;
    for (const auto& [member, distinct] : graph_.equivalences[i]) {
      if (member == relation) own = distinct;
      if ((partners & Only(member)) != 0) theirs = std::min(theirs, distinct);
    }
    const double values = std::max(own, theirs);
    double& all = values_by_partner.try_emplace(std::countr_zero(partners), 1).first->second;
    all = std::min(all * values, std::max({all, values, graph_.relations[relation].source_rows}));
  }
  double selectivity = 1;
  for (const auto& [partner, values] : values_by_partner) selectivity /= values;
  return selectivity;
}

}  // namespace colonnade::sql::optimizer
