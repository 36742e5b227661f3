#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "base/callback.h"
#include "base/memory_account.h"
#include "sql/exec/exchange/page.h"

namespace colonnade::sql::exec {

// The receiving end of an exchange on one node. The node asks each sender for pages while there is
// room for them. Senders are numbered from 0. Safe from any thread.
class Inbox {
 public:
  enum class State : uint8_t { kSilent, kOpen, kClosed };
  // Without pieces or an end, nothing has come yet.
  struct Taken {
    std::vector<Page> pieces;
    bool ended = false;
  };
  static constexpr size_t kAnySender = ~size_t{0};

  // `changed` is called, on any thread, when the state changes or room is made.
  Inbox(size_t senders, size_t window_bytes, MemoryAccount& memory, Job changed)
      : window_bytes_(window_bytes),
        memory_(MemoryAccount::kUnlimited, &memory),
        changed_(std::move(changed)),
        queues_(senders) {}

  size_t senders() const { return queues_.size(); }

  // For the fragment that reads. A closed inbox neither starves nor ends, so that a query that is
  // being stopped cannot mistake that for the end of its rows.
  void Open(Buffer filters);
  void Close();
  Taken Take(size_t sender);
  bool IsStarved(size_t sender) const;
  void WhenFed(size_t sender, Job resume);

  // For the node.
  State state() const;
  bool is_awaited() const;  // A reader has run out of rows.
  Buffer filters() const;
  bool HasRoom(size_t sender) const;
  void Deliver(size_t sender, std::vector<Page> pages, bool is_last);
  // For a node that stops: closes it silently, and gives the jobs that will never be resumed.
  std::vector<Job> TakeWaiting();

 private:
  struct Queue {
    std::deque<std::vector<Page>> pages;
    std::vector<Page> arriving;  // The first pieces of a page.
    size_t bytes = 0;            // Of the whole pages.
    bool ended = false;
  };

  bool IsStarvedLocked(size_t sender) const;
  void Resume(std::unique_lock<std::mutex> lock);

  const size_t window_bytes_;
  MemoryAccount memory_;
  const Job changed_;

  mutable std::mutex mutex_;  // Guards the rest.
  State state_ = State::kSilent;
  Buffer filters_;
  std::vector<Queue> queues_;
  size_t turn_ = 0;
  std::vector<Job> waiting_;
};

}  // namespace colonnade::sql::exec
