#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "sql/aggregate/accumulator.h"

namespace colonnade::sql::aggregate {

// What a rule may use and change besides its state.
struct RuleBase {
  static constexpr size_t kArguments = 1;

  Type input_type;
  Status failure;          // Reported at the end of the batch.
  size_t extra_bytes = 0;  // What the states hold outside themselves.
};

// The accumulator for a Rule, which skips rows with a NULL argument. A Rule has:
//   Input, State                              State{} stands for no rows
//   void Add(State&, const Input&...)         with kArguments inputs, one or two
//   void Merge(State&, const State&)
//   Status Finish(State&, Vector&, size_t row)
// and, unless State is trivially copyable, Save(const State&) and Load(std::string_view). It may
// have AddAll(State&, const Input*, size_t) for a run of values without NULLs.
template <typename Rule>
class States : public Accumulator {
  using State = Rule::State;
  using Input = Rule::Input;
  static constexpr bool kPlain = std::is_trivially_copyable_v<State>;
  static constexpr size_t kWords = (sizeof(State) + 7) / 8;

 public:
  explicit States(const BoundFunction& bound, Rule rule = {})
      : result_type_(bound.result_type), rule_(std::move(rule)) {
    rule_.input_type = bound.argument_types[0];
  }

  void Resize(size_t groups) override { states_.resize(groups); }

  Status Update(const Batch& arguments, const uint32_t* groups) override {
    State* states = states_.data();
    const size_t rows = arguments.rows;
    const VectorView<Input> view = arguments.columns[0].view<Input>();
    if constexpr (Rule::kArguments == 2) {
      const VectorView<Input> second = arguments.columns[1].view<Input>();
      for (size_t row = 0; row < rows; ++row) {
        if (view.is_null(row) || second.is_null(row)) continue;
        rule_.Add(states[groups == nullptr ? 0 : groups[row]], view[row], second[row]);
      }
    } else if (view.nulls != nullptr) {
      for (size_t row = 0; row < rows; ++row) {
        if (!view.is_null(row)) rule_.Add(states[groups == nullptr ? 0 : groups[row]], view[row]);
      }
    } else if (groups == nullptr) {
      AddAll(arguments.columns[0].Flatten().values<Input>(), rows);
    } else if (view.codes != nullptr) {
      for (size_t row = 0; row < rows; ++row) {
        rule_.Add(states[groups[row]], view.values[view.codes[row]]);
      }
    } else {
      for (size_t row = 0; row < rows; ++row) {
        rule_.Add(states[groups[row]], view.values[row & view.row_mask]);
      }
    }
    return rule_.failure;
  }

  Status Merge(const Batch& partial, const uint32_t* groups) override {
    if constexpr (kPlain) {
      std::array<VectorView<int64_t>, kWords> views;
      for (size_t i = 0; i < kWords; ++i) views[i] = partial.columns[i].view<int64_t>();
      for (size_t row = 0; row < partial.rows; ++row) {
        std::array<int64_t, kWords> words;
        for (size_t i = 0; i < kWords; ++i) words[i] = views[i][row];
        State state;
        std::memcpy(static_cast<void*>(&state), words.data(), sizeof state);
        rule_.Merge(states_[groups[row]], state);
      }
    } else {
      const VectorView<StringRef> saved = partial.columns[0].view<StringRef>();
      for (size_t row = 0; row < partial.rows; ++row) {
        rule_.Merge(states_[groups[row]], Rule::Load(saved[row].view()));
      }
    }
    return rule_.failure;
  }

  Status Combine(std::span<const uint32_t> targets, std::span<const uint32_t> sources) override {
    for (size_t i = 0; i < targets.size(); ++i) {
      rule_.Merge(states_[targets[i]], states_[sources[i]]);
    }
    return rule_.failure;
  }

  Result<PartialStates> Export() override {
    Batch batch{.rows = states_.size()};
    if constexpr (kPlain) {
      for (size_t i = 0; i < kWords; ++i) {
        Vector& column = batch.columns.emplace_back(Vector::Allocate(TypeId::kBigint, batch.rows));
        auto* out = column.mutable_values<int64_t>();
        for (size_t row = 0; row < batch.rows; ++row) {
          out[row] = 0;
          std::memcpy(out + row, reinterpret_cast<const char*>(&states_[row]) + 8 * i,
                      std::min<size_t>(8, sizeof(State)));
        }
      }
    } else {
      Vector& column = batch.columns.emplace_back(Vector::Allocate(TypeId::kBytea, batch.rows));
      for (size_t row = 0; row < batch.rows; ++row) column.SetString(row, Rule::Save(states_[row]));
    }
    return PartialStates{std::move(batch)};
  }

  Result<Vector> Finish(size_t first_group, FunctionContext&) override {
    Vector result = Vector::Allocate(result_type_, states_.size() - first_group);
    for (size_t row = 0; row < result.size(); ++row) {
      TRY(rule_.Finish(states_[first_group + row], result, row));
    }
    return result;
  }

  size_t bytes() const override { return states_.capacity() * sizeof(State) + rule_.extra_bytes; }

 private:
  static_assert(sizeof(State) < 8 || sizeof(State) % 8 == 0);

  void AddAll(const Input* values, size_t rows) {
    if constexpr (requires { rule_.AddAll(states_[0], values, rows); }) {
      rule_.AddAll(states_[0], values, rows);
    } else {
      State state = std::move(states_[0]);  // So that it can stay in registers.
      for (size_t row = 0; row < rows; ++row) rule_.Add(state, values[row]);
      states_[0] = std::move(state);
    }
  }

  const Type result_type_;
  Rule rule_;
  std::vector<State> states_;
};

template <typename Rule>
std::unique_ptr<Accumulator> MakeStates(const BoundFunction& bound, Rule rule = {}) {
  return std::make_unique<States<Rule>>(bound, std::move(rule));
}

template <typename T>
Status Put(Vector& result, size_t row, T value) {
  result.mutable_values<T>()[row] = value;
  return Ok();
}

inline Status PutNull(Vector& result, size_t row) {
  result.SetNull(row);
  return Ok();
}

inline Error FloatOverflow() {
  return Error(sqlstate::kNumericOutOfRange, "value out of range: overflow");
}

}  // namespace colonnade::sql::aggregate
