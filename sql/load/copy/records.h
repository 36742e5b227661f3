#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types/composite.h"
#include "sql/copy.h"

// The three formats of COPY, as PostgreSQL's manual gives them.
namespace colonnade::sql::copy {

// Finds where records end, in data that grows. It looks at each byte of text once.
class RecordFinder {
 public:
  explicit RecordFinder(const Copy& copy) : copy_(copy) {}

  // The size, with its line end, of the record that `data` begins with. After zero, which means
  // that it is not whole, the next call must be for the same record.
  size_t Find(std::string_view data);
  bool in_quotes() const { return quoted_; }

 private:
  size_t FindLine(std::string_view data);

  const Copy& copy_;
  size_t searched_ = 0;
  bool quoted_ = false;
};

// The size of the header that binary data begins with, or zero if it is not whole.
Result<size_t> FindBinaryHeader(std::string_view data);
bool IsEndMarker(std::string_view record, const Copy& copy);

// Takes a record apart, and undoes its quotes and escapes.
class FieldSplitter {
 public:
  explicit FieldSplitter(const Copy& copy) : copy_(copy) {}

  // The fields last until the next call, and no longer than the record.
  const std::vector<Datum>& Split(std::string_view record);

 private:
  Datum ConsumeText(std::string_view& line);
  Datum ConsumeCsv(std::string_view& line);

  const Copy& copy_;
  std::vector<Datum> fields_;
  std::string decoded_;
};

// For writing.
std::string BinaryHeader();
inline constexpr std::string_view kBinaryTrailer = "\xFF\xFF";
// A field of text or CSV that is not NULL. `alone` if its line has no other.
void AppendField(std::string_view text, const Copy& copy, bool force_quote, bool alone,
                 std::string& out);

}  // namespace colonnade::sql::copy
