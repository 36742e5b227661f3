#include "sql/load/input/plain_input.h"

#include <utility>

#include "base/types/ascii.h"

namespace colonnade::sql::load {
namespace {

Result<std::optional<Format>> FormatNamed(const std::optional<std::string>& name) {
  if (!name) return std::nullopt;
  if (name == "csv" || name == "tsv") return Format::kCsv;
  if (name == "json" || name == "jsonl" || name == "ndjson") return Format::kJson;
  if (name == "parquet") return Format::kParquet;
  return Error(sqlstate::kInvalidParameterValue,
               "option \"format\" must be one of csv, tsv, json, jsonl, parquet, not \"{}\"",
               *name);
}

// A CSV field may begin with a bracket too, but not with an object that has a quoted key.
bool LooksLikeJson(std::string_view text) {
  ConsumeWhile(text, IsSpace);
  const bool is_array = Consume(text, '[');
  if (is_array && TrimSpace(text) == "]") return true;
  ConsumeWhile(text, IsSpace);
  // An empty object could also be an empty array in a CSV, so the first other value decides.
  while (text.starts_with("{}")) {
    text.remove_prefix(2);
    if (is_array) Consume(text, ',');
    ConsumeWhile(text, IsSpace);
  }
  if (!Consume(text, '{')) return false;
  ConsumeWhile(text, IsSpace);
  return text.starts_with('"');
}

}  // namespace

PlainInput::PlainInput(Executor& executor, ByteSource& file)
    : executor_(executor), bytes_(std::make_unique<PeekableSource>(file)) {}

Task<Result<Format>> PlainInput::Open(const LoadOptions& options) {
  const std::optional<Format> named = CO_TRY(FormatNamed(options.format));
  Buffer sample = CO_TRY(co_await bytes_->Peek(kSampleBytes)).bytes;
  if (std::unique_ptr<Decoder> decompressor = CO_TRY(DetectCompression(sample.view()))) {
    AddStage(std::move(decompressor));
    sample = CO_TRY(co_await bytes_->Peek(kSampleBytes)).bytes;
  }
  // Text may begin so too, but has no zero byte.
  const bool is_parquet =
      sample.view().starts_with("PAR1") && sample.view().find('\0') != std::string_view::npos;
  if (named ? named == Format::kParquet : is_parquet) co_return Format::kParquet;

  const auto [encoding, mark_bytes] = DetectEncoding(sample.view(), options.encoding);
  bytes_->Skip(mark_bytes);
  if (encoding != TextEncoding::kUtf8) {
    AddStage(NewTranscoder(encoding));
    if (!options.encoding) {
      notes_.push_back(encoding == TextEncoding::kWindows1252
                           ? "read the file as Windows-1252 (encoding= overrides)"
                           : "read the file as UTF-16 (encoding= overrides)");
    }
  }
  if (named) co_return *named;
  sample = CO_TRY(co_await bytes_->Peek(4096)).bytes;
  co_return !options.delimiter && LooksLikeJson(sample.view()) ? Format::kJson : Format::kCsv;
}

void PlainInput::AddStage(std::unique_ptr<Decoder> decoder) {
  stages_.push_back(std::move(bytes_));
  stages_.push_back(
      std::make_unique<DecodedSource>(executor_, *stages_.back(), std::move(decoder)));
  bytes_ = std::make_unique<PeekableSource>(*stages_.back());
}

}  // namespace colonnade::sql::load
