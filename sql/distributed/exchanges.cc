#include "sql/distributed/exchanges.h"

#include <algorithm>
#include <iterator>

#include "sql/plan/walk.h"

namespace colonnade::sql::distributed {
namespace {

constexpr size_t kLeastWindowBytes = size_t{16} << 10;
constexpr size_t kMostWindowBytes = size_t{1} << 20;

// An end holds up to two windows for each of the other ends.
size_t WindowBytes(size_t bytes, size_t others) {
  return std::clamp(bytes / (2 * others), kLeastWindowBytes, kMostWindowBytes);
}

}  // namespace

Exchanges::Exchanges(const Fragments& fragments, Site self, Options options, MemoryAccount& memory,
                     const std::function<void(uint32_t)>& changed)
    : outboxes_(fragments.size()), inboxes_(fragments.size()) {
  for (uint32_t number = 0; number < fragments.size(); ++number) {
    const Fragment& fragment = fragments[number];
    if (fragment.target != Fragment::Target::kExchange) continue;
    const auto tell = [changed, number] { changed(number); };
    const size_t window = WindowBytes(options.bytes_of_each,
                                      std::max(fragment.sites.size(), fragment.receivers.size()));
    std::optional<size_t> local;
    if (Contains(fragment.receivers, self)) {
      local = PlaceAmong(fragment.receivers, self);
      inboxes_[number] = std::make_shared<exec::Inbox>(fragment.sites.size(), window, memory, tell);
    }
    if (!Contains(fragment.sites, self)) continue;
    outboxes_[number] = std::make_unique<exec::Outbox>(
        exec::Outbox::Options{fragment.routing, fragment.receivers.size(), local,
                              fragment.keys.size(), window, options.may_compress},
        memory, tell);
  }
}

void Exchanges::Abandon() const {
  std::vector<Job> waiting;
  for (const auto& inbox : inboxes_) {
    if (inbox != nullptr) std::ranges::move(inbox->TakeWaiting(), std::back_inserter(waiting));
  }
  for (const auto& outbox : outboxes_) {
    if (outbox != nullptr) std::ranges::move(outbox->TakeWaiting(), std::back_inserter(waiting));
  }
}

void Exchanges::CloseInputsOf(const Plan& plan) const {
  ForEachOperation<op::Receive>(
      plan, [&](const op::Receive& receive) { inboxes_[receive.fragment]->Close(); });
}

void Exchanges::CloseAll() const {
  for (const auto& inbox : inboxes_) {
    if (inbox != nullptr) inbox->Close();
  }
  for (const auto& outbox : outboxes_) {
    for (size_t i = 0; outbox != nullptr && i < outbox->receivers(); ++i) outbox->Close(i);
  }
}

}  // namespace colonnade::sql::distributed
