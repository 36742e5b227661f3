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

void PutTablet(Catalog& catalog, Tablet tablet) {
  const TabletId id = tablet.id;
  catalog.tablets.Set(id, std::make_shared<const Tablet>(std::move(tablet)));
}

Status CheckDurable(const Catalog& catalog, const Tablet& tablet, const Part& part) {
  const size_t copies = std::ranges::count_if(tablet.replicas, [&](NodeId replica) {
    return std::ranges::count(part.holders, replica) > 0;
  });
  if (copies >= AckQuorum(*catalog.tables.at(tablet.table), tablet)) return Ok();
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
  Tablet tablet = TRY(CopyOfTablet(catalog, change.tablet()));
  if (tablet.epoch != change.epoch()) {
    return Error(sqlstate::kSerializationFailure, "tablet {} was moved meanwhile", Raw(tablet.id));
  }
  tablet.replicas = ToIds<NodeId>(change.replicas());
  TRY(CheckReplicas(tablet.replicas));
  ++tablet.epoch;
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
