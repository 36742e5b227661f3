#include "sql/load/csv/layout.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/types/ascii.h"
#include "sql/load/csv/outline.h"
#include "sql/load/rows/column_names.h"

namespace colonnade::sql::load {
namespace {

using Sample = PeekableSource::Sample;

// A record, read as the names of a table's columns.
struct Header {
  Header(const Outline& outline, size_t index, const ColumnNames& names)
      : outline(&outline), index(index) {
    for (const std::string& field : record().fields) columns.push_back(names.Find(field));
    matches = std::ranges::count_if(columns, [](auto column) { return column.has_value(); });
  }
  const SampleRecord& record() const { return outline->records[index]; }
  bool is_exact() const { return matches == record().CountFilled(); }
  bool has_match_in_place() const { return CountInPlace() > 0; }
  bool has_match_elsewhere() const { return CountInPlace() < matches; }
  size_t CountInPlace() const {
    size_t count = 0;
    for (size_t i = 0; i < columns.size(); ++i) count += columns[i] == i;
    return count;
  }

  const Outline* outline;
  size_t index;
  std::vector<std::optional<size_t>> columns;
  size_t matches = 0;
};

// The record near the top that names the most columns, if it names enough to be meant so.
std::optional<Header> FindHeader(const std::vector<Outline>& outlines, const ColumnNames& names,
                                 const LoadOptions& options) {
  std::optional<Header> best;
  for (const Outline& outline : outlines) {
    for (size_t index = 0; index < outline.records.size(); ++index) {
      if (index > 0 && (options.skip_lines || !FollowsTitle(outline, index))) continue;
      Header header(outline, index, names);
      const bool is_likely = header.matches * 2 > header.record().CountFilled() ||
                             (index == 0 && (header.has_match_in_place() || header.matches > 1 ||
                                             options.header == true));
      if (is_likely && header.matches > (best ? best->matches : 0)) best = std::move(header);
    }
  }
  return best;
}

class LayoutBuilder {
 public:
  LayoutBuilder(const Sample& sample, const catalog::Table& table, const LoadOptions& options,
                const TimeZone& zone)
      : sample_(sample), table_(table), options_(options), zone_(zone), names_(table) {}

  Result<CsvLayout> Build() {
    const std::vector<Outline> outlines = TRY(OutlineCsv(sample_, options_));
    const std::optional<Header> header =
        options_.header == false ? std::nullopt : FindHeader(outlines, names_, options_);
    const bool by_position = !header || (options_.header == true && !header->is_exact() &&
                                         !header->has_match_elsewhere() &&
                                         header->record().FilledWidth() == table_.columns.size());
    const Outline& outline = header ? *header->outline : FittingOutline(outlines);
    layout_ = {.dialect = outline.dialect,
               .data_begin = outline.begin,
               .has_header = header || options_.header == true,
               .keeps_empty_rows = options_.keep_empty_rows,
               .notes = outline.notes};
    size_t first_data = 0;
    if (layout_.has_header && !outline.records.empty()) {
      const size_t index = header ? header->index : 0;
      if (index > 0) layout_.notes.push_back(TitleNote(sample_, header->record()));
      layout_.data_begin = outline.records[index].end;
      first_data = index + 1;
    } else if (layout_.has_header && !sample_.is_whole_file) {
      return Error(sqlstate::kLimitExceeded, "the header is longer than {} bytes",
                   sample_.bytes.size());
    }
    if (by_position) {
      for (size_t column = 0; column < table_.columns.size(); ++column) AddField(column);
    } else {
      TRY(AddNamedFields(*header));
    }
    const auto data = std::span(outline.records).subspan(first_data);
    AllowTrailingDelimiters(data, by_position ? 0 : header->columns.size());
    TRY(SetNullMarkers());
    if (!LearnSpellings(data)) {
      LearnSpellings(SplitSample(sample_, layout_.data_begin, layout_.dialect, SIZE_MAX));
    }
    ShareSpellings();
    return std::move(layout_);
  }

 private:
  // Without names to go by, the delimiter is the one that gives a field for each column.
  const Outline& FittingOutline(const std::vector<Outline>& outlines) const {
    for (const Outline& outline : outlines) {
      const bool has_trailing_delimiter =
          outline.usual_width == table_.columns.size() + 1 &&
          outline.records.back().FilledWidth() < outline.usual_width;
      if (outline.usual_width == table_.columns.size() &&
          (outline.usual_width > 1 || outline.dialect.delimiter == ',')) {
        return outline;
      }
      if (has_trailing_delimiter && table_.columns.size() > 1) return outline;
    }
    return outlines.front();
  }

  void AddField(size_t column) {
    const Spelling spelling = {options_.decimal_mark, options_.date_order,
                               layout_.dialect.delimiter == ';'};
    layout_.fields.push_back(
        {ColumnFormat{&table_.columns[column], spelling, !options_.null, zone_}});
    layout_.columns.push_back(column);
  }

  Status AddNamedFields(const Header& header) {
    std::set<size_t> seen;
    for (size_t i = 0; i < header.record().FilledWidth(); ++i) {
      const std::string& name = header.record().fields[i];
      const std::optional<size_t> column = header.columns[i];
      if (column && !seen.insert(*column).second) {
        return Error(sqlstate::kDuplicateColumn, "the header names column \"{}\" twice",
                     table_.columns[*column].name);
      }
      if (column) {
        AddField(*column);
      } else if (options_.ignore_extra_columns || TrimSpace(name).empty()) {
        layout_.fields.push_back({.is_ignored = options_.ignore_extra_columns});
      } else {
        return UnknownColumn(table_, name)
            .While("in the header")
            .WithHint(
                "Add extra_columns=ignore to leave it out, header=true to take the columns by "
                "position, or header=false if the line is data.");
      }
    }
    return Ok();
  }

  // Some programs end every line with a delimiter. One line alone that has too many is an error.
  void AllowTrailingDelimiters(std::span<const SampleRecord> data, size_t header_width) {
    const size_t width = data.empty() ? header_width : data[0].fields.size();
    const bool is_habit = std::ranges::all_of(data, [&](const SampleRecord& record) {
      return record.fields.size() == width && record.FilledWidth() <= layout_.fields.size();
    });
    const size_t fields = std::max(layout_.fields.size(), is_habit ? width : header_width);
    layout_.fields.resize(fields, {.is_ignored = options_.ignore_extra_columns});
  }

  Status SetNullMarkers() {
    for (CsvLayout::Field& field : layout_.fields) field.null = options_.null.value_or("");
    for (const auto& [name, marker] : options_.null_by_column) {
      const std::optional<size_t> column = names_.Find(name);
      if (!column) return UnknownColumn(table_, name).While("in the option null").WithHint("");
      for (CsvLayout::Field& field : layout_.fields) {
        if (!field.format || field.format->column != &table_.columns[*column]) continue;
        field.null = marker;
        field.format->reads_usual_nulls = false;
      }
    }
    return Ok();
  }

  // False if more records might settle a doubt.
  bool LearnSpellings(std::span<const SampleRecord> data) {
    bool is_settled = true;
    for (const SampleRecord& record : data) {
      if (record.fields.size() != layout_.fields.size()) continue;
      for (size_t i = 0; i < record.fields.size(); ++i) {
        std::optional<ColumnFormat>& format = layout_.fields[i].format;
        if (format) is_settled &= format->spelling.Observe(record.fields[i], format->column->type);
      }
    }
    return is_settled;
  }

  void ShareSpellings() {
    std::vector<Spelling*> spellings;
    for (CsvLayout::Field& field : layout_.fields) {
      if (field.format) spellings.push_back(&field.format->spelling);
    }
    Spelling::Share(spellings);
  }

  const Sample& sample_;
  const catalog::Table& table_;
  const LoadOptions& options_;
  const TimeZone& zone_;
  const ColumnNames names_;
  CsvLayout layout_;
};

}  // namespace

Result<CsvLayout> DetectCsvLayout(const Sample& sample, const catalog::Table& table,
                                  const LoadOptions& options, const TimeZone& zone) {
  return LayoutBuilder(sample, table, options, zone).Build();
}

}  // namespace colonnade::sql::load
