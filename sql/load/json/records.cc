#include "sql/load/json/records.h"

#include <algorithm>
#include <utility>

#include "base/types/ascii.h"
#include "sql/load/rows/column_names.h"

namespace colonnade::sql::load {
namespace {

// The size of the text up to the end of its first object, or zero if that has none.
size_t FirstObjectEnd(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\';
    } else if (text[at] == '{') {
      ++depth;
    } else if (text[at] == '}' && (depth == 0 || --depth == 0)) {
      return at + 1;
    }
  }
  return 0;
}

// Likewise for its first line. A CR counts too, as no JSON string holds one.
size_t FirstLineEnd(std::string_view text) {
  constexpr size_t kWindow = 1024;  // So that a file without an LF is not searched again and again.
  for (size_t start = 0; start < text.size(); start += kWindow) {
    const std::string_view window = text.substr(start, kWindow);
    const size_t feed = window.find('\n');
    const size_t end = std::min(feed, window.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return start + end + 1;
  }
  return 0;
}

Records FindRecords(std::string_view text, JsonFraming framing) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // An LF may follow.
  if (framing == JsonFraming::kLines) return FindLines(text);
  size_t bytes = 0;
  while (const size_t size = FirstObjectEnd(text.substr(bytes))) bytes += size;
  return {bytes, CountLineEnds(text.substr(0, bytes))};
}

}  // namespace

Result<std::vector<JsonBlock::Record>> JsonBlock::Split() const {
  std::vector<Record> records;
  size_t start = 0;
  for (const Buffer& buffer : text.texts) {
    for (std::string_view rest = buffer.view(); !rest.empty();) {
      const size_t size =
          framing == JsonFraming::kLines ? FirstLineEnd(rest) : FirstObjectEnd(rest);
      std::string_view record = TrimSpace(size == 0 ? rest : rest.substr(0, size));
      rest.remove_prefix(size == 0 ? rest.size() : size);
      const auto position = [&] {
        return static_cast<uint32_t>(start + (record.data() - buffer.data()));
      };
      if (framing == JsonFraming::kArray) {
        if (size == 0 && record == "]") break;
        const bool is_parted = (is_first && records.empty()) || Consume(record, ',');
        record = TrimSpace(record);
        if (size == 0 || !is_parted || !record.starts_with('{')) {
          return Error(sqlstate::kBadFileFormat,
                       "{}: expected a whole object or the end of the array, found {}",
                       text.Locate(position()), Quoted(record));
        }
      }
      if (!record.empty()) records.push_back({position(), record});
    }
    start += buffer.size();
  }
  return records;
}

Task<Status> JsonBlockReader::Begin() {
  const Buffer sample = CO_TRY(co_await text_.Peek(kSampleBytes)).bytes;
  std::string_view rest = sample.view();
  ConsumeWhile(rest, IsSpace);
  if (Consume(rest, '[')) {
    framing_ = JsonFraming::kArray;
  } else if (const size_t line = FirstLineEnd(rest), end = FirstObjectEnd(rest);
             end > 0 &&
             (line == 0 || end > line || !TrimSpace(rest.substr(end, line - end)).empty())) {
    framing_ = JsonFraming::kSequence;
  }
  const std::string_view skipped = sample.view().substr(0, sample.size() - rest.size());
  text_.Skip(skipped.size());
  blocks_.emplace(text_, CountLineEnds(skipped) + 1,
                  [this](std::string_view text) { return FindRecords(text, framing_); });
  co_return Ok();
}

Task<Result<std::optional<JsonBlock>>> JsonBlockReader::Next() {
  if (!blocks_) CO_TRY(co_await Begin());
  std::optional<TextBlock> text = CO_TRY(co_await blocks_->Next());
  if (!text && framing_ == JsonFraming::kArray && !has_ended_array_) {
    co_return Error(sqlstate::kBadFileFormat, "the file ends inside its JSON array");
  }
  if (!text) co_return std::nullopt;
  has_ended_array_ = text->ends_unfinished;  // Split refuses any rest but the bracket.
  co_return JsonBlock{*std::move(text), framing_, std::exchange(is_first_, false)};
}

}  // namespace colonnade::sql::load
