#include "sql/exec/window/functions.h"

#include <algorithm>

#include "sql/exec/expr/logic.h"
#include "sql/exec/rows/selection.h"

namespace colonnade::sql::exec {
namespace {

using aggregate::WindowFunction;
using Row = std::optional<uint32_t>;

// `compute` gets the row, its partition and its peers.
template <typename T, typename Compute>
Vector Ranks(const WindowRows& rows, TypeId type, Compute compute) {
  Vector result = Vector::Allocate(type, rows.size());
  for (uint32_t row = 0; row < rows.size(); ++row) {
    result.mutable_values<T>()[row] =
        compute(row, rows.partitions.Around(row), rows.peers.Around(row));
  }
  return result;
}

Result<Vector> Ntile(const WindowRows& rows, const Vector& counts) {
  Vector result = Vector::Allocate(TypeId::kInteger, rows.size());
  for (uint32_t row = 0; row < rows.size(); ++row) {
    const RowSpan partition = rows.partitions.Around(row);
    if (counts.IsNull(partition.begin)) {
      result.SetNull(row);
      continue;
    }
    const int64_t tiles = counts.values<int32_t>()[partition.begin];
    if (tiles <= 0) {
      return Error(sqlstate::kInvalidNtileArgument, "argument of ntile must be greater than zero");
    }
    // The first tiles have a row more than the others.
    const int64_t small = (partition.end - partition.begin) / tiles;
    const int64_t larger = (partition.end - partition.begin) % tiles;
    const int64_t at = row - partition.begin;
    result.mutable_values<int32_t>()[row] = static_cast<int32_t>(
        1 + (at < larger * (small + 1) ? at / (small + 1) : (at - larger) / small));
  }
  return result;
}

// For each row, the value in the row that `pick` names, or else the row's own fallback.
template <typename Pick>
Vector ValuesAt(const Vector& values, const Vector& fallback, Pick pick) {
  const size_t rows = values.size();
  Selection found = Selection::WithRoom(rows);
  std::vector<uint32_t> sources;
  for (uint32_t row = 0; row < rows; ++row) {
    const Row source = pick(row);
    if (!source) continue;
    found.data()[found.count++] = row;
    sources.push_back(*source);
  }
  Patchwork result(values.type(), rows);
  result.Put(Selection::All(rows), fallback);
  result.Put(found, values.Gather(sources));
  return std::move(result).result();
}

Vector NullsLike(const Vector& values) {
  return Vector::Constant(Value::Null(values.type()), values.size());
}

Vector Shift(const WindowRows& rows, std::span<const Vector> arguments, int64_t direction) {
  const Vector offsets =
      arguments.size() > 1 ? arguments[1] : Vector::Constant(Value::Integer(1), rows.size());
  const VectorView<int32_t> offset = offsets.view<int32_t>();
  const Vector nulls = NullsLike(arguments[0]);
  Patchwork fallback(nulls.type(), rows.size());
  fallback.Put(Selection::All(rows.size()), arguments.size() > 2 ? arguments[2] : nulls);
  if (offset.nulls != nullptr) fallback.Put(SelectTrue(NullFlags(offsets)), nulls);
  return ValuesAt(arguments[0], std::move(fallback).result(), [&](uint32_t row) {
    const RowSpan partition = rows.partitions.Around(row);
    const int64_t source = row + direction * offset[row];
    return !offset.is_null(row) && source >= partition.begin && source < partition.end ? Row(source)
                                                                                       : Row();
  });
}

Row NthRow(std::span<const RowSpan> frame, uint32_t skipped) {
  for (const RowSpan piece : frame) {
    if (skipped < piece.end - piece.begin) return piece.begin + skipped;
    skipped -= piece.end - piece.begin;
  }
  return std::nullopt;
}

Result<Vector> ValueInFrame(const Frames& frames, WindowFunction function,
                            std::span<const Vector> arguments) {
  Status status;
  Vector result = ValuesAt(arguments[0], NullsLike(arguments[0]), [&](uint32_t row) -> Row {
    if (function == WindowFunction::kFirstValue) return NthRow(frames[row], 0);
    if (function == WindowFunction::kLastValue) {
      uint32_t size = 0;
      for (const RowSpan piece : frames[row]) size += piece.end - piece.begin;
      return NthRow(frames[row], size - 1);
    }
    if (arguments[1].IsNull(row)) return std::nullopt;
    const int32_t n = arguments[1].values<int32_t>()[row];
    if (n > 0) return NthRow(frames[row], n - 1);
    status = Error(sqlstate::kInvalidNthValueArgument,
                   "argument of nth_value must be greater than zero");
    return std::nullopt;
  });
  TRY(status);
  return result;
}

}  // namespace

Result<Vector> ComputeWindowFunction(const WindowRows& rows, const WindowCall& call) {
  const std::vector<Vector> arguments = PickColumns(rows.batch, call.arguments).columns;
  switch (const WindowFunction function = aggregate::ImplementationOf(*call.function).window) {
    case WindowFunction::kRowNumber:
      return Ranks<int64_t>(rows, TypeId::kBigint,
                            [](uint32_t row, RowSpan all, RowSpan) { return row - all.begin + 1; });
    case WindowFunction::kRank:
      return Ranks<int64_t>(rows, TypeId::kBigint, [](uint32_t, RowSpan all, RowSpan peers) {
        return peers.begin - all.begin + 1;
      });
    case WindowFunction::kDenseRank:
      return Ranks<int64_t>(rows, TypeId::kBigint, [&](uint32_t row, RowSpan all, RowSpan) {
        return rows.peers.number[row] - rows.peers.number[all.begin] + 1;
      });
    case WindowFunction::kPercentRank:
      return Ranks<double>(rows, TypeId::kDouble, [](uint32_t, RowSpan all, RowSpan peers) {
        return (peers.begin - all.begin) / std::max(all.end - all.begin - 1.0, 1.0);
      });
    case WindowFunction::kCumeDist:
      return Ranks<double>(rows, TypeId::kDouble, [](uint32_t, RowSpan all, RowSpan peers) {
        return static_cast<double>(peers.end - all.begin) / (all.end - all.begin);
      });
    case WindowFunction::kNtile:
      return Ntile(rows, arguments[0]);
    case WindowFunction::kLag:
      return Shift(rows, arguments, -1);
    case WindowFunction::kLead:
      return Shift(rows, arguments, 1);
    default:
      return ValueInFrame(Frames::Of(rows, call.frame), function, arguments);
  }
}

}  // namespace colonnade::sql::exec
