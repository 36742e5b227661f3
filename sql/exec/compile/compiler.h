#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "sql/exec/exchange/key_filter.h"
#include "sql/exec/flow/output.h"
#include "sql/exec/flow/pipeline.h"
#include "sql/exec/rows/row_store.h"
#include "sql/exec/scan/filterable.h"
#include "sql/plan/plan.h"

namespace colonnade::sql::exec {

class Inbox;

using Profiles = std::map<const Plan*, Profile>;

// Turns an optimised plan into stages. The plan outlives them.
class Compiler {
 public:
  using Ctes = std::map<uint32_t, std::shared_ptr<RowStore>>;

  // With `profiles`, each operation counts its rows and its time there.
  Compiler(Environment& environment, Profiles* profiles)
      : environment_(environment), profiles_(profiles) {}

  // For a fragment: the CTEs that earlier ones made, and the inboxes by the fragment that sends.
  void Connect(Ctes ctes, std::span<const std::shared_ptr<Inbox>> inboxes) {
    ctes_ = std::move(ctes);
    inboxes_ = inboxes;
  }

  // Gives the sink through which the `outputs` of the plan will reach the target. Rows that fail
  // the filters may be left out.
  Result<std::shared_ptr<OutputSink>> Deliver(const Plan& plan, const Symbols& outputs,
                                              RowSink& target, const KeyFilters& filters = {});
  // The store is sealed once the stages have run.
  Result<std::shared_ptr<RowStore>> Store(const Plan& plan, const Symbols& symbols);
  Stages TakeStages() { return std::exchange(stages_, {}); }

 private:
  // Rows on their way: those of each feed in turn.
  struct Stream {
    std::vector<Feed> feeds;
    Symbols layout;
    // Columns that come straight from a table. Rows that a join above would drop for their value
    // may be dropped there already.
    struct Origin {
      std::weak_ptr<Filterable> source;
      Symbol symbol;
      bool may_be_padded = false;  // An outer join could put a NULL in the place of a dropped row.
    };
    using Origins = std::multimap<Symbol, Origin>;
    Origins origins;
  };
  class Recursion;

  // The stream has at least those of the symbols used `above` that the plan yields.
  Result<Stream> Compile(const Plan& plan, SymbolSet above);

  // In these, `needed` includes what the operation itself uses, and `above` does not.
  struct Node {
    const Plan& plan;
    const SymbolSet& above;
    const SymbolSet& needed;
  };
  Result<Stream> Compile(const op::Values& values, Node node);
  Result<Stream> Compile(const op::Scan& scan, Node node);
  Result<Stream> Compile(const op::SystemScan& scan, Node node);
  Result<Stream> Compile(const op::Receive& receive, Node node);
  Result<Stream> Compile(const op::Filter& filter, Node node);
  Result<Stream> Compile(const op::Project& project, Node node);
  Result<Stream> Compile(const op::Aggregate& aggregate, Node node);
  Result<Stream> Compile(const op::Sort& sort, Node node);
  Result<Stream> Compile(const op::Limit& limit, Node node);
  Result<Stream> Compile(const op::Join& join, Node node);
  Result<Stream> Compile(const op::Window& window, Node node);
  Result<Stream> Compile(const op::SetOperation& operation, Node node);
  Result<Stream> Compile(const op::With& with, Node node);
  Result<Stream> Compile(const op::Recursive& recursive, Node node);
  Result<Stream> Compile(const op::CteScan& scan, Node node);
  Result<Stream> Compile(const op::Expand& expand, Node node);
  Result<Stream> Compile(const op::Sample& sample, Node node);
  Result<Stream> Compile(const op::Check& check, Node node);

  Stream From(std::shared_ptr<Source> source, Symbols layout) const;
  void Append(Stream& stream, const OperatorFactory& make) const;
  // Leaves the stream with just these columns. Its layout is then for the caller to set.
  void Compute(Stream& stream, std::vector<ExprPtr> exprs) const;
  void Arrange(Stream& stream, const Symbols& symbols) const;
  void Drain(Stream stream, std::shared_ptr<Sink> sink);

  Result<Value> Evaluate(const ExprPtr& expr) const;
  Result<RowRange> RangeOf(const op::Limit& limit) const;

  Environment& environment_;
  Profiles* const profiles_;
  Profile* profile_ = nullptr;  // Of the operation in hand.
  Ctes ctes_;
  std::span<const std::shared_ptr<Inbox>> inboxes_;
  Stages stages_;
};

// Those of the layout that are wanted, in its order.
Symbols Among(const Symbols& layout, const SymbolSet& wanted);
std::vector<ExprPtr> ColumnsOf(const Symbols& symbols);
// Computed only for the rows that pass the filter, which may be null.
ExprPtr OnlyWhere(const ExprPtr& filter, ExprPtr expr);

// The columns that an operator wants computed for it.
struct Inputs {
  size_t Add(ExprPtr expr) {
    exprs.push_back(std::move(expr));
    return exprs.size() - 1;
  }
  size_t FindOrAdd(ExprPtr expr);
  std::vector<size_t> FindOrAdd(const Symbols& symbols);
  std::vector<Type> types() const;

  std::vector<ExprPtr> exprs;
  std::multimap<uint64_t, size_t> places_by_hash;  // Of the first so many.
};

}  // namespace colonnade::sql::exec
