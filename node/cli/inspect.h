#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/callback.h"
#include "base/runtime/disk.h"
#include "node/cli/flag_parser.h"

namespace colonnade::node {

struct InspectOptions {
  bool contents = false;  // Also print log records, images' catalogs and segments' columns.
  Callback<void(std::string_view line)> print;
};

// Verifies and describes a file, or a directory with all below it, changing nothing. Returns how
// many files and logs are damaged or unreadable.
size_t Inspect(Disk& disk, const std::string& path, const InspectOptions& options);

// `node inspect`.
int RunInspect(Arguments arguments);

}  // namespace colonnade::node
