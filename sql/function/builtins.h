#pragma once

#include <array>
#include <string_view>

#include "sql/function/registry.h"

namespace colonnade::sql {

inline constexpr FunctionTraits kStable = {.volatility = Volatility::kStable};
inline constexpr FunctionTraits kVolatile = {.volatility = Volatility::kVolatile};
inline constexpr FunctionTraits kAcceptsNulls = {.strict = false};
// For functions that print values of any type, which depends on the time zone.
inline constexpr FunctionTraits kPrintsAnything = {.volatility = Volatility::kStable,
                                                   .strict = false};

// By TypePattern::Kind.
inline constexpr std::array<std::string_view, 7> kPolymorphicNames = {
    "", "any", "anyelement", "anynonarray", "anyarray", "anycompatible", "anycompatiblearray"};

void RegisterBuiltins(FunctionRegistry& registry);

// Each is in the file of its name.
void RegisterComparison(FunctionRegistry& registry);
void RegisterArithmetic(FunctionRegistry& registry);
void RegisterRounding(FunctionRegistry& registry);
void RegisterMathematics(FunctionRegistry& registry);
void RegisterConcatenation(FunctionRegistry& registry);
void RegisterStrings(FunctionRegistry& registry);
void RegisterEncodings(FunctionRegistry& registry);
void RegisterLike(FunctionRegistry& registry);
void RegisterRegex(FunctionRegistry& registry);
void RegisterTimeArithmetic(FunctionRegistry& registry);
void RegisterExtract(FunctionRegistry& registry);
void RegisterTruncate(FunctionRegistry& registry);
void RegisterMoments(FunctionRegistry& registry);
void RegisterTimeFormat(FunctionRegistry& registry);
void RegisterTimeScan(FunctionRegistry& registry);
void RegisterNumberFormat(FunctionRegistry& registry);
void RegisterArrays(FunctionRegistry& registry);
void RegisterRecords(FunctionRegistry& registry);
void RegisterJsonAccess(FunctionRegistry& registry);
void RegisterJsonBuilding(FunctionRegistry& registry);
void RegisterJsonbEditing(FunctionRegistry& registry);
void RegisterSeries(FunctionRegistry& registry);
void RegisterSettings(FunctionRegistry& registry);
void RegisterSequenceFunctions(FunctionRegistry& registry);
void RegisterSessionInfo(FunctionRegistry& registry);

}  // namespace colonnade::sql
