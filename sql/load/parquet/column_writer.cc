#include "sql/load/parquet/column_writer.h"

#include <snappy.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "base/ids.h"
#include "base/types/binary_text.h"
#include "base/types/calendar.h"
#include "base/types/composite.h"
#include "base/types/reg.h"
#include "base/types/text_output.h"
#include "sql/load/parquet/thrift_writer.h"

// The numbers given to ThriftWriter are the field ids and constants of parquet.thrift.
namespace colonnade::sql::parquet {
namespace {

using tablet::ByteWriter;
using tablet::LoadUnaligned;

constexpr size_t kPageBytes = size_t{256} << 10;

// A Parquet interval has no sign and no microseconds, and a decimal has one scale.
bool IsSpelledOut(Type type) {
  if (type.is_decimal()) return type.scale < 0 || type.scale > type.precision;
  return type.is(TypeId::kNumeric) || type.is(TypeId::kInterval) || type.is(TypeId::kRecord) ||
         type.is(TypeId::kChar) || IsReg(type);
}

Storage StorageOf(Type type) {
  using enum Storage;
  constexpr Storage kByPhysical[] = {kBoolean,    kInt32, kInt32, kInt64,
                                     kFixedBytes, kFloat, kDouble};
  return IsSpelledOut(type) || type.physical() == Physical::kString
             ? kBytes
             : kByPhysical[Raw(type.physical())];
}

// Both as the older converted type and as the logical type, where there are such.
void WriteMeaning(Type type, ThriftWriter& element) {
  using enum TypeId;
  if (type.is(kJson) || type.is(kJsonb)) {
    element.Int32(6, 19).Struct(10).Struct(12);
  } else if (StorageOf(type) == Storage::kBytes && !type.is(kBytea)) {
    element.Int32(6, 0).Struct(10).Struct(1);
  } else if (type.is_decimal()) {
    element.Int32(6, 5).Int32(7, type.scale).Int32(8, type.precision);
    element.Struct(10).Struct(5).Int32(1, type.scale).Int32(2, type.precision);
  } else if (type.is(kSmallint)) {
    element.Int32(6, 16).Struct(10).Struct(10).Byte(1, 16).Boolean(2, true);
  } else if (type.is(kDate)) {
    element.Int32(6, 6).Struct(10).Struct(6);
  } else if (type.is(kUuid)) {
    element.Struct(10).Struct(14);
  } else if (type.is(kTime) || type.is(kTimestamp) || type.is(kTimestampTz)) {
    element.Int32(6, type.is(kTime) ? 8 : 10)
        .Struct(10)
        .Struct(type.is(kTime) ? 7 : 8)
        .Boolean(1, type.is(kTimestampTz))
        .Struct(2)
        .Struct(2);
  }
}

void PackSmall(std::span<const uint8_t> values, unsigned width, ByteWriter& out) {
  const size_t size = (values.size() + 7) / 8 * width;
  char* packed = static_cast<char*>(std::memset(out.Extend(size), 0, size));
  for (size_t i = 0; i < values.size(); ++i) packed[i * width / 8] |= values[i] << i * width % 8;
}

// As one run of packed bits.
void WriteLevels(std::span<const uint8_t> levels, unsigned width, ByteWriter& out) {
  ByteWriter run;
  run.Varint((levels.size() + 7) / 8 << 1 | 1);
  PackSmall(levels, width, run);
  out.Fixed<uint32_t>(run.size());
  out.Bytes(run.Finish().view());
}

}  // namespace

ColumnWriter::ColumnWriter(std::string name, Type type)
    : name_(std::move(name)),
      type_(type),
      storage_(StorageOf(type.element())),
      is_spelled_out_(IsSpelledOut(type.element())) {}

void ColumnWriter::WriteSchema(ByteWriter& footer) const {
  constexpr int32_t kOptional = Raw(Repetition::kOptional);
  if (type_.array) {
    ThriftWriter(footer)
        .Int32(3, kOptional)
        .Binary(4, name_)
        .Int32(5, 1)
        .Int32(6, 3)
        .Struct(10)
        .Struct(3);
    ThriftWriter(footer).Int32(3, Raw(Repetition::kRepeated)).Binary(4, "list").Int32(5, 1);
  }
  ThriftWriter leaf(footer);
  leaf.Int32(1, Raw(storage_));
  if (storage_ == Storage::kFixedBytes) leaf.Int32(2, sizeof(Int128));
  leaf.Int32(3, kOptional).Binary(4, type_.array ? "element" : name_);
  WriteMeaning(type_.element(), leaf);
}

Status ColumnWriter::Append(const Vector& column) {
  for (size_t row = 0; row < column.size(); ++row) {
    if (values_.size() + definitions_.size() >= kPageBytes) FinishPage();
    const Datum datum = DatumAt(column, row);
    if (!type_.array || !datum || datum->empty()) {
      definitions_.push_back(datum.has_value());
      repetitions_.push_back(0);
      if (datum && !type_.array) TRY(AppendValue(*datum));
      continue;
    }
    const ArrayView array(*datum);
    for (size_t i = 0; i < array.size(); ++i) {
      definitions_.push_back(array[i] ? 3 : 2);
      repetitions_.push_back(i > 0);
      if (array[i]) TRY(AppendValue(*array[i]));
    }
  }
  return Ok();
}

Status ColumnWriter::AppendValue(std::string_view bytes) {
  const Type type = type_.element();
  if (is_spelled_out_) {
    text_.clear();
    AppendText(type, bytes, text_);
    bytes = text_;
  }
  if (storage_ == Storage::kFixedBytes) {
    UInt128 value = LoadUnaligned<UInt128>(bytes.data());
    if (type.is(TypeId::kUuid)) value = UuidFromBits(value);
    for (int shift = 120; shift >= 0; shift -= 8) values_.Byte(value >> shift);
  } else if (type.is(TypeId::kSmallint)) {
    values_.Fixed<int32_t>(LoadUnaligned<int16_t>(bytes.data()));
  } else if (type.is(TypeId::kDate)) {
    values_.Fixed(std::max(LoadUnaligned<int32_t>(bytes.data()), -kInfinity<int32_t>));
  } else if (type.is(TypeId::kTimestamp) || type.is(TypeId::kTimestampTz)) {
    const auto micros = LoadUnaligned<int64_t>(bytes.data());
    if (!IsInfinite(micros) && micros >= kInfinity<int64_t> - kTimestampEpochMicros) {
      return Error(sqlstate::kDatetimeOverflow,
                   "a timestamp in column \"{}\" is too late for Parquet", name_);
    }
    values_.Fixed(IsInfinite(micros) ? std::max(micros, -kInfinity<int64_t>)
                                     : micros + kTimestampEpochMicros);
  } else {
    if (storage_ == Storage::kBytes) values_.Fixed<uint32_t>(bytes.size());
    values_.Bytes(bytes);
  }
  return Ok();
}

void ColumnWriter::FinishPage() {
  ByteWriter page(values_.size() + definitions_.size());
  if (type_.array) WriteLevels(repetitions_, 1, page);
  WriteLevels(definitions_, type_.array ? 2 : 1, page);
  const Buffer values = values_.Finish();
  storage_ == Storage::kBoolean ? PackSmall({values.as<uint8_t>(), values.size()}, 1, page)
                                : page.Bytes(values.view());
  std::string compressed;
  snappy::Compress(page.Finish().data(), page.size(), &compressed);

  const size_t start = pages_.size();
  ThriftWriter(pages_)
      .Int32(1, Raw(PageHeader::Kind::kData))
      .Int32(2, page.size())
      .Int32(3, compressed.size())
      .Int32(4, crc32_z(0, reinterpret_cast<const Bytef*>(compressed.data()), compressed.size()))
      .Struct(5)
      .Int32(1, definitions_.size())
      .Int32(2, Raw(Encoding::kPlain))
      .Int32(3, Raw(Encoding::kRle))
      .Int32(4, Raw(Encoding::kRle));
  uncompressed_bytes_ += pages_.size() - start + page.size();
  pages_.Bytes(compressed);
  entries_ += definitions_.size();
  definitions_.clear();
  repetitions_.clear();
  values_.Truncate(0);
}

Buffer ColumnWriter::FinishChunk(uint64_t offset, ByteWriter& footer) {
  if (!definitions_.empty()) FinishPage();
  ThriftWriter chunk(footer);
  ThriftWriter details = chunk.Int64(2, offset).Struct(3);
  details.Int32(1, Raw(storage_));
  details.List(2, ThriftWriter::kInt32, 2)
      .Element(Raw(Encoding::kPlain))
      .Element(Raw(Encoding::kRle));
  details.List(3, ThriftWriter::kBinary, schema_elements()).Element(name_);
  if (type_.array) details.Element("list").Element("element");
  details.Int32(4, Raw(Codec::kSnappy))
      .Int64(5, std::exchange(entries_, 0))
      .Int64(6, std::exchange(uncompressed_bytes_, 0))
      .Int64(7, pages_.size())
      .Int64(9, offset);
  return std::exchange(pages_, ByteWriter()).Finish();
}

}  // namespace colonnade::sql::parquet
