#pragma once

#include <deque>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/function/function.h"

namespace colonnade::sql {

// Every function and operator. It feeds the binder, system.functions and docs/functions.md.
//
//   registry.Define("left", "The first n characters.").Add("text, int4 -> text", Left);
//   registry.Define("max", "The largest value.", {.kind = FunctionKind::kAggregate})
//       .AddOpaque("anyelement -> anyelement", &kMax);
//
// A signature names types as FindType does, with "[]" for arrays, or "any", "anyelement",
// "anynonarray", "anyarray", "anycompatible" or "anycompatiblearray". "..." after the last
// parameter makes it variadic, and a set's result may be columns: "-> key text, value json".
// A parameter takes its type without modifiers, so `numeric` means the plain one unless a Refiner
// says otherwise; a polymorphic one keeps them.
class FunctionRegistry {
 public:
  // Adds overloads under one name and description.
  class Definition {
   public:
    Definition& Add(std::string_view signature, Kernel kernel, Refiner refine = nullptr);
    Definition& AddSet(std::string_view signature, SetKernel kernel);
    Definition& AddOpaque(std::string_view signature, const void* implementation,
                          Refiner refine = nullptr);
    // Marks the overload added last as depending on the session.
    Definition& Stable();
    // Gives the overloads added so far another name as well.
    Definition& Alias(std::string_view name);

   private:
    friend class FunctionRegistry;
    Definition(FunctionRegistry& registry, Function common)
        : registry_(registry), common_(std::move(common)) {}
    Function& AddOverload(std::string_view signature, Refiner refine);

    FunctionRegistry& registry_;
    Function common_;
    std::vector<Function*> overloads_;
  };

  // The built-in functions, gathered at first use.
  static const FunctionRegistry& Get();

  // The heading in the reference of what is defined next. This and descriptions are literals.
  void BeginFamily(std::string_view family) { family_ = family; }
  Definition Define(std::string_view name, std::string_view description,
                    FunctionTraits traits = {});

  std::span<const Function* const> Find(std::string_view name) const;
  const std::deque<Function>& all() const { return functions_; }  // In order of definition.

 private:
  Function& Insert(Function function);

  std::string_view family_;
  std::deque<Function> functions_;
  std::map<std::string, std::vector<const Function*>, std::less<>> by_name_;
};

}  // namespace colonnade::sql
