#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/types/composite.h"

// What a client sends. Views point into the message's body. A body of the wrong shape is
// kProtocolViolation, and text that is not UTF-8 is kInvalidByteSequence.
namespace colonnade::net::postgres {

struct BackendKey {
  friend bool operator==(BackendKey, BackendKey) = default;

  int32_t pid = 0;
  uint32_t secret = 0;
};

struct Startup {
  enum class Kind : uint8_t { kSession, kTls, kGss, kCancel };

  Kind kind = Kind::kSession;
  BackendKey key;  // What to cancel.
  std::string user;
  std::string database;
  std::vector<std::pair<std::string, std::string>> settings;  // With those of `options`.
  // What a client of a later protocol has asked for in vain.
  uint16_t minor_version = 0;
  std::vector<std::string> extensions;
};

// Which of some values are binary: none, all, or those that a list marks.
struct Formats {
  bool binary(size_t index) const {
    return list.size() == 1 ? list[0] : index < list.size() && list[index];
  }
  bool fits(size_t count) const { return list.size() <= 1 || list.size() == count; }

  std::vector<bool> list;
};

struct Parse {
  std::string_view statement;
  std::string_view sql;
  std::vector<uint32_t> type_oids;
};

struct Bind {
  std::string_view portal;
  std::string_view statement;
  Formats parameter_formats;
  std::vector<Datum> parameters;
  Formats result_formats;
};

// Of Describe and Close.
struct Target {
  bool is_portal = false;
  std::string_view name;
};

struct Execute {
  std::string_view portal;
  uint32_t max_rows = 0;  // Zero for all.
};

struct SaslStart {
  std::string_view mechanism;
  std::string_view data;
};

Result<Startup> DecodeStartup(std::string_view body);
Result<SaslStart> DecodeSaslStart(std::string_view body);
Result<std::string_view> DecodeText(std::string_view body);  // Of Query and CopyFail.
Result<Parse> DecodeParse(std::string_view body);
Result<Bind> DecodeBind(std::string_view body);
Result<Target> DecodeTarget(std::string_view body);
Result<Execute> DecodeExecute(std::string_view body);

}  // namespace colonnade::net::postgres
