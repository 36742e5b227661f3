#include "node/cluster/data/scrubber.h"

#include "base/async/signal.h"
#include "catalog/replication.h"
#include "catalog/settings.h"
#include "tablet/repair/alerts.h"

namespace colonnade::node {
namespace {

constexpr Duration kRound = 2s;

uint64_t BytesOn(const catalog::Catalog& catalog, NodeId node) {
  uint64_t bytes = 0;
  for (const auto& [id, tablet] : catalog.tablets) {
    if (catalog::IsReplica(*tablet, node)) bytes += tablet->bytes;
  }
  return bytes;
}

}  // namespace

Scrubber::Scrubber(Runtime runtime, Consensus& consensus, tablet::PartStore& store,
                   Committer& committer)
    : runtime_(runtime), consensus_(consensus), store_(store), committer_(committer) {
  tasks_.Spawn(Scrub());
  tasks_.Spawn(ReportDamage());
}

const catalog::Part* Scrubber::Seek(const catalog::Catalog& catalog) {
  for (auto entry = catalog.tablets.LowerBound(tablet_); entry != catalog.tablets.end(); ++entry) {
    const catalog::Tablet& tablet = *entry->second;
    if (std::exchange(tablet_, tablet.id) != tablet.id) first_row_id_ = 0;
    for (auto part = tablet.parts.LowerBound(first_row_id_); part != tablet.parts.end(); ++part) {
      first_row_id_ = part->first;
      if (part->second->kind == catalog::PartKind::kSegment &&
          store_.Holds(tablet.id, part->second->id)) {
        return part->second.get();
      }
    }
  }
  return nullptr;
}

Task<> Scrubber::Scrub() {
  co_await Sleep(runtime_.clock, kRound);
  // A random start, so that a node that restarts more often than it scrubs still gets everywhere.
  tablet_ = TabletId{runtime_.random.Below(consensus_.catalog()->next_id)};
  double credit = 0;
  for (;; co_await Sleep(runtime_.clock, kRound)) {
    const catalog::CatalogPtr catalog = consensus_.catalog();
    const auto total = static_cast<double>(BytesOn(*catalog, consensus_.self()));
    const std::chrono::duration<double> interval =
        SettingDuration(*catalog, catalog::setting::kScrubInterval);
    credit = std::min(total, credit + total * (kRound / interval));
    const catalog::Part* part = Seek(*catalog);
    for (; part != nullptr && static_cast<double>(part->bytes) <= credit; part = Seek(*catalog)) {
      credit -= static_cast<double>(part->bytes);
      ++first_row_id_;
      (void)co_await store_.Read(tablet_, *part);  // The store remembers what is damaged.
    }
    if (part == nullptr) {
      tablet_ = {};
      first_row_id_ = 0;
    }
  }
}

Task<> Scrubber::ReportDamage() {
  for (;; co_await Sleep(runtime_.clock, 1s)) {
    if (!committer_.is_open()) continue;
    catalog::pb::Commit record;
    for (std::string& damage : store_.TakeDamageFound()) {
      *record.add_changes() =
          tablet::EventChange("corruption", consensus_.status().address, std::move(damage));
    }
    // The node's log has it too, should this fail.
    if (record.changes_size() > 0)
      (void)co_await committer_.CommitAlone(std::move(record), Patience(runtime_.clock));
  }
}

}  // namespace colonnade::node
