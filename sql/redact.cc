#include "sql/redact.h"

#include <algorithm>

#include "base/types/ascii.h"
#include "base/types/utf8.h"
#include "catalog/settings.h"
#include "sql/parser/lexer.h"

namespace colonnade::sql {
namespace {

constexpr std::string_view kHidden = "'***'";

bool Contains(std::string_view text, std::string_view word) {
  return !std::ranges::search(text, word, {}, ToLower).empty();
}

// Cheaper than cutting it into tokens.
bool MayHoldSecret(std::string_view text) {
  return Contains(text, "password") || Contains(text, catalog::setting::kAlertWebhook.name) ||
         ((Contains(text, "create") || Contains(text, "alter")) &&
          (Contains(text, "role") || Contains(text, "user")));
}

// Follows the statements, token by token.
class Watcher {
 public:
  bool IsSecret(const Token& token) {
    const bool after_password = previous_.is("password");
    const bool secret = token.is(Token::Kind::kString)
                            ? wary_ || after_password
                            : wary_ && after_password && !token.is("null") && !token.is(";");
    if (index_ == 1 && (previous_.is("create") || previous_.is("alter")))
      wary_ = token.is("role") || token.is("user") || token.is("group");
    if (!token.is(Token::Kind::kString) && token.text == catalog::setting::kAlertWebhook.name)
      wary_ = true;
    previous_ = token;
    ++index_;
    if (token.is(";")) *this = {};
    return secret;
  }

 private:
  Token previous_;
  size_t index_ = 0;
  bool wary_ = false;  // Even a misspelt statement may hold a secret, in any of its strings.
};

}  // namespace

std::string Redact(std::string_view text) {
  if (!MayHoldSecret(text)) return std::string(text);
  if (!IsValidUtf8(text)) return std::string(kHidden);
  Arena arena;
  Lexer lexer(text, arena);
  Watcher watcher;
  std::string shown;
  size_t copied = 0;
  size_t understood = 0;
  for (Token token; lexer.Next(token).ok(); understood = token.end) {
    if (token.is(Token::Kind::kEnd)) return shown.append(text.substr(copied));
    if (!watcher.IsSecret(token)) continue;
    shown.append(text.substr(copied, token.begin - copied)).append(kHidden);
    copied = token.end;
  }
  return shown.append(text.substr(copied, understood - copied)).append(" ").append(kHidden);
}

Error RedactSyntaxError(const Error& error, std::string_view text) {
  const size_t quotation = error.message().find(" at or near ");
  if (quotation == std::string::npos || Redact(text) == text) return error;
  return Error(error.code(), "{}", error.message().substr(0, quotation)).At(error.position());
}

}  // namespace colonnade::sql
