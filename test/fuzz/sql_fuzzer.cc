// SQL text, which a node parses, binds and runs in a transaction that is then abandoned. The first
// line is a comment with the number of the script whose tables are there.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdlib>
#include <set>

#include "base/types/utf8.h"
#include "sql/redact.h"
#include "sql/statement.h"
#include "test/fuzz/fuzzer.h"
#include "test/fuzz/scripts.h"
#include "test/support/node_session.h"

namespace colonnade::fuzz {
namespace {

using Tokens = std::vector<std::string_view>;

// In simulated time, this is a few dozen jobs.
constexpr std::string_view kBegin = "BEGIN; SET statement_timeout = '3ms'";

constexpr std::string_view kExtremes[] = {"0",
                                          "(-1)",
                                          "NULL",
                                          "''",
                                          "32767::int2",
                                          "(-32768)::int2",
                                          "2147483647",
                                          "(-2147483648)::int",
                                          "9223372036854775807",
                                          "(-9223372036854775808)::int8",
                                          "99999999999999999999999999999999999999",
                                          "1e-38",
                                          "1e308::float8",
                                          "'NaN'",
                                          "'infinity'",
                                          "'-infinity'",
                                          "'294276-12-31 23:59:59'",
                                          "'4714-11-24 BC'",
                                          "'5874897-12-31'",
                                          "'178956970 years 2147483647 days 2562047788 hours'",
                                          "'-178956970 years -2147483648 days -2562047788 hours'"};

template <typename List>
const auto& AnyOf(const List& list, Random& random) {
  return list[random.Below(std::size(list))];
}

size_t ScriptOf(std::string_view input) {
  const std::string number(input.substr(std::min<size_t>(2, input.size()), 3));
  return std::strtoul(number.c_str(), nullptr, 10) % Scripts().size();
}

// Whether one may well stand where the other does.
bool AreAlike(std::string_view a, std::string_view b) {
  const auto kind = [](unsigned char c) {
    return std::isdigit(c) || c == '\'' ? '0' : std::isupper(c) ? 'A' : std::islower(c) ? 'a' : '+';
  };
  return kind(a[0]) == kind(b[0]);
}

// The token there, with all that it opens or calls.
std::string_view PhraseAt(const Tokens& tokens, size_t first) {
  size_t last = first + (first + 1 < tokens.size() && tokens[first + 1] == "(" ? 1 : 0);
  for (int depth = 0; last + 1 < tokens.size(); ++last) {
    depth += tokens[last] == "(" ? 1 : tokens[last] == ")" ? -1 : 0;
    if (depth <= 0) break;
  }
  return {tokens[first].begin(), tokens[last].end()};
}

size_t AnyPlace(const Tokens& tokens, Random& random) {
  size_t place = random.Below(tokens.size());
  for (int tries = 0; tries < 4 && tokens[place].find_first_of(" \n,()") == 0; ++tries)
    place = random.Below(tokens.size());
  return place;
}

class Databases {
 public:
  Databases() { WatchRealTime(); }

  test::NodeSession Connect(size_t script) {
    deadline_ = RealClock::time_point::max();
    cluster_.world().job_delays() = {};
    const node::RequestOptions options = {.database = fmt::format("script{}", script)};
    if (made_.insert(script).second) {
      CHECK(cluster_.Sql(0, "CREATE DATABASE " + options.database).ok());
      for (const std::string& sql : Scripts()[script]) {
        if (!sql.starts_with("CREATE") && !sql.starts_with("INSERT")) continue;
        test::NodeSession(cluster_, 0, options).Query("SET statement_timeout = '20ms';" + sql);
      }
    }
    deadline_ = RealClock::now() + 2s;
    return {cluster_, 0, options};
  }

 private:
  using RealClock = std::chrono::steady_clock;

  // Work takes no simulated time, so an endless query would run for minutes before its timeout.
  void WatchRealTime() {
    if (RealClock::now() > deadline_) cluster_.world().job_delays().compute = 100ms;
    cluster_.world().After(200us, [this] { WatchRealTime(); });
  }

  sim::Cluster cluster_{1};
  RealClock::time_point deadline_ = RealClock::time_point::max();
  std::set<size_t> made_;
};

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (size_t script = 0; script < Scripts().size(); ++script) {
    for (const std::string& sql : Scripts()[script])
      seeds.push_back(fmt::format("--{}\n{}", script, sql));
  }
  return seeds;
}

void Mutate(std::string& input, Random& random) {
  const Tokens tokens = RoughTokens(input);
  if (tokens.empty() || random.Chance(0.1)) return MutateBytes(input);
  const auto& script = random.Chance(0.6) ? Scripts()[ScriptOf(input)] : AnyOf(Scripts(), random);
  const Tokens donor = random.Chance(0.2) ? tokens : RoughTokens(AnyOf(script, random));
  const size_t place = AnyPlace(tokens, random);
  size_t source = AnyPlace(donor, random);
  for (int tries = 0; tries < 8 && !AreAlike(tokens[place], donor[source]); ++tries)
    source = AnyPlace(donor, random);

  std::string_view old = tokens[place];
  std::string replacement(donor[source]);
  const double choice = random.Fraction();
  if (AreAlike(old, "0") && choice < 0.5) {
    replacement = AnyOf(kExtremes, random);
  } else if (old.size() > 2 && old[0] == '\'' && choice < 0.8) {
    old = old.substr(1, old.size() - 2);
    MutateBytes(replacement = old);
  } else if (choice < 0.4) {
    old = PhraseAt(tokens, place);
    replacement = choice < 0.05 ? "" : PhraseAt(donor, source);
  } else if (choice < 0.5) {
    old = {old.begin(), tokens.back().end()};
    replacement = {donor[source].begin(), donor.back().end()};
  }
  input.replace(old.data() - input.data(), old.size(), replacement);
}

void Try(std::string_view input) {
  static Databases databases;
  if (!IsValidUtf8(input)) return;  // Both protocols refuse it.
  sql::Redact(input);
  const auto statements = sql::Parse(input);
  if (!statements.ok()) return (void)sql::RedactSyntaxError(statements.error(), input);
  if (std::ranges::any_of(*statements, [](auto& one) { return sql::IsTransactionControl(*one); }))
    return;

  test::NodeSession session = databases.Connect(ScriptOf(input));
  session.most_rows = 10'000;
  CHECK(session.Run(kBegin).ok());
  const Result<test::QueryAnswer> answer = session.Run(input);
  if (!answer.ok()) return CHECK(answer.error().code() != sqlstate::kInternalError);
  for (const std::string& line : answer->Lines()) CHECK(IsValidUtf8(line));
}

}  // namespace colonnade::fuzz
