#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "node/api/options.h"

namespace colonnade::node {

struct RouteDescription {
  // "/v1/load/{table}" matches any path that goes on after "/v1/load/".
  std::string_view prefix() const { return path.substr(0, path.find('{')); }
  bool Matches(std::string_view target) const;

  std::string_view path;
  std::string_view method;
  std::string_view other_method;
  bool needs_login = true;
  std::string_view summary;
  std::string_view answer;  // A key of the "responses" in openapi.cc.
  std::string_view body;    // A key of the "requestBodies" there, or empty.
  std::vector<OptionSchema> (*options)() = nullptr;
};

// An OpenAPI 3.0 document, made from the very tables that the server goes by.
std::string DescribeApi(std::span<const RouteDescription* const> routes);

}  // namespace colonnade::node
