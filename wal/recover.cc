#include "wal/recover.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/log.h"
#include "wal/survey.h"

namespace colonnade::wal {
namespace {

// Far beyond what any log reaches. Each record of a gap takes memory.
constexpr uint64_t kMostNumber = uint64_t{1} << 62;
constexpr uint64_t kMostRecordsInGaps = uint64_t{1} << 24;

// Whether a log can have written these numbers, which their checksums do not tell.
bool IsPossible(const Head& head, const Survey::Verdict& verdict) {
  return head.first_segment != 0 && verdict.first_index != 0 &&
         std::max({head.revision, head.first_segment, verdict.synced_index}) <= kMostNumber &&
         verdict.last_index + 1 - verdict.first_index <=
             verdict.records.size() + kMostRecordsInGaps;
}

class Recoverer {
 public:
  Recoverer(Disk& disk, const Options& options)
      : disk_(disk), options_(options), log_{LogFiles(disk, options.directory)} {}

  Result<Recovered> Run() && {
    TRY(disk_.MakeDirectory(options_.directory));
    const std::vector<std::string> names = TRY(disk_.List(options_.directory));
    const std::optional<Head> head = TRY(ReadHead(names));
    log_.head = head.value_or(Head{});
    Survey survey(head);
    TRY(OpenSegments(names, survey));
    const Survey::Verdict verdict = std::move(survey).Decide();
    if (!IsPossible(log_.head, verdict)) {
      return Error(sqlstate::kDataCorrupted, "log \"{}\" numbers its records impossibly",
                   options_.directory);
    }
    log_.report = {.created = !head && log_.segments.empty(),
                   .torn_tail = verdict.must_erase && verdict.lost_records == 0,
                   .lost_records = verdict.lost_records};

    // Nothing above changed a file, so a newer format has been refused by now.
    TRY(log_.files.OpenHead(head_is_whole_));
    Locate(verdict);
    TRY(SyncAgain());
    TRY(Settle(verdict));
    return std::move(log_);
  }

 private:
  Result<std::optional<Head>> ReadHead(const std::vector<std::string>& names) {
    if (!std::ranges::binary_search(names, kHeadName)) return std::nullopt;
    const Buffer file = TRY(ReadWholeFile(disk_, log_.files.PathOf(kHeadName)));
    head_is_whole_ = file.size() == kHeadFileBytes;
    return ParseHead(file.view());
  }

  Status OpenSegments(const std::vector<std::string>& names, Survey& survey) {
    log_.next_segment = log_.head.first_segment;
    for (const std::string& name : names) {
      const std::optional<uint64_t> number = ParseSegmentName(name);
      if (!number) continue;
      log_.next_segment = std::max(log_.next_segment, *number + 1);
      if (*number >= log_.head.first_segment) {
        Segment segment{*number, TRY(disk_.OpenMapped(log_.files.PathOf(name)))};
        if (TRY(survey.AddSegment(*number, segment.file->bytes()))) {
          segment.file->Evict();
          log_.segments.push_back(std::move(segment));
          continue;
        }
      }
      cut_.remove.push_back(*number);
    }
    return Ok();
  }

  // Fills in where the kept records are, and sets aside the segments after them.
  void Locate(const Survey::Verdict& verdict) {
    log_.places.resize(verdict.last_index + 1 - verdict.first_index);
    auto segment = log_.segments.begin();
    Index due = verdict.first_index;
    Place previous_end;
    for (const Survey::Found& found : verdict.records) {
      if (found.index > due) log_.gaps.push_back({found.index - 1, previous_end});
      due = std::max(due, found.index + 1);
      previous_end = {found.place.segment, found.end};
      while (segment->number != found.place.segment) ++segment;
      segment->end = found.end;
      if (found.index <= log_.head.synced_index) segment->synced_end = found.end;
      segment->last_index = found.index;
      ++segment->records;
      if (found.index >= verdict.first_index) {
        log_.places[found.index - verdict.first_index] = found.place;
      }
    }
    while (!log_.segments.empty() && log_.segments.back().records == 0) {
      if (!log_.spare && !verdict.must_erase) {
        log_.spare = std::move(log_.segments.back());
      } else {
        cut_.remove.push_back(log_.segments.back().number);
      }
      log_.segments.pop_back();
    }
  }

  // What follows the head's mark may be in the cache alone: unsynced after a kill, or marked clean
  // after a failed sync. Storing it over itself makes the next sync write it in both cases.
  Status SyncAgain() {
    for (Segment& segment : log_.segments) {
      if (segment.records == 0 || segment.synced_end == segment.end) continue;
      const uint64_t begin = std::exchange(segment.synced_end, segment.end);
      segment.file->Store(begin,
                          std::string(segment.file->bytes().substr(begin, segment.end - begin)));
      TRY(segment.file->Sync(begin, segment.end - begin));
    }
    return disk_.SyncDirectory(options_.directory);
  }

  Status Settle(const Survey::Verdict& verdict) {
    Head& head = log_.head;
    head.first_index = verdict.first_index;
    head.synced_index = verdict.last_index;
    if (verdict.lost_records != 0) {
      head.lost_through = std::max(head.lost_through, verdict.synced_index);
      LogError("log \"{}\" is damaged: {} synced records up to index {} are lost",
               options_.directory, verdict.lost_records, verdict.synced_index);
    }
    if (!verdict.must_erase && cut_.remove.empty()) return log_.files.StoreAndSync(head);

    cut_.void_from = verdict.last_index + 1;
    if (verdict.must_erase && !log_.segments.empty()) {
      const Segment& last = log_.segments.back();
      cut_.erase.push_back({last.file, last.end, last.file->bytes().size()});
    }
    return log_.files.Perform(cut_, head);
  }

  Disk& disk_;
  const Options& options_;
  Recovered log_;
  bool head_is_whole_ = false;
  Cut cut_;
};

}  // namespace

Result<Recovered> Recover(Disk& disk, const Options& options) {
  return Recoverer(disk, options).Run();
}

}  // namespace colonnade::wal
