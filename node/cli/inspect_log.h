#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "base/runtime/disk.h"

namespace colonnade::node {

// Whether a directory with these names in it is the Raft log or the journal.
bool IsLog(const std::vector<std::string>& names);

// What recovery would make of the log, and with `contents` a line for each intact record.
// kDataCorrupted, with the same text, if synced records or the head are lost.
Result<std::string> DescribeLog(Disk& disk, const std::string& directory,
                                const std::vector<std::string>& names, bool contents);

}  // namespace colonnade::node
