#include "node/cli/serve_flags.h"

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/types/utf8.h"
#include "node/cli/machine.h"
#include "node/cli/own_address.h"

namespace colonnade::node {
namespace {

constexpr size_t kMaxThreads = 1024;
constexpr size_t kLeastMemory = size_t{32} << 20;

template <typename... Args>
Error BadFlag(fmt::format_string<Args...> format, Args&&... args) {
  return Error(sqlstate::kInvalidParameterValue, format, std::forward<Args>(args)...);
}

Result<net::Address> ParseAddress(std::string_view flag, std::string text,
                                  uint16_t default_port = net::kDefaultPort) {
  if (!text.empty() && text.find_first_not_of("0123456789") == std::string::npos)
    text.insert(0, "127.0.0.1:");
  const Result<net::Address> address = net::Address::Parse(text, default_port);
  return address.ok() ? address : address.error().While(flag);
}

Result<std::vector<net::Address>> ParseMembers(std::string_view flag,
                                               const std::vector<std::string>& texts) {
  std::vector<net::Address> addresses;
  for (const std::string& text : texts) {
    const net::Address address = TRY(ParseAddress(flag, text));
    if (!IsDialable(address))
      return BadFlag("{}: no node can be reached at {}", flag, address.ToString());
    if (std::ranges::count(addresses, address) > 0)
      return BadFlag("{} names {} twice", flag, address.ToString());
    addresses.push_back(address);
  }
  return addresses;
}

Result<AddressFlags> ParseAddresses(const ServeFlags& flags) {
  AddressFlags addresses{.peers = TRY(ParseMembers("--peers", flags.peers)),
                         .join = TRY(ParseMembers("--join", flags.join))};
  if (!flags.listen.empty()) addresses.listen = TRY(ParseAddress("--listen", flags.listen));
  if (!flags.advertise.empty()) {
    const uint16_t port = addresses.listen ? addresses.listen->port : net::kDefaultPort;
    addresses.advertise = TRY(ParseAddress("--advertise", flags.advertise, port));
    if (!IsDialable(*addresses.advertise))
      return BadFlag("--advertise: no node can be reached at {}", addresses.advertise->ToString());
  }
  return addresses;
}

Result<size_t> ParseThreads(std::string_view text) {
  if (text.empty()) return UsableCpus();
  size_t threads = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, threads).ptr != end || threads < 1 ||
      threads > kMaxThreads) {
    return BadFlag("--threads must be from 1 to {}, not \"{}\"", kMaxThreads, text);
  }
  return threads;
}

Result<size_t> ParseMemoryLimit(std::string_view text) {
  // The rest is for the page cache, and for what the node does not count.
  if (text.empty()) return UsableMemory() / 4 * 3;
  const Result<size_t> bytes = ParseByteSize(text);
  if (!bytes.ok()) return bytes.error().While("--memory-limit");
  if (*bytes < kLeastMemory)
    return BadFlag("--memory-limit must be at least {}MiB", kLeastMemory >> 20);
  return bytes;
}

Result<LogLevel> ParseLogLevel(std::string_view text) {
  constexpr std::string_view kLevels[] = {"debug", "info", "warning", "error"};
  const auto* level = std::ranges::find(kLevels, text);
  if (level == std::end(kLevels))
    return BadFlag("--log-level must be debug, info, warning or error, not \"{}\"", text);
  return static_cast<LogLevel>(level - kLevels);
}

Result<LogFormat> ParseLogFormat(std::string_view text) {
  if (text == "text" || text == "json") return text == "json" ? LogFormat::kJson : LogFormat::kText;
  return BadFlag("--log-format must be text or json, not \"{}\"", text);
}

Status CheckCombination(const ServeFlags& flags) {
  if (!flags.peers.empty() && !flags.join.empty()) {
    return BadFlag("--peers founds a cluster and --join enters one; give only one of them");
  }
  if (flags.observer && flags.join.empty()) return BadFlag("--observer needs --join");
  if (flags.data.empty()) return BadFlag("--data must name a directory");
  if (!IsValidUtf8(flags.zone) || !std::ranges::all_of(flags.tags, IsValidUtf8)) {
    return BadFlag("--zone and --tag must be UTF-8");
  }
  return Ok();
}

Result<std::vector<std::string>> OwnNames(const ServeFlags& flags, const AddressFlags& addresses,
                                          const net::Address& advertised) {
  std::vector<std::string> names = {advertised.host};
  if (addresses.listen) names.push_back(addresses.listen->host);
  if (const Result<net::Address> machine = net::Address::Parse(HostName()); machine.ok())
    names.push_back(machine->host);
  for (const std::string& name : flags.allow_host)
    names.push_back(TRY(ParseAddress("--allow-host", name)).host);
  return names;
}

}  // namespace

void ServeFlags::Declare(FlagParser& parser) {
  parser.Add("--peers", peers, "A,B,C", "Found a cluster of these nodes, this one among them");
  parser.Add("--join", join, "A,B", "Enter a running cluster through any of these members");
  parser.Add("--observer", observer, "With --join: hold data and serve, but never vote");
  parser.Add("--listen", listen, "HOST:PORT",
             "Default: this machine's entry of --peers, or 127.0.0.1:7400");
  parser.Add("--advertise", advertise, "HOST:PORT",
             "Where peers reach this node, if not at --listen");
  parser.Add("--data", data, "DIR", "The data directory, made if absent");
  parser.Add("--zone", zone, "NAME", "The failure domain, such as a rack");
  parser.Add("--tag", tags, "NAME", "A label for this node; repeatable");
  parser.Add("--threads", threads, "N", "Threads for queries and loads. Default: the usable CPUs");
  parser.Add("--memory-limit", memory_limit, "SIZE",
             "Such as 2GiB. Default: 3/4 of the usable memory");
  parser.Add("--journal-dir", journal_dirs, "DIR",
             "Keep small writes here, as on a faster disk; repeatable");
  parser.Add("--backup-dir", backup_dir, "DIR",
             "Where BACKUP writes and RESTORE reads. Default: DATA/backups");
  security.Declare(parser);
  parser.Add("--insecure", insecure, "Listen off loopback, open to anyone who can reach the port");
  parser.Add("--allow-host", allow_host, "NAME", "A further host name that HTTP clients may use");
  parser.Add("--log-level", log_level, "LEVEL", "debug, info, warning or error");
  parser.Add("--log-format", log_format, "NAME", "text or json");
}

Result<ServeConfig> Interpret(const ServeFlags& flags) {
  TRY(CheckCombination(flags));
  ServeConfig config{.node = {.observer = flags.observer,
                              .zone = flags.zone,
                              .tags = flags.tags,
                              .memory_limit = TRY(ParseMemoryLimit(flags.memory_limit))},
                     .data = flags.data,
                     .journal_dirs = flags.journal_dirs,
                     .backup_dir = flags.backup_dir,
                     .threads = TRY(ParseThreads(flags.threads)),
                     .log_level = TRY(ParseLogLevel(flags.log_level)),
                     .log_format = TRY(ParseLogFormat(flags.log_format)),
                     .security = TRY(flags.security.Interpret())};
  const AddressFlags addresses = TRY(ParseAddresses(flags));
  for (const net::Address& peer : addresses.peers) config.node.peers.push_back(peer.ToString());
  for (const net::Address& member : addresses.join) config.node.join.push_back(member.ToString());

  OwnAddress own = TRY(FindOwnAddress(addresses));
  for (const net::Endpoint& endpoint : own.listen) {
    if (endpoint.is_loopback() || flags.insecure || !config.security.secret.empty()) continue;
    return BadFlag(
        "{} is not a loopback address, and anyone who reaches it could read and change everything; "
        "give the cluster a secret (COLONNADE_SECRET or --secret-file), or pass --insecure",
        endpoint.ToAddress().ToString());
  }
  config.own_names = TRY(OwnNames(flags, addresses, own.advertised));
  config.advertised = std::move(own.advertised);
  config.listen = std::move(own.listen);
  return config;
}

Result<size_t> ParseByteSize(std::string_view text) {
  constexpr std::pair<const char*, double> kUnits[] = {
      {"", 1},       {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
      {"TB", 1e12},  {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
      {"K", 0x1p10}, {"M", 0x1p20},   {"G", 0x1p30},   {"T", 0x1p40}};
  double count = -1;
  const char* end = text.data() + text.size();
  std::string unit(std::from_chars(text.data(), end, count, std::chars_format::fixed).ptr, end);
  std::erase(unit, ' ');
  for (const auto& [name, bytes] : kUnits) {
    if (strcasecmp(unit.c_str(), name) == 0 && count >= 0 && count * bytes < 0x1p62)
      return static_cast<size_t>(count * bytes);
  }
  return BadFlag("\"{}\" is not a size such as 512MiB or 2GiB", text);
}

}  // namespace colonnade::node
