#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/types/type.h"
#include "base/vector/vector.h"

// Booleans, integers, dates and the like, all as int64_t.
namespace colonnade::tablet {

bool IsStoredAsInteger(Type type);

// `bytes` as in Value::bytes().
int64_t IntegerOf(Type type, std::string_view bytes);
// A NULL gives some number.
std::vector<int64_t> IntegersOf(const Vector& values);

}  // namespace colonnade::tablet
