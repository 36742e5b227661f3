#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "net/http/request.h"
#include "node/api/row_encoder.h"
#include "node/cluster/request.h"

namespace colonnade::node {

struct FeedRequest;

// An option that is unknown, given twice or badly is kInvalidParameterValue.
Status ReadSqlOptions(const net::NameValues& given, RequestOptions& options, ResultStyle& style);
Status ReadLoadOptions(const net::NameValues& given, LoadRequest& load);
Status ReadChangeOptions(const net::NameValues& given, FeedRequest& feed, ResultStyle& style);

struct OptionSchema {
  std::string name;
  std::string json;  // As in OpenAPI.
};

// The options that those take.
std::vector<OptionSchema> DescribeSqlOptions();
std::vector<OptionSchema> DescribeLoadOptions();
std::vector<OptionSchema> DescribeChangeOptions();

}  // namespace colonnade::node
