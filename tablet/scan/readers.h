#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "tablet/scan/part_columns.h"
#include "tablet/scan/predicate.h"
#include "tablet/scan/table_scan.h"

namespace colonnade::tablet {

class KeyProbe;

using Predicates = std::vector<std::shared_ptr<const Predicate>>;

// The parts, the probe and the columns outlive these readers.
std::unique_ptr<MorselReader> ReadRowGroup(const OpenPart& part, size_t row_group,
                                           std::span<const ScanColumn> columns,
                                           Predicates predicates);
std::unique_ptr<MorselReader> ReadBatches(std::span<const OpenPart> parts,
                                          std::span<const ScanColumn> columns,
                                          Predicates predicates);

std::unique_ptr<MorselReader> ReadByKey(std::span<const OpenPart> parts, const KeyProbe& probe,
                                        std::span<const ScanColumn> columns, Predicates predicates);

// From the zone map alone.
Verdict JudgeRowGroup(const OpenPart& part, size_t row_group, const Predicate& predicate);

}  // namespace colonnade::tablet
