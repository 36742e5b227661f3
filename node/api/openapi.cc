#include "node/api/openapi.h"

#include <fmt/format.h>

#include "base/types/ascii.h"
#include "node/api/responses.h"
#include "node/release.h"

namespace colonnade::node {
namespace {

constexpr std::string_view kComponents = R"json({
"securitySchemes": {
  "password": {"type": "http", "scheme": "basic"},
  "token": {"type": "http", "scheme": "bearer"}},
"requestBodies": {
  "Sql": {"required": true, "content": {
    "text/plain": {"schema": {"type": "string"}},
    "application/json": {"schema": {"type": "object", "required": ["sql"],
      "description": "It may also hold any of the query's options.",
      "properties": {"sql": {"type": "string"}, "params": {"type": "array", "items": {}}}}}}},
  "File": {"required": true, "content": {
    "application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}},
"schemas": {
  "Outcome": {"type": "object",
    "required": ["version", "label", "duplicate", "warnings", "elapsed_ms"],
    "properties": {"version": {"type": "integer"}, "label": {"type": "string", "nullable": true},
      "duplicate": {"type": "boolean"}, "warnings": {"type": "array", "items": {"type": "string"}},
      "elapsed_ms": {"type": "number"}}}},
"responses": {
  "Rows": {"description": "The last statement's answer, as JSON unless `format` says otherwise.",
    "content": {"application/json": {"schema": {"allOf": [{"$ref": "#/components/schemas/Outcome"},
      {"type": "object", "required": ["row_count"], "properties": {
        "columns": {"type": "array", "items": {"type": "object",
          "properties": {"name": {"type": "string"}, "type": {"type": "string"}}}},
        "rows": {"type": "array", "items": {"type": "array", "items": {}}},
        "row_count": {"type": "integer"},
        "transaction": {"type": "string"}}}]}}}},
  "Loaded": {"description": "The whole file has been committed.",
    "content": {"application/json": {"schema": {"allOf": [{"$ref": "#/components/schemas/Outcome"},
      {"type": "object", "required": ["rows_loaded", "rows_rejected"], "properties": {
        "rows_loaded": {"type": "integer"}, "rows_rejected": {"type": "integer"},
        "create_table": {"type": "string"}, "dry_run": {"type": "boolean"},
        "first_rows": {"type": "array", "items": {"type": "object"}}}}]}}}},
  "Changes": {"description": "One change a line. Each version ends with a commit.",
    "content": {"application/x-ndjson": {"schema": {"type": "object", "required": ["version", "op"],
      "properties": {"version": {"type": "integer"}, "op": {"type": "string"},
        "row": {"type": "object"}, "old": {"type": "object"}}}}}},
  "Status": {"description": "This node's view.",
    "content": {"application/json": {"schema": {"type": "object", "properties": {
      "node": {"type": "string"}, "node_id": {"type": "string", "nullable": true},
      "role": {"type": "string", "enum": ["leader", "follower", "candidate", "observer"]},
      "leader": {"type": "string", "nullable": true},
      "leader_id": {"type": "string", "nullable": true},
      "term": {"type": "integer"}, "version": {"type": "integer"},
      "cluster_id": {"type": "string", "nullable": true}, "release": {"type": "string"},
      "feature_level": {"type": "integer"},
      "uptime_s": {"type": "integer"}, "threads": {"type": "integer"},
      "running_requests": {"type": "integer"}}}}}},
  "Object": {"description": "Success.", "content": {"application/json": {"schema": {"type": "object"}}}},
  "Asset": {"description": "Success.", "content": {"text/html": {"schema": {}},
    "text/javascript": {"schema": {}}, "text/css": {"schema": {}}}},
  "Text": {"description": "Success.", "content": {"text/plain": {"schema": {"type": "string"}}}},
  "Error": {"description":
      "After a 4xx or a 503 nothing was written. After a 504, retry under the same label.",
    "content": {"application/json": {"schema": {"type": "object", "required": ["error"],
      "properties": {"error": {"type": "object", "required": ["code", "message"], "properties": {
        "code": {"type": "string", "description": "The SQLSTATE."}, "message": {"type": "string"},
        "position": {"type": "integer"}, "detail": {"type": "string"},
        "hint": {"type": "string"}}}}}}}}}})json";

std::string Reference(std::string_view kind, std::string_view key) {
  return JsonObject().String("$ref", fmt::format("#/components/{}/{}", kind, key)).ToString();
}

std::string Parameters(const RouteDescription& route) {
  std::vector<std::string> parameters;
  if (route.prefix() != route.path) {
    parameters.emplace_back(
        R"({"name":"table","in":"path","required":true,"schema":{"type":"string"}})");
  }
  if (route.options != nullptr) {
    for (const OptionSchema& option : route.options()) {
      parameters.push_back(JsonObject()
                               .String("name", option.name)
                               .String("in", "query")
                               .Raw("schema", option.json)
                               .ToString());
    }
  }
  return fmt::format("[{}]", fmt::join(parameters, ","));
}

std::string Operation(const RouteDescription& route) {
  JsonObject operation;
  operation.String("summary", route.summary)
      .Raw("security", route.needs_login ? R"([{"password":[]},{"token":[]}])" : "[]")
      .Raw("parameters", Parameters(route));
  if (!route.body.empty()) operation.Raw("requestBody", Reference("requestBodies", route.body));
  JsonObject responses;
  responses.Raw("200", Reference("responses", route.answer))
      .Raw("default", Reference("responses", "Error"));
  return operation.Raw("responses", responses.ToString()).ToString();
}

}  // namespace

bool RouteDescription::Matches(std::string_view target) const {
  return prefix() == path ? target == path : target.starts_with(prefix()) && target != prefix();
}

std::string DescribeApi(std::span<const RouteDescription* const> routes) {
  JsonObject paths;
  for (const RouteDescription* route : routes) {
    JsonObject methods;
    methods.Raw(Lowered(route->method), Operation(*route));
    if (!route->other_method.empty()) methods.Raw(Lowered(route->other_method), Operation(*route));
    paths.Raw(route->path, methods.ToString());
  }
  return JsonObject()
      .String("openapi", "3.0.3")
      .Raw("info", JsonObject().String("title", "Colonnade").String("version", kRelease).ToString())
      .Raw("paths", paths.ToString())
      .Raw("components", kComponents)
      .ToString();
}

}  // namespace colonnade::node
