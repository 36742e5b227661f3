#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/async/signal.h"
#include "base/async/task.h"
#include "base/buffer.h"
#include "base/result.h"
#include "net/runtime/event_loop.h"
#include "net/socket/address.h"
#include "net/tls/tls.h"

struct uv_stream_s;

namespace colonnade::net {

// The error of a read that waited too long.
inline constexpr SqlState kTimedOut{"57P05"};
inline constexpr Duration kForever = Duration::max();

// A TCP connection, closed when the last pointer to it goes. It reads a little ahead, so that it
// notices the other side leaving, and holds no buffer while idle. One task reads at a time. Errors
// are kConnectionFailure or kTimedOut. Event loop only.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  static Task<Result<std::shared_ptr<Stream>>> Connect(EventLoop& loop, Address address,
                                                       Duration patience);
  // Null if the connection has already gone.
  static std::shared_ptr<Stream> Accept(EventLoop& loop, uv_stream_s* listener);
  ~Stream();

  // Lets the other side start TLS. If it is `required`, protocols turn away whoever does not.
  void OfferTls(TlsContext context, bool required);
  bool can_accept_tls() const { return tls_offer_.has_value(); }
  bool needs_tls() const { return tls_required_ && !has_tls(); }
  // The handshakes. What was written before goes out as it is; what has arrived and not been read
  // is taken for TLS. A handshake that either side rejects is kInvalidAuthorization.
  Task<Status> AcceptTls();
  Task<Status> DialTls(const TlsContext& context, const std::string& host);
  bool has_tls() const { return tls_ != nullptr; }
  // See TlsSession. Empty without TLS.
  std::string shared_key() const { return has_tls() ? tls_->SharedKey() : ""; }
  std::string certificate_hash() const { return has_tls() ? tls_->CertificateHash() : ""; }

  // Of an accepted connection: the other side's IP address.
  const std::string& remote_host() const { return remote_host_; }
  bool is_from_loopback() const { return from_loopback_; }

  // Between `least` and `most` bytes, or fewer, perhaps none, if the other side stops sending. It
  // fails if nothing at all arrives for `patience`. Large reads are not copied.
  Task<Result<Buffer>> Read(size_t least, size_t most, Duration patience);
  Task<Result<Buffer>> ReadSome(Duration patience) { return Read(1, SIZE_MAX, patience); }
  Task<Result<Buffer>> ReadExactly(size_t size, Duration patience);
  // Makes these the next bytes to be read.
  void Unread(Buffer bytes);
  bool has_input() const { return !input_.empty(); }
  // Some of what has already arrived. Only if has_input().
  Buffer TakeInput(size_t most);
  // Makes the waiting read fail, and any later one that would have to wait. No reason ends that.
  void InterruptReads(std::optional<Error> reason);

  // Queues bytes without copying them. All of one turn of the loop leave in one system call.
  void Write(Buffer bytes);
  size_t unsent_bytes() const { return unsent_bytes_; }
  // Runs the job in a later turn, once the kernel has all that is queued or the stream has failed.
  void WhenSent(Job job);
  Task<> WaitUntilSent();
  // The stream fails if the other side takes no byte for this long.
  void set_write_patience(Duration patience) { write_patience_ = patience; }
  // Also fails it if the other machine acknowledges nothing for this long, however little is sent.
  void FailWhenUnacknowledged(Duration patience);

  // Ends the output, and discards input until the other side closes or pauses. Closing with input
  // unread would reset the connection, and the other side could lose our last words.
  Task<> CloseGently();
  // Makes the coming close a reset, which the other side cannot take for a normal end.
  void ResetOnClose();

  // Whether no more will arrive. The other side may still be listening, unless failed().
  bool input_ended() const { return input_ended_; }
  bool failed() const { return failure_.has_value(); }
  // Runs the job inside the loop's own callback when either of the two becomes true.
  void OnEnd(Job job) { on_end_ = std::move(job); }
  // Once the input has ended, a reset is noticed only by a write or by this.
  void CheckForReset();

 private:
  struct Socket;

  static constexpr size_t kBuffersPerWrite = 256;

  explicit Stream(EventLoop& loop);
  bool IsConnectedToItself();
  void Start();
  void Fail(int uv_error);
  void Fail(Error error);
  int descriptor() const;

  // In stream_tls.cc.
  Task<Status> ShakeHands(std::unique_ptr<TlsSession> session);
  void Decrypt(std::string_view bytes);
  void Encrypt();
  void QueueTlsOutput();
  void SayGoodbye();

  void UpdateReading();
  void AddInput(std::string_view bytes);
  void EndInput();
  void OnRead(const char* bytes, ptrdiff_t size);
  Task<Status> WaitForInput(Duration patience);

  void TrySend(std::string_view bytes);  // For last words, which are not worth a wait.
  void FlushSoon();
  void Flush();
  void WriteWhenPossible();
  void DropSent(size_t bytes);
  void WatchWrite();
  void NotifySent();

  EventLoop& loop_;
  std::unique_ptr<Socket> socket_;
  std::optional<Error> failure_;
  Job on_end_;
  std::string remote_host_;
  bool from_loopback_ = false;
  bool resets_ = false;

  std::optional<TlsContext> tls_offer_;
  bool tls_required_ = false;
  std::unique_ptr<TlsSession> tls_;
  std::vector<Buffer> unencrypted_;  // It follows `output_`, from `next_unencrypted_` on.
  size_t next_unencrypted_ = 0;

  std::deque<Buffer> input_;
  size_t input_bytes_ = 0;
  Buffer target_;  // Where the kernel puts the bytes of a large read.
  size_t target_filled_ = 0;
  size_t target_least_ = 0;
  bool reading_ = false;
  bool input_ended_ = false;
  std::optional<Error> interruption_;
  Signal input_changed_;

  std::deque<Buffer> output_;
  size_t unsent_bytes_ = 0;
  bool flush_due_ = false;  // At the end of this turn, or when libuv's write is done.
  std::vector<Job> when_sent_;
  Duration write_patience_ = 5min;
  Timer write_watch_;
};

}  // namespace colonnade::net
