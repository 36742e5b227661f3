#pragma once

#include "base/async/task.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "node/cluster/request_context.h"
#include "node/cluster/transactions/footprint.h"

namespace colonnade::node {

struct Revalidation {
  ObjectId table{};
  const Footprint& footprint;
  const catalog::Catalog& snapshot;
  const catalog::Catalog& overlay;  // With all of the transaction's parts.
  const catalog::Catalog& latest;
  Version validated_through = 0;
};

// For when the catalog's hashes cannot tell: compares a transaction's rows and marks with those
// that others have committed since. A conflict is kSerializationFailure.
Task<Status> Revalidate(RequestContext& request, Revalidation what);

}  // namespace colonnade::node
