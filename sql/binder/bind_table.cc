#include <algorithm>
#include <utility>

#include "base/types/calendar.h"
#include "base/work_meter.h"
#include "catalog/history.h"
#include "sql/binder/binder.h"
#include "sql/binder/table_rules.h"
#include "sql/parser/parse.h"
#include "sql/sequences.h"

// What a name in FROM stands for.
namespace colonnade::sql {
namespace {

// Its symbol with a name and an origin, also in the optimiser's copy of the plan.
constexpr size_t kBytesOfScannedColumn = 160;

}  // namespace

Result<BoundQuery> Binder::BindTable(const ast::FromItem& item, const Scope& outer, Range& range) {
  range.name = item.table.name;
  std::optional<BoundQuery> common = TRY(ReadCommonTable(item.table));
  ast::QualifiedName name = item.table;
  if (in_built_in_view_ && name.schema.empty()) name.schema = pg_catalog::kSchema;
  const Relation relation = common ? Relation{} : TRY(GetRelation(name, context_));
  if ((item.sample != nullptr || item.as_of != nullptr) && relation.table == nullptr) {
    return Error(sqlstate::kFeatureNotSupported, "{} can only be applied to tables",
                 item.sample != nullptr ? "TABLESAMPLE" : "AS OF");
  }
  if (common) return *std::move(common);
  range.schema = relation.schema;
  if (open_views_ == 0) references_.push_back({&item.table, relation});
  if (relation.object != nullptr)
    Need(relation.object->id, catalog::privilege::kSelect, current_view_);
  if (relation.view != nullptr) return ReadView(relation);
  if (relation.built_in != nullptr) return ReadBuiltIn(*relation.built_in, range);
  if (relation.system_columns != nullptr) {
    system_tables_read_.emplace(item.table.name);
    return ScanSystemTable(std::string(item.table.name), *relation.system_columns);
  }
  if (const catalog::Sequence* sequence = relation.sequence) {
    return ConstantRows(SequenceColumns(),
                        {{Value::Bigint(sequence->last_value), Value::Bigint(0),
                          Value::Boolean(sequence->is_called)}},
                        symbols_);
  }
  const catalog::Table& table = *relation.table;
  if (relation.partition != nullptr && item.as_of != nullptr)
    return Error(sqlstate::kFeatureNotSupported, "AS OF cannot be applied to a partition");
  BoundQuery bound =
      item.as_of == nullptr ? ScanTable(table, 0, range) : TRY(ReadPast(item, table, range));
  if (item.sample != nullptr) TRY(BindSample(*item.sample, outer, bound.plan));
  KeepNamedRows(item.table, relation, bound);
  return bound;
}

void Binder::KeepNamedRows(const ast::QualifiedName& name, const Relation& relation,
                           BoundQuery& rows) {
  ExprPtr is_named;
  if (relation.partition != nullptr)
    is_named = InPartition(*relation.table, *relation.partition, rows.symbols());
  if (LeavesOutAllRows(name, relation)) is_named = MakeConstant(Value::Boolean(false));
  if (is_named != nullptr) rows.plan = MakePlan(op::Filter{is_named}, std::move(rows.plan));
}

Result<BoundQuery> Binder::ReadView(const Relation& relation) {
  const ObjectId outer_view = std::exchange(current_view_, relation.object->id);
  Result<BoundQuery> view = BindView(*relation.view);
  current_view_ = outer_view;
  if (view.ok()) return view;
  // The error's own position lies in the view's text.
  return Error(view.error().code(), "{}", view.error().message()).WithHint(view.error().hint());
}

Result<BoundQuery> Binder::ReadBuiltIn(const pg_catalog::Relation& relation, Range& range) {
  if (!relation.view_sql.empty()) {
    const bool was_inside = std::exchange(in_built_in_view_, true);
    Result<BoundQuery> view = BindViewText(relation.view_sql);
    in_built_in_view_ = was_inside;
    return view;
  }
  const std::string name = fmt::format("{}.{}", relation.schema, relation.name);
  system_tables_read_.insert(name);
  BoundQuery bound = ScanSystemTable(name, relation.columns);
  const Symbol oid = symbols_.Add(TypeId::kOid, "tableoid");
  const ExprPtr value = MakeConstant(Value::Of<int64_t>(TypeId::kOid, relation.oid));
  bound.plan = MakePlan(op::Project{{{oid, value}}}, std::move(bound.plan));
  range.hidden.push_back({"tableoid", MakeColumn(oid)});
  return bound;
}

Result<BoundQuery> Binder::ReadPast(const ast::FromItem& item, const catalog::Table& table,
                                    Range& range) {
  const catalog::Catalog& catalog = context_.catalog;
  const Value when =
      TRY(Evaluate(*item.as_of, item.as_of_time ? TypeId::kTimestampTz : TypeId::kBigint, "AS OF"));
  if (when.is_null() && context_.parameter_types != nullptr) return ScanTable(table, 0, range);
  if (when.is_null()) return Error(sqlstate::kNullValueNotAllowed, "AS OF cannot take a NULL");
  const auto number = when.get<int64_t>();
  const Session& session = context_.session;
  const int64_t now = std::max(session.statement_start_micros, session.transaction_start_micros);
  if (item.as_of_time ? number > now - kTimestampEpochMicros : number < 0) {
    return Error(sqlstate::kInvalidParameterValue, "AS OF cannot take a {}",
                 item.as_of_time ? "time that is yet to come" : "negative version");
  }
  const Version version =
      item.as_of_time ? TRY(catalog::VersionAt(catalog, number + kTimestampEpochMicros)) : number;
  TRY(catalog::CheckReadable(catalog, table.id, version));
  const auto past = version == 0 ? nullptr : catalog::TableAt(catalog, table.id, version);
  if (past != nullptr) return ScanTable(*past, version, range);
  return Error(sqlstate::kUndefinedTable, "table \"{}\" did not exist at version {}", table.name,
               version);
}

BoundQuery Binder::ScanTable(const catalog::Table& table, Version as_of, Range& range) {
  BoundQuery bound;
  op::Scan scan{.table = table.id, .name = table.name, .as_of = as_of};
  const auto add = [&](NamedValues& columns, ColumnId id, const std::string& name, Type type) {
    scan.columns.push_back(id);
    scan.symbols.push_back(symbols_.Add(type, name));
    columns.push_back({name, MakeColumn(scan.symbols.back()), true});
  };
  for (const catalog::Column& column : table.columns) {
    add(bound.columns, column.id, column.name, column.type);
    if (as_of == 0) origins_[scan.symbols.back()] = {table.id, scan.symbols.size()};
  }
  if (const catalog::Key* key = table.primary_key()) {
    for (const ColumnId id : key->columns)
      range.primary_key.push_back(scan.symbols[*table.FindColumn(id)]);
  }
  add(range.hidden, catalog::kVersionColumn, "_version", TypeId::kBigint);
  add(range.address, catalog::kTabletColumn, "_tablet", TypeId::kBigint);
  add(range.address, catalog::kRowIdColumn, "_row", TypeId::kBigint);
  WorkMeter::Hold(scan.symbols.size() * kBytesOfScannedColumn);
  scans_.push_back({table.id, as_of, current_view_});
  bound.plan = MakePlan(std::move(scan));
  return bound;
}

BoundQuery Binder::ScanSystemTable(std::string name, const std::vector<ResultColumn>& columns) {
  BoundQuery bound;
  op::SystemScan scan{std::move(name)};
  for (const ResultColumn& column : columns) {
    scan.symbols.push_back(symbols_.Add(column.type, column.name));
    bound.columns.push_back({column.name, MakeColumn(scan.symbols.back()), true});
  }
  bound.plan = MakePlan(std::move(scan));
  return bound;
}

Result<BoundQuery> Binder::BindViewText(std::string_view sql) {
  const std::shared_ptr<const ast::Query> query = TRY(ParseQuery(sql));
  view_texts_.push_back(query);
  std::vector<CommonTable*> hidden = std::exchange(common_tables_, {});
  const std::span<const Statement> steps = std::exchange(steps_, {});
  ++open_views_;
  BoundQuery bound = TRY(BindRelation(*query, nullptr));
  --open_views_;
  steps_ = steps;
  common_tables_ = std::move(hidden);
  return bound;
}

Result<BoundQuery> Binder::BindView(const catalog::View& view) {
  BoundQuery bound = TRY(BindViewText(view.sql));
  // What it reads may have gained columns since.
  bound.columns.resize(std::min(bound.columns.size(), view.column_names.size()));
  for (size_t i = 0; i < bound.columns.size(); ++i) bound.columns[i].name = view.column_names[i];
  return bound;
}

Status Binder::BindSample(const ast::TableSample& written, const Scope& outer, Plan& plan) {
  const ast::Name method = written.method;
  if (method.text != "system" && method.text != "bernoulli") {
    return Error(sqlstate::kUndefinedObject, "tablesample method {} does not exist", method.text)
        .At(method.position);
  }
  Block block{.clause = {.name = "TABLESAMPLE", .subqueries = false}};
  const auto bind = [&](const ast::Expr* expr) -> Result<ExprPtr> {
    if (expr == nullptr) return ExprPtr();
    const ExprPtr value = TRY(BindExpr(*expr, {block, &outer}));
    if (SymbolsOf(*value).empty()) return build_.Require(value, TypeId::kDouble, "TABLESAMPLE");
    return Error(sqlstate::kFeatureNotSupported, "a column in TABLESAMPLE is not supported");
  };
  plan = MakePlan(
      op::Sample{method.text == "system", TRY(bind(written.percent)), TRY(bind(written.seed))},
      std::move(plan));
  return Ok();
}

}  // namespace colonnade::sql
