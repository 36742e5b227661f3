// Changed copies of a jsonb value.
#include <algorithm>

#include "sql/function/builtins.h"
#include "sql/function/json/documents.h"
#include "sql/function/kernel.h"

namespace colonnade::sql {
namespace {

using Text = std::string_view;

Result<std::string> Merge(Text first, Text second) {
  const JsonView sides[] = {JsonView(first), JsonView(second)};
  const bool objects = sides[0].kind() == JsonKind::kObject && sides[1].kind() == JsonKind::kObject;
  const JsonKind kind = objects ? JsonKind::kObject : JsonKind::kArray;
  JsonMembers all;
  for (const JsonView& side : sides) {
    const JsonMembers members = side.kind() == kind ? side.Members() : JsonMembers{{"", side}};
    all.insert(all.end(), members.begin(), members.end());
  }
  return ToJsonb(JoinMembers(kind, all));
}

Status CheckContainer(const JsonView& value) {
  if (value.kind() >= JsonKind::kArray) return Ok();
  return Error(sqlstate::kInvalidParameterValue, "a JSON scalar has no parts to change");
}

Result<std::string> DeleteKey(Text json, Text key) {
  const JsonView value(json);
  TRY(CheckContainer(value));
  JsonMembers members = value.Members();
  std::erase_if(members, [&](const JsonView::Member& member) {
    if (value.kind() == JsonKind::kObject) return member.key == key;
    return member.value.kind() == JsonKind::kString && member.value.Unquoted() == key;
  });
  return ToJsonb(JoinMembers(value.kind(), members));
}

Result<std::string> DeleteKeys(Text json, Text array) {
  TRY(CheckContainer(JsonView(json)));
  std::string rest(json);
  const ArrayView keys(array);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i]) rest = TRY(DeleteKey(rest, *keys[i]));
  }
  return rest;
}

enum class Edit : uint8_t { kDelete, kReplace, kReplaceOrAdd, kInsertBefore, kInsertAfter };

// Changes the member at the end of a path. One that leads nowhere changes nothing.
class PathEditor {
 public:
  PathEditor(Text path, Edit edit, Text value = "null") : path_(path), edit_(edit), value_(value) {}

  Result<std::string> Apply(Text json) const {
    TRY(CheckContainer(JsonView(json)));
    return ToJsonb(TRY(Edited(JsonView(json), 0)));
  }

 private:
  Result<std::string> Edited(const JsonView& value, size_t level) const {
    if (level == path_.size()) return std::string(value.text());
    if (!path_[level]) {
      return Error(sqlstate::kNullValueNotAllowed, "path element at position {} is null",
                   level + 1);
    }
    if (value.kind() < JsonKind::kArray) return std::string(value.text());
    const Text step = *path_[level];
    if (value.kind() == JsonKind::kArray && !ParseIndex(step)) {
      return Error(sqlstate::kInvalidTextRepresentation,
                   "path element at position {} is not an integer", level + 1);
    }
    JsonMembers members = value.Members();
    const std::optional<size_t> place = FindMember(value.kind(), members, step);
    std::string inner;
    if (level + 1 == path_.size()) {
      TRY(EditMembers(value.kind(), step, place, members));
    } else if (place) {
      members[*place].value = JsonView(inner = TRY(Edited(members[*place].value, level + 1)));
    }
    return JoinMembers(value.kind(), members);
  }

  Status EditMembers(JsonKind kind, Text step, std::optional<size_t> place,
                     JsonMembers& members) const {
    const JsonView::Member added = {std::string(step), value_};
    if (!place) {
      if (edit_ >= Edit::kReplaceOrAdd)
        members.insert(step.starts_with('-') ? members.begin() : members.end(), added);
      return Ok();
    }
    const auto at = members.begin() + static_cast<ptrdiff_t>(*place);
    if (edit_ == Edit::kDelete) {
      members.erase(at);
    } else if (edit_ <= Edit::kReplaceOrAdd) {
      *at = added;
    } else if (kind == JsonKind::kArray) {
      members.insert(at + (edit_ == Edit::kInsertAfter), added);
    } else {
      return Error(sqlstate::kInvalidParameterValue, "cannot replace existing key");
    }
    return Ok();
  }

  const ArrayView path_;
  const Edit edit_;
  const JsonView value_;
};

Result<std::string> DeleteElement(Text json, int32_t index) {
  if (JsonView(json).kind() == JsonKind::kObject) {
    return Error(sqlstate::kInvalidParameterValue, "cannot delete from object using integer index");
  }
  ArrayBuilder path;
  path.Add(std::to_string(index));
  return PathEditor(path.Finish(), Edit::kDelete).Apply(json);
}

Result<std::string> Set(Text json, Text path, Text value, bool add) {
  return PathEditor(path, add ? Edit::kReplaceOrAdd : Edit::kReplace, value).Apply(json);
}

Result<std::string> Insert(Text json, Text path, Text value, bool after) {
  return PathEditor(path, after ? Edit::kInsertAfter : Edit::kInsertBefore, value).Apply(json);
}

}  // namespace

void RegisterJsonbEditing(FunctionRegistry& registry) {
  registry.Define("||", "Two objects merged, or anything else joined as arrays.")
      .Add("jsonb, jsonb -> jsonb", Scalar<Merge>);
  registry
      .Define("-", "The document without the keys or strings, or without the element at an index.")
      .Add("jsonb, text -> jsonb", Scalar<DeleteKey>)
      .Add("jsonb, text[] -> jsonb", Scalar<DeleteKeys>)
      .Add("jsonb, int4 -> jsonb", Scalar<DeleteElement>);
  registry.Define("#-", "The document without the value at a path.")
      .Add(
          "jsonb, text[] -> jsonb",
          Scalar<[](Text json, Text path) { return PathEditor(path, Edit::kDelete).Apply(json); }>);
  registry
      .Define("jsonb_set",
              "The document with a new value at a path; a missing one is added unless the last "
              "argument is false.")
      .Add("jsonb, text[], jsonb -> jsonb",
           Scalar<[](Text json, Text path, Text value) { return Set(json, path, value, true); }>)
      .Add("jsonb, text[], jsonb, bool -> jsonb", Scalar<Set>);
  registry
      .Define("jsonb_insert",
              "The document with a value inserted before a path, or after it if the last argument "
              "is true.")
      .Add(
          "jsonb, text[], jsonb -> jsonb",
          Scalar<[](Text json, Text path, Text value) { return Insert(json, path, value, false); }>)
      .Add("jsonb, text[], jsonb, bool -> jsonb", Scalar<Insert>);
}

}  // namespace colonnade::sql
