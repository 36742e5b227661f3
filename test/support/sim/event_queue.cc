#include "test/support/sim/event_queue.h"

#include <utility>

namespace colonnade::sim {

EventQueue::Id EventQueue::Add(Duration when, Event event) {
  if (free_slots_.empty()) {
    free_slots_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  slots_[slot].event = std::move(event);
  heap_.push({when, next_order_++, slot, slots_[slot].generation});
  return Id{slots_[slot].generation} << 32 | slot;
}

void EventQueue::Cancel(Id id) {
  const auto slot = static_cast<uint32_t>(id);
  if (slot < slots_.size() && slots_[slot].generation == id >> 32) Release(slot);
}

void EventQueue::CancelAllOf(const Host* host) {
  // Destroying a job may add another.
  for (bool found = true; std::exchange(found, false);) {
    for (uint32_t slot = 0; slot < slots_.size(); ++slot) {
      if (!slots_[slot].event.job || slots_[slot].event.host != host) continue;
      Release(slot);
      found = true;
    }
  }
}

std::optional<Duration> EventQueue::NextTime() {
  for (; !heap_.empty(); heap_.pop()) {
    if (slots_[heap_.top().slot].generation == heap_.top().generation) return heap_.top().when;
  }
  return std::nullopt;
}

void EventQueue::Postpone(Duration until) {
  Entry entry = heap_.top();
  heap_.pop();
  entry.when = until;
  heap_.push(entry);
}

EventQueue::Event EventQueue::Take() {
  const uint32_t slot = heap_.top().slot;
  heap_.pop();
  return Release(slot);
}

EventQueue::Event EventQueue::Release(uint32_t slot) {
  ++slots_[slot].generation;
  free_slots_.push_back(slot);
  return std::exchange(slots_[slot].event, {});
}

}  // namespace colonnade::sim
