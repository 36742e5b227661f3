#include <algorithm>
#include <map>
#include <set>

#include "base/overloaded.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::optimizer {
namespace {

template <typename T>
void KeepFlagged(std::vector<T>& items, const std::vector<bool>& flags) {
  std::vector<T> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (flags[i]) kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
}

void NarrowCteScans(Plan& plan, uint32_t cte, const std::vector<bool>& kept) {
  if (auto* scan = plan.as<op::CteScan>(); scan && scan->cte == cte)
    KeepFlagged(scan->symbols, kept);
  for (Plan& input : plan.inputs) NarrowCteScans(input, cte, kept);
}

// Every use of a symbol is above its definition, so one set serves the whole walk from the top.
class Pruner {
 public:
  explicit Pruner(const Symbols& outputs) : used_(outputs.begin(), outputs.end()) {}

  void Prune(Plan& plan) {
    while (IsUnusedSubquery(plan)) ReplaceByInput(plan);
    if (auto* with = plan.as<op::With>()) {
      read_[with->cte].resize(with->symbols.size());
      Prune(plan.inputs[1]);
      if (!scanned_.contains(with->cte)) return ReplaceByInput(plan, 1);
      NarrowCteScans(plan.inputs[1], with->cte, read_[with->cte]);
      KeepFlagged(with->symbols, read_[with->cte]);
      used_.insert(with->symbols.begin(), with->symbols.end());
      return Prune(plan.inputs[0]);
    }
    if (!plan.as<op::Scan>()) DropUnused(plan.operation);
    ForEachExpr(plan.operation, [&](const ExprPtr& expr) { CollectSymbols(*expr, used_); });
    ForEachInputSymbol(plan.operation, [&](Symbol symbol) { used_.insert(symbol); });
    if (auto* scan = plan.as<op::Scan>()) {
      const std::vector<bool> used = AreUsed(scan->symbols);
      KeepFlagged(scan->columns, used);
      KeepFlagged(scan->symbols, used);
    }
    for (Plan& input : plan.inputs) Prune(input);
    if ((plan.as<op::Project>() && plan.as<op::Project>()->columns.empty()) ||
        (plan.as<op::Window>() && plan.as<op::Window>()->calls.empty())) {
      ReplaceByInput(plan);
    }
  }

 private:
  // Single and mark joins yield each left row once, so they matter only for the columns they add.
  bool IsUnusedSubquery(const Plan& plan) const {
    const auto* join = plan.as<op::Join>();
    if (join == nullptr) return false;
    if (join->kind == op::JoinKind::kMark) return !used_.contains(*join->mark);
    return join->kind == op::JoinKind::kSingle &&
           std::ranges::none_of(OutputsOf(plan.inputs[1]),
                                [&](Symbol symbol) { return used_.contains(symbol); });
  }

  std::vector<bool> AreUsed(const Symbols& symbols) const {
    std::vector<bool> used;
    for (const Symbol symbol : symbols) used.push_back(used_.contains(symbol));
    return used;
  }

  void DropUnused(Operation& operation) {
    const auto unused = [&](const auto& item) { return !used_.contains(item.symbol); };
    std::visit(Overloaded{
                   [&](op::Project& project) { std::erase_if(project.columns, unused); },
                   [&](op::Aggregate& aggregate) { std::erase_if(aggregate.calls, unused); },
                   [&](op::Window& window) { std::erase_if(window.calls, unused); },
                   [&](op::SetOperation& all) {
                     const std::vector<bool> used = AreUsed(all.symbols);
                     KeepFlagged(all.symbols, used);
                     for (Symbols& symbols : all.input_symbols) KeepFlagged(symbols, used);
                   },
                   [&](op::CteScan& scan) {
                     scanned_.insert(scan.cte);
                     std::vector<bool>& read = read_[scan.cte];
                     for (size_t i = 0; i < read.size(); ++i) {
                       if (used_.contains(scan.symbols[i])) read[i] = true;
                     }
                   },
                   [](auto&) {},
               },
               operation);
  }

  SymbolSet used_;
  std::set<uint32_t> scanned_;
  std::map<uint32_t, std::vector<bool>> read_;  // The columns of each With that some scan needs.
};

}  // namespace

void PruneColumns(Query& query) { Pruner(query.outputs).Prune(query.plan); }

}  // namespace colonnade::sql::optimizer
