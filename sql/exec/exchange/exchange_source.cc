#include "sql/exec/exchange/exchange_source.h"

#include <algorithm>

#include "base/vector/key_encoding.h"

namespace colonnade::sql::exec {
namespace {

size_t PositionOf(const Symbols& symbols, Symbol symbol) {
  return std::ranges::find(symbols, symbol) - symbols.begin();
}

// The page that is being read from a sender.
struct Cursor {
  size_t left() const { return page.rows - row; }

  // False if nothing has come yet.
  Result<bool> Refill(Inbox& inbox, size_t sender) {
    const Inbox::Taken taken = inbox.Take(sender);
    ended = taken.ended;
    page = taken.pieces.empty() ? Batch() : TRY(DecodePage(taken.pieces));
    row = 0;
    return ended || page.rows > 0;
  }

  Batch page;
  size_t row = 0;
  bool ended = false;
};

}  // namespace

class ExchangeSource::Reader final : public MorselReader {
 public:
  Reader(Inbox& inbox, Need& need) : inbox_(inbox), need_(need) {}

  Result<std::optional<Batch>> Next() override {
    need_ = Inbox::kAnySender;
    if (cursor_.left() == 0 && !TRY(cursor_.Refill(inbox_, Inbox::kAnySender))) return Batch();
    if (cursor_.ended) return std::nullopt;
    const size_t count = std::min(kBatchRows, cursor_.left());
    Batch rows = cursor_.page.Slice(std::exchange(cursor_.row, cursor_.row + count), count);
    if (cursor_.left() > 0) need_.reset();
    return rows;
  }

 private:
  Inbox& inbox_;
  Need& need_;
  Cursor cursor_;
};

// Of rows that tie, those of the first sender come first.
class ExchangeSource::MergingReader final : public MorselReader {
 public:
  MergingReader(const op::Receive& receive, Inbox& inbox, Need& need)
      : inbox_(inbox), need_(need), cursors_(inbox.senders()), keys_(inbox.senders()) {
    for (const SortKey& key : receive.merge) {
      key_columns_.push_back(PositionOf(receive.symbols, key.value->symbol));
      orders_.push_back({key.descending, key.nulls_first});
    }
  }

  Result<std::optional<Batch>> Next() override {
    std::vector<size_t> heap;
    for (size_t sender = 0; sender < cursors_.size(); ++sender) {
      need_ = sender;
      if (!TRY(Supply(sender))) return Batch();
      if (!cursors_[sender].ended) heap.push_back(sender);
    }
    need_.reset();
    if (heap.empty()) return std::nullopt;
    return Merge(std::move(heap));
  }

 private:
  Result<bool> Supply(size_t sender) {
    Cursor& cursor = cursors_[sender];
    if (cursor.ended || cursor.left() > 0) return true;
    if (!TRY(cursor.Refill(inbox_, sender))) return false;
    if (cursor.ended) return true;
    std::vector<Vector> columns;
    for (const size_t column : key_columns_) columns.push_back(cursor.page.columns[column]);
    keys_[sender] = EncodeKeys(columns, orders_, cursor.page.rows);
    return true;
  }

  // Up to a batch, or to the end of some sender's page.
  Batch Merge(std::vector<size_t> heap) {
    const auto head = [&](size_t sender) {
      return std::pair(keys_[sender].values<StringRef>()[cursors_[sender].row].view(), sender);
    };
    const auto later = [&](size_t a, size_t b) { return head(a) > head(b); };
    std::ranges::make_heap(heap, later);
    std::vector<uint32_t> order;  // At first, the sender of each row.
    std::vector<uint32_t> taken(cursors_.size());
    while (order.size() < kBatchRows) {
      std::ranges::pop_heap(heap, later);
      const size_t sender = heap.back();
      order.push_back(sender);
      ++taken[sender];
      ++cursors_[sender].row;
      if (cursors_[sender].left() == 0) break;
      std::ranges::push_heap(heap, later);
    }

    std::vector<Batch> pieces;
    std::vector<uint32_t> next(cursors_.size());
    for (size_t sender = 0, rows = 0; sender < cursors_.size(); rows += taken[sender++]) {
      next[sender] = rows;
      const Cursor& cursor = cursors_[sender];
      if (taken[sender] > 0) {
        pieces.push_back(cursor.page.Slice(cursor.row - taken[sender], taken[sender]));
      }
    }
    if (pieces.size() == 1) return pieces[0];
    for (uint32_t& row : order) row = next[row]++;
    return Concatenate(pieces).Gather(order);
  }

  Inbox& inbox_;
  Need& need_;
  std::vector<size_t> key_columns_;
  std::vector<KeyOrder> orders_;
  std::vector<Cursor> cursors_;
  std::vector<Vector> keys_;  // Of each cursor's page.
};

ExchangeSource::ExchangeSource(const Plan& receive, std::shared_ptr<Inbox> inbox, size_t threads)
    : receive_(*receive.as<op::Receive>()),
      estimated_rows_(receive.estimated_rows),
      inbox_(std::move(inbox)),
      needs_(receive_.is_gathered ? 1 : threads) {}

void ExchangeSource::KeepOnly(Symbol symbol, IntegerRange range,
                              std::shared_ptr<const KeyBitmap> bitmap) {
  const auto [entry, is_new] = filters_.try_emplace(PositionOf(receive_.symbols, symbol));
  KeyFilter& filter = entry->second;
  if (!is_new) {
    range = {std::max(range.low, filter.range.low), std::min(range.high, filter.range.high)};
  }
  filter.range = range;
  if (range.empty()) wanted_ = false;
  if (bitmap != nullptr &&
      (filter.bitmap == nullptr || bitmap->distinct() < filter.bitmap->distinct())) {
    filter.bitmap = std::move(bitmap);
  }
}

Result<size_t> ExchangeSource::Begin() {
  if (!wanted_) {
    inbox_->Close();
    return 0;
  }
  // A bitmap goes to every sender, and must not be larger than the rows that it could hold back.
  constexpr double kCheapBits = 1 << 20;
  const double bits = kCheapBits + std::min(estimated_rows_, 1e9) * 64 / inbox_->senders();
  inbox_->Open(EncodeKeyFilters(std::exchange(filters_, {}), static_cast<uint64_t>(bits)));
  return needs_.size();
}

Result<std::unique_ptr<MorselReader>> ExchangeSource::Open(size_t morsel, FunctionContext&) {
  if (receive_.merge.empty()) return std::make_unique<Reader>(*inbox_, needs_[morsel]);
  return std::make_unique<MergingReader>(receive_, *inbox_, needs_[morsel]);
}

bool ExchangeSource::IsStarved(size_t morsel) {
  return needs_[morsel] && inbox_->IsStarved(*needs_[morsel]);
}

void ExchangeSource::WhenFed(size_t morsel, Job resume) {
  inbox_->WhenFed(*needs_[morsel], std::move(resume));
}

}  // namespace colonnade::sql::exec
