#include <algorithm>
#include <limits>
#include <set>

#include "catalog/changes.h"
#include "catalog/convert.h"
#include "catalog/replication.h"

namespace colonnade::catalog {
namespace {

Result<Tablet> CopyOfTablet(const Catalog& catalog, uint64_t id) {
  const Tablet* tablet = catalog.FindTablet(TabletId{id});
  if (tablet == nullptr) {
    return Error(sqlstate::kSerializationFailure, "the table was dropped meanwhile");
  }
  return *tablet;
}

Result<Tablet> CopyAtEpoch(const Catalog& catalog, uint64_t id, uint64_t epoch) {
  Tablet tablet = TRY(CopyOfTablet(catalog, id));
  if (tablet.epoch == epoch) return tablet;
  return Error(sqlstate::kSerializationFailure, "tablet {} was moved meanwhile", id);
}

void PutTablet(Catalog& catalog, Tablet tablet) {
  const TabletId id = tablet.id;
  catalog.tablets.Set(id, std::make_shared<const Tablet>(std::move(tablet)));
}

Status CheckDurable(const Catalog& catalog, const Tablet& tablet, const Part& part) {
  if (HasQuorum(*catalog.tables.at(tablet.table), tablet, part.holders)) return Ok();
  return Error(sqlstate::kSerializationFailure, "the replicas of tablet {} changed meanwhile",
               Raw(tablet.id));
}

Result<std::shared_ptr<const Part>> TakeInput(Tablet& tablet,
                                              const pb::ReplaceParts::Input& input) {
  const auto* listed = tablet.parts.Find(input.first_row_id());
  if (listed == nullptr || (*listed)->id != FromProto(input.id())) {
    return Error(sqlstate::kSerializationFailure, "another node flushed or merged tablet {} first",
                 Raw(tablet.id));
  }
  std::shared_ptr<const Part> part = *listed;
  tablet.Unlist(*part);
  return part;
}

}  // namespace

Status Make(Catalog& catalog, const pb::AddPart& change) {
  Tablet tablet = TRY(CopyOfTablet(catalog, change.tablet()));
  const Table& table = *catalog.tables.at(tablet.table);
  if (table.definition_version != change.definition_version()) {
    return Error(sqlstate::kSerializationFailure, "table \"{}\" was altered meanwhile", table.name);
  }
  Part part = FromProto(change.part());
  if (part.rows == 0) return Error(sqlstate::kInternalError, "a part must have rows");
  TRY(CheckDurable(catalog, tablet, part));
  part.version = tablet.version = catalog.version;
  part.first_row_id = tablet.next_row_id;
  tablet.next_row_id += part.rows;
  tablet.List(std::move(part));
  PutTablet(catalog, std::move(tablet));
  return Ok();
}

Status Make(Catalog& catalog, const pb::ReplaceParts& change) {
  Tablet tablet = TRY(CopyOfTablet(catalog, change.tablet()));
  Part output = FromProto(change.output());
  TRY(CheckDurable(catalog, tablet, output));
  output.version = 0;
  output.first_row_id = std::numeric_limits<uint64_t>::max();
  uint64_t input_rows = 0;
  for (const pb::ReplaceParts::Input& named : change.inputs()) {
    const std::shared_ptr<const Part> input = TRY(TakeInput(tablet, named));
    output.version = std::max(output.version, input->version);
    output.first_row_id = std::min(output.first_row_id, input->first_row_id);
    input_rows += input->rows;
  }
  if (input_rows == 0 || output.rows != input_rows) {
    return Error(sqlstate::kInternalError, "a merge turned {} rows into {}", input_rows,
                 output.rows);
  }
  tablet.version = catalog.version;
  tablet.List(std::move(output));
  PutTablet(catalog, std::move(tablet));
  return Ok();
}

Status Make(Catalog& catalog, const pb::SetReplicas& change) {
  Tablet tablet = TRY(CopyAtEpoch(catalog, change.tablet(), change.epoch()));
  if (change.reason() == Raw(MoveReason::kNone) || change.reason() > Raw(MoveReason::kBalance)) {
    return Error(sqlstate::kInternalError, "a move needs a reason");
  }
  tablet.retiring.insert(tablet.retiring.end(), tablet.replicas.begin(), tablet.replicas.end());
  tablet.replicas = ToIds<NodeId>(change.replicas());
  TRY(CheckReplicas(tablet.replicas));
  std::erase_if(tablet.retiring, [&](NodeId node) {
    return IsReplica(tablet, node) || !catalog.members.contains(node);
  });
  tablet.move = static_cast<MoveReason>(change.reason());
  tablet.moved_at = catalog.version;
  ++tablet.epoch;
  PutTablet(catalog, std::move(tablet));
  return Ok();
}

Status Make(Catalog& catalog, const pb::FinishMove& change) {
  Tablet tablet = TRY(CopyAtEpoch(catalog, change.tablet(), change.epoch()));
  tablet.retiring.clear();
  tablet.move = MoveReason::kNone;
  PutTablet(catalog, std::move(tablet));
  return Ok();
}

Status Make(Catalog& catalog, const pb::DiscardParts& change) {
  Tablet tablet = TRY(CopyOfTablet(catalog, change.tablet()));
  for (const pb::ReplaceParts::Input& part : change.parts()) TRY(TakeInput(tablet, part));
  tablet.version = catalog.version;
  PutTablet(catalog, std::move(tablet));
  return Ok();
}

Status CheckReplicas(const std::vector<NodeId>& replicas) {
  if (replicas.empty() || std::set(replicas.begin(), replicas.end()).size() != replicas.size()) {
    return Error(sqlstate::kInternalError, "a tablet needs replicas, each on a node of its own");
  }
  return Ok();
}

}  // namespace colonnade::catalog
