#include "sql/aggregate/builtins.h"

#include "sql/aggregate/accumulator.h"
#include "sql/aggregate/families.h"

namespace colonnade::sql {
namespace {

using aggregate::Implementation;
using enum aggregate::WindowFunction;

template <aggregate::WindowFunction kFunction>
constexpr Implementation kWindow = {.window = kFunction};

void RegisterWindowFunctions(FunctionRegistry& registry) {
  const auto define = [&](std::string_view name, std::string_view description) {
    return registry.Define(name, description, {.kind = FunctionKind::kWindow, .strict = false});
  };
  define("row_number", "The row's number in its partition, from 1.")
      .AddOpaque("-> int8", &kWindow<kRowNumber>);
  define("rank", "The number of the first row that ties with this one.")
      .AddOpaque("-> int8", &kWindow<kRank>);
  define("dense_rank", "The rank without gaps after ties.")
      .AddOpaque("-> int8", &kWindow<kDenseRank>);
  define("percent_rank", "The rank on a scale from 0 to 1.")
      .AddOpaque("-> float8", &kWindow<kPercentRank>);
  define("cume_dist", "The share of rows up to the last that ties with this one.")
      .AddOpaque("-> float8", &kWindow<kCumeDist>);
  define("ntile", "Which of n nearly equal parts of the partition holds the row.")
      .AddOpaque("int4 -> int4", &kWindow<kNtile>);
  const auto define_shift = [&](std::string_view name, std::string_view description,
                                const Implementation* implementation) {
    define(name, description)
        .AddOpaque("anyelement -> anyelement", implementation)
        .AddOpaque("anyelement, int4 -> anyelement", implementation)
        .AddOpaque("anycompatible, int4, anycompatible -> anycompatible", implementation);
  };
  define_shift("lag", "The value n rows earlier, or else the default.", &kWindow<kLag>);
  define_shift("lead", "The value n rows later, or else the default.", &kWindow<kLead>);
  define("first_value", "The value in the frame's first row.")
      .AddOpaque("anyelement -> anyelement", &kWindow<kFirstValue>);
  define("last_value", "The value in the frame's last row.")
      .AddOpaque("anyelement -> anyelement", &kWindow<kLastValue>);
  define("nth_value", "The value in the frame's nth row.")
      .AddOpaque("anyelement, int4 -> anyelement", &kWindow<kNthValue>);
}

}  // namespace

Status aggregate::KeepDecimal(BoundFunction& bound, std::span<const Argument> arguments) {
  if (arguments[0].type.is_decimal()) bound.argument_types[0] = arguments[0].type;
  return Ok();
}

void RegisterAggregates(FunctionRegistry& registry) {
  registry.BeginFamily("Aggregates");
  aggregate::RegisterCount(registry);
  aggregate::RegisterSums(registry);
  aggregate::RegisterExtremes(registry);
  aggregate::RegisterLists(registry);
  registry.BeginFamily("Statistical aggregates");
  aggregate::RegisterStatistics(registry);
  aggregate::RegisterQuantiles(registry);
  aggregate::RegisterSketches(registry);
  registry.BeginFamily("Window functions");
  RegisterWindowFunctions(registry);
}

bool IsOrderedSet(const Function& function) {
  return function.kind == FunctionKind::kAggregate &&
         static_cast<const Implementation*>(function.implementation)->ordered_set;
}

}  // namespace colonnade::sql
