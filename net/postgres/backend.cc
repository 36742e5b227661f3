#include "net/postgres/backend.h"

#include "base/ids.h"
#include "base/types/type_name.h"
#include "base/types/utf8.h"

namespace colonnade::net::postgres {
namespace {

void AppendTerminated(std::string_view text, std::string& out) {
  out.append(text.substr(0, text.find('\0'))).push_back('\0');
}

}  // namespace

void AppendMark(Mark mark, std::string& out) {
  AppendMessage(Raw(mark), out, [] {});
}

void AppendAuthentication(Authentication step, std::string_view data, std::string& out) {
  AppendMessage('R', out, [&] {
    AppendBigEndian<int32_t>(Raw(step), out);
    out += data;
  });
}

void AppendProtocolOffer(std::span<const std::string> unknown_extensions, std::string& out) {
  AppendMessage('v', out, [&] {
    AppendBigEndian<int32_t>(3 << 16, out);
    AppendBigEndian<uint32_t>(unknown_extensions.size(), out);
    for (const std::string& extension : unknown_extensions) AppendTerminated(extension, out);
  });
}

void AppendBackendKey(BackendKey key, std::string& out) {
  AppendMessage('K', out, [&] {
    AppendBigEndian(key.pid, out);
    AppendBigEndian(key.secret, out);
  });
}

void AppendParameterStatus(std::string_view name, std::string_view value, std::string& out) {
  AppendMessage('S', out, [&] {
    AppendTerminated(name, out);
    AppendTerminated(value, out);
  });
}

void AppendReady(TransactionStatus status, std::string& out) {
  AppendMessage('Z', out, [&] { out += Raw(status); });
}

void AppendReport(Severity severity, const Error& error, std::string_view sql, std::string& out) {
  constexpr std::string_view kNames[] = {"NOTICE", "WARNING", "ERROR", "FATAL"};
  const auto field = [&](char code, std::string_view text) {
    if (!text.empty()) AppendTerminated(text, out += code);
  };
  AppendMessage(severity >= Severity::kError ? 'E' : 'N', out, [&] {
    field('S', kNames[Raw(severity)]);
    field('V', kNames[Raw(severity)]);
    field('C', error.code().code());
    field('M', error.message());
    field('D', error.detail());
    field('H', error.hint());
    if (error.position() > 0 && !sql.empty()) {
      field('P', std::to_string(CountCharacters(sql.substr(0, error.position() - 1)) + 1));
    }
    out += '\0';
  });
}

void AppendRowDescription(std::span<const FieldDescription> fields, const Formats& formats,
                          std::string& out) {
  AppendMessage('T', out, [&] {
    AppendBigEndian<uint16_t>(fields.size(), out);
    for (size_t i = 0; i < fields.size(); ++i) {
      AppendTerminated(fields[i].name, out);
      AppendBigEndian(fields[i].table_oid, out);
      AppendBigEndian(fields[i].column_number, out);
      AppendBigEndian(OidOf(fields[i].type), out);
      AppendBigEndian(LengthOf(fields[i].type), out);
      AppendBigEndian(ModifierOf(fields[i].type), out);
      AppendBigEndian<int16_t>(formats.binary(i), out);
    }
  });
}

void AppendParameterDescription(std::span<const Type> types, std::string& out) {
  AppendMessage('t', out, [&] {
    AppendBigEndian<uint16_t>(types.size(), out);
    for (const Type type : types) AppendBigEndian(OidOf(type), out);
  });
}

void AppendCommandComplete(std::string_view tag, std::string& out) {
  AppendMessage('C', out, [&] { AppendTerminated(tag, out); });
}

void AppendCopyStart(CopyStart start, bool binary, size_t columns, std::string& out) {
  AppendMessage(Raw(start), out, [&] {
    out += static_cast<char>(binary);
    AppendBigEndian<uint16_t>(columns, out);
    for (size_t i = 0; i < columns; ++i) AppendBigEndian<int16_t>(binary, out);
  });
}

}  // namespace colonnade::net::postgres
