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
  explicit KeyProfiles(Evidence& evidence) : keys_(evidence.names), profiles_(evidence.columns) {
    for (const std::string& key : keys_) places_.emplace(key, places_.size());
  }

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
    if (keys_.empty()) return first_fault_;
    table.options.format = "json";
    table.options.names_in_file = keys_;
    table.columns = TRY(NameColumns(keys_));
    for (size_t i = 0; i < keys_.size(); ++i) {
      const Evidence::Column& profile = profiles_[i];
      table.columns[i].type = profile.type.value_or(profile.values.TypeFor({'.'}));
      if (!table.options.date_order)
        table.options.date_order = profile.values.evidence().date_order;
    }
    return Ok();
  }

 private:
  void Add(const JsonMember& member) {
    auto found = places_.find(member.key);
    if (found == places_.end()) {
      found = places_.emplace(keys_.emplace_back(member.key), profiles_.size()).first;
      profiles_.emplace_back();
    }
    Evidence::Column& profile = profiles_[found->second];
    if (member.kind == Kind::kArray || member.kind == Kind::kObject) profile.type = TypeId::kJsonb;
    if (member.kind == Kind::kBoolean) profile.values.AddText(member.text);
    if (member.kind == Kind::kString) profile.values.AddString(member.text);
    if (member.kind == Kind::kNumber) profile.values.AddNumber(member.text);
  }

  JsonObjectReader reader_;
  std::vector<std::string>& keys_;  // In the order of their first appearance.
  std::vector<Evidence::Column>& profiles_;
  std::map<std::string, size_t, std::less<>> places_;
  Status first_fault_;
};

}  // namespace

Task<Status> InferFromJson(const LoadContext& context, PeekableSource& text, Evidence& evidence,
                           InferredTable& table) {
  JsonBlockReader blocks(text);
  KeyProfiles profiles(evidence);
  while (true) {
    const std::optional<JsonBlock> block = CO_TRY(co_await blocks.Next());
    if (!block) co_return profiles.Finish(table);
    CO_TRY(
        co_await Offload(context.executor, Pool::kCompute, [&] { return profiles.Add(*block); }));
  }
}

}  // namespace colonnade::sql::load
