#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "raft/message.h"
#include "raft/types.h"

// Raft's values as bytes. Decoding fails with kDataCorrupted, also for what parses but could not
// have been encoded.
namespace colonnade::raft {

// Without its sender and receiver, which the transport knows.
std::string EncodeMessage(const Message& message);
Result<Message> DecodeMessage(NodeId from, NodeId to, std::string_view bytes);

// An entry in the log on disk, with what was known to be committed when it was written.
struct Record {
  Entry entry;
  CommitMark commit;
};
std::string EncodeRecord(const Entry& entry, CommitMark commit);
Result<Record> DecodeRecord(Index index, std::string_view bytes);

std::string EncodeBallot(const Ballot& ballot);
Result<Ballot> DecodeBallot(std::string_view bytes);

std::string EncodeSnapshot(const Snapshot& snapshot);
Result<Snapshot> DecodeSnapshot(std::string_view bytes);

}  // namespace colonnade::raft
