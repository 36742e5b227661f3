#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/result.h"
#include "sql/binder/block.h"
#include "sql/binder/expr_builder.h"
#include "sql/binder/lookup.h"
#include "sql/binder/plan_building.h"
#include "sql/binder/scope.h"
#include "sql/binder/subqueries.h"
#include "sql/parser/ast.h"
#include "sql/statement.h"

namespace colonnade::sql {

// Turns the queries and expressions of one statement into a plan. After an error it is of no
// further use.
class Binder {
 public:
  // A table or view that the statement's own text names.
  struct Reference {
    const ast::QualifiedName* name;
    Relation relation;
  };

  class Writing;

  // It can read the rows of the `steps`, which outlive it.
  explicit Binder(const BindContext& context, std::span<const Statement> steps = {})
      : context_(context), steps_(steps), build_(context.session) {}

  // `outer` is null unless it is a subquery.
  Result<BoundQuery> BindQuery(const ast::Query& query, const Scope* outer);
  // The same with every column one of the plan's, and so of a known type.
  Result<BoundQuery> BindRelation(const ast::Query& query, const Scope* outer);
  Result<BoundQuery> BindView(const catalog::View& view);
  // Binds `body` where it can read the WITH queries.
  Result<BoundQuery> BindWith(ast::List<ast::CommonTable> tables, bool recursive,
                              const Scope* outer, const std::function<Result<BoundQuery>()>& body);
  // Empty if no WITH query in sight has this name.
  Result<std::optional<BoundQuery>> ReadCommonTable(const ast::QualifiedName& name);
  // A plan of these rows, whose values have the types of `columns`, which get their symbols.
  Result<Plan> PlanRows(std::vector<Exprs> rows, NamedValues& columns);

  Result<ExprPtr> BindExpr(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindCondition(const ast::Expr& expr, const Scope& scope, Clause clause);
  // An expression without columns, computed now.
  Result<Value> Evaluate(const ast::Expr& expr, Type type, std::string_view clause);

  void Need(ObjectId object, catalog::Privileges privileges, ObjectId through_view = {});
  // Gives the statement the query and its columns, and adds what that reads and needs.
  Status Finish(BoundQuery query, Query::Explain explain, Statement& statement);
  // Binds and finishes a query whose rows go to the client, and may be locked on their way.
  Status FinishQuery(const ast::Query& query, Statement& statement);

  // For text that the catalog keeps.
  void ForbidParameters() { allows_parameters_ = false; }

  const BindContext& context() const { return context_; }
  ExprBuilder& build() { return build_; }
  SymbolTable& symbols() { return symbols_; }
  const std::vector<Reference>& references() const { return references_; }

 private:
  struct FromResult {
    Plan plan;
    std::vector<Range> ranges;
  };
  struct CommonTable {
    enum class State : uint8_t { kUnreached, kStarting, kRecursing, kBound };

    const ast::CommonTable* definition = nullptr;
    State state = State::kUnreached;
    uint32_t number = 0;
    BoundQuery query;
    size_t reads = 0;
  };
  struct LockedRows {
    ObjectId table{};
    NamedValues address;
  };
  struct SelectState;
  class Grouping;

  // bind_expression.cc
  Result<ExprPtr> BindNode(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindLiteral(const ast::Expr& expr);
  Result<Exprs> BindAll(ast::ExprList exprs, const Scope& scope);
  Result<ExprPtr> BindBoolean(const ast::Expr& expr, const Scope& scope, std::string_view user);
  Result<ExprPtr> BindCast(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindArray(const ast::Expr& expr, const Scope& scope, std::optional<Type> type);
  Result<ExprPtr> BindSubscript(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindCase(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindCoalesce(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindNullIf(const ast::Expr& expr, const Scope& scope);

  // bind_columns.cc
  Result<NamedValue> BindColumn(const ast::Expr& expr, const Scope& scope);
  Result<NamedValues> BindStar(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindWholeRow(const Scope::Found& found, uint32_t position);
  Result<NamedValues> BindFieldsOf(const ast::Expr& record, const Scope& scope);
  Result<ExprPtr> BindField(const ast::Expr& expr, const Scope& scope);
  Result<Exprs> BindRowFields(const ast::Expr& row, const Scope& scope);
  Result<NamedValues> BindSelectList(ast::List<ast::SelectItem> items, const Scope& scope,
                                     Clause clause);
  std::string ColumnNameOf(const ast::Expr& expr) const;

  // bind_predicates.cc
  Result<ExprPtr> BindConnective(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindOperator(const ast::Expr& expr, const Scope& scope);
  Result<Exprs> BindComparand(const ast::Expr& expr, bool as_row, const Scope& scope);
  Result<ExprPtr> BindIs(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindComparison(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindQuantified(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindQuantifiedArray(const ast::Expr& expr, const Scope& scope);

  // bind_subquery.cc
  Result<BoundQuery> BindSubquery(const ast::Expr& expr, const Scope& scope);
  Exprs AddScalarSubquery(BoundQuery query);
  ExprPtr AddMarkSubquery(Plan plan, ExprPtr test);
  Result<ExprPtr> BindSubqueryValue(const ast::Expr& expr, const Scope& scope);

  // bind_call.cc
  Result<ExprPtr> BindCall(const ast::Expr& expr, const Scope& scope);
  Result<Exprs> BindArguments(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindScalarOrSetCall(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindAggregate(const ast::Expr& expr, const Scope& scope);
  Result<op::AggregateCall> BindAggregateParts(const ast::Expr& expr, const Scope& scope);
  Result<ExprPtr> BindGroupingCall(const ast::Expr& expr, const Scope& scope);
  Result<std::vector<SortKey>> BindSortKeys(ast::List<ast::SortItem> items, const Scope& scope);

  // bind_window.cc
  Result<ExprPtr> BindWindowCall(const ast::Expr& expr, const Scope& scope);
  Result<op::Frame> BindFrame(const ast::Frame& frame, op::Window& window, const Scope& scope);
  Status BindRangeEdges(op::Frame& frame, SortKey& key);

  // bind_query.cc
  Status CountRelation();
  Result<BoundQuery> BindBody(const ast::Query& query, const Scope* outer);
  Result<BoundQuery> BindValues(const ast::Query& query, const Scope* outer);
  Result<BoundQuery> BindSetOperation(const ast::Query& query, const Scope* outer);
  Result<BoundQuery> Combine(const ast::Query& query, std::vector<BoundQuery> operands);

  // bind_with.cc
  Status BindCommonTable(CommonTable& table, bool recursive, const Scope* outer);
  Result<BoundQuery> BindRecursion(CommonTable& table, const Scope* outer);
  Result<std::optional<BoundQuery>> ReadStep(std::string_view name);

  // bind_from.cc and bind_join.cc. `lateral` adds the items to the left to what `outer` sees.
  Result<FromResult> BindFromList(ast::List<const ast::FromItem*> items, const Scope& outer);
  Result<FromResult> BindFromItem(const ast::FromItem& item, const Scope& outer,
                                  const Scope& lateral);
  Result<BoundQuery> BindFunctions(const ast::FromItem& item, const Scope& lateral, Range& range);
  Result<FromResult> BindJoin(const ast::FromItem& item, const Scope& outer, const Scope& lateral);
  Result<ExprPtr> BindUsing(const ast::FromItem& item, std::vector<Range>& ranges,
                            size_t left_count, op::Project& merged);
  Result<Plan> PlanJoin(op::Join join, Plan left, Plan right);

  // bind_table.cc
  Result<BoundQuery> BindTable(const ast::FromItem& item, const Scope& outer, Range& range);
  Result<BoundQuery> BindViewText(std::string_view sql);
  Result<BoundQuery> ReadView(const Relation& relation);
  Result<BoundQuery> ReadBuiltIn(const pg_catalog::Relation& relation, Range& range);
  Result<BoundQuery> ReadPast(const ast::FromItem& item, const catalog::Table& table, Range& range);
  BoundQuery ScanTable(const catalog::Table& table, Version as_of, Range& range);
  // Of all the table's rows, those of the partition that is named, or none after ONLY.
  static void KeepNamedRows(const ast::QualifiedName& name, const Relation& relation,
                            BoundQuery& rows);
  BoundQuery ScanSystemTable(std::string name, const std::vector<ResultColumn>& columns);
  Status BindSample(const ast::TableSample& sample, const Scope& outer, Plan& plan);

  // bind_locking.cc
  Status BindLocking(const ast::Query& query, const Scope& scope);

  // bind_select.cc
  Result<BoundQuery> BindSelect(const ast::Query& query, const Scope* outer);
  Result<BoundQuery> BindSelectOver(const ast::Query& query, const Scope& scope, BoundQuery input);
  Result<ExprPtr> BindSelectKey(const ast::Expr& expr, const Scope& scope, NamedValues& list,
                                Clause clause);
  Status BindOrderAndDistinct(const ast::Query& query, const Scope& scope, SelectState& state);
  Result<ExprPtr> BindLimit(const ast::Expr* expr, const Scope& scope, std::string_view clause);

  // plan_select.cc
  Result<BoundQuery> PlanSelect(SelectState& state, Block& block);
  Status PlanSets(std::vector<op::Expand::Call> calls, Plan& plan);
  Status PlanDistinct(SelectState& state);
  Status PlanSortKeys(SelectState& state, const SymbolSet& postponed);
  Status PlanLimitByRank(SelectState& state);
  Result<ExprPtr> PlanRank(std::string_view function, op::Window window, Plan& plan);

  const BindContext& context_;
  std::span<const Statement> steps_;
  ExprBuilder build_;
  SymbolTable symbols_;
  Subqueries subqueries_;
  std::map<const ast::Expr*, std::string> subquery_names_;

  std::vector<CommonTable*> common_tables_;  // Those in sight, the innermost last.
  std::vector<size_t> cte_depths_;           // By number.
  std::vector<std::shared_ptr<const ast::Query>> view_texts_;
  int open_views_ = 0;
  bool in_built_in_view_ = false;
  ObjectId current_view_{};  // The innermost, whose owner's rights apply.
  bool allows_parameters_ = true;
  bool is_correlated_ = false;  // Some join in FROM is dependent.
  int depth_ = 0;
  size_t relation_count_ = 0;

  std::vector<Reference> references_;
  std::vector<TableUse> scans_;
  std::set<std::string> system_tables_read_;
  std::set<std::tuple<ObjectId, catalog::Privileges, ObjectId>> needs_;
  std::map<Symbol, std::pair<ObjectId, size_t>> origins_;  // As in ResultColumn.

  const ast::Query* lockable_ = nullptr;  // The one whose rows go to the client.
  std::optional<LockedRows> locked_;
  std::set<ObjectId> tables_guarded_;
};

// Gives the first columns the names that an alias lists. `owner` is for the error.
Status ApplyAliases(NamedValues& columns, ast::List<ast::Name> names, std::string_view owner);
// Refuses two ranges of one name, among those from `first_new` on and any before them.
Status CheckRangeNames(std::span<const Range> ranges, size_t first_new);
Status CheckCommonTableNames(ast::List<ast::CommonTable> tables);
// The Statement::rows_name of a WITH query.
std::string StepName(std::string_view table);
Error CannotLock(std::string_view obstacle, const ast::Query& query);
Error JsonPathRefusal();
Status CheckCallCount(size_t count);
bool SameKeys(const std::vector<SortKey>& a, const std::vector<SortKey>& b);

}  // namespace colonnade::sql
