#include "test/support/memory_database.h"

#include <fmt/format.h>

#include <atomic>
#include <optional>
#include <utility>

#include "base/types/text_output.h"
#include "catalog/apply.h"
#include "catalog/edit.pb.h"
#include "sql/execute.h"
#include "sql/load/load.h"
#include "tablet/row_batch.h"
#include "tablet/segment/segment.h"
#include "tablet/table_writer.h"

namespace colonnade::test {
namespace {

constexpr int64_t kNowMicros = 1'709'210'096'000'000;
constexpr Duration kPatience = 24h;  // Simulated.
constexpr uint64_t kNode = 1;

class CallbackSink : public sql::RowSink {
 public:
  CallbackSink(bool ordered, Callback<Status(Batch, uint64_t)> consume)
      : ordered_(ordered), consume_(std::move(consume)) {}

  bool needs_order() const override { return ordered_; }
  Status Consume(Batch batch, uint64_t order) override { return consume_(std::move(batch), order); }
  bool IsFull() const override { return false; }
  void WhenNotFull(Job resume) override { resume(); }

 private:
  bool ordered_;
  Callback<Status(Batch, uint64_t)> consume_;
};

class WholeFile : public sql::ByteSource {
 public:
  explicit WholeFile(std::string_view bytes) : rest_(Buffer::Copy(bytes)) {}
  Task<Result<Buffer>> Next() override { co_return std::exchange(rest_, {}); }

 private:
  Buffer rest_;
};

void Place(catalog::pb::CreateTable& create, uint64_t& next_id) {
  const uint32_t count = std::max(create.tablet_count(), 1U);
  catalog::pb::Partition& partition = *create.mutable_table()->mutable_partitions(0);
  for (uint32_t i = 0; i < count; ++i) {
    catalog::pb::TabletRange& range = *partition.add_tablets();
    range.set_tablet(next_id++);
    range.set_first_slot(i * catalog::kSlotCount / count);
    create.add_placements()->add_replicas(kNode);
  }
}

}  // namespace

std::vector<std::string> QueryAnswer::Lines() const {
  const TimeZone zone = *TimeZone::FindSetting(time_zone);
  std::vector<std::string> lines;
  for (const std::vector<Value>& row : rows) {
    std::string& line = lines.emplace_back();
    for (const Value& value : row) line += (&value == row.data() ? "" : "|") + ToText(value, zone);
  }
  return lines;
}

MemoryDatabase::MemoryDatabase(uint64_t seed) : world_(seed), host_(world_.AddHost()) {
  system_tables_["nodes"] = {{"node_id", TypeId::kBigint}, {"address", TypeId::kText}};
  state_.session.transaction_start_micros = kNowMicros;
  state_.catalog.members.Set(NodeId{kNode}, {.id = NodeId{kNode}});
}

sql::BindContext MemoryDatabase::Binding(std::span<const Value> parameters) const {
  return {state_.catalog, state_.session, system_tables_, parameters};
}

Result<QueryAnswer> MemoryDatabase::Run(std::string_view sql, std::span<const Value> parameters) {
  State before = state_;
  Result<QueryAnswer> answer = QueryAnswer();
  for (const auto& parsed : TRY(sql::Parse(sql))) {
    state_.session.random_seed = world_.random().Next();
    state_.session.catalog = std::make_shared<const catalog::Catalog>(state_.catalog);
    const Result<sql::Statement> statement = sql::Bind(*parsed, Binding(parameters));
    answer = statement.ok() ? CarryOut(*statement) : statement.error();
    if (!answer.ok()) break;
  }
  if (!answer.ok()) state_ = std::move(before);
  return answer;
}

std::string MemoryDatabase::Query(std::string_view sql, std::span<const Value> parameters) {
  const Result<QueryAnswer> answer = Run(sql, parameters);
  if (!answer.ok()) return fmt::format("ERROR {}", answer.error().code().code());
  return fmt::format("{}", fmt::join(answer->Lines(), "\n"));
}

Result<sql::Statement> MemoryDatabase::Bind(std::string_view sql,
                                            std::span<const Value> parameters) const {
  return sql::Bind(*TRY(sql::Parse(sql)).at(0), Binding(parameters));
}

Status MemoryDatabase::Load(std::string_view table, std::string_view file) {
  const sql::BindContext binding = Binding();
  const ObjectId id = TRY(sql::ResolveTable(table, binding));
  return Write(id, [&](sql::RowSink& sink) -> Status {
    WholeFile source(file);
    sql::SpillSpace spill(host_.disk());
    const sql::LoadContext context{host_, memory_, binding, spill};
    const sql::LoadOptions options;
    TRY(world_.Await(sql::LoadFile(context, *state_.catalog.FindTable(id), options, source, sink),
                     kPatience));
    return Ok();
  });
}

Result<QueryAnswer> MemoryDatabase::CarryOut(const sql::Statement& statement) {
  if (statement.table_work != nullptr)
    return Error(sqlstate::kFeatureNotSupported, "this needs a node");
  if (statement.session) state_.session = *statement.session;
  ObjectId created{};
  for (const auto& change : statement.changes) created = TRY(Define(*change));
  QueryAnswer answer{.time_zone = state_.session.time_zone};
  if (statement.write) {
    const ObjectId table = statement.write->table == ObjectId{} ? created : statement.write->table;
    TRY(Write(table, [&](sql::RowSink& sink) { return Execute(statement, sink); }));
  } else if (statement.query != nullptr) {
    answer.columns = statement.columns;
    CallbackSink sink(true, [&](const Batch& batch, uint64_t) {
      for (size_t row = 0; row < batch.rows; ++row) {
        std::vector<Value>& values = answer.rows.emplace_back();
        for (const Vector& column : batch.columns) {
          CHECK(column.type() == answer.columns.at(values.size()).type);
          values.push_back(column.Get(row));
        }
      }
      return Ok();
    });
    TRY(Execute(statement, sink));
  }
  return answer;
}

Result<ObjectId> MemoryDatabase::Define(catalog::pb::Change& change) {
  uint64_t& next_id = state_.catalog.next_id;
  const uint64_t id = next_id++;
  if (change.has_create_table()) {
    change.mutable_create_table()->mutable_table()->set_id(id);
    if (change.create_table().table().partitions_size() == 1)
      Place(*change.mutable_create_table(), next_id);
  } else if (change.has_create_database()) {
    change.mutable_create_database()->set_id(id);
    change.mutable_create_database()->set_default_schema_id(next_id++);
  } else if (change.has_create_schema()) {
    change.mutable_create_schema()->set_id(id);
  } else if (change.has_create_view() && change.create_view().id() == 0) {
    change.mutable_create_view()->set_id(id);
  } else if (change.has_put_sequence() && change.put_sequence().id() == 0) {
    change.mutable_put_sequence()->set_id(id);
  }
  TRY(catalog::ApplyChange(state_.catalog, change));
  return ObjectId{id};
}

Status MemoryDatabase::Execute(const sql::Statement& statement, sql::RowSink& sink) {
  const std::atomic<bool> cancelled = false;
  sql::QueryContext context{host_, host_, memory_, state_.session, cancelled};
  for (const ObjectId table : statement.tables_read) {
    context.tables[table].table = state_.catalog.tables.at(table);
    if (const auto* parts = state_.parts.Find(table)) context.tables[table].parts = *parts;
  }
  context.system_tables["nodes"] = {
      {Vector::Constant(Value::Bigint(kNode), 1), Vector::Constant(Value::Text("memory"), 1)}, 1};
  std::optional<Result<uint64_t>> outcome;
  sql::Execute(statement.query, context, sink,
               [&](Result<uint64_t> rows) { outcome = std::move(rows); });
  CHECK(world_.RunUntil([&] { return outcome.has_value(); }, kPatience));
  TRY(*outcome);
  return Ok();
}

Status MemoryDatabase::Write(ObjectId table, const Callback<Status(sql::RowSink&)>& produce) {
  const auto* earlier = state_.parts.Find(table);
  std::vector<tablet::OpenPart> parts =
      earlier == nullptr ? std::vector<tablet::OpenPart>() : *earlier;
  tablet::TableWriter writer(
      state_.catalog.tables.at(table), parts.size(), [&](tablet::NewPart made) {
        tablet::OpenPart& part = parts.emplace_back(tablet::OpenPart{.tablet = made.tablet});
        if (made.kind == catalog::PartKind::kSegment) {
          part.segment = *tablet::Segment::FromBuffer(std::move(made.bytes));
        } else {
          part.rows =
              std::make_shared<const tablet::RowBatch>(*tablet::DecodeRowBatch(made.bytes.view()));
        }
      });
  CallbackSink sink(
      false, [&](Batch batch, uint64_t order) { return writer.Append(std::move(batch), order); });
  TRY(produce(sink));
  writer.Finish();
  state_.parts.Set(table, std::move(parts));
  return Ok();
}

}  // namespace colonnade::test
