#include "sql/load/csv/csv.h"

#include <utility>

#include "base/async/promise.h"
#include "sql/load/csv/block_parser.h"
#include "sql/load/csv/layout.h"

namespace colonnade::sql::load {
namespace {

class CsvPiece final : public Piece {
 public:
  CsvPiece(const CsvLayout& layout, TextBlock block) : layout_(layout), block_(std::move(block)) {}

  size_t memory_bytes() const override {
    return block_.bytes + MostRowsIn(block_, layout_) * layout_.fields.size() * sizeof(StringRef);
  }
  Status Read(const Take& take) const override {
    ParsedRows rows = ParseCsvBlock(block_, layout_);
    if (block_.lacks_line_end)
      rows.notes.insert("the last line has no line end; check that the file is whole");
    TRY(take(std::move(rows)));
    if (!block_.ends_unfinished) return Ok();
    // It is no mere bad row, as it may have swallowed any number of good ones.
    return Error(sqlstate::kBadFileFormat, "{}: unterminated CSV quoted field",
                 Locate(block_.bytes - block_.texts.back().size()))
        .WithHint("Add quote=none if quotes are ordinary text.");
  }
  std::string Locate(uint32_t position) const override { return block_.Locate(position); }
  std::vector<std::string_view> RecordsAt(std::span<const uint32_t> positions) const override {
    std::vector<std::string_view> records;
    for (const uint32_t position : positions) records.push_back(FirstRecord(block_.From(position)));
    return records;
  }

 private:
  // A record ends at the first line end before which the scanner finds it whole.
  std::string_view FirstRecord(std::string_view text) const {
    text = text.substr(0, 2 * kMaxKeptRecordBytes);
    size_t end = text.find_first_of("\r\n");
    while (end != text.npos && FindCsvRecords(text.substr(0, end + 1), layout_.dialect).bytes == 0)
      end = text.find_first_of("\r\n", end + 1);
    text = text.substr(0, end);
    return text.substr(0, text.size() - text.ends_with('\r'));
  }

  const CsvLayout& layout_;
  const TextBlock block_;
};

class CsvSource final : public PieceSource {
 public:
  CsvSource(CsvLayout layout, ByteSource& data, uint64_t first_line)
      : layout_(std::move(layout)), blocks_(data, first_line, [this](std::string_view text) {
          return FindCsvRecords(text, layout_.dialect);
        }) {}

  const std::vector<size_t>& columns() const override { return layout_.columns; }

  Task<Result<std::unique_ptr<Piece>>> Next() override {
    std::optional<TextBlock> block = CO_TRY(co_await blocks_.Next());
    co_return block ? std::make_unique<CsvPiece>(layout_, *std::move(block)) : nullptr;
  }

 private:
  const CsvLayout layout_;
  BlockReader blocks_;
};

}  // namespace

Task<Result<std::unique_ptr<PieceSource>>> OpenCsv(const LoadContext& context,
                                                   const catalog::Table& table,
                                                   const LoadOptions& options, PeekableSource& text,
                                                   std::vector<std::string>& notes) {
  const PeekableSource::Sample sample = CO_TRY(co_await text.Peek(kSampleBytes));
  const TimeZone zone = CO_TRY(TimeZone::FindSetting(context.binding.session.time_zone));
  CsvLayout layout = CO_TRY(co_await Offload(context.executor, Pool::kCompute, [&] {
    return DetectCsvLayout(sample, table, options, zone);
  }));
  notes.insert(notes.end(), layout.notes.begin(), layout.notes.end());
  const uint64_t first_line = CountLineEnds(sample.bytes.view().substr(0, layout.data_begin)) + 1;
  text.Skip(layout.data_begin);
  co_return std::make_unique<CsvSource>(std::move(layout), text, first_line);
}

}  // namespace colonnade::sql::load
