#include "node/cluster/control/identity.h"

#include <vector>

#include "base/log.h"
#include "node/cluster/control/control.pb.h"
#include "node/cluster/control/image_file.h"
#include "node/cluster/control/protocol.h"
#include "raft/store.h"
#include "raft/twin_file.h"

namespace colonnade::node::control {
namespace {

template <typename T>
bool IsAbsent(const Result<T>& result) {
  return !result.ok() && result.error().code() == sqlstate::kUndefinedFile;
}

Result<std::vector<std::string>> ListIfThere(Disk& disk, const std::string& directory) {
  Result<std::vector<std::string>> names = disk.List(directory);
  if (IsAbsent(names)) return std::vector<std::string>();
  return names;
}

Result<Identity> ReadOrMakeIdentity(Disk& disk, Random& random, const std::string& address) {
  Result<Identity> found = ReadIdentity(disk);
  if (!IsAbsent(found)) return found;
  std::vector<std::string> names = TRY(ListIfThere(disk, kCatalogDirectory));
  std::erase(names, "log");
  if (!names.empty() || !TRY(ListIfThere(disk, LogDirectory())).empty()) {
    return Error(sqlstate::kDataCorrupted, "the data directory has a catalog but no file \"{}\"",
                 kIdentityPath);
  }
  return Identity{.node = NodeId{RandomId(random)}, .address = address};
}

}  // namespace

std::string LogDirectory() { return raft::Store::LogOptions(kCatalogDirectory).directory; }

uint64_t RandomId(Random& random) { return 1 + random.Below(UINT64_MAX); }

Result<Identity> ReadIdentity(Disk& disk) {
  const raft::TwinFile file = TRY(raft::TwinFile::Open(disk, kIdentityPath, kDirectoryFormat));
  const auto proto = TRY(Parse<pb::Identity>(file.value()));
  return Identity{NodeId{proto.node()}, ClusterId{proto.cluster()}, proto.address(), proto.moves(),
                  proto.is_copy(),      ClusterId{proto.left()}};
}

Status WriteIdentity(Disk& disk, const Identity& identity) {
  pb::Identity proto;
  proto.set_node(Raw(identity.node));
  proto.set_cluster(Raw(identity.cluster));
  proto.set_address(identity.address);
  proto.set_moves(identity.moves);
  proto.set_is_copy(identity.is_copy);
  proto.set_left(Raw(identity.left));
  Result<raft::TwinFile> file = raft::TwinFile::Open(disk, kIdentityPath, kDirectoryFormat);
  if (file.ok()) {
    TRY(file->Write(proto.SerializeAsString()));
    return disk.SyncDirectory(".");  // An earlier run may have died just after making the file.
  }
  if (!IsAbsent(file) && file.error().code() != sqlstate::kDataCorrupted) return file.error();
  TRY(raft::TwinFile::Create(disk, kIdentityPath, kDirectoryFormat, proto.SerializeAsString()));
  return Ok();
}

Status RemoveFiles(Disk& disk, const std::string& directory) {
  const std::vector<std::string> names = TRY(ListIfThere(disk, directory));
  for (const std::string& name : names) TRY(disk.Remove(directory + "/" + name));
  return names.empty() ? Ok() : disk.SyncDirectory(directory);
}

Result<Identity> PrepareDirectory(Disk& disk, Random& random, const std::string& address) {
  Result<Identity> found = ReadOrMakeIdentity(disk, random, address);
  if (!found.ok() && found.error().code() == sqlstate::kDataCorrupted) {
    return found.error().WithHint(
        "empty the directory to rejoin as a new node; if no other node is left, run `node "
        "recover`");
  }
  Identity identity = TRY(std::move(found));
  if (identity.is_copy) {
    return Error(sqlstate::kObjectInUse,
                 "this data directory is a copy of node {}, which is in use elsewhere",
                 Hex(identity.node))
        .WithHint("empty it to add a node, or make it a cluster of its own with `node recover`");
  }

  const bool is_new = identity.cluster == ClusterId{};
  const bool has_ballot = !is_new && TRY(raft::Store::HasBallot(disk, kCatalogDirectory));
  if (!is_new && !has_ballot) {
    LogWarning("node {} has lost the record of its votes, and rejoins under a new id",
               Hex(identity.node));
    identity.node = NodeId{RandomId(random)};
  }
  if (!has_ballot && identity.address != address) {
    identity.address = address;
    ++identity.moves;
  }
  TRY(WriteIdentity(disk, identity));
  if (!has_ballot) TRY(raft::Store::CreateBallot(disk, kCatalogDirectory));
  // What is left of a founding that was cut short, or of a cluster that was given up.
  if (is_new) TRY(RemoveFiles(disk, LogDirectory()));
  if (is_new) TRY(RemoveImagesBefore(disk, raft::kUnknownIndex));
  return identity;
}

}  // namespace colonnade::node::control
