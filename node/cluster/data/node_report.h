#pragma once

#include <optional>
#include <string>

#include "base/runtime/clock.h"
#include "tablet/repair/cluster_view.h"

namespace colonnade::node {

// A node reports this often when it has no news, and the leader trusts a report for the lease.
inline constexpr Duration kReportInterval = 2s;
inline constexpr Duration kReportLease = 3 * kReportInterval;

std::string EncodeNodeReport(const tablet::NodeReport& report);
std::optional<tablet::NodeReport> DecodeNodeReport(const std::string& bytes);

}  // namespace colonnade::node
