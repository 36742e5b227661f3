#pragma once

#include "base/types/type.h"
#include "tablet/encoding/bytes.h"

namespace colonnade::tablet {

// One byte for most types.
void WriteType(Type type, ByteWriter& out);
// Fails the reader, and gives some valid type, if the bytes name none.
Type ReadType(ByteReader& in);

}  // namespace colonnade::tablet
