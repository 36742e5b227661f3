#include "node/cli/mounts.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>

#include "base/checksum.h"
#include "base/log.h"
#include "base/runtime/posix_disk.h"
#include "node/cluster/backup/folder.h"

namespace colonnade::node {
namespace {

constexpr char kRecordPath[] = "journals";
constexpr std::string_view kRecordFormat = "colonnade journals 1";

// As lines: the format, the token, the directories, and a checksum of those.
struct Record {
  std::string token;
  std::vector<std::string> directories;
};

std::string Encode(const Record& record) {
  std::string text = fmt::format("{}\n{}\n", kRecordFormat, record.token);
  for (const std::string& directory : record.directories) text += directory + '\n';
  return fmt::format("{}{:08x}\n", text, Crc32c(text));
}

Result<Record> ReadRecord(Disk& disk, uint64_t new_token) {
  const Result<Buffer> file = ReadWholeFile(disk, kRecordPath);
  if (!file.ok() && file.error().code() == sqlstate::kUndefinedFile)
    return Record{fmt::format("{:016x}", new_token)};
  std::istringstream text(std::string(TRY(file).view()));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  if (lines.size() >= 3) {
    const Record record{lines[1], {lines.begin() + 2, lines.end() - 1}};
    if (Encode(record) == file->view()) return record;
  }
  return Error(sqlstate::kDataCorrupted, "the file \"{}\" is damaged or of a newer format",
               kRecordPath);
}

class MountedDisk final : public Disk {
 public:
  explicit MountedDisk(std::unique_ptr<Disk> data) : data_(std::move(data)) {}

  void Mount(std::string name, std::unique_ptr<Disk> disk) {
    mounts_[std::move(name)] = std::move(disk);
  }

  // A POSIX disk takes an absolute path as it is.
  void Redirect(std::string name, std::string absolute_path) {
    redirections_[std::move(name)] = std::move(absolute_path);
  }

  Result<std::unique_ptr<File>> Open(const std::string& path) override {
    return On(path, &Disk::Open);
  }
  Result<std::unique_ptr<File>> Create(const std::string& path) override {
    return On(path, &Disk::Create);
  }
  Result<std::unique_ptr<MappedFile>> OpenMapped(const std::string& path) override {
    return On(path, &Disk::OpenMapped);
  }
  Result<std::unique_ptr<MappedFile>> CreateMapped(const std::string& path,
                                                   uint64_t size) override {
    return On(path, &Disk::CreateMapped, size);
  }
  Result<std::unique_ptr<File>> Lock(const std::string& path) override {
    return On(path, &Disk::Lock);
  }
  Status Rename(const std::string& from, const std::string& to) override {
    return On(from, &Disk::Rename, Locate(to).second);
  }
  Status Remove(const std::string& path) override { return On(path, &Disk::Remove); }
  Status MakeDirectory(const std::string& path) override { return On(path, &Disk::MakeDirectory); }
  Status SyncDirectory(const std::string& path) override { return On(path, &Disk::SyncDirectory); }
  Result<uint64_t> FreeBytes(const std::string& path) override {
    return On(path, &Disk::FreeBytes);
  }

  Result<std::vector<std::string>> List(const std::string& path) override {
    std::vector<std::string> names = TRY(On(path, &Disk::List));
    if (path != ".") return names;
    for (const auto& [name, disk] : mounts_) names.push_back(name);
    std::ranges::sort(names);
    return names;
  }

 private:
  std::pair<Disk*, std::string> Locate(const std::string& path) const {
    const size_t slash = path.find('/');
    if (const auto to = redirections_.find(path.substr(0, slash)); to != redirections_.end())
      return {data_.get(), to->second + path.substr(to->first.size())};
    const auto mount = mounts_.find(path.substr(0, slash));
    if (mount == mounts_.end()) return {data_.get(), path};
    return {mount->second.get(), slash == std::string::npos ? "." : path.substr(slash + 1)};
  }

  template <typename Return, typename... Parameters, typename... Arguments>
  Return On(const std::string& path, Return (Disk::*call)(const std::string&, Parameters...),
            const Arguments&... arguments) {
    const auto [disk, within] = Locate(path);
    return (disk->*call)(within, arguments...);
  }

  std::unique_ptr<Disk> data_;
  std::map<std::string, std::unique_ptr<Disk>> mounts_;
  std::map<std::string, std::string> redirections_;
};

}  // namespace

Result<std::unique_ptr<Disk>> MountJournals(std::unique_ptr<Disk> data,
                                            const std::vector<std::string>& directories,
                                            uint64_t new_token) {
  const Record before = TRY(ReadRecord(*data, new_token));
  if (before.directories.empty() && directories.empty()) return data;

  std::error_code ignored;
  const auto folder_in = [&](const std::string& directory) {
    return fmt::format("{}/journal-{}", directory, before.token);
  };
  Record record{before.token};
  for (const std::string& given : directories) {
    const std::string directory =
        std::filesystem::weakly_canonical(std::filesystem::absolute(given, ignored), ignored);
    if (directory.empty() || directory.find('\n') != std::string::npos ||
        std::ranges::count(record.directories, directory) > 0) {
      return Error(sqlstate::kInvalidParameterValue, "--journal-dir \"{}\" is repeated or unusable",
                   given);
    }
    record.directories.push_back(directory);
  }
  const size_t in_use = record.directories.size();
  for (const std::string& directory : before.directories) {
    std::error_code failure;
    const bool exists = std::filesystem::exists(folder_in(directory), failure);
    if (failure) {
      return Error(sqlstate::kIoError, "cannot look for the journal in {}: {}", directory,
                   failure.message())
          .WithHint("mend that disk, or unmount it to go on without the journal");
    }
    if (!exists)
      LogWarning("the journal in {} is gone; what it held will be fetched from peers", directory);
    if (exists && std::ranges::count(record.directories, directory) == 0)
      record.directories.push_back(directory);
  }
  if (record.directories != before.directories)
    TRY(ReplaceFile(*data, kRecordPath, Encode(record)));

  auto mounted = std::make_unique<MountedDisk>(std::move(data));
  for (size_t i = 0; i < record.directories.size(); ++i) {
    mounted->Mount(fmt::format("journal.{}{}", i < in_use ? "" : "old.", i),
                   TRY(OpenPosixDisk(folder_in(record.directories[i]))));
  }
  return mounted;
}

Result<std::unique_ptr<Disk>> MountBackups(std::unique_ptr<Disk> data,
                                           const std::string& directory) {
  if (directory.empty()) return data;
  std::error_code failure;
  const std::string path = std::filesystem::absolute(directory, failure);
  if (failure)
    return Error(sqlstate::kInvalidParameterValue, "--backup-dir: {}", failure.message());
  // The node can serve without it.
  if (const Status made = MakeDirectoryAndParents(path); !made.ok())
    LogWarning("--backup-dir {} cannot be used: {}", path, made.error().message());
  auto mounted = std::make_unique<MountedDisk>(std::move(data));
  mounted->Redirect(backup::kBackupDirectory, path);
  return mounted;
}

}  // namespace colonnade::node
