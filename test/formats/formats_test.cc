// The formats are a promise: every release must read the samples of all earlier ones.
#include <gmock/gmock.h>
#include <google/protobuf/descriptor.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "base/scram.h"
#include "base/types/type_name.h"
#include "catalog/edit.pb.h"
#include "catalog/image.h"
#include "catalog/image.pb.h"
#include "catalog/privileges.h"
#include "node/cli/inspect.h"
#include "node/cluster/control/image_file.h"
#include "node/release.h"
#include "raft/store.h"
#include "tablet/encoding/chunk.h"
#include "tablet/segment/footer.h"
#include "tablet/segment/segment.h"
#include "tablet/store/segment_files.h"
#include "test/formats/sample.h"
#include "test/support/results.h"
#include "test/support/scratch_directory.h"
#include "test/support/sim/cluster.h"

namespace colonnade::test {
namespace {

namespace fs = std::filesystem;
using Traits = std::set<std::string>;

std::vector<fs::path> Samples() {
  return {fs::directory_iterator("test/formats/samples"), fs::directory_iterator()};
}

void StartAlone(sim::Cluster& cluster) {
  Must(cluster.Start(0));
  Must(cluster.WaitUntilReady());
}

void ExpectAnswers(const fs::path& sample, sim::Cluster& cluster, bool with_history) {
  sim::SimDisk answers;
  UnpackSample(sample, answers, "answers");
  ASSERT_GT(answers.Files().size(), 10);
  for (const auto& [path, text] : answers.Files()) {
    if (!with_history && text.starts_with("-- History")) continue;
    const std::string sql(text.substr(0, text.find(kBeforeAnswer)));
    EXPECT_EQ(sql + kBeforeAnswer + Ask(cluster, sql), text) << sample;
  }
  const catalog::Access access = cluster.node(0)->catalog()->access;
  EXPECT_TRUE(ScramVerifier::Parse(Must(RoleNamed(access, "ann"))->verifier)->Matches("secret"));
  EXPECT_EQ(access.tokens.size(), 1);
}

void ExpectOpens(const fs::path& sample, bool with_image) {
  sim::Cluster cluster(1, /*seed=*/2, sim::Cluster::Begin::kStopped);
  sim::SimDisk& disk = cluster.host(0).disk();
  UnpackSample(sample, disk);
  EXPECT_EQ(node::Inspect(disk, ".", {.print = [](std::string_view) {}}), 0);
  for (const std::string& name : Must(disk.List("catalog"))) {
    if (!with_image && name.starts_with("image.")) Must(disk.Remove("catalog/" + name));
  }
  StartAlone(cluster);
  EXPECT_TRUE(Must(cluster.Sql(0, kLabelledWrite, {.label = kSampleLabel})).response.duplicate);
  ExpectAnswers(sample, cluster, /*with_history=*/true);
}

void ExpectRestores(const fs::path& sample) {
  sim::Cluster cluster(3, /*seed=*/2);
  UnpackSample(sample, cluster.host(0).disk(), "backups");
  Must(cluster.Sql(0, "RESTORE CLUSTER FROM 'sample'"));
  ExpectAnswers(sample, cluster, /*with_history=*/false);
}

// Nodes of two releases apply one log, and compare the hashes of their images.
void ExpectReplays(const fs::path& sample) {
  namespace control = node::control;
  sim::Cluster cluster(1, /*seed=*/2, sim::Cluster::Begin::kStopped);
  sim::SimDisk& disk = cluster.host(0).disk();
  UnpackSample(sample, disk, "catalog");
  const Version newest = Must(control::ListImages(disk)).back();
  const auto log =
      Must(wal::Log::Open(cluster.clients(), disk, raft::Store::LogOptions("catalog")));
  control::State state;
  for (Version index = 1; index <= newest; ++index)
    state.Apply(Must(raft::ReadRecord(*log, index)).entry);

  const Buffer file = Must(ReadWholeFile(disk, control::ImagePath(newest)));
  const std::string_view stored = Must(control::CatalogBytesOf(file.view()));
  const std::string replayed = catalog::EncodeImage(state.catalog);
  // As text first, for a difference that can be read.
  ASSERT_EQ(Must(catalog::DescribeImage(replayed)), Must(catalog::DescribeImage(stored))) << sample;
  EXPECT_TRUE(replayed == stored) << sample;
}

// How `node inspect --contents` begins each kind of record, going by the .proto files.
Traits EveryRecord() {
  Traits records = {", voters ", ", a new leader", ": tablet ", " rejection: "};
  const auto add = [&](std::string_view before, const google::protobuf::Descriptor* message) {
    const google::protobuf::OneofDescriptor& kinds = *message->FindOneofByName("kind");
    for (int i = 0; i < kinds.field_count(); ++i) {
      const google::protobuf::FieldDescriptor& kind = *kinds.field(i);
      records.insert(fmt::format("{}{}{}", before, kind.name(), kind.message_type() ? " {" : ":"));
    }
  };
  add(", ", catalog::pb::Edit::descriptor());
  add(" changes { ", catalog::pb::Change::descriptor());
  add(" changes { access { ", catalog::pb::AccessChange::descriptor());
  add("\n", catalog::pb::ImageRecord::descriptor());
  add("\naccess { ", catalog::pb::AccessRecord::descriptor());
  return records;
}

Traits EveryLayout() {
  Traits traits = {"rows in a segment",
                   "rows in the journal",
                   "rows inline",
                   "marks in a segment",
                   "marks in the journal",
                   "marks inline",
                   "past in a segment",
                   "packed",
                   "scaled floats",
                   "strings",
                   "dictionary of strings",
                   "dictionary of fixed width",
                   "codec 0",
                   "codec 1",
                   "codec 2",
                   "NULL flags",
                   "Bloom filter of several words",
                   "key index of several pages",
                   "predictors 1",
                   "predictors 2",
                   "several row groups",
                   "constant block",
                   "block flags 0",
                   "block flags 1",
                   "block flags 2",
                   "block flags 3",
                   "block flags 4",
                   "integer[]",
                   "text[]"};
  for (const Type type : AllTypes()) {
    const bool is_pseudo =
        type.is(TypeId::kUnknown) || type.is(TypeId::kRecord) || type.is(TypeId::kVoid);
    if (!type.array && !is_pseudo && IsStorable(type)) traits.insert(TypeName(type));
  }
  return traits;
}

std::string Numbered(std::string_view name, auto value) {
  return fmt::format("{} {}", name, Raw(value));
}

Traits EveryDefinition() {
  using catalog::Transition;
  return {Numbered("key", catalog::Key::Kind::kPrimary),
          Numbered("key", catalog::Key::Kind::kUnique),
          Numbered("key", catalog::Key::Kind::kUniqueIndex),
          Numbered("identity", catalog::Identity::kByDefault),
          Numbered("identity", catalog::Identity::kAlways),
          Numbered("transition", Transition::kSameRows),
          Numbered("transition", Transition::kConverted),
          Numbered("transition", Transition::kTruncated),
          Numbered("transition", Transition::kPartitions),
          Numbered("transition", Transition::kDropped)};
}

void NoteDefinitions(const catalog::Catalog& catalog, Traits& found) {
  for (const auto& [id, table] : catalog.tables) {
    for (const catalog::Column& column : table->columns)
      found.insert(Numbered("identity", column.identity));
    for (const catalog::Key& key : table->keys) found.insert(Numbered("key", key.kind));
  }
  for (const auto& [revision, past] : catalog.past.tables)
    found.insert(Numbered("transition", past.ended_by));
}

void NoteChunk(const tablet::Chunk& chunk, Traits& found) {
  const bool is_string = chunk.type().physical() == Physical::kString;
  found.insert(TypeName(chunk.type()));
  found.insert(chunk.encoding() != tablet::Encoding::kDictionary
                   ? std::string(NameOf(chunk.encoding()))
               : is_string ? "dictionary of strings"
                           : "dictionary of fixed width");
  if (chunk.null_flags() != nullptr) found.insert("NULL flags");
  if (chunk.integers() == nullptr) return;
  const tablet::PackedInts::Block& block = chunk.integers()->block(0);
  found.insert(block.top == 0 ? "constant block" : fmt::format("block flags {}", block.flags));
}

void NoteSegment(const tablet::Segment& segment, Traits& found) {
  const tablet::Footer& footer = segment.footer();
  for (const tablet::KeyIndexInfo& index : footer.key_indexes) {
    if (index.pages.size() > 1) found.insert("key index of several pages");
  }
  if (footer.row_groups.size() > 1) found.insert("several row groups");
  for (size_t column = 0; column < footer.columns.size(); ++column) {
    const tablet::ChunkInfo& info = footer.row_groups[0].chunks[column];
    found.insert(Numbered("codec", info.codec));
    if (info.bloom_filter.size > sizeof(uint64_t)) found.insert("Bloom filter of several words");
    found.insert(fmt::format("predictors {}", info.predictors.size()));
    // A predicted chunk is encoded anew as it is read, so its encoding is not the sample's.
    if (info.predictors.empty()) NoteChunk(*Must(segment.ReadChunk(0, column)), found);
  }
}

// Of the parts that the catalog lists, and so that the questions read.
void NoteParts(const catalog::Catalog& catalog, sim::SimDisk& disk, Traits& found) {
  constexpr const char* kContents[] = {"rows", "marks", "past"};
  for (const auto& [id, tablet] : catalog.tablets) {
    for (const auto& [place, part] : tablet->parts) {
      const bool is_segment = part->kind == catalog::PartKind::kSegment;
      found.insert(fmt::format("{} {}", kContents[Raw(part->content)],
                               is_segment          ? "in a segment"
                               : part->is_inline() ? "inline"
                                                   : "in the journal"));
      if (!is_segment) continue;
      const Buffer bytes = Must(ReadWholeFile(disk, tablet::SegmentPath(id, part->id)));
      NoteSegment(*Must(tablet::Segment::FromBuffer(bytes)), found);
    }
  }
}

void ExpectEverythingIn(const std::vector<fs::path>& samples) {
  std::string contents;
  Traits found;
  for (const fs::path& sample : samples) {
    sim::Cluster cluster(1, /*seed=*/2, sim::Cluster::Begin::kStopped);
    sim::SimDisk& disk = cluster.host(0).disk();
    UnpackSample(sample, disk);
    node::Inspect(disk, ".", {true, [&](std::string_view lines) { contents += lines; }});
    StartAlone(cluster);
    NoteDefinitions(*cluster.node(0)->catalog(), found);
    NoteParts(*cluster.node(0)->catalog(), disk, found);
  }
  Traits missing = EveryRecord();
  std::erase_if(missing,
                [&](const auto& record) { return contents.find(record) != std::string::npos; });
  Traits wanted = EveryLayout();
  wanted.merge(EveryDefinition());
  for (const std::string& trait : wanted) {
    if (!found.contains(trait)) missing.insert(trait);
  }
  EXPECT_THAT(missing, testing::IsEmpty()) << "extend write.sql, and run `make format-sample`";
}

TEST(Formats, EverySampleOpensFromItsImage) {
  for (const fs::path& sample : Samples()) ExpectOpens(sample, /*with_image=*/true);
}

TEST(Formats, EverySampleOpensFromItsLogAlone) {
  for (const fs::path& sample : Samples()) ExpectOpens(sample, /*with_image=*/false);
}

TEST(Formats, EverySamplesLogLeadsToItsImage) {
  for (const fs::path& sample : Samples()) ExpectReplays(sample);
}

TEST(Formats, EverySamplesBackupRestores) {
  for (const fs::path& sample : Samples()) ExpectRestores(sample);
}

TEST(Formats, TheSamplesHaveEveryRecordEncodingAndType) { ExpectEverythingIn(Samples()); }

TEST(NewSample, PassesTheSameTests) {
  const ScratchDirectory scratch;
  const fs::path sample = fmt::format("{}/{}.tar.gz", scratch.path(), node::kRelease);
  const char* directory = std::getenv("COLONNADE_SAMPLE_DIRECTORY");
  if (directory != nullptr && fs::exists(directory / sample.filename())) {
    FAIL() << (directory / sample.filename()).string()
           << " exists: raise the release number, or delete the file if that release never shipped";
  }
  WriteSample(sample);
  ExpectOpens(sample, /*with_image=*/true);
  ExpectOpens(sample, /*with_image=*/false);
  ExpectReplays(sample);
  ExpectRestores(sample);
  ExpectEverythingIn({sample});
  if (directory != nullptr && !HasFailure()) fs::copy(sample, directory);
}

}  // namespace
}  // namespace colonnade::test
