#include "base/types/composite.h"

#include <utility>

#include "base/work_meter.h"

namespace colonnade {
namespace {

constexpr uint32_t kNullBit = uint32_t{1} << 31;

// Comes before the name and the value of each field of a record.
struct FieldHeader {
  TypeId id;
  bool array;
  int8_t scale;
  int32_t precision;
  uint32_t name_bytes;
  uint32_t is_null;
};

}  // namespace

Datum DatumAt(const Vector& vector, size_t row) {
  const VectorView<char> view = vector.view<char>();
  if (view.is_null(row)) return std::nullopt;
  const Physical physical = vector.type().physical();
  if (physical == Physical::kString) return vector.values<StringRef>()[view.slot(row)].view();
  const size_t width = WidthOf(physical);
  return std::string_view(view.values + view.slot(row) * width, width);
}

Datum DatumOf(const Value& value) { return value.is_null() ? Datum() : Datum(value.bytes()); }

Value ValueOf(Type type, Datum datum) {
  return datum ? Value::OfBytes(type, std::string(*datum)) : Value::Null(type);
}

void SetDatum(Vector& flat, size_t row, Datum datum) {
  if (!datum) return flat.SetNull(row);
  const Physical physical = flat.type().physical();
  if (physical == Physical::kString) return flat.SetString(row, *datum);
  CHECK(datum->size() == WidthOf(physical));
  datum->copy(flat.mutable_values<char>() + row * datum->size(), datum->size());
}

ArrayView::ArrayView(std::string_view bytes) : elements_(bytes.data()) {
  if (bytes.empty()) return;
  size_ = FromBytes<uint32_t>(bytes.substr(bytes.size() - sizeof size_));
  ends_ = bytes.data() + bytes.size() - (size_ + size_t{1}) * sizeof(uint32_t);
}

uint32_t ArrayView::End(size_t index) const {
  return FromBytes<uint32_t>({ends_ + index * sizeof(uint32_t), sizeof(uint32_t)});
}

Datum ArrayView::operator[](size_t index) const {
  const uint32_t end = End(index);
  if ((end & kNullBit) != 0) return std::nullopt;
  const uint32_t begin = index == 0 ? 0 : End(index - 1) & ~kNullBit;
  return std::string_view(elements_ + begin, end - begin);
}

Vector ArrayView::ToVector(Type element_type) const {
  Vector vector = Vector::Allocate(element_type, size_);
  for (size_t i = 0; i < size_; ++i) SetDatum(vector, i, (*this)[i]);
  return vector;
}

void ArrayBuilder::Add(Datum element) {
  if (element) elements_ += *element;
  ends_.push_back(static_cast<uint32_t>(elements_.size()) | (element ? 0 : kNullBit));
}

std::string ArrayBuilder::Finish() {
  if (ends_.empty()) return {};
  ends_.push_back(ends_.size());
  elements_.append(reinterpret_cast<const char*>(ends_.data()), ends_.size() * sizeof(uint32_t));
  ends_.clear();
  return std::exchange(elements_, {});
}

std::string MakeRecord(std::span<const Field> fields) {
  ArrayBuilder record;
  std::string element;
  for (const auto& [type, datum, name] : fields) {
    const FieldHeader header = {
        type.id, type.array, type.scale, type.precision, static_cast<uint32_t>(name.size()),
        !datum};
    element.assign(BytesOf(header)).append(name).append(datum.value_or(""));
    record.Add(element);
  }
  return record.Finish();
}

std::vector<Field> FieldsOf(std::string_view record) {
  const ArrayView elements(record);
  std::vector<Field> fields(elements.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto header = FromBytes<FieldHeader>(*elements[i]);
    const std::string_view rest = elements[i]->substr(sizeof header);
    fields[i].type = Type(header.id).WithArray(header.array);
    fields[i].type.scale = header.scale;
    fields[i].type.precision = header.precision;
    fields[i].name = rest.substr(0, header.name_bytes);
    if (header.is_null == 0) fields[i].datum = rest.substr(header.name_bytes);
  }
  return fields;
}

Status CheckValueSize(size_t bytes) {
  constexpr size_t kLeastToCharge = size_t{4} << 20;
  if (bytes < kLeastToCharge) return Ok();
  // A string that grows is copied, and so is a finished one.
  if (bytes <= kMaxValueBytes) return WorkMeter::CheckRoom(2 * bytes);
  return Error(sqlstate::kLimitExceeded, "a value may take at most {} MiB", kMaxValueBytes >> 20);
}

}  // namespace colonnade
