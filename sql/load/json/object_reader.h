#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/result.h"
#include "base/types/json.h"
#include "base/vector/string_heap.h"

namespace colonnade::sql::load {

struct JsonMember {
  std::string_view key;  // Valid until the next object is read.
  JsonView::Kind kind = JsonView::Kind::kNull;
  std::string_view json;  // The value as it is written.
  std::string_view text;  // The content of a string, and else the same.
};

// Takes objects apart, one at a time, and checks all their syntax.
class JsonObjectReader {
 public:
  JsonObjectReader();
  ~JsonObjectReader();

  // `object` lies in a Buffer. Strings that have escapes are built in `heap`.
  Result<std::span<const JsonMember>> Read(std::string_view object, StringHeap& heap);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace colonnade::sql::load
