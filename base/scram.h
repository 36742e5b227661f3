#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace colonnade {

inline constexpr size_t kMaxPasswordBytes = 1024;

// What is kept of a password (RFC 5802 and 7677): enough to check it, not enough to log in with.
struct ScramVerifier {
  static constexpr uint32_t kIterations = 4096;
  static constexpr uint32_t kMostIterations = 1'000'000;
  static constexpr size_t kSaltBytes = 16;

  // This and Matches take milliseconds: not for the event loop.
  static ScramVerifier Of(std::string_view password);
  bool Matches(std::string_view password) const;

  // PostgreSQL's form, "SCRAM-SHA-256$iterations:salt$stored_key:server_key".
  static std::optional<ScramVerifier> Parse(std::string_view text);
  std::string ToString() const;

  uint32_t iterations = kIterations;
  std::string salt;
  std::string stored_key;
  std::string server_key;
};

}  // namespace colonnade
