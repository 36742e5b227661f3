// All that an HTTP client sends to a node. The pieces are a head and a body in turn. A head that
// ends in "Content-Length: " gets the body's.
#include <fmt/format.h>

#include "net/http/server.h"
#include "node/api/api.h"
#include "test/fuzz/fresh_node.h"
#include "test/fuzz/fuzzer.h"
#include "test/fuzz/pieces.h"
#include "test/fuzz/wire.h"

namespace colonnade::fuzz {
namespace {

constexpr std::string_view kLength = "Content-Length: ";

std::string Head(std::string_view request, std::string_view headers = "") {
  return fmt::format("{} HTTP/1.1\r\nHost: localhost:7400\r\n{}{}", request, headers, kLength);
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  const auto add = [&](const Pieces& pieces) { seeds.push_back(JoinPieces(pieces)); };
  for (const char* format : {"json", "jsonl", "json_array", "csv", "tsv", "parquet"})
    add({Head(fmt::format("POST /v1/sql?format={}&timeout_ms=50", format)), "TABLE t"});
  add({Head("POST /v1/sql", "Content-Type: application/json\r\nOrigin: http://localhost:7400\r\n"),
       R"({"sql": "SELECT $1, $2, $3", "params": [1.5, "\u00e9", [1, null]], "format": "csv"})"});
  add({Head("POST /v1/sql?consistency=stale&min_version=1&max_staleness_ms=9"), "SELECT 1",
       Head("GET /v1/status", "Accept: text/csv;q=0.5\r\nAccept-Encoding: gzip\r\n"), ""});
  add({Head("PUT /v1/load/%74?dry_run=true&header=true&delimiter=%2C&null.b=NA&max_errors=1",
            "Expect: 100-continue\r\n"),
       "a,b\n3,NA\n"});
  add({Head("POST /v1/load/u?create=true&dry_run=1",
            "Content-Type: multipart/form-data; boundary=\"cut\"\r\n"),
       "--cut\r\nContent-Disposition: form-data; filename=\"a.csv\"\r\n\r\na\n1\n\r\n--cut--\r\n"});
  add({"POST /v1/sql HTTP/1.1\r\nHost: [::1]\r\nTransfer-Encoding: chunked",
       "4\r\nSELE\r\n4;x=y\r\nCT 1\r\n0\r\nTrailer: z\r\n\r\n"});
  add({Head("GET /v1/changes/t?since=0&format=csv"), ""});
  add({Head("GET /health", "Authorization: Bearer abc\r\nConnection: close\r\n"), ""});
  add({Head("GET /ready"), "", Head("HEAD /", "If-None-Match: \"1\"\r\n"), ""});
  add({Head("GET /v1/status", "Authorization: Basic YWRtaW46\r\n"), ""});
  return seeds;
}

void Mutate(std::string& input, Random& random) { MutateMessage(input, random); }

void Try(std::string_view input) {
  static FreshNode fresh;
  static Wire wire;
  const Pieces pieces = SplitPieces(input);
  std::string bytes;
  for (size_t i = 0; i + 1 < pieces.size(); i += 2) {
    const std::string& body = pieces[i + 1];
    const std::string length = pieces[i].ends_with(kLength) ? std::to_string(body.size()) : "";
    bytes += fmt::format("{}{}\r\n\r\n{}", pieces[i], length, body);
  }
  fresh.Refresh();
  node::Api api(fresh.host(), fresh.host(), fresh.node(), fresh.authenticator(), {"localhost"});
  net::HttpServer server(fresh.host(), api, {});
  wire.Converse(fresh.world(), bytes, [&](net::Stream& stream) { return server.Serve(stream); });
  fresh.world().RunFor(1ms);  // For what the server has posted.
}

}  // namespace colonnade::fuzz
