#include "raft/codec.h"

#include <utility>

#include "base/overloaded.h"
#include "raft/raft.pb.h"

namespace colonnade::raft {
namespace {

Error Malformed(std::string_view what) {
  return Error(sqlstate::kDataCorrupted, "malformed Raft {}", what);
}

template <typename Proto>
Result<Proto> Parse(std::string_view bytes, std::string_view what) {
  Proto proto;
  if (!proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return Malformed(what);
  return proto;
}

void Fill(pb::LogPosition* proto, LogPosition position) {
  proto->set_term(position.term);
  proto->set_index(position.index);
}

void Fill(pb::Configuration* proto, const Configuration& configuration) {
  for (const NodeId voter : configuration.voters) proto->add_voters(Raw(voter));
  for (const NodeId learner : configuration.learners) proto->add_learners(Raw(learner));
  proto->set_context(configuration.context);
}

void Fill(pb::Entry* proto, const Entry& entry) {
  proto->set_term(entry.position.term);
  if (!entry.command.empty()) proto->set_command(entry.command.data(), entry.command.size());
  if (entry.configuration) Fill(proto->mutable_configuration(), *entry.configuration);
}

LogPosition FromProto(const pb::LogPosition& proto) { return {proto.term(), proto.index()}; }

ConfigurationPtr FromProto(const pb::Configuration& proto) {
  auto configuration = std::make_shared<Configuration>();
  for (const uint64_t voter : proto.voters()) configuration->voters.push_back(NodeId{voter});
  for (const uint64_t learner : proto.learners())
    configuration->learners.push_back(NodeId{learner});
  configuration->context = proto.context();
  return configuration;
}

Entry FromProto(const pb::Entry& proto, Index index) {
  Entry entry{.position = {proto.term(), index}};
  if (!proto.command().empty()) entry.command = Buffer::Copy(proto.command());
  if (proto.has_configuration()) entry.configuration = FromProto(proto.configuration());
  return entry;
}

Result<Message::Body> AppendFromProto(const pb::Message& proto) {
  Append append{.previous = FromProto(proto.position()),
                .commit = proto.index(),
                .acknowledged = proto.durable(),
                .round = proto.round(),
                .attempt = proto.attempt(),
                .wants_reply = proto.wants_reply(),
                .is_oldest = proto.is_oldest()};
  LogPosition last = append.previous;
  for (const pb::Entry& entry : proto.entries()) {
    if (entry.term() < last.term || entry.term() > proto.term()) return Malformed("append");
    append.entries.push_back(FromProto(entry, last.index + 1));
    last = append.entries.back().position;
  }
  return append;
}

Result<Message::Body> BodyFromProto(const pb::Message& proto) {
  switch (proto.kind()) {
    case pb::Message::VOTE_REQUEST:
      return VoteRequest{proto.pre_vote(), FromProto(proto.position())};
    case pb::Message::VOTE_REPLY:
      return VoteReply{proto.pre_vote(), proto.granted()};
    case pb::Message::APPEND:
      return AppendFromProto(proto);
    case pb::Message::APPEND_ACCEPTED:
      if (proto.durable() > proto.index()) return Malformed("acknowledgement");
      return AppendAccepted{proto.index(), proto.durable(), proto.round()};
    case pb::Message::APPEND_REJECTED:
      return AppendRejected{FromProto(proto.position()), proto.round(), proto.attempt()};
    case pb::Message::PROPOSAL: {
      Proposal proposal;
      for (const pb::Entry& entry : proto.entries()) {
        proposal.commands.push_back(Buffer::Copy(entry.command()));
      }
      return proposal;
    }
    case pb::Message::READ_REQUEST:
      return ReadRequest{proto.id()};
    case pb::Message::READ_GRANT:
      return ReadGrant{proto.id(), proto.index()};
    case pb::Message::TAKE_OVER:
      return TakeOver{};
    case pb::Message::LOSS_QUERY:
      return LossQuery{proto.id()};
    case pb::Message::LOSS_BOUND:
      return LossBound{proto.id(), proto.index()};
    default:
      return Malformed("message");
  }
}

}  // namespace

std::string EncodeMessage(const Message& message) {
  pb::Message proto;
  proto.set_term(message.term);
  proto.set_kind(std::visit(Overloaded{
                                [&](const VoteRequest& request) {
                                  proto.set_pre_vote(request.pre_vote);
                                  Fill(proto.mutable_position(), request.last);
                                  return pb::Message::VOTE_REQUEST;
                                },
                                [&](const VoteReply& reply) {
                                  proto.set_pre_vote(reply.pre_vote);
                                  proto.set_granted(reply.granted);
                                  return pb::Message::VOTE_REPLY;
                                },
                                [&](const Append& append) {
                                  Fill(proto.mutable_position(), append.previous);
                                  for (const Entry& entry : append.entries)
                                    Fill(proto.add_entries(), entry);
                                  proto.set_index(append.commit);
                                  proto.set_durable(append.acknowledged);
                                  proto.set_round(append.round);
                                  proto.set_attempt(append.attempt);
                                  proto.set_wants_reply(append.wants_reply);
                                  proto.set_is_oldest(append.is_oldest);
                                  return pb::Message::APPEND;
                                },
                                [&](const AppendAccepted& accepted) {
                                  proto.set_index(accepted.matched);
                                  proto.set_durable(accepted.durable);
                                  proto.set_round(accepted.round);
                                  return pb::Message::APPEND_ACCEPTED;
                                },
                                [&](const AppendRejected& rejected) {
                                  Fill(proto.mutable_position(), rejected.hint);
                                  proto.set_round(rejected.round);
                                  proto.set_attempt(rejected.attempt);
                                  return pb::Message::APPEND_REJECTED;
                                },
                                [&](const Proposal& proposal) {
                                  for (const Buffer& command : proposal.commands) {
                                    Fill(proto.add_entries(), Entry{.command = command});
                                  }
                                  return pb::Message::PROPOSAL;
                                },
                                [&](const ReadRequest& request) {
                                  proto.set_id(request.id);
                                  return pb::Message::READ_REQUEST;
                                },
                                [&](const ReadGrant& grant) {
                                  proto.set_id(grant.id);
                                  proto.set_index(grant.index);
                                  return pb::Message::READ_GRANT;
                                },
                                [&](const TakeOver&) { return pb::Message::TAKE_OVER; },
                                [&](const LossQuery& query) {
                                  proto.set_id(query.nonce);
                                  return pb::Message::LOSS_QUERY;
                                },
                                [&](const LossBound& bound) {
                                  proto.set_id(bound.nonce);
                                  proto.set_index(bound.last);
                                  return pb::Message::LOSS_BOUND;
                                },
                            },
                            message.body));
  return proto.SerializeAsString();
}

Result<Message> DecodeMessage(NodeId from, NodeId to, std::string_view bytes) {
  const auto proto = TRY(Parse<pb::Message>(bytes, "message"));
  return Message{from, to, proto.term(), TRY(BodyFromProto(proto))};
}

std::string EncodeRecord(const Entry& entry, CommitMark commit) {
  pb::Entry proto;
  Fill(&proto, entry);
  proto.set_commit(commit.index);
  proto.set_commit_term(commit.term);
  return proto.SerializeAsString();
}

Result<Record> DecodeRecord(Index index, std::string_view bytes) {
  const auto proto = TRY(Parse<pb::Entry>(bytes, "log entry"));
  return Record{FromProto(proto, index), {proto.commit(), proto.commit_term()}};
}

std::string EncodeBallot(const Ballot& ballot) {
  pb::Ballot proto;
  proto.set_term(ballot.term);
  proto.set_vote(Raw(ballot.vote));
  proto.set_log_term(ballot.log_term);
  Fill(proto.mutable_vote_floor(), ballot.vote_floor);
  return proto.SerializeAsString();
}

Result<Ballot> DecodeBallot(std::string_view bytes) {
  const auto proto = TRY(Parse<pb::Ballot>(bytes, "ballot"));
  return Ballot{proto.term(), NodeId{proto.vote()}, proto.log_term(),
                FromProto(proto.vote_floor())};
}

std::string EncodeSnapshot(const Snapshot& snapshot) {
  pb::Snapshot proto;
  Fill(proto.mutable_position(), snapshot.position);
  Fill(proto.mutable_configuration(), *snapshot.configuration);
  proto.set_committed_by(snapshot.committed_by);
  return proto.SerializeAsString();
}

Result<Snapshot> DecodeSnapshot(std::string_view bytes) {
  const auto proto = TRY(Parse<pb::Snapshot>(bytes, "snapshot"));
  return Snapshot{FromProto(proto.position()), FromProto(proto.configuration()),
                  proto.committed_by()};
}

}  // namespace colonnade::raft
