#include "base/runtime/mapping_watch.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <set>

#include "base/check.h"

namespace colonnade {
namespace {

struct Watches {
  // The handler may take it, since no mapped byte is touched while it is held.
  std::mutex mutex;
  std::set<const MappingWatch*> all;
  struct sigaction earlier_action{};
};

// Never destroyed, as other threads may outlive the statics.
Watches& TheWatches() {
  static auto* const watches = new Watches;
  return *watches;
}

}  // namespace

MappingWatch::MappingWatch(std::string_view bytes, std::string_view path)
    : bytes_(bytes),
      last_words_(fmt::format(
          "colonnade: could not read or write \"{}\": its disk has failed or is full, or the file "
          "was cut short. If this recurs, replace the node's data directory and let it rejoin.\n",
          path)) {
  static std::once_flag installed;
  std::call_once(installed, Install);
  const std::lock_guard lock(TheWatches().mutex);
  TheWatches().all.insert(this);
}

MappingWatch::~MappingWatch() {
  const std::lock_guard lock(TheWatches().mutex);
  TheWatches().all.erase(this);
}

void MappingWatch::Install() {
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int number, siginfo_t* fault, void*) {
    Watches& watches = TheWatches();
    if (fault->si_code == BUS_ADRERR) {
      const std::lock_guard lock(watches.mutex);
      for (const MappingWatch* watch : watches.all) {
        const uintptr_t offset = reinterpret_cast<uintptr_t>(fault->si_addr) -
                                 reinterpret_cast<uintptr_t>(watch->bytes_.data());
        if (offset >= watch->bytes_.size()) continue;
        (void)write(STDERR_FILENO, watch->last_words_.data(), watch->last_words_.size());
        _exit(EXIT_FAILURE);
      }
    }
    sigaction(number, &watches.earlier_action, nullptr);
    (void)raise(number);
  };
  CHECK(sigaction(SIGBUS, &action, &TheWatches().earlier_action) == 0);
}

}  // namespace colonnade
