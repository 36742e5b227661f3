#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/types/big_endian.h"
#include "base/types/type.h"
#include "net/postgres/frontend.h"

// What a server sends. Each function appends one message to `out`.
namespace colonnade::net::postgres {

template <typename AppendBody>
void AppendMessage(char type, std::string& out, AppendBody append_body) {
  AppendCounted(out += type, append_body, sizeof(int32_t));
}

// The messages without a body.
enum class Mark : char {
  kParseComplete = '1',
  kBindComplete = '2',
  kCloseComplete = '3',
  kEmptyQuery = 'I',
  kCopyDone = 'c',
  kNoData = 'n',
  kPortalSuspended = 's',
};
void AppendMark(Mark mark, std::string& out);

enum class Authentication : uint8_t { kOk = 0, kSasl = 10, kSaslContinue = 11, kSaslFinal = 12 };
void AppendAuthentication(Authentication step, std::string_view data, std::string& out);
void AppendProtocolOffer(std::span<const std::string> unknown_extensions, std::string& out);
void AppendBackendKey(BackendKey key, std::string& out);
void AppendParameterStatus(std::string_view name, std::string_view value, std::string& out);

enum class TransactionStatus : char { kIdle = 'I', kInBlock = 'T', kFailed = 'E' };
void AppendReady(TransactionStatus status, std::string& out);

enum class Severity : uint8_t { kNotice, kWarning, kError, kFatal };
// `sql` is the text that the error's position lies in, if any.
void AppendReport(Severity severity, const Error& error, std::string_view sql, std::string& out);

struct FieldDescription {
  std::string_view name;
  Type type;
  uint32_t table_oid = 0;
  int16_t column_number = 0;
};
void AppendRowDescription(std::span<const FieldDescription> fields, const Formats& formats,
                          std::string& out);
void AppendParameterDescription(std::span<const Type> types, std::string& out);
void AppendCommandComplete(std::string_view tag, std::string& out);

enum class CopyStart : char { kIn = 'G', kOut = 'H' };
void AppendCopyStart(CopyStart start, bool binary, size_t columns, std::string& out);

}  // namespace colonnade::net::postgres
