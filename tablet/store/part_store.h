#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/buffer.h"
#include "base/result.h"
#include "base/runtime/runtime.h"
#include "catalog/manifest.h"
#include "tablet/segment/chunk_cache.h"
#include "tablet/store/journal_set.h"
#include "tablet/store/space_guard.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {

// The parts that a node holds, committed or not: segments as files, and batches in the journal and
// in memory (the memstore). Only the catalog says which of them count. Event loop only.
class PartStore {
 public:
  // Blocks while it replays the journal and lists the files. It opens no segment.
  static Result<std::unique_ptr<PartStore>> Recover(Runtime runtime, size_t cache_bytes);

  // Checks the bytes against the part, and ends once they are durable. It replaces a damaged copy.
  Task<Status> Put(TabletId tablet, const catalog::Part& part, Buffer bytes);
  // The bytes that a Put is still writing.
  size_t arriving_bytes() const { return arriving_bytes_; }
  // About: a batch is held as bytes, and decoded once it is read.
  size_t memstore_bytes() const { return 2 * batch_bytes_; }
  ChunkCache& cache() { return cache_; }

  // Durably, and with no damage known.
  bool Holds(TabletId tablet, catalog::PartId part) const;
  bool Holds(TabletId tablet, const catalog::Part& part) const {
    return part.is_inline() || Holds(tablet, part.id);
  }
  bool IsArriving(TabletId tablet, catalog::PartId part) const;
  std::vector<catalog::PartId> List(TabletId tablet) const;
  // Those that gained a part or were found damaged since the last call; at first, all.
  std::set<TabletId> TakeChangedTablets() { return std::exchange(changed_, {}); }
  // A line for each copy found damaged since the last call, up to a limit.
  std::vector<std::string> TakeDamageFound() { return std::exchange(damage_found_, {}); }
  // As of a second or so ago.
  uint64_t free_bytes() const { return space_.free_bytes(); }
  uint64_t usable_bytes() const { return space_.usable_bytes(); }

  // One for each part, and empty where there is no good copy here.
  Task<std::vector<std::optional<OpenPart>>> Open(TabletId tablet,
                                                  std::span<const catalog::Part* const> parts);
  Instant LastOpened(TabletId tablet, catalog::PartId part) const;
  // All of a part's bytes, checked. kUndefinedFile if it is not here, kDataCorrupted or kIoError.
  Task<Result<Buffer>> Read(TabletId tablet, const catalog::Part& part);
  // Whether a scan of these parts met damage, which is then counted as a change.
  bool NoteDamage(std::span<const OpenPart> parts);

  // Drops the parts, except any that is being written or read.
  void Remove(TabletId tablet, std::span<const catalog::PartId> parts);

 private:
  struct Copy {
    enum class State : uint8_t { kArriving, kHeld, kDamaged, kLeaving };
    bool is_good() const;

    State state = State::kHeld;
    // A batch has these two, and a segment has neither. An inline one is here to be decoded once.
    JournalSet::Place record;
    Buffer batch;
    OpenPart open;  // Empty until the first read.
    Instant opened_at = Instant::min();
  };

  PartStore(Runtime runtime, size_t cache_bytes);
  Copy* Find(TabletId tablet, catalog::PartId part);
  const Copy* Find(TabletId tablet, catalog::PartId part) const;
  void Erase(TabletId tablet, catalog::PartId part);
  // Null if there is none, once any write or removal of it has ended.
  Task<Copy*> FindAtRest(TabletId tablet, catalog::PartId part);
  Task<Status> Write(TabletId tablet, const catalog::Part& part, const Buffer& bytes, Copy& copy);
  Result<OpenPart> OpenCopy(TabletId tablet, const catalog::Part& part, const Buffer& batch);
  Task<> RemoveFiles(TabletId tablet, std::vector<catalog::PartId> parts);
  void MarkDamaged(TabletId tablet, catalog::PartId part, const Error& cause);

  Runtime runtime_;
  ChunkCache cache_;
  JournalSet journals_;
  std::map<TabletId, std::map<catalog::PartId, Copy>> copies_;
  std::set<TabletId> changed_;
  size_t arriving_bytes_ = 0;
  size_t batch_bytes_ = 0;
  std::vector<std::string> damage_found_;
  Signal at_rest_;
  SpaceGuard space_;
  TaskScope tasks_;
};

// Fails with kDataCorrupted unless the bytes are exactly the part's.
Status CheckBytes(const catalog::Part& part, std::string_view bytes);

// A copy is opened once, perhaps before its commit, so its place comes from the manifest each time.
OpenPart Placed(OpenPart open, TabletId tablet, const catalog::Part& part);

// For a part that is not stored.
Result<OpenPart> OpenInMemory(TabletId tablet, const catalog::Part& part, Buffer bytes);

}  // namespace colonnade::tablet
