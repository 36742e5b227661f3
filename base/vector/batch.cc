#include "base/vector/batch.h"

namespace colonnade {
namespace {

template <typename Transform>
Batch MapColumns(const Batch& batch, size_t rows, Transform transform) {
  Batch result{.rows = rows};
  result.columns.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) result.columns.push_back(transform(column));
  return result;
}

}  // namespace

Batch Batch::Slice(size_t offset, size_t count) const {
  return MapColumns(*this, count,
                    [&](const Vector& column) { return column.Slice(offset, count); });
}

Batch Batch::Select(const Buffer& selected_rows, size_t count) const {
  return MapColumns(*this, count,
                    [&](const Vector& column) { return column.Select(selected_rows, count); });
}

Batch Batch::Gather(std::span<const uint32_t> selected_rows) const {
  return MapColumns(*this, selected_rows.size(),
                    [&](const Vector& column) { return column.Gather(selected_rows); });
}

size_t Batch::EstimateBytes() const {
  size_t bytes = 0;
  for (const Vector& column : columns) bytes += column.EstimateBytes();
  return bytes;
}

Batch Concatenate(std::span<const Batch> pieces) {
  CHECK(!pieces.empty());
  Batch whole;
  for (const Batch& piece : pieces) whole.rows += piece.rows;
  std::vector<Vector> column_pieces(pieces.size());
  for (size_t column = 0; column < pieces[0].columns.size(); ++column) {
    for (size_t i = 0; i < pieces.size(); ++i) column_pieces[i] = pieces[i].columns[column];
    whole.columns.push_back(Concatenate(column_pieces[0].type(), column_pieces));
  }
  return whole;
}

}  // namespace colonnade
