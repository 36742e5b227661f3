#include "node/cluster/requests/held_answers.h"

#include <utility>

#include "node/cluster/transactions/scan_into.h"
#include "node/cluster/workload/activity.h"

namespace colonnade::node {
namespace {

// Also little enough to encode on the event loop.
constexpr size_t kFewBytes = size_t{256} << 10;
// About what a client of either protocol holds when it is full.
constexpr size_t kUnreadBytes = size_t{1} << 20;

}  // namespace

Task<Status> HeldAnswers::Begin(const std::vector<sql::ResultColumn>& columns,
                                const sql::Session& session, Hold hold) {
  if (hold == Hold::kNothing || memory_.used() > kFewBytes) CO_TRY(co_await Deliver());
  hold_ = hold;
  if (hold == Hold::kNothing) {
    has_begun_ = true;
    client_.Begin(columns, session);
  } else {
    held_.emplace_back(Heading{columns, session});
  }
  co_return Ok();
}

void HeldAnswers::Complete(Response response) { held_.emplace_back(std::move(response)); }

Status HeldAnswers::SendFirst() {
  auto first = std::move(held_.front());
  held_.pop_front();
  has_begun_ = true;
  if (const auto* heading = std::get_if<Heading>(&first)) {
    client_.Begin(heading->columns, heading->session);
    return Ok();
  }
  has_sent_ = true;
  if (const auto* response = std::get_if<Response>(&first)) {
    client_.Complete(*response);
    return Ok();
  }
  memory_.Release(std::get<Batch>(first).EstimateBytes());
  return client_.Consume(std::move(std::get<Batch>(first)), 0);
}

Task<Status> HeldAnswers::Deliver() {
  if (failure_) co_return *failure_;
  const bool is_small = memory_.used() <= kFewBytes;
  while (!held_.empty()) {
    const bool has_rows = std::holds_alternative<Batch>(held_.front());
    if (has_rows) co_await WaitForRoom(request_.runtime.executor, client_);
    CO_TRY(co_await request_.Compute(is_small || !has_rows, [this] { return SendFirst(); }));
  }
  co_return Ok();
}

void HeldAnswers::Clear() {
  held_.clear();
  memory_.Release(memory_.used());
  has_begun_ = has_sent_ = false;
}

void HeldAnswers::DropIncomplete() {
  while (!held_.empty() && !std::holds_alternative<Response>(held_.back())) held_.pop_back();
}

Status HeldAnswers::Consume(Batch batch, uint64_t order) {
  const std::lock_guard lock(mutex_);
  if (failure_) return *failure_;
  if (hold_ == Hold::kNothing) {
    has_sent_ = true;
    TRY(client_.Consume(std::move(batch), order));
    return unread_.used() == 0 && client_.IsFull() ? unread_.Reserve(kUnreadBytes) : Ok();
  }
  TRY(memory_.Reserve(batch.EstimateBytes()));
  held_.emplace_back(std::move(batch));
  return Ok();
}

bool HeldAnswers::IsFull() const {
  const std::lock_guard lock(mutex_);
  if (hold_ == Hold::kNothing) return !failure_ && client_.IsFull();
  return hold_ == Hold::kFewRows && memory_.used() > kFewBytes;
}

void HeldAnswers::WhenNotFull(Job resume) {
  if (!IsFull()) return resume();
  request_.runtime.executor.Post([this, resume = std::move(resume)]() mutable {
    StopHolding();
    if (request_.activity != nullptr)
      resume = request_.activity->OrWhenCancelled(std::move(resume));
    client_.WhenNotFull(std::move(resume));
  });
}

void HeldAnswers::StopHolding() {
  const std::lock_guard lock(mutex_);
  hold_ = Hold::kNothing;
  while (!held_.empty() && !failure_) {
    if (const Status sent = SendFirst(); !sent.ok()) failure_ = sent.error();
  }
}

}  // namespace colonnade::node
