#pragma once

#include <string>
#include <string_view>

#include "test/support/tcp_client.h"

namespace colonnade::test {

// The part of a JSON body at a pointer such as "/error/code": a string's content, or else its JSON.
// "<absent>" or "<invalid JSON>" if there is none.
std::string At(const HttpReply& reply, std::string_view pointer);

// "200", or the status and the SQLSTATE: "400 42P01".
std::string Outcome(const HttpReply& reply);

}  // namespace colonnade::test
