#include "sql/function/set/rowwise_expansion.h"

#include <algorithm>

#include "base/types/composite.h"
#include "base/work_meter.h"

namespace colonnade::sql {
namespace {

class ListExpansion final : public RowwiseExpansion {
 public:
  ListExpansion(const Call& call, ListMaker make, std::vector<Type> column_types, bool strict)
      : RowwiseExpansion(call, std::move(column_types), strict), make_(make) {}

 private:
  Status Open(size_t row) override {
    list_ = TRY(make_(call(), row));
    TRY(WorkMeter::Check());  // If that fails, the list may be cut short.
    next_ = 0;
    return Ok();
  }

  Result<size_t> Fill(std::vector<Vector>& columns, size_t at) override {
    const ArrayView list(list_);
    for (; at < kBatchRows && next_ < list.size(); ++at) {
      for (Vector& column : columns) SetDatum(column, at, list[next_++]);
    }
    return at;
  }

  const ListMaker make_;
  std::string list_;
  size_t next_ = 0;
};

}  // namespace

RowwiseExpansion::RowwiseExpansion(const Call& call, std::vector<Type> column_types, bool strict)
    : arguments_(call.arguments.begin(), call.arguments.end()),
      call_{arguments_, call.rows, call.result_type, call.context},
      column_types_(std::move(column_types)),
      strict_(strict) {
  if (column_types_.empty()) column_types_ = {call.result_type};
}

Result<Expansion::Piece> RowwiseExpansion::Next() {
  Piece piece;
  if (row_ == call_.rows) return piece;
  for (const Type type : column_types_)
    piece.batch.columns.push_back(Vector::Allocate(type, kBatchRows));
  const auto is_null = [&](const Vector& argument) { return argument.IsNull(row_); };
  for (; row_ < call_.rows; ++row_, open_ = false) {
    if (strict_ && std::ranges::any_of(arguments_, is_null)) continue;
    if (!std::exchange(open_, true)) TRY(Open(row_));
    piece.source_rows.resize(TRY(Fill(piece.batch.columns, piece.source_rows.size())), row_);
    if (piece.source_rows.size() == kBatchRows) break;
  }
  piece.batch.rows = kBatchRows;
  piece.batch = piece.batch.Slice(0, piece.source_rows.size());
  return piece;
}

std::unique_ptr<Expansion> ExpandLists(const Call& call, ListMaker make,
                                       std::vector<Type> column_types, bool strict) {
  return std::make_unique<ListExpansion>(call, make, std::move(column_types), strict);
}

}  // namespace colonnade::sql
