#include "tablet/store/journal.h"

#include "base/async/promise.h"
#include "base/log.h"
#include "catalog/convert.h"
#include "tablet/store/journal.pb.h"

namespace colonnade::tablet {

Result<std::unique_ptr<wal::Log>> Journal::OpenLog() const {
  return wal::Log::Open(executor_, disk_, {.directory = directory_});
}

Result<Journal> Journal::Open(Runtime runtime, std::string directory, const Replay& replay) {
  Journal journal(runtime, std::move(directory));
  journal.log_ = TRY(journal.OpenLog());
  wal::Log& log = *journal.log_;
  pb::JournalHeader header;
  for (wal::Cursor cursor(log); const auto record = cursor.Next();) {
    const std::string_view bytes = record->bytes;
    const size_t header_size = bytes.empty() ? 0 : static_cast<uint8_t>(bytes[0]);
    if (header_size >= bytes.size() ||
        !header.ParseFromArray(bytes.data() + 1, static_cast<int>(header_size))) {
      return Error(sqlstate::kDataCorrupted, "journal record {} is malformed", record->index);
    }
    journal.kept_.insert(record->index);
    replay(record->index, TabletId{header.tablet()}, catalog::FromProto(header.part()),
           Buffer::Copy(bytes.substr(1 + header_size)));
  }
  if (log.recovery().lost_records > 0) {
    LogWarning(
        "the journal lost {} records to damage; those still needed will be fetched from peers",
        log.recovery().lost_records);
  }
  log.ForgetLoss();
  return journal;
}

Task<Result<wal::Index>> Journal::Write(TabletId tablet, catalog::PartId part,
                                        std::string_view bytes) {
  pb::JournalHeader header;
  header.set_tablet(Raw(tablet));
  *header.mutable_part() = catalog::ToProto(part);
  std::string prefix(1, static_cast<char>(header.ByteSizeLong()));
  header.AppendToString(&prefix);

  if (log_ == nullptr || log_->poisoned()) CO_TRY(co_await Reopen());
  const wal::Index index = CO_TRY(log_->Append({prefix, bytes}));
  kept_.insert(index);
  ++users_;
  const Status synced = co_await log_->Sync();
  --users_;
  if (!synced.ok()) {
    Release(index);
    co_return synced.error();
  }
  co_return index;
}

Task<Status> Journal::Reopen() {
  if (users_ > 0)
    co_return Error(sqlstate::kIoError, "the journal is recovering from a failed sync");
  ++users_;
  if (std::unique_ptr<wal::Log> poisoned = std::move(log_)) {
    LogWarning(
        "a sync of the journal failed; reopening it without the records that were not synced");
    co_await poisoned->Close();
  }
  auto reopened = co_await Offload(executor_, Pool::kDisk, [this] { return OpenLog(); });
  --users_;
  log_ = CO_TRY(std::move(reopened));
  co_return Ok();
}

void Journal::Trim() {
  if (log_ == nullptr) return;
  const wal::Index oldest = kept_.empty() ? log_->last_index() + 1 : *kept_.begin();
  if (oldest > log_->first_index()) log_->TruncateBefore(oldest);
}

}  // namespace colonnade::tablet
