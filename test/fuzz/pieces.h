#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

// An input of several pieces, around which a fuzzer puts the right sizes and checksums. It is a
// Protobuf message, so that one mutator serves for it and for the pieces that are messages too.
namespace colonnade::fuzz {

using Pieces = std::vector<std::string>;

std::string JoinPieces(const Pieces& pieces);
// None if the input is no message.
Pieces SplitPieces(std::string_view input);

// Changes, drops or repeats one field, at any depth, and keeps the lengths around it right.
void MutateMessage(std::string& bytes, Random& random);

}  // namespace colonnade::fuzz
