#include "test/support/sim/disk.h"

#include <algorithm>
#include <utility>

namespace colonnade::sim {
namespace {

std::string Normal(std::string path) {
  while (path.starts_with("./")) path.erase(0, 2);
  while (path.ends_with('/')) path.pop_back();
  return path.empty() ? "." : path;
}

std::string ParentOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

Error Missing(const std::string& path) {
  return Error(sqlstate::kUndefinedFile, "could not open \"{}\": No such file or directory", path);
}

Error IoError(const std::string& path) {
  return Error(sqlstate::kIoError, "could not use \"{}\": Input/output error", path);
}

}  // namespace

class SimDisk::Handle final : public File, public MappedFile {
 public:
  Handle(SimDisk& disk, std::string path, Inode inode, bool writable)
      : disk_(disk),
        path_(Normal(std::move(path))),
        inode_(std::move(inode)),
        writable_(writable) {}

  Result<uint64_t> Size() const override { return bytes().size(); }

  Status Read(uint64_t offset, std::span<char> into) const override {
    if (into.empty()) return Ok();
    if (offset > bytes().size() || into.size() > bytes().size() - offset) {
      return Error(sqlstate::kDataCorrupted, "\"{}\" ends before byte {}", path_,
                   offset + into.size());
    }
    bytes().copy(into.data(), into.size(), offset);
    return Ok();
  }

  Status Write(uint64_t offset, std::string_view data) override {
    if (!writable_) return IoError(path_);
    TRY(disk_.BeginChange(path_));
    const uint64_t end = std::max(offset + data.size(), bytes().size());
    TRY(disk_.CheckRoom(path_, end - bytes().size()));
    inode_->Write(offset, data, disk_.random_);
    return Ok();
  }

  Status Sync() override { return disk_.Sync(path_, *inode_, 0, UINT32_MAX); }

  std::string_view bytes() const override { return inode_->bytes(); }

  void Store(uint64_t offset, std::string_view data) override {
    CHECK(offset + data.size() <= bytes().size());
    if (!disk_.halted_) inode_->Write(offset, data, disk_.random_);
  }

  Status Sync(uint64_t offset, uint64_t size) override {
    CHECK(offset + size <= bytes().size());
    return disk_.Sync(path_, *inode_, offset, size);
  }

  void Evict() override {}

  std::shared_ptr<bool> lock;

 private:
  SimDisk& disk_;
  const std::string path_;
  const Inode inode_;
  const bool writable_;
};

void SimDisk::NameChange::ApplyTo(Names& names) const {
  if (const auto old = names.find(from); old != names.end() && old->second == inode) {
    names.erase(old);
  }
  if (!to.empty()) names[to] = inode;
}

Status SimDisk::BeginChange(const std::string& path) {
  if (operations_left_ && (*operations_left_)-- == 0) halted_ = true;
  return halted_ ? IoError(path) : Ok();
}

Status SimDisk::BeginOpen(const std::string& path) {
  const bool unlucky = open_failure_rate_ > 0 && random_.Chance(open_failure_rate_);
  return halted_ || unlucky ? IoError(path) : Ok();
}

Status SimDisk::CheckRoom(const std::string& path, uint64_t more_bytes) const {
  if (capacity_ == kAmpleBytes || more_bytes == 0 || UsedBytes() + more_bytes <= capacity_) {
    return Ok();
  }
  return Error(sqlstate::kDiskFull, "could not write \"{}\": No space left on device", path);
}

Status SimDisk::CheckDirectory(const std::string& path) const {
  return directories_.contains(path) ? Ok() : Missing(path);
}

Result<SimDisk::Inode> SimDisk::Find(const std::string& path) const {
  const auto found = names_.find(Normal(path));
  if (found == names_.end()) return Missing(path);
  return found->second;
}

void SimDisk::Change(NameChange change) {
  change.ApplyTo(names_);
  unsynced_changes_.push_back(std::move(change));
}

Result<SimDisk::Inode> SimDisk::CreateEmpty(const std::string& path) {
  TRY(BeginOpen(path));
  TRY(BeginChange(path));
  TRY(CheckDirectory(ParentOf(path)));
  if (!names_.contains(path)) Change({.to = path, .inode = std::make_shared<CachedFile>()});
  names_[path]->Resize(0);
  return names_[path];
}

Status SimDisk::Sync(const std::string& path, CachedFile& file, uint64_t offset, uint64_t size) {
  TRY(BeginChange(path));
  if (failing_sync_ && path.starts_with(*failing_sync_)) {
    failing_sync_.reset();
    ++failed_syncs_;
    file.FailSync(offset, size, random_);
    return IoError(path);
  }
  ++syncs_;
  file.Sync(offset, size);
  return Ok();
}

Result<std::unique_ptr<File>> SimDisk::Open(const std::string& path) {
  TRY(BeginOpen(path));
  return std::make_unique<Handle>(*this, path, TRY(Find(path)), false);
}

Result<std::unique_ptr<File>> SimDisk::Create(const std::string& path) {
  return std::make_unique<Handle>(*this, path, TRY(CreateEmpty(Normal(path))), true);
}

Result<std::unique_ptr<MappedFile>> SimDisk::OpenMapped(const std::string& path) {
  TRY(BeginOpen(path));
  return std::make_unique<Handle>(*this, path, TRY(Find(path)), true);
}

Result<std::unique_ptr<MappedFile>> SimDisk::CreateMapped(const std::string& path, uint64_t size) {
  const Inode inode = TRY(CreateEmpty(Normal(path)));
  Status made = CheckRoom(path, size);
  if (made.ok()) {
    inode->Resize(size);
    made = Sync(Normal(path), *inode, 0, UINT32_MAX);
  }
  if (!made.ok()) {
    (void)Remove(path);
    return made.error();
  }
  return std::make_unique<Handle>(*this, path, inode, true);
}

Result<std::unique_ptr<File>> SimDisk::Lock(const std::string& path) {
  std::weak_ptr<bool>& held = locks_[Normal(path)];
  if (!held.expired()) return Error(sqlstate::kObjectInUse, "\"{}\" is locked", path);
  const Inode inode = TRY(names_.contains(Normal(path)) ? Find(path) : CreateEmpty(Normal(path)));
  auto handle = std::make_unique<Handle>(*this, path, inode, true);
  held = handle->lock = std::make_shared<bool>();
  return std::unique_ptr<File>(std::move(handle));
}

Status SimDisk::Rename(const std::string& from, const std::string& to) {
  TRY(BeginChange(from));
  TRY(CheckDirectory(ParentOf(Normal(to))));
  Change({Normal(from), Normal(to), TRY(Find(from))});
  return Ok();
}

Status SimDisk::Remove(const std::string& path) {
  TRY(BeginChange(path));
  Change({.from = Normal(path), .inode = TRY(Find(path))});
  return Ok();
}

Status SimDisk::MakeDirectory(const std::string& path) {
  TRY(BeginChange(path));
  TRY(CheckDirectory(ParentOf(Normal(path))));
  directories_.insert(Normal(path));
  return Ok();
}

Status SimDisk::SyncDirectory(const std::string& path) {
  TRY(BeginChange(path));
  const std::string directory = Normal(path);
  TRY(CheckDirectory(directory));
  std::erase_if(unsynced_changes_, [&](const NameChange& change) {
    if (ParentOf(change.to.empty() ? change.from : change.to) != directory) return false;
    change.ApplyTo(durable_names_);
    return true;
  });
  return Ok();
}

Result<std::vector<std::string>> SimDisk::List(const std::string& path) {
  const std::string directory = Normal(path);
  TRY(CheckDirectory(directory));
  std::vector<std::string> found;
  const auto consider = [&](const std::string& entry) {
    if (entry != "." && ParentOf(entry) == directory) {
      found.push_back(entry.substr(entry.rfind('/') + 1));
    }
  };
  for (const auto& [entry, inode] : names_) consider(entry);
  for (const std::string& entry : directories_) consider(entry);
  std::ranges::sort(found);
  return found;
}

Result<uint64_t> SimDisk::FreeBytes(const std::string& /*path*/) {
  return capacity_ - std::min(capacity_, UsedBytes());
}

void SimDisk::EndProcess() {
  locks_.clear();
  halted_ = false;
  operations_left_.reset();
  for (const auto& [path, inode] : names_) {
    if (failed_syncs_ != 0 && random_.Chance(0.3)) inode->EvictCleanSectors();
  }
}

void SimDisk::CutPower() {
  EndProcess();
  constexpr double kSurvivals[] = {0, 0, 0.1, 0.5, 0.5, 0.9, 0.99};
  const auto draw = [&] { return kSurvivals[random_.Below(std::size(kSurvivals))]; };
  const double names_survival = draw();
  for (const NameChange& change : std::exchange(unsynced_changes_, {})) {
    if (random_.Chance(names_survival)) change.ApplyTo(durable_names_);
  }
  for (auto& [path, inode] : durable_names_) {
    inode = std::make_shared<CachedFile>(*inode);  // A half-kept rename may leave two names.
    inode->CutPower(draw(), random_);
  }
  names_ = durable_names_;
}

void SimDisk::Heal() {
  operations_left_.reset();
  failing_sync_.reset();
  open_failure_rate_ = 0;
  capacity_ = kAmpleBytes;
}

void SimDisk::Wipe() {
  directories_ = {"."};
  names_.clear();
  durable_names_.clear();
  unsynced_changes_.clear();
}

void SimDisk::FlipBit(const std::string& path, uint64_t offset, int bit) {
  names_.at(Normal(path))->FlipBit(offset, bit);
}

void SimDisk::WriteBackEverything() {
  for (const auto& [path, inode] : names_) inode->Sync();
  durable_names_ = names_;
  unsynced_changes_.clear();
}

void SimDisk::CopyFrom(const SimDisk& other) {
  Wipe();
  directories_ = other.directories_;
  for (const auto& [path, bytes] : other.Files()) {
    (names_[path] = std::make_shared<CachedFile>())->Write(0, bytes, random_);
  }
  WriteBackEverything();
}

std::map<std::string, std::string_view> SimDisk::Files() const {
  std::map<std::string, std::string_view> files;
  for (const auto& [path, inode] : names_) files.emplace(path, inode->bytes());
  return files;
}

uint64_t SimDisk::UsedBytes() const {
  uint64_t used = 0;
  for (const auto& [path, inode] : names_) used += inode->bytes().size();
  return used;
}

}  // namespace colonnade::sim
