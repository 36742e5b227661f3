// Functions that find objects, and tell their comments and sizes.
#include <cstdlib>

#include "base/types/reg.h"
#include "catalog/privileges.h"
#include "sql/function/cast/convert.h"
#include "sql/function/set/rowwise_expansion.h"
#include "sql/pg_catalog/built_ins.h"
#include "sql/pg_catalog/functions.h"

namespace colonnade::sql::pg_catalog {
namespace {

using catalog::Object;
using catalog::ObjectKind;
using Text = std::string_view;

Result<Vector> ToReg(const Call& call) {
  return MapRows(call, [&](size_t row) -> Result<Value> {
    const Result<Vector> found =
        Convert(call[0].Slice(row, 1), call.result_type, false, call.context);
    if (found.ok()) return found->Get(0);
    const SqlState code = found.error().code();
    const bool is_misspelled = code == sqlstate::kInvalidName || code == sqlstate::kSyntaxError;
    return is_misspelled || code == sqlstate::kFeatureNotSupported ? Result<Value>(found.error())
                                                                   : Value();
  });
}

std::optional<bool> IsVisible(const Directory& directory, int64_t oid) {
  const std::optional<RelationName> name = directory.NameOfRelation(oid);
  return name ? std::optional(directory.FindRelation({.name = name->name}) == oid) : std::nullopt;
}

std::optional<bool> TrueOrNull(bool exists) { return exists ? std::optional(true) : std::nullopt; }

MaybeText UnlessEmpty(Text comment) { return comment.empty() ? std::nullopt : MaybeText(comment); }

// The table of pg_catalog that lists the object.
Text TableOf(const Object& object) {
  return object.kind == ObjectKind::kDatabase ? "pg_database"
         : object.kind == ObjectKind::kSchema ? "pg_namespace"
                                              : "pg_class";
}

MaybeText CommentIn(const Directory& directory, int64_t oid, Text table) {
  if (table == "pg_proc") {
    const Routine* routine = FindRoutine(oid);
    return UnlessEmpty(
        routine == nullptr || routine->function == nullptr ? "" : routine->function->description);
  }
  if (const Object* object = directory.FindObject(oid)) {
    return UnlessEmpty(table.empty() || table == TableOf(*object) ? Text(object->comment) : "");
  }
  const Member* member = directory.FindMember(oid);
  if (member == nullptr) return std::nullopt;
  return UnlessEmpty(table.empty() ||
                             table == (member->constraint_type == 0 ? "pg_class" : "pg_constraint")
                         ? member->comment
                         : "");
}

MaybeText Comment(const Directory& directory, int64_t oid) { return CommentIn(directory, oid, ""); }

MaybeText ColumnComment(const Directory& directory, int64_t oid, int32_t number) {
  const Object* object = directory.FindObject(oid);
  const catalog::Table* table =
      object == nullptr ? nullptr : directory.catalog().FindTable(object->id);
  if (table == nullptr || number < 1 || number > std::ssize(table->columns)) return std::nullopt;
  return UnlessEmpty(table->columns[number - 1].comment);
}

std::string RoleName(const Directory& directory, int64_t oid) {
  const catalog::Role* role =
      catalog::FindRole(directory.catalog().access, static_cast<catalog::RoleId>(oid));
  return role == nullptr ? fmt::format("unknown (OID={})", oid) : role->name;
}

std::optional<int64_t> ObjectSize(const Directory& directory, int64_t oid) {
  if (const Object* object = directory.FindObject(oid))
    return StoredBytes(directory.catalog(), *object);
  return directory.NameOfRelation(oid) ? std::optional<int64_t>(0) : std::nullopt;
}

std::optional<int64_t> RelationSize(const Directory& directory, Text relation) {
  return ObjectSize(directory, RegOid(relation));
}

Result<int64_t> DatabaseSize(const Directory& directory, Text name) {
  if (const Object* database = directory.catalog().Find(catalog::kRoot, name))
    return StoredBytes(directory.catalog(), *database);
  return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", name);
}

// It moves to the next unit from 10,240 on, and rounds halves away from zero.
std::string PrettySize(int64_t bytes) {
  constexpr Text kUnits[] = {"kB", "MB", "GB", "TB", "PB"};
  constexpr int64_t kLimit = 10'240;
  if (bytes > -kLimit && bytes < kLimit) return fmt::format("{} bytes", bytes);
  size_t unit = 0;
  int64_t halves = bytes / 512;
  for (; unit + 1 < std::size(kUnits) && std::abs(halves) >= 2 * kLimit - 1; ++unit) halves /= 1024;
  return fmt::format("{} {}", (halves + (halves < 0 ? -1 : 1)) / 2, kUnits[unit]);
}

Result<std::string> NumberedElements(const Call& call, size_t row) {
  const ArrayView array(*DatumAt(call[0], row));
  ArrayBuilder list;
  for (int32_t number = 1; number <= static_cast<int32_t>(array.size()); ++number) {
    list.Add(array[number - 1]);
    list.Add(BytesOf(number));
  }
  return list.Finish();
}

Result<std::string> SplitOptions(const Call& call, size_t row) {
  const ArrayView options(*DatumAt(call[0], row));
  ArrayBuilder list;
  for (size_t i = 0; i < options.size(); ++i) {
    const Text option = options[i].value_or("");
    const size_t equals = option.find('=');
    list.Add(option.substr(0, equals));
    list.Add(equals == Text::npos ? Datum() : option.substr(equals + 1));
  }
  return list.Finish();
}

void DefineLookups(FunctionRegistry& registry) {
  for (const Text type : {"regclass", "regtype", "regproc", "regnamespace", "regrole"}) {
    registry
        .Define(fmt::format("to_{}", type), "Like the cast, but NULL if nothing has the name.",
                kStable)
        .Add(fmt::format("text -> {}", type), ToReg);
  }
  registry.Define("pg_table_is_visible", "Whether the search path leads to the relation.", kStable)
      .Add("oid -> bool", WithDirectory<IsVisible>);
  registry.Define("pg_type_is_visible", "True for any type.")
      .Add("oid -> bool", Scalar<[](int64_t oid) { return TrueOrNull(!FormatType(oid).empty()); }>);
  registry.Define("pg_function_is_visible", "True for any function.")
      .Add("oid -> bool",
           Scalar<[](int64_t oid) { return TrueOrNull(FindRoutine(oid) != nullptr); }>);
  registry.Define("pg_collation_is_visible", "True: all that is built in lies in pg_catalog.")
      .Add("oid -> bool", Scalar<[] { return true; }>)
      .Alias("pg_conversion_is_visible")
      .Alias("pg_opclass_is_visible")
      .Alias("pg_operator_is_visible")
      .Alias("pg_opfamily_is_visible")
      .Alias("pg_statistics_obj_is_visible")
      .Alias("pg_ts_config_is_visible")
      .Alias("pg_ts_dict_is_visible")
      .Alias("pg_ts_parser_is_visible")
      .Alias("pg_ts_template_is_visible");
  registry.Define("pg_partition_ancestors", "No rows: pg_class lists no partitions.")
      .AddSet("regclass -> relid regclass", [](const Call& call) {
        return ExpandLists(call,
                           [](const Call&, size_t) { return Result<std::string>(std::string()); },
                           {TypeId::kRegclass});
      });
  registry.Define("pg_relation_is_publishable", "False: there are no publications.")
      .Add("regclass -> bool", Scalar<[] { return false; }>);
  registry.Define("pg_get_userbyid", "A role's name.", kStable)
      .Add("oid -> name", WithDirectory<RoleName>);
  registry
      .Define("obj_description", "The comment on an object that the named table lists.", kStable)
      .Add("oid -> text", WithDirectory<Comment>)
      .Add("oid, name -> text", WithDirectory<CommentIn>)
      .Alias("shobj_description");
  registry.Define("col_description", "The comment on a table's column of that number.", kStable)
      .Add("oid, int4 -> text", WithDirectory<ColumnComment>);
}

void DefineSizes(FunctionRegistry& registry) {
  registry
      .Define("pg_relation_size", "The bytes of one copy of a table, with its indexes.", kStable)
      .Add("regclass -> int8", WithDirectory<RelationSize>)
      .Alias("pg_table_size")
      .Alias("pg_total_relation_size");
  registry.Define("pg_indexes_size", "Zero: indexes lie in their table's files.")
      .Add("regclass -> int8", Scalar<[] { return int64_t{0}; }>);
  registry.Define("pg_database_size", "The bytes of one copy of a database's tables.", kStable)
      .Add("oid -> int8", WithDirectory<ObjectSize>)
      .Add("name -> int8", WithDirectory<DatabaseSize>);
  registry.Define("pg_size_pretty", "A number of bytes in a fitting unit.")
      .Add("int8 -> text", Scalar<PrettySize>);
}

}  // namespace

void RegisterObjectFunctions(FunctionRegistry& registry) {
  DefineLookups(registry);
  DefineSizes(registry);
  FunctionRegistry::Definition expand =
      registry.Define("_pg_expandarray", "The elements as rows, numbered from 1.");
  for (const Text signature :
       {"int2[] -> x int2", "int2vector -> x int2", "int4[] -> x int4", "int8[] -> x int8",
        "oid[] -> x oid", "oidvector -> x oid", "text[] -> x text"}) {
    expand.AddSet(fmt::format("{}, n int4", signature), [](const Call& call) {
      return ExpandLists(call, NumberedElements, {call[0].type().element(), TypeId::kInteger});
    });
  }
  registry.Define("pg_options_to_table", "Each name=value of the array as a row.")
      .AddSet("text[] -> option_name text, option_value text", [](const Call& call) {
        return ExpandLists(call, SplitOptions, {TypeId::kText, TypeId::kText});
      });
}

}  // namespace colonnade::sql::pg_catalog
