// All that a PostgreSQL client sends to a node. Each piece is a message without its length: a type
// and a body. The type of a start-up message is zero, and 0xFF stands for bytes that go as they
// are.
#include <fmt/format.h>

#include <cstdint>

#include "base/types/big_endian.h"
#include "node/postgres/server.h"
#include "test/fuzz/fresh_node.h"
#include "test/fuzz/fuzzer.h"
#include "test/fuzz/pieces.h"
#include "test/fuzz/wire.h"

namespace colonnade::fuzz {
namespace {

using namespace std::string_literals;

template <typename T>
std::string Number(T number) {
  std::string bytes;
  AppendBigEndian(number, bytes);
  return bytes;
}

std::string Text(const std::string& text) { return text + '\0'; }

std::string Fields(const std::vector<std::string>& values) {
  std::string bytes = Number<int16_t>(values.size());
  for (const std::string& value : values) bytes += Number<int32_t>(value.size()) + value;
  return bytes;
}

std::string Startup(const std::string& user, int32_t version = 3 << 16) {
  return '\0' + Number(version) + Text("user") + Text(user) + Text("database") +
         Text(node::RequestOptions().database) + Text("options") + Text("-c search_path=a,public") +
         Text("TimeZone") + Text("UTC") + '\0';
}

std::string Query(const std::string& sql) { return 'Q' + Text(sql); }

std::string Parse(const std::string& name, const std::string& sql, std::vector<int32_t> oids = {}) {
  std::string message = 'P' + Text(name) + Text(sql) + Number<int16_t>(oids.size());
  for (const int32_t oid : oids) message += Number(oid);
  return message;
}

std::string Bind(const std::string& portal, const std::string& statement, int16_t is_binary,
                 const std::vector<std::string>& values) {
  const std::string formats = Number<int16_t>(1) + Number(is_binary);
  return 'B' + Text(portal) + Text(statement) + formats + Fields(values) + formats;
}

std::string Execute(const std::string& portal, int32_t rows = 0) {
  return 'E' + Text(portal) + Number(rows);
}

std::vector<Pieces> Sessions() {
  const std::string copy_header = "PGCOPY\n\xFF\r\n\0"s + Number(0) + Number(0);
  return {
      {Query("SELECT * FROM t; SHOW TimeZone"), Query(""), "X"},
      {Parse("", "SELECT * FROM t WHERE a > $1 AND b = $2"), Bind("", "", 0, {"0", "x"}),
       "DP" + Text(""), Execute(""), "S"},
      {Query("BEGIN"), Parse("s", "SELECT $1, * FROM t", {23}), "DS" + Text("s"),
       Bind("p", "s", 1, {Number(7)}), Execute("p", 1), "H", Execute("p", 1), "CP" + Text("p"),
       "CS" + Text("s"), "S"},
      {Query("BEGIN"), Parse("", "INSERT INTO t VALUES ($1, $2) RETURNING *"),
       Bind("", "", 1, {Number(3), "y"}), Execute("", 1), Bind("", "", 0, {"3", "z"}), Execute(""),
       "S", Query("ROLLBACK")},
      {Parse("", "BEGIN"), Bind("", "", 0, {}), Execute(""), Parse("", "SAVEPOINT s"),
       Bind("", "", 0, {}), Execute(""), Query("ROLLBACK TO s"), Query("COMMIT")},
      {Query("PREPARE s (int) AS SELECT $1"), Query("EXECUTE s (1)"), Bind("", "s", 0, {"1"}),
       Execute(""), "S", Query("DEALLOCATE s"), Query("DISCARD ALL")},
      {Query("BEGIN; DECLARE c CURSOR WITH HOLD FOR TABLE t"), Query("FETCH 1 c"), "DP" + Text("c"),
       Execute("c", 1), Query("COMMIT"), Query("MOVE ALL c; CLOSE c")},
      {Query("BEGIN; COPY t FROM STDIN"), "d3\ta\\tb\\x41\\101\t\\N\t{}\n4\t", "d\t1\t\\N\n\\.\n",
       "c"},
      {Query("BEGIN; COPY t (a, b) FROM STDIN (FORMAT csv, HEADER match, ESCAPE '\\')"),
       "da,b\r\n3,\"x\\\"\n\"\r\n", "H", "d4,\r\n", "c"},
      {Query("BEGIN; COPY t (a, b) FROM STDIN (FORMAT binary)"),
       'd' + copy_header + Fields({Number(3), "x"}) + Number<int16_t>(-1), "c"},
      {Parse("", "COPY t FROM STDIN"), Bind("", "", 0, {}), Execute(""), "d3", 'f' + Text("no"),
       "S"},
      {Query("COPY t TO STDOUT (FORMAT csv, HEADER)"), Query("COPY t TO STDOUT (FORMAT binary)")},
      {'F' + Number(1), "\xFFQ\0\0"s},
  };
}

std::string Framed(const Pieces& messages) {
  std::string bytes;
  for (const std::string& message : messages) {
    if (message.empty()) continue;
    const char type = message[0];
    if (type != '\0' && type != '\xFF') bytes += type;
    if (type != '\xFF') bytes += Number<int32_t>(message.size() + 3);
    bytes += message.substr(1);
  }
  return bytes;
}

}  // namespace

std::vector<std::string> Seeds() {
  const std::string first = "n,,n=,r=nonce";
  std::vector<std::string> seeds = {
      JoinPieces({'\0' + Number(80877103), '\0' + Number(80877104), Startup("admin", 196610)}),
      JoinPieces({'\0' + Number(80877102) + Number(1) + Number(2)}),
      JoinPieces({Startup("ann"),
                  'p' + Text("SCRAM-SHA-256") + Number<int32_t>(first.size()) + first,
                  "pc=biws,r=nonce,p=" + std::string(43, 'A') + "="})};
  for (Pieces& session : Sessions()) {
    session.insert(session.begin(), Startup("admin"));
    seeds.push_back(JoinPieces(session));
  }
  return seeds;
}

void Mutate(std::string& input, Random& random) {
  static const std::vector<Pieces> kSessions = Sessions();
  Pieces messages = SplitPieces(input);
  if (messages.empty() || random.Chance(0.6)) return MutateMessage(input, random);
  const Pieces& donor = kSessions[random.Below(kSessions.size())];
  messages.insert(messages.begin() + random.Between(1, messages.size()),
                  donor[random.Below(donor.size())]);
  input = JoinPieces(messages);
}

void Try(std::string_view input) {
  static FreshNode fresh;
  static Wire wire;
  fresh.Refresh();
  node::postgres::Server server(fresh.host(), fresh.host(), fresh.node(), fresh.authenticator(), 9);
  wire.Converse(fresh.world(), Framed(SplitPieces(input)),
                [&](net::Stream& stream) { return server.Serve(stream); });
  fresh.world().RunFor(1ms);  // For what the server has posted.
}

}  // namespace colonnade::fuzz
