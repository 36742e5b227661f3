#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/vector/hash.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/states.h"

// Approximate aggregates, whose states stay small however many rows there are.
namespace colonnade::sql::aggregate {
namespace {

// HyperLogLog, on hashes. The standard error is 1.04 / sqrt(kRegisters): under 1%.
struct DistinctSketch : RuleBase {
  static constexpr int kIndexBits = 14;
  static constexpr size_t kRegisters = 1 << kIndexBits;
  static constexpr size_t kMostListed = 64;

  // The hashes themselves while they are few, and then the registers.
  using Input = uint64_t;
  struct State {
    std::vector<uint64_t> listed;
    std::string registers;
  };

  void Add(State& state, uint64_t hash) {
    if (state.registers.empty()) {
      if (std::ranges::find(state.listed, hash) != state.listed.end()) return;
      state.listed.push_back(hash);
      extra_bytes += sizeof hash;
      if (state.listed.size() > kMostListed) UseRegisters(state);
      return;
    }
    char& held = state.registers[hash % kRegisters];
    held = std::max<char>(held, std::countl_zero(hash | (kRegisters - 1)) + 1);
  }
  void Merge(State& state, const State& other) {
    for (const uint64_t hash : other.listed) Add(state, hash);
    if (other.registers.empty()) return;
    if (state.registers.empty()) UseRegisters(state);
    std::ranges::transform(state.registers, other.registers, state.registers.begin(),
                           [](char a, char b) { return std::max(a, b); });
  }
  void UseRegisters(State& state) {
    state.registers.resize(kRegisters);
    extra_bytes += kRegisters;
    for (const uint64_t hash : std::exchange(state.listed, {})) Add(state, hash);
  }

  Status Finish(const State& state, Vector& result, size_t row) const {
    if (state.registers.empty()) return Put<int64_t>(result, row, state.listed.size());
    constexpr double kCount = kRegisters;
    double sum = 0;
    for (const char zeros : state.registers) sum += std::ldexp(1, -zeros);
    const double unused = std::ranges::count(state.registers, 0);
    const double by_unused = kCount * std::log(kCount / unused);
    const double by_zeros = kCount * kCount / (2 * std::numbers::ln2 * sum);
    return Put<int64_t>(result, row, std::llround(by_unused < 3 * kCount ? by_unused : by_zeros));
  }

  static std::string Save(const State& state) {
    if (!state.registers.empty()) return state.registers;
    return {reinterpret_cast<const char*>(state.listed.data()),
            state.listed.size() * sizeof(Input)};
  }
  static State Load(std::string_view saved) {
    if (saved.size() == kRegisters) return {{}, std::string(saved)};
    State state{std::vector<uint64_t>(saved.size() / sizeof(Input))};
    saved.copy(reinterpret_cast<char*>(state.listed.data()), saved.size());
    return state;
  }
};

class DistinctSketches final : public States<DistinctSketch> {
 public:
  using States::States;

  Status Update(const Batch& arguments, const uint32_t* groups) override {
    const Vector values = arguments.columns[0].Flatten();
    Vector hashes = Vector::Allocate(TypeId::kBigint, arguments.rows);
    HashVector(values, hashes.mutable_values<uint64_t>());
    hashes.set_nulls(values.null_buffer());
    return States::Update({{hashes}, arguments.rows}, groups);
  }
};

// A t-digest: neighbouring values melt into centroids, which stay small near the two ends.
struct QuantileSketch : RuleBase {
  static constexpr size_t kArguments = 2;
  static constexpr size_t kMostCentroids = 2048;
  static constexpr double kCompression = 200;

  using Input = double;
  struct Centroid {
    double mean;
    double weight;
  };
  struct State {
    double fraction = 0;
    std::vector<Centroid> centroids;
  };

  void Add(State& state, double value, double fraction) {
    state.fraction = fraction;
    if (std::isfinite(value)) Append(state, {value, 1});
  }
  void Merge(State& state, const State& other) {
    if (!other.centroids.empty()) state.fraction = other.fraction;
    for (const Centroid& centroid : other.centroids) Append(state, centroid);
  }
  void Append(State& state, Centroid centroid) {
    std::vector<Centroid>& centroids = state.centroids;
    centroids.push_back(centroid);
    extra_bytes += sizeof centroid;
    if (centroids.size() < kMostCentroids) return;
    const double total = SortAndWeigh(centroids);
    size_t last = 0;
    double before = 0;
    for (const Centroid& next : std::span(centroids).subspan(1)) {
      Centroid& open = centroids[last];
      const double weight = open.weight + next.weight;
      const double at = (before + weight / 2) / total;
      if (weight <= total * std::numbers::pi * std::sqrt(at * (1 - at)) / kCompression) {
        open = {std::lerp(open.mean, next.mean, next.weight / weight), weight};
      } else {
        before += open.weight;
        centroids[++last] = next;
      }
    }
    extra_bytes -= (centroids.size() - last - 1) * sizeof centroid;
    centroids.resize(last + 1);
  }
  static double SortAndWeigh(std::vector<Centroid>& centroids) {
    std::ranges::sort(centroids, {}, &Centroid::mean);
    double total = 0;
    for (const Centroid& centroid : centroids) total += centroid.weight;
    return total;
  }

  Status Finish(State& state, Vector& result, size_t row) const {
    std::vector<Centroid>& centroids = state.centroids;
    if (centroids.empty()) return PutNull(result, row);
    TRY(CheckFraction(state.fraction));
    // How far the wanted rank lies beyond the middle of the centroid in hand.
    double beyond = state.fraction * (SortAndWeigh(centroids) - 1);
    beyond -= (centroids[0].weight - 1) / 2;
    for (size_t i = 0; i + 1 < centroids.size(); ++i) {
      const double gap = (centroids[i].weight + centroids[i + 1].weight) / 2;
      if (beyond < gap) {
        return Put(
            result, row,
            std::lerp(centroids[i].mean, centroids[i + 1].mean, std::max(beyond / gap, 0.0)));
      }
      beyond -= gap;
    }
    return Put(result, row, centroids.back().mean);
  }

  static std::string Save(const State& state) {
    std::string saved(reinterpret_cast<const char*>(&state.fraction), sizeof state.fraction);
    return saved.append(reinterpret_cast<const char*>(state.centroids.data()),
                        state.centroids.size() * sizeof(Centroid));
  }
  static State Load(std::string_view saved) {
    State state{0, std::vector<Centroid>(saved.size() / sizeof(Centroid))};
    saved.copy(reinterpret_cast<char*>(&state.fraction), sizeof state.fraction);
    saved.copy(reinterpret_cast<char*>(state.centroids.data()), saved.size(),
               sizeof state.fraction);
    return state;
  }
};

constexpr Implementation kDistinct = {
    [](const BoundFunction& bound) -> std::unique_ptr<Accumulator> {
      return std::make_unique<DistinctSketches>(bound);
    }};
constexpr Implementation kQuantile = {
    [](const BoundFunction& bound) { return MakeStates<QuantileSketch>(bound); }};

}  // namespace

void RegisterSketches(FunctionRegistry& registry) {
  registry
      .Define("approx_count_distinct", "The number of distinct values, within about 1%.",
              kAggregate)
      .AddOpaque("any -> int8", &kDistinct);
  registry
      .Define("approx_quantile", "About the value at a fraction of the order of the finite values.",
              kAggregate)
      .AddOpaque("float8, float8 -> float8", &kQuantile);
}

}  // namespace colonnade::sql::aggregate
