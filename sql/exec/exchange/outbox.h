#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "base/async/waiting_jobs.h"
#include "base/memory_account.h"
#include "sql/exec/exchange/page.h"
#include "sql/row_sink.h"

namespace colonnade::sql::exec {

// Which rows go to which receiver. Receivers are numbered from 0.
struct Routing {
  enum class Kind : uint8_t {
    kInOrder,  // To the only one.
    kToAll,
    kByKey,  // By the slot of the keys' hash, or without keys to each in turn.
  };
  struct Range {
    friend auto operator<=>(const Range&, const Range&) = default;
    uint32_t first_slot = 0;
    uint32_t receiver = 0;
  };

  Kind kind = Kind::kInOrder;
  std::vector<Range> owners;  // In slot order, from slot 0.
  // The hashes of keys too common for one node. Their rows go to each receiver in turn, or, on the
  // other side of that join, to all.
  std::vector<uint64_t> hot;
  bool copies_hot = false;
};

// The sending end of an exchange on one node. A page stays until its receiver asks for a later one,
// so a lost answer can be repeated, and a receiver that does not ask holds the fragment back. Safe
// from any thread.
class Outbox final : public RowSink {
 public:
  struct Options {
    Routing routing;
    size_t receivers = 1;
    std::optional<size_t> local;  // The receiver that is this node.
    size_t keys = 0;              // The last columns, which are not sent.
    size_t window_bytes = 0;      // For each receiver.
    bool may_compress = false;
  };
  struct Offer {
    std::vector<Page> pages;
    bool is_last = false;
  };

  // `changed` is called, on any thread, when there may be more to offer.
  Outbox(Options options, MemoryAccount& memory, Job changed);

  bool needs_order() const override { return options_.routing.kind == Routing::Kind::kInOrder; }
  Status Consume(Batch batch, uint64_t order) override;
  bool IsFull() const override { return full_channels_ > 0; }
  void WhenNotFull(Job resume) override;
  // After the last row of a fragment that succeeded.
  void Finish();

  // A receiver's first call of either counts. Once all have made one, the fragment may begin.
  void Open(size_t receiver, Buffer filters);
  void Close(size_t receiver);
  bool all_have_spoken() const;
  bool all_closed() const { return open_channels_ == 0; }
  // Of the receivers that are not closed.
  std::vector<Buffer> TakeFilters();

  // The pages from number `next` on, up to a window. Those before it are dropped.
  Offer Take(size_t receiver, uint64_t next);
  // For a node that stops: the jobs that will never be resumed.
  std::vector<Job> TakeWaiting();

  size_t receivers() const { return options_.receivers; }
  // What has left for other nodes.
  uint64_t rows_sent() const { return rows_sent_; }
  uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  struct Channel {
    enum class State : uint8_t { kSilent, kOpen, kClosed };
    State state = State::kSilent;
    Buffer filters;
    std::deque<Page> pages;
    uint64_t first_page = 0;
    size_t bytes = 0;
  };
  // Rows that do not fill a page yet: for one receiver, or in the last of them for all.
  struct Pending {
    std::vector<Batch> pieces;
    size_t rows = 0;
    size_t bytes = 0;
  };

  void Deal(const Batch& batch);
  void Add(size_t target, Batch rows);
  void Emit(size_t target, const std::vector<Batch>& pieces);
  void Resize(Channel& channel, size_t bytes);
  void ResumeIfRoom(std::unique_lock<std::mutex> lock);

  const Options options_;
  MemoryAccount memory_;
  const Job changed_;
  std::vector<uint32_t> coarse_owners_;  // For each run of slots, the range where it begins.
  PageEncoder encoder_;
  std::atomic<size_t> turn_ = 0;
  std::atomic<size_t> full_channels_ = 0;
  std::atomic<size_t> open_channels_;
  std::atomic<uint64_t> rows_sent_ = 0;
  std::atomic<uint64_t> bytes_sent_ = 0;

  mutable std::mutex mutex_;  // Guards the rest.
  std::vector<Channel> channels_;
  std::vector<Pending> pending_;
  WaitingJobs waiting_;
  bool finished_ = false;
};

}  // namespace colonnade::sql::exec
