// What a peer sends: the header and the payload of a packet, for a node of a simulated cluster.
// A third piece is bytes that come before the packet's frame, on a real connection.
#include <map>
#include <optional>

#include "net/peer/frame.h"
#include "net/peer/transport.h"
#include "node/cluster/control/control.pb.h"
#include "node/cluster/control/peers.h"
#include "raft/codec.h"
#include "sql/distributed/plan_codec.h"
#include "sql/exec/exchange/key_filter.h"
#include "sql/exec/exchange/page.h"
#include "test/fuzz/fuzzer.h"
#include "test/fuzz/pieces.h"
#include "test/fuzz/wire.h"
#include "test/support/sim/cluster.h"

namespace colonnade::fuzz {
namespace {

using node::Service;
using node::control::pb::Envelope;

constexpr const char* kWork[] = {
    "ALTER SYSTEM SET inline_write_bytes = '0B'",
    "CREATE TABLE t (a int PRIMARY KEY, b text) WITH (tablets = 3, replicas = 1)",
    "CREATE TABLE u (a int, c numeric) WITH (tablets = 1)",
    "INSERT INTO t SELECT g, 'b' || g FROM generate_series(1, 12) g",
    "SET distribution = always; INSERT INTO u SELECT a, a / 3.0 FROM t",
    "OPTIMIZE TABLE u",
    "CHECK TABLE u",
    "SET distribution = always; SELECT b, sum(c) FROM t JOIN u USING (a) GROUP BY b LIMIT 3",
    "SET distribution = always; SELECT rank() OVER (ORDER BY b) FROM t WHERE a IN (1, 2)",
    "SELECT count(*) FROM system.queries",
    "CHECKPOINT",
};

// The network of one node, which notes what arrives and lets us add to it.
class Tap final : public Network, public Network::Receiver {
 public:
  explicit Tap(Network& network) : network_(network) {}

  void SetReceiver(Receiver* receiver) override {
    receiver_ = receiver;
    network_.SetReceiver(receiver == nullptr ? nullptr : this);
  }
  bool Send(const std::string& address, Lane lane, Packet packet) override {
    Note(packet);
    return network_.Send(address, lane, std::move(packet));
  }
  void OnPacket(Packet packet) override {
    Note(packet);
    receiver_->OnPacket(std::move(packet));
  }
  void OnUnreachable(const std::string& address) override { receiver_->OnUnreachable(address); }

  std::vector<Packet> noted;
  bool is_noting = true;

 private:
  void Note(const Packet& packet) {
    if (is_noting) noted.push_back(packet);
  }

  Network& network_;
  Receiver* receiver_ = nullptr;
};

// Three nodes that have done some work. The last is tapped.
struct Rig {
  Rig() : cluster(3, /*seed=*/1, sim::Cluster::Begin::kStopped) {
    sim::Host& host = cluster.host(2);
    tap = &host.Own(std::make_unique<Tap>(host));
    const Runtime plain = host.runtime();
    CHECK(cluster.Start(0).ok() && cluster.Start(1).ok());
    host.Own(*node::Node::Start({host, host, plain.disk, *tap, plain.random}, cluster.options(2)));
    CHECK(cluster.WaitUntilReady().ok());
    for (const char* sql : kWork) CHECK(cluster.Sql(0, sql).ok());
    cluster.world().RunFor(2s);
    tap->is_noting = false;
  }

  sim::Cluster cluster;
  Tap* tap;
};

std::string FrameOf(const Packet& packet) {
  return std::string(net::EncodeFrameStart(packet).view()).append(packet.payload.view());
}

void SendFrames(sim::World& world, std::string_view before, const Packet& packet) {
  static Wire wire;
  static const net::Handshake kHandshake("secret");
  net::PeerTransport transport(wire.loop());
  const bool greets = before.starts_with({net::kGreetingMagic.data(), net::kGreetingMagic.size()});
  transport.Secure(greets && before.size() % 2 == 0 ? &kHandshake : nullptr, nullptr);
  wire.Converse(world, std::string(before) + FrameOf(packet),
                [&](net::Stream& stream) { return transport.Serve(stream); });
}

// A node believes what a member says in Raft, and runs the plans that it is sent. So those are
// only decoded, as is what would reach a query that is running.
void Decode(const Envelope& envelope, const Buffer& payload) {
  const Service service{envelope.service()};
  if (service == Service::kRaft) {
    const auto message = raft::DecodeMessage({}, {}, envelope.body());
    if (message.ok()) CHECK(raft::DecodeMessage({}, {}, raft::EncodeMessage(*message)).ok());
  } else if (service == Service::kStartQuery) {
    (void)sql::distributed::DecodeOrders(payload.view());
  } else if (service == Service::kPullPages) {
    (void)sql::exec::UniteKeyFilters({{payload, payload}});
    (void)sql::exec::DecodePage({{{.bytes = payload}}});
  }
}

}  // namespace

// A few packets of each kind that the tapped node heard or said.
std::vector<std::string> Seeds() {
  const Rig rig;
  std::map<std::tuple<uint32_t, int, size_t>, Packet> kinds;
  for (const Packet& packet : rig.tap->noted) {
    Envelope envelope;
    CHECK(envelope.ParseFromArray(packet.header.data(), packet.header.size()));
    const size_t size = envelope.body().size() + packet.payload.size();
    kinds[{envelope.service(), envelope.kind(), size / 4}] = packet;
  }
  std::vector<std::string> seeds;
  for (const auto& [kind, packet] : kinds)
    seeds.push_back(
        JoinPieces({std::string(packet.header.view()), std::string(packet.payload.view())}));
  seeds.push_back(JoinPieces({"header", "payload", FrameOf(kinds.begin()->second)}));
  seeds.push_back(JoinPieces({"header", "payload", "\xC0LNH" + std::string(64, 'n')}));
  return seeds;
}

void Mutate(std::string& input, Random& random) {
  Pieces pieces = SplitPieces(input);
  Envelope envelope;
  if (pieces.size() != 2 || random.Chance(0.4) || !envelope.ParseFromString(pieces[0]))
    return MutateMessage(input, random);
  if (!pieces[1].empty() && random.Chance(0.5)) {
    MutateBytes(pieces[1]);
  } else {
    MutateMessage(*envelope.mutable_body(), random);
  }
  input = JoinPieces({envelope.SerializeAsString(), pieces[1]});
}

// A cluster takes too long to found for each input, so a finding may need those before it.
void Try(std::string_view input) {
  constexpr size_t kInputsForEachCluster = 3000;
  static std::optional<Rig> rig;
  static size_t inputs = 0;
  if (inputs++ % kInputsForEachCluster == 0) rig.emplace();

  const Pieces pieces = SplitPieces(input);
  if (pieces.size() < 2) return;
  const Packet packet = {Buffer::Copy(pieces[0]), Buffer::Copy(pieces[1])};
  if (pieces.size() > 2) return SendFrames(rig->cluster.world(), pieces[2], packet);
  Envelope envelope;
  if (envelope.ParseFromString(pieces[0])) Decode(envelope, packet.payload);
  if (Service{envelope.service()} == Service::kRaft) return;
  rig->cluster.host(2).Post([packet] { rig->tap->OnPacket(packet); });
  rig->cluster.world().RunFor(3ms);
}

}  // namespace colonnade::fuzz
