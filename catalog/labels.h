#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "catalog/catalog.h"

namespace colonnade::catalog {

inline constexpr size_t kMaxLabelBytes = 256;

// How a write under this label ends if the label is still remembered at the given time: as a
// duplicate of the first, which is also a rejection if its content differs.
std::optional<Outcome> OutcomeOfRetry(const Catalog& catalog, const std::string& label,
                                      uint64_t fingerprint, int64_t time_micros);

// Also forgets a few of the labels that are too old or too many.
void RememberLabel(Catalog& catalog, const std::string& name, const Label& label);

}  // namespace colonnade::catalog
