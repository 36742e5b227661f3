// Functions that give an object's definition as SQL.
#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "sql/parser/keywords.h"
#include "sql/pg_catalog/built_ins.h"
#include "sql/pg_catalog/functions.h"
#include "sql/pg_catalog/identifiers.h"
#include "sql/pg_catalog/oids.h"
#include "sql/pg_catalog/relations.h"

namespace colonnade::sql::pg_catalog {
namespace {

using Text = std::string_view;

std::string ColumnList(const catalog::Table& table, const std::vector<ColumnId>& columns) {
  std::vector<std::string> names;
  for (const int64_t number : ColumnNumbers(table, columns))
    names.push_back(QuoteName(table.columns[number - 1].name));
  return fmt::format("({})", fmt::join(names, ", "));
}

MaybeText IndexPart(const Directory& directory, int64_t oid, int32_t column, bool pretty) {
  const Member* index = directory.FindMember(oid);
  if (index == nullptr || !index->is_index()) return std::nullopt;
  const catalog::Table& table = *index->table;
  if (column == 0) {
    return fmt::format("CREATE {}INDEX {} ON {} USING btree {}", index->is_unique ? "UNIQUE " : "",
                       QuoteName(index->name), directory.Spell(ObjectOid(table.id), !pretty),
                       ColumnList(table, index->columns));
  }
  const std::vector<int64_t> numbers = ColumnNumbers(table, index->columns);
  return column < 0 || column > std::ssize(numbers)
             ? ""
             : QuoteName(table.columns[numbers[column - 1] - 1].name);
}

MaybeText IndexDefinition(const Directory& directory, int64_t oid) {
  return IndexPart(directory, oid, 0, false);
}

MaybeText ConstraintDefinition(const Directory& directory, int64_t oid) {
  const Member* member = directory.FindMember(oid);
  if (member == nullptr || member->constraint_type == 0) return std::nullopt;
  if (member->check != nullptr) return fmt::format("CHECK ({})", member->check->sql);
  const std::string columns = ColumnList(*member->table, member->columns);
  const catalog::ForeignKey* key = member->foreign_key;
  if (key == nullptr)
    return (member->constraint_type == 'p' ? "PRIMARY KEY " : "UNIQUE ") + columns;
  const catalog::Table* target = directory.catalog().FindTable(key->referenced);
  if (target == nullptr) return std::nullopt;
  return fmt::format("FOREIGN KEY {} REFERENCES {}{}{}{}", columns,
                     directory.Spell(ObjectOid(target->id)),
                     ColumnList(*target, key->referenced_columns),
                     key->options_sql.empty() ? "" : " ", key->options_sql);
}

// The view's columns may have other names than its query gives, or be fewer.
std::string TextOfView(const Directory& directory, const catalog::Object& object) {
  const catalog::View& view = *directory.catalog().views.at(object.id);
  // Binding computes some expressions, such as that of AS OF, and they may ask for this text again.
  thread_local bool is_binding = false;
  if (std::exchange(is_binding, true)) return view.sql;
  const SystemTables none;
  const std::vector<ResultColumn> columns =
      Directory::Of(directory.session(), &none)->ColumnsOfView(view.sql);
  is_binding = false;
  if (std::ranges::equal(columns, view.column_names, {}, &ResultColumn::name)) return view.sql;
  std::vector<std::string> names;
  for (const std::string& name : view.column_names) names.push_back(QuoteName(name));
  const std::string list = fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("SELECT {0} FROM ({1}) {2} ({0})", list, view.sql, QuoteName(object.name));
}

MaybeText ViewQuery(const Directory& directory, int64_t oid) {
  const catalog::Object* object = directory.FindObject(oid);
  if (object != nullptr && object->kind == catalog::ObjectKind::kView) {
    return fmt::format(" {};", TextOfView(directory, *object));
  }
  for (const Relation& relation : AllRelations()) {
    if (relation.oid == oid && !relation.view_sql.empty())
      return fmt::format("{};", relation.view_sql);
  }
  return std::nullopt;
}

Result<MaybeText> NamedViewQuery(const Directory& directory, Text name) {
  return ViewQuery(directory, TRY(LookUp(directory, TypeId::kRegclass, name)));
}

Result<MaybeText> SerialSequence(const Directory& directory, Text table_name, Text column_name) {
  const catalog::Object* object =
      directory.FindObject(TRY(LookUp(directory, TypeId::kRegclass, table_name)));
  const catalog::Table* table =
      object == nullptr ? nullptr : directory.catalog().FindTable(object->id);
  if (table == nullptr) return std::nullopt;
  const std::optional<size_t> column = table->FindColumn(column_name);
  if (!column) {
    return Error(sqlstate::kUndefinedColumn, "column \"{}\" of relation \"{}\" does not exist",
                 column_name, table->name);
  }
  for (const auto& [id, sequence] : directory.catalog().sequences) {
    if (sequence.owner_table == table->id && sequence.owner_column == table->columns[*column].id) {
      return directory.Spell(ObjectOid(id), true);
    }
  }
  return std::nullopt;
}

Result<Vector> FormatTypes(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) -> MaybeText {
        if (call[0].IsNull(row)) return std::nullopt;
        const int64_t oid = Operand<int64_t>(call[0])[row];
        std::string name =
            FormatType(oid, call[1].IsNull(row) ? std::nullopt
                                                : std::optional(Operand<int32_t>(call[1])[row]));
        return !name.empty() ? name : oid == 0 ? "-" : "???";
      },
      false);
}

MaybeText FunctionArguments(int64_t oid) {
  const Routine* routine = FindRoutine(oid);
  if (routine == nullptr || routine->function == nullptr) return std::nullopt;
  std::vector<std::string> types;
  for (const TypePattern& parameter : routine->function->parameters)
    types.push_back(FormatType(PatternOid(parameter)));
  if (routine->function->variadic) types.back().insert(0, "VARIADIC ");
  return fmt::format("{}", fmt::join(types, ", "));
}

MaybeText FunctionResult(int64_t oid) {
  const Routine* routine = FindRoutine(oid);
  if (routine == nullptr || routine->function == nullptr) return std::nullopt;
  return (routine->function->kind == FunctionKind::kSetReturning ? "SETOF " : "") +
         FormatType(PatternOid(routine->function->result));
}

void DefineForAbsentKinds(FunctionRegistry& registry) {
  registry
      .Define("pg_get_partkeydef", "NULL: it describes a kind of object that does not exist here.")
      .Add("oid -> text", AlwaysNull)
      .Alias("pg_get_function_sqlbody")
      .Alias("pg_get_statisticsobjdef")
      .Alias("pg_get_statisticsobjdef_columns");
  registry.Define("pg_get_triggerdef", "NULL: there are no triggers or rules.")
      .Add("oid -> text", AlwaysNull)
      .Add("oid, bool -> text", AlwaysNull)
      .Alias("pg_get_ruledef");
}

}  // namespace

void RegisterDefinitionFunctions(FunctionRegistry& registry) {
  registry
      .Define("format_type", "The SQL name of a type, given its OID and modifier.", kAcceptsNulls)
      .Add("oid, int4 -> text", FormatTypes);
  constexpr Kernel kFirst = [](const Call& call) -> Result<Vector> {
    return call[0].WithType(call.result_type);
  };
  registry.Define("pg_get_expr", "An expression of pg_attrdef or pg_constraint, as it was written.")
      .Add("text, oid -> text", kFirst)
      .Add("text, oid, bool -> text", kFirst);
  registry.Define("pg_get_constraintdef", "A constraint's definition.", kStable)
      .Add("oid -> text", WithDirectory<ConstraintDefinition>)
      .Add("oid, bool -> text", WithDirectory<ConstraintDefinition>);
  registry
      .Define("pg_get_indexdef", "An index's definition, or its column of that number.", kStable)
      .Add("oid -> text", WithDirectory<IndexDefinition>)
      .Add("oid, int4, bool -> text", WithDirectory<IndexPart>);
  registry.Define("pg_get_viewdef", "A view's query.", kStable)
      .Add("oid -> text", WithDirectory<ViewQuery>)
      .Add("oid, bool -> text", WithDirectory<ViewQuery>)
      .Add("oid, int4 -> text", WithDirectory<ViewQuery>)
      .Add("text -> text", WithDirectory<NamedViewQuery>)
      .Add("text, bool -> text", WithDirectory<NamedViewQuery>);
  registry.Define("pg_get_serial_sequence", "The sequence that a table's column owns.", kStable)
      .Add("text, text -> text", WithDirectory<SerialSequence>);
  registry.Define("pg_get_function_arguments", "The types of a function's parameters.")
      .Add("oid -> text", Scalar<FunctionArguments>)
      .Alias("pg_get_function_identity_arguments");
  registry.Define("pg_get_function_result", "The type of a function's result.")
      .Add("oid -> text", Scalar<FunctionResult>);
  DefineForAbsentKinds(registry);
}

}  // namespace colonnade::sql::pg_catalog
