#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types/composite.h"
#include "base/types/time_zone.h"

// A json value is valid JSON as it was written. A jsonb value is the text that PostgreSQL prints
// for it: keys unique and in order, numbers and strings in one spelling.
namespace colonnade {

inline constexpr size_t kMaxJsonDepth = 256;

Status ValidateJson(std::string_view text);
Result<std::string> ToJsonb(std::string_view text);

// With its quotes.
void AppendJsonString(std::string_view text, std::string& out);
// As to_json does.
void AppendAsJson(Type type, Datum datum, std::string& out, const TimeZone& zone = {});

// Reads valid JSON in place.
class JsonView {
 public:
  // In the order of jsonb.
  enum class Kind : uint8_t { kNull, kString, kNumber, kBoolean, kArray, kObject };
  struct Member;
  class Reader;

  explicit JsonView(std::string_view valid_json);

  Kind kind() const;
  std::string_view text() const { return text_; }  // Without the space around it.
  std::string Unquoted() const;                    // A string's content; else text().
  // An object's members, or an array's elements with no keys; else nothing. A long list is charged
  // to the WorkMeter, and is cut short if that stops: a caller under one must check it afterwards.
  std::vector<Member> Members() const;

 private:
  std::string_view text_;
};

struct JsonView::Member {
  std::string key;
  JsonView value;
};

// The same members one at a time, which takes no memory.
class JsonView::Reader {
 public:
  explicit Reader(const JsonView& value);

  bool at_end() const { return rest_.empty(); }
  Member Next();

 private:
  std::string_view rest_;
  bool has_keys_;
};

}  // namespace colonnade
