#pragma once

#include <cstddef>
#include <span>

#include "base/ids.h"
#include "catalog/catalog.h"

// The rules about copies that the catalog, coordinators and replicas must all agree on.
namespace colonnade::catalog {

// How many replicas must hold a part durably before it commits.
size_t AckQuorum(const Table& table, const Tablet& tablet);

bool HasQuorum(const Table& table, const Tablet& tablet, std::span<const NodeId> holders);

bool IsReplica(const Tablet& tablet, NodeId node);
// As a replica, or as a retiring one.
bool MustKeep(const Tablet& tablet, NodeId node);

bool IsListed(const Catalog& catalog, TabletId tablet, const Part& part);

// Zero if the node has none.
WriterId WriterOf(const Catalog& catalog, NodeId node);

// Whether a commit of the transaction can yet be applied, after this version. Once false it stays
// false, so a part that is not listed by then never will be.
bool MayCommit(const Catalog& catalog, TransactionId transaction);

}  // namespace colonnade::catalog
