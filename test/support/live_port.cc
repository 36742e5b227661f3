#include "test/support/live_port.h"

#include <csignal>
#include <future>

#include "test/support/results.h"

namespace colonnade::test {
namespace {

Task<> Greet(net::Stream& stream) {
  stream.Write(Buffer::Copy("PostgreSQL"));
  co_await stream.CloseGently();
}

}  // namespace

LivePort::LivePort(const std::string& address)
    : port_(Must(
          net::Port::Open(loop_, Must(net::ResolveBlocking(Must(net::Address::Parse(address))))))),
      number_(port_->number()) {
  std::signal(SIGPIPE, SIG_IGN);
}

void LivePort::Start(net::HttpHandler* handler, net::HttpLimits limits) {
  if (handler != nullptr) http_.emplace(loop_, *handler, limits);
  port_->Serve({.http = [this](net::Stream& stream) { return http_->Serve(stream); },
                .peer = [this](net::Stream& stream) { return transport_.Serve(stream); },
                .postgres = Greet},
               2 * limits.connections);
  thread_.emplace("loop", [this] { loop_.Run(); });
}

void LivePort::Stop() {
  if (thread_) loop_.Stop();
  thread_.reset();
  loop_.StopPools();
  port_.reset();
}

void LivePort::Run(const Job& job) {
  std::promise<void> promise;
  const std::future<void> done = promise.get_future();
  loop_.Post([&job, promise = std::move(promise)]() mutable {
    job();
    promise.set_value();
  });
  done.wait();
}

}  // namespace colonnade::test
