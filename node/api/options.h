#pragma once

#include "base/result.h"
#include "net/http/request.h"
#include "node/api/row_encoder.h"
#include "node/cluster/request.h"
#include "sql/load/load.h"

namespace colonnade::node {

// An option that is unknown, given twice or badly is kInvalidParameterValue.
Status ReadSqlOptions(const net::NameValues& given, RequestOptions& options, ResultStyle& style);
Status ReadLoadOptions(const net::NameValues& given, RequestOptions& options,
                       sql::LoadOptions& file);

}  // namespace colonnade::node
