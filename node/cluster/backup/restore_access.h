#pragma once

#include "base/result.h"
#include "catalog/access.h"
#include "node/cluster/backup/restore_definitions.h"

// Roles are matched by name. These are slow, and may run on any one thread.
namespace colonnade::node::backup {

// Makes the roles that this cluster lacks, with their passwords, tokens and memberships. Those that
// it has stay as they are, so whoever restores is not locked out.
Status RestoreRoles(const Restoring& job);

// Owners, grants and default privileges. What a missing role owned goes to `heir`.
Status RestorePrivileges(const Restoring& job, const NewIds& ids, catalog::RoleId heir);

}  // namespace colonnade::node::backup
