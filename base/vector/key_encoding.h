#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "base/vector/vector.h"

// Keys whose bytes compare as their values do in SQL, so equal values have equal keys. No key is a
// prefix of another of its type, so keys can be joined. They cannot be decoded.
namespace colonnade {

struct KeyOrder {
  bool descending = false;
  bool nulls_first = false;
};

// The bytes in every key of the type, NULL's included, or 0 if that varies.
size_t FixedKeyBytes(Type type);

void AppendKey(const Vector& vector, size_t row, KeyOrder order, std::string& out);
// The ascending key of a value that is not NULL, given as in Value::bytes(), without a NULL flag.
void AppendKeyBytes(Type type, std::string_view bytes, std::string& out);

// A flat bytea vector with the joined keys of each row. `orders` is empty for all ascending.
Vector EncodeKeys(std::span<const Vector> columns, std::span<const KeyOrder> orders, size_t rows);
// For a type of fixed key size: writes the key of row i at `out + i * stride`.
void EncodeFixedKeys(const Vector& vector, KeyOrder order, char* out, size_t stride);

}  // namespace colonnade
