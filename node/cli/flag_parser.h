#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace CLI {
class App;
}  // namespace CLI

namespace colonnade::node {

// A command line, from the name of the program or tool on.
using Arguments = std::span<const char* const>;

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

// Prints the error and its hint as one line on standard error, and returns the exit code.
int ExitWith(int exit_code, const Error& error);

// CLI11, whose header is slow to compile, behind the few calls that the program needs.
//
// A name is "--data", "-c,--command" or, for a positional argument, "FILE". The flag --memory-limit
// can also be set by COLONNADE_MEMORY_LIMIT. A list takes commas or a repeated flag.
class FlagParser {
 public:
  enum class Commas : bool { kKeep, kSplit };

  FlagParser(const std::string& usage_name, const std::string& description);
  ~FlagParser();

  void Add(const std::string& name, bool& value, const std::string& help);
  void Add(const std::string& name, std::string& value, const std::string& kind,
           const std::string& help);
  void Add(const std::string& name, std::vector<std::string>& values, const std::string& kind,
           const std::string& help, Commas commas = Commas::kSplit);
  void SetFooter(const std::string& text);

  // The exit code if the program should end now: after --help, --version or a usage error.
  std::optional<int> Parse(Arguments arguments);

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace colonnade::node
