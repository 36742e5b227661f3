#include "node/postgres/copy_input.h"

#include <utility>

#include "net/postgres/backend.h"

namespace colonnade::node::postgres {
namespace {

namespace wire = net::postgres;

// Clients may send a message for each line.
constexpr size_t kGatheredBytes = size_t{256} << 10;

}  // namespace

Task<Result<Buffer>> CopyInput::Next() {
  if (!std::exchange(asked_, true)) {
    wire::AppendCopyStart(wire::CopyStart::kIn, copy_.format == sql::Copy::Format::kBinary,
                          copy_.columns.size(), channel_.out());
    channel_.Flush();
  }
  std::string data;
  while (!ended_ && data.size() < kGatheredBytes) {
    Result<std::optional<wire::Message>> next = channel_.TryRead();
    if (next.ok() && !*next) {
      if (!data.empty()) break;
      Result<wire::Message> awaited = co_await channel_.Read(patience_);
      if (!awaited.ok()) next = awaited.error();
      if (awaited.ok()) next = *std::move(awaited);
    }
    if (!next.ok()) {
      if (next.error().code() != sqlstate::kQueryCanceled) fatal_ = next.error();
      co_return next.error();
    }
    CO_TRY(Take(**next, data));
  }
  co_return Buffer::Copy(data);
}

Status CopyInput::Take(const wire::Message& message, std::string& data) {
  switch (message.type) {
    case 'd':
      data += message.body;
      return Ok();
    case 'c':
      ended_ = true;
      return Ok();
    case 'f':
      return Error(sqlstate::kQueryCanceled, "COPY from stdin failed: {}",
                   TRY(wire::DecodeText(message.body)));
    case 'H':
    case 'S':
      return Ok();  // A driver sends these before it knows that the statement is a COPY.
    default:
      fatal_ = Error(sqlstate::kProtocolViolation,
                     "unexpected message type {} during COPY from stdin", message.type);
      return *fatal_;
  }
}

}  // namespace colonnade::node::postgres
