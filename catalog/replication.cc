#include "catalog/replication.h"

#include <algorithm>

namespace colonnade::catalog {

size_t AckQuorum(const Table& table, const Tablet& tablet) {
  const size_t replicas = tablet.replicas.size();
  return table.ack_quorum == 0 ? replicas / 2 + 1 : std::min<size_t>(table.ack_quorum, replicas);
}

bool IsReplica(const Tablet& tablet, NodeId node) {
  return std::ranges::find(tablet.replicas, node) != tablet.replicas.end();
}

bool MustKeep(const Tablet& tablet, NodeId node) {
  return IsReplica(tablet, node) || std::ranges::count(tablet.retiring, node) > 0;
}

bool HasQuorum(const Table& table, const Tablet& tablet, std::span<const NodeId> holders) {
  const size_t copies = std::ranges::count_if(
      tablet.replicas, [&](NodeId replica) { return std::ranges::count(holders, replica) > 0; });
  return copies >= AckQuorum(table, tablet);
}

bool IsListed(const Catalog& catalog, TabletId tablet, const Part& part) {
  const Tablet* found = catalog.FindTablet(tablet);
  const auto* listed = found == nullptr ? nullptr : found->parts.Find(part.first_row_id);
  return listed != nullptr && (*listed)->id == part.id;
}

WriterId WriterOf(const Catalog& catalog, NodeId node) {
  for (const auto& [id, writer] : catalog.writers) {
    if (writer->node == node) return id;
  }
  return WriterId{};
}

bool MayCommit(const Catalog& catalog, TransactionId transaction) {
  const bool opened_later = Raw(transaction.writer) > catalog.version;
  const auto* writer = catalog.writers.Find(transaction.writer);
  return opened_later || (writer != nullptr && (*writer)->MayCommit(transaction.sequence));
}

}  // namespace colonnade::catalog
