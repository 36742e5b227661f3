#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "sql/load/csv/scanner.h"
#include "sql/load/input/peekable_source.h"

namespace colonnade::sql::load {

struct SampleRecord {
  // How many fields hold more than spaces, and how many there are up to the last such.
  size_t CountFilled() const;
  size_t FilledWidth() const;

  size_t begin = 0;  // Offsets in the sample.
  size_t end = 0;
  std::vector<std::string> fields;  // Without their quotes.
  size_t spaced_fields = 0;         // After the first field: those that begin with a space,
  size_t tight_fields = 0;          // and those that begin with anything else but a quote.
};

// The first records of a file, from `begin` on, without those that are empty.
std::vector<SampleRecord> SplitSample(const PeekableSource::Sample& sample, size_t begin,
                                      const Dialect& dialect, size_t max_records);

}  // namespace colonnade::sql::load
