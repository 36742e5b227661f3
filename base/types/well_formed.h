#pragma once

#include <string_view>

#include "base/types/type.h"

// Checks for types and values that come as bytes, from a file or a peer.
namespace colonnade {

bool IsWellFormed(Type type);

// Whether a value may be compared, which reads the insides of an array, a jsonb or a numeric.
// `bytes` as in Value::bytes(). False for a record, as none is stored.
bool IsSafeToCompare(Type type, std::string_view bytes);

}  // namespace colonnade
