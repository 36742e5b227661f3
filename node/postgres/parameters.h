#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types/value.h"
#include "net/postgres/frontend.h"

namespace colonnade::node::postgres {

// The OID zero leaves a type unknown.
Result<std::vector<Type>> ParameterTypes(std::span<const uint32_t> oids);

Result<std::vector<Value>> DecodeParameters(const net::postgres::Bind& bind,
                                            std::span<const Type> types, std::string_view time_zone,
                                            int64_t now_micros);

}  // namespace colonnade::node::postgres
