#include "node/cluster/data/steward.h"

#include <algorithm>

#include "base/async/promise.h"
#include "base/async/signal.h"
#include "base/log.h"
#include "catalog/history.h"
#include "catalog/leaving.h"
#include "catalog/settings.h"
#include "node/cluster/data/node_report.h"
#include "tablet/repair/alerts.h"
#include "tablet/repair/scheduler.h"

namespace colonnade::node {
namespace {

// The tablets are checked each round while there is news or work, and otherwise by a slow sweep.
constexpr Duration kRound = 200ms;
constexpr Duration kSweep = 3s;

constexpr Duration kLongestBeforeFencing = 1min;

// Longer than a restart or a catch-up usually takes.
constexpr Duration kDegradedBeforeAlert = 10s;

// What the plan depends on and can be compared cheaply. The sweep notices the rest.
std::vector<uint64_t> Outline(const catalog::Catalog& catalog, const tablet::ClusterView& view) {
  constexpr size_t kFewTablets = 1000;  // With more, a plan for each new one would cost too much.
  std::vector<uint64_t> outline = {std::min(catalog.tablets.size(), kFewTablets),
                                   catalog.draining.size()};
  const Duration gone_after = SettingDuration(catalog, catalog::setting::kReplaceDeadAfter);
  for (const auto& [id, state] : view) {
    outline.insert(outline.end(), {Raw(id), state.alive, state.silent_for >= gone_after,
                                   state.report.has_value()});
  }
  return outline;
}

}  // namespace

tablet::ClusterView ViewOfMembers(Consensus& consensus) {
  tablet::ClusterView view;
  for (const auto& [id, member] : consensus.catalog()->members) {
    view[id] = {.alive = consensus.IsWorking(id), .silent_for = consensus.ReportOn(id).silent_for};
  }
  return view;
}

Steward::Steward(Runtime runtime, Consensus& consensus, Committer& committer)
    : runtime_(runtime), consensus_(consensus), committer_(committer) {
  consensus.peers().OnMessage(Service::kNodeReport, [this](NodeId from, const Message& message) {
    OnReport(from, message);
  });
  tasks_.Spawn(Run());
  tasks_.Spawn(ForgetOldHistory());
}

void Steward::OnReport(NodeId from, const Message& message) {
  std::optional<tablet::NodeReport> report = DecodeNodeReport(message.body);
  if (!report) return;
  Received& latest = reports_[from];
  if (report->version < latest.report.version) return;
  gaps_changed_ = gaps_changed_ || report->gaps != latest.report.gaps;
  latest = {std::move(*report), runtime_.clock.Now()};
}

tablet::ClusterView Steward::View() {
  std::erase_if(reports_, [&](const auto& entry) {
    return runtime_.clock.Now() > entry.second.at + kReportLease;
  });
  tablet::ClusterView view = ViewOfMembers(consensus_);
  for (auto& [id, state] : view) {
    if (const auto found = reports_.find(id); found != reports_.end())
      state.report = found->second.report;
  }
  return view;
}

Task<> Steward::Run() {
  std::vector<uint64_t> outline;
  Instant sweep_at{};
  while (true) {
    co_await Sleep(runtime_.clock, kRound);
    if (consensus_.status().role != Role::kLeader || !committer_.is_open()) {
      degraded_since_ = kNever;
      outline.clear();
      continue;
    }
    const catalog::CatalogPtr catalog = consensus_.catalog();
    tablet::ClusterView view = View();
    FenceDeadWriters(*catalog, view);
    std::vector<uint64_t> now = Outline(*catalog, view);
    if (now == outline && !gaps_changed_ && runtime_.clock.Now() < sweep_at) continue;
    outline = std::move(now);
    gaps_changed_ = false;
    const bool at_rest = co_await Step(catalog, std::move(view));
    sweep_at = runtime_.clock.Now() + (at_rest ? kSweep : Duration());
  }
}

// Each step looks at every tablet, so history outlives its retention by up to a tenth.
Task<> Steward::ForgetOldHistory() {
  for (Instant last{};; co_await Sleep(runtime_.clock, 1s)) {
    const catalog::CatalogPtr catalog = consensus_.catalog();
    const Duration kept = SettingDuration(*catalog, catalog::setting::kHistoryRetention);
    const Instant now = runtime_.clock.Now();
    if (consensus_.status().role != Role::kLeader ||
        now - last < std::min<Duration>(kept / 10, 1min))
      continue;
    const Version horizon = catalog::NextHorizon(*catalog, consensus_.AgreedMicros());
    if (horizon <= catalog->past.horizon) continue;
    last = now;
    catalog::pb::Commit record;
    record.add_changes()->set_forget_history(horizon);
    (void)co_await committer_.CommitAlone(std::move(record), Patience(runtime_.clock));
  }
}

void Steward::FenceDeadWriters(const catalog::Catalog& catalog, const tablet::ClusterView& view) {
  const Duration limit = std::min<Duration>(
      kLongestBeforeFencing, SettingDuration(catalog, catalog::setting::kReplaceDeadAfter));
  for (const auto& [id, writer] : catalog.writers) {
    const auto state = view.find(writer->node);
    if (state == view.end() || state->second.alive || state->second.silent_for < limit) continue;
    catalog::pb::Edit edit;
    edit.mutable_fence_writer()->set_writer(Raw(id));
    consensus_.Propose(edit.SerializeAsString());
  }
}

Task<bool> Steward::Step(catalog::CatalogPtr catalog, tablet::ClusterView view) {
  tablet::Schedule schedule = co_await Offload(runtime_.executor, Pool::kCompute, [&] {
    return tablet::MakeSchedule(*catalog, view, runtime_.clock.WallMicros());
  });

  const Instant now = runtime_.clock.Now();
  degraded_since_ = schedule.degraded_tablets == 0 ? kNever : std::min(degraded_since_, now);
  const bool all_reported = std::ranges::all_of(
      view, [](const auto& entry) { return !entry.second.alive || entry.second.report; });
  const tablet::Degradation degradation{
      .tablets = schedule.degraded_tablets,
      .is_settled = all_reported &&
                    (degraded_since_ == kNever || now - degraded_since_ >= kDegradedBeforeAlert)};

  catalog::pb::Commit record;
  for (catalog::pb::Change& change : schedule.changes) *record.add_changes() = std::move(change);
  for (catalog::pb::Change& change : tablet::PlanAlerts(*catalog, view, degradation)) {
    const catalog::pb::Event& event = change.add_event().event();
    LogWarning("{} {}: {}", event.kind(), event.subject(), event.message());
    *record.add_changes() = std::move(change);
  }
  // If it is rejected, the catalog has changed, and the next round plans for that.
  if (record.changes_size() > 0) {
    (void)co_await committer_.CommitAlone(std::move(record), Patience(runtime_.clock));
  } else if (!schedule.drained.empty()) {
    co_await RemoveDrained(*catalog, schedule.drained[0]);
  }
  co_return schedule.at_rest;
}

Task<> Steward::RemoveDrained(const catalog::Catalog& catalog, NodeId node) {
  const Patience patience(runtime_.clock);
  if (!catalog::IsLeaving(catalog, node)) {
    // The plan may be from before a cancellation, or before an ensemble change that chose the node.
    catalog::pb::Commit record;
    record.set_bound_at(catalog.version);
    catalog::pb::SetDraining& change = *record.add_changes()->mutable_set_draining();
    change.set_node(Raw(node));
    change.set_leaving(true);
    (void)co_await committer_.CommitAlone(std::move(record), patience);
    if (!catalog::IsLeaving(*consensus_.catalog(), node)) co_return;
  }
  const std::string address = catalog.members.at(node).address;
  if ((co_await consensus_.DropMember(node, patience.For())).ok())
    LogInfo("node {} is drained and has left the cluster", address);
}

}  // namespace colonnade::node
