#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "catalog/catalog.h"
#include "node/cluster/request.h"
#include "node/cluster/request_context.h"

namespace colonnade::node {

// Tells a retry from another write under the same label. It is kept in the catalog, so the way it
// is computed cannot change.
class Fingerprint {
 public:
  // Adds to the content, in pieces of any size.
  void Add(std::string_view bytes);
  // Adds one of the things that say what the content is for, or that come with it.
  void AddField(std::string_view field);
  uint64_t value() const;

 private:
  uint32_t content_ = 0;
  uint32_t fields_ = 0;
  uint64_t content_bytes_ = 0;
};

// The first outcome of the request's label, if the catalog remembers one.
std::optional<Result<Response>> AnswerToRetry(const RequestContext& request,
                                              const catalog::Catalog& catalog,
                                              uint64_t fingerprint);

// What a client is told of its commit record's outcome.
Result<Response> Conclude(const catalog::Outcome& outcome, const std::string& label,
                          Response response);

}  // namespace colonnade::node
