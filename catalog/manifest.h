#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/ids.h"
#include "base/persistent_map.h"

namespace colonnade::catalog {

// One run of one node, as the author of commits. It is the log index that opened the writer.
enum class WriterId : uint64_t {};

struct TransactionId {
  friend auto operator<=>(const TransactionId&, const TransactionId&) = default;

  WriterId writer{};
  uint64_t sequence = 0;
};

// Names the transaction that made a part, so that anyone can tell whether it may still commit.
struct PartId {
  friend auto operator<=>(const PartId&, const PartId&) = default;
  std::string ToString() const;  // "writer-sequence-ordinal".

  TransactionId transaction;
  uint32_t ordinal = 0;
};

enum class PartKind : uint8_t {
  kBatch,    // A few rows, kept in the journal or inline until they are flushed.
  kSegment,  // A columnar file.
};

enum class PartContent : uint8_t {
  kRows,
  kMarks,  // Each of its rows deletes one row of a kRows part. No row is marked twice.
  kPast,   // Deleted rows that a merge took out, kept until the horizon passes them.
};

// Immutable rows of one tablet. Every replica holds the same bytes.
struct Part {
  PartId id;
  PartKind kind = PartKind::kBatch;
  uint64_t rows = 0;
  uint64_t bytes = 0;
  uint32_t checksum = 0;        // CRC-32C of all the bytes.
  std::vector<NodeId> holders;  // Who had it durably when it was committed.
  // Set by the commit. The output of a flush or merge stores both for each row; here it has a
  // version that none of them exceeds, and a first_row_id that is only its place in the manifest.
  Version version = 0;
  uint64_t first_row_id = 0;
  PartContent content = PartContent::kRows;
  // The bytes of a batch that travelled in its commit record. Whoever has the catalog holds it.
  Buffer inline_bytes;

  bool is_inline() const { return !inline_bytes.empty(); }
};

// Why a tablet's replicas last changed, from the most urgent to the least. It is kNone again once
// they are all whole.
enum class MoveReason : uint8_t { kNone, kRepair, kDrain, kPlacement, kBalance };

struct Tablet {
  // These keep the totals below in step with the manifest.
  void List(Part part);
  void Unlist(const Part& part);

  // Exact unless `has_lost_parts`, as a mark may then name a row that is gone.
  uint64_t live_rows() const { return rows > marks ? rows - marks : 0; }
  // It is in no present definition: it takes no writes, and is kept for reading the past.
  bool is_frozen() const { return last_revision != 0; }

  TabletId id{};
  ObjectId table{};
  uint64_t epoch = 1;            // Rises when the replicas change.
  std::vector<NodeId> replicas;  // In pipeline order.
  // Earlier replicas. They count toward no write, and keep their parts until the others are whole.
  std::vector<NodeId> retiring;
  MoveReason move = MoveReason::kNone;
  Version moved_at = 0;

  // The manifest, by first row id.
  PersistentMap<uint64_t, std::shared_ptr<const Part>> parts;
  Version version = 0;  // Of the manifest's last change.
  uint64_t next_row_id = 0;
  uint64_t rows = 0;  // Of the kRows parts, the marked ones among them.
  uint64_t bytes = 0;
  uint64_t batches = 0;  // Parts that await a flush.
  uint64_t inline_bytes = 0;
  uint64_t marks = 0;
  uint64_t past_rows = 0;
  bool has_lost_parts = false;  // The operator accepted their loss.
  uint64_t last_revision = 0;   // Of the last definition that had it, once it is frozen.
};

}  // namespace colonnade::catalog
