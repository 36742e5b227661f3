#include "sql/load/csv/sample.h"

#include <algorithm>
#include <utility>

#include "base/types/ascii.h"

namespace colonnade::sql::load {
namespace {

bool IsFilled(const std::string& field) { return !TrimSpace(field).empty(); }

std::vector<SampleRecord> Split(std::string_view text, bool ends_file, size_t begin,
                                const Dialect& dialect, size_t max_records) {
  std::vector<uint32_t> ends(text.size() + 64);
  if (!ends_file && text.ends_with('\r')) text.remove_suffix(1);
  ends.resize(FindFieldEnds(text, dialect, ends.data()).count);
  if (ends_file) ends.push_back(text.size());

  std::vector<SampleRecord> records;
  SampleRecord record = {.begin = begin};
  StringHeap heap;
  size_t start = 0;
  for (const size_t end : ends) {
    std::string_view raw = text.substr(start, end - start);
    start = std::min(end + 1, text.size());
    const bool is_last = end == text.size() || text[end] != dialect.delimiter;
    if (is_last && raw.ends_with('\r')) raw.remove_suffix(1);
    if (!record.fields.empty() && !raw.empty() && !raw.starts_with('"')) {
      ++(raw.starts_with(' ') ? record.spaced_fields : record.tight_fields);
    }
    const Result<CsvField> field = Unquote(raw, dialect, heap);
    record.fields.emplace_back(field.ok() ? field->text : raw);
    if (!is_last) continue;
    record.end = begin + start;
    if (record.CountFilled() > 0) records.push_back(std::move(record));
    if (records.size() == max_records) break;
    record = {.begin = begin + start};
  }
  return records;
}

}  // namespace

size_t SampleRecord::CountFilled() const { return std::ranges::count_if(fields, IsFilled); }

size_t SampleRecord::FilledWidth() const {
  return fields.rend() - std::find_if(fields.rbegin(), fields.rend(), IsFilled);
}

std::vector<SampleRecord> SplitSample(const PeekableSource::Sample& sample, size_t begin,
                                      const Dialect& dialect, size_t max_records) {
  const std::string_view all = sample.bytes.view().substr(begin);
  for (size_t size = 16384;; size *= 8) {
    const bool is_all = size >= all.size();
    auto records =
        Split(all.substr(0, size), is_all && sample.is_whole_file, begin, dialect, max_records);
    if (is_all || records.size() == max_records) return records;
  }
}

}  // namespace colonnade::sql::load
