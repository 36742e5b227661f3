#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "sql/exec/flow/stored.h"
#include "sql/exec/hash/key_layout.h"
#include "sql/exec/join/key_bitmap.h"
#include "sql/exec/rows/selection.h"
#include "sql/exec/spill/scatter.h"

namespace colonnade::sql::exec {

// Candidate matches: a row of the probe batch and a row of the table, side by side.
struct RowPairs {
  Selection probe;
  Selection build;
};

// The build side of a join: its rows, and chains of those with one hash. The keys are the first
// columns. A dense integer key needs no hash, and without keys every row matches. If the rows
// are too many for memory they are dealt into partitions on disk, and there are no columns.
class JoinTable final : public StoringSink {
 public:
  static constexpr size_t kIndexRowBytes = 40;  // About.
  // Not 0, as rows may have come to this node by those bits of their hash.
  static constexpr int kFirstLevel = 1;

  struct Spilled {
    Scatter build;
    Scatter probe;
    Scatter unmatchable;               // One partition, of the table's rows with a NULL key.
    std::mutex mutex;                  // Guards the keys' ranges, and the next.
    std::set<size_t> keys_with_nulls;  // That match NULLs, and so have no range.
  };

  struct Key {
    bool null_safe = false;
    // Known once the table is built, if the key is an integer underneath.
    IntegerRange range;
    std::shared_ptr<const KeyBitmap> bitmap;
  };

  // One thread's search for the matches of a batch.
  class Cursor {
   public:
    explicit Cursor(const JoinTable& table) : table_(table) {}

    void Start(const Batch& keys);
    bool done() const { return next_ == candidates_.count; }
    // At most kBatchRows pairs with equal keys, in the probe's order. Probe rows whose byte in
    // `settled`, if given, is 1 are skipped.
    RowPairs Next(bool first_match_only, const uint8_t* settled);

   private:
    template <typename Matches, typename Successor>
    RowPairs Walk(bool first_match_only, const uint8_t* settled, Matches matches,
                  Successor successor);

    const JoinTable& table_;
    PackedKeys keys_;
    Selection candidates_;
    std::vector<uint32_t> links_;  // Where each candidate stands in its chain.
    size_t next_ = 0;
  };

  JoinTable(std::vector<Type> types, std::vector<Key> keys, Environment& environment);
  Result<Stages> Finalize() override;

  bool is_spilled() const { return spilled_ != nullptr; }
  Spilled& spilled() { return *spilled_; }
  // A table in memory of some of the spilled rows.
  Result<std::unique_ptr<JoinTable>> BuildPiece(std::span<const StoredBatch> rows) const;

  Environment& environment() const { return environment_; }
  size_t rows() const { return rows_; }
  const std::vector<Key>& keys() const { return keys_; }
  const std::shared_ptr<const Vector>& column(size_t position) const { return columns_[position]; }
  bool has_null_key() const { return has_null_key_; }

  // A byte for each row, for joins that yield the table's rows by whether they were matched.
  void MarkMatched(std::span<const uint32_t> rows);
  const Buffer& matched() const { return matched_; }

 private:
  Status AssembleColumn(size_t position);
  Status SetRows(uint64_t rows);
  Result<size_t> PlanIndex();  // Gives the number of morsels to index.
  Result<Stages> Index();
  Stages Spill();
  Status Deal(const Batch& rows);
  void IndexMorsel(size_t morsel);
  // The rows whose keys can equal anything.
  Selection Matchable(const Batch& keys) const;

  const std::vector<Type> types_;
  std::vector<Key> keys_;
  const KeyLayout layout_;
  Environment& environment_;
  MemoryCharge charge_;
  std::unique_ptr<Spilled> spilled_;
  size_t rows_ = 0;
  std::vector<std::shared_ptr<const Vector>> columns_;
  Buffer matched_;

  // A link is a row's number plus one, or zero at the end of a chain.
  std::vector<uint32_t> direct_heads_;
  std::vector<uint64_t> hashed_heads_;  // A link below a Bloom filter of the chain's hashes.
  int hash_shift_ = 0;
  Buffer successors_;
  Buffer packed_;
  std::vector<std::vector<Vector>> packed_strings_;  // By morsel.
  std::atomic<bool> has_chains_ = false;
  std::atomic<bool> has_null_key_ = false;
};

}  // namespace colonnade::sql::exec
