#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/runtime/disk.h"
#include "node/cluster/control/state.h"

// The files `catalog/image.<index>` (docs/consensus.md). Every function here blocks or is slow.
namespace colonnade::node::control {

inline constexpr size_t kImagesKept = 2;

// Equal for equal catalogs.
struct ImageDigest {
  Version index = 0;
  uint32_t hash = 0;
};

struct Image {
  State state;
  ImageDigest digest;
};

std::string ImagePath(Version index);
// The indexes of the images that there are, rising.
Result<std::vector<Version>> ListImages(Disk& disk);

std::string EncodeImageFile(const State& state);
// kDataCorrupted, or kFeatureNotSupported for a newer format or feature level.
Result<Image> DecodeImageFile(std::string_view bytes);
// The catalog's part of a file that passes its check, for catalog::DescribeImage.
Result<std::string_view> CatalogBytesOf(std::string_view bytes);

// The file gets its name only after it has been synced, read back and decoded.
Result<Image> WriteImageFile(Disk& disk, Version index, std::string_view bytes);

struct FoundImages {
  Image newest;                   // The newest that is intact, or else the state before any entry.
  std::vector<Version> usable;    // That one and the one before it.
  std::vector<Version> unwanted;  // Damaged, or older than those.
};

// Changes nothing.
Result<FoundImages> LoadImages(Disk& disk);
// Fails only if the newest image is beyond this release. It reads little unless that seems so.
Status CheckImagesSupported(Disk& disk);
Status RemoveImagesBefore(Disk& disk, Version index);
// Removes what an earlier run left half written, and the images that are not to be kept.
Status SweepImages(Disk& disk, const FoundImages& found);

}  // namespace colonnade::node::control
