#include <algorithm>
#include <utility>

#include "tablet/keys/key_probe.h"
#include "tablet/scan/part_columns.h"
#include "tablet/scan/readers.h"

namespace colonnade::tablet {
namespace {

// Reads only the rows that the parts' indexes point to. The predicates then decide.
class KeyReader final : public MorselReader {
 public:
  KeyReader(std::span<const OpenPart> parts, const KeyProbe& probe,
            std::span<const ScanColumn> columns, Predicates predicates)
      : parts_(parts), probe_(probe), columns_(columns), predicates_(std::move(predicates)) {}

  Result<std::optional<Batch>> Next() override {
    while (next_candidate_ < candidates_.size() || next_part_ < parts_.size()) {
      if (next_candidate_ == candidates_.size()) {
        candidates_ = TRY(probe_.FindCandidates(parts_[next_part_++]));
        next_candidate_ = 0;
        continue;
      }
      const OpenPart& part = parts_[next_part_ - 1];
      const auto first = candidates_.begin() + next_candidate_;
      next_candidate_ = std::min(candidates_.size(), next_candidate_ + kBatchRows);
      std::vector<uint32_t> rows(first, candidates_.begin() + next_candidate_);
      TRY(Filter(part, rows));
      if (!rows.empty()) return std::optional(TRY(ReadRows(part, columns_, rows)));
    }
    return std::optional<Batch>();
  }

 private:
  Status Filter(const OpenPart& part, std::vector<uint32_t>& rows) const {
    for (const auto& predicate : predicates_) {
      if (rows.empty()) break;
      BlockArray<uint8_t> passes;
      predicate->Run(TRY(ReadRows(part, {&predicate->source(), 1}, rows)).columns[0],
                     passes.values);
      size_t kept = 0;
      for (size_t i = 0; i < rows.size(); kept += passes[i++]) rows[kept] = rows[i];
      rows.resize(kept);
    }
    return Ok();
  }

  const std::span<const OpenPart> parts_;
  const KeyProbe& probe_;
  const std::span<const ScanColumn> columns_;
  const Predicates predicates_;
  size_t next_part_ = 0;
  std::vector<uint32_t> candidates_;  // In the part before that one.
  size_t next_candidate_ = 0;
};

}  // namespace

std::unique_ptr<MorselReader> ReadByKey(std::span<const OpenPart> parts, const KeyProbe& probe,
                                        std::span<const ScanColumn> columns,
                                        Predicates predicates) {
  return std::make_unique<KeyReader>(parts, probe, columns, std::move(predicates));
}

}  // namespace colonnade::tablet
