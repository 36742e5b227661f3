#pragma once

#include <optional>
#include <string>

#include "net/postgres/channel.h"
#include "sql/copy.h"
#include "sql/load/load.h"

namespace colonnade::node::postgres {

// The data of COPY FROM STDIN. The client is asked for it when it is first wanted.
class CopyInput final : public sql::ByteSource {
 public:
  CopyInput(net::postgres::Channel& channel, const sql::Copy& copy, Duration patience)
      : channel_(channel), copy_(copy), patience_(patience) {}

  Task<Result<Buffer>> Next() override;

  // Set if the connection is of no further use.
  const std::optional<Error>& fatal() const { return fatal_; }

 private:
  Status Take(const net::postgres::Message& message, std::string& data);

  net::postgres::Channel& channel_;
  const sql::Copy& copy_;
  const Duration patience_;
  bool asked_ = false;
  bool ended_ = false;
  std::optional<Error> fatal_;
};

}  // namespace colonnade::node::postgres
