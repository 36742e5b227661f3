#include "node/postgres/portals.h"

#include <algorithm>

namespace colonnade::node::postgres {
namespace {

bool IsRunning(const Portal& portal) {
  return portal.execution != nullptr && !portal.execution->outcome();
}

}  // namespace

Task<> Stop(Portal& portal) {
  if (!IsRunning(portal)) co_return;
  portal.execution->Cancel(Error(sqlstate::kQueryCanceled, "the portal was closed"));
  co_await portal.execution->WaitFor(Execution::Stage::kEnded);
}

Result<std::shared_ptr<Portal>> Portals::Get(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found != entries_.end()) return found->second.portal;
  return Error(sqlstate::kInvalidCursorName, "cursor \"{}\" does not exist", name);
}

Status Portals::Add(std::string_view name, std::shared_ptr<Portal> portal) {
  if (entries_.size() >= kMaxPortals) {
    return Error(sqlstate::kLimitExceeded, "a session may have at most {} cursors", kMaxPortals);
  }
  if (entries_.emplace(name, Entry{std::move(portal), next_serial_++}).second) return Ok();
  return Error(sqlstate::kDuplicateCursor, "cursor \"{}\" already exists", name);
}

Task<> Portals::Close(std::string_view name) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) co_return;
  co_await Stop(*found->second.portal);
  entries_.erase(found);
}

bool Portals::any_running() const {
  return std::ranges::any_of(entries_,
                             [](const auto& entry) { return IsRunning(*entry.second.portal); });
}

Task<> Portals::CloseFrom(uint64_t serial, bool also_held) {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    if (entry->second.serial < serial || (entry->second.portal->held && !also_held)) {
      ++entry;
      continue;
    }
    co_await Stop(*entry->second.portal);
    entry = entries_.erase(entry);
  }
}

Task<> Portals::Expect(const sql::Command& command, bool transaction_failed) {
  using enum sql::Command::Kind;
  if (command.kind == kSavepoint && !transaction_failed)
    savepoints_.emplace_back(command.name, next_serial_);
  if (command.kind == kCommit && !transaction_failed) co_return co_await BeforeCommit();
  if (command.kind == kCommit || command.kind == kRollback) co_return co_await RollBack();
  const auto named =
      std::find_if(savepoints_.rbegin(), savepoints_.rend(),
                   [&](const auto& savepoint) { return savepoint.first == command.name; });
  if (named == savepoints_.rend()) co_return;
  if (command.kind == kRollbackTo) {
    savepoints_.erase(named.base(), savepoints_.end());
    co_await CloseFrom(savepoints_.back().second, true);
  } else if (command.kind == kRelease && !transaction_failed) {
    savepoints_.erase(named.base() - 1, savepoints_.end());
  }
}

void Portals::AfterCommit() {
  first_serial_ = next_serial_;
  savepoints_.clear();
}

Task<> Portals::RollBack() {
  savepoints_.clear();
  co_await CloseFrom(first_serial_, true);
}

}  // namespace colonnade::node::postgres
