#include "sql/exec/explain.h"

#include <fmt/format.h>

#include "base/types/json.h"
#include "sql/exec/flow/pipeline.h"
#include "sql/plan/describe.h"

namespace colonnade::sql::exec {
namespace {

Measure TotalOf(const Explanation& line) {
  Measure total;
  for (const auto& [node, measure] : line.measures) {
    total = {total.rows + measure.rows, total.bytes + measure.bytes,
             total.nanoseconds + measure.nanoseconds};
  }
  return total;
}

std::string InWords(const Explanation& line, const Measure& measure) {
  if (!line.estimated_rows)
    return fmt::format("sent {} rows, {} bytes", measure.rows, measure.bytes);
  return fmt::format("actual {}, {:.1f} ms, {} bytes", measure.rows, measure.nanoseconds / 1e6,
                     measure.bytes);
}

void AddLines(const Explanation& line, size_t depth, std::vector<Value>& lines) {
  std::vector<std::string> facts;
  if (line.estimated_rows)
    facts.push_back(fmt::format("estimated rows {:.0f}", *line.estimated_rows));
  if (!line.measures.empty()) facts.push_back(InWords(line, TotalOf(line)));
  const std::string indent(2 * depth, ' ');
  lines.push_back(Value::Text(
      indent + line.text + (facts.empty() ? "" : fmt::format("  ({})", fmt::join(facts, ", ")))));
  for (const auto& [node, measure] : line.measures) {
    if (line.measures.size() == 1) break;
    lines.push_back(Value::Text(fmt::format("{}| {}: {}", indent, node, InWords(line, measure))));
  }
  for (const Explanation& input : line.inputs) AddLines(input, depth + 1, lines);
}

std::string InJson(const Explanation& line, const Measure& measure) {
  if (!line.estimated_rows) {
    return fmt::format(R"("Rows Sent": {}, "Bytes Sent": {})", measure.rows, measure.bytes);
  }
  return fmt::format(R"("Actual Rows": {}, "Actual Bytes": {}, "Actual Time": {:.3f})",
                     measure.rows, measure.bytes, measure.nanoseconds / 1e6);
}

std::string Quoted(std::string_view text) {
  std::string quoted;
  AppendJsonString(text, quoted);
  return quoted;
}

std::string InJson(const Explanation& line) {
  std::string json = R"({"Node Type": )" + Quoted(line.text);
  if (line.estimated_rows) json += fmt::format(R"(, "Plan Rows": {:.0f})", *line.estimated_rows);
  if (!line.measures.empty()) json += ", " + InJson(line, TotalOf(line));
  std::vector<std::string> nodes;
  for (const auto& [node, measure] : line.measures) {
    if (node.empty()) continue;
    nodes.push_back(fmt::format(R"({{"Node": {}, {}}})", Quoted(node), InJson(line, measure)));
  }
  if (!nodes.empty()) json += fmt::format(R"(, "Nodes": [{}])", fmt::join(nodes, ", "));
  std::vector<std::string> inputs;
  for (const Explanation& input : line.inputs) inputs.push_back(InJson(input));
  if (!inputs.empty()) json += fmt::format(R"(, "Plans": [{}])", fmt::join(inputs, ", "));
  return json + "}";
}

}  // namespace

void AppendMeasures(const Plan& plan, const std::map<const Plan*, Profile>& profiles,
                    Measures& measures) {
  const auto found = profiles.find(&plan);
  measures.push_back(found == profiles.end() ? Measure()
                                             : Measure{found->second.rows, found->second.bytes,
                                                       found->second.nanoseconds});
  for (const Plan& input : plan.inputs) AppendMeasures(input, profiles, measures);
}

Measure NodeMeasures::Take() {
  return rest.empty() ? Measure() : std::exchange(rest, rest.subspan(1)).front();
}

Explanation Explain(const Plan& plan, const SymbolTable& symbols, std::span<NodeMeasures> nodes,
                    const std::function<void(const Plan&, Explanation&)>& add) {
  Explanation line{Describe(plan.operation, symbols), plan.estimated_rows};
  for (NodeMeasures& node : nodes) line.measures.emplace_back(node.node, node.Take());
  for (const Plan& input : plan.inputs) line.inputs.push_back(Explain(input, symbols, nodes, add));
  if (add) add(plan, line);
  return line;
}

Query QueryOfExplanation(const std::vector<Explanation>& plans, bool as_json) {
  const Type type = as_json ? TypeId::kJson : TypeId::kText;
  std::vector<Value> rows;
  if (as_json) {
    std::vector<std::string> items;
    for (const Explanation& plan : plans) items.push_back(R"({"Plan": )" + InJson(plan) + "}");
    rows.push_back(Value::OfBytes(type, fmt::format("[{}]", fmt::join(items, ", "))));
  } else {
    for (const Explanation& plan : plans) AddLines(plan, 0, rows);
  }
  Query query;
  query.outputs = {query.symbols.Add(type)};
  query.plan = MakePlan(op::Values{query.outputs, {{Vector::FromValues(type, rows)}, rows.size()}});
  return query;
}

}  // namespace colonnade::sql::exec
