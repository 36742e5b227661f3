#include "sql/exec/join/spilled_join.h"

#include <algorithm>
#include <optional>

#include "sql/exec/join/matcher.h"

namespace colonnade::sql::exec {
namespace {

// The probe's columns that follow the keys on disk.
std::vector<size_t> UsedColumns(const JoinSpec& spec) {
  std::vector<size_t> used = spec.output.probe;
  for (const size_t position : spec.tested.probe) {
    if (std::ranges::find(used, position) == used.end()) used.push_back(position);
  }
  return used;
}

// For probe rows that have only those columns.
JoinSpec Narrowed(JoinSpec spec) {
  const std::vector<size_t> used = UsedColumns(spec);
  const Symbols layout = std::exchange(spec.probe_layout, {});
  for (const size_t position : used) spec.probe_layout.push_back(layout[position]);
  for (std::vector<size_t>* positions : {&spec.output.probe, &spec.tested.probe}) {
    for (size_t& position : *positions) position = std::ranges::find(used, position) - used.begin();
  }
  return spec;
}

class SpillingProbe final : public Operator {
 public:
  SpillingProbe(const JoinSpec& spec, FunctionContext& functions)
      : scatter_(spec.table->spilled().probe),
        keys_(spec.probe_keys, spec.probe_layout, functions),
        used_(UsedColumns(spec)) {}

  Result<Batch> Process(Batch input) override {
    Batch rows = TRY(keys_.Evaluate(input));
    for (const size_t position : used_) rows.columns.push_back(input.columns[position]);
    TRY(scatter_.Add(rows));
    return Batch();
  }

 private:
  Scatter& scatter_;
  Evaluator keys_;
  const std::vector<size_t> used_;
};

struct Pair {
  StoredBatches build;
  StoredBatches probe;
  int level = JoinTable::kFirstLevel;
  bool can_split = false;
};

// Adds the pairs that can yield anything, out of partitions of so many build rows.
Status AddPairs(const JoinSpec& spec, Scatter& build, Scatter& probe, int level, size_t rows,
                std::vector<Pair>& pairs) {
  std::vector<StoredBatches> builds = TRY(build.Finish());
  std::vector<StoredBatches> probes = TRY(probe.Finish());
  const bool keeps_unmatched_probe =
      spec.probe_leftovers != Leftovers::kNone && spec.probe_leftovers != Leftovers::kMatched;
  for (size_t i = 0; i < builds.size(); ++i) {
    if (builds[i].empty() && (probes[i].empty() || !keeps_unmatched_probe)) continue;
    if (probes[i].empty() && spec.build_leftovers == Leftovers::kNone) continue;
    const bool can_split = !probes[i].empty() && RowsIn(builds[i]) < rows - rows / 4;
    pairs.push_back({std::move(builds[i]), std::move(probes[i]), level, can_split});
  }
  return Ok();
}

class PairReader final : public MorselReader {
 public:
  PairReader(const JoinSpec& spec, Pair pair, FunctionContext& functions)
      : spec_(spec),
        keys_(spec.probe_keys.size()),
        environment_(spec.table->environment()),
        functions_(functions),
        charge_(environment_.memory()) {
    waiting_.push_back(std::move(pair));
  }

  Result<std::optional<Batch>> Next() override {
    if (table_ != nullptr) return TRY(JoinSome());
    if (build_scatter_) {
      TRY(SplitSome());
    } else if (next_piece_ < pieces_.size()) {
      TRY(BuildPiece());
    } else if (!waiting_.empty()) {
      BeginPair();
    } else {
      return std::nullopt;
    }
    return Batch();
  }

 private:
  void BeginPair() {
    pair_ = std::move(waiting_.back());
    waiting_.pop_back();
    pieces_.clear();
    next_piece_ = next_block_ = 0;
    const size_t room = environment_.WorkBytes();
    const size_t bytes = BytesIn(pair_.build) + RowsIn(pair_.build) * JoinTable::kIndexRowBytes;
    if (bytes > 2 * room && pair_.can_split && pair_.build.size() > 1) {
      const size_t partitions = Scatter::PartitionsFor(bytes, environment_);
      build_scatter_.emplace(keys_, partitions, pair_.level + 1, environment_);
      probe_scatter_.emplace(keys_, partitions, pair_.level + 1, environment_);
      return;
    }
    pieces_ = ChunksOf(pair_.build, 2 * room / JoinTable::kIndexRowBytes, 2 * room);
    if (pieces_.empty()) pieces_.emplace_back();
    matched_.assign(pair_.probe.size(), Vector());
  }

  Status SplitSome() {
    const size_t block = next_block_++;
    const size_t builds = pair_.build.size();
    if (block < builds) return build_scatter_->Add(TRY(pair_.build[block].Load()));
    if (block - builds < pair_.probe.size()) {
      return probe_scatter_->Add(TRY(pair_.probe[block - builds].Load()));
    }
    TRY(AddPairs(spec_, *build_scatter_, *probe_scatter_, pair_.level + 1, RowsIn(pair_.build),
                 waiting_));
    build_scatter_.reset();
    probe_scatter_.reset();
    return Ok();
  }

  Status BuildPiece() {
    const bool remembers = pieces_.size() > 1 && spec_.probe_leftovers != Leftovers::kNone;
    TRY(charge_.Set(remembers ? RowsIn(pair_.probe) + matched_.size() * sizeof(Vector) : 0));
    table_ = TRY(spec_.table->BuildPiece(pieces_[next_piece_++]));
    matcher_.emplace(spec_, *table_, functions_);
    next_block_ = next_leftover_ = 0;
    return Ok();
  }

  Result<Batch> JoinSome() {
    if (matcher_->has_more()) return matcher_->Continue();
    const bool last = next_piece_ == pieces_.size();
    if (last && next_block_ > 0) matched_[next_block_ - 1] = {};
    if (next_block_ < pair_.probe.size()) {
      Vector& matched = matched_[next_block_];
      const Batch rows = TRY(pair_.probe[next_block_++].Load());
      if (next_piece_ == 1 && spec_.probe_leftovers != Leftovers::kNone) {
        matched = Matcher::NoneMatched(rows.rows);
      }
      matcher_->Start(ColumnRange(rows, 0, keys_),
                      ColumnRange(rows, keys_, rows.columns.size() - keys_), matched, last);
      return matcher_->Continue();
    }
    if (spec_.build_leftovers != Leftovers::kNone && next_leftover_ < table_->rows()) {
      const size_t count = std::min(kBatchRows, table_->rows() - next_leftover_);
      return BuildLeftovers(spec_, *table_, std::exchange(next_leftover_, next_leftover_ + count),
                            count);
    }
    matcher_.reset();
    table_.reset();
    return Batch();
  }

  const JoinSpec& spec_;
  const size_t keys_;
  Environment& environment_;
  FunctionContext& functions_;
  MemoryCharge charge_;
  std::vector<Pair> waiting_;
  Pair pair_;
  size_t next_block_ = 0;

  // While the pair is dealt again.
  std::optional<Scatter> build_scatter_;
  std::optional<Scatter> probe_scatter_;

  // While it is joined.
  std::vector<std::span<StoredBatch>> pieces_;
  size_t next_piece_ = 0;
  std::unique_ptr<JoinTable> table_;
  std::optional<Matcher> matcher_;
  std::vector<Vector> matched_;  // For each block of probe rows.
  size_t next_leftover_ = 0;
};

class SpilledJoin final : public Source {
 public:
  explicit SpilledJoin(const JoinSpec& spec) : spec_(Narrowed(spec)) {}

  Result<size_t> Begin() override {
    JoinTable::Spilled& spilled = spec_.table->spilled();
    TRY(AddPairs(spec_, spilled.build, spilled.probe, JoinTable::kFirstLevel, spec_.table->rows(),
                 pairs_));
    if (spec_.build_leftovers != Leftovers::kNone) {
      pairs_.push_back({std::move(TRY(spilled.unmatchable.Finish())[0])});
    }
    return pairs_.size();
  }

  Result<std::unique_ptr<MorselReader>> Open(size_t morsel, FunctionContext& functions) override {
    return std::make_unique<PairReader>(spec_, std::move(pairs_[morsel]), functions);
  }

 private:
  const JoinSpec spec_;
  std::vector<Pair> pairs_;
};

}  // namespace

std::unique_ptr<Operator> MakeSpillingProbe(const JoinSpec& spec, FunctionContext& functions) {
  return std::make_unique<SpillingProbe>(spec, functions);
}

std::unique_ptr<Source> MakeSpilledJoin(const JoinSpec& spec) {
  return std::make_unique<SpilledJoin>(spec);
}

}  // namespace colonnade::sql::exec
