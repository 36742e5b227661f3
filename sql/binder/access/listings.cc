#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/types/calendar.h"
#include "sql/binder/access/access_binder.h"
#include "sql/binder/lookup.h"

namespace colonnade::sql {
namespace {

using Rows = std::vector<std::vector<Value>>;

Value Text(std::string_view text) { return Value::Text(std::string(text)); }

Value Moment(int64_t micros) {
  if (micros == INT64_MAX) return Value::Null(TypeId::kTimestampTz);
  return Value::Of(TypeId::kTimestampTz,
                   IsInfinite(micros) ? micros : micros - kTimestampEpochMicros);
}

Value NameOf(const catalog::Access& access, catalog::RoleId role) {
  return Text(role == catalog::kPublic ? "public" : access.roles.at(role)->name);
}

Rows ListRoles(const catalog::Access& access) {
  Rows rows;
  for (const auto& [name, id] : access.role_names) {
    const catalog::Role& role = *access.roles.at(id);
    std::vector<std::string_view> member_of;
    for (const catalog::Membership& membership : role.member_of)
      member_of.push_back(access.roles.at(membership.role)->name);
    rows.push_back({Text(name), Value::Boolean(role.login), Value::Boolean(role.superuser),
                    Value::Boolean(role.create_database), Value::Boolean(role.create_role),
                    Text(fmt::format("{}", fmt::join(member_of, ", "))),
                    Moment(role.valid_until_micros)});
  }
  return rows;
}

// Of the object and all in it, as far as the role has any privilege on them.
void ListGrants(const catalog::Catalog& catalog, catalog::RoleId role,
                const catalog::Object& object, const std::string& name, Rows& rows) {
  if (PrivilegesOf(catalog, role, object) == 0) return;
  const std::shared_ptr<const catalog::ObjectAccess> rules = AccessOf(catalog, object);
  for (const catalog::Grant& grant : rules->grants) {
    std::vector<std::string> privileges;
    for (catalog::Privileges one = 1; one <= grant.privileges; one <<= 1) {
      if ((grant.privileges & one) == 0) continue;
      privileges.push_back(std::string(catalog::PrivilegeName(one)) +
                           ((grant.grantable & one) != 0 ? " WITH GRANT OPTION" : ""));
    }
    rows.push_back({Text(NounOf(object.kind)), Text(name), NameOf(catalog.access, rules->owner),
                    NameOf(catalog.access, grant.grantee),
                    Text(fmt::format("{}", fmt::join(privileges, ", ")))});
  }
  const bool is_schema = object.kind == catalog::ObjectKind::kSchema;
  if (!is_schema && object.kind != catalog::ObjectKind::kDatabase) return;
  for (const catalog::Object* child : catalog.Children(object.id))
    ListGrants(catalog, role, *child, is_schema ? name + "." + child->name : child->name, rows);
}

}  // namespace

Status AccessBinder::Bind(const ast::ShowAccess& show) {
  constexpr TypeId kText = TypeId::kText;
  constexpr TypeId kBoolean = TypeId::kBoolean;
  constexpr TypeId kTime = TypeId::kTimestampTz;
  statement_.tag = "SHOW";
  if (show.kind == ast::ShowAccess::Kind::kRoles) {
    return Answer({{"name", kText},
                   {"login", kBoolean},
                   {"superuser", kBoolean},
                   {"createdb", kBoolean},
                   {"createrole", kBoolean},
                   {"member_of", kText},
                   {"valid_until", kTime}},
                  ListRoles(access_));
  }
  Rows rows;
  if (show.kind == ast::ShowAccess::Kind::kGrants) {
    const catalog::Object& database = *TRY(CurrentDatabase(context_));
    ListGrants(catalog_, actor_.id, database, database.name, rows);
    return Answer({{"type", kText},
                   {"name", kText},
                   {"owner", kText},
                   {"grantee", kText},
                   {"privileges", kText}},
                  rows);
  }
  for (const auto& [digest, token] : access_.tokens) {
    if (!CheckManagesTokensOf(*access_.roles.at(token.user)).ok()) continue;
    rows.push_back({NameOf(access_, token.user), Text(token.name), Moment(token.created_micros),
                    Moment(token.valid_until_micros)});
  }
  std::ranges::sort(rows, {}, [](const std::vector<Value>& row) {
    return std::pair(row[0].bytes(), row[1].bytes());
  });
  return Answer({{"user_name", kText}, {"name", kText}, {"created", kTime}, {"valid_until", kTime}},
                rows);
}

}  // namespace colonnade::sql
