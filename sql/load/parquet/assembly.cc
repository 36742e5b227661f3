#include "sql/load/parquet/assembly.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/types/composite.h"
#include "base/types/json.h"
#include "base/types/text_input.h"
#include "sql/load/parquet/meanings.h"

// The recursion here is as deep as the schema, which ParseMetadata bounds.
namespace colonnade::sql::parquet {
namespace {

bool IsRepeated(const Field& field) { return field.repetition == Repetition::kRepeated; }

// The repeated field within a group that is marked as a list or a map.
const Field* EntriesOf(const Field& group, Meaning meaning) {
  const bool is_such =
      group.meaning == meaning && group.children.size() == 1 && IsRepeated(group.children[0]);
  return is_such ? group.children.data() : nullptr;
}

// Older writers have no group around a list's element.
const Field& ElementOf(const Field& list, const Field& entries) {
  const bool wraps = entries.children.size() == 1 && !IsRepeated(entries.children[0]) &&
                     entries.name != "array" && entries.name != list.name + "_tuple";
  return wraps ? entries.children[0] : entries;
}

// For a list of plain values, the repeated field.
const Field* ArrayEntriesOf(const Field& field) {
  if (IsRepeated(field)) return field.is_leaf() ? &field : nullptr;
  const Field* entries = EntriesOf(field, Meaning::kList);
  return entries != nullptr && ElementOf(field, *entries).is_leaf() ? entries : nullptr;
}

Vector WithNulls(const LeafEntries& leaf) {
  const size_t present = leaf.values.size();
  if (present == leaf.count) return leaf.values;
  const Type type = leaf.values.type();
  if (present == 0) return Vector::Constant(Value::Null(type), leaf.count);
  std::vector<uint32_t> sources(leaf.count);
  Buffer nulls = Buffer::Allocate(leaf.count);
  for (size_t row = 0, next = 0; row < leaf.count; next += leaf.definitions[row++]) {
    sources[row] = std::min(next, present - 1);
    nulls.mutable_data()[row] = leaf.definitions[row] == 0;
  }
  Vector spread = leaf.values.Gather(sources);
  spread.set_nulls(std::move(nulls));
  return spread;
}

// Walks the leaves of one field in step, a row at a time.
class Assembler {
 public:
  Assembler(const Field& top, std::span<const LeafEntries> leaves)
      : top_(top), leaves_(leaves), cursors_(leaves.size()) {}

  bool ok() const { return ok_; }
  bool is_at_end() const {
    for (size_t i = 0; i < leaves_.size(); ++i) {
      if (cursors_[i].entry != leaves_[i].count) return false;
    }
    return true;
  }

  // Moves past the field if it is NULL or, if repeated, has no entry.
  bool SkipIfAbsent(const Field& field) {
    const size_t first = field.first_leaf - top_.first_leaf;
    if (Definition(first) >= field.definition_level) return false;
    for (size_t i = first; i < first + field.leaves; ++i) {
      ok_ &= Definition(i) < field.definition_level;
      ++cursors_[i].entry;
    }
    return true;
  }

  template <typename Visit>
  void ForEachEntry(const Field& repeated, Visit visit) {
    if (SkipIfAbsent(repeated)) return;
    const size_t first = repeated.first_leaf - top_.first_leaf;
    const size_t& entry = cursors_[first].entry;
    do {
      visit();
    } while (ok_ && entry < leaves_[first].count &&
             leaves_[first].repetitions[entry] == repeated.repetition_level);
  }

  // The value of a leaf that is present.
  Datum Take(const Field& leaf) {
    const size_t index = leaf.first_leaf - top_.first_leaf;
    ok_ &= Definition(index) == leaf.definition_level;
    if (!ok_) return std::nullopt;
    ++cursors_[index].entry;
    return DatumAt(leaves_[index].values, cursors_[index].value++);
  }

  void AppendField(const Field& field, std::string& json) {
    if (IsRepeated(field)) return AppendList(field, field, json);
    if (SkipIfAbsent(field)) {
      json += "null";
    } else {
      AppendPresent(field, json);
    }
  }

 private:
  struct Cursor {
    size_t entry = 0;
    size_t value = 0;
  };

  uint8_t Definition(size_t index) {
    const LeafEntries& leaf = leaves_[index];
    ok_ &= cursors_[index].entry < leaf.count;
    return ok_ && !leaf.definitions.empty() ? leaf.definitions[cursors_[index].entry] : 0;
  }

  static void Close(char bracket, std::string& json) {
    if (json.ends_with(',')) json.pop_back();
    json += bracket;
  }

  void AppendList(const Field& entries, const Field& element, std::string& json) {
    json += '[';
    ForEachEntry(entries, [&] {
      &element == &entries ? AppendPresent(element, json) : AppendField(element, json);
      json += ',';
    });
    Close(']', json);
  }

  void AppendMap(const Field& entries, std::string& json) {
    json += '{';
    ForEachEntry(entries, [&] {
      std::string key;
      AppendField(entries.children[0], key);
      key.starts_with('"') ? void(json += key) : AppendJsonString(key, json);
      json += ':';
      AppendField(entries.children[1], json);
      json += ',';
    });
    Close('}', json);
  }

  void AppendPresent(const Field& field, std::string& json) {
    if (field.is_leaf()) {
      return AppendAsJson(leaves_[field.first_leaf - top_.first_leaf].values.type(), Take(field),
                          json);
    }
    if (const Field* entries = EntriesOf(field, Meaning::kList)) {
      return AppendList(*entries, ElementOf(field, *entries), json);
    }
    if (const Field* entries = EntriesOf(field, Meaning::kMap);
        entries != nullptr && entries->children.size() == 2) {
      return AppendMap(*entries, json);
    }
    json += '{';
    for (const Field& child : field.children) {
      AppendJsonString(child.name, json);
      json += ':';
      AppendField(child, json);
      json += ',';
    }
    Close('}', json);
  }

  const Field& top_;
  const std::span<const LeafEntries> leaves_;
  std::vector<Cursor> cursors_;
  bool ok_ = true;
};

}  // namespace

std::vector<const Field*> LeavesOf(const Field& field) {
  if (field.is_leaf()) return {&field};
  std::vector<const Field*> leaves;
  for (const Field& child : field.children) {
    for (const Field* leaf : LeavesOf(child)) leaves.push_back(leaf);
  }
  return leaves;
}

Result<Type> TypeOfColumn(const Field& field) {
  Type type;
  for (const Field* leaf : LeavesOf(field)) type = TRY(TypeOfLeaf(*leaf));
  if (ArrayEntriesOf(field) != nullptr) return type.WithArray();
  return field.is_leaf() ? type : TypeId::kJsonb;
}

Result<Vector> Assemble(const Field& field, std::span<const LeafEntries> leaves, size_t rows) {
  if (field.is_leaf() && !IsRepeated(field)) return WithNulls(leaves[0]);
  Vector column = Vector::Allocate(TRY(TypeOfColumn(field)), rows);
  const Field* array_entries = ArrayEntriesOf(field);
  const Field& first_leaf = *LeavesOf(field).front();
  Assembler assembler(field, leaves);
  ArrayBuilder array;
  std::string json;
  for (size_t row = 0; row < rows && assembler.ok(); ++row) {
    if (!IsRepeated(field) && assembler.SkipIfAbsent(field)) {
      column.SetNull(row);
    } else if (array_entries != nullptr) {
      assembler.ForEachEntry(*array_entries, [&] {
        array.Add(assembler.SkipIfAbsent(first_leaf) ? std::nullopt : assembler.Take(first_leaf));
      });
      TRY(CheckValueSize(array.bytes()));
      column.SetString(row, array.Finish());
    } else {
      json.clear();
      assembler.AppendField(field, json);
      if (assembler.ok()) TRY(ParseInto(json, column, row));
    }
  }
  if (!assembler.ok() || !assembler.is_at_end()) return Damaged("its nested values");
  return column;
}

}  // namespace colonnade::sql::parquet
