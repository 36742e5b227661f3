#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/types/type.h"
#include "base/vector/vector.h"

// Booleans, integers, dates and the like, all as int64_t.
namespace colonnade::tablet {

bool IsStoredAsInteger(Type type);
// The same question, of a type that VisitPhysical gives.
template <typename T>
inline constexpr bool kIsStoredAsInteger = std::is_integral_v<T> && sizeof(T) <= sizeof(int64_t);

// `bytes` as in Value::bytes().
int64_t IntegerOf(Type type, std::string_view bytes);
// A NULL gives some number.
std::vector<int64_t> IntegersOf(const Vector& values);

}  // namespace colonnade::tablet
