#include "node/cli/stderr_log.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <string>
#include <utility>

#include "net/runtime/thread.h"
#include "node/api/responses.h"

namespace colonnade::node {
namespace {

constexpr size_t kQueueBytes = size_t{1} << 20;
constexpr std::chrono::milliseconds kFlushPatience{500};

LogFormat log_format = LogFormat::kText;

// "2025-01-31T12:00:00.123Z INFO  message", on one line whatever the message quotes.
std::string FormatLine(LogLevel level, std::string_view message) {
  constexpr std::string_view kLevels[] = {"DEBUG", "INFO", "WARN", "ERROR"};
  timespec now{};
  std::timespec_get(&now, TIME_UTC);
  std::tm utc{};
  gmtime_r(&now.tv_sec, &utc);
  char seconds[32];
  std::strftime(seconds, sizeof seconds, "%FT%T", &utc);
  const std::string time = fmt::format("{}.{:03}Z", seconds, now.tv_nsec / 1'000'000);
  const std::string_view name = kLevels[static_cast<size_t>(level)];
  if (log_format == LogFormat::kJson)
    return JsonObject()
               .String("time", time)
               .String("level", name)
               .String("message", message)
               .ToString() +
           "\n";
  std::string line = fmt::format("{} {:<5} {}", time, name, message);
  for (char& c : line) c = static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  return line + "\n";
}

void WriteAll(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable = {.fd = STDERR_FILENO, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

class StderrLog {
 public:
  void Add(const std::string& line) {
    const std::lock_guard lock(mutex_);
    if (queued_.size() >= kQueueBytes) {
      ++dropped_;
      return;
    }
    queued_ += line;
    changed_.notify_all();
  }

  void Flush() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kFlushPatience, [this] { return queued_.empty() && !writing_; });
  }

 private:
  void WriteForever() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [this] { return !queued_.empty(); });
      std::string text = std::exchange(queued_, {});
      if (const size_t dropped = std::exchange(dropped_, 0)) {
        text += FormatLine(LogLevel::kWarning,
                           fmt::format("standard error stalled; {} lines were dropped", dropped));
      }
      writing_ = true;
      lock.unlock();
      WriteAll(text);
      lock.lock();
      writing_ = false;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string queued_;
  size_t dropped_ = 0;
  bool writing_ = false;
  net::Thread writer_{"stderr", [this] { WriteForever(); }};
};

// Never destroyed: its thread may be stuck in a write, and must not hold up the exit.
StderrLog* stderr_log = nullptr;

}  // namespace

void StartStderrLog(LogLevel least_level, LogFormat format) {
  log_format = format;
  stderr_log = new StderrLog;
  SetLogSink(
      [](LogLevel level, std::string_view message) { stderr_log->Add(FormatLine(level, message)); },
      least_level);
}

void FlushStderrLog() {
  if (stderr_log != nullptr) stderr_log->Flush();
}

}  // namespace colonnade::node
