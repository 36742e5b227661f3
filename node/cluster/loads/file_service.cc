#include "node/cluster/loads/file_service.h"

#include <algorithm>

#include "base/async/promise.h"
#include "catalog/convert.h"
#include "node/cluster/loads/file_sink.h"
#include "node/cluster/loads/load.pb.h"
#include "node/cluster/query/calls.h"
#include "node/cluster/query/excerpt.h"
#include "node/cluster/requests/system_tables.h"
#include "node/cluster/workload/workload.h"

namespace colonnade::node {
namespace {

constexpr Duration kWorkerHeartbeat = 1s;
constexpr Duration kWorkerSilence = 5s;
constexpr size_t kPulledBytes = size_t{1} << 20;

pb::FileOptions ProtoOfOptions(const sql::LoadOptions& options) {
  pb::FileOptions proto;
  if (options.format) proto.set_format(*options.format);
  if (options.header) proto.set_header(*options.header);
  if (options.delimiter) proto.set_delimiter(*options.delimiter);
  if (options.null) proto.set_null(*options.null);
  for (const auto& [column, null] : options.null_by_column) {
    pb::FileOptions::NullOfColumn& entry = *proto.add_null_by_column();
    entry.set_column(column);
    entry.set_null(null);
  }
  if (options.encoding) proto.set_encoding(Raw(*options.encoding));
  if (options.skip_lines) proto.set_skip_lines(*options.skip_lines);
  if (options.trim) proto.set_trim(*options.trim);
  if (options.decimal_mark) proto.set_decimal_mark(*options.decimal_mark);
  if (options.date_order) proto.set_date_order(Raw(*options.date_order));
  proto.set_quoting(options.quoting);
  proto.set_keep_empty_rows(options.keep_empty_rows);
  proto.set_ignore_extra_columns(options.ignore_extra_columns);
  for (const std::string& name : options.names_in_file) proto.add_names_in_file(name);
  return proto;
}

sql::LoadOptions OptionsOfProto(const pb::FileOptions& proto) {
  sql::LoadOptions options{
      .quoting = proto.quoting(),
      .keep_empty_rows = proto.keep_empty_rows(),
      .ignore_extra_columns = proto.ignore_extra_columns(),
      .names_in_file = {proto.names_in_file().begin(), proto.names_in_file().end()}};
  if (proto.has_format()) options.format = proto.format();
  if (proto.has_header()) options.header = proto.header();
  if (proto.has_delimiter()) options.delimiter = static_cast<char>(proto.delimiter());
  if (proto.has_null()) options.null = proto.null();
  for (const auto& entry : proto.null_by_column())
    options.null_by_column[entry.column()] = entry.null();
  if (proto.has_encoding()) options.encoding = static_cast<sql::TextEncoding>(proto.encoding());
  if (proto.has_skip_lines()) options.skip_lines = proto.skip_lines();
  if (proto.has_trim()) options.trim = proto.trim();
  if (proto.has_decimal_mark()) options.decimal_mark = static_cast<char>(proto.decimal_mark());
  if (proto.has_date_order()) options.date_order = static_cast<sql::DateOrder>(proto.date_order());
  return options;
}

}  // namespace

struct FileService::Offer {
  const sql::load::Spool& file;
  Signal changed;
  Instant heard_at;
  uint64_t run = 0;
  size_t readers = 0;
  std::optional<pb::FileProgress::Outcome> outcome;
};

// The worker's side of one file.
class FileService::Work final : public sql::ByteSource {
 public:
  Work(Services& services, NodeId coordinator, pb::LoadFile start)
      : services_(services),
        coordinator_(coordinator),
        start_(std::move(start)),
        run_(services.runtime.random.Next() | 1),
        outcome_(services.runtime.executor) {}

  Task<> Run() {
    TaskScope loading;
    loading.Spawn(LoadAndTell());
    std::optional<pb::FileProgress> last;
    while (!(last = co_await outcome_.WaitUntil(
                 services_.runtime.clock, services_.runtime.clock.Now() + kWorkerHeartbeat))) {
      if (!(co_await Tell({})).ok()) cancelled_ = true;
    }
    (void)co_await Tell(std::move(*last));
  }

  Task<Result<Buffer>> Next() override {
    pb::FileProgress pull;
    pull.set_offset(offset_);
    const Message answer = CO_TRY(co_await Tell(std::move(pull)));
    offset_ += answer.payload.size();
    co_return answer.payload;
  }

 private:
  Task<Result<Message>> Tell(pb::FileProgress progress) {
    progress.set_offer(start_.offer());
    progress.set_run(run_);
    return services_.consensus.peers().Call(coordinator_, Service::kFileProgress, Lane::kData,
                                            {progress.SerializeAsString()},
                                            services_.runtime.clock.Now() + kWorkerSilence);
  }

  Task<> LoadAndTell() {
    pb::FileProgress last;
    const Status loaded = co_await Load(*last.mutable_outcome());
    last.mutable_outcome()->set_failed(!loaded.ok());
    outcome_.Set(std::move(last));
  }

  Task<Status> Load(pb::FileProgress::Outcome& outcome) {
    if (start_.work_format() != WorkFormat())
      co_return Error(sqlstate::kFeatureNotSupported, "the coordinator runs another release");
    const Runtime& runtime = services_.runtime;
    catalog::Catalog excerpt = CO_TRY(co_await ReadExcerpt(services_, start_.table()));
    const std::shared_ptr<const catalog::Table> table = excerpt.tables.begin()->second;
    const sql::Session session{.database = start_.database(),
                               .user = start_.user(),
                               .session_user = start_.user(),
                               .time_zone = start_.time_zone(),
                               .transaction_start_micros = start_.start_micros(),
                               .statement_start_micros = start_.start_micros(),
                               .random_seed = runtime.random.Next(),
                               .catalog = services_.consensus.catalog(),
                               .clock = &runtime.clock};
    const sql::BindContext binding{*session.catalog, session, SystemTableColumns(), {}};
    const sql::LoadContext context{runtime.executor, services_.memory, binding,
                                   services_.workload->spill()};
    const sql::LoadOptions options = OptionsOfProto(start_.options());
    PartSink parts(services_, services_.memory, std::move(excerpt), table->id,
                   catalog::FromProto(start_.first_part()), runtime.random.Next());
    FileSink sink(parts, 0, cancelled_);
    const Result<sql::LoadSummary> summary =
        co_await sql::LoadFile(context, *table, options, *this, sink);
    const StagedParts staged = CO_TRY(co_await parts.Close(summary.ok()));
    if (!summary.ok()) co_return summary.error();

    outcome.set_rows(summary->rows_loaded);
    for (const std::string& warning : summary->warnings) outcome.add_warnings(warning);
    for (const auto& [tablet, part] : staged) {
      pb::FileProgress::Part& added = *outcome.add_parts();
      added.set_tablet(Raw(tablet));
      *added.mutable_part() = catalog::ToProto(part);
    }
    co_return Ok();
  }

  Services& services_;
  const NodeId coordinator_;
  const pb::LoadFile start_;
  const uint64_t run_;
  const Promise<pb::FileProgress> outcome_;
  uint64_t offset_ = 0;
  std::atomic<bool> cancelled_ = false;
};

FileService::FileService(Services& services) : services_(services) {
  Peers& peers = services.consensus.peers();
  peers.OnMessage(Service::kLoadFile, [this](NodeId from, Message message) {
    tasks_.Spawn(OnLoadFile(from, std::move(message)));
  });
  peers.OnCall(Service::kFileProgress,
               [this](NodeId, Message message) { return OnProgress(std::move(message)); });
}

Task<> FileService::OnLoadFile(NodeId from, Message message) {
  pb::LoadFile start;
  if (!start.ParseFromString(message.body)) co_return;
  Work work(services_, from, std::move(start));
  co_await work.Run();
}

Task<Result<Message>> FileService::OnProgress(Message message) {
  pb::FileProgress progress;
  const auto found =
      progress.ParseFromString(message.body) ? offers_.find(progress.offer()) : offers_.end();
  if (found == offers_.end() || (found->second->run != 0 && found->second->run != progress.run()))
    co_return Error(sqlstate::kQueryCanceled, "the file is no longer wanted");
  Offer& offer = *found->second;
  offer.run = progress.run();
  offer.heard_at = services_.runtime.clock.Now();
  if (progress.has_outcome()) {
    offer.outcome = progress.outcome();
    offer.changed.NotifyAll();
  }
  if (!progress.has_offset() || progress.offset() >= offer.file.size()) co_return Message();

  const size_t size = std::min<uint64_t>(kPulledBytes, offer.file.size() - progress.offset());
  ++offer.readers;
  const Result<Buffer> bytes = co_await Offload(services_.runtime.executor, Pool::kDisk, [&] {
    return offer.file.Read(progress.offset(), size);
  });
  --offer.readers;
  offer.changed.NotifyAll();
  co_return Message{.payload = CO_TRY(bytes)};
}

Task<std::optional<FileService::Loaded>> FileService::Delegate(const RequestContext& request,
                                                               Assignment assignment,
                                                               const bool& unwanted) {
  const Runtime& runtime = services_.runtime;
  pb::LoadFile start;
  start.set_offer(runtime.random.Next());
  start.set_work_format(WorkFormat());
  *start.mutable_options() = ProtoOfOptions(assignment.options);
  *start.mutable_table() = ExcerptToAppendTo(assignment.catalog, assignment.table);
  *start.mutable_first_part() = catalog::ToProto(assignment.first_part);
  start.set_database(assignment.session.database);
  start.set_user(assignment.session.user);
  start.set_time_zone(assignment.session.time_zone);
  start.set_start_micros(assignment.session.transaction_start_micros);

  Offer offer{assignment.file, Signal(runtime.executor, runtime.clock), runtime.clock.Now()};
  offers_[start.offer()] = &offer;
  Peers& peers = services_.consensus.peers();
  const bool sent =
      peers.Send(assignment.worker, Service::kLoadFile, Lane::kData, {start.SerializeAsString()});
  while (sent && !offer.outcome && !unwanted && request.CheckNotStopped().ok() &&
         peers.IsAlive(assignment.worker) &&
         runtime.clock.Now() < offer.heard_at + kWorkerSilence) {
    co_await offer.changed.Wait(runtime.clock.Now() + kStopCheckInterval);
  }
  offers_.erase(start.offer());
  while (offer.readers > 0) co_await offer.changed.Wait();
  if (!offer.outcome || offer.outcome->failed()) co_return std::nullopt;

  Loaded loaded{{.rows_loaded = offer.outcome->rows(),
                 .warnings = {offer.outcome->warnings().begin(), offer.outcome->warnings().end()}}};
  for (const pb::FileProgress::Part& part : offer.outcome->parts())
    loaded.parts.emplace_back(TabletId{part.tablet()}, catalog::FromProto(part.part()));
  co_return loaded;
}

}  // namespace colonnade::node
