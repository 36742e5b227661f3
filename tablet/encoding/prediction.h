#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/result.h"
#include "base/vector/vector.h"

// A column that mostly follows from others, as a city does from a postcode, needs to store only the
// values that differ from the last row that had the same predictors.
namespace colonnade::tablet {

inline constexpr size_t kMostPredictors = 2;

// Judges by the first rows of a row group which of its columns, all flat, foretell another.
class PredictorSearch {
 public:
  explicit PredictorSearch(std::span<const Vector> columns);

  // Some of the candidates, or none if they would miss too often.
  std::vector<uint32_t> Find(uint32_t target, std::span<const uint32_t> candidates) const;

 private:
  size_t CountMisses(uint32_t target, std::span<const uint32_t> predictors) const;

  size_t rows_;
  std::vector<std::vector<uint64_t>> hashes_;
};

// Nothing if the values hardly repeat.
std::optional<Buffer> EncodePredicted(const Vector& values, std::span<const Vector> predictors);
// Whatever the bytes are, it fails or gives as many values as the predictors have.
Result<Vector> DecodePredicted(Type type, const Buffer& bytes, std::span<const Vector> predictors);

}  // namespace colonnade::tablet
