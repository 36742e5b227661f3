#include "net/postgres/channel.h"

#include <string_view>
#include <utility>

#include "base/types/big_endian.h"

namespace colonnade::net::postgres {
namespace {

constexpr size_t kLengthBytes = sizeof(uint32_t);
constexpr size_t kGatheredBytes = size_t{64} << 10;
constexpr size_t kUnsentBytes = size_t{1} << 20;

constexpr std::string_view kLargeMessages = "QPBdF";
constexpr std::string_view kSmallMessages = "CDEHSXcf";

}  // namespace

bool Channel::Gather(std::string& into, size_t size) {
  while (into.size() < size && (!input_.empty() || stream_.has_input())) {
    if (input_.empty()) input_ = stream_.TakeInput(SIZE_MAX);
    const std::string_view piece = input_.view().substr(0, size - into.size());
    into += piece;
    const size_t left = input_.size() - piece.size();
    input_ = left == 0 ? Buffer() : input_.Slice(piece.size(), left);
  }
  return into.size() >= size;
}

Result<size_t> Channel::BodySize() const {
  BigEndianReader header(header_);
  const char type = phase_ == Phase::kStartup ? '\0' : header.Read<char>();
  const bool large = phase_ == Phase::kSession && kLargeMessages.find(type) != std::string::npos;
  if (phase_ == Phase::kSession && !large && kSmallMessages.find(type) == std::string::npos) {
    return Error(sqlstate::kProtocolViolation, "invalid frontend message type {}",
                 int{static_cast<uint8_t>(type)});
  }
  const size_t length = header.Read<uint32_t>();
  const size_t limit = large ? kMaxLargeMessageBytes : kMaxSmallMessageBytes;
  if (length >= kLengthBytes && length - kLengthBytes <= limit) return length - kLengthBytes;
  return Error(sqlstate::kProtocolViolation, "invalid message length {}", length)
      .WithHint(fmt::format("This message may have at most {} bytes.", limit));
}

Result<std::optional<Message>> Channel::TryRead() {
  const bool typed = phase_ != Phase::kStartup;
  if (!Gather(header_, kLengthBytes + (typed ? 1 : 0)) || !Gather(body_, TRY(BodySize()))) {
    return std::nullopt;
  }
  Message message = {typed ? header_[0] : '\0'};
  message.body.swap(body_);
  header_.clear();
  return message;
}

std::optional<char> Channel::Peek() {
  return Gather(header_, 1) ? std::optional(header_[0]) : std::nullopt;
}

Task<Result<Message>> Channel::Read(Duration patience) {
  for (;;) {
    if (std::optional<Message> message = CO_TRY(TryRead())) co_return *std::move(message);
    Flush();
    const bool begun = !header_.empty();
    Result<Buffer> more = co_await stream_.ReadSome(begun ? kStallPatience : patience);
    if (!more.ok() && begun && more.error().code() == kTimedOut) {
      co_return Error(sqlstate::kProtocolViolation, "the rest of a message did not arrive");
    }
    input_ = CO_TRY(std::move(more));
    if (input_.empty()) co_return Error(sqlstate::kConnectionFailure, "the client has gone");
  }
}

void Channel::Write(Buffer bytes) {
  Flush();
  stream_.Write(std::move(bytes));
}

void Channel::Flush() {
  if (out_.empty()) return;
  stream_.Write(Buffer::Copy(out_));
  std::string().swap(out_);
}

Task<Status> Channel::WaitForRoom() {
  if (out_.size() >= kGatheredBytes) Flush();
  if (stream_.unsent_bytes() >= kUnsentBytes) co_await stream_.WaitUntilSent();
  if (stream_.failed()) co_return Error(sqlstate::kConnectionFailure, "the client has gone");
  co_return Ok();
}

}  // namespace colonnade::net::postgres
