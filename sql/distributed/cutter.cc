#include "sql/distributed/cutter.h"

#include <algorithm>
#include <limits>

#include "base/types/type_name.h"
#include "sql/distributed/portability.h"
#include "sql/exec/compile/compiler.h"
#include "sql/function/resolve.h"
#include "sql/optimizer/estimator.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::distributed {
namespace {

using Kind = Spread::Kind;
using Routing = exec::Routing;

// Only the sites that run it need to be sent the rows.
bool IsShortList(const op::Values& values) {
  constexpr size_t kMostBytes = size_t{64} << 10;
  return values.ready.EstimateBytes() + 32 * values.rows.size() * values.symbols.size() <
         kMostBytes;
}

Plan LimitedTo(Plan plan, uint64_t count) {
  const double rows = plan.estimated_rows;
  plan = MakePlan(op::Limit{MakeConstant(Value::Bigint(static_cast<int64_t>(count)))},
                  std::move(plan));
  plan.estimated_rows = std::min<double>(rows, count);
  return plan;
}

}  // namespace

std::optional<Symbol> HashedColumnOf(const Expr& expr) {
  if (expr.is(Expr::Kind::kColumn)) return expr.symbol;
  if (!expr.is(Expr::Kind::kCall) || expr.function->function->name != "cast") return std::nullopt;
  const Type from = expr.arguments[0]->type;
  const auto is_text = [](Type type) {
    return type.is(TypeId::kText) || type.is(TypeId::kVarchar);
  };
  const bool keeps_hash = (IsInteger(from) && IsInteger(expr.type)) ||
                          (is_text(from) && is_text(expr.type) && IsRelabeling(from, expr.type));
  return keeps_hash ? HashedColumnOf(*expr.arguments[0]) : std::nullopt;
}

double BytesOf(const Plan& plan, const SymbolSet& needed) {
  return plan.estimated_rows * optimizer::RowBytesOf(exec::Among(OutputsOf(plan), needed));
}

SymbolSet WithSymbolsOf(const Operation& operation, SymbolSet symbols) {
  ForEachExpr(operation, [&](const ExprPtr& expr) { CollectSymbols(*expr, symbols); });
  ForEachInputSymbol(operation, [&](const Symbol& symbol) { symbols.insert(symbol); });
  return symbols;
}

Cutter::Cutter(SymbolTable& symbols, const Layouts& layouts,
               const optimizer::Statistics& statistics, Placement placement,
               PlanningOptions options)
    : symbols_(symbols),
      layouts_(layouts),
      statistics_(statistics),
      placement_(std::move(placement)),
      options_(options) {
  std::set<Site> all = {kCoordinator};
  for (const ScanPlace& place : placement_.places) {
    all.insert(place.readers.begin(), place.readers.end());
    all.insert(place.holders.begin(), place.holders.end());
  }
  all_sites_ = {all.begin(), all.end()};
}

DistributedPlan Cutter::Cut(Plan plan, const Symbols& outputs) {
  const auto note_cte = [&](const auto& operation) {
    next_cte_ = std::max(next_cte_, operation.cte + 1);
  };
  ForEachOperation<op::With>(plan, note_cte);
  ForEachOperation<op::Recursive>(plan, note_cte);

  const SymbolSet needed(outputs.begin(), outputs.end());
  Piece piece = Cut(std::move(plan), needed);
  if (!options_.has_sinks_everywhere || placement_.is_small || !piece.spread.is_split()) {
    piece = Gather(std::move(piece), needed);
  }
  fragments_.push_back({std::move(piece.plan), outputs, std::move(piece.spread.sites)});
  return {std::move(fragments_), std::move(placement_.shares)};
}

Piece Cutter::Cut(Plan plan, const SymbolSet& above) {
  if (plan.as<op::Scan>()) return CutScan(std::move(plan), above);
  if (plan.as<op::CteScan>()) return CutCteScan(std::move(plan));
  if (plan.as<op::With>()) return CutWith(std::move(plan), above);
  if (plan.as<op::SetOperation>()) return CutUnion(std::move(plan));
  const bool is_portable = IsPortable(plan.operation);
  if (plan.inputs.empty()) {
    const auto* values = plan.as<op::Values>();
    const bool anywhere =
        values != nullptr && is_portable && !IsVolatile(plan.operation) && IsShortList(*values);
    return {std::move(plan), anywhere ? Spread{Kind::kAny, all_sites_} : Spread::One(kCoordinator)};
  }

  const SymbolSet needed = WithSymbolsOf(plan.operation, above);
  if (const auto* recursive = plan.as<op::Recursive>()) {
    plan.inputs[0] = Gather(Cut(std::move(plan.inputs[0]), needed), needed).plan;
    Localize(plan.inputs[1], {recursive->cte});
    return {std::move(plan), Spread::One(kCoordinator)};
  }
  if (plan.as<op::Sample>() &&
      !(is_portable && plan.inputs[0].as<op::Scan>() && IsPortable(plan.inputs[0].operation))) {
    Localize(plan, {});
    return {std::move(plan), Spread::One(kCoordinator)};
  }
  if (!is_portable) {
    for (Plan& input : plan.inputs) input = Gather(Cut(std::move(input), needed), needed).plan;
    return {std::move(plan), Spread::One(kCoordinator)};
  }
  if (plan.as<op::Join>()) return CutJoin(std::move(plan), needed);

  Piece input = Cut(std::move(plan.inputs[0]), needed);
  const bool goes_by_row = plan.as<op::Filter>() || plan.as<op::Project>() ||
                           plan.as<op::Check>() || plan.as<op::Expand>();
  if (!goes_by_row || IsVolatile(plan.operation)) Pin(input.spread);
  if (input.spread.is_split()) {
    if (plan.as<op::Aggregate>()) return CutAggregate(std::move(plan), std::move(input));
    if (plan.as<op::Sort>()) return CutSort(std::move(plan), std::move(input), above);
    if (plan.as<op::Limit>()) return CutLimit(std::move(plan), std::move(input), above);
    if (plan.as<op::Window>()) return CutWindow(std::move(plan), std::move(input), above);
    if (!goes_by_row && !plan.as<op::Sample>()) input = Gather(std::move(input), needed);
  }
  return Above(std::move(plan), std::move(input));
}

Piece Cutter::CutScan(Plan plan, const SymbolSet& above, bool is_repeated) {
  op::Scan& scan = *plan.as<op::Scan>();
  const Share& share = placement_.shares[*scan.share];
  const ScanPlace& place = placement_.places[*scan.share];
  Spread spread = share.whole                 ? Spread{Kind::kAny, place.holders}
                  : place.readers.size() == 1 ? Spread::One(place.readers[0])
                                              : SplitAnyhow();
  if (share.tablets.empty()) spread.sites = all_sites_;
  if (spread.is_split() && !place.owners.empty()) {
    spread.owners = place.owners;
    for (const ColumnId key : layouts_.at({scan.table, scan.as_of}).table->distribution_key) {
      SymbolSet& symbols = spread.keys.emplace_back();
      for (size_t i = 0; i < scan.columns.size(); ++i) {
        if (scan.columns[i] == key) symbols.insert(scan.symbols[i]);
      }
    }
  }
  for (size_t i = 0; i < scan.columns.size() && spread.is_split(); ++i) {
    scan.distinct.push_back(statistics_.OfColumn(scan, scan.columns[i]).distinct);
    // A value is hot if it would add half as much again to some worker's share.
    const double least = 0.5 / placement_.workers.size();
    for (const auto& [hash, share_of_rows] : statistics_.CommonValues(scan, scan.columns[i])) {
      if (share_of_rows > least) hot_[scan.symbols[i]].push_back(hash);
    }
  }

  // The conditions keep their order, as one may guard the next.
  const auto lifted = std::ranges::find_if(scan.filters, [&](const ExprPtr& condition) {
    return !IsPortable(*condition) || (is_repeated && condition->is_volatile);
  });
  const std::vector<ExprPtr> rest(lifted, scan.filters.end());
  scan.filters.erase(lifted, scan.filters.end());
  if (IsVolatile(plan.operation)) Pin(spread);
  Piece piece{std::move(plan), std::move(spread)};
  if (rest.empty()) return piece;
  Plan filter = MakePlan(op::Filter{MakeAnd(rest)});
  filter.estimated_rows = piece.plan.estimated_rows;
  if (!is_repeated) piece = Gather(std::move(piece), WithSymbolsOf(filter.operation, above));
  return Above(std::move(filter), std::move(piece));
}

Piece Cutter::CutCteScan(Plan plan) {
  const op::CteScan& scan = *plan.as<op::CteScan>();
  const Cte& cte = ctes_.at(scan.cte);
  Spread spread = cte.spread;
  for (SymbolSet& equal : spread.keys) {
    const SymbolSet old = std::exchange(equal, {});
    for (size_t i = 0; i < cte.symbols.size(); ++i) {
      if (old.contains(cte.symbols[i])) equal.insert(scan.symbols[i]);
    }
  }
  return {std::move(plan), std::move(spread)};
}

Piece Cutter::CutWith(Plan plan, const SymbolSet& above) {
  const op::With& with = *plan.as<op::With>();
  Keep(with.cte, Cut(std::move(plan.inputs[0]), WithSymbolsOf(plan.operation, {})), with.symbols);
  return Cut(std::move(plan.inputs[1]), above);
}

Piece Cutter::CutUnion(Plan plan) {
  const SymbolSet needed = WithSymbolsOf(plan.operation, {});
  std::vector<Piece> pieces;
  Sites common = all_sites_;
  for (Plan& input : plan.inputs) {
    const Spread& spread = pieces.emplace_back(Cut(std::move(input), needed)).spread;
    std::erase_if(common, [&](Site site) { return !Contains(spread.sites, site); });
  }
  const auto some_is = [&](Kind kind) {
    return std::ranges::any_of(pieces,
                               [&](const Piece& piece) { return piece.spread.kind == kind; });
  };
  Spread spread = some_is(Kind::kSplit) ? SplitAnyhow()
                  : common.empty()      ? Spread::One(kCoordinator)
                  : some_is(Kind::kOne) ? Spread::One(common[0])
                                        : Spread{Kind::kAny, common};
  // The branches of a small union come one after another, as they do on one node.
  if (spread.is_split() && placement_.is_small) spread = Spread::One(kCoordinator);
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (spread.kind == Kind::kOne) {
      pieces[i] = Gather(std::move(pieces[i]), needed, spread.sites[0]);
    } else if (spread.is_split() && !pieces[i].spread.is_split()) {
      pieces[i] = Shuffle(std::move(pieces[i]), needed, {});
    }
    plan.inputs[i] = std::move(pieces[i].plan);
  }
  return {std::move(plan), std::move(spread)};
}

Piece Cutter::CutSort(Plan plan, Piece input, const SymbolSet& above) {
  op::Sort& sort = *plan.as<op::Sort>();
  std::vector<ExprPtr*> keys;
  for (SortKey& key : sort.keys) keys.push_back(&key.value);
  MakeColumns(input, keys);
  const op::Sort order = sort;
  const SymbolSet needed = WithSymbolsOf(plan.operation, above);
  Piece sorted = Above(std::move(plan), std::move(input));
  if (order.top) sorted.plan = LimitedTo(std::move(sorted.plan), *order.top);
  return Gather(std::move(sorted), needed, kCoordinator, order.keys);
}

Piece Cutter::CutLimit(Plan plan, Piece input, const SymbolSet& above) {
  const op::Limit& limit = *plan.as<op::Limit>();
  const std::optional<uint64_t> count = optimizer::ConstantCount(limit.count);
  const std::optional<uint64_t> offset = limit.offset ? optimizer::ConstantCount(limit.offset) : 0;
  if (count && offset) input.plan = LimitedTo(std::move(input.plan), *count + *offset);
  return Above(std::move(plan), Gather(std::move(input), above));
}

Piece Cutter::CutWindow(Plan plan, Piece input, const SymbolSet& above) {
  std::vector<ExprPtr>& partition = plan.as<op::Window>()->partition;
  if (partition.empty() || placement_.is_small) {
    input = Gather(std::move(input), WithSymbolsOf(plan.operation, above));
  } else if (!AreTogether(input.spread, partition)) {
    std::vector<ExprPtr*> keys;
    for (ExprPtr& key : partition) keys.push_back(&key);
    MakeColumns(input, keys);
    input = Shuffle(std::move(input), WithSymbolsOf(plan.operation, above), partition);
  }
  return Above(std::move(plan), std::move(input));
}

void Cutter::Localize(Plan& plan, std::set<uint32_t> own_ctes) {
  if (const auto* with = plan.as<op::With>()) own_ctes.insert(with->cte);
  if (const auto* recursive = plan.as<op::Recursive>()) own_ctes.insert(recursive->cte);
  for (Plan& input : plan.inputs) Localize(input, own_ctes);
  const auto* cte_scan = plan.as<op::CteScan>();
  if (!plan.as<op::Scan>() && (cte_scan == nullptr || own_ctes.contains(cte_scan->cte))) return;

  const Symbols symbols = OutputsOf(plan);
  const SymbolSet needed(symbols.begin(), symbols.end());
  const Piece piece = cte_scan != nullptr ? CutCteScan(std::move(plan))
                                          : CutScan(std::move(plan), needed, /*is_repeated=*/true);
  plan = piece.plan;
  if (!piece.spread.is_split() && Contains(piece.spread.sites, kCoordinator)) return;
  Plan& leaf = plan.inputs.empty() ? plan : plan.inputs[0];
  const uint32_t cte = next_cte_++;
  Keep(cte, Gather({leaf, piece.spread}, needed), symbols);
  leaf.operation = op::CteScan{cte, symbols};
}

Piece Cutter::Gather(Piece piece, const SymbolSet& needed, Site site, std::vector<SortKey> merge) {
  if (!piece.spread.is_split() && Contains(piece.spread.sites, site)) {
    return {std::move(piece.plan), Spread::One(site)};
  }
  Plan plan = Send(std::move(piece), needed, {.receivers = {site}});
  plan.as<op::Receive>()->is_gathered = true;
  plan.as<op::Receive>()->merge = std::move(merge);
  return {std::move(plan), Spread::One(site)};
}

Piece Cutter::Broadcast(Piece piece, const SymbolSet& needed) {
  const Sites& workers = placement_.workers;
  return {
      Send(std::move(piece), needed, {.receivers = workers, .routing = {Routing::Kind::kToAll}}),
      {Kind::kAny, workers}};
}

Piece Cutter::Shuffle(Piece piece, const SymbolSet& needed, const std::vector<ExprPtr>& keys,
                      Routing routing) {
  const Sites& workers = placement_.workers;
  routing.kind = Routing::Kind::kByKey;
  for (size_t i = 0, given = routing.owners.size(); given == 0 && i < workers.size(); ++i) {
    routing.owners.push_back(
        {static_cast<uint32_t>(i * catalog::kSlotCount / workers.size()), workers[i]});
  }
  Spread spread = SplitAnyhow();
  if (routing.hot.empty() && !keys.empty()) spread.owners = routing.owners;
  for (Routing::Range& range : routing.owners) range.receiver = PlaceAmong(workers, range.receiver);

  Fragment fragment{.receivers = workers, .routing = std::move(routing)};
  std::vector<ExprPtr> columns = keys;
  std::vector<ExprPtr*> computed;
  for (ExprPtr& key : columns) {
    const std::optional<Symbol> column = HashedColumnOf(*key);
    if (column) key = MakeColumn(*column);
    computed.push_back(&key);
  }
  MakeColumns(piece, computed);
  for (const ExprPtr& column : columns) {
    fragment.keys.push_back(column->symbol);
    if (!spread.owners.empty()) spread.keys.push_back({column->symbol});
  }
  return {Send(std::move(piece), needed, std::move(fragment)), std::move(spread)};
}

Plan Cutter::Send(Piece piece, const SymbolSet& needed, Fragment fragment) {
  Pin(piece.spread);
  fragment.target = Fragment::Target::kExchange;
  fragment.outputs = exec::Among(OutputsOf(piece.plan), needed);
  fragment.sites = std::move(piece.spread.sites);
  Plan receive = MakePlan(op::Receive{static_cast<uint32_t>(fragments_.size()), fragment.outputs});
  receive.estimated_rows = piece.plan.estimated_rows;
  fragment.plan = std::move(piece.plan);
  fragments_.push_back(std::move(fragment));
  return receive;
}

void Cutter::Keep(uint32_t cte, Piece piece, Symbols symbols) {
  Pin(piece.spread);
  ctes_[cte] = {symbols, piece.spread};
  fragments_.push_back({std::move(piece.plan), std::move(symbols), std::move(piece.spread.sites),
                        Fragment::Target::kCte, cte});
}

void Cutter::Pin(Spread& spread) {
  if (spread.kind == Kind::kAny) spread = Spread::One(spread.sites[0]);
}

Piece Cutter::Above(Plan plan, Piece input) {
  plan.inputs.resize(1);
  plan.inputs[0] = std::move(input.plan);
  return {std::move(plan), std::move(input.spread)};
}

void Cutter::MakeColumns(Piece& piece, const std::vector<ExprPtr*>& exprs) {
  op::Project project;
  for (ExprPtr* expr : exprs) {
    if ((*expr)->is(Expr::Kind::kColumn)) continue;
    project.columns.push_back({symbols_.Add((*expr)->type), *expr});
    *expr = MakeColumn(project.columns.back().symbol);
  }
  if (project.columns.empty()) return;
  const double rows = piece.plan.estimated_rows;
  piece.plan = MakePlan(std::move(project), std::move(piece.plan));
  piece.plan.estimated_rows = rows;
}

bool Cutter::AreTogether(const Spread& spread, const std::vector<ExprPtr>& exprs) {
  const auto is_among = [&](const SymbolSet& equal) {
    return std::ranges::any_of(exprs, [&](const ExprPtr& expr) {
      const std::optional<Symbol> column = HashedColumnOf(*expr);
      return column && equal.contains(*column);
    });
  };
  return !spread.keys.empty() && std::ranges::all_of(spread.keys, is_among);
}

}  // namespace colonnade::sql::distributed
