#include <algorithm>
#include <map>
#include <utility>

#include "tablet/keys/key_index.h"
#include "tablet/keys/key_lookup.h"
#include "tablet/routing.h"
#include "tablet/scan/part_scan.h"
#include "tablet/scan/statistics.h"

namespace colonnade::tablet {
namespace {

using FoundKey = std::optional<std::vector<Value>>;

constexpr size_t kKeysInLookup = 256 * 1024;
constexpr size_t kBytesInLookup = size_t{16} << 20;
constexpr size_t kHashesInPass = size_t{4} << 20;
// Looking a key up costs about as much as hashing this many.
constexpr uint64_t kLookupCost = 16;

std::vector<Value> ValuesAt(const Batch& keys, size_t row) {
  std::vector<Value> values;
  for (const Vector& column : keys.columns) values.push_back(column.Get(row));
  return values;
}

// The first of the keys given that at least `enough` rows of the snapshot have. If two are
// needed, the keys are those of distinct rows of the snapshot.
class Lookups {
 public:
  Lookups(const TableSnapshot& snapshot, std::span<const ColumnId> key, size_t enough)
      : snapshot_(snapshot), key_(key), enough_(enough) {}

  bool is_done() const { return found_.has_value(); }

  Status Add(const Batch& keys) {
    if (is_done()) return Ok();
    waiting_.push_back(keys);
    rows_ += keys.rows;
    bytes_ += keys.EstimateBytes();
    return rows_ >= kKeysInLookup || bytes_ >= kBytesInLookup ? LookUp() : Ok();
  }

  Status AddAll(const TableSnapshot& source, const std::vector<ColumnFilter>& filters) {
    const std::vector<ScanColumn> columns = ColumnsOf(*source.table, key_);
    for (const OpenPart& part : source.parts) {
      if (is_done()) break;
      TRY(ScanPart(part, columns, filters, [this](const Batch& keys) { return Add(keys); }));
    }
    return Ok();
  }

  Result<FoundKey> Finish() {
    TRY(LookUp());
    return found_;
  }

 private:
  Status LookUp() {
    if (waiting_.empty()) return Ok();
    Batch keys = Concatenate(std::exchange(waiting_, {}));
    rows_ = bytes_ = 0;
    // A key that is given many times and stored many times would match their product of times.
    const std::vector<HashedRow> sorted = SortByHash(IndexHashes(keys));
    std::vector<uint32_t> distinct;
    for (size_t i = 0; i < sorted.size(); ++i) {
      if (i == 0 || sorted[i].hash != sorted[i - 1].hash ||
          !AreEqualKeys(keys, sorted[i].row, keys, sorted[i - 1].row)) {
        distinct.push_back(sorted[i].row);
      } else if (enough_ == 2) {
        found_ = ValuesAt(keys, sorted[i].row);
        return Ok();
      }
    }
    std::ranges::sort(distinct);
    keys = keys.Gather(distinct);
    const std::vector<uint32_t> matched = TRY(FindKeys(snapshot_, key_, keys, {})).keys;
    for (size_t i = 0; i + enough_ <= matched.size() && !is_done(); ++i) {
      if (matched[i] == matched[i + enough_ - 1]) found_ = ValuesAt(keys, matched[i]);
    }
    return Ok();
  }

  const TableSnapshot& snapshot_;
  const std::span<const ColumnId> key_;
  const size_t enough_;
  std::vector<Batch> waiting_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  FoundKey found_;
};

// The hashes that several rows have, among those that fall to one of some passes.
Result<std::vector<uint64_t>> RepeatedHashes(const TableSnapshot& snapshot,
                                             std::span<const ScanColumn> key, size_t pass,
                                             size_t passes) {
  std::vector<uint64_t> hashes;
  for (const OpenPart& part : snapshot.parts) {
    // Only a great many duplicates can make a pass this uneven, and they are among these too.
    if (hashes.size() > 2 * kHashesInPass) break;
    TRY(ScanPart(part, key, {}, [&](const Batch& keys) {
      // By the last bits, as SortByHash wants the first ones even.
      for (const uint64_t hash : IndexHashes(keys)) {
        if (hash != 0 && (hash & UINT32_MAX) * passes >> 32 == pass) hashes.push_back(hash);
      }
      return Ok();
    }));
  }
  const std::vector<HashedRow> sorted = SortByHash(hashes);
  hashes.clear();
  for (size_t i = 1; i < sorted.size(); ++i) {
    const uint64_t hash = sorted[i].hash;
    if (hash == sorted[i - 1].hash && (hashes.empty() || hashes.back() != hash)) {
      hashes.push_back(hash);
    }
  }
  return hashes;
}

Result<FoundKey> FindDuplicateAmong(const TableSnapshot& snapshot, std::span<const ColumnId> key,
                                    Version written_after) {
  TableSnapshot fresh = {.table = snapshot.table};
  std::ranges::copy_if(snapshot.parts, std::back_inserter(fresh.parts),
                       [&](const OpenPart& part) { return part.version > written_after; });
  if (fresh.parts.empty()) return FoundKey();
  const std::vector<ColumnFilter> is_fresh = {
      Between(catalog::kVersionColumn, {.low = static_cast<int64_t>(written_after) + 1})};
  Lookups lookups(snapshot, key, 2);
  const uint64_t rows = CountRows(snapshot);
  const size_t passes = rows / kHashesInPass + 1;
  if (CountRows(fresh) * kLookupCost < rows * (1 + passes / 4)) {
    TRY(lookups.AddAll(fresh, is_fresh));
    return lookups.Finish();
  }
  const std::vector<ScanColumn> columns = ColumnsOf(*snapshot.table, key);
  for (size_t pass = 0; pass < passes && !lookups.is_done(); ++pass) {
    const std::vector<uint64_t> repeated = TRY(RepeatedHashes(snapshot, columns, pass, passes));
    if (repeated.empty()) continue;
    for (const OpenPart& part : fresh.parts) {
      TRY(ScanPart(part, columns, is_fresh, [&](const Batch& keys) {
        const std::vector<uint64_t> hashes = IndexHashes(keys);
        std::vector<uint32_t> suspects;
        for (uint32_t row = 0; row < keys.rows; ++row) {
          if (std::ranges::binary_search(repeated, hashes[row])) suspects.push_back(row);
        }
        return suspects.empty() ? Ok() : lookups.Add(keys.Gather(suspects));
      }));
      if (FoundKey found = TRY(lookups.Finish())) return found;
    }
  }
  return FoundKey();
}

}  // namespace

Result<FoundKey> FindDuplicateKey(const TableSnapshot& snapshot, std::span<const ColumnId> key,
                                  Version written_after) {
  if (!DecidesTablet(*snapshot.table, key)) return FindDuplicateAmong(snapshot, key, written_after);
  std::map<TabletId, std::vector<OpenPart>> tablets;
  for (const OpenPart& part : snapshot.parts) tablets[part.tablet].push_back(part);
  for (auto& [id, parts] : tablets) {
    const TableSnapshot tablet = {snapshot.table, std::move(parts)};
    if (FoundKey found = TRY(FindDuplicateAmong(tablet, key, written_after))) return found;
  }
  return FoundKey();
}

Result<FoundKey> FindCommonKey(const TableSnapshot& first, const TableSnapshot& second,
                               std::span<const ColumnId> key) {
  const bool is_first_smaller = CountRows(first) <= CountRows(second);
  Lookups lookups(is_first_smaller ? second : first, key, 1);
  TRY(lookups.AddAll(is_first_smaller ? first : second, {}));
  return lookups.Finish();
}

}  // namespace colonnade::tablet
