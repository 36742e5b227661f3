#include "sql/exec/explain.h"

#include <fmt/format.h>

#include "sql/plan/describe.h"

namespace colonnade::sql::exec {
namespace {

void AddLines(const Plan& plan, const SymbolTable& symbols, const Profiles* profiles, size_t depth,
              std::vector<Value>& lines) {
  std::string line = fmt::format("{:{}}{}  (estimated rows {:.0f}", "", 2 * depth,
                                 Describe(plan.operation, symbols), plan.estimated_rows);
  if (profiles != nullptr && profiles->contains(&plan)) {
    const Profile& profile = profiles->at(&plan);
    line += fmt::format(", actual {}, {:.1f} ms", profile.rows.load(), profile.nanoseconds / 1e6);
  }
  lines.push_back(Value::Text(line + ")"));
  for (const Plan& input : plan.inputs) AddLines(input, symbols, profiles, depth + 1, lines);
}

}  // namespace

Batch Explain(const Query& query, const Profiles* profiles) {
  std::vector<Value> lines;
  AddLines(query.plan, query.symbols, profiles, 0, lines);
  return {{Vector::FromValues(TypeId::kText, lines)}, lines.size()};
}

}  // namespace colonnade::sql::exec
