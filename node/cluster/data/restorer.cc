#include "node/cluster/data/restorer.h"

#include <algorithm>

#include "base/async/signal.h"
#include "base/log.h"
#include "catalog/replication.h"
#include "catalog/settings.h"

namespace colonnade::node {
namespace {

constexpr Duration kRetryAfter = 2s;
constexpr Duration kLongestPause = 200ms;

}  // namespace

void Restorer::Request(const catalog::Tablet& tablet) {
  const auto failure = failed_at_.find(tablet.id);
  if (failure != failed_at_.end() && runtime_.clock.Now() < failure->second + kRetryAfter) return;
  if (requested_.insert(tablet.id).second) queue_.emplace(tablet.move, tablet.id);
  if (!queue_.empty() && workers_ < MostWorkers()) {
    ++workers_;
    tasks_.Spawn(Work());
  }
}

size_t Restorer::MostWorkers() const {
  return SettingNumber(*consensus_.catalog(), catalog::setting::kCloneConcurrency);
}

Task<> Restorer::Work() {
  while (!queue_.empty() && workers_ <= MostWorkers()) {
    const TabletId id = queue_.extract(queue_.begin()).value().second;
    const Status filled = co_await Fill(id);
    requested_.erase(id);
    if (filled.ok()) {
      failed_at_.erase(id);
    } else if (failed_at_.insert_or_assign(id, runtime_.clock.Now()).second) {
      LogWarning("cannot complete this node's replica of tablet {} yet: {}", Raw(id),
                 filled.error().message());
    }
  }
  --workers_;
}

// Fetches all that it can, so that one lost part does not leave the others with a copy too few.
Task<Status> Restorer::Fill(TabletId id) {
  const catalog::CatalogPtr catalog = consensus_.catalog();
  const catalog::Tablet* tablet = catalog->FindTablet(id);
  if (tablet == nullptr) co_return Ok();
  std::vector<const catalog::Part*> missing;
  for (const auto& [first_row_id, part] : tablet->parts) missing.push_back(part.get());

  Status result;
  while (true) {
    const catalog::CatalogPtr latest = consensus_.catalog();
    std::erase_if(missing, [&](const catalog::Part* part) {
      return store_.Holds(id, *part) || store_.IsArriving(id, part->id) ||
             !catalog::IsListed(*latest, id, *part);
    });
    if (missing.empty() || !catalog::IsReplica(*latest->tablets.at(id), consensus_.self()))
      co_return result;

    const Fetcher::Parts some = Fetcher::FirstForOneMessage(missing);
    uint64_t bytes = 0;
    for (const catalog::Part* part : some) bytes += part->bytes;
    co_await Pace(bytes);
    const Status restored = co_await fetcher_.Restore(*tablet, some);
    missing.erase(missing.begin(), missing.begin() + std::ssize(some));
    if (restored.ok() || restored.error().code() == sqlstate::kSerializationFailure) continue;
    const SqlState code = restored.error().code();
    if (code == sqlstate::kDiskFull || code == sqlstate::kIoError) co_return restored;
    result = restored;
  }
}

Task<> Restorer::Pace(uint64_t bytes) {
  using Seconds = std::chrono::duration<double>;
  while (true) {
    const auto bandwidth = static_cast<double>(
        SettingNumber(*consensus_.catalog(), catalog::setting::kCloneBandwidth));
    const Instant now = runtime_.clock.Now();
    const Seconds passed = now - std::exchange(paid_at_, now);
    owed_bytes_ = std::max(0.0, owed_bytes_ - passed.count() * bandwidth);
    if (owed_bytes_ < 1) break;
    const Seconds pause = std::min<Seconds>(Seconds(owed_bytes_ / bandwidth), kLongestPause);
    co_await Sleep(runtime_.clock, std::chrono::ceil<std::chrono::microseconds>(pause));
  }
  owed_bytes_ += static_cast<double>(bytes);
}

}  // namespace colonnade::node
