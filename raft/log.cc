#include "raft/log.h"

#include <algorithm>
#include <utility>

#include "base/check.h"

namespace colonnade::raft {

Log::Log(LogPosition base, ConfigurationPtr configuration)
    : base_(base),
      last_index_(base.index),
      runs_{base},
      configurations_{{base.index, std::move(configuration)}} {}

LogPosition Log::PositionAt(Index index) const {
  CHECK(index >= base_.index && index <= last_index_);
  const auto next_run = std::ranges::upper_bound(runs_, index, {}, &LogPosition::index);
  return {std::prev(next_run)->term, index};
}

bool Log::Contains(LogPosition position) const {
  return position.index >= base_.index && position.index <= last_index_ &&
         PositionAt(position.index) == position;
}

LogPosition Log::LastWithin(LogPosition bound) const {
  const auto later_run = std::ranges::upper_bound(runs_, bound.term, {}, &LogPosition::term);
  if (later_run == runs_.begin()) return base_;
  const Index end_of_term = later_run == runs_.end() ? last_index_ : later_run->index - 1;
  return PositionAt(std::max(base_.index, std::min(bound.index, end_of_term)));
}

size_t Log::BytesAfter(Index index) const {
  CHECK(index + 1 >= first_cached());
  return index >= last_index_ ? 0 : total_bytes_ - cache_[index + 1 - first_cached()].bytes_before;
}

std::vector<Entry> Log::EntriesAfter(Index index, Index last, size_t max_bytes) const {
  CHECK(index + 1 >= first_cached() && last <= last_index_);
  std::vector<Entry> entries;
  for (size_t bytes = 0; index < last && bytes < max_bytes; ++index) {
    entries.push_back(cache_[index + 1 - first_cached()].entry);
    bytes += entries.back().bytes();
  }
  return entries;
}

void Log::Append(Entry entry) {
  CHECK(entry.position.index == last_index_ + 1 && entry.position.term >= last().term);
  if (entry.position.term != last().term) runs_.push_back(entry.position);
  ++last_index_;
  if (entry.configuration) configurations_.push_back({last_index_, entry.configuration});
  const uint64_t bytes_before = std::exchange(total_bytes_, total_bytes_ + entry.bytes());
  cache_.push_back({std::move(entry), bytes_before});
}

void Log::TruncateAfter(Index index) {
  total_bytes_ -= BytesAfter(index);
  for (; last_index_ > index; --last_index_) cache_.pop_back();
  while (runs_.back().index > index) runs_.pop_back();
  while (configurations_.back().index > index) configurations_.pop_back();
}

void Log::Evict(Index index, size_t keep_bytes) {
  while (first_cached() <= index && BytesAfter(first_cached() - 1) > keep_bytes) cache_.pop_front();
}

void Log::Compact(Index index) {
  base_ = PositionAt(index);
  Evict(index, 0);
  const auto drop_superseded = [index](auto& items) {
    while (items.size() > 1 && items[1].index <= index) items.erase(items.begin());
  };
  drop_superseded(runs_);
  drop_superseded(configurations_);
}

}  // namespace colonnade::raft
