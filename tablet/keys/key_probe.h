#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "base/vector/batch.h"
#include "tablet/keys/key_index.h"
#include "tablet/scan/part_columns.h"
#include "tablet/segment/zone.h"
#include "tablet/table_snapshot.h"

namespace colonnade::tablet {

struct KeyIndexInfo;

// The indexes of a batch in the memstore, each made at its first use. Safe from any thread.
class BatchIndexes {
 public:
  std::span<const HashedRow> Of(const OpenPart& batch, std::span<const ScanColumn> key,
                                const std::vector<ColumnId>& ids);

 private:
  std::mutex mutex_;
  std::map<std::vector<ColumnId>, std::vector<HashedRow>> by_key_;
};

// Some values of a key, prepared for a search in many parts. Immutable.
class KeyProbe {
 public:
  KeyProbe(std::vector<ScanColumn> key, Batch values);

  const std::vector<ScanColumn>& key() const { return key_; }
  const Batch& values() const { return values_; }
  // The rows of values() that have this one of IndexHashes.
  std::span<const HashedRow> WithHash(uint64_t hash) const;

  // The rising positions of all the rows that have one of the values and are not skipped, and of a
  // few others. It may read the disk.
  Result<std::vector<uint32_t>> FindCandidates(const OpenPart& part) const;

 private:
  std::vector<uint32_t> SearchBatch(const OpenPart& part) const;
  Result<std::vector<uint32_t>> SearchSegment(const OpenPart& part) const;
  Result<std::vector<uint32_t>> SearchIndex(const Segment& segment,
                                            const KeyIndexInfo& index) const;
  Result<std::vector<uint32_t>> SearchWithoutIndex(const OpenPart& part) const;

  std::vector<ScanColumn> key_;
  std::vector<ColumnId> ids_;
  Batch values_;
  std::vector<HashedRow> by_hash_;
  Zone leading_zone_;
  std::vector<int64_t> leading_integers_;  // Rising, if the first column has such.
};

}  // namespace colonnade::tablet
