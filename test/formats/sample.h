#pragma once

#include <filesystem>
#include <string>

#include "test/support/sim/cluster.h"
#include "test/support/sim/disk.h"

// A sample is an archive of the data directory of a cluster of one. It also has a backup of that
// cluster, `backups/sample`, and in `answers/` a file for each question, with its answer after it.
namespace colonnade::test {

inline constexpr char kSampleLabel[] = "remembered";
inline constexpr char kLabelledWrite[] = "INSERT INTO survivors VALUES (0)";
inline constexpr char kBeforeAnswer[] = "\n----\n";

// Runs write.sql and questions.sql, and what only a cluster can do, in the simulator.
void WriteSample(const std::filesystem::path& archive);

// The rows as text, or "ERROR" and the SQLSTATE, as a later release may word the message otherwise.
std::string Ask(sim::Cluster& cluster, const std::string& sql);

// Adds the files whose paths begin so to the disk.
void UnpackSample(const std::filesystem::path& archive, sim::SimDisk& disk,
                  const std::string& prefix = "");

}  // namespace colonnade::test
