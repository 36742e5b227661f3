#include "net/postgres/frontend.h"

#include <algorithm>
#include <initializer_list>

#include "base/types/ascii.h"
#include "base/types/big_endian.h"
#include "base/types/utf8.h"

namespace colonnade::net::postgres {
namespace {

constexpr uint32_t kMajorVersion = 3;
constexpr uint32_t kCancelRequest = 80877102;
constexpr uint32_t kTlsRequest = 80877103;
constexpr uint32_t kGssRequest = 80877104;

Status Finish(const BigEndianReader& in, std::initializer_list<std::string_view> texts = {}) {
  if (!in.used_exactly()) return Error(sqlstate::kProtocolViolation, "invalid message format");
  for (const std::string_view text : texts) TRY(ValidateUtf8(text));
  return Ok();
}

// Up to a blank that no backslash comes before.
std::string ConsumeWord(std::string_view& text) {
  std::string word;
  for (; !text.empty() && !IsSpace(text[0]); text.remove_prefix(1)) {
    if (text.size() > 1) Consume(text, '\\');
    word += text[0];
  }
  ConsumeWhile(text, IsSpace);
  return word;
}

// "-c name=value --other-name=value"
Status ReadOptions(std::string_view options, Startup& startup) {
  // They go first, as a setting that is a parameter of its own overrides them.
  auto place = startup.settings.begin();
  for (options = TrimSpace(options); !options.empty();) {
    const std::string word = ConsumeWord(options);
    const bool is_setting = word.starts_with("-c") || word.starts_with("--");
    const std::string setting = word == "-c" ? ConsumeWord(options)
                                : is_setting ? word.substr(2)
                                             : "";
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      return Error(sqlstate::kSyntaxError, "invalid command-line argument for server process: {}",
                   word);
    }
    std::string name = setting.substr(0, equals);
    std::ranges::replace(name, '-', '_');
    place = startup.settings.emplace(place, std::move(name), setting.substr(equals + 1)) + 1;
  }
  return Ok();
}

Status ReadParameters(BigEndianReader& in, Startup& startup) {
  for (std::string_view name; !(name = in.Terminated()).empty();) {
    const std::string_view value = in.Terminated();
    TRY(ValidateUtf8(name));
    TRY(ValidateUtf8(value));
    if (name == "user") {
      startup.user = value;
    } else if (name == "database") {
      startup.database = value;
    } else if (name == "options") {
      TRY(ReadOptions(value, startup));
    } else if (name == "replication") {
      const std::string wish = Lowered(value);
      if (wish != "false" && wish != "off" && wish != "no" && wish != "0")
        return Error(sqlstate::kFeatureNotSupported, "replication connections are not supported");
    } else if (name.starts_with("_pq_.")) {
      startup.extensions.emplace_back(name);
    } else {
      startup.settings.emplace_back(name, value);
    }
  }
  return Ok();
}

Result<Formats> ReadFormats(BigEndianReader& in) {
  Formats formats;
  for (auto count = in.Read<uint16_t>(); count > 0 && in.ok(); --count) {
    const auto code = in.Read<int16_t>();
    if (code != 0 && code != 1) {
      return Error(sqlstate::kInvalidParameterValue, "unsupported format code: {}", code);
    }
    formats.list.push_back(code == 1);
  }
  return formats;
}

}  // namespace

Result<Startup> DecodeStartup(std::string_view body) {
  BigEndianReader in(body);
  Startup startup;
  const auto code = in.Read<uint32_t>();
  if (code == kTlsRequest || code == kGssRequest) {
    startup.kind = code == kTlsRequest ? Startup::Kind::kTls : Startup::Kind::kGss;
  } else if (code == kCancelRequest) {
    startup.kind = Startup::Kind::kCancel;
    startup.key = {in.Read<int32_t>(), in.Read<uint32_t>()};
  } else if (code >> 16 == kMajorVersion) {
    startup.minor_version = static_cast<uint16_t>(code);
    TRY(ReadParameters(in, startup));
    if (startup.database.empty()) startup.database = startup.user;
  } else if (in.ok()) {
    return Error(sqlstate::kFeatureNotSupported,
                 "unsupported frontend protocol {}.{}: server supports 3.0", code >> 16,
                 code & 0xFFFF);
  }
  TRY(Finish(in));
  return startup;
}

Result<SaslStart> DecodeSaslStart(std::string_view body) {
  BigEndianReader in(body);
  const SaslStart start = {in.Terminated(), in.Counted().value_or("")};
  TRY(Finish(in, {start.mechanism}));
  return start;
}

Result<std::string_view> DecodeText(std::string_view body) {
  BigEndianReader in(body);
  const std::string_view text = in.Terminated();
  TRY(Finish(in, {text}));
  return text;
}

Result<Parse> DecodeParse(std::string_view body) {
  BigEndianReader in(body);
  Parse parse = {in.Terminated(), in.Terminated()};
  for (auto count = in.Read<uint16_t>(); count > 0 && in.ok(); --count) {
    parse.type_oids.push_back(in.Read<uint32_t>());
  }
  TRY(Finish(in, {parse.statement, parse.sql}));
  return parse;
}

Result<Bind> DecodeBind(std::string_view body) {
  BigEndianReader in(body);
  Bind bind = {in.Terminated(), in.Terminated()};
  bind.parameter_formats = TRY(ReadFormats(in));
  for (auto count = in.Read<uint16_t>(); count > 0 && in.ok(); --count) {
    bind.parameters.push_back(in.Counted());
  }
  bind.result_formats = TRY(ReadFormats(in));
  TRY(Finish(in, {bind.portal, bind.statement}));
  return bind;
}

Result<Target> DecodeTarget(std::string_view body) {
  BigEndianReader in(body);
  const char kind = in.Read<char>();
  const Target target = {kind == 'P', in.Terminated()};
  TRY(Finish(in, {target.name}));
  if (kind == 'P' || kind == 'S') return target;
  return Error(sqlstate::kProtocolViolation, "the message names neither a statement nor a portal");
}

Result<Execute> DecodeExecute(std::string_view body) {
  BigEndianReader in(body);
  const Execute execute = {in.Terminated(), static_cast<uint32_t>(std::max(in.Read<int32_t>(), 0))};
  TRY(Finish(in, {execute.portal}));
  return execute;
}

}  // namespace colonnade::net::postgres
