#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "sql/load/csv/sample.h"

namespace colonnade::sql::load {

// What the beginning of a CSV file shows, whatever table it is for.
struct Outline {
  Dialect dialect;
  size_t begin = 0;                   // Past the lines that the user or a `sep=` line puts aside.
  std::vector<SampleRecord> records;  // The first from there on.
  std::vector<std::string> notes;

  // The number of fields that most records have, and how many have it.
  size_t usual_width = 0;
  size_t regular_records = 0;
};

// One for each delimiter that the options and the file leave open, the likeliest first.
Result<std::vector<Outline>> OutlineCsv(const PeekableSource::Sample& sample,
                                        const LoadOptions& options);

// Whether the records before this one are few and sparse enough to be a title above a table.
bool FollowsTitle(const Outline& outline, size_t record);

std::string TitleNote(const PeekableSource::Sample& sample, const SampleRecord& header);

}  // namespace colonnade::sql::load
