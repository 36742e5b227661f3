#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "base/runtime/disk.h"

namespace colonnade {

// Durably, and for their owner alone.
Status MakeDirectoryAndParents(const std::string& directory);

// The real disk under `directory`, which is made if absent and stays locked while the Disk lives.
// kObjectInUse if another process holds it.
Result<std::unique_ptr<Disk>> OpenPosixDisk(const std::string& directory);

// For looking at a directory that may be in use: takes no lock and refuses every change. Stores
// to a mapped file stay in this process.
Result<std::unique_ptr<Disk>> OpenPosixDiskReadOnly(const std::string& directory);

}  // namespace colonnade
