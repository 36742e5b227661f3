#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/function/function.h"
#include "sql/plan/plan.h"

// What a node other than the coordinator can compute. It has the session's time zone and clock, but
// not its catalog, settings or sequences.
namespace colonnade::sql::distributed {

bool IsPortable(const Expr& expr);
bool IsPortable(const Operation& operation);

// A bound function, in terms that mean the same in each process of one release.
struct FunctionName {
  std::string name;
  uint32_t overload = 0;
  uint32_t kernel = 0;
  std::vector<Type> argument_types;
  Type result_type;
  Volatility volatility = Volatility::kImmutable;
};

std::optional<FunctionName> NameOf(const BoundFunction& bound);
std::optional<BoundFunction> FunctionNamed(const FunctionName& name);

}  // namespace colonnade::sql::distributed
