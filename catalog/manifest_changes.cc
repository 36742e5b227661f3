#include <algorithm>
#include <array>
#include <set>

#include "catalog/changes.h"
#include "catalog/convert.h"
#include "catalog/leaving.h"
#include "catalog/replication.h"

namespace colonnade::catalog {
namespace {

Result<Tablet> CopyOfTablet(const Catalog& catalog, uint64_t id) {
  const Tablet* tablet = catalog.FindTablet(TabletId{id});
  if (tablet == nullptr) return Vanished("table");
  return *tablet;
}

Result<Tablet> CopyAtEpoch(const Catalog& catalog, uint64_t id, uint64_t epoch) {
  Tablet tablet = TRY(CopyOfTablet(catalog, id));
  if (tablet.epoch == epoch) return tablet;
  return Error(sqlstate::kSerializationFailure, "tablet {} was moved meanwhile", id);
}

// A node can leave while a transaction has made tablets on it that nobody else sees yet.
Status CheckDurable(const Catalog& catalog, const Tablet& tablet, const Part& part) {
  std::vector<NodeId> holders = part.holders;
  std::erase_if(holders, [&](NodeId node) {
    return !catalog.members.contains(node) || IsLeaving(catalog, node);
  });
  if (HasQuorum(*catalog.TableOf(tablet), tablet, holders)) return Ok();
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

// A merge's inputs and outputs of one content.
struct Flow {
  std::vector<uint64_t> places;  // In the manifest, from the last.
  Version version = 0;
  int64_t rows_lost = 0;
};

}  // namespace

void PutTablet(Catalog& catalog, Tablet tablet) {
  const TabletId id = tablet.id;
  catalog.tablets.Set(id, std::make_shared<const Tablet>(std::move(tablet)));
}

Status Make(Catalog& catalog, const pb::AddPart& change) {
  Tablet tablet = TRY(CopyOfTablet(catalog, change.tablet()));
  const Table& table = *catalog.TableOf(tablet);
  if (tablet.is_frozen() || table.definition_version != change.definition_version()) {
    return Error(sqlstate::kSerializationFailure, "table \"{}\" was altered meanwhile", table.name);
  }
  if (table.read_only) {
    return Error(sqlstate::kReadOnlyTransaction, "table \"{}\" is read-only", table.name);
  }
  Part part = FromProto(change.part());
  if (part.rows == 0 || part.content > PartContent::kMarks)
    return Error(sqlstate::kInternalError, "a new part must have rows or marks");
  TRY(CheckDurable(catalog, tablet, part));
  part.version = tablet.version = catalog.version;
  part.first_row_id = tablet.next_row_id;
  tablet.next_row_id += part.rows;
  catalog.inline_bytes_logged += part.inline_bytes.size();
  tablet.List(std::move(part));
  NoteChanged(catalog, tablet.table);
  PutTablet(catalog, std::move(tablet));
  return Ok();
}

Status Make(Catalog& catalog, const pb::ReplaceParts& change) {
  Tablet tablet = TRY(CopyOfTablet(catalog, change.tablet()));
  std::array<Flow, 3> flows;
  auto& [rows, marks, past] = flows;
  for (const pb::ReplaceParts::Input& named : change.inputs()) {
    const std::shared_ptr<const Part> input = TRY(TakeInput(tablet, named));
    Flow& flow = flows[Raw(input->content)];
    flow.places.push_back(input->first_row_id);
    flow.version = std::max(flow.version, input->version);
    flow.rows_lost += static_cast<int64_t>(input->rows);
  }
  for (Flow& flow : flows) std::ranges::sort(flow.places, std::greater());
  past.version = std::max(past.version, marks.version);

  for (const pb::Part& proto : change.outputs()) {
    Part output = FromProto(proto);
    if (output.rows == 0 || output.content > PartContent::kPast)
      return Error(sqlstate::kInternalError, "a merge made an empty or unknown part");
    TRY(CheckDurable(catalog, tablet, output));
    Flow& flow = flows[Raw(output.content)];
    flow.rows_lost -= static_cast<int64_t>(output.rows);
    output.version = flow.version;
    if (output.content == PartContent::kPast && output.version <= catalog.past.horizon) continue;
    if (flow.places.empty()) flow.places.push_back(tablet.next_row_id++);
    output.first_row_id = flow.places.back();
    flow.places.pop_back();
    tablet.List(std::move(output));
  }
  const bool marks_add_up = marks.rows_lost == rows.rows_lost ||
                            (tablet.has_lost_parts && marks.rows_lost > rows.rows_lost);
  if (change.inputs().empty() || rows.rows_lost < 0 || !marks_add_up ||
      -past.rows_lost > rows.rows_lost) {
    return Error(sqlstate::kInternalError, "a merge lost {} rows and {} marks", rows.rows_lost,
                 marks.rows_lost);
  }
  tablet.version = catalog.version;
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
  for (const NodeId node : tablet.replicas) {
    if (IsLeaving(catalog, node) && std::ranges::count(tablet.retiring, node) == 0)
      return Error(sqlstate::kSerializationFailure, "a new replica's node is leaving the cluster");
  }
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
  tablet.has_lost_parts = true;
  NoteChanged(catalog, tablet.table);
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
