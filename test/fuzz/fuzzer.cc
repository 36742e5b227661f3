#include "test/fuzz/fuzzer.h"

#include <fmt/format.h>
#include <google/protobuf/stubs/logging.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "base/check.h"

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

namespace colonnade::fuzz {

void MutateBytes(std::string& bytes) {
  constexpr size_t kRoomToGrow = 64;
  const size_t size = bytes.size();
  bytes.resize(size + kRoomToGrow);
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
}

void CheckSame(std::string_view a, std::string_view b, const char* file, int line) {
  if (a != b) FailCheck(fmt::format("{:?} is {:?}", a, b).c_str(), file, line);
}

std::vector<std::filesystem::path> FilesIn(const std::filesystem::path& folder,
                                           std::string_view extension) {
  std::vector<std::filesystem::path> paths;
  std::error_code absent;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, absent)) {
    if (entry.is_regular_file() && entry.path().extension() == extension)
      paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

// With WRITE_SEEDS=folder in its environment, the program does just that.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  GTEST_FLAG_SET(break_on_failure, true);  // For the helpers that the suites share with us.
  google::protobuf::SetLogHandler(nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  const char* folder = std::getenv("WRITE_SEEDS");
  if (folder == nullptr) return 0;
  size_t count = 0;
  for (const std::string& seed : Seeds())
    std::ofstream(fmt::format("{}/{}", folder, ++count), std::ios::binary) << seed;
  CHECK(count > 0);
  std::exit(0);
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  std::string input(data, size);
  Random random(seed);
  Mutate(input, random);
  return input.copy(data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  Try({data, size});
  return 0;
}

}  // namespace colonnade::fuzz
