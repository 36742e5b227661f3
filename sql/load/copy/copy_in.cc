#include "sql/load/copy/copy_in.h"

#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/types/binary_format.h"
#include "base/types/text_input.h"
#include "base/types/utf8.h"
#include "sql/load/copy/records.h"
#include "sql/load/rows/piece.h"
#include "sql/partitions.h"

namespace colonnade::sql {
namespace {

constexpr size_t kPieceBytes = size_t{768} << 10;
constexpr size_t kPieceCells = size_t{256} << 10;
constexpr size_t kMaxRecordBytes = size_t{64} << 20;

struct Layout {
  const catalog::Column& column(size_t field) const { return table.columns[copy.columns[field]]; }
  size_t fields() const { return copy.columns.size(); }
  bool binary() const { return copy.format == Copy::Format::kBinary; }
  std::string Locate(uint64_t line) const {
    return fmt::format("COPY {}, line {}", table.name, line);
  }

  const catalog::Table& table;
  const Copy& copy;
  TimeZone zone;
};

// In text, a backslash and a point can only be the line that ends the data.
bool HasStrayEndMarker(std::string_view record) {
  for (size_t at = 0; (at = record.find('\\', at)) != std::string_view::npos; at += 2) {
    if (record.substr(at + 1).starts_with('.')) return true;
  }
  return false;
}

class CopyPiece final : public load::Piece {
 public:
  CopyPiece(const Layout& layout, std::string records, std::vector<uint32_t> sizes,
            uint64_t first_line)
      : layout_(layout),
        records_(std::move(records)),
        sizes_(std::move(sizes)),
        first_line_(first_line) {}

  size_t memory_bytes() const override {
    return 2 * records_.size() + sizes_.size() * layout_.fields() * sizeof(StringRef);
  }
  std::string Locate(uint32_t position) const override {
    return layout_.Locate(first_line_ + position);
  }

  Status Read(const Take& take) const override {
    load::ParsedRows rows;
    rows.batch.rows = sizes_.size();
    for (size_t field = 0; field < layout_.fields(); ++field) {
      rows.batch.columns.push_back(Vector::Allocate(layout_.column(field).type, sizes_.size()));
    }
    copy::FieldSplitter splitter(layout_.copy);
    std::string_view rest = records_;
    for (uint32_t row = 0; row < sizes_.size(); rest.remove_prefix(sizes_[row++])) {
      rows.positions.push_back(row);
      const std::string_view record = rest.substr(0, sizes_[row]);
      if (layout_.copy.format == Copy::Format::kText && HasStrayEndMarker(record)) {
        return Error(sqlstate::kBadFileFormat, "end-of-copy marker is not alone on its line")
            .While(Locate(row));
      }
      TRY(ReadRow(splitter.Split(record), row, rows.batch));
    }
    return take(std::move(rows));
  }

 private:
  Status ReadRow(const std::vector<Datum>& fields, uint32_t row, Batch& batch) const {
    if (fields.size() > layout_.fields()) {
      return Error(sqlstate::kBadFileFormat, "extra data after last expected column")
          .While(Locate(row));
    }
    if (fields.size() < layout_.fields()) {
      return Error(sqlstate::kBadFileFormat, "missing data for column \"{}\"",
                   layout_.column(fields.size()).name)
          .While(Locate(row));
    }
    for (size_t i = 0; i < fields.size(); ++i) {
      const Status read = ReadField(fields[i], batch.columns[i], row);
      if (read.ok()) continue;
      return read.error().While(
          fmt::format("{}, column \"{}\"", Locate(row), layout_.column(i).name));
    }
    return Ok();
  }

  Status ReadField(Datum field, Vector& column, uint32_t row) const {
    if (!field) {
      column.SetNull(row);
    } else if (layout_.binary()) {
      column.Set(row, TRY(ParseBinary(*field, column.type())));
    } else {
      TRY(ValidateUtf8(*field));
      TRY(ParseInto(*field, column, row, layout_.zone));
    }
    return Ok();
  }

  const Layout& layout_;
  const std::string records_;
  const std::vector<uint32_t> sizes_;
  const uint64_t first_line_;
};

class CopySource final : public load::PieceSource {
 public:
  CopySource(const Layout& layout, ByteSource& source)
      : layout_(layout),
        source_(source),
        finder_(layout.copy),
        header_due_(layout.binary() || layout.copy.header != Copy::Header::kNone) {}

  const std::vector<size_t>& columns() const override { return layout_.copy.columns; }

  Task<Result<std::unique_ptr<load::Piece>>> Next() override {
    while (!ended_ && !IsFull()) {
      if (CO_TRY(TakeRecord())) continue;
      const Buffer more = CO_TRY(co_await source_.Next());
      ended_ = more.empty();
      if (ended_) CO_TRY(TakeLast());
      if (!marked_ || layout_.binary()) data_ += more.view();
    }
    if (sizes_.empty()) co_return nullptr;
    std::string rest(unread());
    data_.resize(std::exchange(taken_, 0));
    const uint64_t first_line = line_;
    line_ += sizes_.size();
    co_return std::make_unique<CopyPiece>(layout_, std::exchange(data_, std::move(rest)),
                                          std::exchange(sizes_, {}), first_line);
  }

 private:
  std::string_view unread() const { return std::string_view(data_).substr(taken_); }
  bool IsFull() const {
    return taken_ >= kPieceBytes || sizes_.size() * layout_.fields() >= kPieceCells;
  }
  Error Fault(SqlState code, std::string_view what) const {
    return Error(code, "{}: {}", layout_.Locate(line_ + sizes_.size()), what);
  }

  // False if more data is needed.
  Result<bool> TakeRecord() {
    if (marked_) {
      if (unread().empty()) return false;
      return Fault(sqlstate::kBadFileFormat, "received copy data after EOF marker");
    }
    const size_t size = header_due_ && layout_.binary() ? TRY(copy::FindBinaryHeader(unread()))
                                                        : finder_.Find(unread());
    if (size > 0 && !layout_.binary()) {
      const char end = unread()[size - 1];
      if (std::exchange(line_end_, end) == (end == '\n' ? '\r' : '\n'))
        return Fault(sqlstate::kBadFileFormat, "literal carriage return or newline found in data");
    }
    if ((size > 0 ? size : unread().size()) > kMaxRecordBytes) {
      return Fault(sqlstate::kLimitExceeded,
                   fmt::format("the record is longer than {} MiB", kMaxRecordBytes >> 20));
    }
    if (size > 0) TRY(Take(size));
    return size > 0;
  }

  Status Take(size_t size) {
    const std::string_view record = unread().substr(0, size);
    if (copy::IsEndMarker(record, layout_.copy)) {
      marked_ = true;
      data_.erase(taken_, layout_.binary() ? size : std::string::npos);
    } else if (std::exchange(header_due_, false)) {
      if (layout_.copy.header == Copy::Header::kMatch) TRY(CheckHeader(record));
      line_ += layout_.binary() ? 0 : 1;
      data_.erase(0, size);
    } else {
      sizes_.push_back(size);
      taken_ += size;
    }
    return Ok();
  }

  // The last line of text needs no line end.
  Status TakeLast() {
    if (layout_.binary() && (header_due_ || !unread().empty())) {
      return Fault(sqlstate::kBadFileFormat, "unexpected EOF in COPY data");
    }
    if (finder_.in_quotes())
      return Fault(sqlstate::kBadFileFormat, "unterminated CSV quoted field");
    return unread().empty() ? Ok() : Take(unread().size());
  }

  Status CheckHeader(std::string_view record) const {
    copy::FieldSplitter splitter(layout_.copy);
    const std::vector<Datum>& names = splitter.Split(record);
    if (names.size() != layout_.fields()) {
      return Fault(sqlstate::kBadFileFormat, "wrong number of fields in header line");
    }
    for (size_t i = 0; i < names.size(); ++i) {
      if (names[i] == layout_.column(i).name) continue;
      return Fault(sqlstate::kBadFileFormat, fmt::format("field {} of the header is not \"{}\"",
                                                         i + 1, layout_.column(i).name));
    }
    return Ok();
  }

  const Layout& layout_;
  ByteSource& source_;
  copy::RecordFinder finder_;
  char line_end_ = 0;  // The last byte of the line before.
  bool header_due_;
  bool marked_ = false;  // The data has said that it is over.
  bool ended_ = false;
  std::string data_;  // The records of the next piece, which take `taken_` bytes, and what follows.
  size_t taken_ = 0;
  std::vector<uint32_t> sizes_;
  uint64_t line_ = 1;
};

}  // namespace

Task<Result<LoadSummary>> CopyIn(const LoadContext& context, const catalog::Table& table,
                                 const Copy& copy, ByteSource& data, RowSink& sink) {
  const catalog::Partition* partition =
      copy.partition.empty() ? nullptr : FindPartition(table, copy.partition);
  const Layout layout = {table, copy,
                         CO_TRY(TimeZone::FindSetting(context.binding.session.time_zone))};
  CopySource source(layout, data);
  co_return co_await load::LoadPieces(context, table, 0, source, sink, partition);
}

}  // namespace colonnade::sql
