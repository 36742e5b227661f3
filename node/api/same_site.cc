#include "node/api/same_site.h"

#include <algorithm>

#include "net/socket/address.h"

namespace colonnade::node {
namespace {

bool IsOwnHost(std::string_view host, std::span<const std::string> own_names) {
  const Result<net::Address> address = net::Address::Parse(host);
  return address.ok() && (address->host == "localhost" || net::NumericEndpoint(*address).ok() ||
                          std::ranges::find(own_names, address->host) != own_names.end());
}

bool IsOriginOf(std::string_view origin, std::string_view host) {
  const bool tls = origin.starts_with("https://");
  if (!tls && !origin.starts_with("http://")) return false;
  const uint16_t usual_port = tls ? 443 : 80;
  const Result<net::Address> from =
      net::Address::Parse(origin.substr(origin.find("//") + 2), usual_port);
  const Result<net::Address> to = net::Address::Parse(host, usual_port);
  return from.ok() && to.ok() && *from == *to;
}

}  // namespace

Status CheckHost(const net::HttpRequest& request, std::span<const std::string> own_names) {
  const std::optional<std::string_view> host = request.header("host");
  if (host && !IsOwnHost(*host, own_names)) {
    return Error(sqlstate::kInsufficientPrivilege, "\"{}\" is not a name of this node", *host)
        .WithHint("Use its IP address, or start it with --allow-host NAME.");
  }
  return Ok();
}

Status CheckOrigin(const net::HttpRequest& request) {
  const std::optional<std::string_view> host = request.header("host");
  const std::optional<std::string_view> origin = request.header("origin");
  if (origin && !IsOriginOf(*origin, host.value_or(""))) {
    return Error(sqlstate::kInsufficientPrivilege, "requests from pages of \"{}\" are refused",
                 *origin);
  }
  // A page's images and scripts are fetched without an Origin. A link that is followed is harmless.
  const std::string_view site = request.header("sec-fetch-site").value_or("none");
  if (site != "none" && site != "same-origin" && request.header("sec-fetch-dest") != "document")
    return Error(sqlstate::kInsufficientPrivilege, "requests from other sites' pages are refused");
  return Ok();
}

}  // namespace colonnade::node
