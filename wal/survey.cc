#include "wal/survey.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace colonnade::wal {
namespace {

// The first aligned offset at or after `offset` whose word is not zero, or the end.
size_t SkipZeros(std::string_view file, size_t offset) {
  static constexpr std::array<char, 1024> kZeros{};
  for (const size_t step : {kZeros.size(), kRecordAlignment}) {
    while (offset + step <= file.size() &&
           std::memcmp(file.data() + offset, kZeros.data(), step) == 0) {
      offset += step;
    }
  }
  return offset;
}

}  // namespace

Result<bool> Survey::AddSegment(uint64_t number, std::string_view file) {
  bool finished = TRY(CheckSegmentHeader(file));
  size_t offset = kSegmentHeaderBytes;
  while ((offset = SkipZeros(file, offset)) + kRecordAlignment <= file.size()) {
    const Place place{number, offset};
    if (const std::optional<Frame> frame = ParseFrame(file, place)) {
      Note(*frame, place);
      finished = true;
      offset += FramedBytes(frame->payload.size());
    } else {
      debris_at_end_ = true;
      offset += kRecordAlignment;
    }
  }
  return finished;
}

void Survey::Note(const Frame& frame, Place place) {
  claimed_synced_ = std::max(claimed_synced_, frame.synced_index);
  debris_at_end_ =
      !frame.payload_intact || (!intact_.empty() && frame.index <= intact_.back().index);
  if (debris_at_end_) return;
  intact_.push_back({frame.index, place, place.offset + FramedBytes(frame.payload.size())});
}

// Records are taken in order, and the first that is missing decides:
//
//   missing record | what follows it | verdict   | action
//   ---------------+-----------------+-----------+------------------------------------
//   not synced     | only zeros      | clean end | none
//   not synced     | anything else   | torn tail | erase from there
//   void           | anything        | mid-cut   | erase from there
//   synced         | anything        | damage    | report the loss, go on with the next
Survey::Verdict Survey::Decide() && {
  Head head = head_.value_or(Head{});
  if (!head_ && !intact_.empty()) head.first_index = intact_.front().index;
  const Index limit = head.void_from == 0 ? UINT64_MAX : head.void_from - 1;

  Verdict verdict{.first_index = head.first_index, .last_index = head.first_index - 1};
  verdict.synced_index =
      std::max(verdict.last_index, std::min(limit, std::max(head.synced_index, claimed_synced_)));
  size_t kept = 0;
  Index synced_kept = 0;
  for (const Found& found : intact_) {
    if (found.index > limit || found.index > std::max(verdict.last_index, verdict.synced_index) + 1)
      break;
    ++kept;
    if (found.index < verdict.first_index) continue;
    verdict.last_index = found.index;
    if (found.index <= verdict.synced_index) ++synced_kept;
  }
  verdict.last_index = std::max(verdict.last_index, verdict.synced_index);
  verdict.lost_records = verdict.synced_index + 1 - verdict.first_index - synced_kept;
  // After a cut that did not finish, the cache may show zeros that the disk does not have.
  verdict.must_erase = debris_at_end_ || kept < intact_.size() || head.void_from != 0;
  intact_.resize(kept);
  verdict.records = std::move(intact_);
  return verdict;
}

}  // namespace colonnade::wal
