#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/result.h"
#include "base/types/value.h"
#include "net/postgres/frontend.h"
#include "sql/session.h"

namespace colonnade::node::postgres {

// The OID zero leaves a type unknown.
Result<std::vector<Type>> ParameterTypes(std::span<const uint32_t> oids);

Result<std::vector<Value>> DecodeParameters(const net::postgres::Bind& bind,
                                            std::span<const Type> types,
                                            const sql::Session& session, int64_t now_micros);

}  // namespace colonnade::node::postgres
