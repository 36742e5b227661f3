// An entry of the Raft log, which is applied to the catalog that the sample's own entries before it
// make. The pieces are its index and its record.
#include <cstdlib>

#include "catalog/image.h"
#include "node/cluster/control/state.h"
#include "raft/codec.h"
#include "test/fuzz/fuzzer.h"
#include "test/fuzz/pieces.h"
#include "test/support/files.h"
#include "wal/format.h"

namespace colonnade::fuzz {
namespace {

struct Step {
  node::control::State before;
  std::string record;
};

const std::vector<Step>& Steps() {
  static const auto kSteps = [] {
    std::vector<Step> steps;
    node::control::State state;
    for (const auto& path : FilesIn(kSample / "catalog/log", ".wal")) {
      const std::string file = test::ReadFile(path);
      wal::Place place = {*wal::ParseSegmentName(path.filename().string()),
                          wal::kSegmentHeaderBytes};
      while (const std::optional<wal::Frame> frame = wal::ParseFrame(file, place)) {
        steps.push_back({state, std::string(frame->payload)});
        state.Apply(raft::DecodeRecord(frame->index, frame->payload)->entry);
        place.offset += wal::FramedBytes(frame->payload.size());
      }
    }
    return steps;
  }();
  return kSteps;
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const Step& step : Steps())
    seeds.push_back(JoinPieces({std::to_string(step.before.version()), step.record}));
  return seeds;
}

void Mutate(std::string& input, Random& random) {
  Pieces pieces = SplitPieces(input);
  pieces.resize(2);
  if (random.Chance(0.03)) pieces[0] = std::to_string(random.Below(Steps().size()));
  MutateMessage(pieces[1], random);
  input = JoinPieces(pieces);
}

// The entries after it must apply too, and the outcome must survive an image.
void Try(std::string_view input) {
  constexpr size_t kEntriesAfter = 3;
  const Pieces pieces = SplitPieces(input);
  if (pieces.size() != 2) return;
  const size_t first = std::strtoul(pieces[0].c_str(), nullptr, 10) % Steps().size();
  node::control::State state = Steps()[first].before;
  for (size_t i = first; i <= first + kEntriesAfter && i < Steps().size(); ++i) {
    const auto record = raft::DecodeRecord(i + 1, i == first ? pieces[1] : Steps()[i].record);
    if (!record.ok()) return;
    state.Apply(record->entry);
  }
  const std::string image = catalog::EncodeImage(state.catalog);
  const std::string again = catalog::EncodeImage(*catalog::DecodeImage(image));
  if (again != image) CheckSame(*catalog::DescribeImage(image), *catalog::DescribeImage(again));
}

}  // namespace colonnade::fuzz
