#include "tablet/store/journal.h"

#include "base/log.h"
#include "catalog/convert.h"
#include "tablet/store/journal.pb.h"

namespace colonnade::tablet {

Result<Journal> Journal::Open(Runtime runtime, const Replay& replay) {
  Journal journal(TRY(wal::Log::Open(runtime.executor, runtime.disk,
                                     {.directory = "journal", .on_damage = wal::OnDamage::kSkip})));
  wal::Log& log = *journal.log_;
  pb::JournalHeader header;
  for (wal::Cursor cursor(log); const auto record = cursor.Next();) {
    const std::string_view bytes = record->bytes;
    const size_t header_size = bytes.empty() ? 0 : static_cast<uint8_t>(bytes[0]);
    if (header_size >= bytes.size() ||
        !header.ParseFromArray(&bytes[1], static_cast<int>(header_size))) {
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

  const wal::Index index = CO_TRY(log_->Append({prefix, bytes}));
  kept_.insert(index);
  if (Status synced = co_await log_->Sync(); !synced.ok()) {
    Release(index);
    co_return synced.error();
  }
  co_return index;
}

void Journal::Trim() {
  const wal::Index oldest = kept_.empty() ? log_->last_index() + 1 : *kept_.begin();
  if (oldest > log_->first_index()) log_->TruncateBefore(oldest);
}

}  // namespace colonnade::tablet
