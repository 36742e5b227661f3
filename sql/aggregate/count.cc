#include <algorithm>

#include "sql/aggregate/accumulator.h"
#include "sql/aggregate/families.h"

namespace colonnade::sql::aggregate {
namespace {

class Counts final : public Accumulator {
 public:
  void Resize(size_t groups) override { counts_.resize(groups); }

  Status Update(const Batch& arguments, const uint32_t* groups) override {
    int64_t* counts = counts_.data();
    const size_t rows = arguments.rows;
    if (!arguments.columns.empty() && arguments.columns[0].nulls() != nullptr) {
      const VectorView<char> view = arguments.columns[0].view<char>();
      for (size_t row = 0; row < rows; ++row) {
        counts[groups == nullptr ? 0 : groups[row]] += !view.is_null(row);
      }
    } else if (groups == nullptr) {
      counts[0] += static_cast<int64_t>(rows);
    } else {
      for (size_t row = 0; row < rows; ++row) ++counts[groups[row]];
    }
    return Ok();
  }

  Status Merge(const Batch& partial, const uint32_t* groups) override {
    const VectorView<int64_t> counts = partial.columns[0].view<int64_t>();
    for (size_t row = 0; row < partial.rows; ++row) counts_[groups[row]] += counts[row];
    return Ok();
  }

  Status Combine(std::span<const uint32_t> targets, std::span<const uint32_t> sources) override {
    for (size_t i = 0; i < targets.size(); ++i) counts_[targets[i]] += counts_[sources[i]];
    return Ok();
  }

  Result<PartialStates> Export() override { return PartialStates{{{From(0)}, counts_.size()}}; }
  Result<Vector> Finish(size_t first_group, FunctionContext&) override { return From(first_group); }
  size_t bytes() const override { return counts_.capacity() * sizeof(int64_t); }

 private:
  Vector From(size_t first_group) const {
    const auto counts = std::span(counts_).subspan(first_group);
    Vector result = Vector::Allocate(TypeId::kBigint, counts.size());
    std::ranges::copy(counts, result.mutable_values<int64_t>());
    return result;
  }

  std::vector<int64_t> counts_;
};

constexpr Implementation kCount = {[](const BoundFunction&) -> std::unique_ptr<Accumulator> {
  return std::make_unique<Counts>();
}};

}  // namespace

void RegisterCount(FunctionRegistry& registry) {
  registry.Define("count", "The number of rows, or of values that are not NULL.", kAggregate)
      .AddOpaque("-> int8", &kCount)
      .AddOpaque("any -> int8", &kCount);
}

}  // namespace colonnade::sql::aggregate
