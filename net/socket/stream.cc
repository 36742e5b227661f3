#include "net/socket/stream.h"

#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/async/promise.h"
#include "net/runtime/uv_handle.h"

namespace colonnade::net {
namespace {

constexpr size_t kReadAheadBytes = size_t{128} << 10;
constexpr unsigned kKeepAliveSeconds = 60;
constexpr Duration kClosingPause = 2s;
constexpr Duration kClosingLimit = 60s;

// Reads that nobody waits for land here, and are copied to a buffer of their own size.
char* Scratch() {
  thread_local const auto scratch = std::make_unique_for_overwrite<char[]>(kReadAheadBytes);
  return scratch.get();
}

Error ConnectionError(int uv_error) {
  return Error(sqlstate::kConnectionFailure, "{}", uv_strerror(uv_error));
}

uv_buf_t Describe(const Buffer& bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

// Requests belong to libuv until their callback, which may come after the stream has gone.
struct ConnectRequest {
  static void Finish(uv_connect_t* finished, int status) {
    const std::unique_ptr<ConnectRequest> self(static_cast<ConnectRequest*>(finished->data));
    self->done.Set(status);
  }

  Promise<int> done;
  uv_connect_t request{.data = this};
};

struct WriteRequest {
  Buffer bytes;
  uv_write_t request{.data = this};
};

}  // namespace

struct Stream::Socket : UvHandle<uv_tcp_t> {
  using UvHandle::UvHandle;
};

Stream::Stream(EventLoop& loop)
    : loop_(loop), socket_(std::make_unique<Socket>(this)), input_changed_(loop, loop) {
  CHECK(uv_tcp_init(loop.uv(), socket_->get()) == 0);
}

Stream::~Stream() {
  if (!resets_) SayGoodbye();
}

Task<Result<std::shared_ptr<Stream>>> Stream::Connect(EventLoop& loop, Address address,
                                                      Duration patience) {
  const std::vector<Endpoint> endpoints = CO_TRY(co_await Resolve(loop, std::move(address)));
  int status = 0;
  for (const Endpoint& endpoint : endpoints) {
    const std::shared_ptr<Stream> stream(new Stream(loop));
    const Promise<int> done(loop);
    uv_connect_t* request = &(new ConnectRequest{done})->request;
    status =
        uv_tcp_connect(request, stream->socket_->get(), endpoint.get(), ConnectRequest::Finish);
    if (status != 0) ConnectRequest::Finish(request, status);
    status = (co_await done.WaitUntil(loop, loop.Now() + patience)).value_or(UV_ETIMEDOUT);
    if (status == 0 && stream->IsConnectedToItself()) status = UV_ECONNREFUSED;
    if (status == 0) {
      stream->Start();
      co_return stream;
    }
  }
  co_return ConnectionError(status);
}

// This happens when the kernel picks, as our end, the very port of a local node that is down.
bool Stream::IsConnectedToItself() {
  Endpoint ours;
  Endpoint theirs;
  socklen_t size = sizeof(sockaddr_storage);
  if (getsockname(descriptor(), reinterpret_cast<sockaddr*>(&ours.storage), &size) != 0 ||
      getpeername(descriptor(), reinterpret_cast<sockaddr*>(&theirs.storage), &size) != 0 ||
      ours.ToAddress() != theirs.ToAddress()) {
    return false;
  }
  ResetOnClose();  // Frees the port at once.
  return true;
}

std::shared_ptr<Stream> Stream::Accept(EventLoop& loop, uv_stream_s* listener) {
  std::shared_ptr<Stream> stream(new Stream(loop));
  if (uv_accept(listener, stream->socket_->stream()) != 0) return nullptr;
  Endpoint remote;
  int size = sizeof remote.storage;
  if (uv_tcp_getpeername(stream->socket_->get(), reinterpret_cast<sockaddr*>(&remote.storage),
                         &size) == 0) {
    stream->remote_host_ = remote.ToAddress().host;
    stream->from_loopback_ = remote.is_loopback();
  }
  stream->Start();
  return stream;
}

void Stream::Start() {
  uv_tcp_nodelay(socket_->get(), 1);
  uv_tcp_keepalive(socket_->get(), 1, kKeepAliveSeconds);
  UpdateReading();
}

int Stream::descriptor() const {
  int descriptor = -1;
  uv_fileno(socket_->base(), &descriptor);
  return descriptor;
}

void Stream::Fail(int uv_error) { Fail(ConnectionError(uv_error)); }

void Stream::Fail(Error error) {
  if (failed()) return;
  failure_ = std::move(error);
  input_ended_ = true;
  UpdateReading();
  input_changed_.NotifyAll();
  output_.clear();
  unencrypted_.clear();
  unsent_bytes_ = 0;
  write_watch_ = {};
  NotifySent();
  if (on_end_) on_end_();
}

void Stream::CheckForReset() {
  int error = 0;
  socklen_t size = sizeof error;
  if (getsockopt(descriptor(), SOL_SOCKET, SO_ERROR, &error, &size) == 0 && error != 0) {
    Fail(uv_translate_sys_error(error));
  }
}

void Stream::FailWhenUnacknowledged(Duration patience) {
  const auto milliseconds = static_cast<unsigned>(patience / 1ms);
  setsockopt(descriptor(), IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
}

void Stream::ResetOnClose() {
  resets_ = true;
  const linger at_once = {.l_onoff = 1, .l_linger = 0};
  setsockopt(descriptor(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

Task<> Stream::CloseGently() {
  co_await WaitUntilSent();
  SayGoodbye();
  shutdown(descriptor(), SHUT_WR);
  const Instant limit = loop_.Now() + kClosingLimit;
  while (loop_.Now() < limit) {
    const Result<Buffer> discarded = co_await ReadSome(kClosingPause);
    if (!discarded.ok() || discarded->empty()) break;
  }
}

// Input.

void Stream::UpdateReading() {
  const bool wanted = !input_ended_ && input_bytes_ < kReadAheadBytes;
  if (wanted == std::exchange(reading_, wanted)) return;
  if (!wanted) {
    uv_read_stop(socket_->stream());
    return;
  }
  const auto provide = [](uv_handle_t* handle, size_t, uv_buf_t* space) {
    Stream& self = *OwnerOf<Stream>(handle);
    const size_t room = self.has_tls() ? 0 : self.target_.size() - self.target_filled_;
    *space = room > 0 ? uv_buf_t{self.target_.mutable_data() + self.target_filled_, room}
                      : uv_buf_t{Scratch(), kReadAheadBytes};
  };
  const auto receive = [](uv_stream_t* handle, ssize_t size, const uv_buf_t* space) {
    OwnerOf<Stream>(handle)->OnRead(space->base, size);
  };
  if (const int status = uv_read_start(socket_->stream(), provide, receive); status != 0)
    Fail(status);
}

void Stream::AddInput(std::string_view bytes) {
  if (target_filled_ < target_.size()) {
    const size_t taken =
        bytes.copy(target_.mutable_data() + target_filled_, target_.size() - target_filled_);
    target_filled_ += taken;
    bytes.remove_prefix(taken);
  }
  if (bytes.empty()) return;
  input_.push_back(Buffer::Copy(bytes));
  input_bytes_ += bytes.size();
}

void Stream::EndInput() {
  input_ended_ = true;
  if (on_end_) on_end_();
}

void Stream::OnRead(const char* bytes, ptrdiff_t size) {
  if (size == 0) return;
  if (size == UV_EOF) {
    EndInput();
  } else if (size < 0) {
    return Fail(static_cast<int>(size));
  } else if (has_tls()) {
    Decrypt({bytes, static_cast<size_t>(size)});
  } else if (bytes == Scratch()) {
    AddInput({bytes, static_cast<size_t>(size)});
  } else {
    target_filled_ += size;
    if (target_filled_ < target_least_) return;
  }
  UpdateReading();
  input_changed_.NotifyAll();
}

Buffer Stream::TakeInput(size_t most) {
  Buffer& first = input_.front();
  Buffer taken = first.Slice(0, std::min(most, first.size()));
  first = first.Slice(taken.size(), first.size() - taken.size());
  if (first.empty()) input_.pop_front();
  input_bytes_ -= taken.size();
  return taken;
}

void Stream::Unread(Buffer bytes) {
  if (bytes.empty()) return;
  input_bytes_ += bytes.size();
  input_.push_front(std::move(bytes));
}

void Stream::InterruptReads(std::optional<Error> reason) {
  interruption_ = std::move(reason);
  input_changed_.NotifyAll();
}

Task<Status> Stream::WaitForInput(Duration patience) {
  if (interruption_) co_return *interruption_;
  UpdateReading();
  if (input_ended_) co_return Ok();
  const size_t filled = target_filled_;
  const Instant deadline = patience == kForever ? kNever : loop_.Now() + patience;
  if (co_await input_changed_.Wait(deadline) || target_filled_ != filled) co_return Ok();
  co_return Error(kTimedOut, "nothing arrived for {:g} s", patience / 1.0s);
}

Task<Result<Buffer>> Stream::Read(size_t least, size_t most, Duration patience) {
  if (least <= kReadAheadBytes) {
    while (input_.empty() && !input_ended_) CO_TRY(co_await WaitForInput(patience));
  }
  if (!input_.empty() && input_.front().size() >= least) co_return TakeInput(most);
  if (input_.empty() && input_ended_) co_return failed() ? Result<Buffer>(*failure_) : Buffer();

  target_ = Buffer::Allocate(most);
  target_filled_ = 0;
  target_least_ = least;
  while (!input_.empty() && target_filled_ < most) {
    const Buffer piece = TakeInput(most - target_filled_);
    std::memcpy(target_.mutable_data() + target_filled_, piece.data(), piece.size());
    target_filled_ += piece.size();
  }
  Status waited;
  while (waited.ok() && target_filled_ < least && !input_ended_) {
    waited = co_await WaitForInput(patience);
  }
  const Buffer bytes = std::exchange(target_, {}).Slice(0, std::exchange(target_filled_, 0));
  CO_TRY(waited);
  if (bytes.size() < least && failed()) co_return *failure_;
  co_return bytes;
}

Task<Result<Buffer>> Stream::ReadExactly(size_t size, Duration patience) {
  if (size == 0) co_return Buffer();
  Buffer bytes = CO_TRY(co_await Read(size, size, patience));
  if (bytes.size() < size) co_return Error(sqlstate::kConnectionFailure, "connection closed");
  co_return bytes;
}

// Output.

void Stream::Write(Buffer bytes) {
  if (failed() || bytes.empty()) return;
  unsent_bytes_ += bytes.size();
  has_tls() ? unencrypted_.push_back(std::move(bytes)) : output_.push_back(std::move(bytes));
  FlushSoon();
}

void Stream::TrySend(std::string_view bytes) {
  const uv_buf_t piece = {const_cast<char*>(bytes.data()), bytes.size()};
  if (!bytes.empty()) uv_try_write(socket_->stream(), &piece, 1);
}

void Stream::FlushSoon() {
  if (std::exchange(flush_due_, true)) return;
  loop_.AtEndOfTurn([weak = weak_from_this()] {
    if (const std::shared_ptr<Stream> self = weak.lock()) self->Flush();
  });
}

void Stream::Flush() {
  while (unsent_bytes_ > 0) {
    if (output_.empty()) {
      Encrypt();
      continue;
    }
    std::array<uv_buf_t, kBuffersPerWrite> pieces;
    const size_t count = std::min(output_.size(), pieces.size());
    std::transform(output_.begin(), output_.begin() + count, pieces.begin(), Describe);
    const int written = uv_try_write(socket_->stream(), pieces.data(), count);
    if (written == UV_EAGAIN) return WriteWhenPossible();
    if (written < 0) return Fail(written);
    DropSent(written);
  }
  flush_due_ = false;
  NotifySent();
}

// The kernel is full. libuv writes the first buffer when it can, and then we flush the rest.
void Stream::WriteWhenPossible() {
  const auto finish = [](uv_write_t* finished, int status) {
    const std::unique_ptr<WriteRequest> write(static_cast<WriteRequest*>(finished->data));
    Stream* self = OwnerOf<Stream>(finished->handle);
    if (self == nullptr || self->failed()) return;
    if (status != 0) return self->Fail(status);
    self->write_watch_ = {};
    self->DropSent(write->bytes.size());
    self->Flush();
  };
  auto* write = new WriteRequest{output_.front()};
  const uv_buf_t piece = Describe(write->bytes);
  const int status = uv_write(&write->request, socket_->stream(), &piece, 1, finish);
  if (status == 0) return WatchWrite();
  delete write;
  Fail(status);
}

void Stream::WatchWrite() {
  const size_t waiting = uv_stream_get_write_queue_size(socket_->stream());
  write_watch_ = Timer(loop_, loop_.Now() + write_patience_, [this, waiting] {
    if (uv_stream_get_write_queue_size(socket_->stream()) == waiting) return Fail(UV_ETIMEDOUT);
    WatchWrite();
  });
}

void Stream::DropSent(size_t bytes) {
  unsent_bytes_ -= bytes;
  while (bytes > 0 && bytes >= output_.front().size()) {
    bytes -= output_.front().size();
    output_.pop_front();
  }
  if (bytes > 0) output_.front() = output_.front().Slice(bytes, output_.front().size() - bytes);
}

void Stream::NotifySent() {
  for (Job& job : std::exchange(when_sent_, {})) loop_.Post(std::move(job));
}

void Stream::WhenSent(Job job) {
  when_sent_.push_back(std::move(job));
  if (unsent_bytes_ == 0) NotifySent();
}

Task<> Stream::WaitUntilSent() {
  if (unsent_bytes_ == 0) co_return;
  const Promise<bool> sent(loop_);
  WhenSent([sent] { sent.Set(true); });
  co_await sent.Wait();
}

}  // namespace colonnade::net
