#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"

// A Bloom filter of 64-bit words, in which a hash sets five bits of one word.
namespace colonnade::tablet {

// About one in a hundred other hashes will seem to be among these.
Buffer BuildBloomFilter(std::span<const uint64_t> hashes, size_t distinct);

// An empty filter may contain anything.
bool MayContain(std::string_view filter, uint64_t hash);

}  // namespace colonnade::tablet
