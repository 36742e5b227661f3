#include "raft/twin_file.h"

#include <cstring>
#include <optional>

#include "base/checksum.h"

namespace colonnade::raft {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr size_t kFileBytes = 2 * kPageBytes;
constexpr uint32_t kMagic = 0x4E495754;  // "TWIN"

struct Header {
  uint32_t checksum;  // Of the rest of the header, and the value.
  uint32_t magic;
  uint32_t format;
  uint32_t value_bytes;
};

uint32_t ChecksumOf(std::string_view copy) { return Crc32c(copy.substr(sizeof(uint32_t))); }

std::optional<Header> ParseCopy(std::string_view page) {
  Header header{};
  if (page.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, page.data(), sizeof header);
  if (header.magic != kMagic || header.value_bytes > page.size() - sizeof header ||
      header.checksum != ChecksumOf(page.substr(0, sizeof header + header.value_bytes))) {
    return std::nullopt;
  }
  return header;
}

}  // namespace

Result<TwinFile> TwinFile::Create(Disk& disk, const std::string& path, uint32_t format,
                                  std::string_view value) {
  const std::string temporary = path + std::string(kTemporarySuffix);
  (void)disk.Remove(temporary);  // Left by a crash, if it is there.
  TwinFile twin(TRY(disk.CreateMapped(temporary, kFileBytes)), format);
  TRY(twin.Write(value));
  TRY(RenameDurably(disk, temporary, path));
  return twin;
}

Result<TwinFile> TwinFile::Open(Disk& disk, const std::string& path, uint32_t format) {
  TwinFile twin(TRY(disk.OpenMapped(path)), format);
  const std::string_view bytes = twin.file_->bytes();
  for (size_t offset = 0; bytes.size() == kFileBytes && offset < kFileBytes; offset += kPageBytes) {
    const std::optional<Header> header = ParseCopy(bytes.substr(offset, kPageBytes));
    if (!header) continue;
    if (header->format > format) {
      return Error(sqlstate::kFeatureNotSupported,
                   "\"{}\" has format {}, and this release reads formats up to {}", path,
                   header->format, format)
          .WithHint("run the release that wrote it, or a later one");
    }
    twin.value_ = bytes.substr(offset + sizeof(Header), header->value_bytes);
    return twin;
  }
  return Error(sqlstate::kDataCorrupted, "both copies in \"{}\" are damaged", path);
}

Status TwinFile::Write(std::string_view value) {
  if (value.size() > kMaxValueBytes) {
    return Error(sqlstate::kLimitExceeded, "a value of {} bytes exceeds the limit of {}",
                 value.size(), kMaxValueBytes);
  }
  Header header{0, kMagic, format_, static_cast<uint32_t>(value.size())};
  std::string copy(reinterpret_cast<const char*>(&header), sizeof header);
  copy += value;
  header.checksum = ChecksumOf(copy);
  std::memcpy(copy.data(), &header, sizeof header);

  for (size_t offset = 0; offset < kFileBytes; offset += kPageBytes) {
    file_->Store(offset, copy);
    TRY(file_->Sync(offset, copy.size()));
  }
  value_ = copy.substr(sizeof header);
  return Ok();
}

}  // namespace colonnade::raft
