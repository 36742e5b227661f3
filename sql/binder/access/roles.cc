#include <algorithm>

#include "base/crypto.h"
#include "base/scram.h"
#include "base/types/ascii.h"
#include "base/types/calendar.h"
#include "base/types/text_input.h"
#include "sql/binder/access/access_binder.h"
#include "sql/binder/caps.h"

namespace colonnade::sql {
namespace {

using catalog::Role;

constexpr std::string_view kTokenPrefix = "cln_";
constexpr size_t kTokenBytes = 32;

Status CheckNewName(ast::Name name) {
  if (name.text != "public" && name.text != "none" && !name.text.starts_with("pg_")) return Ok();
  return Error(sqlstate::kReservedName, "role name \"{}\" is reserved", name.text)
      .At(name.position);
}

bool IsMd5Hash(std::string_view password) {
  return password.size() == 35 && password.starts_with("md5") &&
         std::ranges::all_of(password.substr(3), [](char c) { return HexValue(c) >= 0; });
}

Status ReadPassword(std::string_view password, catalog::pb::AccessChange::Attributes& attributes) {
  if (password.size() > kMaxPasswordBytes)
    return Error(sqlstate::kLimitExceeded, "a password may have at most {} bytes",
                 kMaxPasswordBytes);
  if (IsMd5Hash(password))
    return Error(sqlstate::kFeatureNotSupported, "passwords hashed with MD5 are not supported");
  if (password.empty() || ScramVerifier::Parse(password)) {
    attributes.set_verifier(std::string(password));
  } else {
    attributes.set_password(std::string(password));
  }
  return Ok();
}

Status ReadLimit(const ast::AlterRole& alter, catalog::pb::AccessChange::Attributes& attributes) {
  const std::string_view name = alter.limit.text;
  if (name != "all" && name != kMemoryLimit.name && name != kMaxQueries.name) {
    return Error(sqlstate::kFeatureNotSupported, "setting \"{}\" for a role is not supported", name)
        .WithHint("a role can have a memory_limit and max_queries")
        .At(alter.limit.position);
  }
  if (name != kMaxQueries.name)
    attributes.set_memory_limit(TRY(ParseSetting(kMemoryLimit, alter.limit_value)));
  if (name != kMemoryLimit.name)
    attributes.set_max_queries(TRY(ParseSetting(kMaxQueries, alter.limit_value)));
  return Ok();
}

// Whether whoever can log in as it, or is in it, can become an administrator.
bool LeadsToAdministrator(const catalog::Access& access, const Role& role) {
  return std::ranges::any_of(RolesOf(access, role.id, false),
                             [&](catalog::RoleId id) { return IsAdministrator(access, id); });
}

}  // namespace

bool AccessBinder::Manages(const Role& role) const {
  return actor_.superuser || (actor_.create_role && !LeadsToAdministrator(access_, role));
}

Result<int64_t> AccessBinder::ReadMoment(ast::Name text) const {
  const Result<Value> moment = ParseValue(text.text, TypeId::kTimestampTz,
                                          TRY(TimeZone::FindSetting(context_.session.time_zone)));
  if (!moment.ok()) return moment.error().At(text.position);
  const int64_t since_2000 = moment->get<int64_t>();
  if (IsInfinite(since_2000)) return since_2000;
  return std::min(since_2000, INT64_MAX - kTimestampEpochMicros) + kTimestampEpochMicros;
}

Status AccessBinder::Read(const ast::RoleOptions& options, Change::Attributes& attributes) const {
  if (options.superuser) attributes.set_superuser(*options.superuser);
  if (options.login) attributes.set_login(*options.login);
  if (options.create_database) attributes.set_create_database(*options.create_database);
  if (options.create_role) attributes.set_create_role(*options.create_role);
  if (options.inherit) attributes.set_inherit(*options.inherit);
  if (options.valid_until) attributes.set_valid_until_micros(TRY(ReadMoment(*options.valid_until)));
  return options.password ? ReadPassword(*options.password, attributes) : Ok();
}

Status AccessBinder::Bind(const ast::CreateRole& create) {
  statement_.tag = "CREATE ROLE";
  if (!actor_.superuser && create.options.superuser == true)
    return Denied("must be superuser to create superusers");
  if (!actor_.superuser && !actor_.create_role) return Denied("permission denied to create role");
  TRY(CheckNewName(create.name));
  Change::SetRole& change = *Add().mutable_create_role();
  const std::string_view name = create.name.text;
  change.set_name(std::string(name));
  TRY(Read(create.options, *change.mutable_attributes()));
  for (const ast::RoleName& written : create.in_roles) {
    const Role& role = *TRY(Find(written));
    TRY(CheckGrantsMembership(role));
    AddMembership(role.name, name, false, false);
  }
  for (const ast::RoleName& member : create.members)
    AddMembership(name, TRY(Find(member))->name, false, false);
  for (const ast::RoleName& member : create.admins)
    AddMembership(name, TRY(Find(member))->name, false, true);
  return Ok();
}

Status AccessBinder::Bind(const ast::AlterRole& alter) {
  statement_.tag = "ALTER ROLE";
  const Role& role = *TRY(Find(alter.role));
  const ast::RoleOptions& options = alter.options;
  if (!actor_.superuser && (options.superuser || !alter.limit.empty()))
    return Denied("must be superuser to change a role's SUPERUSER or its limits");
  const bool only_password = !options.login && !options.create_database && !options.create_role &&
                             !options.inherit && !options.valid_until && alter.new_name.empty();
  if (!Manages(role) && !(only_password && role.id == actor_.id))
    return Denied("permission denied to alter role");

  Change::SetRole& change = *Add().mutable_alter_role();
  change.set_name(role.name);
  if (!alter.new_name.empty()) {
    if (role.id == actor_.id || role.name == context_.session.session_user)
      return Error(sqlstate::kFeatureNotSupported, "session user cannot be renamed");
    TRY(CheckNewName(alter.new_name));
    change.set_new_name(std::string(alter.new_name.text));
  }
  if (!alter.limit.empty()) TRY(ReadLimit(alter, *change.mutable_attributes()));
  return Read(options, *change.mutable_attributes());
}

Status AccessBinder::Bind(const ast::DropRoles& drop) {
  statement_.tag = "DROP ROLE";
  if (!actor_.superuser && !actor_.create_role) return Denied("permission denied to drop role");
  for (const ast::RoleName& name : drop.roles) {
    if (name.kind != ast::RoleName::Kind::kNamed)
      return Error(sqlstate::kInvalidParameterValue,
                   "cannot use special role specifier in DROP ROLE");
    const Result<const Role*> found = Find(name);
    if (!found.ok() && drop.if_exists) {
      statement_.notices.push_back(found.error().message() + ", skipping");
      continue;
    }
    const Role& role = *TRY(found);
    if (role.id == actor_.id || role.name == context_.session.session_user)
      return Error(sqlstate::kObjectInUse, "current user cannot be dropped");
    if (!Manages(role)) return Denied("must be superuser to drop superusers");
    Add().set_drop_role(role.name);
  }
  return Ok();
}

// Membership.

Status AccessBinder::CheckGrantsMembership(const Role& role) const {
  if (Manages(role)) return Ok();
  if (role.superuser) return Denied("must be superuser to alter superusers");
  for (const catalog::RoleId id : RolesOf(access_, actor_.id, false)) {
    for (const catalog::Membership& membership : access_.roles.at(id)->member_of) {
      if (membership.role == role.id && membership.admin_option) return Ok();
    }
  }
  return Denied("must have admin option on role \"{}\"", role.name);
}

void AccessBinder::AddMembership(std::string_view role, std::string_view member, bool revoke,
                                 bool admin_option) {
  Change::SetMembership& change = *Add().mutable_set_membership();
  change.set_role(std::string(role));
  change.set_member(std::string(member));
  change.set_revoke(revoke);
  change.set_admin_option(admin_option);
}

Status AccessBinder::Bind(const ast::GrantRoles& grant) {
  statement_.tag = grant.revoke ? "REVOKE ROLE" : "GRANT ROLE";
  for (const ast::RoleName& name : grant.roles) {
    const Role& role = *TRY(Find(name));
    TRY(CheckGrantsMembership(role));
    for (const ast::RoleName& written : grant.members) {
      const Role& member = *TRY(Find(written));
      if (grant.revoke &&
          std::ranges::count(member.member_of, role.id, &catalog::Membership::role) == 0) {
        statement_.notices.push_back(
            fmt::format("role \"{}\" is not a member of role \"{}\"", member.name, role.name));
      }
      AddMembership(role.name, member.name, grant.revoke, grant.admin_option);
    }
  }
  return Ok();
}

// Tokens.

Status AccessBinder::CheckManagesTokensOf(const Role& user) const {
  if (user.name == context_.session.session_user || Manages(user)) return Ok();
  return Denied("permission denied for the tokens of role \"{}\"", user.name);
}

Status AccessBinder::Bind(const ast::CreateToken& create) {
  statement_.tag = "CREATE TOKEN";
  const Role& user = *TRY(Find(create.user));
  TRY(CheckManagesTokensOf(user));
  if (!user.login) {
    return Error(sqlstate::kNotInPrerequisiteState, "role \"{}\" is not permitted to log in",
                 user.name);
  }
  const std::string secret = std::string(kTokenPrefix) + ToHex(UnguessableBytes(kTokenBytes));
  Change::SetToken& change = *Add().mutable_create_token();
  change.set_user(user.name);
  change.set_name(std::string(create.name.text));
  change.set_digest(Sha256(secret));
  change.set_valid_until_micros(create.valid_until ? TRY(ReadMoment(*create.valid_until))
                                                   : INT64_MAX);
  return Answer({{"token", TypeId::kText}}, {{Value::Text(secret)}});
}

Status AccessBinder::Bind(const ast::DropToken& drop) {
  statement_.tag = "DROP TOKEN";
  const Role& user = *TRY(Find(drop.user));
  TRY(CheckManagesTokensOf(user));
  if (drop.if_exists && FindToken(access_, user.id, drop.name.text) == nullptr) {
    statement_.notices.push_back(
        fmt::format("token \"{}\" does not exist, skipping", drop.name.text));
    return Ok();
  }
  Change::SetToken& change = *Add().mutable_drop_token();
  change.set_user(user.name);
  change.set_name(std::string(drop.name.text));
  return Ok();
}

}  // namespace colonnade::sql
