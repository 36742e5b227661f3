#include "node/cluster/requests/fingerprint.h"

#include <algorithm>

#include "base/checksum.h"
#include "catalog/labels.h"

namespace colonnade::node {

void Fingerprint::Add(std::string_view bytes) {
  content_ = Crc32c(bytes, content_);
  content_bytes_ += bytes.size();
}

void Fingerprint::AddField(std::string_view field) {
  fields_ = Crc32c(field, Crc32c(fmt::format("{}:", field.size()), fields_));
}

uint64_t Fingerprint::value() const {
  return (uint64_t{Crc32c(std::to_string(content_bytes_), fields_)} << 32) | content_;
}

std::optional<Result<Response>> AnswerToRetry(const RequestContext& request,
                                              const catalog::Catalog& catalog,
                                              uint64_t fingerprint) {
  const std::string& label = request.options.label;
  if (label.empty()) return std::nullopt;
  const int64_t now = std::max(catalog.time_micros, request.consensus.AgreedMicros());
  const auto outcome = catalog::OutcomeOfRetry(catalog, label, fingerprint, now);
  if (!outcome) return std::nullopt;
  return Conclude(*outcome, label, {});
}

Result<Response> Conclude(const catalog::Outcome& outcome, const std::string& label,
                          Response response) {
  if (outcome.duplicate && outcome.rejection) {
    return Error(*outcome.rejection, "label \"{}\" was used for other content, at version {}",
                 label, outcome.version)
        .WithHint("give each distinct write a label of its own");
  }
  if (outcome.rejection == sqlstate::kReadOnlyTransaction)
    return Error(*outcome.rejection, "could not commit: a table was made read-only meanwhile");
  // Each change applied to the snapshot, so only another commit can have made one invalid.
  if (outcome.rejection) {
    return Error(sqlstate::kSerializationFailure,
                 "could not commit: a table was created, dropped, altered or moved meanwhile")
        .WithHint("nothing was written; send the request again");
  }
  response.row_count = outcome.row_count;
  response.rows_rejected = outcome.rows_rejected;
  response.version = outcome.version;
  response.duplicate = outcome.duplicate;
  return response;
}

}  // namespace colonnade::node
