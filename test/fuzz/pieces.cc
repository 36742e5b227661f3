#include "test/fuzz/pieces.h"

#include <google/protobuf/unknown_field_set.h>

#include <cstdint>

#include "test/fuzz/fuzzer.h"

namespace colonnade::fuzz {
namespace {

using Field = google::protobuf::UnknownField;
using Fields = google::protobuf::UnknownFieldSet;

uint64_t NumberNear(uint64_t number, Random& random) {
  switch (random.Below(4)) {
    case 0:
      return random.Below(40);
    case 1:
      return number + random.Between(-3, 3);
    case 2:
      return (uint64_t{2} << (random.Chance(0.5) ? random.Below(64) : random.Between(62, 63))) - 1;
    default:
      return number ^ uint64_t { 1 } << random.Below(64);
  }
}

void MutateField(Field& field, Random& random) {
  if (field.type() == Field::TYPE_VARINT) field.set_varint(NumberNear(field.varint(), random));
  if (field.type() == Field::TYPE_FIXED32) field.set_fixed32(NumberNear(field.fixed32(), random));
  if (field.type() == Field::TYPE_FIXED64) field.set_fixed64(NumberNear(field.fixed64(), random));
  if (field.type() != Field::TYPE_LENGTH_DELIMITED) return;
  std::string& bytes = *field.mutable_length_delimited();
  random.Chance(0.9) ? MutateMessage(bytes, random) : MutateBytes(bytes);
}

// A field with much in it is picked more often than a number.
int PickField(const Fields& fields, Random& random) {
  const int first = random.Below(fields.field_count());
  const bool is_number = fields.field(first).type() != Field::TYPE_LENGTH_DELIMITED;
  return is_number ? random.Below(fields.field_count()) : first;
}

}  // namespace

std::string JoinPieces(const Pieces& pieces) {
  Fields fields;
  for (const std::string& piece : pieces) fields.AddLengthDelimited(1, piece);
  std::string input;
  fields.SerializeToString(&input);
  return input;
}

Pieces SplitPieces(std::string_view input) {
  Fields fields;
  if (!fields.ParseFromArray(input.data(), input.size())) return {};
  Pieces pieces;
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).type() == Field::TYPE_LENGTH_DELIMITED)
      pieces.push_back(fields.field(i).length_delimited());
  }
  return pieces;
}

void MutateMessage(std::string& bytes, Random& random) {
  Fields fields;
  if (!fields.ParseFromString(bytes) || fields.empty()) return MutateBytes(bytes);
  const int index = PickField(fields, random);
  switch (random.Below(24)) {
    case 0:
      fields.DeleteSubrange(index, 1);
      break;
    case 1:
      fields.AddField(Field(fields.field(index)));
      break;
    case 2:
      fields.AddVarint(random.Between(1, 16), NumberNear(0, random));
      break;
    default:
      MutateField(*fields.mutable_field(index), random);
  }
  fields.SerializeToString(&bytes);
}

}  // namespace colonnade::fuzz
