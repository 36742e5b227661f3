#include "node/cluster/control/image_file.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "base/checksum.h"
#include "base/log.h"
#include "catalog/image.h"
#include "node/cluster/control/identity.h"
#include "node/cluster/control/protocol.h"
#include "raft/codec.h"

namespace colonnade::node::control {
namespace {

constexpr uint32_t kMagic = 0x474D4943;  // "CIMG"
constexpr uint32_t kImageFormat = 1;
constexpr std::string_view kPrefix = "image.";

// Raft's snapshot follows it, and then the catalog.
struct Header {
  bool is_newer() const { return format > kImageFormat || feature_level > kFeatureLevel; }

  uint32_t checksum;  // Of the rest of the file. Later formats keep the first three fields.
  uint32_t magic;
  uint32_t format;
  uint32_t feature_level;
  uint64_t snapshot_bytes;
};

struct Sections {
  std::string_view snapshot;
  std::string_view catalog;
};

uint32_t ChecksumOf(std::string_view file) { return Crc32c(file.substr(sizeof(uint32_t))); }

Result<Sections> Split(std::string_view bytes) {
  Header header{};
  if (bytes.size() >= sizeof header) std::memcpy(&header, bytes.data(), sizeof header);
  if (header.magic != kMagic || header.checksum != ChecksumOf(bytes)) {
    return Error(sqlstate::kDataCorrupted, "the image fails its checksum");
  }
  if (header.is_newer()) {
    return Error(sqlstate::kFeatureNotSupported,
                 "the image has format {} and feature level {}, and this release reads up to {} "
                 "and {}",
                 header.format, header.feature_level, kImageFormat, kFeatureLevel)
        .WithHint("run the release that wrote it, or a later one");
  }
  bytes.remove_prefix(sizeof header);
  const std::string_view snapshot = bytes.substr(0, header.snapshot_bytes);
  return Sections{snapshot, bytes.substr(snapshot.size())};
}

Result<Image> ReadImageFile(Disk& disk, const std::string& path, Version index) {
  Image image = TRY(DecodeImageFile(TRY(ReadWholeFile(disk, path)).view()));
  if (image.digest.index == index) return image;
  return Error(sqlstate::kDataCorrupted, "the image is of version {}", image.digest.index);
}

Result<Image> WriteAndReadBack(Disk& disk, const std::string& path, Version index,
                               std::string_view bytes) {
  const std::unique_ptr<File> file = TRY(disk.Create(path));
  TRY(file->Write(0, bytes));
  TRY(file->Sync());
  return ReadImageFile(disk, path, index);
}

}  // namespace

std::string ImagePath(Version index) {
  return fmt::format("{}/{}{}", kCatalogDirectory, kPrefix, index);
}

Result<std::vector<Version>> ListImages(Disk& disk) {
  std::vector<Version> indexes;
  const std::vector<std::string> names = TRY(disk.List(kCatalogDirectory));
  for (const std::string_view name : names) {
    if (!name.starts_with(kPrefix)) continue;
    Version index = 0;
    const auto [end, failure] = std::from_chars(name.begin() + kPrefix.size(), name.end(), index);
    if (failure == std::errc() && end == name.end()) indexes.push_back(index);
  }
  std::ranges::sort(indexes);
  return indexes;
}

std::string EncodeImageFile(const State& state) {
  const std::string snapshot = raft::EncodeSnapshot(state.snapshot);
  Header header{0, kMagic, kImageFormat, state.catalog.feature_level, snapshot.size()};
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  bytes += snapshot;
  bytes += catalog::EncodeImage(state.catalog);
  header.checksum = ChecksumOf(bytes);
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

Result<Image> DecodeImageFile(std::string_view bytes) {
  const Sections sections = TRY(Split(bytes));
  State state{TRY(raft::DecodeSnapshot(sections.snapshot)),
              TRY(catalog::DecodeImage(sections.catalog))};
  const Version index = state.snapshot.position.index;
  if (index != state.version()) {
    return Error(sqlstate::kDataCorrupted, "the image of entry {} holds a catalog of version {}",
                 index, state.version());
  }
  return Image{std::move(state), {index, Crc32c(sections.catalog)}};
}

Result<std::string_view> CatalogBytesOf(std::string_view bytes) {
  return TRY(Split(bytes)).catalog;
}

Result<Image> WriteImageFile(Disk& disk, Version index, std::string_view bytes) {
  const std::string path = ImagePath(index);
  const std::string temporary = path + std::string(kTemporarySuffix);
  Result<Image> image = WriteAndReadBack(disk, temporary, index, bytes);
  if (!image.ok()) {
    (void)disk.Remove(temporary);  // Gives back the space, if the file got as far as existing.
    return image.error().While(fmt::format("writing \"{}\"", path));
  }
  TRY(RenameDurably(disk, temporary, path));
  return image;
}

Result<FoundImages> LoadImages(Disk& disk) {
  FoundImages found{.usable = TRY(ListImages(disk))};
  for (; !found.usable.empty(); found.usable.pop_back()) {
    const Version index = found.usable.back();
    Result<Image> image = ReadImageFile(disk, ImagePath(index), index);
    if (image.ok()) {
      found.newest = *std::move(image);
      break;
    }
    const Error error = image.error().While(fmt::format("reading \"{}\"", ImagePath(index)));
    if (error.code() != sqlstate::kDataCorrupted) return error;
    LogWarning("{}; falling back on what came before it", error.message());
    found.unwanted.push_back(index);
  }
  for (; found.usable.size() > kImagesKept; found.usable.erase(found.usable.begin())) {
    found.unwanted.push_back(found.usable.front());
  }
  return found;
}

Status CheckImagesSupported(Disk& disk) {
  const Result<std::vector<Version>> images = ListImages(disk);
  if (!images.ok() || images->empty()) return Ok();
  const Result<std::unique_ptr<File>> file = disk.Open(ImagePath(images->back()));
  Header header{};
  const bool seems_newer =
      file.ok() && (*file)->Read(0, {reinterpret_cast<char*>(&header), sizeof header}).ok() &&
      header.is_newer();
  if (seems_newer) TRY(LoadImages(disk));
  return Ok();
}

Status RemoveImagesBefore(Disk& disk, Version index) {
  const std::vector<Version> images = TRY(ListImages(disk));
  for (const Version image : images) {
    if (image < index) TRY(disk.Remove(ImagePath(image)));
  }
  return images.empty() ? Ok() : disk.SyncDirectory(kCatalogDirectory);
}

Status SweepImages(Disk& disk, const FoundImages& found) {
  for (const Version index : found.unwanted) TRY(disk.Remove(ImagePath(index)));
  const std::vector<std::string> names = TRY(disk.List(kCatalogDirectory));
  for (const std::string& name : names) {
    if (name.ends_with(kTemporarySuffix)) TRY(disk.Remove(kCatalogDirectory + "/" + name));
  }
  // An earlier run may have died before it made the name of its last file durable.
  return disk.SyncDirectory(kCatalogDirectory);
}

}  // namespace colonnade::node::control
