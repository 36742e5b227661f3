#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/callback.h"

namespace colonnade::test {

struct HttpReply {
  int status = 0;                              // Zero if no response came.
  std::map<std::string, std::string> headers;  // Names are in lower case.
  std::string body;
  bool complete = false;  // The transfer ended as its framing said it would.
};

// A blocking connection to a loopback port. It shares no code with the server.
class TcpClient {
 public:
  explicit TcpClient(uint16_t port);
  TcpClient(const TcpClient&) = delete;
  TcpClient& operator=(const TcpClient&) = delete;
  ~TcpClient();

  bool connected() const { return connected_; }
  bool Send(std::string_view bytes);
  // Sends what the kernel takes without waiting, and says how much that was.
  size_t TrySend(std::string_view bytes);
  void EndOutput();

  std::string Read(size_t size);  // Fewer bytes only if the connection ends.
  std::string ReadToEnd();
  HttpReply ReadReplyHead();
  HttpReply ReadReply();

  HttpReply Request(std::string_view method, std::string_view target, std::string_view body = "",
                    std::string_view extra_headers = "");

 private:
  bool Receive();
  std::string ReadLine();
  bool ReadChunks(std::string& body);

  int socket_;
  bool connected_ = false;
  std::string received_;
};

// `extra_headers` are whole lines.
std::string RequestHead(std::string_view method, std::string_view target, size_t body_size,
                        std::string_view extra_headers = "");

// A loopback port that nothing listens on, and that the kernel does not hand out by itself.
uint16_t UnusedPort();

// Polls until the condition holds. False if it still does not after a minute.
bool Eventually(const Callback<bool()>& condition);

}  // namespace colonnade::test
