#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/vector/batch.h"

namespace colonnade::sql::load {

struct Fault {
  std::string column;  // Empty if the row as a whole is at fault.
  Error error;
};

// The rows of one piece of a file, and what is wrong with some of them.
struct ParsedRows {
  // A row's first fault counts.
  void Reject(size_t row, std::string_view column, Error error);
  // For a record that did not become a row.
  void RejectRecord(uint32_t position, Error error);
  void DropRejected();

  Batch batch;                      // The columns that the file gives, each flat.
  std::vector<uint32_t> positions;  // Where each row stands in its piece, rising.
  // By column of `batch`: a flag for each row that leaves the value to the default. Often empty.
  std::map<size_t, Vector> absent;

  uint64_t rejected = 0;
  std::map<uint32_t, Fault> faults;  // By position, as many as a load keeps.
  uint64_t empty_rows = 0;           // They were skipped.
  std::set<std::string> notes;       // Guesses that the user should hear of.

 private:
  void Note(uint32_t position, Fault fault);

  std::vector<bool> is_rejected_;
};

}  // namespace colonnade::sql::load
