#include "test/support/sim/disk.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "base/runtime/posix_disk.h"
#include "test/support/results.h"
#include "test/support/scratch_directory.h"

namespace colonnade {
namespace {

using test::CodeOf;
using test::Must;
using testing::ElementsAre;
using testing::HasSubstr;

std::string Contents(Disk& disk, const std::string& path) {
  const Result<Buffer> bytes = ReadWholeFile(disk, path);
  return bytes.ok() ? std::string(bytes->view()) : CodeOf(bytes);
}

// The simulated disk is only of use while it behaves as the real one does.
class EitherDisk : public testing::TestWithParam<bool> {
 protected:
  test::ScratchDirectory directory_;
  std::unique_ptr<Disk> disk_ = GetParam() ? Must(OpenPosixDisk(directory_.path() + "/a/b"))
                                           : std::make_unique<sim::SimDisk>();
};
INSTANTIATE_TEST_SUITE_P(, EitherDisk, testing::Bool(),
                         [](const auto& info) { return info.param ? "Real" : "Simulated"; });

TEST_P(EitherDisk, WritesAndReadsAtOffsets) {
  const std::unique_ptr<File> file = Must(disk_->Create("f"));
  Must(file->Write(2, "cd"));
  Must(file->Write(0, "a"));
  Must(file->Sync());
  EXPECT_EQ(Contents(*disk_, "f"), std::string("a\0cd", 4));
  char two[2];
  EXPECT_EQ(CodeOf(file->Read(3, two)), "XX001");
  EXPECT_EQ(CodeOf(Must(disk_->Open("f"))->Write(0, "x")), "58030");
  EXPECT_EQ(Must(Must(disk_->Create("f"))->Size()), 0);
}

TEST_P(EitherDisk, WritesLargeFilesWhole) {
  std::string bytes(5 << 20, 'x');
  for (size_t i = 0; i < bytes.size(); i += 4099) bytes[i] = static_cast<char>(i);
  Must(ReplaceFile(*disk_, "f", bytes));
  EXPECT_TRUE(Contents(*disk_, "f") == bytes);
}

TEST_P(EitherDisk, OpenFilesOutliveTheirNames) {
  Must(ReplaceFile(*disk_, "f", "old"));
  const std::unique_ptr<File> old = Must(disk_->Open("f"));
  Must(ReplaceFile(*disk_, "f", "newer"));
  EXPECT_EQ(Contents(*disk_, "f"), "newer");
  Must(disk_->Remove("f"));
  EXPECT_EQ(Must(old->Size()), 3);
  EXPECT_EQ(Contents(*disk_, "f"), "58P01");
}

TEST_P(EitherDisk, ListsOneDirectoryInOrder) {
  Must(disk_->MakeDirectory("d"));
  Must(disk_->MakeDirectory("d"));
  for (const char* path : {"z", "d/b", "d/a", "c"}) Must(ReplaceFile(*disk_, path, ""));
  EXPECT_THAT(Must(disk_->List(".")), ElementsAre("c", "d", "z"));
  EXPECT_THAT(Must(disk_->List("d")), ElementsAre("a", "b"));
  EXPECT_GT(Must(disk_->FreeBytes("d")), 0);
}

TEST_P(EitherDisk, ErrorsNameWhatIsMissing) {
  EXPECT_THAT(disk_->Open("gone").error().ToString(), HasSubstr("58P01: could not open \"gone\""));
  EXPECT_EQ(CodeOf(disk_->OpenMapped("gone")), "58P01");
  EXPECT_EQ(CodeOf(disk_->Create("gone/f")), "58P01");
  EXPECT_EQ(CodeOf(disk_->Remove("gone")), "58P01");
  EXPECT_EQ(CodeOf(disk_->Rename("gone", "f")), "58P01");
  EXPECT_EQ(CodeOf(disk_->List("gone")), "58P01");
  EXPECT_EQ(CodeOf(disk_->MakeDirectory("gone/d")), "58P01");
}

TEST_P(EitherDisk, MapsFiles) {
  const std::unique_ptr<MappedFile> file = Must(disk_->CreateMapped("m", 10'000));
  file->Store(9'997, "end");
  file->Evict();
  Must(file->Sync(9'997, 3));
  EXPECT_EQ(Must(disk_->OpenMapped("m"))->bytes(), std::string(9'997, 0) + "end");
  EXPECT_EQ(Contents(*disk_, "m"), file->bytes());
  Must(ReplaceFile(*disk_, "empty", ""));
  EXPECT_EQ(Must(disk_->OpenMapped("empty"))->bytes(), "");
}

TEST(PosixDisk, LocksItsDirectoryAgainstAllButReaders) {
  const test::ScratchDirectory directory;
  std::unique_ptr<Disk> first = Must(OpenPosixDisk(directory.path()));
  Must(ReplaceFile(*first, "f", "x"));
  const Result<std::unique_ptr<Disk>> second = OpenPosixDisk(directory.path());
  ASSERT_EQ(CodeOf(second), "55006");
  EXPECT_THAT(second.error().message(), HasSubstr(directory.path()));

  const std::unique_ptr<Disk> reader = Must(OpenPosixDiskReadOnly(directory.path()));
  EXPECT_EQ(CodeOf(reader->Create("f")), "58030");
  EXPECT_EQ(CodeOf(reader->Remove("f")), "58030");
  Must(reader->OpenMapped("f"))->Store(0, "y");
  EXPECT_EQ(Contents(*reader, "f"), "x");
  first.reset();
  EXPECT_EQ(CodeOf(OpenPosixDisk(directory.path())), "ok");
  EXPECT_EQ(CodeOf(OpenPosixDisk(directory.path() + "/f")), "58030");
}

// The kernel reports a page beyond the file's end as it does one on a bad sector.
TEST(PosixDiskDeathTest, AMappedPageThatCannotBeHadEndsTheProcessWithItsFilesName) {
  const test::ScratchDirectory directory;
  const std::unique_ptr<Disk> disk = Must(OpenPosixDisk(directory.path()));
  const std::unique_ptr<MappedFile> whole = Must(disk->CreateMapped("whole", 1 << 16));
  const std::unique_ptr<MappedFile> cut = Must(disk->CreateMapped("cut", 1 << 16));
  std::filesystem::resize_file(directory.path() + "/cut", 0);
  EXPECT_EXIT(cut->Store(5000, "x"), testing::ExitedWithCode(1), "could not read or write \"cut\"");
  EXPECT_DEATH((void)std::raise(SIGBUS), testing::Not(HasSubstr("could not")));
}

TEST(ReplaceFile, LeavesTheOldOrTheNewAtEveryPowerCut) {
  const std::string before(2000, 'o');
  const std::string after(3000, 'n');
  std::set<std::string> seen;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    sim::SimDisk disk(seed);
    Must(ReplaceFile(disk, "f", before));
    disk.HaltAfter(seed % 6);
    const bool replaced = ReplaceFile(disk, "f", after).ok();
    disk.CutPower();
    EXPECT_TRUE(!replaced || Contents(disk, "f") == after);
    seen.insert(Contents(disk, "f"));
  }
  EXPECT_TRUE(seen == (std::set{before, after}));
}

TEST(SimDisk, APowerCutKeepsEverySubsetOfUnsyncedSectorsAndAKillKeepsAll) {
  std::set<std::string> seen;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    sim::SimDisk disk(seed);
    const std::unique_ptr<MappedFile> file = Must(disk.CreateMapped("m", 2048));
    Must(disk.SyncDirectory("."));
    file->Store(0, std::string(2048, 'x'));
    Must(file->Sync(0, 512));
    disk.EndProcess();
    EXPECT_EQ(Contents(disk, "m"), std::string(2048, 'x'));
    disk.CutPower();
    seen.insert(Contents(disk, "m"));
  }
  EXPECT_EQ(seen.size(), 8);
}

TEST(SimDisk, ASecondSyncDoesNotSaveWhatTheFirstDropped) {
  sim::SimDisk disk;
  const std::string bytes(20'000, 'x');
  const std::unique_ptr<File> file = Must(disk.Create("f"));
  Must(disk.SyncDirectory("."));
  Must(file->Write(0, bytes));
  disk.FailNextSync();
  EXPECT_EQ(CodeOf(file->Sync()), "58030");
  EXPECT_EQ(CodeOf(file->Sync()), "ok");
  EXPECT_TRUE(Contents(disk, "f") == bytes);
  disk.CutPower();
  EXPECT_FALSE(Contents(disk, "f") == bytes);
}

}  // namespace
}  // namespace colonnade
