#include <functional>
#include <limits>
#include <optional>

#include "base/types/composite.h"
#include "base/vector/compare.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/states.h"

namespace colonnade::sql::aggregate {
namespace {

// Aggregates whose state is one value, folded with each next one.
template <typename T, typename Fold>
struct Folded : RuleBase {
  using Input = T;
  struct State {
    T value = Fold::template Neutral<T>();
    bool seen = false;
  };

  void Add(State& state, T value) { state = {static_cast<T>(Fold()(state.value, value)), true}; }
  void Merge(State& state, const State& other) {
    if (other.seen) Add(state, other.value);
  }
  Status Finish(const State& state, Vector& result, size_t row) const {
    return state.seen ? Put(result, row, state.value) : PutNull(result, row);
  }
};

template <bool kMax>
struct Extreme {
  template <typename T>
  static constexpr T Neutral() {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_floating_point_v<T>) {
      return kMax ? -Limits::infinity() : Limits::quiet_NaN();
    } else {
      return kMax ? Limits::min() : Limits::max();
    }
  }
  template <typename T>
  T operator()(T held, T next) const {
    if constexpr (std::is_floating_point_v<T>) {
      return (kMax ? FloatLess(next, held) : FloatLess(held, next)) ? held : next;
    } else {
      return kMax ? std::max(held, next) : std::min(held, next);
    }
  }
};

template <typename Operation, int kNeutral>
struct Bitwise : Operation {
  template <typename T>
  static constexpr T Neutral() {
    return kNeutral;
  }
};

template <typename Operation, int kNeutral>
constexpr Implementation kBitwise = {[](const BoundFunction& bound) {
  using Fold = Bitwise<Operation, kNeutral>;
  if (bound.result_type.is(TypeId::kSmallint)) return MakeStates<Folded<int16_t, Fold>>(bound);
  if (bound.result_type.is(TypeId::kInteger)) return MakeStates<Folded<int32_t, Fold>>(bound);
  return MakeStates<Folded<int64_t, Fold>>(bound);
}};

// Of the types that only CompareBytes can order.
template <typename T>
struct ExtremeBytes : RuleBase {
  using Input = T;
  using State = std::optional<std::string>;

  void Add(State& state, const T& value) {
    if constexpr (std::is_same_v<T, StringRef>) {
      Offer(state, value.view());
    } else {
      Offer(state, {reinterpret_cast<const char*>(&value), sizeof value});
    }
  }
  void Merge(State& state, const State& other) {
    if (other) Offer(state, *other);
  }
  Status Finish(const State& state, Vector& result, size_t row) const {
    SetDatum(result, row, state ? Datum(*state) : std::nullopt);
    return Ok();
  }
  static std::string Save(const State& state) { return state ? "=" + *state : ""; }
  static State Load(std::string_view saved) {
    return saved.empty() ? State() : State(saved.substr(1));
  }

  void Offer(State& state, std::string_view bytes) {
    if (state) {
      const int order = as_bytes ? bytes.compare(*state) : CompareBytes(input_type, bytes, *state);
      if (max ? order < 0 : order > 0) return;
      extra_bytes -= state->size();
    }
    extra_bytes += bytes.size();
    state = bytes;
  }

  bool max = false;
  bool as_bytes = false;
};

template <bool kMax>
constexpr Implementation kExtreme = {[](const BoundFunction& bound) {
  const Type type = bound.argument_types[0];
  return VisitPhysical(type.physical(), [&]<typename T>() {
    if constexpr (std::is_class_v<T>) {
      return MakeStates(bound, ExtremeBytes<T>{.max = kMax, .as_bytes = ComparesPhysically(type)});
    } else {
      return MakeStates<Folded<T, Extreme<kMax>>>(bound);
    }
  });
}};

Status KeepModifiers(BoundFunction& bound, std::span<const Argument> arguments) {
  if (arguments[0].type.id == bound.result_type.id) {
    bound.argument_types[0] = bound.result_type = arguments[0].type;
  }
  return Ok();
}

void DefineExtreme(FunctionRegistry::Definition definition, const Implementation* implementation) {
  for (const std::string type :
       {"int2", "int4", "int8", "numeric", "float4", "float8", "text", "bpchar", "date", "time",
        "timestamp", "timestamptz", "interval", "anyarray"}) {
    definition.AddOpaque(type + " -> " + type, implementation, KeepModifiers);
  }
}

void DefineBitwise(FunctionRegistry::Definition definition, const Implementation* implementation) {
  definition.AddOpaque("int2 -> int2", implementation)
      .AddOpaque("int4 -> int4", implementation)
      .AddOpaque("int8 -> int8", implementation);
}

}  // namespace

void RegisterExtremes(FunctionRegistry& registry) {
  DefineExtreme(registry.Define("min", "The least value.", kAggregate), &kExtreme<false>);
  DefineExtreme(registry.Define("max", "The greatest value.", kAggregate), &kExtreme<true>);
  registry.Define("bool_and", "Whether all values are true.", kAggregate)
      .AddOpaque("bool -> bool", &kExtreme<false>)
      .Alias("every");
  registry.Define("bool_or", "Whether any value is true.", kAggregate)
      .AddOpaque("bool -> bool", &kExtreme<true>);
  DefineBitwise(registry.Define("bit_and", "The bits that all values have.", kAggregate),
                &kBitwise<std::bit_and<>, -1>);
  DefineBitwise(registry.Define("bit_or", "The bits that any value has.", kAggregate),
                &kBitwise<std::bit_or<>, 0>);
  DefineBitwise(registry.Define("bit_xor", "The bits that an odd number have.", kAggregate),
                &kBitwise<std::bit_xor<>, 0>);
}

}  // namespace colonnade::sql::aggregate
