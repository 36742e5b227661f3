#include "node/cluster/backup/restore_access.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "catalog/access_image.h"
#include "catalog/edit.pb.h"
#include "catalog/privileges.h"

namespace colonnade::node::backup {
namespace {

using catalog::Grant;
using catalog::RoleId;
using catalog::pb::AccessChange;

Status RecordAccess(const Restoring& job, AccessChange access) {
  catalog::pb::Change change;
  *change.mutable_access() = std::move(access);
  return job.transaction.Record(std::move(change));
}

// Empty for PUBLIC.
std::string RoleName(const catalog::Access& access, RoleId id) {
  const catalog::Role* role = FindRole(access, id);
  return role == nullptr ? "" : role->name;
}

bool Includes(const std::vector<Grant>& grants, const Grant& wanted) {
  return std::ranges::any_of(grants, [&](const Grant& grant) {
    return grant.grantee == wanted.grantee && grant.grantor == wanted.grantor &&
           (wanted.privileges & ~grant.privileges) == 0 &&
           (wanted.grantable & ~grant.grantable) == 0;
  });
}

class Regranter {
 public:
  Regranter(const Restoring& job, const NewIds& ids, RoleId heir)
      : job_(job), ids_(ids), heir_(heir) {}

  Status Run() {
    for (const auto& [id, object] : job_.saved.objects) {
      if (object.kind != catalog::ObjectKind::kColumnGroup) TRY(RestoreRules(object));
    }
    for (const auto& [key, grants] : job_.saved.access.default_grants) {
      const auto [creator, scope, kind] = key;
      if (const std::optional<RoleId> here = Here(creator))
        TRY(RestoreDefaults(*here, ids_.at(scope), kind, GrantsHere(grants)));
    }
    if (missing_.empty()) return Ok();
    job_.warnings.push_back(fmt::format(
        "these roles do not exist, so their privileges are gone and {} owns their objects: {}",
        Name(heir_), fmt::join(missing_, ", ")));
    return Ok();
  }

 private:
  const catalog::Catalog& now() const { return job_.transaction.catalog(); }
  std::string Name(RoleId id) const { return RoleName(now().access, id); }
  std::shared_ptr<const catalog::ObjectAccess> RulesOf(ObjectId id) const {
    return AccessOf(now(), now().objects.at(id));
  }

  std::optional<RoleId> Here(RoleId saved) {
    if (saved == catalog::kPublic) return saved;
    const std::string name = RoleName(job_.saved.access, saved);
    if (const catalog::Role* role = FindRole(now().access, name)) return role->id;
    missing_.insert(name);
    return std::nullopt;
  }

  // Those between roles that exist. The heir stands in for a missing `owner`.
  std::vector<Grant> GrantsHere(const std::vector<Grant>& saved,
                                std::optional<RoleId> owner = std::nullopt) {
    const auto party = [&](RoleId id) { return id == owner ? Here(id).value_or(heir_) : Here(id); };
    std::vector<Grant> grants;
    for (const Grant& grant : saved) {
      const std::optional<RoleId> grantee = party(grant.grantee);
      const std::optional<RoleId> grantor = party(grant.grantor);
      if (grantee && grantor)
        grants.push_back({*grantee, *grantor, grant.privileges, grant.grantable});
    }
    return grants;
  }

  // What gives the grant, or takes it away.
  std::vector<AccessChange::Grants> Steps(const Grant& grant, bool revoke) const {
    AccessChange::Grants step;
    step.add_grantees(Name(grant.grantee));
    step.set_privileges(grant.privileges);
    step.set_revoke(revoke);
    step.set_cascade(revoke);
    if (revoke || grant.grantable == 0) return {step};
    AccessChange::Grants option = step;
    option.set_privileges(grant.grantable);
    option.set_grant_option(true);
    return {step, option};
  }

  Status SetGrant(ObjectId object, const Grant& grant, bool revoke) const {
    for (AccessChange::Grants& step : Steps(grant, revoke)) {
      AccessChange change;
      change.mutable_set_grants()->set_object(Raw(object));
      change.mutable_set_grants()->set_grantor(Name(grant.grantor));
      *change.mutable_set_grants()->mutable_grants() = std::move(step);
      TRY(RecordAccess(job_, std::move(change)));
    }
    return Ok();
  }

  Status RestoreRules(const catalog::Object& object) {
    const ObjectId id = ids_.at(object.id);
    const std::shared_ptr<const catalog::ObjectAccess> saved = AccessOf(job_.saved, object);
    const std::optional<RoleId> owner = Here(saved->owner);
    if (RulesOf(id)->owner != owner.value_or(heir_)) {
      AccessChange change;
      change.mutable_set_owner()->set_object(Raw(id));
      change.mutable_set_owner()->set_owner(Name(owner.value_or(heir_)));
      TRY(RecordAccess(job_, std::move(change)));
    }
    // A view reads with its owner's privileges, and the heir has all there are.
    if (!owner && object.kind == catalog::ObjectKind::kView) return Ok();

    std::vector<Grant> wanted = GrantsHere(saved->grants, saved->owner);
    const std::shared_ptr<const catalog::ObjectAccess> initial = RulesOf(id);
    if (AclItems(now().access, initial->grants) == AclItems(now().access, wanted)) return Ok();
    for (const Grant& grant : initial->grants) TRY(SetGrant(id, grant, /*revoke=*/true));
    // A grant holds only once its grantor has the option, which a later one may give.
    const auto holds = [&](const Grant& grant) { return Includes(RulesOf(id)->grants, grant); };
    do {
      for (const Grant& grant : wanted) TRY(SetGrant(id, grant, /*revoke=*/false));
    } while (std::erase_if(wanted, holds) > 0);
    return Ok();
  }

  Status RestoreDefaults(RoleId creator, ObjectId scope, catalog::Securable kind,
                         const std::vector<Grant>& wanted) const {
    const auto set = [&](const Grant& grant, bool revoke) -> Status {
      for (AccessChange::Grants& step : Steps(grant, revoke)) {
        AccessChange change;
        AccessChange::SetDefaultGrants& defaults = *change.mutable_set_default_grants();
        defaults.set_creator(Name(creator));
        defaults.set_scope(Raw(scope));
        defaults.set_securable(Raw(kind));
        *defaults.mutable_grants() = std::move(step);
        TRY(RecordAccess(job_, std::move(change)));
      }
      return Ok();
    };
    for (const Grant& grant : BuiltInGrants(kind, creator)) TRY(set(grant, /*revoke=*/true));
    for (const Grant& grant : wanted) TRY(set(grant, /*revoke=*/false));
    return Ok();
  }

  const Restoring& job_;
  const NewIds& ids_;
  const RoleId heir_;
  std::set<std::string> missing_;
};

}  // namespace

Status RestoreRoles(const Restoring& job) {
  const catalog::Access& saved = job.saved.access;
  const catalog::Access before = job.transaction.catalog().access;
  const auto is_new = [&](RoleId id) { return !before.role_names.contains(RoleName(saved, id)); };
  std::vector<std::string> kept;
  for (const catalog::pb::AccessRecord& record : catalog::ToRecords(saved)) {
    AccessChange change;
    if (record.has_role() && is_new(RoleId{record.role().id()})) {
      change.mutable_create_role()->set_name(record.role().name());
      *change.mutable_create_role()->mutable_attributes() = record.role().attributes();
    } else if (record.has_token() && is_new(RoleId{record.token().user()})) {
      AccessChange::SetToken& token = *change.mutable_create_token();
      token.set_user(RoleName(saved, RoleId{record.token().user()}));
      token.set_name(record.token().name());
      token.set_digest(record.token().digest());
      token.set_valid_until_micros(record.token().valid_until_micros());
    } else {
      if (record.has_role()) kept.push_back(record.role().name());
      continue;
    }
    TRY(RecordAccess(job, std::move(change)));
  }
  for (const auto& [id, role] : saved.roles) {
    for (const catalog::Membership& membership : role->member_of) {
      if (!is_new(id) && !is_new(membership.role)) continue;
      AccessChange change;
      change.mutable_set_membership()->set_role(RoleName(saved, membership.role));
      change.mutable_set_membership()->set_member(role->name);
      change.mutable_set_membership()->set_admin_option(membership.admin_option);
      TRY(RecordAccess(job, std::move(change)));
    }
  }
  job.warnings.push_back(
      fmt::format("these roles exist, and keep their own attributes, passwords and tokens: {}",
                  fmt::join(kept, ", ")));
  return Ok();
}

Status RestorePrivileges(const Restoring& job, const NewIds& ids, catalog::RoleId heir) {
  return Regranter(job, ids, heir).Run();
}

}  // namespace colonnade::node::backup
