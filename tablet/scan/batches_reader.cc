#include <algorithm>
#include <utility>

#include "tablet/scan/part_columns.h"
#include "tablet/scan/readers.h"
#include "tablet/scan/row_set.h"
#include "tablet/scan/survivors.h"

namespace colonnade::tablet {
namespace {

// Joins the memstore's small batches, so that operators see full ones.
class BatchesReader final : public MorselReader {
 public:
  BatchesReader(std::span<const OpenPart> parts, std::span<const ScanColumn> columns,
                Predicates predicates)
      : rest_(parts), columns_(columns), predicates_(std::move(predicates)) {}

  Result<std::optional<Batch>> Next() override {
    while (const size_t rows = TakeSlices()) {
      survivors_.Reset(rows);
      DropSkipped();
      for (const auto& predicate : predicates_) {
        if (survivors_.selection().count == 0) break;
        BlockArray<uint8_t> passes;
        predicate->Run(ReadSurvivors(predicate->source()), passes.values);
        survivors_.Keep(passes);
      }
      Batch batch = {.rows = survivors_.selection().count};
      if (batch.rows == 0) continue;
      for (const ScanColumn& column : columns_) batch.columns.push_back(ReadSurvivors(column));
      return std::optional(std::move(batch));
    }
    return std::optional<Batch>();
  }

 private:
  struct Slice {
    const OpenPart* part = nullptr;
    size_t first_row = 0;
    size_t rows = 0;
  };

  // Moves on to the next block of rows, and returns how many they are.
  size_t TakeSlices() {
    slices_.clear();
    size_t total = 0;
    while (!rest_.empty() && total < kBlockRows) {
      const size_t left = CountRows(rest_.front()) - next_row_;
      const size_t rows = std::min(left, kBlockRows - total);
      slices_.push_back({&rest_.front(), next_row_, rows});
      total += rows;
      next_row_ = rows == left ? 0 : next_row_ + rows;
      if (rows == left) rest_ = rest_.subspan(1);
    }
    return total;
  }

  void DropSkipped() {
    size_t offset = 0;
    for (const auto& [part, first_row, rows] : slices_) {
      if (part->skipped != nullptr) {
        uint8_t* flags = survivors_.flags() + offset;
        for (size_t i = 0; i < rows; ++i) flags[i] = !part->skipped->Contains(first_row + i);
        survivors_.NoteClearedFlags();
      }
      offset += rows;
    }
  }

  Vector ReadSurvivors(const ScanColumn& column) {
    std::vector<Vector> pieces;
    pieces.reserve(slices_.size());
    for (const auto& [part, first_row, rows] : slices_) {
      Vector whole = BatchColumn(*part, column);
      pieces.push_back(rows == whole.size() ? std::move(whole) : whole.Slice(first_row, rows));
    }
    Vector values = Concatenate(column.type, pieces);
    const Selection selection = survivors_.selection();
    return selection.is_all() ? values : values.Gather({selection.rows, selection.count});
  }

  std::span<const OpenPart> rest_;
  size_t next_row_ = 0;  // Within the first of `rest_`.
  const std::span<const ScanColumn> columns_;
  const Predicates predicates_;
  std::vector<Slice> slices_;
  Survivors survivors_;
};

}  // namespace

std::unique_ptr<MorselReader> ReadBatches(std::span<const OpenPart> parts,
                                          std::span<const ScanColumn> columns,
                                          Predicates predicates) {
  return std::make_unique<BatchesReader>(parts, columns, std::move(predicates));
}

}  // namespace colonnade::tablet
