#pragma once

#include <vector>

#include "catalog/access.h"
#include "catalog/access.pb.h"

// Access to and from its messages.
namespace colonnade::catalog {

std::vector<pb::AccessRecord> ToRecords(const Access& access);
void Restore(Access& access, const pb::AccessRecord& record);

// Sets those that are present.
void SetAttributes(Role& role, const pb::AccessChange::Attributes& attributes);

}  // namespace colonnade::catalog
