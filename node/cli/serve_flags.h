#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/log.h"
#include "base/result.h"
#include "net/socket/address.h"
#include "node/cli/flag_parser.h"
#include "node/cli/security_flags.h"
#include "node/cli/stderr_log.h"
#include "node/cluster/options.h"

namespace colonnade::node {

// The flags of a serving node, as they were written. Empty means absent.
struct ServeFlags {
  void Declare(FlagParser& parser);

  std::vector<std::string> peers;
  std::vector<std::string> join;
  std::string listen;
  std::string advertise;
  std::string data = "data";
  std::vector<std::string> journal_dirs;
  std::string backup_dir;
  bool observer = false;
  std::string zone;
  std::vector<std::string> tags;
  std::string threads;
  std::string memory_limit;
  bool insecure = false;
  std::vector<std::string> allow_host;
  std::string log_level = "info";
  std::string log_format = "text";
  SecurityFlags security;
};

// What they mean on this machine.
struct ServeConfig {
  NodeOptions node;  // All but its address, whose port may be the kernel's choice.
  net::Address advertised;
  std::vector<net::Endpoint> listen;
  std::vector<std::string> own_names;
  std::string data;
  std::vector<std::string> journal_dirs;
  std::string backup_dir;
  size_t threads = 0;
  LogLevel log_level = LogLevel::kInfo;
  LogFormat log_format = LogFormat::kText;
  SecurityConfig security;
};

// Resolves host names, and so may block.
Result<ServeConfig> Interpret(const ServeFlags& flags);

// "512MiB", "1.5 GB", "2g" or a number of bytes.
Result<size_t> ParseByteSize(std::string_view text);

}  // namespace colonnade::node
