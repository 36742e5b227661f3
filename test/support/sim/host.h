#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task.h"
#include "base/runtime/runtime.h"
#include "test/support/sim/disk.h"

namespace colonnade::sim {

class World;

enum class Crash : uint8_t {
  kKill,      // The page cache survives, and peers see their connections break.
  kPowerCut,  // Unsynced bytes may be lost, and peers hear nothing.
};

// One machine with at most one process on it. It is that process's clock, executor and network.
class Host final : public Clock, public Executor, public Network {
 public:
  Host(World& world, std::string address);

  const std::string& address() const { return address_; }
  void SetAddress(std::string address) { address_ = std::move(address); }
  SimDisk& disk() { return disk_; }
  Runtime runtime() { return {*this, *this, disk_, *this, random_}; }

  // The process: objects and tasks that are destroyed when it ends, the tasks first.
  template <typename T>
  T& Own(std::unique_ptr<T> object) {
    T& owned = *object;
    objects_.push_back(std::shared_ptr<T>(std::move(object)));
    return owned;
  }
  void Spawn(Task<> task);

  // Ends the process, dropping its timers and jobs, and leaves the host ready for the next. Not
  // from within that process.
  void End(Crash crash);
  // The same, in the middle of whichever job makes the disk operation after that many.
  void EndAtDiskOperation(uint64_t operations, Crash crash);
  // How many processes have ended here.
  uint64_t incarnation() const { return incarnation_; }

  // Like SIGSTOP, with SIGCONT after this long.
  void Pause(Duration duration);
  // No job of the log and disk pools runs for this long, as when syncs hang.
  void StallDisk(Duration duration);
  void JumpWallClock(Duration step) { wall_skew_ += step; }
  void SetComputeThreads(size_t threads) { compute_threads_ = threads; }

  Instant Now() const override;
  int64_t WallMicros() const override;
  TimerId Schedule(Instant when, Job job) override;
  void Cancel(TimerId timer) override;

  void Post(Job job) override;
  void Submit(Pool pool, Job job) override;
  size_t compute_threads() const override { return compute_threads_; }

  void SetReceiver(Receiver* receiver) override { receiver_ = receiver; }
  bool Send(const std::string& address, Lane lane, Packet packet) override;

 private:
  friend class World;
  friend class SimNetwork;

  World& world_;
  std::string address_;
  Random random_;
  SimDisk disk_;
  Receiver* receiver_ = nullptr;
  size_t compute_threads_ = 2;
  Duration boot_time_;
  Duration wall_skew_{};
  Duration last_post_{};
  Duration paused_until_{};
  Duration disk_stalled_until_{};
  Crash crash_when_halted_ = Crash::kKill;
  uint64_t incarnation_ = 0;
  std::vector<std::shared_ptr<void>> objects_;
  std::optional<TaskScope> tasks_;
};

}  // namespace colonnade::sim
