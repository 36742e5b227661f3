#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/callback.h"
#include "base/result.h"
#include "base/types/json.h"
#include "net/http/client.h"
#include "net/http/request.h"
#include "node/cli/flag_parser.h"

namespace colonnade::node {

// Set by Ctrl-C once CatchInterrupts has been called. It ends the request that is under way.
extern std::atomic<bool> interrupted;
void CatchInterrupts();

struct ClientRequest {
  std::string path;
  net::NameValues options;
  net::HttpPost post;  // Without its target.
  // Makes ready for another attempt, or says that there can be none.
  Callback<bool()> rewind;
};

// How the tools talk to a cluster. Each request has a label, so when a node fails it is safe to
// send it again through the next.
class ClusterClient {
 public:
  void DeclareFlags(FlagParser& parser);
  Status CheckFlags();

  // An answer other than 200 becomes its error, whose position counts characters.
  Result<net::HttpAnswer> Send(ClientRequest request);
  // `on_progress` is as in HttpPost. Once it has taken any bytes, there is no other attempt.
  Result<net::HttpAnswer> Sql(std::string_view sql, net::NameValues options = {},
                              Callback<void(net::HttpAnswer&)> on_progress = {});

  std::string database = "main";

 private:
  Status ReadCredentials();

  std::string user_ = "admin";
  bool asks_password_ = false;
  bool uses_tls_ = false;
  std::string authorities_file_;
  std::string authorization_;
  std::optional<net::TlsContext> tls_;
  std::vector<std::string> connect_;
  std::vector<net::Address> nodes_;
  size_t current_ = 0;
};

// 1 if the cluster refused a request, 3 if it could not serve it, and 4 if the outcome is unknown.
int ExitCodeOf(const Error& error);

// An object's member, or JSON's null if there is none.
JsonView MemberOf(const JsonView& object, std::string_view key);
// The error that a body describes, if it does.
std::optional<Error> ErrorIn(std::string_view body);
// Prints an answer's warnings on standard error.
void PrintWarnings(const JsonView& answer);

}  // namespace colonnade::node
