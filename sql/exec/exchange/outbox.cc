#include "sql/exec/exchange/outbox.h"

#include <algorithm>

#include "base/vector/hash.h"
#include "catalog/table.h"
#include "sql/exec/rows/row_store.h"
#include "sql/exec/rows/selection.h"
#include "tablet/routing.h"

namespace colonnade::sql::exec {
namespace {

constexpr size_t kPageRows = 4 * kBatchRows;
constexpr size_t kPagesInWindow = 4;
constexpr uint32_t kSlotsInRun = 64;

}  // namespace

Outbox::Outbox(Options options, MemoryAccount& memory, Job changed)
    : options_(std::move(options)),
      memory_(MemoryAccount::kUnlimited, &memory),
      changed_(std::move(changed)),
      encoder_(options_.may_compress),
      turn_(options_.local.value_or(0)),
      open_channels_(options_.receivers),
      channels_(options_.receivers),
      pending_(options_.receivers + 1) {
  const std::vector<Routing::Range>& owners = options_.routing.owners;
  for (uint32_t slot = 0, range = 0; !owners.empty() && slot < catalog::kSlotCount;
       slot += kSlotsInRun) {
    while (range + 1 < owners.size() && owners[range + 1].first_slot <= slot) ++range;
    coarse_owners_.push_back(range);
  }
}

Status Outbox::Consume(Batch batch, uint64_t /*order*/) {
  if (all_closed()) return Error(sqlstate::kQueryCanceled, "no more rows are wanted");
  if (options_.routing.kind != Routing::Kind::kByKey) {
    Add(options_.receivers, std::move(batch));
  } else if (options_.keys == 0) {
    Add(turn_++ % options_.receivers, std::move(batch));
  } else {
    Deal(batch);
  }
  return Ok();
}

void Outbox::Deal(const Batch& batch) {
  const Routing& routing = options_.routing;
  const size_t sent = batch.columns.size() - options_.keys;
  std::vector<uint64_t> hashes(batch.rows);
  HashColumns(std::span(batch.columns).subspan(sent), batch.rows, hashes.data());
  std::vector<uint32_t> targets(batch.rows);
  for (size_t row = 0; row < batch.rows; ++row) {
    const uint32_t slot = tablet::SlotOf(hashes[row]);
    size_t range = coarse_owners_[slot / kSlotsInRun];
    while (range + 1 < routing.owners.size() && routing.owners[range + 1].first_slot <= slot) {
      ++range;
    }
    targets[row] = routing.owners[range].receiver;
  }
  if (!routing.hot.empty()) {
    const size_t target = routing.copies_hot ? options_.receivers : turn_++ % options_.receivers;
    for (const uint64_t hot : routing.hot) {
      for (size_t row = 0; row < batch.rows; ++row) {
        if (hashes[row] == hot) targets[row] = target;
      }
    }
  }
  const Buckets buckets = Buckets::Of(targets, options_.receivers + 1);
  const Batch rows = ColumnRange(batch, 0, sent);
  for (size_t target = 0; target <= options_.receivers; ++target) {
    if (buckets.size(target) == 0) continue;
    Add(target,
        rows.Gather(std::span(buckets.rows).subspan(buckets.starts[target], buckets.size(target))));
  }
}

void Outbox::Add(size_t target, Batch rows) {
  // A few rows must not keep the strings of a whole row group alive while they wait.
  if (rows.rows * options_.receivers < kBatchRows / 8) rows = Compact(rows);
  const size_t bytes = rows.EstimateBytes();
  std::unique_lock lock(mutex_);
  Pending& pending = pending_[target];
  pending.rows += rows.rows;
  pending.bytes += bytes;
  pending.pieces.push_back(std::move(rows));
  if (pending.rows < kPageRows && pending.bytes < options_.window_bytes / kPagesInWindow) return;
  const Pending full = std::exchange(pending, {});
  lock.unlock();
  Emit(target, full.pieces);
}

void Outbox::Emit(size_t target, const std::vector<Batch>& pieces) {
  const Batch rows = pieces.size() == 1 ? pieces[0] : Concatenate(pieces);
  const bool to_all = target == options_.receivers;
  const size_t first = to_all ? 0 : target;
  const size_t end = to_all ? options_.receivers : target + 1;
  std::vector<Page> local;
  std::vector<Page> remote;
  for (size_t receiver = first; receiver < end; ++receiver) {
    if (receiver == options_.local) {
      local.push_back({.rows = rows, .size = rows.EstimateBytes() + sizeof(Page)});
    } else if (remote.empty()) {
      remote = encoder_.Encode(rows);
    }
  }
  {
    const std::lock_guard lock(mutex_);
    for (size_t receiver = first; receiver < end; ++receiver) {
      Channel& channel = channels_[receiver];
      if (channel.state == Channel::State::kClosed) continue;
      const bool is_local = receiver == options_.local;
      if (!is_local) rows_sent_ += rows.rows;
      for (const Page& page : is_local ? local : remote) {
        channel.pages.push_back(page);
        Resize(channel, channel.bytes + page.size);
        if (!is_local) bytes_sent_ += page.size;
      }
    }
  }
  changed_();
}

void Outbox::Finish() {
  for (size_t target = 0; target < pending_.size(); ++target) {
    const Pending rest = std::exchange(pending_[target], {});
    if (rest.rows > 0) Emit(target, rest.pieces);
  }
  {
    const std::lock_guard lock(mutex_);
    finished_ = true;
  }
  changed_();
}

// Half of the room is for the pages that are on their way, and half for the next ones.
void Outbox::Resize(Channel& channel, size_t bytes) {
  const size_t room = 2 * options_.window_bytes;
  if (bytes > room && channel.bytes <= room) ++full_channels_;
  if (bytes <= room && channel.bytes > room) --full_channels_;
  bytes > channel.bytes ? memory_.ReserveAnyway(bytes - channel.bytes)
                        : memory_.Release(channel.bytes - bytes);
  channel.bytes = bytes;
}

void Outbox::WhenNotFull(Job resume) {
  if (const std::lock_guard lock(mutex_); IsFull()) return waiting_.Add(std::move(resume));
  resume();
}

void Outbox::ResumeIfRoom(std::unique_lock<std::mutex> lock) {
  if (!IsFull()) waiting_.Resume(std::move(lock));
}

std::vector<Job> Outbox::TakeWaiting() {
  const std::lock_guard lock(mutex_);
  return waiting_.Take();
}

void Outbox::Open(size_t receiver, Buffer filters) {
  const std::lock_guard lock(mutex_);
  Channel& channel = channels_[receiver];
  if (channel.state != Channel::State::kSilent) return;
  channel.state = Channel::State::kOpen;
  channel.filters = std::move(filters);
}

void Outbox::Close(size_t receiver) {
  std::unique_lock lock(mutex_);
  Channel& channel = channels_[receiver];
  if (channel.state == Channel::State::kClosed) return;
  Resize(channel, 0);
  channel = {.state = Channel::State::kClosed};
  --open_channels_;
  ResumeIfRoom(std::move(lock));
}

bool Outbox::all_have_spoken() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::none_of(
      channels_, [](const Channel& channel) { return channel.state == Channel::State::kSilent; });
}

std::vector<Buffer> Outbox::TakeFilters() {
  const std::lock_guard lock(mutex_);
  std::vector<Buffer> filters;
  for (Channel& channel : channels_) {
    if (channel.state == Channel::State::kOpen) filters.push_back(std::move(channel.filters));
  }
  return filters;
}

Outbox::Offer Outbox::Take(size_t receiver, uint64_t next) {
  std::unique_lock lock(mutex_);
  Channel& channel = channels_[receiver];
  if (channel.state != Channel::State::kOpen || next < channel.first_page ||
      next > channel.first_page + channel.pages.size()) {
    return {};
  }
  for (; channel.first_page < next; ++channel.first_page, channel.pages.pop_front()) {
    Resize(channel, channel.bytes - channel.pages.front().size);
  }
  Offer offer;
  size_t bytes = 0;
  for (const Page& page : channel.pages) {
    if (bytes >= options_.window_bytes) break;
    bytes += page.size;
    offer.pages.push_back(page);
  }
  offer.is_last = finished_ && offer.pages.size() == channel.pages.size();
  ResumeIfRoom(std::move(lock));
  return offer;
}

}  // namespace colonnade::sql::exec
