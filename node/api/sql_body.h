#pragma once

#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/result.h"
#include "base/types/value.h"
#include "net/http/request.h"

namespace colonnade::node {

struct SqlBody {
  std::string sql;
  std::vector<Value> parameters;
  net::NameValues options;  // Spelled as in a query string.
};

// No statement begins with a brace or a bracket, so the body itself says whether it is JSON. Its
// Content-Type would not: `curl -d` calls everything a form.
Result<SqlBody> ParseSqlBody(const Buffer& body);

}  // namespace colonnade::node
