#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/result.h"
#include "base/vector/batch.h"

namespace colonnade::sql::exec {

// Rows on their way from one fragment to another: as they are within a node, and otherwise as
// bytes. A page that is too large for one message is cut, and all but its last piece `continue`.
struct Page {
  Batch rows;
  Buffer bytes;
  size_t size = 0;  // What it counts for in a window.
  bool continues = false;
};

// Safe from any thread.
class PageEncoder {
 public:
  explicit PageEncoder(bool may_compress) : may_compress_(may_compress) {}

  std::vector<Page> Encode(const Batch& rows);

 private:
  const bool may_compress_;
  std::atomic<int> pages_to_leave_plain_ = 0;
};

// Of the pieces of one page.
Result<Batch> DecodePage(std::span<const Page> pieces);

}  // namespace colonnade::sql::exec
