#include "sql/load/csv/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/types/ascii.h"

namespace colonnade::sql::load {
namespace {

constexpr size_t kSampleRecords = 100;
constexpr size_t kMaxTitleRecords = 20;

// Where the next line begins, if the line at `begin` ends.
std::optional<size_t> NextLine(std::string_view text, size_t begin) {
  const size_t end = text.find_first_of("\r\n", begin);
  if (end == std::string_view::npos) return std::nullopt;
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

// Spreadsheets read a first line such as `sep=;` as naming the delimiter.
std::optional<char> DeclaredDelimiter(std::string_view line) {
  const bool is_quoted = Consume(line, '"');
  if (line.size() < 6 || !EqualsIgnoringCase(line.substr(0, 4), "sep=")) return std::nullopt;
  const char delimiter = line[4];
  const std::string filler = {delimiter, is_quoted ? '"' : '\n', '\r', '\n'};
  if (line.find_first_not_of(filler, 5) != std::string_view::npos) return std::nullopt;
  if (delimiter <= 0 || delimiter == '"' || delimiter == '\r') return std::nullopt;
  return delimiter;
}

Outline OutlineWith(const PeekableSource::Sample& sample, size_t begin, Dialect dialect,
                    std::optional<bool> trim) {
  Outline outline = {.dialect = dialect, .begin = begin};
  outline.dialect.trim = trim.value_or(true);
  outline.records = SplitSample(sample, begin, outline.dialect, kSampleRecords);
  if (!trim) {
    if (std::ranges::count_if(outline.records, &SampleRecord::spaced_fields) > 1 &&
        std::ranges::none_of(outline.records, &SampleRecord::tight_fields)) {
      outline.notes.push_back("dropped the spaces around fields (trim=false keeps them)");
    } else {
      outline.dialect.trim = false;
      outline.records = SplitSample(sample, begin, outline.dialect, kSampleRecords);
    }
  }
  std::map<size_t, size_t> records_by_width;
  for (const SampleRecord& record : outline.records) ++records_by_width[record.fields.size()];
  for (const auto& [width, records] : records_by_width) {
    if (records < outline.regular_records) continue;
    outline.usual_width = width;
    outline.regular_records = records;
  }
  return outline;
}

// As decimal commas do.
bool CutsOnlyBetweenDigits(const Outline& outline) {
  const auto parts_words = [](const std::string& before, const std::string& after) {
    return before.empty() || after.empty() || !IsDigit(before.back()) || !IsDigit(after.front());
  };
  return std::ranges::all_of(outline.records, [&](const SampleRecord& record) {
    return std::ranges::adjacent_find(record.fields, parts_words) == record.fields.end();
  });
}

// Greater is likelier: regular lines count first, then more fields, and then the usual delimiter.
std::tuple<double, size_t, bool> Likelihood(const Outline& outline) {
  const bool is_comma = outline.dialect.delimiter == ',';
  if (outline.usual_width < 2) return {is_comma ? 0.1 : 0, 0, false};
  return {1.0 * outline.regular_records / outline.records.size(),
          is_comma && CutsOnlyBetweenDigits(outline) ? 0 : outline.usual_width, is_comma};
}

}  // namespace

Result<std::vector<Outline>> OutlineCsv(const PeekableSource::Sample& sample,
                                        const LoadOptions& options) {
  const std::string_view text = sample.bytes.view();
  size_t begin = 0;
  for (uint64_t line = 0; line < options.skip_lines.value_or(0); ++line) {
    const std::optional<size_t> next = NextLine(text, begin);
    if (!next && !sample.is_whole_file) {
      return Error(sqlstate::kLimitExceeded, "the lines to skip are longer than {} bytes",
                   text.size());
    }
    begin = next.value_or(text.size());
    if (!next) break;
  }

  std::optional<char> delimiter = options.delimiter;
  if (!delimiter && options.format == "tsv") delimiter = '\t';
  const size_t second_line = NextLine(text, begin).value_or(begin);
  if (const auto declared = DeclaredDelimiter(text.substr(begin, second_line - begin))) {
    delimiter = delimiter.value_or(*declared);
    begin = second_line;
  }

  std::vector<Outline> outlines;
  for (const char candidate : delimiter ? std::string(1, *delimiter) : ",\t;|") {
    if (!outlines.empty() && text.find(candidate) == std::string_view::npos) continue;
    Outline outline = OutlineWith(sample, begin, {candidate, options.quoting}, options.trim);
    if (!delimiter && candidate != ',') {
      outline.notes.push_back(
          fmt::format("took {} as the delimiter",
                      candidate == '\t' ? "tab" : fmt::format("\"{}\"", candidate)));
    }
    outlines.push_back(std::move(outline));
  }
  std::ranges::stable_sort(outlines, std::greater(), Likelihood);
  return outlines;
}

bool FollowsTitle(const Outline& outline, size_t record) {
  if (record > kMaxTitleRecords) return false;
  const SampleRecord& header = outline.records[record];
  return std::all_of(&outline.records[0], &header, [&](const SampleRecord& above) {
    return above.CountFilled() < header.CountFilled() &&
           (above.fields.size() != header.fields.size() || above.CountFilled() <= 2);
  });
}

std::string TitleNote(const PeekableSource::Sample& sample, const SampleRecord& header) {
  return fmt::format("skipped what is above the header on line {} (skip= overrides)",
                     CountLineEnds(sample.bytes.view().substr(0, header.begin)) + 1);
}

}  // namespace colonnade::sql::load
