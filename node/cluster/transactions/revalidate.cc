#include "node/cluster/transactions/revalidate.h"

#include <vector>

#include "catalog/guards.h"
#include "node/cluster/transactions/key_checks.h"
#include "tablet/history/versions.h"
#include "tablet/keys/key_lookup.h"

namespace colonnade::node {
namespace {

// Whether a row's address and keys mean the same under both definitions.
bool AreComparable(const catalog::Table& a, const catalog::Table& b) {
  return a.definition_version == b.definition_version &&
         (a.since == b.since || a.tablets() == b.tablets());
}

Task<Status> CheckMarks(RequestContext& request, const Revalidation& what) {
  TableOpener& tables = request.data.tables;
  std::vector<tablet::OpenPart> marks = CO_TRY(co_await tables.OpenPartsAfter(
      what.overlay, {what.overlay.tables.at(what.table)}, what.snapshot.version, request.patience));
  std::erase_if(marks, [&](const tablet::OpenPart& part) {
    return part.content != catalog::PartContent::kMarks || part.version <= what.snapshot.version;
  });
  if (marks.empty()) co_return Ok();
  const tablet::TableSnapshot now =
      CO_TRY(co_await tables.Open(what.latest, what.table, request.patience));
  const Result<bool> live =
      co_await request.Compute(false, [&] { return tablet::AreMarkedRowsLive(now, marks); });
  if (!live.ok()) {
    co_return ExplainFailedRead(request, now.parts,
                                ExplainFailedRead(request, marks, live.error()));
  }
  co_return *live ? Ok() : Conflict();
}

Task<Status> CheckKeys(RequestContext& request, const Revalidation& what) {
  const auto& table = what.overlay.tables.at(what.table);
  if (table->keys.empty()) co_return Ok();
  TableOpener& tables = request.data.tables;
  const tablet::TableChanges theirs = CO_TRY(co_await tables.OpenChanges(
      what.latest, {what.latest.tables.at(what.table)}, what.validated_through, request.patience));
  if (theirs.added.parts.empty()) co_return Ok();
  const tablet::TableChanges ours = CO_TRY(
      co_await tables.OpenChanges(what.overlay, {table}, what.snapshot.version, request.patience));
  for (const catalog::Key& key : table->keys) {
    const auto common = co_await request.Compute(
        false, [&] { return tablet::FindCommonKey(ours.added, theirs.added, key.columns); });
    if (!common.ok()) {
      co_return ExplainFailedRead(request, ours.added.parts,
                                  ExplainFailedRead(request, theirs.added.parts, common.error()));
    }
    if (*common) co_return Conflict();
  }
  co_return Ok();
}

}  // namespace

Task<Status> Revalidate(RequestContext& request, Revalidation what) {
  if (catalog::ChangedAt(what.latest, what.table) <= what.validated_through) co_return Ok();
  // Reads and locks leave nothing in the data to compare.
  const catalog::Table* own = what.overlay.FindTable(what.table);
  const catalog::Table& then = *what.snapshot.tables.at(what.table);
  if (what.footprint.locked || !what.footprint.read.empty() || own == nullptr ||
      !AreComparable(then, *own) || !AreComparable(then, *what.latest.tables.at(what.table))) {
    co_return Conflict();
  }
  CO_TRY(co_await CheckMarks(request, what));
  co_return co_await CheckKeys(request, what);
}

}  // namespace colonnade::node
