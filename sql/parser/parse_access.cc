#include <algorithm>
#include <utility>
#include <vector>

#include "sql/parser/access_parser.h"

namespace colonnade::sql {
namespace {

using ast::AccessTarget;

// By AccessTarget.
constexpr std::string_view kTargets[] = {"database", "schema", "table", "sequence", "view"};

constexpr std::pair<std::string_view, std::optional<bool> ast::RoleOptions::*> kRoleFlags[] = {
    {"superuser", &ast::RoleOptions::superuser},
    {"login", &ast::RoleOptions::login},
    {"createdb", &ast::RoleOptions::create_database},
    {"createrole", &ast::RoleOptions::create_role},
    {"inherit", &ast::RoleOptions::inherit}};

Error Redundant() { return Error(sqlstate::kSyntaxError, "conflicting or redundant options"); }

}  // namespace

const ast::AccessBody* AccessParser::OptionalAccess() {
  const std::optional<ast::AccessBody> body = OptionalAccessBody();
  return body ? arena_.New(*body) : nullptr;
}

std::optional<ast::AccessBody> AccessParser::OptionalAccessBody() {
  using Body = ast::AccessBody;
  using Shown = ast::ShowAccess::Kind;
  const bool is_user = next().is("user");
  const bool is_group = next().is("group");
  if (AtAny({"grant", "revoke"})) return GrantOrRevoke();
  if (AcceptRoleCommand("create")) return Body{CreateRole(is_user)};
  if (AcceptRoleCommand("alter")) return AlterRole(is_group);
  if (AcceptRoleCommand("drop")) {
    const bool if_exists = Accept("if", "exists");
    return Body{ast::DropRoles{RoleNames(), if_exists}};
  }
  if (Accept("alter", "default")) return Body{DefaultPrivileges()};
  if (AtSetOwner()) return Body{SetOwner()};
  if (const bool reassign = Accept("reassign", "owned"); reassign || Accept("drop", "owned")) {
    Expect("by");
    const ast::List<ast::RoleName> roles = RoleNames();
    if (!reassign) return Body{ast::Disown{.roles = roles, .cascade = Cascade()}};
    Expect("to");
    return Body{ast::Disown{roles, RoleName()}};
  }
  if (Accept("create", "token")) {
    ast::CreateToken create{ExpectName(), TokenUser()};
    if (Accept("valid", "until")) create.valid_until = Moment();
    return Body{create};
  }
  if (Accept("drop", "token")) {
    const bool if_exists = Accept("if", "exists");
    return Body{ast::DropToken{ExpectName(), TokenUser(), if_exists}};
  }
  if (Accept("show", "roles") || Accept("show", "users"))
    return Body{ast::ShowAccess{Shown::kRoles}};
  if (Accept("show", "grants")) return Body{ast::ShowAccess{Shown::kGrants}};
  if (Accept("show", "tokens")) return Body{ast::ShowAccess{Shown::kTokens}};
  return std::nullopt;
}

// Roles.

bool AccessParser::AcceptRoleCommand(std::string_view verb) {
  if (At(verb, "user") && Peek(1).is("mapping") && (Peek(2).is("for") || Peek(2).is("if")))
    Refuse("USER MAPPING");
  return Accept(verb, "role") || Accept(verb, "user") || Accept(verb, "group");
}

ast::RoleName AccessParser::RoleName() {
  using Kind = ast::RoleName::Kind;
  const ast::Name keyword{.position = position()};
  if (AcceptAny({"current_user", "current_role"})) return {Kind::kCurrent, keyword};
  if (Accept("session_user")) return {Kind::kSession, keyword};
  if (!IsName(token()) && !IsFunctionName(token())) FailSyntax();
  const ast::Name name = ExpectLabel();
  return {name.text == "public" ? Kind::kPublic : Kind::kNamed, name};
}

ast::List<ast::RoleName> AccessParser::RoleNames() {
  return CommaList([this] {
    Accept("group");
    return RoleName();
  });
}

ast::Name AccessParser::Moment() {
  const uint32_t start = position();
  return {Expect(Token::Kind::kString), start};
}

bool AccessParser::OptionalRoleOption(ast::RoleOptions& options) {
  for (const auto& [word, flag] : kRoleFlags) {
    const bool on = At(word);
    if (!on && !At(std::string("no").append(word))) continue;
    if (options.*flag) Fail(Redundant());
    options.*flag = on;
    Take();
    return true;
  }
  RefuseAny({"REPLICATION", "BYPASSRLS", "UNENCRYPTED PASSWORD"});
  if (AcceptAny({"noreplication", "nobypassrls"})) return true;
  if (const uint32_t start = position(); Accept("connection", "limit")) {
    if (!Accept("-") || ExpectInteger() != 1) Refuse("CONNECTION LIMIT for a role", start);
  } else if (Accept("password") || Accept("encrypted", "password")) {
    if (options.password) Fail(Redundant());
    options.password = Accept("null") ? "" : Expect(Token::Kind::kString);
  } else if (Accept("valid", "until")) {
    if (options.valid_until) Fail(Redundant());
    options.valid_until = Moment();
  } else {
    return false;
  }
  return true;
}

ast::CreateRole AccessParser::CreateRole(bool is_user) {
  const ast::RoleName role = RoleName();
  if (role.name.empty()) {
    Fail(Error(sqlstate::kReservedName, "a keyword cannot be used as a role name here")
             .At(role.name.position));
  }
  ast::CreateRole create{role.name};
  const auto read_once = [this](ast::List<ast::RoleName>& roles) {
    if (!roles.empty()) Fail(Redundant());
    roles = RoleNames();
  };
  Accept("with");
  for (;;) {
    if (Accept("in", "role") || Accept("in", "group")) {
      read_once(create.in_roles);
    } else if (AcceptAny({"role", "user"})) {
      read_once(create.members);
    } else if (Accept("admin")) {
      read_once(create.admins);
    } else if (!OptionalRoleOption(create.options)) {
      break;
    }
  }
  if (!create.options.login) create.options.login = is_user;
  return create;
}

ast::AccessBody AccessParser::AlterRole(bool is_group) {
  if (At("all")) Refuse("ALTER ROLE ALL");
  ast::AlterRole alter{RoleName()};
  RefuseAny({"IN DATABASE"});
  if (const bool revoke = At("drop"); is_group && (Accept("add", "user") || Accept("drop", "user")))
    return {ast::GrantRoles{arena_.Copy(std::vector{alter.role}), RoleNames(), revoke}};
  if (Accept("rename", "to")) {
    alter.new_name = ExpectName();
  } else if (Accept("reset")) {
    alter.limit = At("all") ? ExpectLabel() : SettingName();
  } else if (Accept("set")) {
    alter.limit = SettingName();
    if (!Accept("to")) Expect("=");
    if (!Accept("default"))
      alter.limit_value = CommaList([this] { return SettingValue(); }).front();
  } else {
    Accept("with");
    while (OptionalRoleOption(alter.options)) {
    }
  }
  return {alter};
}

// Privileges.

// Up to ON. Until then, the names may as well be those of roles.
ast::GrantPrivileges AccessParser::GrantStart() {
  ast::GrantPrivileges grant{.revoke = Accept("revoke")};
  if (!grant.revoke) Expect("grant");
  if (grant.revoke && (Accept("grant", "option") || Accept("admin", "option"))) {
    Expect("for");
    grant.grant_option = true;
  }
  const auto refuse_columns = [this] {
    if (!At("(")) return;
    Fail(Error(sqlstate::kFeatureNotSupported, "privileges on single columns are not supported")
             .WithHint("grant SELECT on a view of those columns"));
  };
  if (Accept("all")) {
    Accept("privileges");
    refuse_columns();
    if (!At("on")) FailSyntax();
    return grant;
  }
  grant.privileges = CommaList([&] {
    const ast::Name name = AtAny({"select", "references", "create"}) ? ExpectLabel() : ExpectName();
    refuse_columns();
    return name;
  });
  return grant;
}

void AccessParser::GrantObjects(ast::GrantPrivileges& grant) {
  if (Accept("all")) {
    RefuseAny({"FUNCTIONS", "PROCEDURES", "ROUTINES"});
    if (Accept("sequences")) {
      grant.target = AccessTarget::kSequence;
    } else {
      Expect("tables");
    }
    Expect("in");
    Expect("schema");
    grant.schemas = CommaList([this] { return ExpectName(); });
    return;
  }
  if (At("table") || IsName(next())) {
    RefuseAny({"DOMAIN", "FOREIGN", "FUNCTION", "LANGUAGE", "LARGE OBJECT", "PARAMETER",
               "PROCEDURE", "ROUTINE", "TABLESPACE", "TYPE"});
    for (const AccessTarget target : {AccessTarget::kDatabase, AccessTarget::kSchema,
                                      AccessTarget::kTable, AccessTarget::kSequence}) {
      if (!Accept(kTargets[static_cast<size_t>(target)])) continue;
      grant.target = target;
      break;
    }
  }
  grant.objects = CommaList([this] { return QualifiedName(); });
}

void AccessParser::GrantEnd(ast::GrantPrivileges& grant) {
  Expect(grant.revoke ? "from" : "to");
  grant.grantees = RoleNames();
  if (!grant.revoke && (Accept("with", "grant") || Accept("with", "admin"))) {
    Expect("option");
    grant.grant_option = true;
  }
  if (Accept("granted", "by") && RoleName().kind != ast::RoleName::Kind::kCurrent)
    Refuse("GRANTED BY another than CURRENT_USER");
  if (grant.revoke) grant.cascade = Cascade();
}

ast::AccessBody AccessParser::GrantOrRevoke() {
  ast::GrantPrivileges grant = GrantStart();
  const bool on_objects = Accept("on");
  if (on_objects) GrantObjects(grant);
  GrantEnd(grant);
  if (on_objects) return {grant};
  std::vector<ast::RoleName> roles;
  for (const ast::Name& name : grant.privileges)
    roles.push_back({ast::RoleName::Kind::kNamed, name});
  return {ast::GrantRoles{arena_.Copy(roles), grant.grantees, grant.revoke, grant.grant_option}};
}

ast::DefaultPrivileges AccessParser::DefaultPrivileges() {
  Expect("privileges");
  ast::List<ast::RoleName> creators;
  ast::List<ast::Name> schemas;
  for (;;) {
    if (creators.empty() && (Accept("for", "role") || Accept("for", "user"))) {
      creators = RoleNames();
    } else if (schemas.empty() && Accept("in", "schema")) {
      schemas = CommaList([this] { return ExpectName(); });
    } else {
      break;
    }
  }
  ast::GrantPrivileges grant = GrantStart();
  grant.schemas = schemas;
  Expect("on");
  RefuseAny({"FUNCTIONS", "ROUTINES", "TYPES"});
  if (Accept("sequences")) {
    grant.target = AccessTarget::kSequence;
  } else if (Accept("schemas")) {
    grant.target = AccessTarget::kSchema;
  } else {
    Expect("tables");
  }
  GrantEnd(grant);
  return {creators, grant};
}

// Owners and tokens.

// ALTER kind [IF EXISTS] [ONLY] name OWNER TO
bool AccessParser::AtSetOwner() const {
  if (!At("alter") || std::ranges::none_of(kTargets, [this](auto kind) { return next().is(kind); }))
    return false;
  int ahead = Peek(1).is("if") && Peek(2).is("exists") ? 3 : 1;
  if (Peek(ahead).is("only")) ++ahead;
  for (int dots = 0; dots < 2 && Peek(ahead + 1).is("."); ++dots) ahead += 2;
  return Peek(ahead + 1).is("owner") && Peek(ahead + 2).is("to");
}

ast::SetOwner AccessParser::SetOwner() {
  Expect("alter");
  ast::SetOwner set{static_cast<AccessTarget>(std::ranges::find(kTargets, Take().text) - kTargets)};
  set.if_exists = Accept("if", "exists");
  Accept("only");
  set.object = QualifiedName();
  Accept("owner", "to");
  set.owner = RoleName();
  return set;
}

ast::RoleName AccessParser::TokenUser() {
  return Accept("for") ? RoleName() : ast::RoleName{ast::RoleName::Kind::kSession};
}

}  // namespace colonnade::sql
