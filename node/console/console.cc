#include "node/console/console.h"

#include <array>
#include <string_view>

// In assets.S.
extern "C" const char console_page[], console_page_end[];
extern "C" const char console_script[], console_script_end[];
extern "C" const char console_style[], console_style_end[];

namespace colonnade::node {

void ServeConsole(net::HttpExchange& exchange) {
  // Nothing inline runs, nothing comes from elsewhere, and no string can become markup.
  constexpr const char* kPolicy =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
      "require-trusted-types-for 'script'";
  const auto send = [&](std::string_view type, std::string_view bytes) {
    exchange.Respond({.content_type = type,
                      .headers = {{"Content-Security-Policy", kPolicy},
                                  {"Referrer-Policy", "same-origin"},
                                  {"Cache-Control", "no-cache"}}},
                     std::array{Buffer::Copy(bytes)});
  };
  const std::string_view path = exchange.request().path();
  if (path.ends_with(".js")) {
    send("text/javascript; charset=utf-8", {console_script, console_script_end});
  } else if (path.ends_with(".css")) {
    send("text/css; charset=utf-8", {console_style, console_style_end});
  } else {
    send("text/html; charset=utf-8", {console_page, console_page_end});
  }
}

}  // namespace colonnade::node
