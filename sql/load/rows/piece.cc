#include "sql/load/rows/piece.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "base/async/promise.h"
#include "base/types/utf8.h"
#include "sql/load/rows/row_completer.h"

namespace colonnade::sql::load {
namespace {

// How many rejected rows the answer tells about.
constexpr size_t kMaxReportedFaults = 10;

Error Explained(const RejectedRow& row) {
  return row.error.While(
      row.column.empty() ? row.place : fmt::format("{}, column \"{}\"", row.place, row.column));
}

// Its beginning, with a question mark for each byte that is no part of a character.
std::string Excerpt(std::string_view record) {
  std::string excerpt;
  while (!record.empty() && excerpt.size() < kMaxKeptRecordBytes) {
    const std::string_view character = record.substr(0, CharacterBytes(record[0]));
    const bool is_valid =
        (character.size() == 1 && character[0] > 0) || ValidateUtf8(character).ok();
    excerpt += is_valid ? character : "?";
    record.remove_prefix(is_valid ? character.size() : 1);
  }
  return excerpt;
}

// What became of one piece, or of all so far.
struct Tally {
  void Add(Tally next) {
    rows += next.rows;
    rejected += next.rejected;
    empty_rows += next.empty_rows;
    notes.merge(next.notes);
    for (RejectedRow& fault : next.faults) {
      if (faults.size() < kMaxKeptRejects) faults.push_back(std::move(fault));
    }
    if (status.ok()) status = std::move(next.status);
  }

  uint64_t rows = 0;
  uint64_t rejected = 0;
  uint64_t empty_rows = 0;
  std::set<std::string> notes;
  std::vector<RejectedRow> faults;
  Status status;
};

Tally TallyOf(const Piece& piece, ParsedRows& rows, size_t most_faults) {
  Tally tally = {rows.batch.rows, rows.rejected, rows.empty_rows, std::move(rows.notes)};
  std::vector<uint32_t> positions;
  for (const auto& [position, fault] : rows.faults) {
    if (positions.size() == most_faults) break;
    positions.push_back(position);
    tally.faults.push_back({"", piece.Locate(position), fault.column, fault.error});
  }
  if (positions.empty()) return tally;
  const std::vector<std::string_view> records = piece.RecordsAt(positions);
  for (size_t i = 0; i < records.size(); ++i) tally.faults[i].record = Excerpt(records[i]);
  return tally;
}

std::string CountOf(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

class Load {
 public:
  Load(const LoadContext& context, const RowCompleter& completer, uint64_t max_errors,
       RowSink& sink)
      : context_(context), completer_(completer), max_errors_(max_errors), sink_(sink) {}

  Task<Result<LoadSummary>> Run(PieceSource& pieces) {
    const Status fed = co_await Feed(pieces);
    while (!running_.empty()) co_await Collect();
    if (total_.rejected > max_errors_) {
      const Error first = Explained(total_.faults.front());
      if (max_errors_ == 0) co_return first;
      co_return first.While(
          fmt::format("more than {}, the first at", CountOf(max_errors_, "bad row")));
    }
    CO_TRY(total_.status);
    CO_TRY(fed);
    co_return Summarize();
  }

 private:
  // Rows that draw from a sequence are completed in the file's order, where they can wait for it.
  struct Reading {
    std::unique_ptr<Piece> piece;
    uint64_t order = 0;
    size_t most_faults = 0;
    Tally tally;
    std::vector<ParsedRows> postponed;
  };
  struct Running {
    Promise<Reading> done;
    size_t memory_bytes = 0;
  };

  bool has_failed() const { return !total_.status.ok() || total_.rejected > max_errors_; }

  // That the next piece need describe. It has to have one, to fail with.
  size_t MostFaults() const {
    const size_t room = kMaxKeptRejects - total_.faults.size();
    return std::max<size_t>(1, std::min<uint64_t>(room, max_errors_));
  }

  Task<Status> Feed(PieceSource& pieces) {
    // Enough that no thread waits while another encodes the rows of several pieces.
    const size_t window = sink_.needs_order() ? 1 : 2 * context_.executor.compute_threads() + 1;
    for (uint64_t order = 0; !has_failed(); ++order) {
      std::unique_ptr<Piece> piece = CO_TRY(co_await pieces.Next());
      if (piece == nullptr) break;
      while (!running_.empty() && (running_.size() >= window || running_.front().done.is_set())) {
        co_await Collect();
      }
      if (sink_.IsFull()) {
        const Promise<bool> has_room(context_.executor);
        sink_.WhenNotFull([has_room] { has_room.SetFromAnyThread(true); });
        co_await has_room.Wait();
      }
      CO_TRY(co_await Reserve(piece->memory_bytes()));
      const Running& started =
          running_.emplace_back(Promise<Reading>(context_.executor), piece->memory_bytes());
      context_.executor.Submit(
          Pool::kCompute, [this, done = started.done,
                           reading = Reading{std::move(piece), order, MostFaults()}]() mutable {
            Read(reading);
            done.SetFromAnyThread(std::move(reading));
          });
    }
    co_return Ok();
  }

  Task<Status> Reserve(size_t bytes) {
    while (true) {
      Status reserved = context_.memory.Reserve(bytes);
      if (reserved.ok() || running_.empty()) co_return reserved;
      co_await Collect();
    }
  }

  Task<> Collect() {
    Reading reading = co_await running_.front().done.Wait();
    for (ParsedRows& rows : reading.postponed) {
      if (has_failed() || !reading.tally.status.ok()) break;
      reading.tally.status = co_await DeliverInOrder(reading, std::move(rows));
    }
    reading.piece.reset();  // It refers to what the end of the load destroys.
    context_.memory.Release(running_.front().memory_bytes);
    running_.pop_front();
    if (!has_failed()) total_.Add(std::move(reading.tally));
  }

  Task<Status> DeliverInOrder(Reading& reading, ParsedRows rows) {
    if (Sequences* sequences = context_.binding.session.sequences) {
      for (const auto& [name, count] : completer_.DrawsFor(rows))
        CO_TRY(sequences->Order(name, count));
      const Promise<bool> stocked(context_.executor);
      sequences->WhenStocked([stocked] { stocked.SetFromAnyThread(true); });
      co_await stocked.Wait();
    }
    co_return co_await Offload(context_.executor, Pool::kCompute,
                               [&] { return Deliver(reading, std::move(rows)); });
  }

  // These two run on the compute pool.
  void Read(Reading& reading) const {
    reading.tally.status = reading.piece->Read([&](ParsedRows rows) {
      if (reading.postponed.empty() && completer_.DrawsFor(rows).empty())
        return Deliver(reading, std::move(rows));
      reading.postponed.push_back(std::move(rows));
      return Ok();
    });
  }

  Status Deliver(Reading& reading, ParsedRows rows) const {
    Tally& tally = reading.tally;
    TRY(completer_.Complete(rows, reading.order << 32 | tally.rows));
    tally.Add(TallyOf(*reading.piece, rows, reading.most_faults - tally.faults.size()));
    if (tally.rejected > max_errors_) return Explained(tally.faults.front());
    return sink_.Consume(std::move(rows.batch), reading.order);
  }

  LoadSummary Summarize() {
    LoadSummary summary = {
        total_.rows, total_.rejected, {total_.notes.begin(), total_.notes.end()}};
    if (total_.empty_rows > 0) {
      summary.warnings.push_back(fmt::format("skipped {} (empty_rows=keep loads them as NULLs)",
                                             CountOf(total_.empty_rows, "empty row")));
    }
    const size_t told = std::min(total_.faults.size(), kMaxReportedFaults);
    for (size_t i = 0; i < told; ++i)
      summary.warnings.push_back("rejected " + Explained(total_.faults[i]).message());
    summary.rejected = std::move(total_.faults);
    if (const uint64_t untold = total_.rejected - told) {
      summary.warnings.push_back(fmt::format("rejected {}", CountOf(untold, "more row")));
    }
    return summary;
  }

  const LoadContext& context_;
  const RowCompleter& completer_;
  const uint64_t max_errors_;
  RowSink& sink_;
  std::deque<Running> running_;
  Tally total_;
};

}  // namespace

Task<Result<LoadSummary>> LoadPieces(const LoadContext& context, const catalog::Table& table,
                                     uint64_t max_errors, PieceSource& pieces, RowSink& sink,
                                     const catalog::Partition* partition) {
  const RowCompleter completer =
      CO_TRY(RowCompleter::Bind(table, partition, pieces.columns(), context.binding));
  Load load(context, completer, max_errors, sink);
  co_return co_await load.Run(pieces);
}

}  // namespace colonnade::sql::load
