#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/types/value.h"
#include "sql/copy.h"
#include "sql/session.h"

// The statements about prepared statements and cursors. The connection that keeps those carries
// them out, without Bind.
namespace colonnade::sql {

namespace ast {
struct Statement;
}

struct SessionStatement {
  enum class Kind : uint8_t {
    kPrepare,
    kExecute,
    kDeallocate,
    kDeclare,
    kFetch,
    kMove,
    kClose,
    kDiscardAll,  // Then `inner` resets the session.
  };
  // Cursors only go forward. kForward returns the next `count` rows, kRelative only the last of
  // them, and kAbsolute the row of that number. A count below one asks to stay or go back.
  enum class Direction : uint8_t { kForward, kRelative, kAbsolute };
  static constexpr int64_t kAllRows = INT64_MAX;

  Kind kind = Kind::kPrepare;
  std::string tag;
  std::string name;                             // Empty for ALL.
  std::shared_ptr<const ast::Statement> inner;  // What is prepared or declared.
  std::vector<Type> parameter_types;            // Those that PREPARE lists.
  bool with_hold = false;
  bool binary = false;
  Direction direction = Direction::kForward;
  int64_t count = 1;
};

// Empty for any other statement.
Result<std::optional<SessionStatement>> AsSessionStatement(
    const std::shared_ptr<const ast::Statement>& parsed);

// The arguments of an EXECUTE, as values of the prepared statement's `types`.
Result<std::vector<Value>> EvaluateArguments(const ast::Statement& execute,
                                             std::span<const Type> types, const Session& session,
                                             std::span<const Value> parameters);

// Empty unless it is a COPY.
std::optional<Copy::Direction> CopyDirectionOf(const ast::Statement& parsed);

}  // namespace colonnade::sql
