#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace colonnade::net {

using NameValues = std::vector<std::pair<std::string, std::string>>;

// The head of a request.
struct HttpRequest {
  // The first header of that name, which is given in lower case.
  std::optional<std::string_view> header(std::string_view name) const;
  // Both are still percent-encoded.
  std::string_view path() const;
  std::string_view query() const;

  std::string_view method;
  std::string target;
  NameValues headers;                      // Names are in lower case.
  std::optional<uint64_t> content_length;  // Absent for a chunked body.
  bool is_http_1_0 = false;
  bool keep_alive = false;
};

std::string PercentEncode(std::string_view text);
Result<std::string> PercentDecode(std::string_view text);
// "a=1&b=x+y". A key without a value has an empty one.
Result<NameValues> ParseQueryString(std::string_view query);

}  // namespace colonnade::net
