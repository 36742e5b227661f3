#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <span>
#include <utility>

#include "base/async/promise.h"
#include "base/types/ascii.h"
#include "sql/load/csv/csv.h"
#include "sql/load/csv/outline.h"
#include "sql/load/infer/column_profile.h"
#include "sql/load/infer/formats.h"
#include "sql/load/rows/column_names.h"

// The file is loaded once as text, into a sink that only looks at the values.
namespace colonnade::sql::load {
namespace {

class Profiler final : public RowSink {
 public:
  // By column, whether NA and the like are to be NULL.
  explicit Profiler(std::vector<bool> skips_usual_nulls)
      : skips_usual_nulls_(std::move(skips_usual_nulls)), profiles_(skips_usual_nulls_.size()) {}

  const std::vector<ColumnProfile>& profiles() const { return profiles_; }

  bool needs_order() const override { return false; }
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }

  Status Consume(Batch batch, uint64_t /*order*/) override {
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      std::unique_lock lock(mutex_);
      ColumnProfile profile = profiles_[i];
      lock.unlock();
      const VectorView<StringRef> texts = batch.columns[i].view<StringRef>();
      for (size_t row = 0; row < batch.rows && !profile.is_text(); ++row) {
        const std::string_view text = texts[row].view();
        if (texts.is_null(row) || text.empty()) continue;
        if (IsDigit(text.back()) || !skips_usual_nulls_[i] || !IsUsualNullMarker(text))
          profile.AddText(text);
      }
      lock.lock();
      profiles_[i].Merge(profile);
    }
    return Ok();
  }

 private:
  const std::vector<bool> skips_usual_nulls_;
  std::mutex mutex_;
  std::vector<ColumnProfile> profiles_;
};

// Whether the field of these records is a number, a date or the like.
bool IsTyped(std::span<const SampleRecord> records, size_t field) {
  ColumnProfile profile;
  for (const SampleRecord& record : records) {
    if (field < record.fields.size() && !IsUsualNullMarker(record.fields[field]))
      profile.AddText(record.fields[field]);
  }
  return profile.TypeFor(profile.evidence()) != TypeId::kText;
}

struct HeaderSigns {
  explicit HeaderSigns(std::span<const SampleRecord> records) {
    for (size_t field = 0; field < records[0].fields.size(); ++field) {
      const bool is_typed = IsTyped(records.first(1), field);
      has_typed_field |= is_typed;
      names_typed_column |= !is_typed && !IsUsualNullMarker(records[0].fields[field]) &&
                            IsTyped(records.subspan(1), field);
    }
  }

  bool has_typed_field = false;
  bool names_typed_column = false;  // Text stands above numbers or dates.
};

// The first record of the table itself. Only a row of names is taken to have a title above it.
size_t FindTop(const Outline& outline) {
  const std::span<const SampleRecord> records = outline.records;
  size_t widest = 0;
  for (const SampleRecord& record : records) {
    if (record.fields.size() == outline.usual_width)
      widest = std::max(widest, record.FilledWidth());
  }
  const auto is_full = [&](const SampleRecord& record) { return record.CountFilled() >= widest; };
  const size_t top = std::ranges::find_if(records, is_full) - records.begin();
  if (top == 0 || top == records.size() || !FollowsTitle(outline, top)) return 0;
  const SampleRecord& above = records[top - 1];
  const bool is_set_apart =
      above.end != records[top].begin || above.fields.size() != outline.usual_width;
  const HeaderSigns signs(records.subspan(top));
  return !signs.has_typed_field && (is_set_apart || signs.names_typed_column) ? top : 0;
}

// Settles the dialect and where the data begin, and returns the names that the file gives.
Result<std::vector<std::string>> ReadHead(const PeekableSource::Sample& sample,
                                          InferredTable& table) {
  LoadOptions& options = table.options;
  const Outline outline = TRY(OutlineCsv(sample, options)).front();
  if (outline.records.empty()) return std::vector<std::string>();
  table.warnings.insert(table.warnings.end(), outline.notes.begin(), outline.notes.end());
  const size_t top = options.skip_lines || options.header == false ? 0 : FindTop(outline);
  const std::span<const SampleRecord> records = std::span(outline.records).subspan(top);
  if (top > 0) table.warnings.push_back(TitleNote(sample, records[0]));

  const HeaderSigns signs(records);
  const bool has_header =
      options.header.value_or(signs.names_typed_column || !signs.has_typed_field);
  if (!options.header && !signs.names_typed_column) {
    table.warnings.push_back(has_header
                                 ? "took the first row as the header (header=false overrides)"
                                 : "took the first row as data (header=true overrides)");
  }
  const std::string_view head =
      sample.bytes.view().substr(0, has_header ? records[0].end : outline.begin);
  options.format = "csv";
  options.header = false;
  options.skip_lines =
      CountLineEnds(head) + (!head.empty() && head.back() != '\n' && head.back() != '\r');
  options.delimiter = outline.dialect.delimiter;
  options.trim = outline.dialect.trim;

  // Fields at the end that are never filled come of a delimiter at the end of each line.
  std::vector<std::string> names = records[0].fields;
  size_t width = has_header ? 0 : names.size() - 1;
  for (const SampleRecord& record : records) width = std::max(width, record.FilledWidth());
  if (!has_header) names.assign(names.size(), "");
  names.resize(std::min(width, names.size()));
  return names;
}

// The options take one spelling for the whole file, so columns that show another stay text.
void ChooseTypes(const std::vector<ColumnProfile>& profiles, InferredTable& table) {
  LoadOptions& options = table.options;
  std::vector<Spelling> spellings;
  const bool is_mark_given = options.decimal_mark.has_value();
  const char usual_mark = options.delimiter == ';' ? ',' : '.';
  for (const ColumnProfile& profile : profiles) {
    const Spelling& shown = spellings.emplace_back(profile.evidence());
    if (!options.decimal_mark || (!is_mark_given && shown.decimal_mark == usual_mark))
      options.decimal_mark = shown.decimal_mark;
    if (!options.date_order) options.date_order = shown.date_order;
  }
  for (size_t i = 0; i < profiles.size(); ++i) {
    if (spellings[i].date_order && spellings[i].date_order != options.date_order) continue;
    table.columns[i].type = profiles[i].TypeFor({options.decimal_mark});
  }
  // Left as a guess, so that the load asks before it takes a point for a thousands separator.
  if (!is_mark_given && options.decimal_mark == ',' && usual_mark == '.')
    options.decimal_mark.reset();
}

// A row of totals or of units turns columns into text, which the user may not want.
void WarnOfMixedColumns(const PeekableSource::Sample& sample, InferredTable& table) {
  const Outline outline = (*OutlineCsv(sample, table.options)).front();
  const std::span<const SampleRecord> records = outline.records;
  for (size_t field = 0; field < table.columns.size(); ++field) {
    if (table.columns[field].type != TypeId::kText) continue;
    size_t typed = 0;
    for (size_t i = 0; i < records.size(); ++i) typed += IsTyped(records.subspan(i, 1), field);
    if (typed * 2 <= records.size()) continue;
    table.warnings.push_back(
        fmt::format("column \"{}\": made text, as no other type holds all of its values",
                    table.columns[field].name));
  }
}

// Names that differ only in punctuation are told apart by their places, so none may have moved.
bool AreSameColumns(const std::vector<std::string>& names,
                    const std::vector<std::string>& earlier) {
  if (!std::ranges::equal(*NameColumns(names), *NameColumns(earlier), {}, &catalog::Column::name,
                          &catalog::Column::name)) {
    return false;
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] != earlier[i] && std::ranges::count(earlier, names[i]) > 0) return false;
  }
  return true;
}

}  // namespace

Task<Status> InferFromCsv(const LoadContext& context, PeekableSource& text, Evidence& evidence,
                          InferredTable& table) {
  const PeekableSource::Sample sample = CO_TRY(co_await text.Peek(kSampleBytes));
  const std::vector<std::string> names = CO_TRY(
      co_await Offload(context.executor, Pool::kCompute, [&] { return ReadHead(sample, table); }));
  table.columns = CO_TRY(NameColumns(names));
  if (evidence.format && !AreSameColumns(names, evidence.names)) {
    co_return Error(sqlstate::kBadFileFormat, "its columns are not those of the files before it")
        .WithHint("Create the table first, and each file is matched to it by its header.");
  }
  evidence.names = names;
  evidence.columns.resize(names.size());
  table.options.names_in_file = names;

  const catalog::Table texts = {.columns = table.columns};
  std::vector<bool> skips_usual_nulls(names.size(), !table.options.null);
  for (const auto& [name, marker] : table.options.null_by_column) {
    if (const auto column = ColumnNames(texts).Find(name)) skips_usual_nulls[*column] = false;
  }
  Profiler profiler(std::move(skips_usual_nulls));
  std::vector<std::string> notes;  // The load itself will give the same.
  const std::unique_ptr<PieceSource> pieces =
      CO_TRY(co_await OpenCsv(context, texts, table.options, text, notes));
  CO_TRY(co_await LoadPieces(context, texts, table.options.max_errors, *pieces, profiler));
  std::vector<ColumnProfile> profiles = profiler.profiles();
  for (size_t i = 0; i < profiles.size(); ++i) {
    evidence.columns[i].values.Merge(profiles[i]);
    profiles[i] = evidence.columns[i].values;
  }
  ChooseTypes(profiles, table);
  co_await Offload(context.executor, Pool::kCompute, [&] { WarnOfMixedColumns(sample, table); });
  co_return Ok();
}

}  // namespace colonnade::sql::load
