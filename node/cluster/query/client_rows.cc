#include "node/cluster/query/client_rows.h"

#include <algorithm>
#include <vector>

#include "base/vector/hash.h"

namespace colonnade::node {
namespace {

Error Diverged() {
  return Error(sqlstate::kSerializationFailure,
               "the query lost a node or met a damaged file after it had sent rows")
      .WithHint("send the request again");
}

}  // namespace

void ClientRows::Digest::Add(const Batch& batch) {
  std::vector<uint64_t> hashes(batch.rows);
  HashColumns(batch.columns, batch.rows, hashes.data());
  for (const uint64_t row : hashes) hash = CombineHashes(hash, row);
  rows += batch.rows;
}

Status ClientRows::Consume(Batch batch, uint64_t order) {
  if (const size_t repeated = std::min<uint64_t>(batch.rows, sent_.rows - seen_.rows);
      repeated > 0) {
    seen_.Add(batch.Slice(0, repeated));
    if (seen_.rows == sent_.rows && seen_.hash != sent_.hash) return Diverged();
    batch = batch.Slice(repeated, batch.rows - repeated);
  }
  if (batch.rows == 0) return Ok();
  sent_.Add(batch);
  seen_ = sent_;
  return client_.Consume(std::move(batch), order);
}

Status ClientRows::CheckComplete() const { return seen_.rows == sent_.rows ? Ok() : Diverged(); }

void ClientRows::WhenNotFull(Job resume) { client_.WhenNotFull(std::move(resume)); }

}  // namespace colonnade::node
