#include "base/log.h"

namespace colonnade {
namespace {

LogSink log_sink = nullptr;
LogLevel least_logged = LogLevel::kInfo;

}  // namespace

void SetLogSink(LogSink sink, LogLevel least_level) {
  log_sink = sink;
  least_logged = least_level;
}

void LogFormatted(LogLevel level, fmt::string_view format, fmt::format_args args) {
  if (log_sink != nullptr && level >= least_logged) log_sink(level, fmt::vformat(format, args));
}

}  // namespace colonnade
