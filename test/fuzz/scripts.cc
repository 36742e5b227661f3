#include "test/fuzz/scripts.h"

#include <algorithm>
#include <cctype>

#include "test/fuzz/fuzzer.h"
#include "test/support/files.h"

namespace colonnade::fuzz {
namespace {

std::vector<std::string> ReadScript(const std::filesystem::path& path) {
  std::vector<std::string> records;
  for (const test::Paragraph& paragraph : test::ReadParagraphs(path)) {
    std::string sql;
    for (const std::string& line : paragraph.lines) {
      if (line == "----") break;
      if (!line.starts_with('#')) sql += line + '\n';
    }
    if (!sql.empty()) records.push_back(sql);
  }
  return records;
}

size_t TokenBytes(std::string_view sql) {
  if (sql[0] == '\'') return std::min(sql.find('\'', 1), sql.size() - 1) + 1;
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) || c == '_' || c > 127; };
  const size_t word = std::ranges::find_if_not(sql, is_in_word) - sql.begin();
  const size_t symbols = std::min(sql.find_first_not_of("+-*/%^<>=!~@#&|?:"), sql.size());
  return std::max({word, symbols, size_t{1}});
}

}  // namespace

const std::vector<std::vector<std::string>>& Scripts() {
  static const auto kScripts = [] {
    std::vector<std::vector<std::string>> scripts;
    for (const auto& path : FilesIn("test/sql/scripts", ".test"))
      scripts.push_back(ReadScript(path));
    return scripts;
  }();
  return kScripts;
}

std::vector<std::string_view> RoughTokens(std::string_view sql) {
  std::vector<std::string_view> tokens;
  for (; !sql.empty(); sql.remove_prefix(tokens.back().size()))
    tokens.push_back(sql.substr(0, TokenBytes(sql)));
  return tokens;
}

}  // namespace colonnade::fuzz
