#include "catalog/grant_list.h"

#include <algorithm>
#include <utility>

#include "catalog/privileges.h"

namespace colonnade::catalog {
namespace {

bool SameParties(const Grant& a, const Grant& b) {
  return a.grantee == b.grantee && a.grantor == b.grantor;
}

// What the grantor may pass on, going by these grants alone.
Privileges OptionsOf(const Access& access, RoleId grantor, RoleId owner,
                     const std::vector<Grant>& grants) {
  const std::vector<RoleId> roles = RolesOf(access, grantor, true);
  Privileges options = std::ranges::count(roles, owner) > 0 ? ~Privileges{0} : 0;
  for (const Grant& grant : grants) {
    if (std::ranges::count(roles, grant.grantee) > 0) options |= grant.grantable;
  }
  return options;
}

}  // namespace

void AddGrant(std::vector<Grant>& grants, const Grant& added) {
  for (Grant& grant : grants) {
    if (!SameParties(grant, added)) continue;
    grant.privileges |= added.privileges;
    grant.grantable |= added.grantable;
    return;
  }
  if (added.privileges != 0) grants.push_back(added);
}

void RemoveGrant(std::vector<Grant>& grants, const Grant& removed) {
  for (Grant& grant : grants) {
    if (!SameParties(grant, removed)) continue;
    grant.privileges &= ~removed.privileges;
    grant.grantable &= ~removed.grantable;
  }
  std::erase_if(grants, [](const Grant& grant) { return grant.privileges == 0; });
}

// Works outwards from the owner, so that grants in a circle do not hold each other up.
Status RemoveOrphans(const Access& access, ObjectAccess& object, bool cascade) {
  std::vector<Grant> rooted;
  for (const Grant& grant : object.grants) rooted.push_back({grant.grantee, grant.grantor});
  for (bool grew = true; std::exchange(grew, false);) {
    for (size_t i = 0; i < rooted.size(); ++i) {
      const Grant& grant = object.grants[i];
      const Privileges options = OptionsOf(access, grant.grantor, object.owner, rooted);
      grew = grew || rooted[i].privileges != (grant.privileges & options);
      rooted[i].privileges = grant.privileges & options;
      rooted[i].grantable = grant.grantable & options;
    }
  }
  if (!cascade &&
      !std::ranges::equal(rooted, object.grants, {}, &Grant::privileges, &Grant::privileges)) {
    return Error(sqlstate::kDependentObjectsExist, "dependent privileges exist")
        .WithHint("use CASCADE to revoke them too");
  }
  object.grants.clear();
  for (const Grant& grant : rooted) AddGrant(object.grants, grant);
  return Ok();
}

void ChangeOwner(ObjectAccess& object, RoleId owner) {
  const RoleId old = std::exchange(object.owner, owner);
  for (Grant grant : std::exchange(object.grants, {})) {
    if (grant.grantee == old) grant.grantee = owner;
    if (grant.grantor == old) grant.grantor = owner;
    AddGrant(object.grants, grant);
  }
}

}  // namespace colonnade::catalog
