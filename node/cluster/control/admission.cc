// Founding takes an answer from every listed peer that it has no cluster, so a wiped founder, whose
// peers have one, can only join. The peer with the first address founds; the others learn of it by
// asking, and begin their logs with the same entry.
#include "node/cluster/control/admission.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/log.h"
#include "node/cluster/control/control.pb.h"
#include "node/cluster/control/plan.h"
#include "node/cluster/control/protocol.h"
#include "raft/codec.h"

namespace colonnade::node::control {
namespace {

constexpr Duration kCallTimeout = 1s;
constexpr Duration kShortestPause = 20ms;
constexpr Duration kLongestPause = 200ms;
constexpr Duration kFirstExplanation = 2s;
constexpr Duration kExplanationInterval = 15s;

NodeOptions WithSortedPeers(NodeOptions options) {
  const std::set<std::string> peers(options.peers.begin(), options.peers.end());
  options.peers = {peers.begin(), peers.end()};
  if (options.peers.empty() && options.join.empty()) options.peers = {options.address};
  return options;
}

}  // namespace

Status CheckOptions(const NodeOptions& options, const Identity& identity) {
  if (identity.cluster != ClusterId{} || !options.join.empty()) return Ok();
  if (identity.left != ClusterId{}) {
    return Error(sqlstate::kInvalidParameterValue, "this node is to rejoin a recovered cluster")
        .WithHint("give --join the address of the recovered node");
  }
  if (!options.peers.empty() && std::ranges::count(options.peers, options.address) == 0) {
    return Error(sqlstate::kInvalidParameterValue, "this node's address {} is not among its peers",
                 options.address);
  }
  if (options.observer && options.peers.size() <= 1) {
    return Error(sqlstate::kInvalidParameterValue, "an observer cannot found a cluster alone")
        .WithHint("give --join the address of a member");
  }
  return Ok();
}

Admission::Admission(Runtime runtime, NodeOptions options, Identity identity, Router& router,
                     Driver& driver)
    : runtime_(runtime),
      options_(WithSortedPeers(std::move(options))),
      identity_(std::move(identity)),
      router_(router),
      driver_(driver),
      run_(runtime.random.Next()),
      explain_at_(runtime.clock.Now() + kFirstExplanation) {
  router_.OnCall(Service::kHello, [this](NodeId from, Message request) {
    return AnswerHello(from, std::move(request));
  });
}

Seat Admission::seat() const {
  return {{identity_.node, options_.address, options_.zone, options_.tags, options_.observer},
          identity_.moves,
          kFeatureLevel};
}

bool Admission::is_seated() const {
  const Seat* known = driver_.roster().Find(identity_.node);
  return known != nullptr && *known == seat();
}

bool Admission::is_founder() const {
  return identity_.cluster == ClusterId{} && options_.join.empty() &&
         options_.peers.front() == options_.address;
}

Task<> Admission::Enter() {
  const bool is_new = identity_.cluster == ClusterId{};
  Status entered = co_await (is_new ? FindCluster() : SettleAddress());
  if (entered.ok() && !is_new) entered = co_await CheckSeeds();
  if (!entered.ok()) co_return driver_.Retire(entered.error());
  router_.Open(identity_);
  driver_.Start();
}

Task<> Admission::Remember(Identity identity) {
  for (;; co_await Sleep(runtime_.clock, kCallTimeout)) {
    const Status written = co_await Offload(runtime_.executor, Pool::kDisk,
                                            [&] { return WriteIdentity(runtime_.disk, identity); });
    if (written.ok()) break;
    Explain(written.error());
  }
  identity_ = std::move(identity);
}

Task<Result<Message>> Admission::AnswerHello(NodeId from, Message request) {
  if (CO_TRY(Parse<pb::Hello>(request.body)).is_founder()) founder_ = from;
  pb::HelloReply reply;
  *reply.mutable_seat() = ToProto(seat());
  reply.set_cluster(Raw(identity_.cluster));
  reply.set_run(run_);
  if (identity_.cluster != ClusterId{} && driver_.roster().is_first) {
    reply.set_founding(raft::EncodeSnapshot({.configuration = driver_.roster().ToConfiguration()}));
  }
  if (identity_.cluster == ClusterId{} && options_.join.empty() && !is_invited_) {
    reply.mutable_peers()->Assign(options_.peers.begin(), options_.peers.end());
  }
  co_return Pack(reply);
}

Task<Result<Admission::Greeting>> Admission::Greet(std::string address) {
  pb::Hello hello;
  hello.set_is_founder(is_founder());
  const auto reply = CO_TRY(ParseAnswer<pb::HelloReply>(co_await router_.CallAddress(
      std::move(address), Service::kHello, Pack(hello), runtime_.clock.Now() + kCallTimeout)));
  Greeting greeting{FromProto(reply.seat()),
                    ClusterId{reply.cluster()},
                    reply.run(),
                    {reply.peers().begin(), reply.peers().end()}};
  if (!reply.founding().empty()) {
    greeting.founding = CO_TRY(raft::DecodeSnapshot(reply.founding())).configuration;
  }
  co_return greeting;
}

Task<> Admission::GreetInto(std::string address, Greetings& greetings, Promise<bool> done,
                            size_t expected) {
  greetings.emplace(address, co_await Greet(address));
  if (greetings.size() == expected) done.Set(true);
}

Task<Admission::Greetings> Admission::GreetSeeds() {
  const std::vector<std::string>& listed = options_.join.empty() ? options_.peers : options_.join;
  const std::set<std::string> seeds(listed.begin(), listed.end());
  Greetings greetings;
  const Promise<bool> done(runtime_.executor);
  for (const std::string& seed : seeds)
    tasks_.Spawn(GreetInto(seed, greetings, done, seeds.size()));
  co_await done.Wait();
  co_return greetings;
}

Result<Admission::Invitation> Admission::Decide(const Greetings& greetings) {
  std::optional<Invitation> invitation;
  for (const auto& [address, greeting] : greetings) {
    if (!greeting.ok() || greeting->cluster == ClusterId{}) continue;
    if (greeting->cluster == identity_.left) {
      return Error(sqlstate::kUnavailable, "{} is in the cluster that this node has left", address);
    }
    if (invitation && invitation->cluster != greeting->cluster) {
      return Error(sqlstate::kUnavailable, "the listed nodes belong to different clusters");
    }
    if (!invitation) invitation = Invitation{greeting->cluster};
    if (greeting->founding && greeting->founding->Contains(identity_.node)) {
      invitation->founding = greeting->founding;
    }
  }
  if (invitation) return *invitation;

  std::vector<Seat> founders;
  for (const auto& [address, greeting] : greetings) {
    if (!greeting.ok()) return greeting.error();
    if (!options_.join.empty()) {
      return Error(sqlstate::kUnavailable, "{} is not yet part of a cluster", address);
    }
    if (greeting->peers != options_.peers || greeting->seat.member.address != address) {
      return Error(sqlstate::kUnavailable, "{} was started with other peers", address);
    }
    if (std::ranges::count(founders, greeting->seat.id(), &Seat::id) != 0) {
      return Error(sqlstate::kUnavailable, "{} has a copy of another peer's data directory",
                   address);
    }
    founders.push_back(greeting->seat);
  }
  const Roster roster = FoundingRoster(std::move(founders));
  if (roster.voters.empty()) return Error(sqlstate::kUnavailable, "every peer is an observer");
  if (is_founder())
    return Invitation{ClusterId{RandomId(runtime_.random)}, roster.ToConfiguration()};
  return Error(sqlstate::kUnavailable, "{} has not yet founded the cluster",
               options_.peers.front());
}

Task<Status> Admission::FindCluster() {
  for (Duration pause = kShortestPause;; pause = std::min(pause + pause / 4, kLongestPause)) {
    const NodeId founder = founder_;
    const Result<Invitation> invitation = Decide(co_await GreetSeeds());
    // Having told a new founder that it is free, this node must not follow news of an earlier one.
    if (founder != founder_ && !is_founder()) continue;
    if (invitation.ok()) {
      is_invited_ = true;
      if (invitation->founding) co_await driver_.Found(invitation->founding);
      Identity member = identity_;
      member.cluster = invitation->cluster;
      LogInfo("node {} is {} cluster {}", Hex(member.node),
              invitation->founding ? "a founder of" : "joining", Hex(member.cluster));
      co_await Remember(std::move(member));
      co_return Ok();
    }
    driver_.NoteObstacle(invitation.error().message());
    Explain(invitation.error());
    co_await Sleep(runtime_.clock, pause);
  }
}

// A directory that starts at a new address has either been moved or been copied.
Task<Status> Admission::SettleAddress() {
  if (identity_.address == options_.address) co_return Ok();
  const Result<Greeting> old = co_await Greet(identity_.address);
  Identity next = identity_;
  if (old.ok() && old->cluster == identity_.cluster && old->seat.id() == identity_.node &&
      old->run != run_) {
    next.is_copy = true;
    co_await Remember(std::move(next));
    co_return Error(kShutOut, "its data directory is a copy of node {}, which is running at {}",
                    Hex(identity_.node), identity_.address)
        .WithHint("a new node starts with an empty directory");
  }
  LogInfo("this node has moved from {} to {}", identity_.address, options_.address);
  next.address = options_.address;
  ++next.moves;
  co_await Remember(std::move(next));
  co_return Ok();
}

// A node that once ran by itself is its own majority. Pointed at another cluster, it would serve
// clients who take it for a member of that one.
Task<Status> Admission::CheckSeeds() {
  const Roster& roster = driver_.roster();
  const bool names_others = !options_.join.empty() || options_.peers.size() > 1;
  if (!roster.is_first || roster.seats.size() != 1 || !names_others) co_return Ok();
  const Greetings greetings = co_await GreetSeeds();
  for (const auto& [address, greeting] : greetings) {
    if (!greeting.ok() || greeting->cluster == ClusterId{} ||
        greeting->cluster == identity_.cluster)
      continue;
    co_return Error(kShutOut,
                    "{} belongs to cluster {}, and this data directory holds a cluster of its own",
                    address, Hex(greeting->cluster))
        .WithHint(
            "give the node an empty directory to join, or start it without --join and --peers");
  }
  co_return Ok();
}

void Admission::Poll() {
  if (!driver_.is_running()) return;
  const Instant now = runtime_.clock.Now();
  if (driver_.leader() != raft::kNobody && is_seated()) {
    explain_at_ = now + kFirstExplanation;
    return;
  }
  std::set<std::string> addresses(options_.join.begin(), options_.join.end());
  addresses.insert(options_.peers.begin(), options_.peers.end());
  for (const auto& [node, contact] : router_.contacts()) addresses.insert(contact.address);
  addresses.erase(options_.address);
  if (addresses.empty()) Explain(driver_.Unavailable());
  if (driver_.is_leader()) addresses = {options_.address};
  for (const std::string& address : addresses) {
    if (announcing_.insert(address).second) tasks_.Spawn(Announce(address));
  }
}

Task<> Admission::Announce(std::string address) {
  pb::Announce request;
  *request.mutable_seat() = ToProto(seat());
  const Result<pb::AnnounceReply> reply =
      ParseAnswer<pb::AnnounceReply>(co_await router_.CallAddress(
          address, Service::kAnnounce, Pack(request), runtime_.clock.Now() + kCallTimeout));
  announcing_.erase(address);
  if (reply.ok()) {
    for (const auto& contact : reply->contacts()) {
      router_.Learn(NodeId{contact.node()}, contact.address(), contact.moves());
    }
  } else if (reply.error().code() == kShutOut) {
    driver_.Retire(reply.error());
  } else {
    Explain(reply.error());
  }
}

void Admission::Explain(const Error& obstacle) {
  const Instant now = runtime_.clock.Now();
  if (now < explain_at_) return;
  explain_at_ = now + kExplanationInterval;
  LogWarning("waiting for the cluster: {}", WithItsHint(obstacle));
}

}  // namespace colonnade::node::control
