// Prints how many bytes a second some threads can sum from memory, in the best of a few passes.
// Usage: bandwidth BYTES THREADS

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kPasses = 5;

uint64_t Sum(std::span<const uint64_t> words, size_t threads) {
  std::atomic<uint64_t> total = 0;
  std::vector<std::thread> readers;
  readers.reserve(threads);
  const size_t share = words.size() / threads;
  for (size_t i = 0; i < threads; ++i) {
    readers.emplace_back([&total, part = words.subspan(i * share, share)] {
      total += std::accumulate(part.begin(), part.end(), uint64_t{0});
    });
  }
  for (std::thread& reader : readers) reader.join();
  return total;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const size_t threads = std::stoul(argv[2]);
  const size_t count = std::stoul(argv[1]) / sizeof(uint64_t) / threads * threads;
  const size_t bytes = count * sizeof(uint64_t);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return 1;
  madvise(memory, bytes, MADV_HUGEPAGE);  // As a node's allocator does.
  const std::span words(static_cast<uint64_t*>(memory), count);
  std::ranges::fill(words, 1);

  double best = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    const auto start = std::chrono::steady_clock::now();
    if (Sum(words, threads) != count) return 1;
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    best = std::max(best, static_cast<double>(bytes) / took.count());
  }
  std::printf("%.0f\n", best);
}
