#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "sql/distributed/planner.h"
#include "sql/plan/join_keys.h"

// The planner's insides.
namespace colonnade::sql::distributed {

// Where the rows of a plan are.
struct Spread {
  enum class Kind : uint8_t {
    kOne,    // All on the only one of `sites`.
    kAny,    // Each of `sites` can make all of them, and would make the same.
    kSplit,  // Each row on one of the workers.
  };

  static Spread One(Site site) { return {Kind::kOne, {site}}; }
  bool is_split() const { return kind == Kind::kSplit; }

  Kind kind = Kind::kOne;
  Sites sites;
  // If not empty, a row is on the owner of these columns' hash. The columns of a set are equal.
  std::vector<SymbolSet> keys;
  std::vector<exec::Routing::Range> owners;  // With a site for a receiver.
};

// The top of a fragment that is still growing.
struct Piece {
  Plan plan;
  Spread spread;
};

// Walks a plan from the bottom up, and ends a fragment wherever rows have to move.
class Cutter {
 public:
  Cutter(SymbolTable& symbols, const Layouts& layouts, const optimizer::Statistics& statistics,
         Placement placement, PlanningOptions options);

  DistributedPlan Cut(Plan plan, const Symbols& outputs);

 private:
  class JoinCutter;
  struct Cte {
    Symbols symbols;
    Spread spread;
  };

  // `above` has the symbols that later operations use, and `needed` the plan's own as well.
  Piece Cut(Plan plan, const SymbolSet& above);
  Piece CutScan(Plan plan, const SymbolSet& above, bool is_repeated = false);
  Piece CutCteScan(Plan plan);
  Piece CutWith(Plan plan, const SymbolSet& above);
  Piece CutUnion(Plan plan);
  Piece CutSort(Plan plan, Piece input, const SymbolSet& above);
  Piece CutLimit(Plan plan, Piece input, const SymbolSet& above);
  Piece CutWindow(Plan plan, Piece input, const SymbolSet& above);
  Piece CutAggregate(Plan plan, Piece input);
  Piece CutInTwoPhases(Plan plan, Piece input);
  Piece CutDistinctFirst(Plan plan, Piece input);
  Piece CutJoin(Plan plan, const SymbolSet& needed);
  // For a plan that cannot wait for an exchange, or runs many times: what it reads is brought to
  // the coordinator beforehand.
  void Localize(Plan& plan, std::set<uint32_t> own_ctes);

  // Each of these leaves at least the `needed` columns.
  Piece Gather(Piece piece, const SymbolSet& needed, Site site = kCoordinator,
               std::vector<SortKey> merge = {});
  Piece Broadcast(Piece piece, const SymbolSet& needed);
  // Without owners, the workers get equal shares.
  Piece Shuffle(Piece piece, const SymbolSet& needed, const std::vector<ExprPtr>& keys,
                exec::Routing routing = {});
  Plan Send(Piece piece, const SymbolSet& needed, Fragment fragment);
  void Keep(uint32_t cte, Piece piece, Symbols symbols);

  static void Pin(Spread& spread);
  // Puts the plan's operation on top of the piece.
  static Piece Above(Plan plan, Piece input);
  // Has the piece compute each expression that is not a column, and puts that column in its place.
  void MakeColumns(Piece& piece, const std::vector<ExprPtr*>& exprs);
  // Whether rows that agree in the expressions are on one site.
  static bool AreTogether(const Spread& spread, const std::vector<ExprPtr>& exprs);
  Spread SplitAnyhow() const { return {Spread::Kind::kSplit, placement_.workers}; }
  bool is_forced() const { return options_.splitting == Splitting::kForced; }

  SymbolTable& symbols_;
  const Layouts& layouts_;
  const optimizer::Statistics& statistics_;
  Placement placement_;
  const PlanningOptions options_;
  Sites all_sites_;
  Fragments fragments_;
  std::map<uint32_t, Cte> ctes_;
  uint32_t next_cte_ = 0;
  std::map<Symbol, std::vector<uint64_t>> hot_;  // The hashes of columns' most common values.
};

// The column whose hash the expression has, if any.
std::optional<Symbol> HashedColumnOf(const Expr& expr);
// About what the plan's `needed` columns take on the network.
double BytesOf(const Plan& plan, const SymbolSet& needed);
// Those and the ones that the operation uses.
SymbolSet WithSymbolsOf(const Operation& operation, SymbolSet symbols);

}  // namespace colonnade::sql::distributed
