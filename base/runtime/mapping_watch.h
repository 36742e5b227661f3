#pragma once

#include <string>
#include <string_view>

namespace colonnade {

// Where a read or a write would return an error, a mapped page raises SIGBUS, and the access can be
// neither failed nor skipped. While this lives, such a fault in `bytes` ends the process with exit
// code 1 and a line on standard error that names the file. Safe from any thread.
class MappingWatch {
 public:
  MappingWatch(std::string_view bytes, std::string_view path);
  MappingWatch(const MappingWatch&) = delete;
  MappingWatch& operator=(const MappingWatch&) = delete;
  ~MappingWatch();

 private:
  static void Install();

  const std::string_view bytes_;
  const std::string last_words_;  // Made ahead, as a signal handler must not allocate.
};

}  // namespace colonnade
