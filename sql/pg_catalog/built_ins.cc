#include "sql/pg_catalog/built_ins.h"

#include <algorithm>
#include <set>
#include <vector>

#include "base/types/ascii.h"
#include "base/types/reg.h"
#include "base/types/type_name.h"
#include "sql/function/builtins.h"
#include "sql/pg_catalog/definitions.h"
#include "sql/pg_catalog/oids.h"

namespace colonnade::sql::pg_catalog {
namespace {

// By TypePattern::Kind, like kPolymorphicNames.
constexpr uint32_t kPolymorphicOids[] = {0, 2276, 2283, 2776, 2277, 5077, 5078};
constexpr uint32_t kNameCollationOid = 950;
constexpr uint32_t kInternalLanguageOid = 12;
constexpr std::string_view kTransfers[] = {"in", "out", "recv", "send"};

bool IsPlainArray(Type type) { return type.array && !type.is_vector(); }

bool IsPseudoType(Type type) {
  return type.id == TypeId::kRecord || type.id == TypeId::kVoid || type.id == TypeId::kUnknown;
}

// Some drivers know a type by these names: "int4in", "date_send".
std::string TransferName(Type type, std::string_view transfer) {
  const TypeCategory category = CategoryOf(type);
  const bool joined = type.is_vector() || category == TypeCategory::kString ||
                      category == TypeCategory::kBoolean || category == TypeCategory::kUnknown ||
                      type.is(TypeId::kBytea) || type.is(TypeId::kSingleChar) ||
                      (category == TypeCategory::kNumber && !type.is(TypeId::kNumeric));
  return fmt::format("{}{}{}", IsPlainArray(type) ? "array" : ShortTypeName(type),
                     joined ? "" : "_", transfer);
}

Cell TransferCell(std::string_view column, Type type, std::string_view transfer) {
  const std::span<const Routine> all = AllRoutines();
  const Routine& routine =
      *std::ranges::find(all.rbegin(), all.rend(), TransferName(type, transfer), &Routine::name);
  return {column, MakeReg(routine.oid, routine.name)};
}

char CategoryLetter(Type type) {
  constexpr std::string_view kLetters = "ABDNUSTX";  // By TypeCategory.
  if (type.is(TypeId::kSingleChar)) return 'Z';
  return IsPseudoType(type) && type.id != TypeId::kUnknown ? 'P' : kLetters[Raw(CategoryOf(type))];
}

void FillTypes(const Directory&, Rows& rows) {
  for (const Type type : AllTypes()) {
    rows.Add({{"oid", OidOf(type)},
              {"typname", fmt::format("{}{}", IsPlainArray(type) ? "_" : "", ShortTypeName(type))},
              {"typlen", LengthOf(type)},
              {"typbyval", IsPassedByValue(type)},
              {"typtype", IsPseudoType(type) ? 'p' : 'b'},
              {"typcategory", CategoryLetter(type)},
              {"typispreferred", IsPreferred(type)},
              Cell("typelem", OidOf(type.element())).If(type.array),
              Cell("typarray", OidOf(type.WithArray())).If(!type.array),
              TransferCell("typinput", type, "in"),
              TransferCell("typoutput", type, "out"),
              TransferCell("typreceive", type, "recv"),
              TransferCell("typsend", type, "send"),
              {"typdelim", ','},
              {"typstorage", StorageOf(type)},
              {"typcollation", CollationOf(type)}});
  }
  for (size_t kind = 1; kind < kPolymorphicNames.size(); ++kind) {
    rows.Add({{"oid", kPolymorphicOids[kind]},
              {"typname", kPolymorphicNames[kind]},
              {"typlen", 4},
              {"typtype", 'p'},
              {"typcategory", 'P'}});
  }
}

void FillRoutines(const Directory&, Rows& rows) {
  constexpr std::string_view kKinds = "fawf";        // By FunctionKind.
  constexpr std::string_view kVolatilities = "isv";  // By Volatility.
  for (const auto& [oid, name, function] : AllRoutines()) {
    if (function == nullptr) {
      rows.Add({{"oid", oid}, {"proname", name}, {"prosrc", name}});
      continue;
    }
    Cell::Numbers types;
    for (const TypePattern& parameter : function->parameters)
      types.push_back(PatternOid(parameter));
    rows.Add({{"oid", oid},
              {"proname", name},
              {"prosrc", name},
              {"prokind", kKinds[Raw(function->kind)]},
              {"proisstrict", function->strict},
              {"proretset", function->kind == FunctionKind::kSetReturning},
              {"provolatile", kVolatilities[Raw(function->volatility)]},
              {"pronargs", types.size()},
              {"provariadic", function->variadic ? types.back() : 0},
              {"prorettype", PatternOid(function->result)},
              {"proargtypes", types}});
  }
}

void FillAccessMethods(const Directory&, Rows& rows) {
  rows.Add({{"oid", kHeapOid}, {"amname", "heap"}, {"amtype", 't'}});
  rows.Add({{"oid", kBtreeOid}, {"amname", "btree"}, {"amtype", 'i'}});
}

void FillCollations(const Directory&, Rows& rows) {
  rows.Add({{"oid", kDefaultCollationOid}, {"collname", "default"}, {"collprovider", 'd'}});
  rows.Add(
      {{"oid", kNameCollationOid}, {"collname", "C"}, {"collcollate", "C"}, {"collctype", "C"}});
  rows.Add({{"oid", 951}, {"collname", "POSIX"}, {"collcollate", "POSIX"}, {"collctype", "POSIX"}});
}

void FillLanguages(const Directory&, Rows& rows) {
  rows.Add({{"oid", kInternalLanguageOid}, {"lanname", "internal"}});
}

void FillTablespaces(const Directory&, Rows& rows) {
  rows.Add({{"oid", 1663}, {"spcname", "pg_default"}});
}

constexpr TableDefinition kTables[] = {
    {1247, "pg_type",
     "oid oid, typname name, typnamespace oid=11, typowner oid=10, typlen int2, typbyval bool, "
     "typtype char, typcategory char, typispreferred bool, typisdefined bool=t, "
     "typdelim char, typrelid oid, typsubscript regproc, typelem oid, typarray oid, "
     "typinput regproc, typoutput regproc, typreceive regproc, typsend regproc, "
     "typmodin regproc, typmodout regproc, typanalyze regproc, typalign char=i, "
     "typstorage char=p, typnotnull bool, typbasetype oid, typtypmod int4=-1, typndims int4, "
     "typcollation oid, typdefaultbin text, typdefault text, typacl text[]",
     FillTypes},
    {kPgProcOid, "pg_proc",
     "oid oid, proname name, pronamespace oid=11, proowner oid=10, prolang oid=12, "
     "procost float4=1, prorows float4, provariadic oid, prosupport regproc, prokind char=f, "
     "prosecdef bool, proleakproof bool, proisstrict bool, proretset bool, provolatile char=i, "
     "proparallel char=s, pronargs int2, pronargdefaults int2, prorettype oid, "
     "proargtypes oidvector, proallargtypes oid[], proargmodes char[], proargnames text[], "
     "proargdefaults text, protrftypes oid[], prosrc text, probin text, prosqlbody text, "
     "proconfig text[], proacl text[]",
     FillRoutines},
    {2601, "pg_am", "oid oid, amname name, amhandler regproc, amtype char", FillAccessMethods},
    {3456, "pg_collation",
     "oid oid, collname name, collnamespace oid=11, collowner oid=10, collprovider char=c, "
     "collisdeterministic bool=t, collencoding int4=-1, collcollate text, collctype text, "
     "colliculocale text, collversion text",
     FillCollations},
    {2612, "pg_language",
     "oid oid, lanname name, lanowner oid=10, lanispl bool, lanpltrusted bool, "
     "lanplcallfoid oid, laninline oid, lanvalidator oid, lanacl text[]",
     FillLanguages},
    {1213, "pg_tablespace",
     "oid oid, spcname name, spcowner oid=10, spcacl text[], spcoptions text[]", FillTablespaces},
};

}  // namespace

std::span<const TableDefinition> BuiltInTables() { return kTables; }

bool IsPassedByValue(Type type) { return LengthOf(type) > 0 && LengthOf(type) <= 8; }

char StorageOf(Type type) {
  if (type.is(TypeId::kNumeric)) return 'm';
  return LengthOf(type) == -1 && !type.is_vector() ? 'x' : 'p';
}

uint32_t CollationOf(Type type) {
  if (type.id == TypeId::kName) return kNameCollationOid;
  return CategoryOf(type.element()) == TypeCategory::kString ? kDefaultCollationOid : 0;
}

std::span<const Routine> AllRoutines() {
  static const auto& all = *[] {
    auto* routines = new std::vector<Routine>;
    const auto add = [&](std::string name, const Function* function) {
      routines->push_back(
          {static_cast<uint32_t>(kFirstFunctionOid + routines->size()), std::move(name), function});
    };
    for (const Function& function : FunctionRegistry::Get().all()) {
      if (IsLetter(function.name[0])) add(function.name, &function);
    }
    std::set<std::string> transfers;
    for (const Type type : AllTypes()) {
      for (const std::string_view transfer : kTransfers)
        transfers.insert(TransferName(type, transfer));
    }
    for (const std::string& name : transfers) add(name, nullptr);
    return routines;
  }();
  return all;
}

const Routine* FindRoutine(int64_t oid) {
  const int64_t place = oid - kFirstFunctionOid;
  return place >= 0 && place < std::ssize(AllRoutines()) ? &AllRoutines()[place] : nullptr;
}

std::string FormatType(int64_t oid, std::optional<int32_t> modifier) {
  if (const std::optional<Type> type = TypeWithOid(oid, modifier.value_or(-1))) {
    return modifier ? TypeNameWithModifiers(*type) : TypeName(*type);
  }
  return std::string(
      kPolymorphicNames[(std::ranges::find(kPolymorphicOids, oid) - kPolymorphicOids) %
                        std::size(kPolymorphicOids)]);
}

uint32_t PatternOid(const TypePattern& pattern) {
  return pattern.kind == TypePattern::Kind::kExact ? OidOf(pattern.type)
                                                   : kPolymorphicOids[Raw(pattern.kind)];
}

}  // namespace colonnade::sql::pg_catalog
