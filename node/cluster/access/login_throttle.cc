#include "node/cluster/access/login_throttle.h"

#include <algorithm>

namespace colonnade::node {
namespace {

constexpr Duration kFirstPause = 125ms;
constexpr size_t kMostHistories = 50'000;
constexpr size_t kNameBytes = 64;

std::string KeyOf(std::string_view host, std::string_view user) {
  return std::string(host).append(" ").append(user.substr(0, kNameBytes));
}

}  // namespace

void LoginThrottle::History::Fail(Instant turn, uint32_t free_failures) {
  if (turn > next_turn + kMemory) failures = 0;
  next_turn = std::max(next_turn, turn);
  if (++failures < free_failures) return;
  const int doublings = static_cast<int>(std::min(failures - free_failures, 10U));
  next_turn += std::min(kFirstPause * (1 << doublings), kLongestPause);
}

std::optional<Instant> LoginThrottle::NextTurn(std::string_view host, std::string_view user,
                                               Instant now) const {
  Instant turn = now;
  if (const auto own = histories_.find(KeyOf(host, user)); own != histories_.end()) {
    if (own->second.failures == 0) return now;
    turn = std::max(turn, own->second.next_turn);
  }
  if (const auto all = histories_.find(host); all != histories_.end())
    turn = std::max(turn, all->second.next_turn);
  if (turn > now + kLongestWait) return std::nullopt;
  return turn;
}

void LoginThrottle::Record(std::string_view host, std::string_view user, Instant turn,
                           bool succeeded) {
  MakeRoom(turn);
  History& own = histories_[KeyOf(host, user)];
  if (succeeded) {
    own = {.next_turn = turn};
    return;
  }
  own.Fail(turn, kFreeFailuresOfUser);
  histories_[std::string(host)].Fail(turn, kFreeFailuresOfHost);
}

// Forgets the oldest until a good part is free, so that this seldom runs.
void LoginThrottle::MakeRoom(Instant now) {
  if (histories_.size() < kMostHistories) return;
  for (Duration age = kMemory; histories_.size() > kMostHistories / 2; age /= 2) {
    std::erase_if(histories_, [&](const auto& entry) {
      return age == 0ns || entry.second.next_turn + age < now;
    });
  }
}

}  // namespace colonnade::node
