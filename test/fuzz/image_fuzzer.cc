// A catalog's image or a backup's manifest. The pieces are the file's header and then each record.
#include <cstring>

#include "base/checksum.h"
#include "catalog/image.h"
#include "node/cluster/backup/manifest.h"
#include "node/cluster/control/image_file.h"
#include "tablet/encoding/bytes.h"
#include "test/fuzz/fuzzer.h"
#include "test/fuzz/pieces.h"
#include "test/support/files.h"

namespace colonnade::fuzz {
namespace {

namespace backup = node::backup;
namespace control = node::control;

// The whole file, and each record in a file of its own. `catalog` is what the file ends with.
void AddSeeds(std::string_view file, const catalog::Catalog& catalog,
              std::vector<std::string>& seeds) {
  const std::string image = catalog::EncodeImage(catalog);
  CHECK(file.ends_with(image));
  Pieces pieces = {std::string(file.substr(0, file.size() - image.size()))};
  for (tablet::ByteReader in(image); !in.rest().empty();)
    pieces.emplace_back(in.Bytes(in.Varint()));
  seeds.push_back(JoinPieces(pieces));
  for (size_t i = 2; i + 1 < pieces.size(); ++i)
    seeds.push_back(JoinPieces({pieces[0], pieces[1], pieces[i], pieces.back()}));
}

Buffer FileOf(const Pieces& pieces) {
  tablet::ByteWriter out;
  out.Bytes(pieces[0]);
  for (size_t i = 1; i < pieces.size(); ++i) {
    out.Varint(pieces[i].size());
    out.Bytes(pieces[i]);
  }
  Buffer file = out.Finish();
  const uint32_t checksum = Crc32c(file.view().substr(sizeof checksum));
  std::memcpy(file.mutable_data(), &checksum, sizeof checksum);
  return file;
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const auto& entry : std::filesystem::directory_iterator(kSample / "catalog")) {
    if (entry.path().stem() != "image") continue;
    const control::State state = control::DecodeImageFile(test::ReadFile(entry.path()))->state;
    AddSeeds(control::EncodeImageFile(state), state.catalog, seeds);
  }
  const auto manifest =
      *backup::DecodeManifest(test::ReadFile(kSample / "backups/sample/manifest"));
  AddSeeds(backup::EncodeManifest(manifest), manifest.catalog, seeds);
  return seeds;
}

void Mutate(std::string& input, Random& random) { MutateMessage(input, random); }

void Try(std::string_view input) {
  const Pieces pieces = SplitPieces(input);
  if (pieces.empty() || pieces[0].size() < sizeof(uint32_t)) return;
  const Buffer file = FileOf(pieces);
  if (const Result<control::Image> image = control::DecodeImageFile(file.view()); image.ok()) {
    CHECK(catalog::DescribeImage(*control::CatalogBytesOf(file.view())).ok());
    CHECK(catalog::DecodeImage(catalog::EncodeImage(image->state.catalog)).ok());
  }
  if (const Result<backup::Manifest> manifest = backup::DecodeManifest(file.view());
      manifest.ok()) {
    manifest->database();
    backup::TotalsOf(manifest->catalog);
    backup::ListParts(manifest->catalog);
  }
}

}  // namespace colonnade::fuzz
