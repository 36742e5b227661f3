#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/ids.h"
#include "base/persistent_map.h"

// Who exists and what each may do. catalog/privileges.h answers questions about it.
namespace colonnade::catalog {

enum class RoleId : uint64_t {};  // Never reused.
inline constexpr RoleId kPublic{0};
// It owns whatever has no owner on record.
inline constexpr RoleId kFirstAdministrator{10};
inline constexpr std::string_view kFirstAdministratorName = "admin";

// A set of these bits, which are in the order of PostgreSQL's letters "arwdDxtUCTc".
using Privileges = uint32_t;
namespace privilege {
inline constexpr Privileges kInsert = 1 << 0;
inline constexpr Privileges kSelect = 1 << 1;
inline constexpr Privileges kUpdate = 1 << 2;
inline constexpr Privileges kDelete = 1 << 3;
inline constexpr Privileges kTruncate = 1 << 4;
inline constexpr Privileges kReferences = 1 << 5;
inline constexpr Privileges kTrigger = 1 << 6;
inline constexpr Privileges kUsage = 1 << 7;
inline constexpr Privileges kCreate = 1 << 8;
inline constexpr Privileges kTemporary = 1 << 9;
inline constexpr Privileges kConnect = 1 << 10;
inline constexpr Privileges kOwn = 1 << 11;  // Needed, never granted.
}  // namespace privilege

// What a statement requires: any one of the privileges on the object. With no object, it requires
// an administrator.
struct Need {
  ObjectId object{};
  Privileges privileges = 0;
  ObjectId through_view{};  // If set, it is this view's owner who must have them.
};

// Who has logged in, and with what. It stops being valid when that is taken away.
struct Login {
  RoleId user = kFirstAdministrator;
  std::string token;     // The digest of a bearer token, if one was used.
  std::string verifier;  // If set, the login lasts only while this is the user's password.
};

struct Membership {
  RoleId role{};
  bool admin_option = false;
};

struct Role {
  RoleId id{};
  std::string name;
  bool superuser = false;
  bool login = false;
  bool create_database = false;
  bool create_role = false;
  bool inherit = true;
  std::string verifier;  // Of the password, in PostgreSQL's SCRAM-SHA-256 form. Empty for none.
  int64_t valid_until_micros = INT64_MAX;  // Of the password, since 1970.
  std::vector<Membership> member_of;
  // For all of its statements together, on each node. Zero for no limit.
  uint64_t memory_limit = 0;
  uint32_t max_queries = 0;
};

struct Grant {
  RoleId grantee{};
  RoleId grantor{};
  Privileges privileges = 0;
  Privileges grantable = 0;
};

struct ObjectAccess {
  RoleId owner = kFirstAdministrator;
  std::vector<Grant> grants;  // The owner's own are among them.
};

struct Token {
  RoleId user{};
  std::string name;
  int64_t created_micros = 0;
  int64_t valid_until_micros = INT64_MAX;
};

// The kinds of object that differ in their privileges. A view counts as a table.
enum class Securable : uint8_t { kDatabase, kSchema, kTable, kSequence };

struct Access {
  // What a new cluster starts with: the first administrator, without a password.
  static Access Initial();

  Version changed_at = 0;
  uint64_t next_role_id = 16384;
  bool first_password_set = false;

  PersistentMap<RoleId, std::shared_ptr<const Role>> roles;
  PersistentMap<std::string, RoleId> role_names;
  // Erase an object's entry when it can no longer be brought back.
  PersistentMap<ObjectId, std::shared_ptr<const ObjectAccess>> objects;
  // What a role's new objects of a kind start with, in a database or, on top of that, in a schema.
  PersistentMap<std::tuple<RoleId, ObjectId, Securable>, std::vector<Grant>> default_grants;
  PersistentMap<std::string, Token> tokens;  // By the SHA-256 of the secret.
};

}  // namespace colonnade::catalog
