#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace colonnade::sql::optimizer {

using RelationSet = uint64_t;
inline constexpr size_t kMostRelationsAtOnce = 64;
constexpr RelationSet Only(size_t relation) { return RelationSet{1} << relation; }

// A tree of joins as numbers. Inner relations come first, by falling size of their tables.
struct JoinGraph {
  struct Relation {
    double rows = 1;
    double source_rows = 1;
    // The right input of an outer, semi, anti, mark or single join is attached: it can only be
    // joined by itself, to a set with all that its condition needs.
    bool attached = false;
    RelationSet needs = 0;
    double fanout = 1;
    bool hashed = true;
    RelationSet colocated = 0;  // Those that it joins with no exchange, while neither has moved.
    double row_bytes = 0;       // Zero where the network does not count.
  };
  // Columns of inner relations that are all equal: by relation, their numbers of distinct values.
  using Equivalence = std::vector<std::pair<size_t, double>>;
  struct Condition {
    RelationSet relations = 0;
    double selectivity = 1;
    RelationSet key_side = 0;  // If it is an equality, what one side uses.
  };

  std::vector<Relation> relations;
  std::vector<Equivalence> equivalences;
  std::vector<Condition> conditions;
};

// The cheapest order by dynamic programming, or a greedy one where that would take too long.
class JoinSearch {
 public:
  explicit JoinSearch(const JoinGraph& graph);

  double Rows(RelationSet set);
  // For a set of several in the chosen tree: its right input, which is the attached or smaller one.
  RelationSet RightOf(RelationSet set) const { return best_.at(set).right; }

 private:
  struct Choice {
    double cost = 0;
    RelationSet right = 0;
    RelationSet neighbours = 0;
    RelationSet unmoved = 0;  // Those whose rows are still on the nodes that read them.
    double row_bytes = 0;
  };

  void FindNeighbours();
  void SearchAll();
  void SearchGreedily();
  bool IsAttached(RelationSet set) const;
  bool CanJoin(RelationSet left, RelationSet right) const;
  bool HasKey(RelationSet left, RelationSet right) const;
  std::pair<RelationSet, RelationSet> AsSides(RelationSet a, RelationSet b);
  void Consider(RelationSet left, RelationSet right);
  void AddExchange(RelationSet left, RelationSet right, Choice& choice);
  double RawRows(RelationSet set);
  double KeySelectivity(size_t relation, RelationSet others) const;

  const JoinGraph& graph_;
  std::vector<RelationSet> equivalent_sets_;
  std::unordered_map<RelationSet, Choice> best_;
  std::unordered_map<RelationSet, double> rows_;
};

}  // namespace colonnade::sql::optimizer
