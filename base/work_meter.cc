#include "base/work_meter.h"

#include <algorithm>

namespace colonnade {
namespace {

// A small statement, such as CANCEL QUERY, works even when all memory is taken.
constexpr size_t kUnchargedBytes = size_t{64} << 10;

constinit thread_local WorkMeter* running_meter = nullptr;

}  // namespace

void WorkMeter::Hold(size_t bytes) {
  if (running_meter == nullptr) return;
  running_meter->held_ += static_cast<int64_t>(bytes);
  running_meter->steps_left_ -= static_cast<int64_t>(bytes);
}

void WorkMeter::Drop(size_t bytes) {
  if (running_meter != nullptr) running_meter->held_ -= static_cast<int64_t>(bytes);
}

bool WorkMeter::MustStop(size_t steps) {
  if (running_meter == nullptr) return false;
  WorkMeter& meter = *running_meter;
  if (!meter.stop_.ok()) return true;
  meter.steps_left_ -= static_cast<int64_t>(steps);
  if (meter.steps_left_ < 0 ||
      (meter.cancelled_ != nullptr && meter.cancelled_->load(std::memory_order_relaxed))) {
    meter.stop_ = Error(sqlstate::kQueryCanceled, "the query was canceled");
  }
  meter.Charge();
  return !meter.stop_.ok();
}

Status WorkMeter::Check(size_t steps) { return MustStop(steps) ? running_meter->stop_ : Ok(); }

Status WorkMeter::CheckRoom(size_t bytes) {
  if (running_meter == nullptr) return Ok();
  const size_t more = bytes - std::min(bytes, running_meter->room_);
  running_meter->room_ += more;
  return Check(more);
}

WorkMeter* WorkMeter::Enter() { return std::exchange(running_meter, this); }

Status WorkMeter::Leave(WorkMeter* outer) {
  running_meter = outer;
  room_ = 0;
  Charge();
  const size_t kept = std::min(charged_, Needed());
  memory_.Release(std::exchange(charged_, kept) - kept);
  return stop_;
}

void WorkMeter::Reset() {
  memory_.Release(std::exchange(charged_, 0));
  held_ = 0;
  stop_ = Ok();
}

size_t WorkMeter::Needed() const {
  const size_t used = static_cast<size_t>(std::max<int64_t>(held_, 0)) + room_;
  return used - std::min(used, kUnchargedBytes);
}

// It charges a little ahead, so that few checks touch the shared account.
void WorkMeter::Charge() {
  const size_t needed = Needed();
  if (needed <= charged_ || !stop_.ok()) return;
  const size_t more = needed - charged_ + kUnchargedBytes;
  stop_ = memory_.Reserve(more);
  if (stop_.ok()) charged_ += more;
}

}  // namespace colonnade
