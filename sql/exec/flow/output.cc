#include "sql/exec/flow/output.h"

#include <algorithm>

namespace colonnade::sql::exec {
namespace {

constexpr size_t kMaxEarlyBytes = size_t{8} << 20;

}  // namespace

class OutputSink::Writer final : public Local {
 public:
  explicit Writer(OutputSink& sink) : sink_(sink) {}

  Status Consume(Batch batch, uint64_t morsel) override {
    if (sink_.ordered_) return sink_.Enqueue(std::move(batch), morsel);
    return sink_.Pass(std::move(batch), (morsel << 32) + batches_in_morsel_++);
  }
  Status EndMorsel(uint64_t morsel) override {
    batches_in_morsel_ = 0;
    return sink_.ordered_ ? sink_.EndMorsel(morsel) : Ok();
  }

 private:
  OutputSink& sink_;
  uint64_t batches_in_morsel_ = 0;
};

OutputSink::OutputSink(RowSink& target, RowRange range, MemoryAccount& memory)
    : target_(target),
      ordered_(target.needs_order() || range.offset > 0 || range.count != RowRange::kAll),
      range_(range),
      charge_(memory),
      closed_(range.count == 0) {}

std::unique_ptr<Sink::Local> OutputSink::NewLocal() { return std::make_unique<Writer>(*this); }

bool OutputSink::IsBlocked(uint64_t morsel) {
  if (target_.IsFull()) return true;
  if (!ordered_) return false;
  const std::lock_guard lock(mutex_);
  return MustWait(morsel);
}

void OutputSink::WhenUnblocked(uint64_t morsel, Job resume) {
  std::unique_lock lock(mutex_);
  if (MustWait(morsel)) return waiting_.push_back(std::move(resume));
  lock.unlock();
  target_.WhenNotFull(std::move(resume));
}

void OutputSink::Abort() {
  closed_ = true;
  ResumeWaiting(std::unique_lock(mutex_));
}

bool OutputSink::MustWait(uint64_t morsel) const {
  const size_t bound = std::min(kMaxEarlyBytes, charge_.account().LeastLimit() / 64);
  return !closed_ && early_bytes_ > bound && (draining_ || morsel != due_morsel_);
}

void OutputSink::ResumeWaiting(std::unique_lock<std::mutex> lock) {
  const std::vector<Job> waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const Job& resume : waiting) resume();
}

Status OutputSink::Enqueue(Batch batch, uint64_t morsel) {
  const size_t bytes = batch.EstimateBytes() + sizeof(Batch);
  TRY(charge_.Grow(bytes));
  std::unique_lock lock(mutex_);
  early_[morsel].batches.emplace_back(std::move(batch), bytes);
  early_bytes_ += bytes;
  return morsel == due_morsel_ ? Drain(std::move(lock)) : Ok();
}

Status OutputSink::EndMorsel(uint64_t morsel) {
  std::unique_lock lock(mutex_);
  early_[morsel].ended = true;
  return morsel == due_morsel_ ? Drain(std::move(lock)) : Ok();
}

Status OutputSink::Drain(std::unique_lock<std::mutex> lock) {
  if (draining_) return Ok();
  draining_ = true;
  while (!closed_ && !early_.empty() && early_.begin()->first == due_morsel_) {
    Early& due = early_.begin()->second;
    if (due.batches.empty()) {
      if (!due.ended) break;
      early_.erase(due_morsel_++);
      continue;
    }
    auto [batch, bytes] = std::move(due.batches.front());
    due.batches.pop_front();
    early_bytes_ -= bytes;
    lock.unlock();
    charge_.Shrink(bytes);
    TRY(PassInRange(std::move(batch)));  // After a failure nobody drains, and Abort follows.
    lock.lock();
  }
  draining_ = false;
  ResumeWaiting(std::move(lock));
  return Ok();
}

Status OutputSink::PassInRange(Batch batch) {
  const size_t skipped = std::min<uint64_t>(range_.offset, batch.rows);
  const size_t taken = std::min<uint64_t>(range_.count, batch.rows - skipped);
  range_.offset -= skipped;
  range_.count -= taken;
  if (range_.count == 0) closed_ = true;
  if (taken == 0) return Ok();
  return Pass(taken == batch.rows ? std::move(batch) : batch.Slice(skipped, taken), rows_);
}

Status OutputSink::Pass(Batch batch, uint64_t order) {
  rows_ += batch.rows;
  return target_.Consume(std::move(batch), order);
}

}  // namespace colonnade::sql::exec
