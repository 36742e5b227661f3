#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "sql/distributed/fragment.h"
#include "sql/exec/exchange/inbox.h"
#include "sql/exec/exchange/outbox.h"

namespace colonnade::sql::distributed {

// One site's ends of a query's exchanges, by the number of the fragment that sends.
class Exchanges {
 public:
  struct Options {
    size_t bytes_of_each = 0;  // About the most that one end holds.
    bool may_compress = false;
  };

  // `changed` is called, on any thread, when one of that fragment's ends has news for the node.
  Exchanges(const Fragments& fragments, Site self, Options options, MemoryAccount& memory,
            const std::function<void(uint32_t fragment)>& changed);

  // Each is null if this site has no such end.
  exec::Outbox* outbox(size_t fragment) const { return outboxes_[fragment].get(); }
  const std::vector<std::shared_ptr<exec::Inbox>>& inboxes() const { return inboxes_; }

  // Tells the senders of what the plan receives that no more is wanted.
  void CloseInputsOf(const Plan& plan) const;
  // Drops all pages, and wakes every fragment that waits for an exchange.
  void CloseAll() const;
  // Destroys the fragments that still wait here, as some may when the node is stopping.
  void Abandon() const;

 private:
  std::vector<std::unique_ptr<exec::Outbox>> outboxes_;
  std::vector<std::shared_ptr<exec::Inbox>> inboxes_;
};

}  // namespace colonnade::sql::distributed
