#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/runtime/clock.h"
#include "net/http/exchange.h"
#include "node/cluster/request.h"

namespace colonnade::node {

inline constexpr std::string_view kJsonType = "application/json";

// Builds one JSON object, member by member.
class JsonObject {
 public:
  // Bytes that are not UTF-8, as a message may quote from bad input, become U+FFFD.
  JsonObject& String(std::string_view name, std::string_view text);
  JsonObject& Raw(std::string_view name, std::string_view json);
  JsonObject& Number(std::string_view name, uint64_t number);
  JsonObject& Boolean(std::string_view name, bool value) {
    return Raw(name, value ? "true" : "false");
  }
  // The members that every answer to a statement or a load ends with.
  JsonObject& Outcome(const Response& response, std::string_view label, Duration elapsed);

  const std::string& members() const { return members_; }  // Without the braces.
  std::string ToString() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

int HttpStatusOf(SqlState code);

// {"error": {...}}. The position is counted in characters of `sql`.
JsonObject ErrorJson(const Error& error, std::string_view sql = {});

void RespondJson(net::HttpExchange& exchange, const JsonObject& body,
                 net::HttpResponseHead head = {});
// A status of zero is the usual one for the error.
void RespondError(net::HttpExchange& exchange, const Error& error, std::string_view sql = {},
                  net::HttpResponseHead head = {.status = 0});

}  // namespace colonnade::node
