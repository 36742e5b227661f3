#include "node/api/responses.h"

#include <array>
#include <utility>

#include "base/types/json.h"
#include "base/types/utf8.h"

namespace colonnade::node {
namespace {

// By code, or else by its first two characters. Every other error is the request's own: 400.
constexpr std::pair<std::string_view, int> kStatuses[] = {
    {"08006", 503},  // A connection broke.
    {"23505", 409},  // A key or a label is taken.
    {"28", 401},     // Not signed in.
    {"40003", 504},  // The outcome is unknown.
    {"40", 409},     // A conflict with another transaction.
    {"42501", 403},  // Not allowed.
    {"53000", 429},  // Too much at once.
    {"53200", 413},  // Over the memory limit.
    {"53", 503},     // Out of disk or connections.
    {"54", 413},     // Over a stated limit.
    {"55P03", 409},  // A lock was not to be had in time.
    {"57014", 400},  // Timed out or cancelled. After a 408, a browser would send it again.
    {"57P05", 408},  // The upload stalled.
    {"57", 503},     // Stopping, or without a quorum.
    {"58", 500},     // The disk failed.
    {"XX", 500},     // Damage, or a bug.
};

void AppendRepairedString(std::string_view text, std::string& out) {
  if (IsValidUtf8(text)) return AppendJsonString(text, out);
  std::string repaired;
  while (!text.empty()) {
    const std::string_view character = text.substr(0, CharacterBytes(text.front()));
    const bool valid = IsValidUtf8(character);
    repaired += valid ? character : "\uFFFD";
    text.remove_prefix(valid ? character.size() : 1);
  }
  AppendJsonString(repaired, out);
}

}  // namespace

JsonObject& JsonObject::Raw(std::string_view name, std::string_view json) {
  members_.append(members_.empty() ? "\"" : ",\"").append(name).append("\":").append(json);
  return *this;
}

JsonObject& JsonObject::String(std::string_view name, std::string_view text) {
  AppendRepairedString(text, Raw(name, "").members_);
  return *this;
}

JsonObject& JsonObject::Number(std::string_view name, uint64_t number) {
  return Raw(name, std::to_string(number));
}

JsonObject& JsonObject::Outcome(const Response& response, std::string_view label,
                                Duration elapsed) {
  Number("version", response.version);
  label.empty() ? Raw("label", "null") : String("label", label);
  Boolean("duplicate", response.duplicate);
  Raw("warnings", "[");
  for (const std::string& warning : response.warnings) {
    if (members_.back() != '[') members_ += ',';
    AppendRepairedString(warning, members_);
  }
  members_ += ']';
  return Raw("elapsed_ms", fmt::format("{:.3f}", elapsed / 1.0ms));
}

int HttpStatusOf(SqlState code) {
  for (const auto& [prefix, status] : kStatuses) {
    if (code.code().starts_with(prefix)) return status;
  }
  return 400;
}

JsonObject ErrorJson(const Error& error, std::string_view sql) {
  JsonObject details;
  details.String("code", error.code().code()).String("message", error.message());
  if (error.position() != 0 && !sql.empty()) {
    details.Number("position", CountCharacters(sql.substr(0, error.position() - 1)) + 1);
  }
  if (!error.detail().empty()) details.String("detail", error.detail());
  if (!error.hint().empty()) details.String("hint", error.hint());
  return JsonObject().Raw("error", details.ToString());
}

void RespondJson(net::HttpExchange& exchange, const JsonObject& body, net::HttpResponseHead head) {
  head.content_type = kJsonType;
  exchange.Respond(head, std::array{Buffer::Copy(body.ToString() + "\n")});
}

void RespondError(net::HttpExchange& exchange, const Error& error, std::string_view sql,
                  net::HttpResponseHead head) {
  if (head.status == 0) head.status = HttpStatusOf(error.code());
  if (head.status == 429 || head.status == 503) head.headers.emplace_back("Retry-After", "1");
  if (head.status == 401)
    head.headers.emplace_back("WWW-Authenticate", R"(Basic realm="colonnade", charset="UTF-8")");
  RespondJson(exchange, ErrorJson(error, sql), std::move(head));
}

}  // namespace colonnade::node
