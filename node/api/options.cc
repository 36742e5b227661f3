#include "node/api/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <map>
#include <optional>
#include <vector>

#include "base/crypto.h"
#include "base/types/utf8.h"
#include "catalog/labels.h"
#include "node/cluster/feed/feed.h"

namespace colonnade::node {
namespace {

constexpr uint64_t kMaxMilliseconds = std::chrono::days(365) / 1ms;

// Each getter is empty if its option is absent or bad. The first fault is kept for Finish.
class OptionReader {
 public:
  explicit OptionReader(const net::NameValues& given) : given_(given) {}

  std::optional<std::string> Text(std::string_view name,
                                  std::string schema = R"({"type":"string"})") {
    known_.push_back({std::string(name), std::move(schema)});
    std::optional<std::string> text;
    for (const auto& [key, value] : given_) {
      if (key != name) continue;
      if (text && *text != value) return Refuse(name, "has two different values");
      if (!IsValidUtf8(value)) return Refuse(name, "must be UTF-8");
      text = value;
    }
    return text;
  }

  // The options whose names begin so, by the rest of their names.
  std::map<std::string, std::string> WithPrefix(std::string_view prefix) {
    std::map<std::string, std::string> found;
    for (const auto& [key, value] : given_) {
      if (key.starts_with(prefix) && IsValidUtf8(key))
        found[key.substr(prefix.size())] = Text(key).value_or("");
    }
    return found;
  }

  std::optional<uint64_t> Number(std::string_view name, uint64_t most = UINT64_MAX) {
    const std::optional<std::string> text = Text(name, R"({"type":"integer","minimum":0})");
    if (!text) return std::nullopt;
    uint64_t number = 0;
    const char* end = text->data() + text->size();
    const auto parsed = std::from_chars(text->data(), end, number);
    if (parsed.ec == std::errc() && parsed.ptr == end && number <= most) return number;
    return Refuse(name,
                  fmt::format("must be a whole number from 0 to {}, not \"{}\"", most, *text));
  }

  std::optional<Duration> Milliseconds(std::string_view name) {
    const std::optional<uint64_t> count = Number(name, kMaxMilliseconds);
    return count ? std::optional<Duration>(*count * 1ms) : std::nullopt;
  }

  template <typename T>
  std::optional<T> Choice(std::string_view name,
                          std::initializer_list<std::pair<std::string_view, T>> choices) {
    std::vector<std::string_view> words;
    for (const auto& [word, value] : choices) words.push_back(word);
    const std::optional<std::string> text =
        Text(name, words.front() == "true" ? R"({"type":"boolean"})"
                                           : fmt::format(R"({{"type":"string","enum":["{}"]}})",
                                                         fmt::join(words, R"(",")")));
    if (!text) return std::nullopt;
    for (const auto& [word, value] : choices) {
      if (word == *text) return value;
    }
    return Refuse(name,
                  fmt::format("must be one of {}, not \"{}\"", fmt::join(words, ", "), *text));
  }

  std::optional<bool> Boolean(std::string_view name) {
    return Choice<bool>(name, {{"true", true}, {"false", false}, {"1", true}, {"0", false}});
  }

  std::nullopt_t Refuse(std::string_view name, std::string_view reason) {
    if (fault_.ok())
      fault_ = Error(sqlstate::kInvalidParameterValue, "option \"{}\" {}", name, reason);
    return std::nullopt;
  }

  const std::vector<OptionSchema>& known() const { return known_; }

  Status Finish() const {
    for (const auto& [key, value] : given_) {
      if (std::ranges::count(known_, key, &OptionSchema::name) > 0) continue;
      std::vector<std::string_view> names;
      for (const OptionSchema& option : known_) names.push_back(option.name);
      return Error(sqlstate::kInvalidParameterValue, "unknown option \"{}\"", key)
          .WithHint(fmt::format("The options are {}.", fmt::join(names, ", ")));
    }
    return fault_;
  }

 private:
  const net::NameValues& given_;
  std::vector<OptionSchema> known_;
  Status fault_;
};

void ReadCommonOptions(OptionReader& reader, RequestOptions& options) {
  options.database = reader.Text("database").value_or(options.database);
  if (const std::optional<std::string> label = reader.Text("label")) {
    if (label->empty() || label->size() > catalog::kMaxLabelBytes) {
      reader.Refuse("label", fmt::format("must have from 1 to {} bytes", catalog::kMaxLabelBytes));
    }
    options.label = *label;
  }
  options.timeout = reader.Milliseconds("timeout_ms");
  if (options.timeout == 0ms) options.timeout.reset();
}

std::optional<ResultFormat> ReadResultFormat(OptionReader& reader) {
  using enum ResultFormat;
  return reader.Choice<ResultFormat>("format", {{"json", kJson},
                                                {"jsonl", kJsonLines},
                                                {"ndjson", kJsonLines},
                                                {"json_array", kJsonArray},
                                                {"csv", kCsv},
                                                {"tsv", kTsv},
                                                {"parquet", kParquet}});
}

std::optional<char> ReadDelimiter(OptionReader& reader) {
  const std::optional<std::string> text = reader.Text("delimiter");
  if (!text) return std::nullopt;
  if (*text == "tab" || *text == "\\t") return '\t';
  if (text->size() == 1 && text->find_first_of("\"\r\n") == std::string::npos) return text->front();
  return reader.Refuse("delimiter",
                       "must be \"tab\" or one ASCII character, and no quote or line end");
}

void ReadTextOptions(OptionReader& reader, sql::LoadOptions& file) {
  using enum sql::DateOrder;
  using enum sql::TextEncoding;
  file.encoding = reader.Choice<sql::TextEncoding>("encoding", {{"utf-8", kUtf8},
                                                                {"utf-16le", kUtf16Little},
                                                                {"utf-16be", kUtf16Big},
                                                                {"windows-1252", kWindows1252}});
  file.skip_lines = reader.Number("skip");
  file.trim = reader.Boolean("trim");
  file.decimal_mark = reader.Choice<char>("decimal", {{"point", '.'}, {"comma", ','}});
  file.date_order = reader.Choice<sql::DateOrder>(
      "date_order", {{"dmy", kDayFirst}, {"mdy", kMonthFirst}, {"ymd", kYearFirst}});
  file.quoting = reader.Choice<bool>("quote", {{"double", true}, {"none", false}}).value_or(true);
  file.keep_empty_rows =
      reader.Choice<bool>("empty_rows", {{"skip", false}, {"keep", true}}).value_or(false);
  file.ignore_extra_columns =
      reader.Choice<bool>("extra_columns", {{"error", false}, {"ignore", true}}).value_or(false);
}

void ReadTransaction(OptionReader& reader, RequestOptions& options) {
  constexpr size_t kIdBytes = 16;
  const std::optional<std::string> id = reader.Text("transaction");
  if (id == "") reader.Refuse("transaction", "must be \"new\" or the id of an open transaction");
  options.begins_transaction = id == "new";
  options.transaction = id == "new" ? ToHex(UnguessableBytes(kIdBytes)) : id.value_or("");
}

void ReadOptions(OptionReader& reader, RequestOptions& options, ResultStyle& style) {
  ReadCommonOptions(reader, options);
  ReadTransaction(reader, options);
  options.stale =
      reader.Choice<bool>("consistency", {{"strict", false}, {"stale", true}}).value_or(false);
  options.max_staleness = reader.Milliseconds("max_staleness_ms").value_or(options.max_staleness);
  options.min_version = reader.Number("min_version").value_or(0);
  style.format = ReadResultFormat(reader).value_or(style.format);
  if (options.begins_transaction && style.format != ResultFormat::kJson)
    reader.Refuse("format", "must be json to begin a transaction, as the answer has its id");
  style.bigint_as_string = reader.Boolean("bigint_as_string").value_or(false);
  style.header = reader.Boolean("header").value_or(true);
  style.escape_formulas = reader.Boolean("escape_formulas").value_or(false);
}

void ReadOptions(OptionReader& reader, LoadRequest& load) {
  ReadCommonOptions(reader, load.options);
  sql::LoadOptions& file = load.file;
  file.format = reader.Text("format");
  file.header = reader.Boolean("header");
  file.delimiter = ReadDelimiter(reader);
  file.null = reader.Text("null");
  file.null_by_column = reader.WithPrefix("null.");
  ReadTextOptions(reader, file);
  file.max_errors = reader.Number("max_errors").value_or(0);
  file.create = reader.Boolean("create").value_or(false);
  file.dry_run = reader.Boolean("dry_run").value_or(false);
  load.upsert =
      reader.Choice<bool>("on_conflict", {{"error", false}, {"update", true}}).value_or(false);
}

void ReadOptions(OptionReader& reader, FeedRequest& feed, ResultStyle& style) {
  feed.options.database = reader.Text("database").value_or(feed.options.database);
  feed.after = reader.Number("after").value_or(0);
  feed.until = reader.Number("until");
  feed.follow = reader.Boolean("follow").value_or(false);
  feed.options.timeout = reader.Milliseconds("timeout_ms");
  if (feed.options.timeout == 0ms) feed.options.timeout.reset();
  style.bigint_as_string = reader.Boolean("bigint_as_string").value_or(false);
}

template <typename... Targets>
Status Read(const net::NameValues& given, Targets&... targets) {
  OptionReader reader(given);
  ReadOptions(reader, targets...);
  return reader.Finish();
}

// Whatever the reader is asked for.
template <typename... Targets>
std::vector<OptionSchema> DescribeOptions(Targets... targets) {
  const net::NameValues none;
  OptionReader reader(none);
  ReadOptions(reader, targets...);
  return reader.known();
}

}  // namespace

Status ReadSqlOptions(const net::NameValues& given, RequestOptions& options, ResultStyle& style) {
  return given.empty() ? Ok() : Read(given, options, style);
}

Status ReadLoadOptions(const net::NameValues& given, LoadRequest& load) {
  return Read(given, load);
}

Status ReadChangeOptions(const net::NameValues& given, FeedRequest& feed, ResultStyle& style) {
  return Read(given, feed, style);
}

std::vector<OptionSchema> DescribeSqlOptions() {
  return DescribeOptions(RequestOptions(), ResultStyle());
}

std::vector<OptionSchema> DescribeLoadOptions() { return DescribeOptions(LoadRequest()); }

std::vector<OptionSchema> DescribeChangeOptions() {
  return DescribeOptions(FeedRequest(), ResultStyle());
}

}  // namespace colonnade::node
