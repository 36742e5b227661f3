#include "node/cluster/data/compactor.h"

#include <algorithm>

#include "base/async/promise.h"
#include "base/log.h"
#include "catalog/convert.h"
#include "catalog/replication.h"
#include "catalog/settings.h"
#include "tablet/merge.h"

namespace colonnade::node {
namespace {

namespace setting = catalog::setting;

constexpr Duration kBusyRound = 50ms;
constexpr Duration kIdleRound = 1s;
constexpr Duration kRetryAfter = 1s;
constexpr size_t kMostAtOnce = 2;

// Writers are slowed once a tablet has this many flushes' worth of batches.
constexpr uint64_t kBacklogFactor = 16;

catalog::pb::Commit Replacement(TabletId tablet, const tablet::PartList& inputs,
                                const catalog::Part& output) {
  catalog::pb::Commit record;
  catalog::pb::ReplaceParts& replace = *record.add_changes()->mutable_replace_parts();
  replace.set_tablet(Raw(tablet));
  for (const catalog::Part* part : inputs) {
    catalog::pb::ReplaceParts::Input& input = *replace.add_inputs();
    input.set_first_row_id(part->first_row_id);
    *input.mutable_id() = catalog::ToProto(part->id);
  }
  *replace.add_outputs() = catalog::ToProto(output);
  return record;
}

}  // namespace

Compactor::Compactor(Runtime runtime, Consensus& consensus, tablet::PartStore& store,
                     Fetcher& fetcher, Pipeline& pipeline, Committer& committer)
    : runtime_(runtime),
      consensus_(consensus),
      store_(store),
      fetcher_(fetcher),
      pipeline_(pipeline),
      committer_(committer) {
  tasks_.Spawn(Run());
}

Task<> Compactor::Run() {
  TabletId last_started{};
  while (true) {
    const catalog::CatalogPtr catalog = consensus_.catalog();
    std::erase_if(progress_,
                  [&](const auto& entry) { return !catalog->tablets.contains(entry.first); });
    // Each round goes on from the last, so that a busy tablet cannot starve those after it.
    auto next = catalog->tablets.LowerBound(TabletId{Raw(last_started) + 1});
    for (size_t left = committer_.is_open() ? catalog->tablets.size() : 0;
         left > 0 && running_.size() < kMostAtOnce; --left, ++next) {
      if (next == catalog->tablets.end()) next = catalog->tablets.begin();
      const catalog::Tablet& tablet = *next->second;
      if (tablet.parts.empty() || !catalog::IsReplica(tablet, consensus_.self()) ||
          running_.contains(tablet.id))
        continue;
      tablet::PartList inputs = Plan(*catalog, tablet, progress_[tablet.id]);
      if (inputs.empty()) continue;
      last_started = tablet.id;
      running_.insert(tablet.id);
      tasks_.Spawn(CompactInBackground(catalog, tablet.id, std::move(inputs)));
    }
    co_await Sleep(runtime_.clock, kBusyRound);
    if (consensus_.catalog() == catalog) {
      co_await consensus_.changed().Wait(runtime_.clock.Now() + kIdleRound);
    }
  }
}

bool Compactor::IsFirstLiveReplica(const catalog::Tablet& tablet) const {
  const NodeId self = consensus_.self();
  const auto first = std::ranges::find_if(tablet.replicas, [&](NodeId replica) {
    return replica == self || consensus_.peers().IsAlive(replica);
  });
  return first != tablet.replicas.end() && *first == self;
}

tablet::PartList Compactor::Plan(const catalog::Catalog& catalog, const catalog::Tablet& tablet,
                                 Progress& progress) {
  const Instant now = runtime_.clock.Now();
  const bool at_rest = tablet.batches == 0 && progress.nothing_to_merge_at == tablet.version;
  if (at_rest || now < progress.rest_until || !IsFirstLiveReplica(tablet)) return {};

  // A replica that is still being filled would fetch its inputs outside the limits on clones.
  if (tablet.move != catalog::MoveReason::kNone && tablet.batches == 0) return {};

  // A merge goes first: it is rare, and steady flushes would otherwise keep it out.
  if (progress.nothing_to_merge_at != tablet.version) {
    if (tablet::PartList run = tablet::PlanMerge(tablet); !run.empty()) return run;
    progress.nothing_to_merge_at = tablet.version;
  }

  tablet::PartList batches = tablet::PlanFlush(tablet);
  if (batches.empty()) return {};
  if (progress.waiting_since == kNever || progress.oldest_batch != batches[0]->first_row_id) {
    progress.oldest_batch = batches[0]->first_row_id;
    progress.waiting_since = now;
  }
  uint64_t bytes = 0;
  for (const catalog::Part* batch : batches) bytes += batch->bytes;
  const bool due = batches.size() < tablet.batches ||
                   tablet.batches >= SettingNumber(catalog, setting::kFlushBatches) ||
                   bytes >= SettingNumber(catalog, setting::kFlushBytes) ||
                   now - progress.waiting_since >= SettingDuration(catalog, setting::kFlushAfter);
  return due ? batches : tablet::PartList();
}

Task<> Compactor::CompactInBackground(catalog::CatalogPtr catalog, TabletId id,
                                      tablet::PartList inputs) {
  const Status compacted = co_await Compact(*catalog, id, inputs, Patience(runtime_.clock));
  running_.erase(id);
  if (compacted.ok() || compacted.error().code() == sqlstate::kSerializationFailure) co_return;
  Progress& progress = progress_[id];
  const Instant now = runtime_.clock.Now();
  const bool failed_lately = progress.rest_until != Instant{} && now < progress.rest_until + 1min;
  if (!failed_lately)
    LogWarning("cannot flush or merge tablet {} yet: {}", Raw(id), compacted.error().message());
  progress.rest_until = now + kRetryAfter;
}

Task<Status> Compactor::Compact(const catalog::Catalog& catalog, TabletId id,
                                const tablet::PartList& inputs, Patience patience) {
  const catalog::Tablet& tablet = *catalog.tablets.at(id);
  const std::vector<tablet::OpenPart> open =
      CO_TRY(co_await fetcher_.OpenParts(tablet, inputs, patience));
  Result<tablet::NewPart> merged = co_await Offload(runtime_.executor, Pool::kCompute, [&] {
    return tablet::MergeParts(catalog.TableOf(tablet), open);
  });
  if (store_.NoteDamage(open)) {
    co_return Error(sqlstate::kSerializationFailure, "an input of the merge must be fetched again");
  }
  tablet::NewPart made = CO_TRY(std::move(merged));

  // The inputs are on every replica by now, so a low ack_quorum must not make the output riskier.
  catalog::Catalog careful = catalog;
  catalog::Table table = *catalog.TableOf(tablet);
  if (table.ack_quorum <= tablet.replicas.size() / 2) table.ack_quorum = 0;
  careful.tables.Set(tablet.table, std::make_shared<const catalog::Table>(std::move(table)));

  Committer::Ticket ticket = CO_TRY(co_await committer_.Begin(patience));
  const catalog::Part output =
      CO_TRY(co_await pipeline_.Replicate(careful, {ticket.id(), 0}, std::move(made), patience));
  const catalog::Outcome outcome =
      CO_TRY(co_await committer_.Commit(ticket, Replacement(id, inputs, output), patience));
  if (outcome.rejection)
    co_return Error(*outcome.rejection, "the merge of tablet {} was rejected", Raw(id));
  co_return Ok();
}

Task<Status> Compactor::Optimize(const catalog::Catalog& catalog, ObjectId table,
                                 Patience patience) {
  constexpr int kMostConflicts = 20;
  for (const TabletId id : catalog.tables.at(table)->tablets()) {
    for (int conflicts = 0;;) {
      const catalog::CatalogPtr latest = consensus_.catalog();
      const catalog::Tablet* tablet = latest->FindTablet(id);
      if (tablet == nullptr) break;
      const tablet::PartList inputs = tablet::PlanOptimize(*tablet, catalog.version);
      if (inputs.empty()) break;
      const Status compacted = co_await Compact(*latest, id, inputs, patience);
      if (!compacted.ok() && (compacted.error().code() != sqlstate::kSerializationFailure ||
                              ++conflicts == kMostConflicts)) {
        co_return compacted;
      }
    }
  }
  co_return Ok();
}

Task<> Compactor::Throttle(TabletId id) {
  const auto backlogged = [&] {
    const catalog::Catalog& catalog = *consensus_.catalog();
    const catalog::Tablet* tablet = catalog.FindTablet(id);
    constexpr uint64_t kHarmlessBatches = 1024;
    return tablet != nullptr && tablet->batches > kHarmlessBatches &&
           tablet->batches > kBacklogFactor * SettingNumber(catalog, setting::kFlushBatches);
  };
  const Instant deadline = runtime_.clock.Now() + 200ms;
  while (backlogged() && runtime_.clock.Now() < deadline) co_await Sleep(runtime_.clock, 5ms);
}

}  // namespace colonnade::node
