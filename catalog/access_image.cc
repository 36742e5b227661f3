#include "catalog/access_image.h"

#include <utility>

namespace colonnade::catalog {
namespace {

using Record = pb::AccessRecord;

void Write(const Role& role, Record::Role& record) {
  record.set_id(Raw(role.id));
  record.set_name(role.name);
  pb::AccessChange::Attributes& attributes = *record.mutable_attributes();
  attributes.set_superuser(role.superuser);
  attributes.set_login(role.login);
  attributes.set_create_database(role.create_database);
  attributes.set_create_role(role.create_role);
  attributes.set_inherit(role.inherit);
  attributes.set_verifier(role.verifier);
  attributes.set_valid_until_micros(role.valid_until_micros);
  attributes.set_memory_limit(role.memory_limit);
  attributes.set_max_queries(role.max_queries);
  for (const Membership& membership : role.member_of) {
    Record::Membership& written = *record.add_member_of();
    written.set_role(Raw(membership.role));
    written.set_admin_option(membership.admin_option);
  }
}

void Write(ObjectId object, RoleId owner, const std::vector<Grant>& grants, Record::Acl& record) {
  record.set_object(Raw(object));
  record.set_owner(Raw(owner));
  for (const Grant& grant : grants) {
    Record::Grant& written = *record.add_grants();
    written.set_grantee(Raw(grant.grantee));
    written.set_grantor(Raw(grant.grantor));
    written.set_privileges(grant.privileges);
    written.set_grantable(grant.grantable);
  }
}

std::vector<Grant> GrantsOf(const Record::Acl& record) {
  std::vector<Grant> grants;
  for (const Record::Grant& grant : record.grants()) {
    grants.push_back(
        {RoleId{grant.grantee()}, RoleId{grant.grantor()}, grant.privileges(), grant.grantable()});
  }
  return grants;
}

void RestoreRole(Access& access, const Record::Role& record) {
  const RoleId id{record.id()};
  Role role{.id = id, .name = record.name()};
  SetAttributes(role, record.attributes());
  for (const Record::Membership& membership : record.member_of())
    role.member_of.push_back({RoleId{membership.role()}, membership.admin_option()});
  access.role_names.Set(record.name(), id);
  access.roles.Set(id, std::make_shared<const Role>(std::move(role)));
}

}  // namespace

void SetAttributes(Role& role, const pb::AccessChange::Attributes& attributes) {
  if (attributes.has_superuser()) role.superuser = attributes.superuser();
  if (attributes.has_login()) role.login = attributes.login();
  if (attributes.has_create_database()) role.create_database = attributes.create_database();
  if (attributes.has_create_role()) role.create_role = attributes.create_role();
  if (attributes.has_inherit()) role.inherit = attributes.inherit();
  if (attributes.has_verifier()) role.verifier = attributes.verifier();
  if (attributes.has_valid_until_micros())
    role.valid_until_micros = attributes.valid_until_micros();
  if (attributes.has_memory_limit()) role.memory_limit = attributes.memory_limit();
  if (attributes.has_max_queries()) role.max_queries = attributes.max_queries();
}

std::vector<Record> ToRecords(const Access& access) {
  std::vector<Record> records;
  Record::Counters& counters = *records.emplace_back().mutable_counters();
  counters.set_changed_at(access.changed_at);
  counters.set_next_role_id(access.next_role_id);
  counters.set_first_password_set(access.first_password_set);
  for (const auto& [id, role] : access.roles) Write(*role, *records.emplace_back().mutable_role());
  for (const auto& [id, rules] : access.objects)
    Write(id, rules->owner, rules->grants, *records.emplace_back().mutable_object());
  for (const auto& [key, grants] : access.default_grants) {
    Record::Acl& record = *records.emplace_back().mutable_default_grants();
    Write(std::get<ObjectId>(key), std::get<RoleId>(key), grants, record);
    record.set_securable(Raw(std::get<Securable>(key)));
  }
  for (const auto& [digest, token] : access.tokens) {
    Record::Token& record = *records.emplace_back().mutable_token();
    record.set_digest(digest);
    record.set_user(Raw(token.user));
    record.set_name(token.name);
    record.set_created_micros(token.created_micros);
    record.set_valid_until_micros(token.valid_until_micros);
  }
  return records;
}

void Restore(Access& access, const Record& record) {
  if (record.has_counters()) {
    access = {.changed_at = record.counters().changed_at(),
              .next_role_id = record.counters().next_role_id(),
              .first_password_set = record.counters().first_password_set()};
  } else if (record.has_role()) {
    RestoreRole(access, record.role());
  } else if (record.has_object()) {
    const Record::Acl& acl = record.object();
    access.objects.Set(ObjectId{acl.object()}, std::make_shared<const ObjectAccess>(ObjectAccess{
                                                   RoleId{acl.owner()}, GrantsOf(acl)}));
  } else if (record.has_default_grants()) {
    const Record::Acl& acl = record.default_grants();
    access.default_grants.Set(
        {RoleId{acl.owner()}, ObjectId{acl.object()}, static_cast<Securable>(acl.securable())},
        GrantsOf(acl));
  } else if (record.has_token()) {
    const Record::Token& token = record.token();
    access.tokens.Set(token.digest(), {RoleId{token.user()}, token.name(), token.created_micros(),
                                       token.valid_until_micros()});
  }
}

}  // namespace colonnade::catalog
