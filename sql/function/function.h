#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"
#include "base/result.h"
#include "base/types/time_zone.h"
#include "base/types/value.h"
#include "base/vector/batch.h"
#include "sql/result_column.h"
#include "sql/session.h"

// What a function is, once the binder has picked it. Operators and casts are functions too.
namespace colonnade {
class MemoryAccount;
}

namespace colonnade::sql {

class RegexCache;

// What kernels use besides their arguments. It serves one thread at a time, and is kept from batch
// to batch: it holds compiled patterns and the state of random().
class FunctionContext {
 public:
  // Contexts of one statement that differ in `stream` draw different random numbers.
  explicit FunctionContext(const Session& session, uint64_t stream = 0);

  const Session& session() const { return *session_; }
  const TimeZone& zone() const { return zone_; }
  Random& random() { return random_; }
  std::shared_ptr<RegexCache>& regexes() { return regexes_; }
  // What large results are charged to, if anything.
  MemoryAccount* memory() const { return memory_; }
  void set_memory(MemoryAccount& memory) { memory_ = &memory; }

 private:
  const Session* session_;
  TimeZone zone_;
  Random random_;
  std::shared_ptr<RegexCache> regexes_;
  MemoryAccount* memory_ = nullptr;
};

// A kernel's input. Each argument is flat or constant, and there is at least one row.
struct Call {
  const Vector& operator[](size_t index) const { return arguments[index]; }

  std::span<const Vector> arguments;
  size_t rows;
  Type result_type;
  FunctionContext& context;
};

using Kernel = Result<Vector> (*)(const Call& call);

// The rows that a set-returning function makes from a batch of arguments.
class Expansion {
 public:
  struct Piece {
    Batch batch;                        // At most kBatchRows; none once the expansion is over.
    std::vector<uint32_t> source_rows;  // The argument row behind each row. Never decreases.
  };

  virtual ~Expansion() = default;
  virtual Result<Piece> Next() = 0;
};

using SetKernel = std::unique_ptr<Expansion> (*)(const Call& call);

// What the binder knows of an argument. Give the value of every constant, NULL included: it keeps
// numbers on narrow types, as in round(x, 2), extract(year FROM d) and small_column = 5.
struct Argument {
  Type type;
  const Value* constant = nullptr;
};

struct BoundFunction;

// Adjusts the types or the kernel once an overload is picked, as sum does for numeric(p,s).
using Refiner = Status (*)(BoundFunction& bound, std::span<const Argument> arguments);

enum class FunctionKind : uint8_t { kScalar, kAggregate, kWindow, kSetReturning };
// A stable function depends on the session; a volatile one may differ at each call.
enum class Volatility : uint8_t { kImmutable, kStable, kVolatile };

struct FunctionTraits {
  FunctionKind kind = FunctionKind::kScalar;
  Volatility volatility = Volatility::kImmutable;
  bool strict = true;  // A NULL argument makes the result NULL, or the set empty.
};

// A parameter's or result's type, which may be one of PostgreSQL's polymorphic ones.
struct TypePattern {
  enum class Kind : uint8_t {
    kExact,
    kAny,  // Anything; an unknown literal becomes text.
    kAnyElement,
    kAnyNonArray,
    kAnyArray,
    kAnyCompatible,
    kAnyCompatibleArray,
  };

  Kind kind = Kind::kExact;
  Type type;
};

// One overload. The registry keeps it for the life of the process.
struct Function : FunctionTraits {
  std::string name;  // In lower case, or an operator's symbol: "+", "=", "<>", "~~" for LIKE.
  std::vector<TypePattern> parameters;
  bool variadic = false;  // The last parameter stands for one or more arguments.
  TypePattern result;
  std::vector<ResultColumn> columns;  // Of a set-returning function whose columns have names.
  std::string_view family;
  std::string_view description;

  Kernel kernel = nullptr;
  SetKernel set_kernel = nullptr;
  const void* implementation = nullptr;  // Of an aggregate or window function.
  Refiner refine = nullptr;
};

// An overload with its types settled. Immutable, and safe from any thread.
struct BoundFunction {
  // Of a scalar function. The arguments have `argument_types` and any shape. A row with a NULL
  // argument raises no error if the function is strict; any other row may.
  Result<Vector> Evaluate(std::span<const Vector> arguments, size_t rows,
                          FunctionContext& context) const;
  Result<Value> Evaluate(std::span<const Value> arguments, const Session& session) const;
  // Of a set-returning function. The context outlives the expansion.
  std::unique_ptr<Expansion> Expand(std::span<const Vector> arguments, size_t rows,
                                    FunctionContext& context) const;

  friend bool operator==(const BoundFunction&, const BoundFunction&) = default;

  const Function* function = nullptr;
  // The caller casts each argument whose type differs, with CastContext::kExplicit. The two sides
  // of a comparison come out with one representation, so they can also be hashed and merged.
  std::vector<Type> argument_types;
  Type result_type;  // For a set of several columns it is `record`; see function->columns.
  Kernel kernel = nullptr;
  Volatility volatility = Volatility::kImmutable;
};

}  // namespace colonnade::sql
