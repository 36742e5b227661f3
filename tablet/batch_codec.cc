#include "tablet/batch_codec.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "tablet/encoding/bytes.h"
#include "tablet/encoding/type_codec.h"

// The number of rows and of columns, and then for each column its type, a byte that tells whether
// a bitmap of NULLs follows, and the values that are not NULL. Strings are all their lengths and
// then all their bytes.
namespace colonnade::tablet {
namespace {

// Returns how many rows are not NULL.
size_t WriteNulls(const Vector& column, ByteWriter& out) {
  const VectorView<char> view = column.view<char>();
  size_t nulls = 0;
  if (view.nulls != nullptr) {
    for (size_t row = 0; row < column.size(); ++row) nulls += view.is_null(row);
  }
  out.Byte(nulls > 0);
  if (nulls > 0) {
    const size_t size = (column.size() + 7) / 8;
    char* bitmap = static_cast<char*>(std::memset(out.Extend(size), 0, size));
    for (size_t row = 0; row < column.size(); ++row)
      bitmap[row / 8] |= view.is_null(row) << row % 8;
  }
  return column.size() - nulls;
}

template <typename T>
void WriteValues(const Vector& column, size_t present, ByteWriter& out) {
  const VectorView<T> view = column.view<T>();
  const auto for_each_value = [&](auto write) {
    for (size_t row = 0; row < column.size(); ++row) {
      if (!view.is_null(row)) write(view[row]);
    }
  };
  if constexpr (std::is_same_v<T, StringRef>) {
    for_each_value([&](const StringRef& text) { out.Varint(text.size()); });
    for_each_value([&](const StringRef& text) { out.Bytes(text.view()); });
  } else if (column.is_flat() && present == column.size()) {
    out.Bytes({column.values<char>(), present * sizeof(T)});
  } else {
    for_each_value([&](const T& value) { out.Fixed(value); });
  }
}

// Returns how many rows are not NULL.
size_t ReadNulls(ByteReader& in, size_t rows, Buffer& nulls) {
  if (in.VarintUpTo(1) == 0) return rows;
  const std::string_view bitmap = in.Bytes((rows + 7) / 8);
  if (!in.ok()) return 0;
  nulls = Buffer::Allocate(rows);
  uint8_t* flags = nulls.mutable_as<uint8_t>();
  for (size_t row = 0; row < rows; ++row) flags[row] = bitmap[row / 8] >> row % 8 & 1;
  return std::count(flags, flags + rows, 0);
}

void ReadStrings(ByteReader& in, size_t present, Vector& column) {
  ByteReader lengths = in;
  uint64_t total = 0;
  uint64_t longest = 0;
  for (size_t i = 0; i < present; ++i) {
    const uint64_t length = in.VarintUpTo(INT32_MAX);
    total += length;
    longest = std::max(longest, length);
  }
  std::string_view text = in.Bytes(total);
  if (!in.ok()) return;
  if (longest > StringRef::kInlineBytes) {
    Buffer copy = Buffer::Copy(text);
    text = copy.view();
    column.mutable_heap().Retain(std::move(copy));
  }
  StringRef* strings = column.mutable_values<StringRef>();
  for (size_t row = 0; row < column.size(); ++row) {
    if (column.IsNull(row)) continue;
    strings[row] = StringRef(text.substr(0, lengths.Varint()));
    text.remove_prefix(strings[row].size());
  }
}

template <typename T>
void ReadFixedWidth(ByteReader& in, size_t present, Vector& column) {
  const char* from = in.Bytes(present * sizeof(T)).data();
  if (!in.ok()) return;
  T* values = column.mutable_values<T>();
  const size_t rows = column.size();
  if (const uint8_t* nulls = column.nulls()) {
    for (size_t row = 0; row < rows; from += nulls[row++] != 0 ? 0 : sizeof(T)) {
      values[row] = nulls[row] != 0 ? T{} : LoadUnaligned<T>(from);
    }
  } else {
    std::memcpy(values, from, rows * sizeof(T));
  }
  if constexpr (std::is_same_v<T, uint8_t>) {
    in.Require(std::all_of(values, values + rows, [](uint8_t value) { return value <= 1; }));
  } else if constexpr (std::is_same_v<T, Numeric>) {
    in.Require(std::all_of(values, values + rows, [](const Numeric& value) {
      return value.kind >= Numeric::Kind::kFinite && value.kind <= Numeric::Kind::kMinusInfinity;
    }));
  }
}

Vector ReadColumn(ByteReader& in, size_t rows) {
  const Type type = ReadType(in);
  Buffer nulls;
  const size_t present = ReadNulls(in, rows, nulls);
  // Every value takes a byte at least, so a false count cannot claim much memory.
  if (!in.Require(present <= in.rest().size())) return {};
  Vector column = Vector::Allocate(type, rows);
  column.set_nulls(std::move(nulls));
  VisitPhysical(type.physical(), [&]<typename T>() {
    if constexpr (std::is_same_v<T, StringRef>) {
      ReadStrings(in, present, column);
    } else {
      ReadFixedWidth<T>(in, present, column);
    }
  });
  return column;
}

}  // namespace

void EncodeBatch(const Batch& batch, ByteWriter& out) {
  out.Varint(batch.rows);
  out.Varint(batch.columns.size());
  for (const Vector& column : batch.columns) {
    CHECK(column.size() == batch.rows);
    WriteType(column.type(), out);
    const size_t present = WriteNulls(column, out);
    VisitPhysical(column.type().physical(),
                  [&]<typename T>() { WriteValues<T>(column, present, out); });
  }
}

Buffer EncodeBatch(const Batch& batch) {
  ByteWriter out(batch.EstimateBytes() + 8 * batch.columns.size() + 16);
  EncodeBatch(batch, out);
  return out.Finish();
}

Result<Batch> DecodeBatch(std::string_view bytes) {
  ByteReader in(bytes);
  Batch batch = {.rows = in.VarintUpTo(UINT32_MAX)};
  const size_t columns = in.VarintUpTo(bytes.size() / 2);
  while (batch.columns.size() < columns && in.ok()) {
    batch.columns.push_back(ReadColumn(in, batch.rows));
  }
  if (!in.ok() || !in.rest().empty()) return Error(sqlstate::kDataCorrupted, "malformed rows");
  return batch;
}

}  // namespace colonnade::tablet
