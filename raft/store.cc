#include "raft/store.h"

#include <algorithm>
#include <utility>

#include "base/async/promise.h"
#include "base/log.h"
#include "raft/codec.h"

namespace colonnade::raft {
namespace {

constexpr uint32_t kBallotFormat = 1;

std::string BallotPath(const std::string& directory) { return directory + "/ballot"; }

Result<bool> IsEmptyDirectory(Disk& disk, const std::string& path) {
  const Result<std::vector<std::string>> names = disk.List(path);
  if (names.ok()) return names->empty();
  if (names.error().code() == sqlstate::kUndefinedFile) return true;
  return names.error();
}

// No entry that the records ever held lies beyond this.
LogPosition FurthestHeld(const wal::Log& records, const Ballot& ballot) {
  const Index last = std::max(records.last_index(), records.lost_through());
  if (last >= records.first_index() && last == records.last_index()) {
    const Result<Record> record = ReadRecord(records, last);
    if (record.ok()) return record->entry.position;
  }
  return {ballot.log_term, last};
}

}  // namespace

Result<bool> Store::HasBallot(Disk& disk, const std::string& directory) {
  const Result<TwinFile> file = TwinFile::Open(disk, BallotPath(directory), kBallotFormat);
  if (file.ok()) return true;
  const SqlState code = file.error().code();
  if (code == sqlstate::kUndefinedFile || code == sqlstate::kDataCorrupted) return false;
  return file.error();
}

Status Store::CreateBallot(Disk& disk, const std::string& directory, const Ballot& ballot) {
  TRY(disk.MakeDirectory(directory));
  TRY(TwinFile::Create(disk, BallotPath(directory), kBallotFormat, EncodeBallot(ballot)));
  return Ok();
}

// Gaps are left in place, since one that the snapshot covers costs nothing.
wal::Options Store::LogOptions(const std::string& directory) {
  return {.directory = directory + "/log"};
}

Result<Store::Opened> Store::Open(Executor& executor, Disk& disk, const std::string& directory,
                                  const Snapshot& snapshot, const ApplyEntry& apply) {
  TwinFile ballot_file = TRY(TwinFile::Open(disk, BallotPath(directory), kBallotFormat));
  Ballot ballot = TRY(DecodeBallot(ballot_file.value()));
  const wal::Options options = LogOptions(directory);
  if (ballot.log_term != 0 && TRY(IsEmptyDirectory(disk, options.directory))) {
    // Noted before a new log is made, which a later start could not tell from an intact one.
    ballot.vote_floor = std::max(ballot.vote_floor, {ballot.log_term, kUnknownIndex});
    TRY(ballot_file.Write(EncodeBallot(ballot)));
  }

  std::unique_ptr<wal::Log> records = TRY(wal::Log::Open(executor, disk, options));
  Replayed found = Replay(*records, snapshot, apply);
  const LogPosition last = found.log.last();
  if (const Term seen = std::max(found.commit.term, last.term); seen > ballot.term) {
    ballot.term = seen;
    ballot.vote = kNobody;
  }
  if (found.lost_from || records->lost_through() > std::max(last.index, records->last_index())) {
    ballot.vote_floor = std::max(ballot.vote_floor, FurthestHeld(*records, ballot));
  }
  ballot.log_term = std::max(ballot.log_term, last.term);

  if (last < ballot.vote_floor) {
    LogWarning("the catalog's log is damaged or missing after entry {}", last.index);
  }
  TRY(ballot_file.Write(EncodeBallot(ballot)));

  std::unique_ptr<Store> store(new Store(executor, std::move(ballot_file), std::move(records),
                                         {last.index, !found.records_fit}));
  return Opened{std::move(store), {ballot, std::move(found.log), found.commit.index}};
}

Task<Status> Store::Stage(Write& write) {
  if (write.ballot) {
    const std::string bytes = EncodeBallot(*write.ballot);
    const Status written =
        co_await Offload(executor_, Pool::kLog, [&] { return ballot_.Write(bytes); });
    broken_ |= !written.ok();
    CO_TRY(written);
    write.ballot.reset();
  }
  if (const std::optional<Cleanup> cleanup = std::exchange(cleanup_, std::nullopt)) {
    records_->ForgetLoss();
    if (cleanup->drop_all) records_->Reset(cleanup->last + 1);
    records_->TruncateAfter(cleanup->last);
  }
  if (write.restart_after) records_->Reset(*std::exchange(write.restart_after, std::nullopt) + 1);
  CO_TRY(AppendRecords(write));
  if (write.keep_from) records_->TruncateBefore(*write.keep_from);
  co_return Ok();
}

Status Store::AppendRecords(Write& write) {
  std::vector<Entry>& entries = write.entries;
  if (!entries.empty()) records_->TruncateAfter(entries.front().position.index - 1);
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    const Result<Index> index = records_->Append(EncodeRecord(*entry, write.commit));
    if (!index.ok()) {
      entries.erase(entries.begin(), entry);
      return index.error();
    }
    CHECK(*index == entry->position.index);
  }
  entries.clear();
  return Ok();
}

std::vector<Entry> Store::Read(Index first, Index last, size_t max_bytes) {
  std::vector<Entry> entries;
  for (size_t bytes = 0; first <= last && bytes < max_bytes && !broken_; ++first) {
    Result<Record> record = ReadRecord(*records_, first);
    if (!record.ok()) {
      LogError("{}", record.error().message());
      broken_ = true;
      break;
    }
    bytes += record->entry.bytes();
    entries.push_back(std::move(record->entry));
  }
  return entries;
}

}  // namespace colonnade::raft
