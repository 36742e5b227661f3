#include "test/fuzz/wire.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

namespace colonnade::fuzz {
namespace {

const net::Endpoint kLoopback = *net::NumericEndpoint({"127.0.0.1", 0});

constexpr Duration kStep = 1ms;  // Simulated.
constexpr int kSilentSteps = 8;
constexpr int kMostSteps = 200;

}  // namespace

Wire::Wire() : port_(*net::Port::Open(loop_, {&kLoopback, 1})) {
  const auto serve = [this](net::Stream& stream) { return Serve(stream); };
  port_->Serve({serve, serve, serve}, 1);
}

Task<> Wire::Serve(net::Stream& stream) {
  co_await serve_(stream);
  has_ended_ = true;
}

void Wire::Turn() {
  loop_.Post([this] { loop_.Stop(); });
  loop_.Run();
}

void Wire::Converse(sim::World& world, std::string_view bytes, net::Protocol serve) {
  constexpr char kTlsFirstByte = 0x16;  // The port itself turns that away.
  if (bytes.empty() || bytes[0] == kTlsFirstByte) return;
  serve_ = std::move(serve);
  has_ended_ = false;

  net::Endpoint endpoint = kLoopback;
  endpoint.set_port(port_->number());
  const int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  // libFuzzer's alarm may interrupt it.
  while (connect(client, endpoint.get(), sizeof endpoint.storage) != 0 && errno != EISCONN)
    CHECK(errno == EINTR);
  CHECK(send(client, bytes.data(), bytes.size(), MSG_DONTWAIT) > 0);
  // At least two turns, so that the server has taken the connection and its bytes.
  Turn();
  for (int step = 0, silent = 0; !has_ended_ && silent < kSilentSteps && step < kMostSteps;
       ++step) {
    Turn();
    world.RunFor(kStep);
    std::array<char, 1 << 14> answer;
    silent = recv(client, answer.data(), answer.size(), MSG_DONTWAIT) > 0 ? 0 : silent + 1;
  }
  // With a reset, so that thousands of connections a second leave no port numbers waiting.
  const linger reset = {.l_onoff = 1, .l_linger = 0};
  setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  close(client);
  for (Turn(); !has_ended_; Turn()) world.RunFor(kStep);
}

}  // namespace colonnade::fuzz
