#include "test/support/files.h"

#include <fstream>
#include <sstream>

#include "base/check.h"

namespace colonnade::test {

std::string ReadFile(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  CHECK(file.is_open());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

std::vector<Paragraph> ReadParagraphs(const std::filesystem::path& path) {
  std::istringstream text(ReadFile(path));
  std::vector<Paragraph> paragraphs;
  size_t number = 0;
  bool is_open = false;
  for (std::string line; std::getline(text, line); is_open = !line.empty()) {
    ++number;
    if (line.ends_with('\r')) line.pop_back();
    if (line.empty()) continue;
    if (!is_open) paragraphs.push_back({number});
    paragraphs.back().lines.push_back(line);
  }
  return paragraphs;
}

}  // namespace colonnade::test
