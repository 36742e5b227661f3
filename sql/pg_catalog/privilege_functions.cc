// has_table_privilege and its kin. The role is optional, and it and the object go by name or by
// OID.
#include <algorithm>

#include "base/types/ascii.h"
#include "catalog/privileges.h"
#include "sql/pg_catalog/functions.h"
#include "sql/pg_catalog/identifiers.h"
#include "sql/pg_catalog/oids.h"

namespace colonnade::sql::pg_catalog {
namespace {

using catalog::Privileges;
using catalog::RoleId;
using catalog::Securable;
using Text = std::string_view;

constexpr Text kWithGrant = " with grant option";
constexpr Text kWithAdmin = " with admin option";

Result<RoleId> RoleAt(const Directory& directory, const Vector& roles, size_t row) {
  if (roles.type().is(TypeId::kOid)) return static_cast<RoleId>(Operand<int64_t>(roles)[row]);
  const Text name = *DatumAt(roles, row);
  return name == "public" ? catalog::kPublic
                          : TRY(catalog::RoleNamed(directory.catalog().access, name))->id;
}

Result<int64_t> ObjectAt(const Directory& directory, Securable kind, const Vector& objects,
                         size_t row) {
  if (objects.type().is(TypeId::kOid)) return Operand<int64_t>(objects)[row];
  const Text name = *DatumAt(objects, row);
  if (kind == Securable::kDatabase) {
    if (const catalog::Object* database = directory.catalog().Find(catalog::kRoot, name))
      return ObjectOid(database->id);
    return Error(sqlstate::kUndefinedDatabase, "database \"{}\" does not exist", name);
  }
  if (kind != Securable::kSchema) return TRY(LookUp(directory, TypeId::kRegclass, name));
  if (const std::optional<uint32_t> oid = directory.FindSchema(name)) return *oid;
  return Error(sqlstate::kUndefinedSchema, "schema \"{}\" does not exist", name);
}

// Whether `holds(privilege, with an option)` is true for any in a list. It is empty for a word
// that it does not know.
template <typename Holds>
Result<std::optional<bool>> AnyOf(Text list, Holds holds) {
  bool any = false;
  do {
    const Text written = TrimSpace(ConsumeWhile(list, [](char c) { return c != ','; }));
    std::string word = Lowered(written);
    const bool with_option = word.ends_with(kWithGrant) || word.ends_with(kWithAdmin);
    if (with_option) word.resize(word.size() - kWithGrant.size());
    const std::optional<bool> held = holds(word, with_option);
    if (!held)
      return Error(sqlstate::kInvalidParameterValue, "unrecognized privilege type: \"{}\"",
                   written);
    any |= *held;
  } while (Consume(list, ','));
  return any;
}

// A grant covers all columns, so `kColumns` arguments that name one are passed over.
template <Securable kKind, size_t kColumns = 0>
Result<Vector> HasPrivilege(const Call& call) {
  const Directory directory = TRY(Directory::Of(call.context.session()));
  const catalog::Catalog& catalog = directory.catalog();
  const size_t place = call.arguments.size() - 2 - kColumns;
  return MapRows(call, [&](size_t row) -> Result<std::optional<bool>> {
    const RoleId role = place == 0 ? directory.role() : TRY(RoleAt(directory, call[0], row));
    int64_t oid = TRY(ObjectAt(directory, kKind, call[place], row));
    if (const Member* index = directory.FindMember(oid)) oid = ObjectOid(index->table->id);
    Privileges held =
        catalog::privilege::kSelect | catalog::privilege::kUsage;  // Of what is built in.
    Privileges grantable = 0;
    if (const catalog::Object* object = directory.FindObject(oid)) {
      held = catalog::PrivilegesOf(catalog, role, *object);
      grantable = catalog::GrantablePrivilegesOf(catalog, role, *object);
    } else if (!directory.NameOfSchema(oid) && !directory.NameOfRelation(oid)) {
      return std::nullopt;
    }
    return AnyOf(*DatumAt(call.arguments.back(), row), [&](Text word, bool with_option) {
      const Privileges wanted = catalog::PrivilegeNamed(word) & catalog::AllPrivileges(kKind);
      return wanted == 0 ? std::nullopt
                         : std::optional(((with_option ? grantable : held) & wanted) != 0);
    });
  });
}

bool Administers(const catalog::Access& access, RoleId role, RoleId other) {
  return catalog::IsAdministrator(access, role) ||
         std::ranges::any_of(catalog::RolesOf(access, role, false), [&](RoleId id) {
           const catalog::Role* member = catalog::FindRole(access, id);
           return member != nullptr &&
                  std::ranges::any_of(member->member_of, [&](catalog::Membership membership) {
                    return membership.role == other && membership.admin_option;
                  });
         });
}

Result<Vector> HasRole(const Call& call) {
  const Directory directory = TRY(Directory::Of(call.context.session()));
  const catalog::Access& access = directory.catalog().access;
  const size_t place = call.arguments.size() - 2;
  return MapRows(call, [&](size_t row) -> Result<std::optional<bool>> {
    const RoleId role = place == 0 ? directory.role() : TRY(RoleAt(directory, call[0], row));
    const RoleId other = TRY(RoleAt(directory, call[place], row));
    return AnyOf(*DatumAt(call.arguments.back(), row),
                 [&](Text word, bool with_option) -> std::optional<bool> {
                   if (word != "usage" && word != "member") return std::nullopt;
                   if (with_option) return Administers(access, role, other);
                   return word == "usage" ? catalog::ActsAs(access, role, other)
                                          : catalog::IsMember(access, role, other);
                 });
  });
}

// Kinds of object that do not exist here have no privileges.
std::string DefaultAcl(const Directory& directory, Text letter, int64_t owner) {
  constexpr Text kLetters = "dnrs";  // By Securable.
  const size_t kind = letter.empty() ? Text::npos : kLetters.find(letter[0]);
  if (kind == Text::npos) return {};
  ArrayBuilder items;
  for (const std::string& item : catalog::AclItems(
           directory.catalog().access,
           catalog::BuiltInGrants(static_cast<Securable>(kind), static_cast<RoleId>(owner)))) {
    items.Add(item);
  }
  return items.Finish();
}

void Define(FunctionRegistry& registry, Text name, Text description, Kernel kernel,
            std::initializer_list<Text> columns = {""}) {
  FunctionRegistry::Definition definition = registry.Define(name, description, kStable);
  for (const Text role : {"", "name, ", "oid, "}) {
    for (const Text object : {"text", "oid"}) {
      for (const Text column : columns)
        definition.Add(fmt::format("{}{}, {}text -> bool", role, object, column), kernel);
    }
  }
}

}  // namespace

void RegisterPrivilegeFunctions(FunctionRegistry& registry) {
  constexpr Text kMeaning =
      "Whether the role, or the current one, has any of the listed privileges.";
  Define(registry, "has_database_privilege", kMeaning, HasPrivilege<Securable::kDatabase>);
  Define(registry, "has_schema_privilege", kMeaning, HasPrivilege<Securable::kSchema>);
  Define(registry, "has_table_privilege", kMeaning, HasPrivilege<Securable::kTable>);
  Define(registry, "has_sequence_privilege", kMeaning, HasPrivilege<Securable::kSequence>);
  Define(registry, "has_any_column_privilege", kMeaning, HasPrivilege<Securable::kTable>);
  Define(registry, "has_column_privilege", kMeaning, HasPrivilege<Securable::kTable, 1>,
         {"text, ", "int2, "});
  Define(registry, "pg_has_role", "Whether the role has USAGE of the other, or is its MEMBER.",
         HasRole);
  registry.Define("acldefault", "The privileges that a role's new object of a kind has.", kStable)
      .Add("\"char\", oid -> text[]", WithDirectory<DefaultAcl>);
}

}  // namespace colonnade::sql::pg_catalog
