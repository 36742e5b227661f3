#pragma once

#include <memory>
#include <optional>

#include "sql/exec/expr/evaluator.h"
#include "sql/exec/join/probe.h"

namespace colonnade::sql::exec {

// Joins batches of probe rows with one table: all of the spec's rows, or some that were spilled.
class Matcher {
 public:
  Matcher(const JoinSpec& spec, JoinTable& table, FunctionContext& functions);

  // A flat boolean for Start, for rows that have met no table yet.
  static Vector NoneMatched(size_t rows);
  // If the join has probe leftovers, `matched` gathers what is known of each row until it has met
  // its `last` table, and the leftovers are yielded then.
  void Start(Batch keys, Batch input, Vector& matched, bool last);
  bool has_more() const { return !cursor_.done() || leftovers_due_; }
  Result<Batch> Continue();

 private:
  Batch Combine(const RowPairs& pairs, const JoinSpec::Columns& columns) const;
  Status NoteMatches(const RowPairs& pairs);
  void SettleUnknownMarks();
  Batch ProbeLeftovers();

  const JoinSpec& spec_;
  JoinTable& table_;
  std::optional<Evaluator> residual_;
  std::optional<Evaluator> test_;
  JoinTable::Cursor cursor_;
  Batch input_;
  Batch keys_;
  Vector* matched_ = nullptr;
  bool leftovers_due_ = false;
};

// Of so many of the table's rows, for after all probes.
Batch BuildLeftovers(const JoinSpec& spec, const JoinTable& table, size_t first, size_t count);

}  // namespace colonnade::sql::exec
