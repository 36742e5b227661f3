#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace colonnade::test {

std::string ReadFile(const std::filesystem::path& path);
// The lines of a file in runs that blank lines separate, each with the number of its first line.
struct Paragraph {
  size_t line = 0;
  std::vector<std::string> lines;
};
std::vector<Paragraph> ReadParagraphs(const std::filesystem::path& path);

}  // namespace colonnade::test
