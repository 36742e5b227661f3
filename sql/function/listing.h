#pragma once

#include <string>
#include <string_view>
#include <vector>

// The registry as people read it.
namespace colonnade::sql {

// One overload: a row of system.functions.
struct ListedFunction {
  std::string_view name;
  std::string_view kind;  // "scalar", "operator", "aggregate", "window" or "set".
  std::string arguments;
  std::string result;
  std::string_view volatility;
  std::string_view family;
  std::string_view description;
};

std::vector<ListedFunction> ListFunctions();

// The text of docs/functions.md.
std::string FunctionReference();

}  // namespace colonnade::sql
