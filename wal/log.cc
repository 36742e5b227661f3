#include "wal/log.h"

#include <algorithm>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "base/async/promise.h"
#include "base/log.h"
#include "wal/format.h"
#include "wal/log_files.h"
#include "wal/recover.h"

// Three things work beside the callers. The syncer takes all changes since its last round to the
// disk in one job. The maker keeps one spare segment ready. Dropped segments are deleted as they
// come. A record that can not be stored yet, for want of a segment or because a cut is still being
// erased, waits in the backlog.
namespace colonnade::wal {
namespace {

class SegmentedLog final : public Log {
 public:
  SegmentedLog(Executor& executor, Options options, Recovered found)
      : executor_(executor),
        options_(std::move(options)),
        recovery_(found.report),
        files_(std::move(found.files)),
        head_(found.head),
        segments_(std::move(found.segments)),
        spare_(std::move(found.spare)),
        next_segment_(found.next_segment),
        places_(std::move(found.places)),
        places_from_(head_.first_index),
        gaps_(std::move(found.gaps)),
        first_(head_.first_index),
        synced_(head_.synced_index),
        lost_through_(head_.lost_through) {}

  const Recovery& recovery() const override { return recovery_; }
  Index lost_through() const override { return lost_through_; }
  Index first_index() const override { return first_; }
  Index last_index() const override { return last_stored() + backlog_.size(); }
  Index synced_index() const override { return synced_; }
  bool poisoned() const override { return !poison_.ok(); }

  void ForgetLoss() override {
    if (std::exchange(lost_through_, 0) != 0) ++head_changes_;
  }

  Result<Index> Append(std::initializer_list<std::string_view> parts) override {
    TRY(poison_);
    size_t bytes = 0;
    for (const std::string_view part : parts) bytes += part.size();
    if (bytes > kMaxRecordBytes) {
      return Error(sqlstate::kLimitExceeded, "a log record of {} bytes exceeds the limit of {}",
                   bytes, kMaxRecordBytes);
    }
    if (backlog_.empty() && TryStore(parts, bytes)) return last_index();

    const Status outlook = last_making_;
    if (outlook.ok()) {
      std::string& record = backlog_.emplace_back();
      record.reserve(bytes);
      for (const std::string_view part : parts) record += part;
    }
    Advance();
    TRY(outlook);
    return last_index();
  }

  Task<Status> Sync() override {
    CO_TRY(poison_);
    const Waiter waiter{last_index(), head_changes_, Promise<Status>(executor_)};
    if (IsSatisfied(waiter)) co_return Ok();
    waiters_.push_back(waiter);
    Advance();
    co_return co_await waiter.done.Wait();
  }

  Result<std::string_view> Read(Index index) const override {
    CHECK(index >= first_ && index <= last_index());
    if (index > last_stored()) return backlog_[index - last_stored() - 1];
    const Place place = places_[index - places_from_];
    if (place.segment != 0) {
      const std::optional<Frame> frame = ParseFrame(FileToRead(place.segment).bytes(), place);
      if (frame && frame->index == index && frame->payload_intact) return frame->payload;
    }
    return Error(sqlstate::kDataCorrupted, "record {} of log \"{}\" is damaged", index,
                 options_.directory);
  }

  void TruncateAfter(Index index) override {
    CHECK(index + 1 >= first_);
    if (index >= last_index()) return;
    backlog_.resize(index - std::min(index, last_stored()));
    if (index < last_stored()) {
      while (last_stored() > index) CutLastRecord();
      BeginCut(index + 1);
    }
    LowerGoalsTo(index);
  }

  void TruncateBefore(Index index) override {
    CHECK(index <= last_index() + 1);
    first_ = std::max(first_, index);
    Advance();
  }

  void Reset(Index next_index) override {
    CHECK(next_index > 0);
    for (const Segment& segment : segments_) cut_.remove.push_back(segment.number);
    segments_.clear();
    places_.clear();
    gaps_.clear();
    backlog_.clear();
    first_ = places_from_ = next_index;
    BeginCut(next_index);
    LowerGoalsTo(next_index - 1);
  }

  Task<> Close() override {
    if (!poisoned()) {
      Refuse(Error(sqlstate::kAdminShutdown, "log \"{}\" is closed", options_.directory));
    }
    if (tasks_.size() != 0) co_await idle_.emplace(executor_).Wait();
  }

 private:
  struct Waiter {
    Index index;
    uint64_t head_changes;
    Promise<Status> done;
  };
  // One job's work for the syncer.
  struct Round {
    Cut cut;
    std::vector<Extent> extents;
    bool sync_head = false;
  };

  Index last_stored() const { return places_from_ + places_.size() - 1; }
  // Records before this are dropped and need no longer be synced. A reset is all on its own.
  Index droppable_before() const { return std::max(places_from_, std::min(first_, synced_ + 1)); }
  bool CanDropSegment() const {
    return segments_.size() > 1 && segments_.front().last_index < droppable_before();
  }
  bool IsSatisfied(const Waiter& waiter) const {
    return waiter.index <= synced_ && waiter.head_changes <= head_changes_synced_;
  }

  // Besides the last segment, only the one read most recently stays resident.
  MappedFile& FileToRead(uint64_t number) const {
    const auto segment = std::ranges::lower_bound(segments_, number, {}, &Segment::number);
    if (number != segments_.back().number) {
      const std::shared_ptr<MappedFile> before = std::exchange(last_read_, segment->file).lock();
      if (before && before != segment->file) before->Evict();
    }
    return *segment->file;
  }

  bool Fits(const Segment& segment, size_t bytes) const {
    return segment.records < options_.max_segment_records &&
           segment.end + FramedBytes(bytes) <= segment.file->bytes().size();
  }

  bool TryStore(std::span<const std::string_view> parts, size_t bytes) {
    if (cutting_) return false;
    if (segments_.empty() || !Fits(segments_.back(), bytes)) {
      if (!spare_) return false;
      if (!segments_.empty()) segments_.back().file->Evict();
      segments_.push_back(*std::exchange(spare_, std::nullopt));
      if (!Fits(segments_.back(), bytes)) return false;
      StartMaker();
    }
    Segment& segment = segments_.back();
    places_.push_back({segment.number, segment.end});
    StoreFrame(*segment.file, places_.back(), last_stored(), synced_, parts);
    segment.end += FramedBytes(bytes);
    segment.last_index = last_stored();
    ++segment.records;
    return true;
  }

  void CutLastRecord() {
    if (!gaps_.empty() && gaps_.back().last == last_stored()) CutLastGap();
    const Place place = places_.back();
    places_.pop_back();
    if (place.segment == 0) return;
    CutSegmentsAfter(place.segment);
    CutLastSegmentFrom(place.offset);
    --segments_.back().records;
  }

  // Or else a record that had only been misread would return, and hide the one that replaced it.
  void CutLastGap() {
    const Gap gap = gaps_.back();
    gaps_.pop_back();
    CutSegmentsAfter(gap.begin.segment);
    if (segments_.empty()) return;
    CutLastSegmentFrom(gap.begin.offset);
    cut_.erase.back().end = segments_.back().file->bytes().size();
  }

  void CutSegmentsAfter(uint64_t number) {
    for (; !segments_.empty() && segments_.back().number > number; segments_.pop_back()) {
      const Segment& later = segments_.back();
      std::erase_if(cut_.erase, [&](const Extent& extent) { return extent.file == later.file; });
      cut_.remove.push_back(later.number);
    }
  }

  void CutLastSegmentFrom(uint64_t offset) {
    Segment& segment = segments_.back();
    if (cut_.erase.empty() || cut_.erase.back().file != segment.file) {
      cut_.erase.push_back({segment.file, 0, segment.end});
    }
    cut_.erase.back().begin = segment.end = offset;
    segment.synced_end = std::min(segment.synced_end, segment.end);
    segment.last_index = last_stored();
  }

  void BeginCut(Index void_from) {
    cut_.void_from = void_from;
    cutting_ = true;
    ++head_changes_;
  }

  // Whoever waits for records that are gone now waits for them to be gone for good.
  void LowerGoalsTo(Index index) {
    synced_ = std::min(synced_, index);
    syncing_through_ = std::min(syncing_through_, index);
    for (Waiter& waiter : waiters_) {
      if (waiter.index > index) waiter = {index, head_changes_, waiter.done};
    }
    Advance();
  }

  void Spawn(Task<> task) { tasks_.Spawn(RunAndReportIdle(std::move(task))); }
  Task<> RunAndReportIdle(Task<> task) {
    co_await task;
    if (idle_ && tasks_.size() == 1) idle_->Set(true);
  }

  // Does whatever has become possible. Called after every event.
  void Advance() {
    if (poisoned()) return;
    while (!backlog_.empty()) {
      const std::string_view record = backlog_.front();
      if (!TryStore({&record, 1}, record.size())) break;
      backlog_.pop_front();
    }
    std::erase_if(waiters_, [&](const Waiter& waiter) {
      if (IsSatisfied(waiter)) waiter.done.Set(Ok());
      return waiter.done.is_set();
    });
    StartMaker();
    if (!syncer_busy_ && HasWorkForSyncer()) {
      syncer_busy_ = true;
      Spawn(RunSyncer());
    }
  }

  bool HasWorkForSyncer() const {
    return head_changes_ != head_changes_synced_ || CanDropSegment() ||
           (!waiters_.empty() && synced_ < last_stored());
  }

  Task<> RunSyncer() {
    // Lets the rest of this turn of the event loop join the first round.
    const Promise<bool> turn(executor_);
    turn.SetFromAnyThread(true);
    co_await turn.Wait();

    while (!poisoned() && HasWorkForSyncer()) {
      const uint64_t head_changes = head_changes_;
      std::vector<Segment> dropped = DropPrefix();
      const Round round = PlanRound(!dropped.empty());
      const Status done = co_await Offload(executor_, Pool::kLog, [&] { return Perform(round); });
      if (!done.ok()) co_return co_await Poison(done.error());

      head_changes_synced_ = head_changes;
      cutting_ = cut_.void_from != 0;
      synced_ = syncing_through_;
      if (!cutting_) {
        DescribeInHead();
        files_.Store(head_);
      }
      if (!dropped.empty()) Spawn(Delete(std::move(dropped)));
      Advance();
    }
    syncer_busy_ = false;
  }

  std::vector<Segment> DropPrefix() {
    std::vector<Segment> dropped;
    for (; CanDropSegment(); segments_.pop_front()) dropped.push_back(std::move(segments_.front()));
    for (; places_from_ < droppable_before(); ++places_from_) places_.pop_front();
    return dropped;
  }

  void DescribeInHead() {
    head_.first_index = droppable_before();
    head_.synced_index = synced_;
    head_.lost_through = lost_through_;
    // A segment that is still being made has the number next_segment_.
    head_.first_segment = !segments_.empty() ? segments_.front().number
                          : spare_           ? spare_->number
                                             : next_segment_;
  }

  Round PlanRound(bool drops_segments) {
    DescribeInHead();
    Round round{.cut = std::exchange(cut_, {}),
                .sync_head = drops_segments || head_changes_ != head_changes_synced_};
    for (auto segment = segments_.rbegin(); segment != segments_.rend(); ++segment) {
      if (segment->records == 0) continue;
      if (segment->synced_end == segment->end) break;
      round.extents.push_back(
          {segment->file, std::exchange(segment->synced_end, segment->end), segment->end});
    }
    syncing_through_ = last_stored();
    return round;
  }

  // On the pool, while the event loop leaves the head alone.
  Status Perform(const Round& round) {
    for (const Extent& extent : round.extents) {
      TRY(extent.file->Sync(extent.begin, extent.end - extent.begin));
    }
    if (round.cut.void_from != 0) return files_.Perform(round.cut, head_);
    return round.sync_head ? files_.StoreAndSync(head_) : Ok();
  }

  void Refuse(Error error) {
    poison_ = std::move(error);
    for (const Waiter& waiter : std::exchange(waiters_, {})) waiter.done.Set(poison_);
  }

  // Reads may still show the bytes that failed, so the head tells the next recovery not to.
  Task<> Poison(Error error) {
    Refuse(error.While(fmt::format("log \"{}\" takes no more writes", options_.directory)));
    LogError("{}", poison_.error().message());
    DescribeInHead();
    head_.void_from = std::max(synced_ + 1, head_.first_index);
    files_.Store(head_);
    // If this fails too, recovery's own sync of the tail still makes good what it accepts.
    co_await Offload(executor_, Pool::kLog, [&] { (void)files_.StoreAndSync(head_); });
  }

  // A segment that stays is before the head's first, so the next recovery deletes it.
  Task<> Delete(std::vector<Segment> segments) {
    co_await Offload(executor_, Pool::kDisk, [&] {
      for (const Segment& segment : std::exchange(segments, {})) {
        const Status removed = files_.RemoveSegment(segment.number);
        if (!removed.ok()) LogWarning("{}", removed.error().message());
      }
    });
    Advance();  // There may be room for a spare now.
  }

  void StartMaker() {
    if (spare_ || maker_busy_) return;
    maker_busy_ = true;
    Spawn(RunMaker());
  }

  Task<> RunMaker() {
    const size_t first_waiting = backlog_.empty() ? 0 : backlog_.front().size();
    const size_t least =
        std::max(options_.min_segment_bytes, kSegmentHeaderBytes + FramedBytes(first_waiting));
    size_t wanted = segments_.empty() ? 0 : 2 * segments_.back().file->bytes().size();
    wanted = std::max(least, std::min(wanted, options_.max_segment_bytes));
    Result<Segment> made = co_await Offload(executor_, Pool::kDisk, [&, number = next_segment_] {
      Result<Segment> segment = files_.CreateSegment(number, wanted);
      if (segment.ok() || least == wanted) return segment;
      return files_.CreateSegment(number, least);
    });
    maker_busy_ = false;
    if (made.ok()) {
      last_making_ = Ok();
      spare_ = *std::move(made);
      ++next_segment_;
      Advance();
      co_return;
    }
    // The next call tries again. Doing so here would spin on a full disk.
    last_making_ = made.error();
    std::erase_if(waiters_, [&](const Waiter& waiter) {
      if (waiter.index > last_stored() && !cutting_) waiter.done.Set(last_making_);
      return waiter.done.is_set();
    });
  }

  Executor& executor_;
  const Options options_;
  const Recovery recovery_;
  LogFiles files_;
  Head head_;

  std::deque<Segment> segments_;  // Records are stored in the last.
  std::optional<Segment> spare_;
  uint64_t next_segment_;
  mutable std::weak_ptr<MappedFile> last_read_;

  std::deque<Place> places_;  // Of the stored records, from places_from_ on.
  Index places_from_;
  std::vector<Gap> gaps_;
  std::deque<std::string> backlog_;  // The records after those.
  Index first_;
  Index synced_;
  Index syncing_through_ = 0;
  Index lost_through_;

  Cut cut_;               // For the next round.
  bool cutting_ = false;  // A cut is waiting or being performed.
  uint64_t head_changes_ = 0;
  uint64_t head_changes_synced_ = 0;
  std::vector<Waiter> waiters_;
  bool syncer_busy_ = false;
  bool maker_busy_ = false;
  Status last_making_;
  Status poison_;
  std::optional<Promise<bool>> idle_;  // For Close.
  TaskScope tasks_;
};

}  // namespace

Result<std::unique_ptr<Log>> Log::Open(Executor& executor, Disk& disk, Options options) {
  Result<Recovered> found = Recover(disk, options);
  if (!found.ok()) return found.error().While(fmt::format("opening log \"{}\"", options.directory));
  return std::make_unique<SegmentedLog>(executor, std::move(options), *std::move(found));
}

std::optional<Record> Cursor::Next() {
  next_ = std::max(next_, log_.first_index());
  while (next_ <= std::min(last_, log_.last_index())) {
    const Index index = next_++;
    const Result<std::string_view> bytes = log_.Read(index);
    if (bytes.ok()) return Record{index, *bytes};
  }
  return std::nullopt;
}

}  // namespace colonnade::wal
