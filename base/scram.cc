#include "base/scram.h"

#include <fmt/core.h>
#include <stringprep.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "base/crypto.h"
#include "base/types/utf8.h"

namespace colonnade {
namespace {

constexpr std::string_view kPrefix = "SCRAM-SHA-256$";

// SASLprep (RFC 4013). Like PostgreSQL's clients, it takes a password that does not fit as it is.
std::string Normalize(std::string password) {
  char* prepared = nullptr;
  if (IsValidUtf8(password) && password.find('\0') == std::string::npos &&
      stringprep_profile(password.c_str(), &prepared, "SASLprep", STRINGPREP_NO_UNASSIGNED) ==
          STRINGPREP_OK) {
    if (*prepared != '\0') password = prepared;
    std::free(prepared);
  }
  return password;
}

ScramVerifier Derive(std::string_view password, const std::string& salt, uint32_t iterations) {
  const std::string salted = StretchKey(Normalize(std::string(password)), salt, iterations);
  return {iterations, salt, Sha256(HmacSha256(salted, "Client Key")),
          HmacSha256(salted, "Server Key")};
}

std::string_view TakeUntil(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

}  // namespace

ScramVerifier ScramVerifier::Of(std::string_view password) {
  return Derive(password, UnguessableBytes(kSaltBytes), kIterations);
}

bool ScramVerifier::Matches(std::string_view password) const {
  return SameSecret(Derive(password, salt, iterations).stored_key, stored_key);
}

std::optional<ScramVerifier> ScramVerifier::Parse(std::string_view text) {
  if (!text.starts_with(kPrefix)) return std::nullopt;
  text.remove_prefix(kPrefix.size());
  const std::string_view count = TakeUntil(text, ':');
  ScramVerifier verifier{.iterations = 0,
                         .salt = FromBase64(TakeUntil(text, '$')).value_or(""),
                         .stored_key = FromBase64(TakeUntil(text, ':')).value_or(""),
                         .server_key = FromBase64(text).value_or("")};
  const char* end = count.data() + count.size();
  if (std::from_chars(count.data(), end, verifier.iterations).ptr != end ||
      verifier.iterations < 1 || verifier.iterations > kMostIterations || verifier.salt.empty() ||
      verifier.stored_key.size() != kDigestBytes || verifier.server_key.size() != kDigestBytes) {
    return std::nullopt;
  }
  return verifier;
}

std::string ScramVerifier::ToString() const {
  return fmt::format("{}{}:{}${}:{}", kPrefix, iterations, ToBase64(salt), ToBase64(stored_key),
                     ToBase64(server_key));
}

}  // namespace colonnade
