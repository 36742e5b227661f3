#include <algorithm>
#include <map>
#include <utility>

#include "tablet/encoding/chunk.h"
#include "tablet/scan/encoded_filter.h"
#include "tablet/scan/part_columns.h"
#include "tablet/scan/readers.h"
#include "tablet/scan/survivors.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"

namespace colonnade::tablet {
namespace {

// Filters go from cheap to dear: zone maps, Bloom filters, encoded data, decoded values. A column
// is fetched only once a row needs it, and decoded only for the rows that are left.
class RowGroupReader final : public MorselReader {
 public:
  RowGroupReader(const OpenPart& part, size_t row_group, std::span<const ScanColumn> columns,
                 Predicates predicates)
      : part_(part),
        row_group_(row_group),
        info_(part.segment->footer().row_groups[row_group]),
        predicates_(std::move(predicates)) {
    for (const ScanColumn& column : columns) outputs_.push_back(SourceOf(column));
  }

  Result<std::optional<Batch>> Next() override {
    const size_t blocks = CountBlocks(info_.rows);
    if (next_block_ == 0 && !TRY(PlanFilters())) next_block_ = blocks;
    if (next_block_ < blocks && steps_.empty() && outputs_.empty()) return NextOfCount();
    while (next_block_ < blocks) {
      const size_t block = next_block_++;
      const Selection selection = TRY(Filter(block));
      if (selection.count == 0) continue;
      Batch batch = {.rows = selection.count};
      batch.columns.reserve(outputs_.size());
      for (Source& source : outputs_) batch.columns.push_back(TRY(Read(source, block, selection)));
      return std::optional(std::move(batch));
    }
    return std::optional<Batch>();
  }

 private:
  struct Source {
    ScanColumn column;
    std::optional<size_t> position;  // In the footer, if the segment stores the column.
    std::shared_ptr<const Chunk> chunk;
  };
  struct Step {
    const Predicate* predicate = nullptr;
    Source source;
    std::optional<EncodedFilter> encoded;
  };

  Source SourceOf(const ScanColumn& column) const {
    return {column, part_.segment->footer().FindColumn(column.id)};
  }

  Status Fetch(Source& source) {
    if (source.chunk != nullptr) return Ok();
    std::shared_ptr<const Chunk>& chunk = fetched_[*source.position];
    if (chunk == nullptr) chunk = TRY(part_.segment->ReadChunk(row_group_, *source.position));
    source.chunk = chunk;
    return Ok();
  }

  // Without columns or filters only the number of rows matters, so every batch is full.
  std::optional<Batch> NextOfCount() {
    if (next_block_ == 0) {
      visible_rows_ = info_.rows;
      if (part_.skipped != nullptr)
        visible_rows_ -= part_.skipped->CountAmong(info_.first_row, info_.rows);
    }
    if (next_block_ >= CountBlocks(visible_rows_)) return std::nullopt;
    return Batch{.rows = RowsInBlock(visible_rows_, next_block_++)};
  }

  // False if no row can pass.
  Result<bool> PlanFilters() {
    steps_.clear();
    for (const auto& predicate : predicates_) {
      const Verdict verdict = JudgeRowGroup(part_, row_group_, *predicate);
      if (verdict == Verdict::kNone) return false;
      if (verdict == Verdict::kAll) continue;
      steps_.push_back({predicate.get(), SourceOf(predicate->source())});
    }
    for (const Step& step : steps_) {
      if (!step.source.position || !step.predicate->uses_bloom_filters()) continue;
      const Buffer filter =
          TRY(part_.segment->ReadExtent(info_.chunks[*step.source.position].bloom_filter));
      if (!step.predicate->MayMatch(filter.view())) return false;
    }
    return true;
  }

  Result<Selection> Filter(size_t block) {
    const size_t rows = RowsInBlock(info_.rows, block);
    survivors_.Reset(rows);
    const size_t left = part_.skipped == nullptr
                            ? rows
                            : survivors_.Skip(*part_.skipped, info_.first_row + block * kBlockRows);
    if (left == 0) return Selection();
    for (Step& step : steps_) {
      if (!step.source.position) continue;
      if (!step.encoded) {
        TRY(Fetch(step.source));
        step.encoded.emplace(*step.predicate, *step.source.chunk);
      }
      const Verdict verdict = step.encoded->Apply(block, survivors_.flags());
      if (verdict == Verdict::kNone) return Selection();
      if (verdict == Verdict::kSome) survivors_.NoteClearedFlags();
    }
    for (Step& step : steps_) {
      if (step.encoded && step.encoded->is_exact()) continue;
      const Selection selection = survivors_.selection();
      if (selection.count == 0) break;
      BlockArray<uint8_t> passes;
      step.predicate->Run(TRY(Read(step.source, block, selection)), passes.values);
      survivors_.Keep(passes);
    }
    return survivors_.selection();
  }

  Result<Vector> Read(Source& source, size_t block, Selection selection) {
    const Type type = source.column.type;
    if (source.position) {
      TRY(Fetch(source));
      Vector values = source.chunk->Read(block, selection);
      if (values.type() != type) values = values.WithType(type);
      return values;
    }
    const Vector values = ImpliedColumn(part_, source.column, info_.first_row + block * kBlockRows,
                                        RowsInBlock(info_.rows, block));
    if (values.is_constant() || selection.is_all()) return values.Slice(0, selection.count);
    return values.Gather({selection.rows, selection.count});
  }

  const OpenPart& part_;
  const size_t row_group_;
  const RowGroupInfo& info_;
  const Predicates predicates_;
  std::map<size_t, std::shared_ptr<const Chunk>> fetched_;
  std::vector<Source> outputs_;
  std::vector<Step> steps_;
  size_t next_block_ = 0;
  size_t visible_rows_ = 0;
  Survivors survivors_;
};

}  // namespace

Verdict JudgeRowGroup(const OpenPart& part, size_t row_group, const Predicate& predicate) {
  const Footer& footer = part.segment->footer();
  const RowGroupInfo& group = footer.row_groups[row_group];
  const std::optional<size_t> position = footer.FindColumn(predicate.column());
  return predicate.Judge(position
                             ? group.chunks[*position].zone
                             : ImpliedZone(part, predicate.source(), group.first_row, group.rows));
}

std::unique_ptr<MorselReader> ReadRowGroup(const OpenPart& part, size_t row_group,
                                           std::span<const ScanColumn> columns,
                                           Predicates predicates) {
  return std::make_unique<RowGroupReader>(part, row_group, columns, std::move(predicates));
}

}  // namespace colonnade::tablet
