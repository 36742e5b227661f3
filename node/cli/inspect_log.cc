#include "node/cli/inspect_log.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "catalog/convert.h"
#include "catalog/edit.pb.h"
#include "raft/codec.h"
#include "tablet/store/journal.pb.h"
#include "wal/survey.h"

namespace colonnade::node {
namespace {

std::string DescribeEntry(const raft::Entry& entry) {
  const std::string term = fmt::format("term {}", entry.position.term);
  if (entry.configuration) {
    std::vector<uint64_t> voters;
    for (const NodeId voter : entry.configuration->voters) voters.push_back(Raw(voter));
    return fmt::format("{}, voters {:016x} and {} observers", term, fmt::join(voters, " "),
                       entry.configuration->learners.size());
  }
  if (entry.command.empty()) return term + ", a new leader";
  catalog::pb::Edit edit;
  if (!edit.ParseFromArray(entry.command.data(), static_cast<int>(entry.command.size()))) {
    return term + ", an edit of an unknown kind";
  }
  return fmt::format("{}, {}", term, edit.ShortDebugString());
}

// A copied log may have any name, so its records tell which one it is.
std::string DescribeRecord(wal::Index index, std::string_view bytes) {
  const size_t header_bytes = bytes.empty() ? 0 : static_cast<uint8_t>(bytes[0]);
  tablet::pb::JournalHeader header;
  if (header_bytes < bytes.size() && header.ParseFromArray(bytes.data() + 1, header_bytes) &&
      header.part().writer() != 0) {
    return fmt::format("tablet {}, part {}, {} bytes", header.tablet(),
                       catalog::FromProto(header.part()).ToString(),
                       bytes.size() - 1 - header_bytes);
  }
  const Result<raft::Record> record = raft::DecodeRecord(index, bytes);
  return record.ok() ? DescribeEntry(record->entry) : fmt::format("{} bytes", bytes.size());
}

Result<std::string> ListRecords(Disk& disk, const std::string& directory,
                                const wal::Survey::Verdict& verdict) {
  std::string lines;
  Buffer file;
  uint64_t segment = 0;
  for (const wal::Survey::Found& found : verdict.records) {
    if (found.index < verdict.first_index) continue;
    if (std::exchange(segment, found.place.segment) != found.place.segment) {
      file = TRY(ReadWholeFile(disk, directory + "/" + wal::SegmentName(segment)));
    }
    if (const std::optional<wal::Frame> frame = wal::ParseFrame(file.view(), found.place)) {
      lines += fmt::format("\n  {}: {}", found.index, DescribeRecord(found.index, frame->payload));
    }
  }
  return lines;
}

wal::Index FirstLost(const wal::Survey::Verdict& verdict) {
  wal::Index index = verdict.first_index;
  for (const wal::Survey::Found& found : verdict.records) index += found.index == index;
  return index;
}

}  // namespace

bool IsLog(const std::vector<std::string>& names) {
  return std::ranges::any_of(names, [](const std::string& name) {
    return name == wal::kHeadName || wal::ParseSegmentName(name);
  });
}

Result<std::string> DescribeLog(Disk& disk, const std::string& directory,
                                const std::vector<std::string>& names, bool contents) {
  const auto read = [&](std::string_view name) {
    return ReadWholeFile(disk, fmt::format("{}/{}", directory, name));
  };
  std::optional<wal::Head> head;
  if (std::ranges::binary_search(names, wal::kHeadName)) {
    head = TRY(wal::ParseHead(TRY(read(wal::kHeadName)).view()));
  }
  wal::Survey survey(head);
  for (const std::string& name : names) {
    const std::optional<uint64_t> number = wal::ParseSegmentName(name);
    if (number && *number >= head.value_or(wal::Head{}).first_segment) {
      TRY(survey.AddSegment(*number, TRY(read(name)).view()));
    }
  }
  const wal::Survey::Verdict verdict = std::move(survey).Decide();

  std::string text = verdict.last_index < verdict.first_index
                         ? fmt::format("no records; the next is {}", verdict.first_index)
                         : fmt::format("records {} to {}", verdict.first_index, verdict.last_index);
  if (verdict.must_erase) text += ", then a torn tail that the node erases at its next start";
  if (contents) text += TRY(ListRecords(disk, directory, verdict));
  if (verdict.lost_records != 0) {
    return Error(sqlstate::kDataCorrupted, "{} synced records are lost, the first at {}, among {}",
                 verdict.lost_records, FirstLost(verdict), text);
  }
  if (!head && !verdict.records.empty()) {
    return Error(sqlstate::kDataCorrupted, "the head is lost, and will be rebuilt from {}", text);
  }
  return "ok: " + text;
}

}  // namespace colonnade::node
