#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/check.h"

namespace colonnade::test {

// A new directory that is deleted, with all that it holds, when this goes away.
class ScratchDirectory {
 public:
  ScratchDirectory() { CHECK(mkdtemp(path_.data()) != nullptr); }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = testing::TempDir() + "colonnade-XXXXXX";
};

}  // namespace colonnade::test
