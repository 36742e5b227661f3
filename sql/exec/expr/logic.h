#pragma once

#include <memory>
#include <optional>
#include <span>

#include "base/vector/vector.h"
#include "sql/exec/hash/key_table.h"
#include "sql/exec/rows/selection.h"
#include "sql/plan/expr.h"

// Three-valued logic on vectors, and the pieces of conditional expressions.
namespace colonnade::sql::exec {

Vector Not(const Vector& truth);
Vector NullFlags(const Vector& values);  // IS NULL.
Vector AnyEqual(const Vector& operand, std::span<const Vector> candidates);

// Moves out of `rows` those for which `truth`, which has a value for each, is true.
Selection TakeTrue(Selection& rows, const Vector& truth);

// AND, which false decides, or OR, which true does.
class Connective {
 public:
  Connective(bool deciding, size_t rows);

  const Selection& undecided() const { return undecided_; }
  void Add(const Vector& term);  // With a value for each undecided row.
  Vector result() && { return std::move(result_); }

 private:
  const uint8_t deciding_;
  Vector result_;
  Selection undecided_;
};

// A vector put together from the values for some rows here and some there. The last put counts.
class Patchwork {
 public:
  Patchwork(Type type, size_t rows) : type_(type), rows_(rows) {}

  void Put(const Selection& rows, const Vector& values);
  Vector result() && { return std::move(*result_); }

 private:
  const Type type_;
  const size_t rows_;
  std::optional<Vector> result_;
  bool borrowed_ = false;  // The result is one put's vector, not to be written to.
};

// The list of an IN.
class ConstantSet {
 public:
  // Null unless all are constants, and so many that a hash table beats comparing with each.
  static std::unique_ptr<ConstantSet> Of(std::span<const ExprPtr> list);
  explicit ConstantSet(Type type) : table_({type}) {}

  Vector Contains(const Vector& operand) const;

 private:
  KeyTable table_;
  bool has_null_ = false;
};

}  // namespace colonnade::sql::exec
