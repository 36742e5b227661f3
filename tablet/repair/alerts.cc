#include "tablet/repair/alerts.h"

#include <map>

#include "catalog/convert.h"
#include "catalog/settings.h"

namespace colonnade::tablet {
namespace {

// Longer than a restart takes.
constexpr Duration kDeadAfter = 10s;

struct AlertKind {
  std::string_view raised;
  std::string_view ended;
  std::string_view ending_message;
};

constexpr AlertKind kNodeDead{"node_dead", "node_back",
                              "the node answers again, or has been dropped"};
constexpr AlertKind kLowSpace{"low_space", "space_freed", "the node has enough free space again"};
constexpr AlertKind kDegraded{"tablets_degraded", "tablets_healthy",
                              "every tablet has all its copies"};

}  // namespace

catalog::pb::Change EventChange(std::string kind, std::string subject, std::string message) {
  catalog::pb::Change change;
  *change.mutable_add_event()->mutable_event() = catalog::ToProto(catalog::Event{
      .kind = std::move(kind), .subject = std::move(subject), .message = std::move(message)});
  return change;
}

std::vector<catalog::pb::Change> PlanAlerts(const catalog::Catalog& catalog,
                                            const ClusterView& view, Degradation degradation) {
  // An empty message stands for not knowing, which neither raises an alert nor ends it.
  std::map<std::pair<std::string, std::string>, std::string> troubles;
  const auto note = [&](const AlertKind& kind, const std::string& subject, std::string message) {
    troubles[{std::string(kind.raised), subject}] = std::move(message);
  };
  const Duration dead_after =
      std::min<Duration>(kDeadAfter, SettingDuration(catalog, catalog::setting::kReplaceDeadAfter));
  for (const auto& [id, state] : view) {
    const catalog::Member* member = catalog.members.Find(id);
    if (member == nullptr) continue;
    if (!state.alive)
      note(kNodeDead, member->address,
           state.silent_for < dead_after ? "" : "the node has stopped answering");
    if (!state.report) {
      note(kLowSpace, member->address, "");
    } else if (state.report->free_bytes < SettingNumber(catalog, catalog::setting::kLowSpace)) {
      note(kLowSpace, member->address,
           fmt::format("the node can store {} MiB more", state.report->free_bytes >> 20));
    }
  }
  if (!degradation.is_settled) {
    note(kDegraded, "", "");
  } else if (degradation.tablets > 0) {
    note(kDegraded, "",
         fmt::format("{} tablets have fewer whole copies than they should", degradation.tablets));
  }

  std::vector<catalog::pb::Change> changes;
  for (const auto& [alert, message] : troubles) {
    if (message.empty() || catalog.alerts.contains(alert)) continue;
    changes.push_back(EventChange(alert.first, alert.second, message));
    changes.back().mutable_add_event()->set_raises_alert(true);
  }
  for (const auto& [alert, raised] : catalog.alerts) {
    for (const AlertKind& kind : {kNodeDead, kLowSpace, kDegraded}) {
      if (alert.first != kind.raised || troubles.contains(alert)) continue;
      changes.push_back(
          EventChange(std::string(kind.ended), alert.second, std::string(kind.ending_message)));
      changes.back().mutable_add_event()->set_ends_alert(alert.first);
    }
  }
  return changes;
}

}  // namespace colonnade::tablet
