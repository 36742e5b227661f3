#include "catalog/changes.h"
#include "catalog/convert.h"
#include "catalog/leaving.h"
#include "catalog/replication.h"
#include "catalog/settings.h"

namespace colonnade::catalog {
namespace {

bool IsDrained(const Catalog& catalog, NodeId node) {
  for (const auto& [id, tablet] : catalog.tablets) {
    if (MustKeep(*tablet, node)) return false;
  }
  return catalog.draining.contains(node);
}

}  // namespace

Status Make(Catalog& catalog, const pb::SetSetting& change) {
  const Setting* setting = TRY(FindSetting(change.name()));
  if (change.has_value()) {
    TRY(ParseSetting(*setting, change.value()));
    catalog.settings.Set(change.name(), change.value());
  } else {
    catalog.settings.Erase(change.name());
  }
  return Ok();
}

Status Make(Catalog& catalog, const pb::SetDraining& change) {
  const NodeId node{change.node()};
  if (!catalog.members.contains(node)) {
    return Error(sqlstate::kSerializationFailure, "the node left the cluster meanwhile");
  }
  if (change.leaving()) {
    if (IsDrained(catalog, node)) catalog.draining.Set(node, kLeaving);
  } else if (!change.draining()) {
    if (IsLeaving(catalog, node))
      return Error(sqlstate::kNotInPrerequisiteState, "the node is already leaving the cluster");
    catalog.draining.Erase(node);
  } else if (!catalog.draining.contains(node)) {
    catalog.draining.Set(node, catalog.version);
  }
  return Ok();
}

Status Make(Catalog& catalog, const pb::AddEvent& change) {
  constexpr size_t kEventsKept = 1000;
  Event event = FromProto(change.event());
  if (change.raises_alert()) {
    if (catalog.alerts.contains({event.kind, event.subject})) return Ok();
    catalog.alerts.Set({event.kind, event.subject}, true);
  }
  if (!change.ends_alert().empty()) {
    if (!catalog.alerts.contains({change.ends_alert(), event.subject})) return Ok();
    catalog.alerts.Erase({change.ends_alert(), event.subject});
  }
  event.time_micros = catalog.time_micros;
  const uint64_t first = catalog.events.empty() ? 1 : catalog.events.begin()->first;
  catalog.events.Set(first + catalog.events.size(), std::move(event));
  if (catalog.events.size() > kEventsKept) catalog.events.Erase(first);
  return Ok();
}

}  // namespace colonnade::catalog
