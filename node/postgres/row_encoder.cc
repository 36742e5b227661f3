#include "node/postgres/row_encoder.h"

#include "base/types/binary_format.h"
#include "base/types/text_output.h"
#include "base/vector/cell_bytes.h"
#include "net/postgres/backend.h"
#include "sql/load/copy/records.h"
#include "sql/pg_catalog/oids.h"

namespace colonnade::node::postgres {
namespace {

namespace wire = net::postgres;

constexpr size_t kMaxRowBytes = size_t{1} << 30;

}  // namespace

// One column of a batch, with what is alike for all its rows settled.
class RowEncoder::Cells {
 public:
  Cells(const Vector& vector, bool binary)
      : type_(vector.type()), bytes_(vector), binary_(binary) {}

  bool is_null(size_t row) const { return bytes_.is_null(row); }
  void Append(size_t row, const TimeZone& zone, std::string& out) const {
    binary_ ? AppendBinary(type_, bytes_[row], out) : AppendText(type_, bytes_[row], out, zone);
  }

 private:
  Type type_;
  CellBytes bytes_;
  bool binary_;
};

void DescribeRows(const Columns& columns, const wire::Formats& formats, std::string& out) {
  std::vector<wire::FieldDescription> fields;
  fields.reserve(columns.size());
  for (const sql::ResultColumn& column : columns) {
    fields.push_back(
        {column.name, column.type, sql::pg_catalog::ObjectOid(column.table), column.column_number});
  }
  wire::AppendRowDescription(fields, formats, out);
}

void RowEncoder::Begin(const Columns& columns, const TimeZone& zone, std::string& out) {
  zone_ = zone;
  if (describes_) DescribeRows(columns, formats_, out);
  if (!copy_) return;
  const bool binary = copy_->format == sql::Copy::Format::kBinary;
  formats_.list = {binary};
  wire::AppendCopyStart(wire::CopyStart::kOut, binary, columns.size(), out);
  if (binary) prefix_ = sql::copy::BinaryHeader();
  if (copy_->header == sql::Copy::Header::kNone) return;
  wire::AppendMessage('d', out, [&] {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (i > 0) out += copy_->delimiter;
      sql::copy::AppendField(columns[i].name, *copy_, false, columns.size() == 1, out);
    }
    out += '\n';
  });
}

Status RowEncoder::Append(const Batch& batch, std::string& out) {
  std::vector<Cells> columns;
  columns.reserve(batch.columns.size());
  for (const Vector& vector : batch.columns)
    columns.emplace_back(vector, formats_.binary(columns.size()));
  const bool lines = copy_ && copy_->format != sql::Copy::Format::kBinary;
  for (size_t row = 0; row < batch.rows; ++row) {
    const size_t start = out.size();
    wire::AppendMessage(copy_ ? 'd' : 'D', out, [&] {
      if (!prefix_.empty()) out += std::exchange(prefix_, {});
      lines ? AppendLine(columns, row, out) : AppendCountedRow(columns, row, out);
    });
    if (out.size() - start > kMaxRowBytes) {
      out.resize(start);
      return Error(sqlstate::kLimitExceeded, "a row may take at most {} MiB", kMaxRowBytes >> 20);
    }
  }
  return Ok();
}

void RowEncoder::AppendCountedRow(std::span<const Cells> columns, size_t row,
                                  std::string& out) const {
  AppendBigEndian<uint16_t>(columns.size(), out);
  for (const Cells& cells : columns) {
    if (cells.is_null(row)) {
      AppendBigEndian<int32_t>(-1, out);
    } else {
      AppendCounted(out, [&] { cells.Append(row, zone_, out); });
    }
  }
}

void RowEncoder::AppendLine(std::span<const Cells> columns, size_t row, std::string& out) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i > 0) out += copy_->delimiter;
    if (columns[i].is_null(row)) {
      out += copy_->null;
      continue;
    }
    scratch_.clear();
    columns[i].Append(row, zone_, scratch_);
    const bool force_quote = i < copy_->force_quote.size() && copy_->force_quote[i];
    sql::copy::AppendField(scratch_, *copy_, force_quote, columns.size() == 1, out);
  }
  out += '\n';
}

void RowEncoder::End(std::string& out) {
  if (!copy_) return;
  if (copy_->format == sql::Copy::Format::kBinary) {
    wire::AppendMessage('d', out, [&] { out.append(prefix_).append(sql::copy::kBinaryTrailer); });
  }
  wire::AppendMark(wire::Mark::kCopyDone, out);
}

}  // namespace colonnade::node::postgres
