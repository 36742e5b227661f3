#include "tablet/store/part_store.h"

#include "base/async/promise.h"
#include "base/checksum.h"
#include "base/log.h"
#include "base/metrics.h"
#include "tablet/row_batch.h"
#include "tablet/segment/segment.h"
#include "tablet/store/segment_files.h"

namespace colonnade::tablet {
namespace {

using catalog::Part;
using catalog::PartId;
using catalog::PartKind;

metrics::Histogram journal_seconds("journal_sync_seconds", "Time to make a small write durable.");

bool IsOpen(const OpenPart& part) { return part.segment != nullptr || part.rows != nullptr; }

Result<OpenPart> WithRowsChecked(OpenPart open, const Part& part) {
  const uint64_t rows = open.segment != nullptr ? open.segment->rows() : open.rows->batch.rows;
  if (rows == part.rows) return open;
  return Error(sqlstate::kDataCorrupted, "part {} has {} rows instead of {}", part.id.ToString(),
               rows, part.rows);
}

}  // namespace

OpenPart Placed(OpenPart open, TabletId tablet, const Part& part) {
  open.tablet = tablet;
  open.version = part.version;
  open.first_row_id = part.first_row_id;
  open.id = part.id;
  open.content = part.content;
  return open;
}

Status CheckBytes(const Part& part, std::string_view bytes) {
  if (bytes.size() == part.bytes && Crc32c(bytes) == part.checksum) return Ok();
  return Error(sqlstate::kDataCorrupted, "part {} does not match its checksum", part.id.ToString());
}

Result<OpenPart> OpenInMemory(TabletId tablet, const Part& part, Buffer bytes) {
  OpenPart open;
  if (part.kind == PartKind::kSegment) {
    open.segment = TRY(Segment::FromBuffer(std::move(bytes), SegmentPath(tablet, part.id)));
  } else {
    open.rows = std::make_shared<const RowBatch>(TRY(DecodeRowBatch(bytes.view())));
  }
  return WithRowsChecked(Placed(std::move(open), tablet, part), part);
}

bool PartStore::Copy::is_good() const {
  return state == State::kHeld && (open.segment == nullptr || !open.segment->damaged());
}

PartStore::PartStore(Runtime runtime, size_t cache_bytes)
    : runtime_(runtime),
      cache_(cache_bytes),
      at_rest_(runtime.executor, runtime.clock),
      space_(runtime) {}

Result<std::unique_ptr<PartStore>> PartStore::Recover(Runtime runtime, size_t cache_bytes) {
  std::unique_ptr<PartStore> store(new PartStore(runtime, cache_bytes));
  std::vector<JournalSet::Place> repeated;
  const auto replay = [&](JournalSet::Place place, TabletId tablet, PartId part, Buffer bytes) {
    const Copy copy{.record = place, .batch = std::move(bytes)};
    if (!store->copies_[tablet].emplace(part, copy).second) return repeated.push_back(place);
    store->batch_bytes_ += copy.batch.size();
  };
  TRY(store->journals_.Open(runtime, replay));
  for (const JournalSet::Place place : repeated) store->journals_.Release(place);
  for (const auto& [tablet, part] : TRY(RecoverSegmentFiles(runtime.disk))) {
    store->copies_[tablet].emplace(part, Copy{});
  }
  for (const auto& [tablet, copies] : store->copies_) store->changed_.insert(tablet);
  return store;
}

const PartStore::Copy* PartStore::Find(TabletId tablet, PartId part) const {
  const auto copies = copies_.find(tablet);
  if (copies == copies_.end()) return nullptr;
  const auto copy = copies->second.find(part);
  return copy == copies->second.end() ? nullptr : &copy->second;
}

PartStore::Copy* PartStore::Find(TabletId tablet, PartId part) {
  return const_cast<Copy*>(std::as_const(*this).Find(tablet, part));
}

void PartStore::Erase(TabletId tablet, PartId part) {
  const auto copies = copies_.find(tablet);
  if (const auto erased = copies->second.extract(part))
    batch_bytes_ -= erased.mapped().batch.size();
  if (copies->second.empty()) copies_.erase(copies);
}

Task<PartStore::Copy*> PartStore::FindAtRest(TabletId tablet, PartId part) {
  Copy* copy = Find(tablet, part);
  while (copy != nullptr &&
         (copy->state == Copy::State::kArriving || copy->state == Copy::State::kLeaving)) {
    co_await at_rest_.Wait();
    copy = Find(tablet, part);
  }
  co_return copy;
}

bool PartStore::Holds(TabletId tablet, PartId part) const {
  const Copy* copy = Find(tablet, part);
  return copy != nullptr && copy->is_good();
}

bool PartStore::IsArriving(TabletId tablet, PartId part) const {
  const Copy* copy = Find(tablet, part);
  return copy != nullptr && copy->state == Copy::State::kArriving;
}

Instant PartStore::LastOpened(TabletId tablet, PartId part) const {
  const Copy* copy = Find(tablet, part);
  return copy == nullptr ? Instant::min() : copy->opened_at;
}

std::vector<PartId> PartStore::List(TabletId tablet) const {
  std::vector<PartId> parts;
  if (const auto copies = copies_.find(tablet); copies != copies_.end()) {
    for (const auto& [part, copy] : copies->second) parts.push_back(part);
  }
  return parts;
}

Task<Status> PartStore::Put(TabletId tablet, const Part& part, Buffer bytes) {
  if (const Copy* earlier = co_await FindAtRest(tablet, part.id)) {
    if (earlier->is_good()) co_return Ok();
    journals_.Release(earlier->record);
  }
  // A batch can be read from memory while it is synced: whoever asks has seen it committed.
  const bool is_batch = part.kind == PartKind::kBatch;
  if (is_batch) CO_TRY(CheckBytes(part, bytes.view()));
  Copy& copy = copies_[tablet][part.id];
  batch_bytes_ -= copy.batch.size();
  copy = {.state = Copy::State::kArriving, .batch = is_batch ? bytes : Buffer()};
  batch_bytes_ += copy.batch.size();

  arriving_bytes_ += bytes.size();
  const Status written = co_await Write(tablet, part, bytes, copy);
  arriving_bytes_ -= bytes.size();
  space_.NoteWrite(written);

  // After a failure the file may exist or not, so the entry stays until someone removes it.
  copy.state = written.ok() ? Copy::State::kHeld : Copy::State::kDamaged;
  changed_.insert(tablet);
  at_rest_.NotifyAll();
  co_return written;
}

Task<Status> PartStore::Write(TabletId tablet, const Part& part, const Buffer& bytes, Copy& copy) {
  CO_TRY(space_.Take(bytes.size()));
  if (part.kind == PartKind::kBatch) {
    const Instant start = runtime_.clock.Now();
    copy.record = CO_TRY(co_await journals_.Write(tablet, part.id, bytes.view()));
    journal_seconds.Observe(runtime_.clock.Now() - start);
    co_return Ok();
  }
  co_return co_await Offload(runtime_.executor, Pool::kDisk, [&]() -> Status {
    TRY(CheckBytes(part, bytes.view()));
    return ReplaceFile(runtime_.disk, SegmentPath(tablet, part.id), bytes.view());
  });
}

Result<OpenPart> PartStore::OpenCopy(TabletId tablet, const Part& part, const Buffer& batch) {
  if (part.kind == PartKind::kBatch) {
    TRY(CheckBytes(part, batch.view()));
    return OpenInMemory(tablet, part, batch);
  }
  const std::string path = SegmentPath(tablet, part.id);
  return WithRowsChecked({.segment = TRY(Segment::Open(runtime_.disk, path, part.bytes, cache_))},
                         part);
}

Task<std::vector<std::optional<OpenPart>>> PartStore::Open(TabletId tablet,
                                                           std::span<const Part* const> parts) {
  // Decoding this much takes less time than handing it to another thread.
  constexpr size_t kOnLoopBytes = size_t{32} << 10;
  struct Opening {
    size_t place;
    Buffer batch;
    Result<OpenPart> result = OpenPart{};
  };

  std::vector<std::optional<OpenPart>> found(parts.size());
  std::vector<Opening> openings;
  size_t work = 0;
  const Instant now = runtime_.clock.Now();
  for (size_t place = 0; place < parts.size(); ++place) {
    const Part& part = *parts[place];
    Copy* copy = Find(tablet, part.id);
    if (copy == nullptr && part.is_inline()) {
      copy = &(copies_[tablet][part.id] = {.batch = part.inline_bytes});
      batch_bytes_ += copy->batch.size();
      changed_.insert(tablet);
    }
    if (copy != nullptr && copy->batch.empty()) copy = co_await FindAtRest(tablet, part.id);
    if (copy == nullptr || (copy->batch.empty() && !copy->is_good())) continue;
    copy->opened_at = now;
    if (IsOpen(copy->open)) {
      found[place] = Placed(copy->open, tablet, part);
    } else {
      openings.push_back({place, copy->batch});
      work += part.kind == PartKind::kBatch ? part.bytes : kOnLoopBytes;
    }
  }

  const auto open_all = [&] {
    for (Opening& opening : openings) {
      opening.result = OpenCopy(tablet, *parts[opening.place], opening.batch);
    }
  };
  if (work < kOnLoopBytes) {
    open_all();
  } else {
    co_await Offload(runtime_.executor, Pool::kDisk, open_all);
  }

  for (const Opening& opening : openings) {
    const Part& part = *parts[opening.place];
    Copy* copy = Find(tablet, part.id);
    if (!opening.result.ok()) {
      MarkDamaged(tablet, part.id, opening.result.error());
    } else if (copy != nullptr && (copy->is_good() || !copy->batch.empty())) {
      if (!IsOpen(copy->open)) copy->open = *opening.result;
      found[opening.place] = Placed(copy->open, tablet, part);
    }
  }
  co_return found;
}

Task<Result<Buffer>> PartStore::Read(TabletId tablet, const Part& part) {
  if (part.is_inline()) {
    CO_TRY(CheckBytes(part, part.inline_bytes.view()));
    co_return part.inline_bytes;
  }
  const Copy* copy = co_await FindAtRest(tablet, part.id);
  if (copy == nullptr) {
    co_return Error(sqlstate::kUndefinedFile, "part {} is not on this node", part.id.ToString());
  }
  // A copy marked as damaged is read too: the fault may have been a passing one.
  Result<Buffer> bytes = copy->batch;
  Status checked;
  if (part.kind == PartKind::kBatch) {
    checked = CheckBytes(part, bytes->view());
  } else {
    checked = co_await Offload(runtime_.executor, Pool::kDisk, [&] {
      bytes = ReadWholeFile(runtime_.disk, SegmentPath(tablet, part.id));
      return bytes.ok() ? CheckBytes(part, bytes->view()) : bytes.error();
    });
  }
  if (checked.ok()) co_return bytes;
  MarkDamaged(tablet, part.id, checked.error());
  co_return checked.error();
}

void PartStore::MarkDamaged(TabletId tablet, PartId part, const Error& cause) {
  Copy* copy = Find(tablet, part);
  if (copy == nullptr || copy->state != Copy::State::kHeld) return;
  constexpr size_t kMostUnreported = 100;
  std::string damage =
      fmt::format("a copy of tablet {} is damaged: {}", Raw(tablet), cause.message());
  LogWarning("{}", damage);
  if (damage_found_.size() < kMostUnreported) damage_found_.push_back(std::move(damage));
  copy->state = Copy::State::kDamaged;
  changed_.insert(tablet);
}

bool PartStore::NoteDamage(std::span<const OpenPart> parts) {
  bool damaged = false;
  for (const OpenPart& part : parts) {
    if (part.segment == nullptr || !part.segment->damaged()) continue;
    for (const PartId id : List(part.tablet)) {
      if (Find(part.tablet, id)->open.segment != part.segment) continue;
      MarkDamaged(part.tablet, id,
                  Error(sqlstate::kDataCorrupted, "a read of {} failed", part.segment->path()));
    }
    damaged = true;
  }
  return damaged;
}

void PartStore::Remove(TabletId tablet, std::span<const PartId> parts) {
  std::vector<PartId> files;
  for (const PartId part : parts) {
    Copy* copy = Find(tablet, part);
    if (copy == nullptr || copy->state == Copy::State::kArriving ||
        copy->state == Copy::State::kLeaving || copy->open.segment.use_count() > 1) {
      continue;
    }
    if (copy->batch.empty()) {
      copy->state = Copy::State::kLeaving;
      files.push_back(part);
    } else {
      journals_.Release(copy->record);
      Erase(tablet, part);
    }
  }
  journals_.Trim();
  if (!files.empty()) tasks_.Spawn(RemoveFiles(tablet, std::move(files)));
}

Task<> PartStore::RemoveFiles(TabletId tablet, std::vector<PartId> parts) {
  // Neither a failure nor a power cut matters here: the next start finds the file and drops it.
  co_await Offload(runtime_.executor, Pool::kDisk, [&] {
    for (const PartId part : parts) (void)runtime_.disk.Remove(SegmentPath(tablet, part));
  });
  for (const PartId part : parts) Erase(tablet, part);
  at_rest_.NotifyAll();
}

}  // namespace colonnade::tablet
