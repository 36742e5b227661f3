#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string_view>

namespace colonnade {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarning, kError };

// Receives each message, on the thread that logged it. It must not block.
using LogSink = void (*)(LogLevel level, std::string_view message);

// Until this is called, messages are dropped. Call it before starting threads.
void SetLogSink(LogSink sink, LogLevel least_level);

void LogFormatted(LogLevel level, fmt::string_view format, fmt::format_args args);

template <typename... Args>
void LogDebug(fmt::format_string<Args...> format, Args&&... args) {
  LogFormatted(LogLevel::kDebug, format, fmt::make_format_args(args...));
}
template <typename... Args>
void LogInfo(fmt::format_string<Args...> format, Args&&... args) {
  LogFormatted(LogLevel::kInfo, format, fmt::make_format_args(args...));
}
template <typename... Args>
void LogWarning(fmt::format_string<Args...> format, Args&&... args) {
  LogFormatted(LogLevel::kWarning, format, fmt::make_format_args(args...));
}
template <typename... Args>
void LogError(fmt::format_string<Args...> format, Args&&... args) {
  LogFormatted(LogLevel::kError, format, fmt::make_format_args(args...));
}

}  // namespace colonnade
