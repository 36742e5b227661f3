#include "sql/load/csv/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/types/ascii.h"
#include "base/types/text_input.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"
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
                                 size_t columns, const LoadOptions& options) {
  std::optional<Header> best;
  for (const Outline& outline : outlines) {
    for (size_t index = 0; index < outline.records.size(); ++index) {
      if (index > 0 && (options.skip_lines || !FollowsTitle(outline, index))) continue;
      Header header(outline, index, names);
      // Lines that could be rows are dropped only for a header that leaves no doubt.
      const size_t width = header.columns.size();
      if (index > 0 && outline.records[0].fields.size() == width &&
          header.matches < std::min(width, columns))
        continue;
      const bool is_likely = header.matches * 2 > header.record().CountFilled() ||
                             (index == 0 && (header.has_match_in_place() || header.matches > 1 ||
                                             options.header == true));
      if (is_likely && header.matches > (best ? best->matches : 0)) best = std::move(header);
    }
  }
  return best;
}

bool HasFieldPerColumn(const Outline& outline, size_t columns) {
  if (columns == 1) return outline.dialect.delimiter == ',';
  const bool has_trailing_delimiter = outline.usual_width == columns + 1 &&
                                      outline.records.back().FilledWidth() < outline.usual_width;
  return outline.usual_width == columns || has_trailing_delimiter;
}

bool MayBe(std::string_view text, Type type) {
  if (IsUsualNullMarker(text) || !IsValidUtf8(text)) return true;
  const Result<std::optional<Respelled>> plain = Respell(text, type, {});
  return !plain.ok() || ParseValue(*plain ? (*plain)->text : text, type).ok();
}

// How well a file without a header suits a table when it is cut in one way.
struct Fit {
  Fit(const Outline& outline, const catalog::Table& table) : outline(&outline) {
    for (const SampleRecord& record : outline.records) {
      bool is_good = record.fields.size() == outline.usual_width;
      for (size_t i = 0; is_good && i < table.columns.size(); ++i) {
        const Type type = table.columns[i].type;
        is_good = MayBe(record.fields[i], type);
        has_commas_in_numbers |= CategoryOf(type) == TypeCategory::kNumber &&
                                 record.fields[i].find(',') != std::string::npos;
      }
      good_records += is_good;
    }
  }
  std::pair<size_t, bool> rank() const { return {good_records, outline->dialect.delimiter == ','}; }

  const Outline* outline;
  size_t good_records = 0;
  bool has_commas_in_numbers = false;
};

// Without names to go by, the delimiter is the one that gives a fitting value for each column. If
// several do, the file is taken for what RFC 4180 says that it is, unless numbers would differ.
Result<const Outline*> FitOutline(const std::vector<Outline>& outlines, const catalog::Table& table,
                                  std::vector<std::string>& notes) {
  std::vector<const Outline*> candidates;
  for (const Outline& outline : outlines) {
    if (HasFieldPerColumn(outline, table.columns.size())) candidates.push_back(&outline);
  }
  if (candidates.size() < 2) return candidates.empty() ? outlines.data() : candidates.front();
  std::vector<Fit> fits;
  for (const Outline* outline : candidates) fits.emplace_back(*outline, table);
  std::ranges::stable_sort(fits, std::greater(), &Fit::rank);
  if (fits[1].good_records < fits[0].good_records || fits[0].good_records == 0)
    return fits[0].outline;
  const std::string doubt =
      fmt::format("both \"{}\" and \"{}\" could be the delimiter",
                  fits[0].outline->dialect.delimiter, fits[1].outline->dialect.delimiter);
  if (fits[0].outline->dialect.delimiter != ',' || fits[1].has_commas_in_numbers) {
    return Error(sqlstate::kBadFileFormat, "{}", doubt).WithHint("Add the option delimiter.");
  }
  notes.push_back(doubt + "; took the comma (delimiter= overrides)");
  return fits[0].outline;
}

class LayoutBuilder {
 public:
  LayoutBuilder(const Sample& sample, const catalog::Table& table, const LoadOptions& options,
                const TimeZone& zone)
      : sample_(sample), table_(table), options_(options), zone_(zone), names_(table) {}

  Result<CsvLayout> Build() {
    std::vector<Outline> outlines = TRY(OutlineCsv(sample_, options_));
    const std::optional<Header> header =
        options_.header == false ? std::nullopt
                                 : FindHeader(outlines, names_, table_.columns.size(), options_);
    if (!header && !options_.trim) {
      // Spaces belong to their field, unless a header has them too.
      LoadOptions strict = options_;
      strict.trim = false;
      outlines = TRY(OutlineCsv(sample_, strict));
    }
    const bool by_position = !header || (options_.header == true && !header->is_exact() &&
                                         !header->has_match_elsewhere() &&
                                         header->record().FilledWidth() == table_.columns.size());
    std::vector<std::string> doubts;
    const Outline& outline = header ? *header->outline : *TRY(FitOutline(outlines, table_, doubts));
    layout_ = {.dialect = outline.dialect,
               .data_begin = outline.begin,
               .has_header = header || options_.header == true,
               .keeps_empty_rows = options_.keep_empty_rows,
               .notes = outline.notes};
    layout_.notes.insert(layout_.notes.end(), doubts.begin(), doubts.end());
    // Where a column has another type than text, a header would not pass for data.
    const auto takes_text = [](const catalog::Column& column) {
      return column.type.is(TypeId::kText) || column.type.is(TypeId::kVarchar);
    };
    if (!header && !options_.header && !outline.records.empty() &&
        std::ranges::all_of(table_.columns, takes_text)) {
      layout_.notes.emplace_back("took the first row as data (header=true overrides)");
    }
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
  void AddField(size_t column) {
    const Spelling spelling = {options_.decimal_mark, options_.date_order,
                               layout_.dialect.delimiter == ';', !options_.decimal_mark};
    const bool is_inferred = !options_.names_in_file.empty();
    layout_.fields.push_back(
        {ColumnFormat{&table_.columns[column], spelling, is_inferred && !options_.null, zone_}});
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
