#include "node/cluster/data/fetcher.h"

#include <algorithm>

#include "base/async/promise.h"
#include "base/metrics.h"

namespace colonnade::node {
namespace {

using catalog::Part;
using tablet::OpenPart;

metrics::Counter fetched_bytes("fetched_bytes_total",
                               "Parts fetched because this node lacked them.");

Task<> PutAndTell(tablet::PartStore& store, TabletId tablet, Part part, Buffer bytes,
                  Promise<Status> done) {
  fetched_bytes.Add(bytes.size());
  done.Set(co_await store.Put(tablet, part, std::move(bytes)));
}

}  // namespace

Fetcher::Parts Fetcher::FirstForOneMessage(Parts parts) {
  constexpr uint64_t kMostBytes = uint64_t{8} << 20;
  constexpr size_t kMostParts = 4096;
  size_t count = 1;
  for (uint64_t bytes = parts[0]->bytes; count < std::min(parts.size(), kMostParts); ++count) {
    bytes += parts[count]->bytes;
    if (bytes > kMostBytes) break;
  }
  return parts.first(count);
}

Task<Result<std::vector<OpenPart>>> Fetcher::OpenParts(const catalog::Tablet& tablet, Parts parts,
                                                       Patience patience) {
  constexpr int kMostFetches = 3;  // What has been fetched may be found damaged, or be dropped.
  std::vector<OpenPart> result(parts.size());
  std::map<const Part*, size_t> places;  // Only looked up, so its order does not matter.
  std::vector<const Part*> wanted(parts.begin(), parts.end());
  for (int fetches = 0;; ++fetches) {
    std::vector<std::optional<OpenPart>> open = co_await store_.Open(tablet.id, wanted);
    std::vector<const Part*> missing;
    for (size_t i = 0; i < wanted.size(); ++i) {
      const size_t place = fetches == 0 ? i : places[wanted[i]];
      if (open[i]) {
        result[place] = std::move(*open[i]);
      } else {
        places[wanted[i]] = place;
        missing.push_back(wanted[i]);
      }
    }
    if (missing.empty()) co_return result;
    if (fetches == kMostFetches) {
      co_return Error(sqlstate::kIoError, "this node cannot read back tablet {}", Raw(tablet.id));
    }

    // A full or failed disk does not stop reads.
    std::vector<Unstored> unstored;
    CO_TRY(co_await Fetch(tablet, missing, patience, unstored));
    for (const Unstored& fetched : unstored) {
      result[places[fetched.part]] =
          CO_TRY(tablet::OpenInMemory(tablet.id, *fetched.part, fetched.bytes));
      std::erase(missing, fetched.part);
    }
    wanted = std::move(missing);
  }
}

Task<Status> Fetcher::Restore(const catalog::Tablet& tablet, Parts parts) {
  std::vector<Unstored> unstored;
  const Status fetched = co_await Fetch(tablet, parts, Patience(runtime_.clock), unstored);
  co_return unstored.empty() ? fetched : unstored[0].reason;
}

Task<Status> Fetcher::Fetch(const catalog::Tablet& tablet, Parts parts, Patience patience,
                            std::vector<Unstored>& unstored) {
  while (!parts.empty()) {
    const Parts some = FirstForOneMessage(parts);
    parts = parts.subspan(some.size());
    std::vector<Buffer> found;
    const Status downloaded = co_await downloader_.Download(tablet, some, found, patience);

    // Started together, so that the batches share a sync.
    std::vector<std::pair<size_t, Promise<Status>>> puts;
    for (size_t i = 0; i < some.size(); ++i) {
      if (found[i].empty()) continue;
      puts.emplace_back(i, Promise<Status>(runtime_.executor));
      tasks_.Spawn(PutAndTell(store_, tablet.id, *some[i], found[i], puts.back().second));
    }
    for (const auto& [i, put] : puts) {
      const Status stored = co_await put.Wait();
      if (!stored.ok()) unstored.push_back({some[i], found[i], stored.error()});
    }
    CO_TRY(downloaded);
  }
  co_return Ok();
}

}  // namespace colonnade::node
