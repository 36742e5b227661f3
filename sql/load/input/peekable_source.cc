#include "sql/load/input/peekable_source.h"

#include <algorithm>
#include <utility>

#include "tablet/encoding/bytes.h"

namespace colonnade::sql::load {

Task<Result<PeekableSource::Sample>> PeekableSource::Peek(size_t size) {
  size_t held = 0;
  for (const Buffer& piece : ahead_) held += piece.size();
  while (held < size && !ended_) {
    Buffer piece = CO_TRY(co_await source_.Next());
    ended_ = piece.empty();
    held += piece.size();
    if (!ended_) ahead_.push_back(std::move(piece));
  }
  if (ahead_.empty()) co_return Sample{Buffer::Allocate(0), true};
  if (ahead_.size() > 1 && ahead_.front().size() < size) {
    tablet::ByteWriter joined(held);
    for (const Buffer& piece : ahead_) joined.Bytes(piece.view());
    ahead_ = {joined.Finish()};
  }
  co_return Sample{ahead_.front().Slice(0, std::min(size, held)), held < size};
}

void PeekableSource::Skip(size_t size) {
  if (size == 0) return;
  Buffer& first = ahead_.front();
  first = first.Slice(size, first.size() - size);
  if (first.empty()) ahead_.pop_front();
}

Task<Result<Buffer>> PeekableSource::Next() {
  if (!ahead_.empty()) {
    Buffer piece = std::move(ahead_.front());
    ahead_.pop_front();
    co_return piece;
  }
  if (ended_) co_return Buffer();
  Buffer piece = CO_TRY(co_await source_.Next());
  ended_ = piece.empty();
  co_return piece;
}

}  // namespace colonnade::sql::load
