#include "tablet/scan/encoded_filter.h"

#include <algorithm>

namespace colonnade::tablet {

EncodedFilter::EncodedFilter(const Predicate& predicate, const Chunk& chunk) : chunk_(&chunk) {
  using Kind = ColumnFilter::Kind;
  if (chunk.codes() != nullptr) {
    TestDictionary(predicate);
    return;
  }
  if (predicate.kind() == Kind::kTest) return;
  const int64_t wanted_flag = predicate.kind() == Kind::kIsNull;
  if (chunk.integers() != nullptr && predicate.integer_range()) {
    tests_.push_back({chunk.integers(), *predicate.integer_range()});
    is_exact_ = predicate.is_integer_range();
  }
  if (chunk.null_flags() != nullptr) {
    tests_.push_back({chunk.null_flags(), {wanted_flag, wanted_flag}});
    is_exact_ |= predicate.kind() == Kind::kIsNull || predicate.kind() == Kind::kIsNotNull;
  }
}

void EncodedFilter::TestDictionary(const Predicate& predicate) {
  std::vector<uint8_t>& passes = passing_codes_;
  passes.resize(chunk_->entries()->size());
  predicate.Run(chunk_->entries()->WithType(predicate.type()), passes.data());
  const auto first = std::ranges::find(passes, 1);
  const auto end = std::find(passes.rbegin(), passes.rend(), 1).base();
  tests_.push_back({chunk_->codes(), {first - passes.begin(), end - passes.begin() - 1}});
  if (first >= end || std::find(first, end, 0) == end) passes.clear();
  is_exact_ = true;
}

Verdict EncodedFilter::Apply(size_t block, uint8_t* keep) const {
  if (!passing_codes_.empty()) {
    const size_t rows = RowsInBlock(chunk_->rows(), block);
    BlockArray<int32_t> codes;
    chunk_->codes()->Decode(block, {rows}, codes.values);
    const uint8_t* passes = passing_codes_.data();
    for (size_t row = 0; row < rows; ++row) keep[row] &= passes[codes[row]];
    return Verdict::kSome;
  }
  Verdict verdict = Verdict::kAll;
  for (const auto& [ints, range] : tests_) {
    verdict = std::min(verdict, ints->KeepRange(block, range.low, range.high, keep));
    if (verdict == Verdict::kNone) break;
  }
  return verdict;
}

}  // namespace colonnade::tablet
