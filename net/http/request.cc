#include "net/http/request.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/types/ascii.h"

namespace colonnade::net {

std::optional<std::string_view> HttpRequest::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::string_view HttpRequest::path() const {
  std::string_view path = std::string_view(target).substr(0, target.find('?'));
  // A request may name its target in full, as it would to a proxy.
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (!EqualsIgnoringCase(path.substr(0, scheme.size()), scheme)) continue;
    const size_t slash = path.find('/', scheme.size());
    return slash == std::string_view::npos ? "/" : path.substr(slash);
  }
  return path;
}

std::string_view HttpRequest::query() const {
  const size_t mark = target.find('?');
  return mark == std::string::npos ? "" : std::string_view(target).substr(mark + 1);
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool plain = c < 0x80 && (std::isalnum(c) || c == '-' || c == '_' || c == '.');
    encoded += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

Result<std::string> PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i]);
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      const char* end = digits.data() + digits.size();
      if (digits.size() != 2 || std::from_chars(digits.data(), end, byte, 16).ptr != end) {
        return Error(sqlstate::kProtocolViolation, "the URL has a % without two hexadecimal digits")
            .WithHint("Write a percent sign as %25.");
      }
      i += 2;
    }
    decoded.push_back(static_cast<char>(byte));
  }
  return decoded;
}

Result<NameValues> ParseQueryString(std::string_view query) {
  NameValues pairs;
  while (!query.empty()) {
    std::string pair(query.substr(0, query.find('&')));
    query.remove_prefix(std::min(pair.size() + 1, query.size()));
    if (pair.empty()) continue;
    std::ranges::replace(pair, '+', ' ');
    const size_t equals = std::min(pair.find('='), pair.size());
    std::string name = TRY(PercentDecode(pair.substr(0, equals)));
    pair.erase(0, equals + 1);
    pairs.emplace_back(std::move(name), TRY(PercentDecode(pair)));
  }
  return pairs;
}

}  // namespace colonnade::net
