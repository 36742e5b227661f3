#include "tablet/segment/bloom_filter.h"

#include "tablet/encoding/bytes.h"

namespace colonnade::tablet {
namespace {

constexpr size_t kBitsPerValue = 12;

struct Probe {
  size_t word = 0;
  uint64_t bits = 0;
};

Probe ProbeFor(uint64_t hash, size_t words) {
  // Mixed again, as the rows of one tablet share some bits of their key's hash.
  const uint64_t spread = hash * 0x9E3779B97F4A7C15;
  Probe probe = {.word = (spread >> 32) * words >> 32};
  for (int k = 0; k < 5; ++k) probe.bits |= uint64_t{1} << (hash >> (6 * k) & 63);
  return probe;
}

}  // namespace

Buffer BuildBloomFilter(std::span<const uint64_t> hashes, size_t distinct) {
  const size_t words = distinct * kBitsPerValue / 64 + 1;
  Buffer filter = Buffer::Zeroed(words * sizeof(uint64_t));
  for (const uint64_t hash : hashes) {
    const Probe probe = ProbeFor(hash, words);
    filter.mutable_as<uint64_t>()[probe.word] |= probe.bits;
  }
  return filter;
}

bool MayContain(std::string_view filter, uint64_t hash) {
  const size_t words = filter.size() / sizeof(uint64_t);
  if (words == 0) return true;
  const Probe probe = ProbeFor(hash, words);
  return (~LoadUnaligned<uint64_t>(filter.data() + probe.word * sizeof(uint64_t)) & probe.bits) ==
         0;
}

}  // namespace colonnade::tablet
