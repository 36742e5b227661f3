#include "node/cluster/data/compactor.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <span>
#include <utility>

#include "base/async/promise.h"
#include "base/log.h"
#include "base/metrics.h"
#include "catalog/convert.h"
#include "catalog/history.h"
#include "catalog/replication.h"
#include "catalog/settings.h"
#include "tablet/merge.h"

namespace colonnade::node {
namespace {

namespace setting = catalog::setting;

metrics::Counter merges("merges_total", "Flushes and merges that this node has committed.");
metrics::Counter merged_bytes("merged_bytes_total",
                              "The size of the inputs of this node's flushes and merges.");

constexpr Duration kBusyRound = 50ms;
constexpr Duration kIdleRound = 1s;
constexpr Duration kRestForEachTablet = 20us;  // After a round that found nothing to do.
constexpr Duration kRetryAfter = 1s;
constexpr size_t kMostAtOnce = 2;
constexpr size_t kMemoryForTwoAtOnce = size_t{512} << 20;

constexpr uint64_t kMostInlineBytes = uint64_t{4} << 20;
// The log may grow by this much before images let it be trimmed.
constexpr uint64_t kRoomForInline = uint64_t{128} << 20;

constexpr Duration kBetweenLooks = 500ms;
// Of row ids, by the outputs of one merge.
constexpr uint64_t kMostPlacesTaken = 4;

// Also the answer to damage, as the file is fetched again meanwhile.
bool IsWorthRepeating(const Error& error) {
  return error.code() == sqlstate::kSerializationFailure;
}

// The inputs are on every replica by now, so a low ack_quorum must not make the output riskier.
catalog::Catalog WithMajorityQuorum(catalog::Catalog catalog, catalog::Tablet tablet) {
  catalog::Table table = *catalog.TableOf(tablet);
  if (table.ack_quorum <= tablet.replicas.size() / 2) table.ack_quorum = 0;
  catalog.tables.Set(tablet.table, std::make_shared<const catalog::Table>(std::move(table)));
  tablet.last_revision = 0;
  catalog.tablets.Set(tablet.id, std::make_shared<const catalog::Tablet>(tablet));
  return catalog;
}

}  // namespace

Compactor::Compactor(Runtime runtime, Consensus& consensus, tablet::PartStore& store,
                     Fetcher& fetcher, TableOpener& tables, Pipeline& pipeline,
                     Committer& committer, MemoryAccount& memory)
    : runtime_(runtime),
      consensus_(consensus),
      store_(store),
      fetcher_(fetcher),
      tables_(tables),
      pipeline_(pipeline),
      committer_(committer),
      memory_(memory) {
  tasks_.Spawn(Run());
}

Task<> Compactor::Run() {
  TabletId last_started{};
  while (true) {
    const catalog::CatalogPtr catalog = consensus_.catalog();
    std::erase_if(progress_,
                  [&](const auto& entry) { return !catalog->tablets.contains(entry.first); });
    tablets_with_batches_ = inline_bytes_ = 0;
    for (const auto& [id, tablet] : catalog->tablets) {
      inline_bytes_ += tablet->inline_bytes;
      tablets_with_batches_ +=
          tablet->batches > 0 && catalog::IsReplica(*tablet, consensus_.self());
    }
    const size_t most_at_once = memory_.limit() < kMemoryForTwoAtOnce ? 1 : kMostAtOnce;
    // Each round goes on from the last, so that a busy tablet cannot starve those after it.
    auto next = catalog->tablets.LowerBound(TabletId{Raw(last_started) + 1});
    for (size_t left = committer_.is_open() ? catalog->tablets.size() : 0;
         left > 0 && running_.size() < most_at_once; --left, ++next) {
      if (next == catalog->tablets.end()) next = catalog->tablets.begin();
      const catalog::Tablet& tablet = *next->second;
      if (tablet.parts.empty() || !catalog::IsReplica(tablet, consensus_.self()) ||
          running_.contains(tablet.id))
        continue;
      std::optional<Job> job = Plan(*catalog, tablet, progress_[tablet.id]);
      if (!job) continue;
      last_started = tablet.id;
      running_.insert(tablet.id);
      tasks_.Spawn(RunInBackground(catalog, tablet.id, *std::move(job)));
    }
    const Duration for_size =
        running_.empty() ? kRestForEachTablet * static_cast<int64_t>(catalog->tablets.size()) : 0us;
    co_await Sleep(runtime_.clock, std::clamp(for_size, kBusyRound, kIdleRound));
    if (consensus_.catalog() == catalog) {
      co_await consensus_.changed().Wait(runtime_.clock.Now() + kIdleRound);
    }
  }
}

bool Compactor::IsFirstLiveReplica(const catalog::Tablet& tablet) const {
  const auto first = std::ranges::find_if(
      tablet.replicas, [&](NodeId replica) { return consensus_.IsWorking(replica); });
  return first != tablet.replicas.end() && *first == consensus_.self();
}

std::optional<Compactor::Job> Compactor::Plan(const catalog::Catalog& catalog,
                                              const catalog::Tablet& tablet, Progress& progress) {
  const bool at_rest = tablet.batches == 0 &&
                       (tablet.is_frozen() || (progress.nothing_to_merge_at == tablet.version &&
                                               progress.nothing_to_reclaim_at == tablet.version));
  if (at_rest || runtime_.clock.Now() < progress.rest_until || !IsFirstLiveReplica(tablet)) {
    return std::nullopt;
  }
  if (tablet.is_frozen()) return Job{.inputs = tablet::PlanFlush(tablet)};

  // A replica that is still being filled would fetch its inputs outside the limits on clones.
  if (tablet.move != catalog::MoveReason::kNone && tablet.batches == 0) return std::nullopt;

  // A merge goes first: it is rare, and steady flushes would otherwise keep it out.
  if (progress.nothing_to_merge_at != tablet.version) {
    if (const tablet::PartList run = tablet::PlanMerge(tablet); !run.empty()) {
      return Job{.inputs = run, .marks = tablet::MarksWorthMerging(tablet, run)};
    }
    progress.nothing_to_merge_at = tablet.version;
  }

  tablet::PartList batches = PlanDueFlush(catalog, tablet, progress);
  if (batches.empty() || !progress.was_last_job_a_look) {
    if (std::optional<Job> look = PlanLook(tablet, progress)) return look;
  }
  if (batches.empty()) return std::nullopt;
  progress.was_last_job_a_look = false;
  return Job{.inputs = std::move(batches)};
}

std::optional<Compactor::Job> Compactor::PlanLook(const catalog::Tablet& tablet,
                                                  Progress& progress) {
  if (progress.nothing_to_reclaim_at == tablet.version) return std::nullopt;
  if (!tablet::MayBeWorthReclaiming(tablet)) {
    progress.nothing_to_reclaim_at = tablet.version;
    return std::nullopt;
  }
  const Instant now = runtime_.clock.Now();
  if (now < progress.next_look || tablet.move != catalog::MoveReason::kNone) return std::nullopt;
  progress.next_look = now + kBetweenLooks;
  progress.was_last_job_a_look = true;
  const bool is_quiet = std::exchange(progress.looked_at, tablet.version) == tablet.version;
  return Job{.kind = is_quiet ? Job::Kind::kReclaimQuiet : Job::Kind::kReclaim,
             .marks = tablet::MarksThrough(tablet, tablet.version)};
}

tablet::PartList Compactor::PlanDueFlush(const catalog::Catalog& catalog,
                                         const catalog::Tablet& tablet, Progress& progress) {
  const Instant now = runtime_.clock.Now();
  tablet::PartList batches = tablet::PlanFlush(tablet);
  if (batches.empty()) return {};
  if (progress.waiting_since == kNever || progress.oldest_batch != batches[0]->first_row_id) {
    progress.oldest_batch = batches[0]->first_row_id;
    progress.waiting_since = now;
  }
  uint64_t bytes = 0;
  for (const catalog::Part* batch : batches) bytes += batch->bytes;
  // However many tablets are written, their batches take only a part of the memory.
  const size_t share = memory_.limit() / 16 / std::max<size_t>(tablets_with_batches_, 1);
  const bool crowds_catalog =
      inline_bytes_ > kMostInlineBytes / 2 &&
      tablet.inline_bytes >= inline_bytes_ / std::max<size_t>(tablets_with_batches_, 1);
  const bool due = bytes >= share || crowds_catalog || batches.size() < tablet.batches ||
                   tablet.batches >= SettingNumber(catalog, setting::kFlushBatches) ||
                   bytes >= SettingNumber(catalog, setting::kFlushBytes) ||
                   now - progress.waiting_since >= SettingDuration(catalog, setting::kFlushAfter);
  return due ? batches : tablet::PartList();
}

Task<> Compactor::RunInBackground(catalog::CatalogPtr catalog, TabletId id, Job job) {
  const catalog::Tablet& tablet = *catalog->tablets.at(id);
  Status compacted;
  if (job.kind != Job::Kind::kMerge) {
    compacted = co_await Reclaim(*catalog, tablet, std::move(job));
  } else if (const Result<bool> done =
                 co_await Compact(*catalog, tablet, std::move(job), Patience(runtime_.clock));
             !done.ok()) {
    compacted = done.error();
  }
  running_.erase(id);
  if (compacted.ok() || IsWorthRepeating(compacted.error())) co_return;
  Progress& progress = progress_[id];
  const Instant now = runtime_.clock.Now();
  const bool failed_lately = progress.rest_until != Instant{} && now < progress.rest_until + 1min;
  if (!failed_lately)
    LogWarning("cannot flush or merge tablet {} yet: {}", Raw(id), compacted.error().message());
  progress.rest_until = now + kRetryAfter;
}

Task<Status> Compactor::Reclaim(const catalog::Catalog& catalog, const catalog::Tablet& tablet,
                                Job job) {
  const Patience patience(runtime_.clock);
  const bool is_quiet = job.kind == Job::Kind::kReclaimQuiet;
  const tablet::TabletViewPtr view = CO_TRY(co_await tables_.OpenTablet(tablet, patience));
  job.inputs = tablet::PlanReclaim(tablet, *view, is_quiet);
  bool has_reclaimed = false;
  if (!job.inputs.empty()) {
    has_reclaimed = CO_TRY(co_await Compact(catalog, tablet, std::move(job), patience));
  }
  Progress& progress = progress_[tablet.id];
  const catalog::Tablet* latest = consensus_.catalog()->FindTablet(tablet.id);
  if (has_reclaimed && latest != nullptr) {
    // There may be more, and this change does not end the quiet.
    progress.next_look = {};
    if (is_quiet && latest->next_row_id <= tablet.next_row_id + kMostPlacesTaken) {
      progress.looked_at = latest->version;
    }
  } else if (is_quiet) {
    progress.nothing_to_reclaim_at = tablet.version;
  }
  co_return Ok();
}

Task<Result<bool>> Compactor::Compact(const catalog::Catalog& catalog,
                                      const catalog::Tablet& tablet, Job job, Patience patience) {
  tablet::PartList wanted = job.inputs;
  wanted.insert(wanted.end(), job.marks.begin(), job.marks.end());
  const std::vector<tablet::OpenPart> open =
      CO_TRY(co_await fetcher_.OpenParts(tablet, wanted, patience));
  // Rows are decoded to be merged.
  constexpr size_t kBytesForEachStored = 6;
  MemoryAccount working(MemoryAccount::kUnlimited, &memory_);
  for (const catalog::Part* part : job.inputs)
    working.ReserveAnyway(kBytesForEachStored * part->bytes);
  using Outputs = std::optional<std::vector<tablet::NewPart>>;
  Result<Outputs> merged =
      co_await Offload(runtime_.executor, Pool::kCompute, [&]() -> Result<Outputs> {
        const std::span<const tablet::OpenPart> marks = std::span(open).last(job.marks.size());
        std::vector<tablet::OpenPart> inputs(open.begin(), open.begin() + job.inputs.size());
        const std::vector<size_t> picked = TRY(tablet::PickMarks(inputs, marks));
        if (picked.empty() && job.kind != Job::Kind::kMerge) return Outputs();
        for (const size_t place : picked) {
          inputs.push_back(marks[place]);
          job.inputs.push_back(job.marks[place]);
        }
        return Outputs(TRY(tablet::MergeParts(*catalog::StoredTable(catalog, tablet), inputs,
                                              catalog.past.horizon)));
      });
  if (store_.NoteDamage(open)) {
    co_return Error(sqlstate::kSerializationFailure, "an input of the merge must be fetched again");
  }
  Outputs outputs = CO_TRY(std::move(merged));
  if (!outputs) co_return false;
  CO_TRY(co_await Replace(catalog, tablet, job.inputs, *std::move(outputs), patience));
  co_return true;
}

Task<Status> Compactor::Replace(const catalog::Catalog& catalog, const catalog::Tablet& tablet,
                                const tablet::PartList& inputs,
                                std::vector<tablet::NewPart> outputs, Patience patience) {
  catalog::pb::Commit record;
  catalog::pb::ReplaceParts& replace = *record.add_changes()->mutable_replace_parts();
  replace.set_tablet(Raw(tablet.id));
  for (const catalog::Part* part : inputs) {
    catalog::pb::ReplaceParts::Input& input = *replace.add_inputs();
    input.set_first_row_id(part->first_row_id);
    *input.mutable_id() = catalog::ToProto(part->id);
  }
  const catalog::Catalog careful = WithMajorityQuorum(catalog, tablet);
  Committer::Ticket ticket = CO_TRY(co_await committer_.Begin(patience));
  for (uint32_t ordinal = 0; ordinal < outputs.size(); ++ordinal) {
    const catalog::Part output = CO_TRY(co_await pipeline_.Replicate(
        careful, {ticket.id(), ordinal}, std::move(outputs[ordinal]), patience));
    *replace.add_outputs() = catalog::ToProto(output);
  }
  const catalog::Outcome outcome =
      CO_TRY(co_await committer_.Commit(ticket, std::move(record), patience));
  if (outcome.rejection)
    co_return Error(*outcome.rejection, "the merge of tablet {} was rejected", Raw(tablet.id));
  merges.Add();
  for (const catalog::Part* part : inputs) merged_bytes.Add(part->bytes);
  co_return Ok();
}

Task<Result<bool>> Compactor::OptimizeOnce(TabletId id, Version through,
                                           std::set<catalog::PartId>& spared, Patience patience) {
  const catalog::CatalogPtr catalog = consensus_.catalog();
  const catalog::Tablet* tablet = catalog->FindTablet(id);
  if (tablet == nullptr) co_return false;
  Job job = {.inputs = tablet::PlanOptimize(*tablet, through)};
  if (job.inputs.empty() || job.inputs[0]->content == catalog::PartContent::kRows) {
    job.marks = tablet::MarksThrough(*tablet, tablet->version);
  }
  if (job.inputs.empty() && !tablet::MarksThrough(*tablet, through).empty()) {
    const tablet::TabletViewPtr view = CO_TRY(co_await tables_.OpenTablet(*tablet, patience));
    // Later marks stay out, or a stream of deletes would keep this going.
    job = {Job::Kind::kReclaim, tablet::PlanFullReclaim(*tablet, *view, through, spared),
           tablet::MarksThrough(*tablet, through)};
  }
  if (job.inputs.empty()) co_return false;
  if (!CO_TRY(co_await Compact(*catalog, *tablet, job, patience))) {
    for (const catalog::Part* part : job.inputs) spared.insert(part->id);
  }
  co_return true;
}

Task<Status> Compactor::Optimize(const catalog::Catalog& catalog, ObjectId table,
                                 Patience patience) {
  constexpr int kMostConflicts = 20;
  for (const TabletId id : catalog.tables.at(table)->tablets()) {
    std::set<catalog::PartId> spared;
    for (int conflicts = 0;;) {
      const Result<bool> has_more = co_await OptimizeOnce(id, catalog.version, spared, patience);
      if (has_more.ok() && !*has_more) break;
      if (!has_more.ok() &&
          (!IsWorthRepeating(has_more.error()) || ++conflicts == kMostConflicts)) {
        co_return has_more.error();
      }
    }
  }
  co_return Ok();
}

bool Compactor::AdmitInline(size_t bytes) {
  if (inline_bytes_ + bytes > kMostInlineBytes || store_.usable_bytes() < kRoomForInline)
    return false;
  inline_bytes_ += bytes;
  return true;
}

Task<> Compactor::Throttle(TabletId id) {
  const Instant start = runtime_.clock.Now();
  while (true) {
    const catalog::Catalog& catalog = *consensus_.catalog();
    const catalog::Tablet* tablet = catalog.FindTablet(id);
    if (tablet == nullptr) co_return;
    const double excess =
        tablet::Backlog(*tablet, SettingNumber(catalog, setting::kFlushBatches)) - 1;
    // The square lets a short lag pass nearly unnoticed, and nearly stops a lasting one.
    const std::chrono::duration<double> delay = std::min(excess * excess * 0.1, 1.0) * 1s;
    if (excess <= 0 || runtime_.clock.Now() - start >= delay) co_return;
    co_await Sleep(runtime_.clock, 2ms);
  }
}

}  // namespace colonnade::node
