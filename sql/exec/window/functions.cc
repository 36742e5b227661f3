#include "sql/exec/window/functions.h"

#include <algorithm>

#include "sql/exec/expr/logic.h"
#include "sql/exec/rows/selection.h"

namespace colonnade::sql::exec {
namespace {

using aggregate::WindowFunction;
using Row = std::optional<uint32_t>;

// The functions see their rows through one of these two. A position counts from wherever the
// partition's span does.
struct InMemory {
  const Batch& batch() const { return rows.batch; }
  uint32_t PositionOf(uint32_t row) const { return row; }
  RowSpan PartitionOf(uint32_t row) const { return rows.partitions.Around(row); }
  RowSpan PeersOf(uint32_t row) const { return rows.peers.Around(row); }
  int64_t GroupsBefore(uint32_t row) const {
    return rows.peers.number[row] - rows.peers.number[PartitionOf(row).begin];
  }
  Frames FramesOf(const WindowCall& call) const { return Frames::Of(rows, call.frame); }
  Result<Vector> Fetch(size_t column, std::span<const uint32_t> positions) const {
    return rows.batch.columns[column].Gather(positions);
  }

  const WindowRows& rows;
};

struct OnDisk {
  const Batch& batch() const { return slice.batch; }
  uint32_t PositionOf(uint32_t row) const { return slice.first + row; }
  RowSpan PartitionOf(uint32_t) const { return {0, slice.partition.size()}; }
  RowSpan PeersOf(uint32_t row) const { return slice.peers[row]; }
  int64_t GroupsBefore(uint32_t row) const { return batch().columns.back().values<int64_t>()[row]; }
  const Frames& FramesOf(const WindowCall&) const { return slice.frames; }
  Result<Vector> Fetch(size_t column, std::span<const uint32_t> positions) const {
    return slice.partition.Gather(column, batch().columns[column].type(), positions);
  }

  const WindowSlice& slice;
};

// `compute` gets the row, its partition and its peers.
template <typename T, typename Rows, typename Compute>
Vector Ranks(const Rows& rows, TypeId type, Compute compute) {
  Vector result = Vector::Allocate(type, rows.batch().rows);
  for (uint32_t row = 0; row < result.size(); ++row) {
    result.mutable_values<T>()[row] = compute(row, rows.PartitionOf(row), rows.PeersOf(row));
  }
  return result;
}

template <typename Rows>
Result<Vector> Ntile(const Rows& rows, size_t column) {
  std::vector<uint32_t> firsts(rows.batch().rows);
  for (uint32_t row = 0; row < firsts.size(); ++row) firsts[row] = rows.PartitionOf(row).begin;
  const Vector counts = TRY(rows.Fetch(column, firsts));
  Vector result = Vector::Allocate(TypeId::kInteger, firsts.size());
  for (uint32_t row = 0; row < firsts.size(); ++row) {
    const RowSpan partition = rows.PartitionOf(row);
    if (counts.IsNull(row)) {
      result.SetNull(row);
      continue;
    }
    const int64_t tiles = counts.values<int32_t>()[row];
    if (tiles <= 0) {
      return Error(sqlstate::kInvalidNtileArgument, "argument of ntile must be greater than zero");
    }
    // The first tiles have a row more than the others.
    const int64_t small = (partition.end - partition.begin) / tiles;
    const int64_t larger = (partition.end - partition.begin) % tiles;
    const int64_t at = rows.PositionOf(row) - partition.begin;
    result.mutable_values<int32_t>()[row] = static_cast<int32_t>(
        1 + (at < larger * (small + 1) ? at / (small + 1) : (at - larger) / small));
  }
  return result;
}

// For each row, the column's value at the position that `pick` names, or else its own fallback.
template <typename Rows, typename Pick>
Result<Vector> ValuesAt(const Rows& rows, size_t column, const Vector& fallback, Pick pick) {
  const size_t count = fallback.size();
  Selection found = Selection::WithRoom(count);
  std::vector<uint32_t> sources;
  for (uint32_t row = 0; row < count; ++row) {
    const Row source = pick(row);
    if (!source) continue;
    found.data()[found.count++] = row;
    sources.push_back(*source);
  }
  Patchwork result(fallback.type(), count);
  result.Put(Selection::All(count), fallback);
  result.Put(found, TRY(rows.Fetch(column, sources)));
  return std::move(result).result();
}

Vector NullsLike(const Vector& values) {
  return Vector::Constant(Value::Null(values.type()), values.size());
}

template <typename Rows>
Result<Vector> Shift(const Rows& rows, const WindowCall& call, int64_t direction) {
  const auto [arguments, count] = PickColumns(rows.batch(), call.arguments);
  const Vector offsets =
      arguments.size() > 1 ? arguments[1] : Vector::Constant(Value::Integer(1), count);
  const VectorView<int32_t> offset = offsets.view<int32_t>();
  const Vector nulls = NullsLike(arguments[0]);
  Patchwork fallback(nulls.type(), count);
  fallback.Put(Selection::All(count), arguments.size() > 2 ? arguments[2] : nulls);
  if (offset.nulls != nullptr) fallback.Put(SelectTrue(NullFlags(offsets)), nulls);
  return ValuesAt(rows, call.arguments[0], std::move(fallback).result(), [&](uint32_t row) {
    const RowSpan partition = rows.PartitionOf(row);
    const int64_t source = rows.PositionOf(row) + direction * offset[row];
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

template <typename Rows>
Result<Vector> ValueInFrame(const Rows& rows, const WindowCall& call, WindowFunction function) {
  const Frames& frames = rows.FramesOf(call);
  const std::vector<Vector> arguments = PickColumns(rows.batch(), call.arguments).columns;
  Status status;
  Result<Vector> result =
      ValuesAt(rows, call.arguments[0], NullsLike(arguments[0]), [&](uint32_t row) -> Row {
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

template <typename Rows>
Result<Vector> Compute(const Rows& rows, const WindowCall& call) {
  switch (const WindowFunction function = aggregate::ImplementationOf(*call.function).window) {
    case WindowFunction::kRowNumber:
      return Ranks<int64_t>(rows, TypeId::kBigint, [&](uint32_t row, RowSpan all, RowSpan) {
        return rows.PositionOf(row) - all.begin + 1;
      });
    case WindowFunction::kRank:
      return Ranks<int64_t>(rows, TypeId::kBigint, [](uint32_t, RowSpan all, RowSpan peers) {
        return peers.begin - all.begin + 1;
      });
    case WindowFunction::kDenseRank:
      return Ranks<int64_t>(rows, TypeId::kBigint, [&](uint32_t row, RowSpan, RowSpan) {
        return rows.GroupsBefore(row) + 1;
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
      return Ntile(rows, call.arguments[0]);
    case WindowFunction::kLag:
      return Shift(rows, call, -1);
    case WindowFunction::kLead:
      return Shift(rows, call, 1);
    default:
      return ValueInFrame(rows, call, function);
  }
}

}  // namespace

bool WindowCall::uses_frame() const {
  const WindowFunction window = aggregate::ImplementationOf(*function).window;
  return is_aggregate() || window == WindowFunction::kFirstValue ||
         window == WindowFunction::kLastValue || window == WindowFunction::kNthValue;
}

Result<Vector> ComputeWindowFunction(const WindowRows& rows, const WindowCall& call) {
  return Compute(InMemory{rows}, call);
}

Result<Vector> ComputeWindowFunction(const WindowSlice& slice, const WindowCall& call) {
  return Compute(OnDisk{slice}, call);
}

}  // namespace colonnade::sql::exec
