#include "test/support/sim/host.h"

#include <algorithm>

#include "test/support/sim/world.h"

namespace colonnade::sim {
namespace {

using Thread = EventQueue::Thread;

constexpr int64_t kWallMicrosAtStart = 1'767'225'600'000'000;  // 2026-01-01 00:00 UTC.

}  // namespace

Host::Host(World& world, std::string address)
    : world_(world),
      address_(std::move(address)),
      random_(world.random().Next()),
      disk_(world.random().Next()),
      boot_time_(world.Between(1s, 1000h)) {}

void Host::Spawn(Task<> task) {
  if (!tasks_) tasks_.emplace();
  const World::Running running(world_, this);
  tasks_->Spawn(std::move(task));
}

void Host::End(Crash crash) {
  const World::Running running(world_, this);
  disk_.HaltAfter(0);  // Destructors do not run in a real crash, so they must have no effect.
  (void)disk_.SyncDirectory(".");
  world_.events_.CancelAllOf(this);
  tasks_.reset();
  while (!objects_.empty()) objects_.pop_back();
  world_.events_.CancelAllOf(this);
  receiver_ = nullptr;
  paused_until_ = disk_stalled_until_ = {};
  ++incarnation_;
  if (crash == Crash::kPowerCut) {
    disk_.CutPower();
  } else {
    disk_.EndProcess();
    world_.network().BreakConnectionsTo(*this);
  }
}

void Host::EndAtDiskOperation(uint64_t operations, Crash crash) {
  disk_.HaltAfter(operations);
  crash_when_halted_ = crash;
}

void Host::Pause(Duration duration) { paused_until_ = world_.now() + duration; }

void Host::StallDisk(Duration duration) { disk_stalled_until_ = world_.now() + duration; }

Instant Host::Now() const { return Instant(boot_time_ + world_.now()); }

int64_t Host::WallMicros() const { return kWallMicrosAtStart + (world_.now() + wall_skew_) / 1us; }

Clock::TimerId Host::Schedule(Instant when, Job job) {
  const Duration due = std::max(when, Now()).time_since_epoch() - boot_time_;
  return world_.events_.Add(due, {this, Thread::kLoop, std::move(job)});
}

void Host::Cancel(TimerId timer) { world_.events_.Cancel(timer); }

void Host::Post(Job job) {
  // The loop takes a while to wake for a pool thread, and other things happen meanwhile.
  const Duration delay = world_.thread_ == Thread::kLoop ? 0us : world_.Between(1us, 50us);
  last_post_ = std::max(last_post_, world_.now() + delay);
  world_.events_.Add(last_post_, {this, Thread::kLoop, std::move(job)});
}

void Host::Submit(Pool pool, Job job) {
  const JobDelays& delays = world_.job_delays();
  const bool computes = pool == Pool::kCompute;
  Duration longest = computes ? delays.compute : delays.disk;
  if (world_.random().Chance(delays.straggler_chance)) longest = delays.straggler;
  world_.events_.Add(world_.now() + world_.Between(1us, longest),
                     {this, computes ? Thread::kCompute : Thread::kDisk, std::move(job)});
}

bool Host::Send(const std::string& address, Lane lane, Packet packet) {
  CHECK(packet.header.size() + packet.payload.size() <= Packet::kMaxBytes);
  return disk_.halted() || world_.network().Send(*this, address, lane, std::move(packet));
}

}  // namespace colonnade::sim
