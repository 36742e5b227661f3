#include "net/peer/transport.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

#include "base/checksum.h"
#include "base/random.h"
#include "net/peer/frame.h"
#include "test/support/live_port.h"
#include "test/support/tcp_client.h"

namespace colonnade::net {
namespace {

using test::Eventually;
using testing::ElementsAre;

Packet MakePacket(std::string_view header, std::string_view payload = "") {
  return {Buffer::Copy(header), Buffer::Copy(payload)};
}

// Keeps each packet as "header|payload".
class Peer final : Network::Receiver {
 public:
  explicit Peer(const std::string& address = "127.0.0.1:0") : port(address) {
    port.transport().SetReceiver(this);
    port.Start(nullptr);
  }
  ~Peer() override { port.Stop(); }

  std::string address() const { return fmt::format("127.0.0.1:{}", port.number()); }
  bool Send(const std::string& to, Lane lane, const Packet& packet) {
    bool queued = false;
    port.Run([&] { queued = port.transport().Send(to, lane, packet); });
    return queued;
  }
  std::vector<std::string> Await(size_t count) {
    EXPECT_TRUE(Eventually([&] { return received_count_ >= count; }));
    const std::lock_guard lock(mutex_);
    return received_;
  }

  test::LivePort port;
  std::atomic<int> unreachable = 0;

 private:
  void OnPacket(Packet packet) override {
    const std::lock_guard lock(mutex_);
    received_.push_back(fmt::format("{}|{}", packet.header.view(), packet.payload.view()));
    ++received_count_;
  }
  void OnUnreachable(const std::string&) override { ++unreachable; }

  std::mutex mutex_;
  std::vector<std::string> received_;
  std::atomic<size_t> received_count_ = 0;
};

TEST(PeerTransport, DeliversPacketsOfEverySizeInOrder) {
  Peer sender;
  Peer receiver;
  Random random(1);
  std::string noise(size_t{1} << 22, '\0');
  for (char& c : noise) c = static_cast<char>(random.Next());
  std::vector<std::string> sent;
  sender.port.Run([&] {
    for (int i = 0; i < 400; ++i) {
      const std::string header = noise.substr(i, random.Below(100));
      const std::string payload = noise.substr(i, random.Below(size_t{1} << random.Below(22)));
      EXPECT_TRUE(sender.port.transport().Send(receiver.address(), Lane::kBulk,
                                               MakePacket(header, payload)));
      sent.push_back(header + "|" + payload);
    }
  });
  EXPECT_TRUE(receiver.Await(sent.size()) == sent);
}

TEST(PeerTransport, ReachesHostNames) {
  Peer sender;
  Peer receiver;
  sender.Send(fmt::format("localhost:{}", receiver.port.number()), Lane::kControl,
              MakePacket("hi"));
  EXPECT_THAT(receiver.Await(1), ElementsAre("hi|"));
}

TEST(PeerTransport, ReachesIpv6) {
  if (!NumericEndpoint({"::1", 0})->IsOnThisMachine()) GTEST_SKIP() << "no IPv6 here";
  Peer sender;
  Peer receiver("[::1]:0");
  sender.Send(fmt::format("[::1]:{}", receiver.port.number()), Lane::kControl, MakePacket("hi"));
  EXPECT_THAT(receiver.Await(1), ElementsAre("hi|"));
}

TEST(PeerTransport, ReportsARefusalAndABreakAndThenReconnects) {
  Peer sender;
  const std::string address = fmt::format("127.0.0.1:{}", test::UnusedPort());
  sender.Send(address, Lane::kControl, MakePacket("lost"));
  ASSERT_TRUE(Eventually([&] { return sender.unreachable == 1; }));
  for (int life = 1; life <= 2; ++life) {
    {
      Peer receiver(address);
      sender.Send(address, Lane::kControl, MakePacket("found"));
      EXPECT_THAT(receiver.Await(1), ElementsAre("found|"));
    }
    ASSERT_TRUE(Eventually([&] { return sender.unreachable == 1 + life; }));
  }
}

TEST(PeerTransport, AFrozenPeerFillsOneLaneAlone) {
  Peer sender;
  const test::LivePort frozen;  // Listens, and never reads.
  const std::string address = fmt::format("127.0.0.1:{}", frozen.number());
  const Packet megabyte = {{}, Buffer::Zeroed(1 << 20)};
  int accepted = 0;
  while (accepted < 200 && sender.Send(address, Lane::kBulk, megabyte)) ++accepted;
  EXPECT_GE(accepted, 64);
  EXPECT_LT(accepted, 200);
  EXPECT_TRUE(sender.Send(address, Lane::kControl, MakePacket("heartbeat")));
}

TEST(PeerTransport, RefusesAnOversizedPacket) {
  Peer peer;
  EXPECT_FALSE(peer.Send(peer.address(), Lane::kBulk,
                         {Buffer::Copy("x"), Buffer::Allocate(Packet::kMaxBytes)}));
}

TEST(PeerTransport, NeverDeliversADamagedFrame) {
  Peer receiver;
  const Packet packet = MakePacket("header", "payload");
  const std::string frame = std::string(EncodeFrameStart(packet).view()) + "payload";
  for (size_t i = 0; i < frame.size(); ++i) {
    std::string damaged = frame;
    damaged[i] ^= 0x10;
    test::TcpClient client(receiver.port.number());
    client.Send(frame + damaged + frame);
    EXPECT_EQ(client.ReadToEnd(), "");
    EXPECT_EQ(receiver.Await(i + 1), std::vector<std::string>(i + 1, "header|payload"));
  }
}

TEST(PeerTransport, ClosesOnANewerFormatOrAnOversizedFrame) {
  Peer receiver;
  for (FramePrefix prefix :
       {FramePrefix{.format = kFrameFormat + 1}, FramePrefix{.payload_bytes = ~0U}}) {
    const std::string_view bytes(reinterpret_cast<const char*>(&prefix), sizeof prefix);
    prefix.prefix_checksum = Crc32c(bytes.substr(0, offsetof(FramePrefix, prefix_checksum)));
    test::TcpClient client(receiver.port.number());
    client.Send(bytes);
    EXPECT_EQ(client.ReadToEnd(), "");
  }
  EXPECT_THAT(receiver.Await(0), ElementsAre());
}

}  // namespace
}  // namespace colonnade::net
