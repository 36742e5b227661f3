#include "test/load/loader.h"

#include <fstream>
#include <map>
#include <sstream>

#include "base/types/ascii.h"
#include "base/types/text_output.h"
#include "base/types/type_name.h"
#include "sql/load/infer/infer.h"
#include "test/support/results.h"
#include "test/support/sim/world.h"

namespace colonnade::sql {
namespace {

class MemorySource final : public ByteSource {
 public:
  MemorySource(Loader& loader, std::string_view file) : loader_(loader), file_(file) {
    loader.bytes_read = 0;
  }

  Task<Result<Buffer>> Next() override {
    const std::string_view piece = file_.substr(loader_.bytes_read, loader_.piece_bytes);
    if (piece.empty() && loader_.end_of_upload) co_return *loader_.end_of_upload;
    loader_.bytes_read += piece.size();
    co_return Buffer::Copy(piece);
  }

 private:
  Loader& loader_;
  std::string_view file_;
};

// It is full after every other batch.
class KeepingSink final : public RowSink {
 public:
  bool needs_order() const override { return false; }
  Status Consume(Batch batch, uint64_t order) override {
    batches.emplace(std::pair(files, order), std::move(batch));
    return Ok();
  }
  bool IsFull() const override { return batches.size() % 2 == 1; }
  void WhenNotFull(Job resume) override { resume(); }

  size_t files = 0;
  std::multimap<std::pair<size_t, uint64_t>, Batch> batches;
};

Task<Result<LoadSummary>> LoadAll(const LoadContext& context, const catalog::Table& table,
                                  Upload& upload, KeepingSink& sink) {
  LoadSummary total;
  for (; const auto file = CO_TRY(co_await upload.NextFile()); ++sink.files) {
    AddOutcome(total, file->name,
               CO_TRY(co_await LoadFile(context, table, file->options, upload, sink)));
  }
  co_return total;
}

bool CutSuffix(std::string_view& text, std::string_view start, std::string_view* rest = nullptr) {
  const size_t at = text.find(start);
  if (at == std::string_view::npos) return false;
  if (rest != nullptr) *rest = text.substr(at + start.size());
  text = text.substr(0, at);
  return true;
}

catalog::Column ColumnOf(std::string_view text) {
  catalog::Column column;
  std::string_view default_sql, type, modifiers;
  CutSuffix(text, " DEFAULT ", &default_sql);
  column.not_null = CutSuffix(text, " NOT NULL");
  const bool is_array = CutSuffix(text, "[]");
  CutSuffix(text, "(", &modifiers);
  CutSuffix(text, " ", &type);
  std::vector<int32_t> numbers;
  for (; !modifiers.empty(); modifiers.remove_prefix(1)) {
    numbers.push_back(DigitsValue(ConsumeWhile(modifiers, IsDigit)));
  }
  column.name = text;
  column.type = test::Must(FindType(type, numbers)).WithArray(is_array);
  column.default_sql = default_sql;
  return column;
}

}  // namespace

catalog::Table TableOf(std::string_view columns) {
  catalog::Table table = {.name = "t"};
  while (!columns.empty()) {
    std::string_view rest;
    CutSuffix(columns, ", ", &rest);
    table.columns.push_back(ColumnOf(std::exchange(columns, rest)));
  }
  return table;
}

Result<Loader::Loaded> Loader::Load(std::string_view file) {
  sim::World world(file.size());
  sim::Host& host = world.AddHost();
  const catalog::Catalog catalog;
  const Session session;
  const SystemTables system_tables;
  const BindContext binding{catalog, session, system_tables, {}};
  MemoryAccount memory(memory_limit);
  SpillSpace spill(host.disk());
  spill.set_limit(spill_limit);
  const LoadContext context{host, memory, binding, spill};
  MemorySource source(*this, file);
  KeepingSink sink;
  const std::unique_ptr<Upload> upload = OpenUpload(source, options);
  InferredUpload inferred;
  if (options.create) {
    inferred = TRY(world.Await(InferFromUpload(context, options, *upload)));
    table.columns = inferred.table.columns;
    create_table = inferred.table.CreateTableSql("t");
  }
  Result<LoadSummary> summary =
      world.Await(LoadAll(context, table, inferred.files ? *inferred.files : *upload, sink));
  inferred.files.reset();
  EXPECT_EQ(memory.used(), 0);
  EXPECT_TRUE(host.disk().Files().empty());
  Loaded loaded = {TRY(std::move(summary))};
  std::ranges::copy(inferred.table.warnings, std::back_inserter(loaded.summary.warnings));
  std::vector<Batch> batches;
  for (auto& [order, batch] : sink.batches) batches.push_back(std::move(batch));
  if (!batches.empty()) loaded.rows = Concatenate(batches);
  EXPECT_EQ(loaded.summary.rows_loaded, loaded.rows.rows);
  return loaded;
}

std::string Loader::Loaded::Text() const {
  std::string text;
  for (size_t row = 0; row < rows.rows; ++row) {
    for (size_t i = 0; i < rows.columns.size(); ++i) {
      text += (i > 0 ? "|" : row > 0 ? ";" : "") + ToText(rows.columns[i].Get(row));
    }
  }
  return text;
}

std::string Loader::operator()(std::string_view file) {
  const Result<Loaded> loaded = Load(file);
  return loaded.ok() ? loaded->Text() : loaded.error().ToString();
}

std::optional<std::string> ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

}  // namespace colonnade::sql
