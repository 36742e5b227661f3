#pragma once

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include "catalog/apply.h"
#include "catalog/edit.pb.h"

namespace colonnade::catalog {

inline constexpr std::string_view kCreateTable = R"(
    changes { create_table {
      table { id: 10 schema: 2 name: "t" definition_version: 1 replicas: 3
              columns { id: 1 name: "a" type { id: 23 precision: -1 } }
              partitions { tablets { tablet: 11 } tablets { tablet: 12 first_slot: 32768 } } }
      placements { replicas: [1, 2, 3] } placements { replicas: [2, 3, 1] } } })";

// Three members, one writer, and a table of two tablets.
class ApplyTest : public testing::Test {
 protected:
  ApplyTest() {
    ApplyMembers(catalog_, 3, {{NodeId{1}}, {NodeId{2}}, {NodeId{3}}}, 1);
    Edit("open_writer { node: 1 nonce: 7 }");
    writer_ = WriterId{catalog_.version};
    EXPECT_EQ(Commit("changes { reserve_ids: 100 }"), "ok");
    EXPECT_EQ(Commit(kCreateTable), "ok");
  }

  void Edit(const std::string& text) {
    pb::Edit edit;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &edit)) << text;
    Apply(catalog_, catalog_.version + 1, edit);
  }
  std::string CommitAs(uint64_t sequence, std::string_view fields) {
    Edit(fmt::format("commit {{ writer: {} sequence: {} {} }}", Raw(writer_), sequence, fields));
    const auto* writer = catalog_.writers.Find(writer_);
    const Outcome* outcome = writer == nullptr ? nullptr : (*writer)->outcomes.Find(sequence);
    if (outcome == nullptr) return "ignored";
    if (outcome->rejection) return std::string(outcome->rejection->code());
    return outcome->duplicate ? "duplicate" : "ok";
  }
  std::string Commit(std::string_view fields) { return CommitAs(next_++, fields); }

  static std::string AddRows(int tablet, int ordinal, std::string_view holders = "1, 2") {
    return fmt::format(
        "changes {{ add_part {{ tablet: {} definition_version: 1 "
        "part {{ id {{ ordinal: {} }} rows: 5 bytes: 9 holders: [{}] }} }} }}",
        tablet, ordinal, holders);
  }
  uint64_t rows() const { return catalog_.CountRows(*catalog_.FindTable(ObjectId{10})); }

  Catalog catalog_ = Catalog::Initial();
  WriterId writer_{};
  uint64_t next_ = 0;
};

}  // namespace colonnade::catalog
