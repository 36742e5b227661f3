#pragma once

#include <vector>

#include "base/result.h"
#include "catalog/access.h"

// Edits of one object's grants. Private to catalog/.
namespace colonnade::catalog {

void AddGrant(std::vector<Grant>& grants, const Grant& added);
// Takes away the privileges and the options that `removed` has.
void RemoveGrant(std::vector<Grant>& grants, const Grant& removed);
// Removes what was passed on under a grant option that no longer leads back to the owner. Unless
// `cascade`, it fails if there is any.
Status RemoveOrphans(const Access& access, ObjectAccess& object, bool cascade);
// What the old owner had and gave, the new one has and gave.
void ChangeOwner(ObjectAccess& object, RoleId owner);

}  // namespace colonnade::catalog
