#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// OpenSSL's primitives, on strings of bytes. Safe from any thread.
namespace colonnade {

inline constexpr size_t kDigestBytes = 32;

std::string Sha256(std::string_view bytes);
std::string HmacSha256(std::string_view key, std::string_view bytes);
// PBKDF2 with HMAC-SHA-256. A thousand iterations take about half a millisecond.
std::string StretchKey(std::string_view secret, std::string_view salt, uint32_t iterations);
// Takes a time that says nothing about where they differ.
bool SameSecret(std::string_view a, std::string_view b);

// From the operating system and not from the runtime's seeded generator, which can be predicted.
// So that a simulation repeats, no decision may depend on the value.
std::string UnguessableBytes(size_t size);

std::string ToHex(std::string_view bytes);
std::string ToBase64(std::string_view bytes);  // On one line.
std::optional<std::string> FromBase64(std::string_view text);

}  // namespace colonnade
