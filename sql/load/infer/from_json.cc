#include <map>
#include <string>

#include "base/async/promise.h"
#include "sql/load/infer/column_profile.h"
#include "sql/load/infer/formats.h"
#include "sql/load/json/object_reader.h"
#include "sql/load/json/records.h"

namespace colonnade::sql::load {
namespace {

using Kind = JsonView::Kind;

class KeyProfiles {
 public:
  Status Add(const JsonBlock& block) {
    StringHeap heap;
    for (const JsonBlock::Record& record : TRY(block.Split())) {
      const Result<std::span<const JsonMember>> members = reader_.Read(record.text, heap);
      // The load itself tells of bad records, unless there is nothing else.
      if (!members.ok() && keys_.empty() && first_fault_.ok()) {
        first_fault_ = members.error().While(block.text.Locate(record.position));
      }
      if (!members.ok()) continue;
      for (const JsonMember& member : *members) Add(member);
      if (keys_.size() > catalog::kMaxColumns) return NameColumns(keys_).error();
    }
    return Ok();
  }

  Status Finish(InferredTable& table) const {
    if (keys_.empty()) TRY(first_fault_);
    table.options.format = "json";
    table.options.names_in_file = keys_;
    table.columns = TRY(NameColumns(keys_));
    for (size_t i = 0; i < keys_.size(); ++i) {
      const Profile& profile = profiles_.at(keys_[i]);
      table.columns[i].type = profile.is_nested ? TypeId::kJsonb : profile.scalars.TypeFor({'.'});
      if (!table.options.date_order)
        table.options.date_order = profile.scalars.evidence().date_order;
    }
    return Ok();
  }

 private:
  struct Profile {
    ColumnProfile scalars;
    bool is_nested = false;
  };

  void Add(const JsonMember& member) {
    auto found = profiles_.find(member.key);
    if (found == profiles_.end())
      found = profiles_.emplace(keys_.emplace_back(member.key), Profile()).first;
    Profile& profile = found->second;
    profile.is_nested |= member.kind == Kind::kArray || member.kind == Kind::kObject;
    if (member.kind == Kind::kBoolean) profile.scalars.AddText(member.text);
    if (member.kind == Kind::kString) profile.scalars.AddString(member.text);
    if (member.kind == Kind::kNumber) profile.scalars.AddNumber(member.text);
  }

  JsonObjectReader reader_;
  std::vector<std::string> keys_;  // In the order of their first appearance.
  std::map<std::string, Profile, std::less<>> profiles_;
  Status first_fault_;
};

}  // namespace

Task<Status> InferFromJson(const LoadContext& context, PeekableSource& text, InferredTable& table) {
  JsonBlockReader blocks(text);
  KeyProfiles profiles;
  while (true) {
    const std::optional<JsonBlock> block = CO_TRY(co_await blocks.Next());
    if (!block) co_return profiles.Finish(table);
    CO_TRY(
        co_await Offload(context.executor, Pool::kCompute, [&] { return profiles.Add(*block); }));
  }
}

}  // namespace colonnade::sql::load
