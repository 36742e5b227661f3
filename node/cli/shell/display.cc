#include "node/cli/shell/display.h"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <vector>

#include "base/types/utf8.h"
#include "node/cli/client/cluster_client.h"

namespace colonnade::node {
namespace {

constexpr size_t kErrorContextCharacters = 60;

size_t DisplayWidth(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  size_t width = 0;
  for (; !text.empty(); text.remove_prefix(PrefixBytes(text, 1))) {
    const int columns = wcwidth(static_cast<wchar_t>(FirstCodePoint(text)));
    width += columns < 0 ? 1 : columns;
  }
  uselocale(previous);
  return width;
}

// Control characters would break the layout, and a terminal would obey them.
std::string Printable(std::string_view text) {
  std::string shown;
  for (; !text.empty(); text.remove_prefix(PrefixBytes(text, 1))) {
    const uint32_t c = FirstCodePoint(text);
    if (c == '\n' || c == '\t') {
      shown += c == '\n' ? "\\n" : "\\t";
    } else if (c < 0x20 || (c >= 0x7F && c < 0xA0)) {
      shown += fmt::format("\\x{:02X}", c);
    } else {
      shown += text.substr(0, PrefixBytes(text, 1));
    }
  }
  return shown;
}

bool IsNumber(std::string_view type) {
  constexpr std::string_view kNumbers[] = {"smallint", "integer", "bigint",
                                           "numeric",  "real",    "double precision"};
  return std::ranges::count(kNumbers, type) > 0;
}

struct Column {
  void Add(std::string_view text) {
    cells.push_back(Printable(text));
    width = std::max(width, DisplayWidth(cells.back()));
  }

  bool right_aligned = false;
  size_t width = 0;
  std::vector<std::string> cells;  // The name comes first.
};

std::string FormatRow(const std::vector<Column>& columns, size_t row) {
  std::string line;
  for (const Column& column : columns) {
    const std::string& cell = column.cells[row];
    const std::string padding(column.width - DisplayWidth(cell), ' ');
    line += (line.empty() ? " " : " | ") + (column.right_aligned ? padding + cell : cell + padding);
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line + "\n";
}

}  // namespace

std::string FormatTable(const JsonView& answer) {
  std::vector<Column> columns;
  for (const JsonView::Member& column : MemberOf(answer, "columns").Members()) {
    columns.push_back({.right_aligned = IsNumber(MemberOf(column.value, "type").Unquoted())});
    columns.back().Add(MemberOf(column.value, "name").Unquoted());
  }
  const std::string count = MemberOf(answer, "row_count").Unquoted();
  const std::string counted = count + (count == "1" ? " row" : " rows");
  if (columns.empty()) return count == "0" ? "OK\n" : "OK, " + counted + "\n";

  for (const JsonView::Member& row : MemberOf(answer, "rows").Members()) {
    const std::vector<JsonView::Member> cells = row.value.Members();
    for (size_t i = 0; i < columns.size(); ++i) {
      const bool null = i >= cells.size() || cells[i].value.kind() == JsonView::Kind::kNull;
      columns[i].Add(null ? "NULL" : cells[i].value.Unquoted());
    }
  }
  std::string table = FormatRow(columns, 0);
  for (const Column& column : columns) {
    table += std::string(column.width + 2, '-') + (&column == &columns.back() ? "\n" : "+");
  }
  for (size_t row = 1; row < columns.front().cells.size(); ++row) table += FormatRow(columns, row);
  return table + "(" + counted + ")\n";
}

std::string FormatError(const Error& error, std::string_view sql) {
  std::string text = fmt::format("ERROR {}\n", error.ToString());
  if (error.position() > 0 && IsValidUtf8(sql)) {
    const size_t offset = PrefixBytes(sql, error.position() - 1);
    std::string_view before = sql.substr(0, offset);
    std::string_view after = sql.substr(offset, sql.find('\n', offset) - offset);
    std::string lead = fmt::format("LINE {}: ", std::ranges::count(before, '\n') + 1);
    before.remove_prefix(before.rfind('\n') + 1);
    if (const size_t length = CountCharacters(before); length > kErrorContextCharacters) {
      before.remove_prefix(PrefixBytes(before, length - kErrorContextCharacters));
      lead += "...";
    }
    lead += Printable(before);
    const std::string_view near = after.substr(0, PrefixBytes(after, kErrorContextCharacters));
    text += fmt::format("{}{}{}\n{}^\n", lead, Printable(near), near == after ? "" : "...",
                        std::string(DisplayWidth(lead), ' '));
  }
  return error.hint().empty() ? text : text + "HINT: " + error.hint() + "\n";
}

}  // namespace colonnade::node
