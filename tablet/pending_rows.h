#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "base/vector/batch.h"

namespace colonnade::tablet {

// Batches that wait until there are enough of them to encode, kept in the order of their source.
class PendingRows {
 public:
  struct Amount {
    size_t rows = 0;
    size_t bytes = 0;
  };

  // Either measure is enough.
  explicit PendingRows(Amount enough) : enough_(enough) {}

  void Add(Batch batch, size_t bytes, uint64_t order);
  // Nothing, or enough rows. It waits a while for a gap in the order to be filled.
  std::vector<Batch> TakeIfEnough();
  std::vector<Batch> TakeAll() { return TakeBefore(pieces_.end()); }
  size_t bytes() const { return held_.bytes; }

 private:
  struct Piece {
    Batch batch;
    size_t bytes = 0;
  };
  using Pieces = std::multimap<uint64_t, Piece>;

  bool IsEnough(Amount amount) const {
    return amount.rows >= enough_.rows || amount.bytes >= enough_.bytes;
  }
  std::vector<Batch> TakeBefore(Pieces::iterator end);

  const Amount enough_;
  Pieces pieces_;
  Amount held_;
  uint64_t next_order_ = 0;
};

}  // namespace colonnade::tablet
