#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/runtime/clock.h"

namespace colonnade::node {

// Spaces out the answers to a host's logins after it has failed: a few times under one name, or
// often under any. A right password waits like a wrong one, or the wait itself would tell them
// apart; and answers queue, so that many connections guess no faster than one.
class LoginThrottle {
 public:
  static constexpr uint32_t kFreeFailuresOfUser = 3;
  static constexpr uint32_t kFreeFailuresOfHost = 30;
  static constexpr Duration kLongestPause = 2s;
  static constexpr Duration kLongestWait = 10s;
  static constexpr Duration kMemory = 10min;

  // When the next attempt could be answered. Empty if that is too far off.
  std::optional<Instant> NextTurn(std::string_view host, std::string_view user, Instant now) const;
  // Takes that turn.
  void Record(std::string_view host, std::string_view user, Instant turn, bool succeeded);

 private:
  struct History {
    void Fail(Instant turn, uint32_t free_failures);

    uint32_t failures = 0;
    Instant next_turn{};
  };

  void MakeRoom(Instant now);

  // By host, and by host and user. One of the latter without failures has just logged in, and is
  // not held up by what its host does under other names.
  std::map<std::string, History, std::less<>> histories_;
};

}  // namespace colonnade::node
