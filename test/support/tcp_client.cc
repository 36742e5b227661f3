#include "test/support/tcp_client.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <random>
#include <thread>
#include <utility>

namespace colonnade::test {
namespace {

constexpr std::chrono::seconds kPatience{60};

sockaddr_in Loopback(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

TcpClient::TcpClient(uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience = {.tv_sec = kPatience.count()};
  const int on = 1;
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address = Loopback(port);
  connected_ = connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

TcpClient::~TcpClient() { close(socket_); }

bool TcpClient::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

size_t TcpClient::TrySend(std::string_view bytes) {
  return std::max<ssize_t>(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT),
                           0);
}

void TcpClient::EndOutput() { shutdown(socket_, SHUT_WR); }

bool TcpClient::Receive() {
  char bytes[1 << 16];
  const ssize_t size = recv(socket_, bytes, sizeof bytes, 0);
  if (size > 0) received_.append(bytes, size);
  return size > 0;
}

std::string TcpClient::Read(size_t size) {
  while (received_.size() < size && Receive()) {
  }
  std::string bytes = received_.substr(0, size);
  received_.erase(0, size);
  return bytes;
}

std::string TcpClient::ReadToEnd() { return Read(std::string::npos); }

// Without its end, and empty if the connection ends first.
std::string TcpClient::ReadLine() {
  while (received_.find("\r\n") == std::string::npos) {
    if (!Receive()) return "";
  }
  std::string line = Read(received_.find("\r\n"));
  Read(2);
  return line;
}

HttpReply TcpClient::ReadReplyHead() {
  constexpr std::string_view kVersion = "HTTP/1.1 ";
  HttpReply reply;
  const std::string status_line = ReadLine();
  if (!status_line.starts_with(kVersion)) return reply;
  reply.status = std::stoi(status_line.substr(kVersion.size()));
  for (std::string line = ReadLine(); !line.empty(); line = ReadLine()) {
    std::string name = line.substr(0, line.find(':'));
    for (char& c : name) c = static_cast<char>(std::tolower(c));
    reply.headers[name] = line.substr(name.size() + 2);
  }
  return reply;
}

bool TcpClient::ReadChunks(std::string& body) {
  for (std::string line = ReadLine(); !line.empty(); line = ReadLine()) {
    const size_t size = std::stoul(line, nullptr, 16);
    body += Read(size);
    if (Read(2) != "\r\n") return false;
    if (size == 0) return true;
  }
  return false;
}

HttpReply TcpClient::ReadReply() {
  HttpReply reply = ReadReplyHead();
  if (reply.status < 200) return reply;
  if (reply.headers.contains("content-length")) {
    const size_t size = std::stoul(reply.headers["content-length"]);
    reply.body = Read(size);
    reply.complete = reply.body.size() == size;
  } else if (reply.headers.contains("transfer-encoding")) {
    reply.complete = ReadChunks(reply.body);
  } else {
    reply.body = ReadToEnd();
    reply.complete = true;
  }
  return reply;
}

HttpReply TcpClient::Request(std::string_view method, std::string_view target,
                             std::string_view body, std::string_view extra_headers) {
  if (Send(RequestHead(method, target, body.size(), extra_headers))) Send(body);
  return ReadReply();
}

std::string RequestHead(std::string_view method, std::string_view target, size_t body_size,
                        std::string_view extra_headers) {
  return fmt::format("{} {} HTTP/1.1\r\n{}{}Content-Length: {}\r\n\r\n", method, target,
                     extra_headers.starts_with("Host:") ? "" : "Host: localhost\r\n", extra_headers,
                     body_size);
}

// Linux takes the ports of outgoing connections from 32768 up, and one of those could take the
// place of a node that is being restarted.
uint16_t UnusedPort() {
  constexpr unsigned kFirst = 12'000;
  constexpr unsigned kCount = 20'000;
  static unsigned next = std::random_device()() % kCount;
  for (;;) {
    const auto port = static_cast<uint16_t>(kFirst + next++ % kCount);
    const sockaddr_in address = Loopback(port);
    const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool unused =
        bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    close(probe);
    if (unused) return port;
  }
}

bool Eventually(const Callback<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace colonnade::test
