// The files of a log. What recovery makes of them must take a record, and survive a power cut. The
// pieces are the head and then each segment.
#include <fmt/format.h>

#include <cstring>

#include "test/fuzz/fuzzer.h"
#include "test/fuzz/pieces.h"
#include "test/support/sim/world.h"
#include "wal/format.h"
#include "wal/log.h"

namespace colonnade::fuzz {
namespace {

// A gap of millions of records takes long to open, so indexes lie close together or too far apart.
constexpr uint64_t kIndexBits = ~uint64_t{0x1FF'FF00};

wal::Options SmallSegments() {
  return {"log", /*min_segment_bytes=*/512, /*max_segment_bytes=*/512};
}

// Gives the right checksums to most of what looks like a record.
void RepairRecords(MappedFile& file, uint64_t segment) {
  struct {
    wal::Index index;
    uint32_t payload_bytes;
    uint32_t unsynced;
  } header;
  const std::string bytes(file.bytes());
  for (size_t at = wal::kSegmentHeaderBytes; at + wal::kRecordHeaderBytes <= bytes.size();) {
    std::memcpy(&header, &bytes[at], sizeof header);
    const size_t end = at + wal::FramedBytes(header.payload_bytes);
    if (header.unsynced == 0 || end > bytes.size() || bytes[at + sizeof header] == '\xFF') {
      at += wal::kRecordAlignment;
      continue;
    }
    const auto payload =
        std::string_view(bytes).substr(at + wal::kRecordHeaderBytes, header.payload_bytes);
    wal::StoreFrame(file, {segment, at}, header.index & kIndexBits,
                    (header.index - header.unsynced) & kIndexBits, {&payload, 1});
    at = end;
  }
}

void WriteFiles(const Pieces& pieces, Disk& disk) {
  CHECK(disk.MakeDirectory("log").ok());
  wal::Head head;
  if (pieces[0].size() >= sizeof head) {
    std::memcpy(&head, pieces[0].data(), sizeof head);
    for (wal::Index* index : {&head.first_index, &head.synced_index, &head.void_from})
      *index &= kIndexBits;
    wal::StoreHead(**disk.CreateMapped("log/head", wal::kHeadFileBytes), head);
  }
  for (size_t number = 1; number < pieces.size(); ++number) {
    const std::string path = "log/" + wal::SegmentName(number);
    if (pieces[number].empty()) continue;
    CHECK(ReplaceFile(disk, path, pieces[number]).ok());
    RepairRecords(**disk.OpenMapped(path), number);
  }
}

std::string Contents(const wal::Log& log) {
  std::string text;
  for (wal::Cursor cursor(log); const auto record = cursor.Next();)
    text += fmt::format("{}: {}\n", record->index, record->bytes);
  return text;
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    sim::World world(seed);
    Random& random = world.random();
    sim::Host& host = world.AddHost();
    wal::Log& log = host.Own(*wal::Log::Open(host, host.disk(), SmallSegments()));
    for (size_t step = 0; step < seed; ++step) {
      CHECK(log.Append(std::string(random.Below(100), 'a' + step % 26)).ok());
      if (random.Chance(0.1)) log.TruncateAfter(log.last_index() - 1);
      if (random.Chance(0.05)) log.TruncateBefore(log.last_index());
      if (random.Chance(0.5)) CHECK(world.Await(log.Sync()).ok());
    }
    host.End(sim::Crash::kKill);
    Pieces pieces(1);
    for (const auto& [path, bytes] : host.disk().Files()) {
      if (const auto number = wal::ParseSegmentName(path.substr(path.find('/') + 1))) {
        pieces.resize(*number);
        pieces.emplace_back(bytes);
      } else if (const std::optional<wal::Head> head = *wal::ParseHead(bytes)) {
        pieces[0].assign(reinterpret_cast<const char*>(&*head), sizeof *head);
      }
    }
    seeds.push_back(JoinPieces(pieces));
  }
  return seeds;
}

void Mutate(std::string& input, Random& random) { MutateMessage(input, random); }

void Try(std::string_view input) {
  const Pieces pieces = SplitPieces(input);
  if (pieces.empty()) return;
  sim::World world(input.size());
  sim::Host& host = world.AddHost();
  WriteFiles(pieces, host.disk());
  host.disk().WriteBackEverything();
  auto opened = wal::Log::Open(host, host.disk(), SmallSegments());
  if (!opened.ok()) return;
  wal::Log& log = host.Own(*std::move(opened));

  if (log.last_index() >> 61 != 0) return;  // One more may be more than a log can have.
  const std::string found = Contents(log);
  const std::string expected = fmt::format("{}{}: new\n", found, *log.Append("new"));
  CHECK(world.Await(log.Sync()).ok());
  host.End(sim::Crash::kPowerCut);
  CheckSame(Contents(host.Own(*wal::Log::Open(host, host.disk(), SmallSegments()))), expected);
}

}  // namespace colonnade::fuzz
