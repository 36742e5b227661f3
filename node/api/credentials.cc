#include "node/api/credentials.h"

#include <optional>
#include <string>
#include <string_view>

#include "base/crypto.h"
#include "base/types/ascii.h"

namespace colonnade::node {
namespace {

Error NotSignedIn(std::string_view why) {
  return Error(sqlstate::kInvalidAuthorization, "{}", why)
      .WithHint("Send a user and password (curl -u USER), or a bearer token.");
}

}  // namespace

Task<Result<Caller>> Identify(const net::HttpExchange& exchange, Authenticator& authenticator) {
  const std::optional<std::string_view> header = exchange.request().header("authorization");
  if (!header) {
    if (const auto trusted = authenticator.Trust(catalog::kFirstAdministratorName))
      co_return Caller{*trusted};
    co_return NotSignedIn("this node needs a password");
  }
  const std::string_view scheme = header->substr(0, header->find(' '));
  const std::string_view value = TrimSpace(header->substr(scheme.size()));
  if (EqualsIgnoringCase(scheme, "bearer"))
    co_return Caller{CO_TRY(co_await authenticator.CheckToken(std::string(value))), true};

  const std::string pair = FromBase64(value).value_or("");
  const size_t colon = pair.find(':');
  if (!EqualsIgnoringCase(scheme, "basic") || colon == std::string::npos)
    co_return NotSignedIn("the Authorization header is neither Basic nor Bearer");
  const std::string user = pair.substr(0, colon);
  if (const auto trusted = authenticator.Trust(user)) co_return Caller{*trusted};
  co_return Caller{CO_TRY(co_await authenticator.CheckPassword(user, pair.substr(colon + 1),
                                                               exchange.stream().remote_host())),
                   true};
}

}  // namespace colonnade::node
