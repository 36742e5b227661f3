#include <algorithm>
#include <set>

#include "base/types/text_output.h"
#include "base/vector/compare.h"
#include "base/vector/key_encoding.h"
#include "base/work_meter.h"
#include "sql/function/builtins.h"
#include "sql/function/kernel.h"
#include "sql/function/set/rowwise_expansion.h"
#include "sql/function/text/strings.h"

namespace colonnade::sql {
namespace {

using Bytes = std::string_view;
using MaybeArray = std::optional<std::string>;

// A NULL array has no elements.
ArrayView ArrayAt(const Vector& arrays, size_t row) {
  return ArrayView(DatumAt(arrays, row).value_or(""));
}

int32_t SizeOf(Bytes array) { return static_cast<int32_t>(ArrayView(array).size()); }

// A NULL is the same as a NULL.
bool Same(Type type, Datum a, Datum b) {
  return a && b ? CompareBytes(type, *a, *b) == 0 : !a && !b;
}

// Joins arguments that are arrays or elements. Only NULL arrays alone make a NULL.
Result<Vector> Join(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) -> Result<MaybeArray> {
        ArrayBuilder joined;
        bool any = false;
        for (const Vector& argument : call.arguments) {
          any |= !argument.type().array || !argument.IsNull(row);
          if (!argument.type().array) {
            joined.Add(argument, row);
          } else {
            const ArrayView array = ArrayAt(argument, row);
            for (size_t i = 0; i < array.size(); ++i) joined.Add(array[i]);
          }
          TRY(CheckValueSize(joined.bytes()));
        }
        return any ? MaybeArray(joined.Finish()) : std::nullopt;
      },
      false);
}

int32_t FirstIndex(const Call& call) { return call[0].type().is_vector() ? 0 : 1; }

// A Refiner that keeps an int2vector or oidvector from becoming an array that counts from 1.
Status KeepVector(BoundFunction& bound, std::span<const Argument> arguments) {
  if (arguments[0].type.is_vector()) bound.argument_types[0] = arguments[0].type;
  return Ok();
}

Result<Vector> Subscript(const Call& call) {
  return Map(call, [&, first = FirstIndex(call)](Bytes array, int32_t index) {
    return ValueOf(call.result_type, index >= first && index - first < SizeOf(array)
                                         ? ArrayView(array)[index - first]
                                         : Datum());
  });
}

std::string Slice(Bytes array, int32_t first, int32_t last) {
  ArrayBuilder slice;
  for (int32_t i = std::max(first, 1); i <= std::min(last, SizeOf(array)); ++i)
    slice.Add(ArrayView(array)[i - 1]);
  return slice.Finish();
}

Result<std::string> TrimArray(Bytes array, int32_t count) {
  if (count >= 0 && count <= SizeOf(array)) return Slice(array, 1, SizeOf(array) - count);
  return Error(sqlstate::kArraySubscriptError,
               "number of elements to trim must be between 0 and {}", SizeOf(array));
}

// An empty array has no dimension.
template <typename T>
std::optional<T> IfDimension(Bytes array, int32_t dimension, T value) {
  return dimension == 1 && !array.empty() ? std::optional(value) : std::nullopt;
}

template <bool kUpper>
Result<Vector> Bound(const Call& call) {
  return Map(call, [first = FirstIndex(call)](Bytes array, int32_t dimension) {
    return IfDimension(array, dimension, kUpper ? first + SizeOf(array) - 1 : first);
  });
}

// The indexes, from `first` on, of the elements of argument 0 that are the same as argument 1.
std::vector<int32_t> Positions(const Call& call, size_t row, int32_t first = 1) {
  const ArrayView array = ArrayAt(call[0], row);
  std::vector<int32_t> positions;
  for (size_t i = std::max(first, 1) - 1; i < array.size(); ++i) {
    if (Same(call[1].type(), array[i], DatumAt(call[1], row)))
      positions.push_back(static_cast<int32_t>(i) + 1);
  }
  return positions;
}

Result<Vector> FirstPosition(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) -> Result<std::optional<int32_t>> {
        if (call.arguments.size() > 2 && call[2].IsNull(row) && !call[0].IsNull(row)) {
          return Error(sqlstate::kNullValueNotAllowed, "initial position must not be null");
        }
        const std::vector<int32_t> positions =
            Positions(call, row, ArgumentOr<int32_t>(call, 2, row, 1));
        return positions.empty() ? std::nullopt : std::optional(positions[0]);
      },
      false);
}

Result<Vector> AllPositions(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) {
        ArrayBuilder positions;
        for (const int32_t position : Positions(call, row)) positions.Add(BytesOf(position));
        return call[0].IsNull(row) ? std::nullopt : MaybeArray(positions.Finish());
      },
      false);
}

// Without a third argument the elements are removed.
Result<Vector> ReplaceElements(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) -> Result<MaybeArray> {
        if (call[0].IsNull(row)) return std::nullopt;
        const ArrayView array = ArrayAt(call[0], row);
        ArrayBuilder result;
        for (size_t i = 0; i < array.size(); ++i) {
          if (!Same(call[1].type(), array[i], DatumAt(call[1], row))) {
            result.Add(array[i]);
          } else if (call.arguments.size() > 2) {
            result.Add(call[2], row);
          }
          TRY(CheckValueSize(result.bytes()));
        }
        return result.Finish();
      },
      false);
}

// Whether all, or any, of the elements of argument `kSought` are in the other argument.
template <size_t kSought, bool kAll>
Result<Vector> Finds(const Call& call) {
  const auto key_of = [type = call[0].type().element()](Bytes element) {
    std::string key;
    AppendKeyBytes(type, element, key);
    return key;
  };
  return MapRows(call, [&](size_t row) -> Result<bool> {
    const ArrayView held = ArrayAt(call[1 - kSought], row);
    const ArrayView sought = ArrayAt(call[kSought], row);
    constexpr size_t kBytesOfKey = 64;
    TRY(WorkMeter::CheckRoom(held.size() * kBytesOfKey));
    std::set<std::string> keys;
    for (size_t i = 0; i < held.size(); ++i) {
      if (held[i]) keys.insert(key_of(*held[i]));
    }
    for (size_t i = 0; i < sought.size(); ++i) {
      if ((sought[i] && keys.contains(key_of(*sought[i]))) != kAll) return !kAll;
    }
    return kAll;
  });
}

Datum OptionalThird(const Call& call, size_t row) {
  return call.arguments.size() > 2 ? DatumAt(call[2], row) : Datum();
}

Result<Vector> ArrayToString(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) -> Result<std::optional<std::string>> {
        if (call[0].IsNull(row) || call[1].IsNull(row)) return std::nullopt;
        const ArrayView array = ArrayAt(call[0], row);
        const Datum null_text = OptionalThird(call, row);
        std::string text;
        bool first = true;
        for (size_t i = 0; i < array.size(); ++i) {
          if (!array[i] && !null_text) continue;
          if (!std::exchange(first, false)) text += *DatumAt(call[1], row);
          AppendText(array[i] ? call[0].type().element() : TypeId::kText,
                     array[i] ? *array[i] : *null_text, text, call.context.zone());
          TRY(CheckValueSize(text.size()));
        }
        return text;
      },
      false);
}

// A NULL delimiter splits into characters.
Result<std::string> SplitText(const Call& call, size_t row) {
  Datum rest = DatumAt(call[0], row);
  if (rest == "") rest.reset();
  const Datum delimiter = DatumAt(call[1], row);
  ArrayBuilder array;
  while (rest && (delimiter || !rest->empty())) {
    const Bytes part = delimiter ? ConsumeField(rest, *delimiter) : ConsumeCharacter(*rest);
    array.Add(part == OptionalThird(call, row) ? Datum() : part);
    TRY(CheckValueSize(array.bytes()));
  }
  return array.Finish();
}

Result<Vector> StringToArray(const Call& call) {
  return MapRows(
      call,
      [&](size_t row) -> Result<MaybeArray> {
        if (call[0].IsNull(row)) return std::nullopt;
        return TRY(SplitText(call, row));
      },
      false);
}

Result<std::string> Subscripts(const Call& call, size_t row) {
  ArrayBuilder indexes;
  const int32_t size = Operand<int32_t>(call[1])[row] == 1 ? SizeOf(*DatumAt(call[0], row)) : 0;
  for (int32_t index = FirstIndex(call); index < FirstIndex(call) + size; ++index)
    indexes.Add(BytesOf(index));
  return indexes.Finish();
}

Result<Vector> Bucket(const Call& call) {
  return MapRows(call, [&](size_t row) -> Result<int32_t> {
    const ArrayView bounds = ArrayAt(call[1], row);
    int32_t passed = 0;
    for (size_t i = 0; i < bounds.size(); ++i) {
      if (!bounds[i])
        return Error(sqlstate::kNullValueNotAllowed, "thresholds array must not contain NULLs");
      passed += CompareBytes(call[0].type(), *DatumAt(call[0], row), *bounds[i]) >= 0;
    }
    return passed;
  });
}

void DefineConstruction(FunctionRegistry& registry) {
  constexpr std::string_view kAppend = "anycompatiblearray, anycompatible -> anycompatiblearray";
  constexpr std::string_view kPrepend = "anycompatible, anycompatiblearray -> anycompatiblearray";
  constexpr std::string_view kCatenate =
      "anycompatiblearray, anycompatiblearray -> anycompatiblearray";
  registry.Define("array_value", "ARRAY[...]: the array of the arguments.", kAcceptsNulls)
      .Add("anycompatible... -> anycompatiblearray", Join);
  registry.Define("||", "Two arrays, or an array and an element, joined.", kAcceptsNulls)
      .Add(kCatenate, Join)
      .Add(kAppend, Join)
      .Add(kPrepend, Join);
  registry.Define("array_cat", "The two arrays joined.", kAcceptsNulls).Add(kCatenate, Join);
  registry.Define("array_append", "The array with an element at its end.", kAcceptsNulls)
      .Add(kAppend, Join);
  registry.Define("array_prepend", "The array with an element at its start.", kAcceptsNulls)
      .Add(kPrepend, Join);
  registry
      .Define("array_remove", "The array without the elements that equal the value.", kAcceptsNulls)
      .Add(kAppend, ReplaceElements);
  registry.Define("array_replace", "The array with one value replaced by another.", kAcceptsNulls)
      .Add("anycompatiblearray, anycompatible, anycompatible -> anycompatiblearray",
           ReplaceElements);
  registry.Define("array_slice", "array[first:last]: those elements.")
      .Add("anyarray, int4, int4 -> anyarray", Scalar<Slice>);
  registry.Define("trim_array", "The array without its last n elements.")
      .Add("anyarray, int4 -> anyarray", Scalar<TrimArray>);
  registry
      .Define("string_to_array",
              "The fields between delimiters; one that equals the third text is NULL.",
              kAcceptsNulls)
      .Add("text, text -> text[]", StringToArray)
      .Add("text, text, text -> text[]", StringToArray);
  constexpr SetKernel kSplitToRows = [](const Call& call) {
    return ExpandLists(call, SplitText, {}, false);
  };
  registry.Define("string_to_table", "Like string_to_array, as rows.", kAcceptsNulls)
      .AddSet("text, text -> text", kSplitToRows)
      .AddSet("text, text, text -> text", kSplitToRows);
}

void DefineInspection(FunctionRegistry& registry) {
  registry.Define("subscript", "array[index]: the element, counting from 1.")
      .Add("anyarray, int4 -> anyelement", Subscript, KeepVector);
  registry.Define("cardinality", "The number of elements.").Add("anyarray -> int4", Scalar<SizeOf>);
  registry.Define("array_length", "The number of elements in dimension 1; NULL if there are none.")
      .Add("anyarray, int4 -> int4", Scalar<[](Bytes array, int32_t dimension) {
             return IfDimension(array, dimension, SizeOf(array));
           }>);
  registry.Define("array_upper", "The last index of dimension 1; NULL if there are no elements.")
      .Add("anyarray, int4 -> int4", Bound<true>, KeepVector);
  registry.Define("array_lower", "The first index of dimension 1; NULL if there are no elements.")
      .Add("anyarray, int4 -> int4", Bound<false>, KeepVector);
  registry
      .Define("array_ndims", "The number of dimensions, which is 1; NULL if there are no elements.")
      .Add("anyarray -> int4", Scalar<[](Bytes array) { return IfDimension(array, 1, 1); }>);
  registry.Define("array_dims", "The bounds as text, such as [1:3].")
      .Add("anyarray -> text", Scalar<[](Bytes array) {
             return IfDimension(array, 1, fmt::format("[1:{}]", SizeOf(array)));
           }>);
  registry
      .Define("array_position", "The first index of the value, from the given one on.",
              kAcceptsNulls)
      .Add("anycompatiblearray, anycompatible -> int4", FirstPosition)
      .Add("anycompatiblearray, anycompatible, int4 -> int4", FirstPosition);
  registry.Define("array_positions", "Every index of the value.", kAcceptsNulls)
      .Add("anycompatiblearray, anycompatible -> int4[]", AllPositions);
  registry.Define("@>", "Whether the first array has every element of the second.")
      .Add("anyarray, anyarray -> bool", Finds<1, true>);
  registry.Define("<@", "Whether the second array has every element of the first.")
      .Add("anyarray, anyarray -> bool", Finds<0, true>);
  registry.Define("&&", "Whether the arrays share an element.")
      .Add("anyarray, anyarray -> bool", Finds<1, false>);
  registry.Define("width_bucket", "How many of the sorted thresholds the value reaches.")
      .Add("anycompatible, anycompatiblearray -> int4", Bucket);
  registry
      .Define(
          "array_to_string",
          "The elements with a delimiter between; a NULL is left out or shown as the third text.",
          kPrintsAnything)
      .Add("anyarray, text -> text", ArrayToString)
      .Add("anyarray, text, text -> text", ArrayToString);
  registry.Define("unnest", "The elements as rows.")
      .AddSet("anyarray -> anyelement",
              SetOf<+[](const Call& call, size_t row) -> Result<std::string> {
                return std::string(*DatumAt(call[0], row));
              }>);
  registry.Define("generate_subscripts", "The indexes of dimension 1 as rows.")
      .AddSet("anyarray, int4 -> int4", SetOf<Subscripts>)
      .AddSet("int2vector, int4 -> int4", SetOf<Subscripts>)
      .AddSet("oidvector, int4 -> int4", SetOf<Subscripts>);
}

}  // namespace

void RegisterArrays(FunctionRegistry& registry) {
  DefineConstruction(registry);
  DefineInspection(registry);
}

}  // namespace colonnade::sql
