#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "base/ids.h"
#include "base/vector/batch.h"
#include "sql/plan/expr.h"
#include "sql/plan/symbol.h"

// The logical plan: a tree of operations with value semantics. Each symbol is defined by exactly
// one operation. Unless a comment says otherwise, an operation has one input and yields that
// input's columns followed by those it defines; the optimiser drops whatever is not used.
namespace colonnade::sql {

struct Assignment {
  Symbol symbol;
  ExprPtr value;
};

struct SortKey {
  ExprPtr value;
  bool descending = false;
  bool nulls_first = false;
};

namespace op {

// No input.
struct Scan {
  ObjectId table{};
  std::string name;
  std::vector<ColumnId> columns;  // One for each symbol. Hidden ones may be among them.
  Symbols symbols;
  std::vector<ExprPtr> filters;  // The optimiser moves conditions here.
  Version as_of = 0;             // A past version to read, or zero for the query's own.
  // In a plan that was cut into fragments: which of its context's shares it reads.
  std::optional<uint32_t> share;
  std::vector<uint64_t>
      distinct;  // If that is part of the table: each column's count in all of it.
};

// No input. The rows that another fragment of the query sends to this node.
struct Receive {
  uint32_t fragment = 0;
  Symbols symbols;
  std::vector<SortKey> merge;  // If each sender's rows are sorted: by these columns.
  bool is_gathered = false;    // Each sender's rows stay in their order.
};

// No input.
struct SystemScan {
  std::string name;
  Symbols symbols;  // For the table's columns, all and in order.
};

// No input. The rows of `ready`, or else one row for each list of expressions.
struct Values {
  Symbols symbols;
  Batch ready;
  std::vector<std::vector<ExprPtr>> rows;
};

struct Filter {
  ExprPtr condition;
};

// Adds columns, computed from the input's only.
struct Project {
  std::vector<Assignment> columns;
};

struct AggregateCall {
  Symbol symbol;
  std::shared_ptr<const BoundFunction> function;
  // None for count(*). For an ordered-set aggregate: the direct ones, then what is ordered.
  std::vector<ExprPtr> arguments;
  bool distinct = false;
  ExprPtr filter;              // May be null.
  std::vector<SortKey> order;  // ORDER BY inside the call, or WITHIN GROUP.
  Symbols state;               // Unless the phase is kWhole: the columns of its partial state.
};

// Yields only the keys, the calls and the set number. Keys without calls make SELECT DISTINCT.
struct Aggregate {
  // Across nodes, one that is kPartial yields each call's state in the place of its symbol, and may
  // yield a group more than once. One that is kFinal merges those, and its calls have no arguments.
  enum class Phase : uint8_t { kWhole, kPartial, kFinal };

  std::vector<Assignment> keys;
  std::vector<AggregateCall> calls;
  // Positions in `keys`; empty for plain grouping. A key is NULL in the sets that lack it.
  std::vector<std::vector<size_t>> grouping_sets;
  std::optional<Symbol> set_number;  // An integer from 0. Present if there are grouping sets.
  Phase phase = Phase::kWhole;
};

// The order lasts through the filters, projections, limits and expansions above it.
struct Sort {
  std::vector<SortKey> keys;
  std::optional<uint64_t> top;  // From the optimiser: only so many rows are needed.
};

// Bigint expressions without columns. A null pointer or a NULL means none.
struct Limit {
  ExprPtr count;
  ExprPtr offset;
};

enum class JoinKind : uint8_t {
  kInner,
  kLeft,
  kRight,
  kFull,
  kSemi,    // The left rows that have a match.
  kAnti,    // The left rows that have none.
  kMark,    // Every left row, and `mark`.
  kSingle,  // Like kLeft, but a second match is an error: a scalar subquery.
};

inline bool YieldsLeftOnly(JoinKind kind) {
  return kind == JoinKind::kSemi || kind == JoinKind::kAnti || kind == JoinKind::kMark;
}

// Two inputs. Equalities and IS NOT DISTINCT FROM in the condition become hash keys.
struct Join {
  JoinKind kind = JoinKind::kInner;
  ExprPtr condition;  // Null for none.
  // Without a test, the mark tells whether there is a match: EXISTS. With one, it is the
  // three-valued OR of the test over the matches: IN and ANY.
  std::optional<Symbol> mark;
  ExprPtr mark_test;
  bool dependent = false;   // The right input uses the left one's columns. Unnesting removes this.
  bool build_left = false;  // From the optimiser: the left input is kept in memory, not the right.
};

struct FrameBound {
  enum class Kind : uint8_t {
    kUnboundedPreceding,
    kPreceding,
    kCurrentRow,
    kFollowing,
    kUnboundedFollowing,
  };

  Kind kind = Kind::kCurrentRow;
  ExprPtr offset;  // For kPreceding and kFollowing. Without columns; a bigint unless in RANGE.
  // In RANGE with an offset: the sort key plus or minus the offset, whichever the direction calls
  // for, in the type of the sort key (widen the key so that the sum fits).
  ExprPtr range_edge;
};

struct Frame {
  enum class Unit : uint8_t { kRows, kRange, kGroups };
  enum class Exclusion : uint8_t { kNone, kCurrentRow, kGroup, kTies };

  Unit unit = Unit::kRange;
  FrameBound start = {FrameBound::Kind::kUnboundedPreceding};
  FrameBound end = {FrameBound::Kind::kCurrentRow};
  Exclusion exclusion = Exclusion::kNone;
};

struct WindowCall {
  Symbol symbol;
  std::shared_ptr<const BoundFunction> function;  // A window function or an aggregate.
  std::vector<ExprPtr> arguments;
  ExprPtr filter;  // May be null.
  Frame frame;
};

// The calls that share a partitioning and an order. DISTINCT ON and WITH TIES are windows too.
struct Window {
  std::vector<ExprPtr> partition;
  std::vector<SortKey> order;
  std::vector<WindowCall> calls;
};

// Yields only `symbols`. A union has any number of inputs and the others two. UNION without ALL is
// an Aggregate above a union.
struct SetOperation {
  enum class Kind : uint8_t { kUnionAll, kIntersect, kIntersectAll, kExcept, kExceptAll };

  Kind kind = Kind::kUnionAll;
  Symbols symbols;
  std::vector<Symbols> input_symbols;  // For each input, its columns of the same types.
};

// Computes the first input once, for the CteScans in the second, and yields the second's rows.
struct With {
  uint32_t cte = 0;  // Unique within the query.
  std::string name;
  Symbols symbols;  // Of the first input.
};

// The first input starts the recursion. The second runs again and again, and its CteScan of `cte`
// reads the rows of the round before. Yields only `symbols`.
struct Recursive {
  uint32_t cte = 0;
  bool distinct = false;
  Symbols symbols;
  std::vector<Symbols> input_symbols;
};

// No input.
struct CteScan {
  uint32_t cte = 0;
  Symbols symbols;  // Fresh ones, for all the columns in order.
};

// Repeats each input row for the rows of set-returning functions, which run side by side with the
// shorter padded with NULLs. One in FROM is an Expand above SingleRow().
struct Expand {
  struct Call {
    ExprPtr call;  // A kCall of a set-returning function.
    Symbols symbols;
  };

  std::vector<Call> calls;
  std::optional<Symbol> ordinality;  // A bigint from 1.
};

// TABLESAMPLE. Both expressions are doubles without columns; the seed may be null.
struct Sample {
  bool whole_blocks = false;  // SYSTEM rather than BERNOULLI.
  ExprPtr percent;
  ExprPtr seed;
};

// Fails the query if a condition is false for a row. NULL passes.
struct Check {
  struct Constraint {
    ExprPtr condition;
    Error violation;
  };

  std::vector<Constraint> constraints;
};

}  // namespace op

using Operation =
    std::variant<op::Values, op::Scan, op::SystemScan, op::Filter, op::Project, op::Aggregate,
                 op::Sort, op::Limit, op::Join, op::Window, op::SetOperation, op::With,
                 op::Recursive, op::CteScan, op::Expand, op::Sample, op::Check, op::Receive>;

struct Plan {
  // Null if the operation is another.
  template <typename T>
  T* as() {
    return std::get_if<T>(&operation);
  }
  template <typename T>
  const T* as() const {
    return std::get_if<T>(&operation);
  }

  Operation operation;
  std::vector<Plan> inputs;
  double estimated_rows = 0;  // From the optimiser.
};

// Passes over a plan recurse, so the binder refuses a deeper one.
inline constexpr size_t kMaxPlanDepth = 1000;

struct Query {
  // With EXPLAIN the result is the plan, as one text column.
  enum class Explain : uint8_t { kNo, kPlan, kAnalyze };

  Plan plan;
  Symbols outputs;  // Any of the plan's columns, in any order, even twice.
  SymbolTable symbols;
  Explain explain = Explain::kNo;
  bool explains_as_json = false;  // The column is then of type json, and has one row.
};

Plan MakePlan(Operation operation);
Plan MakePlan(Operation operation, Plan input);
Plan MakePlan(Operation operation, Plan left, Plan right);
Plan SingleRow();  // Without columns.

}  // namespace colonnade::sql
