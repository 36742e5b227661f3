// Reading parts of a json or jsonb value.
#include <algorithm>

#include "base/vector/compare.h"
#include "base/work_meter.h"
#include "sql/function/builtins.h"
#include "sql/function/json/documents.h"
#include "sql/function/kernel.h"
#include "sql/function/set/rowwise_expansion.h"

namespace colonnade::sql {
namespace {

using Text = std::string_view;
using Found = std::optional<JsonView>;

// As JSON, or as text if that is the type: then a string loses its quotes and a null is NULL.
std::optional<std::string> Present(const Found& value, Type type) {
  if (!value || (type.id == TypeId::kText && value->kind() == JsonKind::kNull)) return std::nullopt;
  return type.id == TypeId::kText ? value->Unquoted() : std::string(value->text());
}

Found Step(const Found& from, Datum step) {
  if (!from || !step) return std::nullopt;
  const JsonMembers members = from->Members();
  const std::optional<size_t> place = FindMember(from->kind(), members, *step);
  return place ? Found(members[*place].value) : std::nullopt;
}

Result<Vector> Field(const Call& call) {
  return Map(call, [&](Text json, Text key) {
    const JsonView object(json);
    return Present(object.kind() == JsonKind::kObject ? Step(object, key) : Found(),
                   call.result_type);
  });
}

Result<Vector> Element(const Call& call) {
  return Map(call, [&](Text json, int32_t index) {
    const JsonView value(json);
    Found found = value.kind() == JsonKind::kArray ? Step(value, std::to_string(index)) : Found();
    // PostgreSQL holds a jsonb scalar in an array of one, and it shows here.
    if (call[0].type().id == TypeId::kJsonb && value.kind() < JsonKind::kArray &&
        (index == 0 || index == -1))
      found = value;
    return Present(found, call.result_type);
  });
}

// The steps are the other arguments, or the elements of one.
Result<Vector> Path(const Call& call) {
  return MapRows(call, [&](size_t row) {
    Found found = JsonView(*DatumAt(call[0], row));
    for (const Vector& steps : call.arguments.subspan(1)) {
      if (!steps.type().array) {
        found = Step(found, DatumAt(steps, row));
        continue;
      }
      const ArrayView path(*DatumAt(steps, row));
      for (size_t i = 0; i < path.size(); ++i) found = Step(found, path[i]);
    }
    return Present(found, call.result_type);
  });
}

Status StepAsText(BoundFunction& bound, std::span<const Argument>) {
  bound.argument_types[1] = TypeId::kText;
  return Ok();
}

Text KindName(JsonKind kind) {
  constexpr Text kNames[] = {"null", "string", "number", "boolean", "array", "object"};
  return kNames[static_cast<size_t>(kind)];
}

Result<JsonMembers> MembersOf(Text json, JsonKind kind) {
  const JsonView value(json);
  if (value.kind() == kind) return value.Members();
  return Error(sqlstate::kInvalidParameterValue, "expected a JSON {}, but found {}", KindName(kind),
               KindName(value.kind()));
}

// Of each member its key if kKeys, and its value if kValue is a type.
template <JsonKind kKind, bool kKeys, TypeId kValue>
Result<std::string> ListMembers(const Call& call, size_t row) {
  ArrayBuilder list;
  const JsonMembers members = TRY(MembersOf(*DatumAt(call[0], row), kKind));
  for (const auto& [key, value] : members) {
    if (kKeys) list.Add(key);
    if (kValue != TypeId::kUnknown) list.Add(Present(value, kValue));
  }
  return list.Finish();
}

template <TypeId kValue>
std::unique_ptr<Expansion> Each(const Call& call) {
  return ExpandLists(call, ListMembers<JsonKind::kObject, true, kValue>, {TypeId::kText, kValue});
}

bool Contains(const JsonView& whole, const JsonView& part) {
  if (whole.kind() != part.kind()) return false;
  if (whole.kind() < JsonKind::kArray)
    return CompareBytes(TypeId::kJsonb, whole.text(), part.text()) == 0;
  const JsonMembers held = whole.Members();
  return std::ranges::all_of(part.Members(), [&](const JsonView::Member& sought) {
    return !WorkMeter::MustStop(whole.text().size()) &&
           std::ranges::any_of(held, [&](const JsonView::Member& member) {
             return member.key == sought.key && Contains(member.value, sought.value);
           });
  });
}

// At the top level an array also contains its scalars.
bool DocumentContains(Text whole, Text part) {
  if (JsonView(whole).kind() == JsonKind::kArray && JsonView(part).kind() < JsonKind::kArray) {
    return Contains(JsonView(whole), JsonView(fmt::format("[{}]", part)));
  }
  return Contains(JsonView(whole), JsonView(part));
}

bool HasKey(Text json, Text key) {
  const JsonView value(json);
  const auto is_key = [&](const JsonView& item) {
    return item.kind() == JsonKind::kString && item.Unquoted() == key;
  };
  return is_key(value) || std::ranges::any_of(value.Members(), [&](const JsonView::Member& member) {
           return value.kind() == JsonKind::kObject ? member.key == key : is_key(member.value);
         });
}

template <bool kAll>
bool HasKeys(Text json, Text array) {
  const ArrayView keys(array);
  for (size_t i = 0; i < keys.size() && !WorkMeter::MustStop(json.size()); ++i) {
    if (keys[i] && HasKey(json, *keys[i]) != kAll) return !kAll;
  }
  return kAll;
}

template <TypeId kType>
void DefineFor(FunctionRegistry& registry, Text type) {
  const auto with = [&](Text pattern) { return fmt::format(fmt::runtime(pattern), type); };
  registry.Define("->", "An object's field, or an array's element counting from 0.")
      .Add(with("{0}, text -> {0}"), Field)
      .Add(with("{0}, int4 -> {0}"), Element);
  registry.Define("->>", "Like ->, as text.")
      .Add(with("{0}, text -> text"), Field)
      .Add(with("{0}, int4 -> text"), Element);
  registry.Define("#>", "The value at a path of keys and indexes.")
      .Add(with("{0}, text[] -> {0}"), Path);
  registry.Define("#>>", "Like #>, as text.").Add(with("{0}, text[] -> text"), Path);
  registry.Define(with("{0}_extract_path"), "The value at the path of the other arguments.")
      .Add(with("{0}, text... -> {0}"), Path);
  registry
      .Define(with("{0}_extract_path_text"),
              "The value at the path of the other arguments, as text.")
      .Add(with("{0}, text... -> text"), Path);
  registry.Define(with("{0}_typeof"), "object, array, string, number, boolean or null.")
      .Add(with("{0} -> text"), Scalar<[](Text json) { return KindName(JsonView(json).kind()); }>);
  registry.Define(with("{0}_array_length"), "The number of elements.")
      .Add(with("{0} -> int4"), Scalar<[](Text json) -> Result<int32_t> {
             return static_cast<int32_t>(TRY(MembersOf(json, JsonKind::kArray)).size());
           }>);
  registry.Define(with("{0}_array_elements"), "The elements as rows.")
      .AddSet(with("{0} -> value {0}"), SetOf<ListMembers<JsonKind::kArray, false, kType>>);
  registry.Define(with("{0}_array_elements_text"), "The elements as rows of text.")
      .AddSet(with("{0} -> value text"),
              SetOf<ListMembers<JsonKind::kArray, false, TypeId::kText>>);
  registry.Define(with("{0}_object_keys"), "The keys as rows.")
      .AddSet(with("{0} -> text"), SetOf<ListMembers<JsonKind::kObject, true, TypeId::kUnknown>>);
  registry.Define(with("{0}_each"), "The fields as rows.")
      .AddSet(with("{0} -> key text, value {0}"), Each<kType>);
  registry.Define(with("{0}_each_text"), "The fields as rows of text.")
      .AddSet(with("{0} -> key text, value text"), Each<TypeId::kText>);
}

}  // namespace

void RegisterJsonAccess(FunctionRegistry& registry) {
  DefineFor<TypeId::kJson>(registry, "json");
  DefineFor<TypeId::kJsonb>(registry, "jsonb");
  registry.Define("subscript", "document[key or index]: the field or element.")
      .Add("jsonb, text -> jsonb", Path)
      .Add("jsonb, int4 -> jsonb", Path, StepAsText);
  registry.Define("@>", "Whether the first document contains the second.")
      .Add("jsonb, jsonb -> bool", Scalar<DocumentContains>);
  registry.Define("<@", "Whether the second document contains the first.")
      .Add("jsonb, jsonb -> bool",
           Scalar<[](Text part, Text whole) { return DocumentContains(whole, part); }>);
  registry.Define("?", "Whether the text is a key of the object or a string of the array.")
      .Add("jsonb, text -> bool", Scalar<HasKey>);
  registry.Define("?|", "Whether ? holds for any of the texts.")
      .Add("jsonb, text[] -> bool", Scalar<HasKeys<false>>);
  registry.Define("?&", "Whether ? holds for all of the texts.")
      .Add("jsonb, text[] -> bool", Scalar<HasKeys<true>>);
}

}  // namespace colonnade::sql
