#pragma once

#include <cstdint>
#include <string>

#include "base/ids.h"
#include "base/random.h"
#include "base/result.h"
#include "base/runtime/disk.h"

namespace colonnade::node::control {

inline const std::string kIdentityPath = "identity";
inline const std::string kCatalogDirectory = "catalog";  // Images, the ballot and the log.
std::string LogDirectory();

// Whose data directory this is. Its file also carries the format of the directory as a whole.
struct Identity {
  NodeId node{};
  ClusterId cluster{};   // Zero until it has founded or joined one.
  std::string address;   // Where it last ran.
  uint32_t moves = 0;    // How often that has changed. Of two claims to an id, the higher is newer.
  bool is_copy = false;  // Another directory with this id was found in use.
  ClusterId left{};      // One that it gave up, to bring its rows to that cluster's successor.
};

// All of these block.
Result<Identity> ReadIdentity(Disk& disk);
Status WriteIdentity(Disk& disk, const Identity& identity);

// Reads the identity, or makes one for an empty directory, and sees to it that there is a ballot.
// A node that has lost its ballot gets a new id. A refusal changes no file.
Result<Identity> PrepareDirectory(Disk& disk, Random& random, const std::string& address);

// Removes the files of a directory that may not exist.
Status RemoveFiles(Disk& disk, const std::string& directory);

// Never zero.
uint64_t RandomId(Random& random);

}  // namespace colonnade::node::control
