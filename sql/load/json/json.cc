#include "sql/load/json/json.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sql/load/json/object_reader.h"
#include "sql/load/json/records.h"
#include "sql/load/rows/column_names.h"
#include "sql/load/text/column_reader.h"

namespace colonnade::sql::load {
namespace {

using Kind = JsonView::Kind;

// Objects may leave out most of a wide table's columns, so rows are bounded by cells, not bytes.
constexpr size_t kMaxCellsAtOnce = size_t{1} << 17;

struct JsonLayout {
  const catalog::Table& table;
  ColumnNames names;
  std::vector<ColumnFormat> formats;
  bool ignores_extra_columns = false;
};

bool HoldsJson(Type type) { return type.id == TypeId::kJson || type.id == TypeId::kJsonb; }

// In PostgreSQL's text form.
std::string_view ArrayLiteral(std::string_view json, Type type, StringHeap& heap) {
  std::string literal = "{";
  for (const JsonView::Member& element : JsonView(json).Members()) {
    if (literal.size() > 1) literal += ',';
    if (element.value.kind() == Kind::kNull) {
      literal += "NULL";
      continue;
    }
    literal += '"';
    for (const char c :
         HoldsJson(type) ? std::string(element.value.text()) : element.value.Unquoted()) {
      if (c == '"' || c == '\\') literal += '\\';
      literal += c;
    }
    literal += '"';
  }
  literal += '}';
  char* copy = heap.Allocate(literal.size());
  return {copy, literal.copy(copy, literal.size())};
}

// Gathers the cells of some objects, and then reads them column by column.
class RowGatherer {
 public:
  RowGatherer(const JsonLayout& layout, const TextBlock& block, size_t rows)
      : layout_(layout), capacity_(rows), cells_(layout.formats.size() * rows, {nullptr, 0, true}) {
    for (const Buffer& text : block.texts) heap_->Retain(text);
  }

  void Add(const JsonBlock::Record& record, JsonObjectReader& reader) {
    const Result<std::span<const JsonMember>> members = reader.Read(record.text, *heap_);
    if (!members.ok()) return rows_.RejectRecord(record.position, members.error());
    const size_t row = rows_.positions.size();
    rows_.positions.push_back(record.position);
    for (size_t index = 0; index < members->size(); ++index) {
      const JsonMember& member = (*members)[index];
      if (const std::optional<size_t> column = ColumnOf(member.key, index)) {
        SetCell(*column, row, member);
      } else if (!layout_.ignores_extra_columns) {
        rows_.Reject(row, "", UnknownColumn(layout_.table, member.key));
      }
    }
  }

  ParsedRows Finish() {
    const size_t count = rows_.batch.rows = rows_.positions.size();
    for (size_t column = 0; column < layout_.formats.size(); ++column) {
      const std::span<const Cell> cells(&cells_[column * capacity_], count);
      ColumnReader reader(layout_.formats[column], count, heap_);
      reader.Read(cells, 0, rows_);
      rows_.batch.columns.push_back(reader.Finish(count));
      if (layout_.table.columns[column].default_sql.empty()) continue;
      Vector& absent = rows_.absent[column] = Vector::Allocate(TypeId::kBoolean, count);
      std::ranges::transform(cells, absent.mutable_values<uint8_t>(),
                             [](const Cell& cell) { return cell.text == nullptr; });
    }
    return std::move(rows_);
  }

 private:
  struct KnownKey {
    std::optional<std::string> key;
    std::optional<size_t> column;
  };

  // Most objects have the keys of the one before, in the same order.
  std::optional<size_t> ColumnOf(std::string_view key, size_t index) {
    if (index >= last_keys_.size()) last_keys_.resize(index + 1);
    KnownKey& known = last_keys_[index];
    if (known.key != key) known = {std::string(key), layout_.names.Find(key)};
    return known.column;
  }

  void SetCell(size_t index, size_t row, const JsonMember& member) {
    const catalog::Column& column = layout_.table.columns[index];
    Cell& cell = cells_[index * capacity_ + row];
    if (cell.text != nullptr) {
      return rows_.Reject(row, column.name,
                          Error(sqlstate::kDuplicateColumn, "the object gives it twice"));
    }
    std::string_view text =
        HoldsJson(column.type) && !column.type.array ? member.json : member.text;
    if (column.type.array && member.kind == Kind::kArray)
      text = ArrayLiteral(text, column.type, *heap_);
    cell = {text.data(), static_cast<uint32_t>(text.size()), member.kind == Kind::kNull};
  }

  const JsonLayout& layout_;
  const size_t capacity_;
  const std::shared_ptr<StringHeap> heap_ = std::make_shared<StringHeap>();
  std::vector<Cell> cells_;  // Column after column. One without text is absent from its object.
  std::vector<KnownKey> last_keys_;
  ParsedRows rows_;
};

class JsonPiece final : public Piece {
 public:
  JsonPiece(const JsonLayout& layout, JsonBlock block)
      : layout_(layout), block_(std::move(block)) {}

  size_t memory_bytes() const override {
    return 2 * (block_.text.bytes + kMaxCellsAtOnce * sizeof(Cell));
  }
  std::string Locate(uint32_t position) const override { return block_.text.Locate(position); }
  std::vector<std::string_view> RecordsAt(std::span<const uint32_t> positions) const override {
    const Result<std::vector<JsonBlock::Record>> all = block_.Split();
    std::vector<std::string_view> records;
    for (const uint32_t position : positions) {
      records.push_back(
          std::ranges::lower_bound(*all, position, {}, &JsonBlock::Record::position)->text);
    }
    return records;
  }

  Status Read(const Take& take) const override {
    const std::vector<JsonBlock::Record> records = TRY(block_.Split());
    JsonObjectReader reader;
    for (std::span rest(records); !rest.empty();) {
      const size_t count = std::min(rest.size(), kMaxCellsAtOnce / layout_.formats.size());
      RowGatherer gatherer(layout_, block_.text, count);
      for (const JsonBlock::Record& record : rest.first(count)) gatherer.Add(record, reader);
      TRY(take(gatherer.Finish()));
      rest = rest.subspan(count);
    }
    return Ok();
  }

 private:
  const JsonLayout& layout_;
  const JsonBlock block_;
};

class JsonSource final : public PieceSource {
 public:
  JsonSource(JsonLayout layout, PeekableSource& text)
      : layout_(std::move(layout)), columns_(layout_.formats.size()), blocks_(text) {
    std::iota(columns_.begin(), columns_.end(), 0);
  }

  const std::vector<size_t>& columns() const override { return columns_; }

  Task<Result<std::unique_ptr<Piece>>> Next() override {
    std::optional<JsonBlock> block = CO_TRY(co_await blocks_.Next());
    co_return block ? std::make_unique<JsonPiece>(layout_, *std::move(block)) : nullptr;
  }

 private:
  const JsonLayout layout_;
  std::vector<size_t> columns_;
  JsonBlockReader blocks_;
};

}  // namespace

Result<std::unique_ptr<PieceSource>> OpenJson(const LoadContext& context,
                                              const catalog::Table& table,
                                              const LoadOptions& options, PeekableSource& text) {
  const TimeZone zone = TRY(TimeZone::FindSetting(context.binding.session.time_zone));
  JsonLayout layout = {
      table, ColumnNames(table, options.names_in_file), {}, options.ignore_extra_columns};
  for (const catalog::Column& column : table.columns) {
    layout.formats.push_back({&column, {'.', options.date_order}, false, zone});
  }
  return std::make_unique<JsonSource>(std::move(layout), text);
}

}  // namespace colonnade::sql::load
