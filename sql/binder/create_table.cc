#include <algorithm>
#include <charconv>
#include <utility>

#include "base/types/type_name.h"
#include "catalog/convert.h"
#include "catalog/edit.pb.h"
#include "sql/binder/definitions.h"
#include "sql/binder/suggest.h"

namespace colonnade::sql {
namespace {

Status AddColumn(ast::Name name, Type type, catalog::Table& table) {
  if (table.columns.size() == catalog::kMaxColumns) {
    return Error(sqlstate::kTooManyColumns, "tables can have at most {} columns",
                 catalog::kMaxColumns)
        .At(name.position);
  }
  if (table.FindColumn(name.text)) return DuplicateColumn(name);
  if (type.id == TypeId::kRecord || type.id == TypeId::kUnknown) {
    return Error(sqlstate::kInvalidTableDefinition, "column \"{}\" has pseudo-type {}", name.text,
                 TypeName(type))
        .At(name.position);
  }
  table.columns.push_back(
      {static_cast<ColumnId>(table.columns.size() + 1), std::string(name.text), type});
  return Ok();
}

Status DefineColumns(const ast::CreateTable& create, const BindContext& context,
                     catalog::Table& table) {
  for (const ast::ColumnDefinition& definition : create.columns) {
    TRY(AddColumn(definition.name, TRY(GetType(*definition.type)), table));
    catalog::Column& column = table.columns.back();
    column.not_null = definition.not_null;
    if (!definition.collation.empty()) {
      const Status known = CheckCollation(definition.collation.text, column.type);
      if (!known.ok()) return known.error().At(definition.collation.position);
    }
    if (definition.default_value.expr != nullptr) {
      TRY(BindDefaultExpr(*definition.default_value.expr, column, context));
      column.default_sql = definition.default_value.sql;
    }
  }
  return Ok();
}

Result<BoundQuery> DefineColumnsByQuery(const ast::CreateTable& create, Binder& binder,
                                        catalog::Table& table) {
  BoundQuery query = TRY(binder.BindRelation(*create.as, nullptr));
  if (create.columns.size() > query.columns.size()) {
    return Error(sqlstate::kSyntaxError, "too many column names were specified")
        .At(create.columns.back().name.position);
  }
  for (size_t i = 0; i < query.columns.size(); ++i) {
    NamedValue& column = query.columns[i];
    if (!column.declared)
      column.value = TRY(binder.build().Cast(column.value, WithoutModifiers(column.value->type)));
    const ast::Name name = i < create.columns.size() ? create.columns[i].name
                                                     : ast::Name{column.name, column.position};
    TRY(AddColumn(name, column.value->type, table));
  }
  Materialize(query, binder.symbols());
  return query;
}

// They are kept by name, which is the order in which PostgreSQL tests them.
Status DefineChecks(ast::List<ast::Check> checks, const BindContext& context,
                    catalog::Table& table) {
  SymbolTable symbols;
  Symbols columns;
  for (const catalog::Column& column : table.columns)
    columns.push_back(symbols.Add(column.type, column.name));
  const auto is_taken = [&](std::string_view name) {
    return std::ranges::count(table.checks, name, &catalog::CheckConstraint::name) > 0;
  };
  for (const auto& [name, condition] : checks) {
    if (table.checks.size() == catalog::kMaxColumns) {
      return Error(sqlstate::kLimitExceeded, "tables can have at most {} check constraints",
                   catalog::kMaxColumns);
    }
    if (is_taken(name.text)) {
      return Error(sqlstate::kDuplicateObject, "check constraint \"{}\" already exists", name.text)
          .At(name.position);
    }
    const SymbolSet used = SymbolsOf(*TRY(BindCheckExpr(*condition.expr, table, columns, context)));
    const std::string stem =
        used.size() == 1 ? table.name + "_" + symbols.name(*used.begin()) : table.name;
    table.checks.push_back(
        {name.empty() ? ChooseName(stem, "check", is_taken) : std::string(name.text),
         std::string(condition.sql)});
  }
  std::ranges::sort(table.checks, {}, &catalog::CheckConstraint::name);
  return Ok();
}

Result<std::vector<ColumnId>> DefineKey(ast::List<ast::Name> names, const catalog::Table& table) {
  std::vector<ColumnId> key;
  for (const ast::Name& name : names) {
    const catalog::Column& column = table.columns[TRY(GetColumn(table, name))];
    if (std::ranges::count(key, column.id) > 0) return DuplicateColumn(name);
    if (column.type.id == TypeId::kJson) {
      return Error(sqlstate::kUndefinedObject, "a json column cannot be part of a key")
          .At(name.position);
    }
    key.push_back(column.id);
  }
  return key;
}

Result<uint32_t> ParseCount(const ast::Option& option, uint32_t least, uint32_t most) {
  uint32_t count = 0;
  const auto [end, problem] = std::from_chars(option.value.begin(), option.value.end(), count);
  if (problem == std::errc() && end == option.value.end() && count >= least && count <= most)
    return count;
  return Error(sqlstate::kInvalidParameterValue, "{} must be an integer from {} to {}",
               option.name.text, least, most);
}

Status ApplyOption(const ast::Option& option, catalog::Table& table, uint32_t& tablet_count) {
  const std::string_view name = option.name.text;
  if (name == "tablets") {
    tablet_count = TRY(ParseCount(option, 1, catalog::kMaxTabletsPerTable));
  } else if (name == "replicas") {
    table.replicas = TRY(ParseCount(option, 1, catalog::kMaxReplicas));
  } else if (name == "ack_quorum") {
    table.ack_quorum = TRY(ParseCount(option, 1, catalog::kMaxReplicas));
  } else if (name == "ensemble") {
    table.ensemble = TRY(ParseCount(option, 1, catalog::kMaxTabletsPerTable));
  } else if (name == "compression") {
    if (option.value != "fast" && option.value != "deep") {
      return Error(sqlstate::kInvalidParameterValue, "compression must be 'fast' or 'deep'");
    }
    table.compression =
        option.value == "deep" ? catalog::Compression::kDeep : catalog::Compression::kFast;
  } else if (name == "fillfactor") {
    TRY(ParseCount(option, 10, 100));
  } else if (name == "colocate_with") {
    return Error(sqlstate::kFeatureNotSupported, "colocate_with is not supported");
  } else if (!name.starts_with("autovacuum_")) {
    Suggestion suggestion(name);
    for (const std::string_view known :
         {"tablets", "replicas", "ack_quorum", "ensemble", "compression"})
      suggestion.Consider(known);
    return suggestion.AddTo(
        Error(sqlstate::kInvalidParameterValue, "unrecognized parameter \"{}\"", name));
  }
  return Ok();
}

// Returns the number of tablets that was asked for, or zero.
Result<uint32_t> ApplyOptions(ast::List<ast::Option> options, catalog::Table& table) {
  uint32_t tablet_count = 0;
  std::set<std::string_view> seen;
  for (const ast::Option& option : options) {
    const Status status =
        seen.insert(option.name.text).second
            ? ApplyOption(option, table, tablet_count)
            : Error(sqlstate::kInvalidParameterValue, "parameter \"{}\" specified more than once",
                    option.name.text);
    if (!status.ok()) return status.error().At(option.name.position);
  }
  if (table.ack_quorum <= table.replicas) return tablet_count;
  return Error(sqlstate::kInvalidParameterValue, "ack_quorum cannot exceed the {} replicas",
               table.replicas)
      .At(options[0].name.position);
}

}  // namespace

Result<Statement> BindCreateTable(const ast::CreateTable& create, Query::Explain explain,
                                  const BindContext& context) {
  Statement statement{.tag = create.as == nullptr ? "CREATE TABLE" : "CREATE TABLE AS"};
  catalog::Table table{.schema = TRY(SchemaForNew(create.name, context))->id,
                       .name = std::string(create.name.name)};
  if (IsNameTaken(table.schema, table.name, context.catalog)) {
    return AlreadyExists(std::move(statement), create.if_not_exists,
                         DuplicateRelation(table.name, create.name.position));
  }
  if (create.as == nullptr) {
    TRY(DefineColumns(create, context, table));
    TRY(DefineChecks(create.checks, context, table));
  } else {
    Binder binder(context);
    BoundQuery query = TRY(DefineColumnsByQuery(create, binder, table));
    if (create.with_data || explain != Query::Explain::kNo) {
      statement.tag = "SELECT";
      statement.write = Write();
      TRY(binder.Finish(std::move(query), explain, statement));
    }
  }
  if (table.columns.empty()) {
    return Error(sqlstate::kFeatureNotSupported, "a table without columns is not supported")
        .At(create.name.position);
  }
  table.distribution_key = TRY(DefineKey(create.distributed_by, table));
  table.sort_key = TRY(DefineKey(create.order_by, table));
  catalog::pb::CreateTable& change = *AddChange(statement).mutable_create_table();
  change.set_tablet_count(TRY(ApplyOptions(create.options, table)));
  *change.mutable_table() = catalog::ToProto(table);
  return statement;
}

}  // namespace colonnade::sql
