#include "base/small_file.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

namespace colonnade {

Result<std::string> ReadSmallFile(const std::string& path) {
  constexpr size_t kLargestFile = size_t{4} << 20;
  const auto failure = [&](std::string_view reason) {
    return Error(sqlstate::kInvalidParameterValue, "cannot read {}: {}", path, reason);
  };
  const std::unique_ptr<FILE, decltype(&std::fclose)> file(std::fopen(path.c_str(), "re"),
                                                           std::fclose);
  if (file == nullptr) return failure(std::strerror(errno));
  std::string text;
  char piece[4096];
  while (const size_t size = std::fread(piece, 1, sizeof piece, file.get())) {
    if (text.append(piece, size).size() > kLargestFile) return failure("it is too large");
  }
  if (std::ferror(file.get()) != 0) return failure(std::strerror(errno));
  if (text.empty()) return failure("it is empty");
  return text;
}

}  // namespace colonnade
