#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"
#include "node/cluster/control/peers.h"
#include "node/release.h"

namespace colonnade::node::control {

// The newest that this release understands.
inline constexpr uint32_t kPacketFormat = 1;
inline constexpr uint32_t kDirectoryFormat = 1;

// How a node is told that it has no place in the cluster, now or later.
inline constexpr SqlState kShutOut = sqlstate::kInvalidAuthorization;

template <typename Id>
std::string Hex(Id id) {
  return fmt::format("{:016x}", Raw(id));
}

// For the log.
inline std::string WithItsHint(const Error& error) {
  return error.hint().empty() ? error.message() : error.message() + "; " + error.hint();
}

template <typename Proto>
Result<Proto> Parse(std::string_view bytes) {
  Proto proto;
  if (proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return proto;
  return Error(sqlstate::kDataCorrupted, "malformed {}", proto.GetTypeName());
}

template <typename Proto>
Result<Proto> ParseAnswer(const Result<Message>& answer) {
  if (!answer.ok()) return answer.error();
  return Parse<Proto>(answer->body);
}

template <typename Proto>
Message Pack(const Proto& proto) {
  return {proto.SerializeAsString()};
}

}  // namespace colonnade::node::control
