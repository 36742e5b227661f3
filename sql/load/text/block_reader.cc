#include "sql/load/text/block_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tablet/encoding/simd.h"

namespace colonnade::sql::load {
namespace {

// A block's text and columns should stay in a core's cache while it is read.
constexpr size_t kMinBlockBytes = size_t{768} << 10;
constexpr size_t kMaxStepBytes = size_t{1} << 20;
constexpr size_t kMinJointBytes = 4096;

Buffer After(const Buffer& bytes, size_t offset) {
  return bytes.Slice(offset, bytes.size() - offset);
}

}  // namespace

uint64_t CountLineEnds(std::string_view text) {
  if (text.empty()) return 0;
  return tablet::Vectorized([=] {
    constexpr size_t kStep = 128;  // Few enough to count in a byte, which makes the most of SIMD.
    const char* bytes = text.data();
    const auto ends_line = [=](size_t at) -> uint8_t {
      return (bytes[at] == '\r') | ((bytes[at] == '\n') & (bytes[at - 1] != '\r'));
    };
    uint64_t count = bytes[0] == '\r' || bytes[0] == '\n';
    size_t at = 1;
    for (; at + kStep <= text.size(); at += kStep) {
      uint8_t in_step = 0;
      for (size_t i = 0; i < kStep; ++i) in_step += ends_line(at + i);
      count += in_step;
    }
    for (; at < text.size(); ++at) count += ends_line(at);
    return count;
  });
}

Records FindLines(std::string_view text) {
  const size_t bytes = text.find_last_of("\r\n") + 1;
  return {bytes, CountLineEnds(text.substr(0, bytes))};
}

std::string TextBlock::Locate(uint32_t position) const {
  uint64_t line = first_line;
  for (const Buffer& text : texts) {
    const std::string_view before = text.view().substr(0, position);
    line += CountLineEnds(before);
    position -= before.size();
  }
  return fmt::format("line {}", line);
}

std::string_view TextBlock::From(uint32_t position) const {
  for (const Buffer& text : texts) {
    if (position < text.size()) return text.view().substr(position);
    position -= text.size();
  }
  return {};
}

Task<Result<std::optional<TextBlock>>> BlockReader::Next() {
  while (!ended_ && block_.bytes < kMinBlockBytes) {
    if (searched_bytes_ > kMaxRecordBytes) {
      if (block_.bytes > 0) break;  // Faults in the rows before it come first.
      co_return Error(sqlstate::kLimitExceeded, "line {}: the record is longer than {} MiB",
                      block_.first_line, kMaxRecordBytes >> 20)
          .WithHint("Perhaps a quote on that line is never closed.");
    }
    if (unread_.empty()) unread_ = CO_TRY(co_await source_.Next());
    if (unread_.empty()) {
      AddLast();
    } else if (carried_.size() == 0) {
      CutRecords();
    } else {
      FinishCarried();
    }
  }
  if (block_.bytes == 0) co_return std::nullopt;
  co_return std::exchange(block_, {.first_line = block_.first_line + block_.lines});
}

void BlockReader::CutRecords() {
  const Buffer step = unread_.Slice(0, std::min(unread_.size(), kMaxStepBytes));
  const Records records = find_(step.view());
  Add(step, records);
  carried_.Bytes(step.view().substr(records.bytes));
  unread_ = After(unread_, step.size());
}

// Copies ever more until the record ends, so that a long one is not searched too often.
void BlockReader::FinishCarried() {
  const size_t old_bytes = carried_.size();
  const std::string_view more = unread_.view().substr(0, std::max(old_bytes, kMinJointBytes));
  carried_.Bytes(more);
  const Buffer joint = carried_.Finish();
  Records records;
  if (joint.size() > std::min(2 * searched_bytes_, kMaxRecordBytes)) {
    records = find_(joint.view().substr(0, kMaxRecordBytes + 1));
    searched_bytes_ = records.bytes == 0 ? joint.size() : 0;
  }
  if (records.bytes == 0) {
    unread_ = After(unread_, more.size());
    return;
  }
  Add(joint, records);
  carried_ = tablet::ByteWriter();
  if (records.bytes < old_bytes) {
    carried_.Bytes(joint.view().substr(records.bytes, old_bytes - records.bytes));
  } else {
    unread_ = After(unread_, records.bytes - old_bytes);
  }
}

void BlockReader::AddLast() {
  ended_ = true;
  if (carried_.size() == 0) return;
  const char last = carried_.Finish().view().back();
  block_.lacks_line_end = last != '\n' && last != '\r';
  if (last != '\n') carried_.Byte('\n');
  const Buffer text = carried_.Finish();
  const Records records = find_(text.view());
  Add(text, records);
  block_.ends_unfinished = records.bytes < text.size();
  Add(After(text, records.bytes), {text.size() - records.bytes});
}

void BlockReader::Add(const Buffer& text, Records records) {
  if (records.bytes == 0) return;
  block_.texts.push_back(text.Slice(0, records.bytes));
  block_.bytes += records.bytes;
  block_.lines += records.lines;
}

}  // namespace colonnade::sql::load
