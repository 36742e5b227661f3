#include <algorithm>
#include <array>
#include <functional>
#include <limits>

#include "base/vector/hash.h"
#include "sql/distributed/cutter.h"
#include "sql/distributed/portability.h"
#include "sql/plan/walk.h"

namespace colonnade::sql::distributed {
namespace {

using Kind = Spread::Kind;
using op::JoinKind;

// Costs are in bytes sent. Putting a row into a hash table takes as long as sending this many.
constexpr double kBuildBytes = 8;

// A side may be copied to every worker unless its rows can come out without a match.
bool MayBeCopied(JoinKind kind, size_t side) {
  if (kind == JoinKind::kInner) return true;
  return kind != JoinKind::kFull && (side == 0) == (kind == JoinKind::kRight);
}

// The scan below, if there are only steady filters and projections on the way.
const op::Scan* PlainScanOf(const Plan& plan) {
  if (IsVolatile(plan.operation) || !IsPortable(plan.operation)) return nullptr;
  if (plan.as<op::Filter>() || plan.as<op::Project>()) return PlainScanOf(plan.inputs[0]);
  return plan.as<op::Scan>();
}

}  // namespace

// Weighs the ways of bringing matching rows together, and takes the cheapest.
class Cutter::JoinCutter {
 public:
  JoinCutter(Cutter& cutter, Plan plan, const SymbolSet& needed)
      : cutter_(cutter),
        plan_(std::move(plan)),
        join_(*plan_.as<op::Join>()),
        needed_(needed),
        workers_(cutter.placement_.workers) {
    for (size_t side : {0, 1}) sides_[side] = cutter.Cut(std::move(plan_.inputs[side]), needed);
    const SymbolSet right = OutputSetOf(sides_[1].plan);
    for (const ExprPtr& condition : ConjunctsOf(join_.condition)) {
      if (const auto key = AsJoinKey(*condition, right)) keys_.push_back({key->left, key->right});
    }
  }

  Piece Cut() {
    Spread spread =
        sides_[0].spread.is_split() || sides_[1].spread.is_split() ? Cheapest()() : OnOneSite();
    for (size_t side : {0, 1}) plan_.inputs[side] = std::move(sides_[side].plan);
    if (join_.kind == JoinKind::kInner) AddEqualColumns(spread);
    return {std::move(plan_), std::move(spread)};
  }

 private:
  using Way = std::function<Spread()>;

  double Bytes(size_t side) const { return BytesOf(sides_[side].plan, needed_); }

  Way Cheapest() {
    if (AreAligned()) return [this] { return OfPartitions(); };
    const double count = workers_.size();
    // Hashing and dealing cost about half as much as sending.
    const auto shuffling = [&](size_t side) { return 1.5 * Bytes(side) * (count - 1) / count; };
    Way best = [this] { return OnSite(kCoordinator); };
    double least = std::numeric_limits<double>::infinity();
    const auto consider = [&](double cost, Way way) {
      if (cost >= least) return;
      least = cost;
      best = std::move(way);
    };
    for (const size_t side : {1, 0}) {
      if (!MayBeCopied(join_.kind, side) || !sides_[1 - side].spread.is_split()) continue;
      if (IsEverywhere(side)) return [this, side] { return Copy(side); };
      const double building = kBuildBytes * sides_[side].plan.estimated_rows;
      const double sending = WholeShareOf(side) == nullptr ? Bytes(side) : 0;
      consider((building + sending) * (count - 1), [this, side] { return Copy(side); });
    }
    if (keys_.empty()) return best;
    const std::optional<size_t> skewed = SkewedSide();
    for (const size_t side : {1, 0}) {
      if (skewed == side || KeysFor(1 - side).empty()) continue;
      consider(shuffling(side), [this, side] { return MoveToTheOther(side); });
    }
    consider(shuffling(0) + shuffling(1), [this, skewed] { return MoveBoth(skewed); });
    return cutter_.placement_.is_small ? [this] { return OnSite(kCoordinator); } : best;
  }

  bool Matches(const std::array<ExprPtr, 2>& key, size_t side, const SymbolSet& equal) const {
    const std::optional<Symbol> column = HashedColumnOf(*key[side]);
    return column && equal.contains(*column);
  }

  bool AreAligned() const {
    const Spread& left = sides_[0].spread;
    const Spread& right = sides_[1].spread;
    if (left.keys.empty() || left.keys.size() != right.keys.size() || left.owners != right.owners) {
      return false;
    }
    for (size_t i = 0; i < left.keys.size(); ++i) {
      const auto joins_them = [&](const auto& key) {
        return Matches(key, 0, left.keys[i]) && Matches(key, 1, right.keys[i]);
      };
      if (std::ranges::none_of(keys_, joins_them)) return false;
    }
    return true;
  }

  // The other side's counterparts of the columns by which this side is spread, if all have one.
  std::vector<ExprPtr> KeysFor(size_t side) const {
    std::vector<ExprPtr> others;
    for (const SymbolSet& equal : sides_[side].spread.keys) {
      const auto key =
          std::ranges::find_if(keys_, [&](const auto& one) { return Matches(one, side, equal); });
      if (key == keys_.end()) return {};
      others.push_back((*key)[1 - side]);
    }
    return others;
  }

  // The hashes of the keys that have a common value in every column.
  std::vector<uint64_t> HotValuesOf(size_t side) const {
    constexpr size_t kMostValues = 64;
    std::vector<uint64_t> hashes;
    for (const auto& key : keys_) {
      const std::optional<Symbol> column = HashedColumnOf(*key[side]);
      const auto hot = column ? cutter_.hot_.find(*column) : cutter_.hot_.end();
      if (hot == cutter_.hot_.end()) return {};
      if (hashes.empty()) {
        hashes = hot->second;
        continue;
      }
      if (hashes.size() * hot->second.size() > kMostValues) return {};
      for (const uint64_t earlier : std::exchange(hashes, {})) {
        for (const uint64_t hash : hot->second) hashes.push_back(CombineHashes(earlier, hash));
      }
    }
    return hashes;
  }

  // The side with a key too common for one node, if its matches can be copied to all.
  std::optional<size_t> SkewedSide() const {
    const size_t larger = Bytes(0) < Bytes(1);
    for (const size_t side : {larger, 1 - larger}) {
      if (!HotValuesOf(side).empty() && MayBeCopied(join_.kind, 1 - side)) return side;
    }
    return std::nullopt;
  }

  bool IsEverywhere(size_t side) const {
    const Spread& spread = sides_[side].spread;
    return spread.kind == Kind::kAny && std::ranges::includes(spread.sites, workers_);
  }

  // The side's share, if each worker could read it whole instead of being sent it.
  Share* WholeShareOf(size_t side) const {
    const op::Scan* scan = PlainScanOf(sides_[side].plan);
    if (scan == nullptr || cutter_.is_forced()) return nullptr;
    const bool is_held =
        std::ranges::includes(cutter_.placement_.places[*scan->share].holders, workers_);
    return is_held ? &cutter_.placement_.shares[*scan->share] : nullptr;
  }

  Spread Copy(size_t side) {
    if (Share* share = WholeShareOf(side)) {
      share->whole = true;
    } else if (!IsEverywhere(side)) {
      sides_[side] = cutter_.Broadcast(std::move(sides_[side]), needed_);
    }
    return sides_[1 - side].spread;
  }

  Spread MoveToTheOther(size_t side) {
    sides_[side] = cutter_.Shuffle(std::move(sides_[side]), needed_, KeysFor(1 - side),
                                   {.owners = sides_[1 - side].spread.owners});
    return OfPartitions();
  }

  Spread MoveBoth(std::optional<size_t> skewed) {
    for (const size_t side : {0, 1}) {
      exec::Routing routing;
      if (skewed) routing = {.hot = HotValuesOf(*skewed), .copies_hot = side != *skewed};
      std::vector<ExprPtr> keys;
      for (const auto& key : keys_) keys.push_back(key[side]);
      sides_[side] = cutter_.Shuffle(std::move(sides_[side]), needed_, keys, std::move(routing));
    }
    return OfPartitions();
  }

  // Of sides that are spread alike. A side that can be padded with NULLs tells nothing any more.
  Spread OfPartitions() const {
    if (join_.kind == JoinKind::kFull) return cutter_.SplitAnyhow();
    Spread spread = sides_[join_.kind == JoinKind::kRight].spread;
    for (size_t i = 0; join_.kind == JoinKind::kInner && i < spread.keys.size(); ++i) {
      spread.keys[i].insert(sides_[1].spread.keys[i].begin(), sides_[1].spread.keys[i].end());
    }
    return spread;
  }

  Spread OnOneSite() {
    Sites common = sides_[0].spread.sites;
    std::erase_if(common, [&](Site site) { return !Contains(sides_[1].spread.sites, site); });
    if (common.empty()) {
      const Sites& larger = sides_[Bytes(0) < Bytes(1)].spread.sites;
      return OnSite(larger[0]);
    }
    const bool is_steady = sides_[0].spread.kind == Kind::kAny &&
                           sides_[1].spread.kind == Kind::kAny && !IsVolatile(plan_.operation);
    return is_steady ? Spread{Kind::kAny, common} : Spread::One(common[0]);
  }

  Spread OnSite(Site site) {
    for (Piece& side : sides_) side = cutter_.Gather(std::move(side), needed_, site);
    return Spread::One(site);
  }

  void AddEqualColumns(Spread& spread) const {
    for (SymbolSet& equal : spread.keys) {
      for (const auto& key : keys_) {
        const std::optional<Symbol> left = HashedColumnOf(*key[0]);
        const std::optional<Symbol> right = HashedColumnOf(*key[1]);
        if (left && right && (equal.contains(*left) || equal.contains(*right))) {
          equal.insert({*left, *right});
        }
      }
    }
  }

  Cutter& cutter_;
  Plan plan_;
  const op::Join& join_;
  const SymbolSet& needed_;
  const Sites& workers_;
  std::array<Piece, 2> sides_;
  std::vector<std::array<ExprPtr, 2>> keys_;  // By side.
};

Piece Cutter::CutJoin(Plan plan, const SymbolSet& needed) {
  return JoinCutter(*this, std::move(plan), needed).Cut();
}

}  // namespace colonnade::sql::distributed
