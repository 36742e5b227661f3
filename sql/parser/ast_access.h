#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "sql/parser/ast.h"

// The statements about roles and privileges, as written.
namespace colonnade::sql::ast {

struct RoleName {
  enum class Kind : uint8_t { kNamed, kPublic, kCurrent, kSession };

  Kind kind = Kind::kCurrent;
  Name name;
};

struct RoleOptions {
  std::optional<bool> superuser;
  std::optional<bool> login;
  std::optional<bool> create_database;
  std::optional<bool> create_role;
  std::optional<bool> inherit;
  std::optional<std::string_view> password;  // Empty for NULL.
  std::optional<Name> valid_until;
};

struct CreateRole {
  Name name;
  RoleOptions options;
  List<RoleName> in_roles;
  List<RoleName> members;
  List<RoleName> admins;
};

struct AlterRole {
  RoleName role;
  RoleOptions options;
  Name new_name;
  Name limit;  // With SET, or without a value, RESET.
  std::string_view limit_value = "0";
};

struct DropRoles {
  List<RoleName> roles;
  bool if_exists = false;
};

struct GrantRoles {
  List<RoleName> roles;
  List<RoleName> members;
  bool revoke = false;
  bool admin_option = false;
};

enum class AccessTarget : uint8_t { kDatabase, kSchema, kTable, kSequence, kView };

struct GrantPrivileges {
  List<Name> privileges;  // None for ALL.
  AccessTarget target = AccessTarget::kTable;
  List<QualifiedName> objects;
  List<Name> schemas;  // Of ALL TABLES IN SCHEMA, or of ALTER DEFAULT PRIVILEGES IN SCHEMA.
  List<RoleName> grantees;
  bool revoke = false;
  bool grant_option = false;
  bool cascade = false;
};

struct DefaultPrivileges {
  List<RoleName> creators;
  GrantPrivileges grant;
};

struct SetOwner {
  AccessTarget target = AccessTarget::kTable;
  QualifiedName object;
  bool if_exists = false;
  RoleName owner;
};

// REASSIGN OWNED, or without an heir, DROP OWNED.
struct Disown {
  List<RoleName> roles;
  std::optional<RoleName> heir;
  bool cascade = false;
};

struct CreateToken {
  Name name;
  RoleName user;
  std::optional<Name> valid_until;
};

struct DropToken {
  Name name;
  RoleName user;
  bool if_exists = false;
};

struct ShowAccess {
  enum class Kind : uint8_t { kRoles, kGrants, kTokens };

  Kind kind = Kind::kRoles;
};

struct AccessBody {
  std::variant<CreateRole, AlterRole, DropRoles, GrantRoles, GrantPrivileges, DefaultPrivileges,
               SetOwner, Disown, CreateToken, DropToken, ShowAccess>
      statement;
};

}  // namespace colonnade::sql::ast
