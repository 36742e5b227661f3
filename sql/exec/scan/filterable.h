#pragma once

#include <memory>

#include "sql/exec/join/key_bitmap.h"
#include "sql/plan/symbol.h"

namespace colonnade::sql::exec {

// A source that a join can tell, before it begins, which of its rows are of use.
class Filterable {
 public:
  virtual ~Filterable() = default;

  // Only rows with these values. The bitmap may be null.
  virtual void KeepOnly(Symbol symbol, IntegerRange range,
                        std::shared_ptr<const KeyBitmap> bitmap) = 0;
  virtual void KeepNone() = 0;
};

}  // namespace colonnade::sql::exec
