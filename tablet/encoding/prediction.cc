#include "tablet/encoding/prediction.h"

#include <algorithm>
#include <utility>

#include "base/vector/hash.h"
#include "tablet/encoding/encodings.h"

namespace colonnade::tablet {
namespace {

constexpr size_t kSampleRows = 16 * 1024;
constexpr size_t kPredictorsPaired = 4;
constexpr uint32_t kNoRow = UINT32_MAX;

// For each row, the last one before it whose predictors have the same slot. A part of the format.
std::vector<uint32_t> FindPrecedents(std::span<const uint64_t> hashes) {
  constexpr int kSlotBits = 18;
  std::vector<uint32_t> last(size_t{1} << kSlotBits, kNoRow);
  std::vector<uint32_t> precedents(hashes.size());
  for (uint32_t row = 0; row < hashes.size(); ++row) {
    precedents[row] = std::exchange(last[hashes[row] >> (64 - kSlotBits)], row);
  }
  return precedents;
}

std::vector<uint32_t> FindPrecedents(std::span<const Vector> predictors) {
  std::vector<uint64_t> hashes(predictors[0].size());
  HashColumns(predictors, hashes.size(), hashes.data());
  return FindPrecedents(hashes);
}

}  // namespace

PredictorSearch::PredictorSearch(std::span<const Vector> columns)
    : rows_(std::min(columns[0].size(), kSampleRows)) {
  for (const Vector& column : columns) {
    HashVector(column.Slice(0, rows_), hashes_.emplace_back(rows_).data());
  }
}

// In the second half, as the first is spent on learning.
size_t PredictorSearch::CountMisses(uint32_t target, std::span<const uint32_t> predictors) const {
  std::vector<uint64_t> together = hashes_[predictors[0]];
  for (const uint32_t predictor : predictors.subspan(1)) {
    std::ranges::transform(together, hashes_[predictor], together.begin(), CombineHashes);
  }
  const std::vector<uint32_t> precedents = FindPrecedents(together);
  const std::vector<uint64_t>& values = hashes_[target];
  size_t misses = 0;
  for (size_t row = rows_ / 2; row < rows_; ++row) {
    misses += precedents[row] == kNoRow || values[precedents[row]] != values[row] ? 1 : 0;
  }
  return misses;
}

std::vector<uint32_t> PredictorSearch::Find(uint32_t target,
                                            std::span<const uint32_t> candidates) const {
  std::vector<std::pair<size_t, std::vector<uint32_t>>> tried;
  const auto attempt = [&](std::vector<uint32_t> predictors) {
    tried.emplace_back(CountMisses(target, predictors), std::move(predictors));
  };
  for (const uint32_t candidate : candidates) attempt({candidate});
  std::ranges::sort(tried);
  for (size_t second = 1; second < std::min(candidates.size(), kPredictorsPaired); ++second) {
    for (size_t first = 0; first < second; ++first) {
      attempt({tried[first].second[0], tried[second].second[0]});
    }
  }
  const auto best = std::ranges::min_element(tried);
  if (best == tried.end() || best->first * 3 > rows_) return {};
  return best->second;
}

std::optional<Buffer> EncodePredicted(const Vector& values, std::span<const Vector> predictors) {
  const size_t rows = values.size();
  // Codes are equal only where the bytes are, which SQL's equality does not promise.
  const std::optional<Dictionary> dictionary = BuildDictionary(values, rows);
  if (!dictionary) return std::nullopt;
  const auto* codes = dictionary->codes.as<int32_t>();
  const std::vector<uint32_t> precedents = FindPrecedents(predictors);
  std::vector<uint8_t> is_miss(rows);
  std::vector<uint32_t> misses;
  for (uint32_t row = 0; row < rows; ++row) {
    is_miss[row] = precedents[row] == kNoRow || codes[precedents[row]] != codes[row] ? 1 : 0;
    if (is_miss[row] != 0) misses.push_back(row);
  }
  ByteWriter out;
  PackInts(is_miss.data(), rows, Packing::kTight, out);
  out.Bytes(EncodeChunk(values.Gather(misses), Packing::kWholeBytes).bytes.view());
  return out.Finish();
}

Result<Vector> DecodePredicted(Type type, const Buffer& bytes, std::span<const Vector> predictors) {
  const Error malformed(sqlstate::kDataCorrupted, "malformed predicted column");
  const size_t rows = predictors[0].size();
  ByteReader in(bytes.view());
  const PackedInts flags = PackedInts::Read(in, rows, 0, 1);
  if (!in.ok()) return malformed;

  // Each row's precedent gives way to the number of the miss that has its value.
  std::vector<uint32_t> sources = FindPrecedents(predictors);
  uint32_t misses = 0;
  BlockArray<uint8_t> is_miss;
  for (size_t row = 0; row < rows; ++row) {
    const size_t block = row / kBlockRows;
    if (row % kBlockRows == 0) flags.Decode(block, {RowsInBlock(rows, block)}, is_miss.values);
    if (is_miss[row % kBlockRows] != 0) {
      sources[row] = misses++;
    } else if (sources[row] == kNoRow) {
      return malformed;
    } else {
      sources[row] = sources[sources[row]];
    }
  }
  const Buffer rest = bytes.Slice(bytes.size() - in.rest().size(), in.rest().size());
  return TRY(Chunk::Parse(type, misses, rest))->ReadAll().Gather(sources);
}

}  // namespace colonnade::tablet
