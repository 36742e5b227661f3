#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "base/result.h"
#include "sql/distributed/fragment.h"
#include "sql/session.h"

// Plans as bytes. They are never stored, and pass only between nodes that agree on PlanFormat.
namespace colonnade::sql::distributed {

// What a worker is told of a query.
struct Orders {
  Fragments fragments;
  Session session;
};

// Differs between builds whose operations or functions do.
uint64_t PlanFormat();

// The fragments that only the coordinator runs lose their plans, and the session all but its time
// zone, times and seed.
Buffer EncodeOrders(const Fragments& fragments, const Session& session);
Result<Orders> DecodeOrders(std::string_view bytes);

}  // namespace colonnade::sql::distributed
