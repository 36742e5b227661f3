#include "sql/load/parquet/metadata.h"

#include <span>
#include <utility>

#include "base/types/utf8.h"
#include "sql/load/parquet/thrift.h"

// The numbers here are the field ids of parquet.thrift.
namespace colonnade::sql::parquet {
namespace {

constexpr int kMaxNesting = 64;

// The schema is a tree, listed depth first.
struct Element {
  Field field;
  uint64_t children = 0;
};

void ApplyConvertedType(int64_t converted, Field& field) {
  using enum Meaning;
  constexpr Meaning kMeanings[] = {
      kText, kMap,          kMap,          kList,     kText,     kDecimal,  kDate,     kTime,
      kTime, kUtcTimestamp, kUtcTimestamp, kUnsigned, kUnsigned, kUnsigned, kUnsigned, kNone,
      kNone, kNone,         kNone,         kJson,     kNone,     kInterval};
  if (converted < std::ssize(kMeanings)) field.meaning = kMeanings[converted];
  if (converted == 7 || converted == 9) field.unit = TimeUnit::kMillis;
}

void ReadLogicalType(int kind, ThriftValue& details, Field& field) {
  using enum Meaning;
  constexpr Meaning kMeanings[] = {kNone, kText, kMap,       kList,     kText, kDecimal,
                                   kDate, kTime, kTimestamp, kNone,     kNone, kAlwaysNull,
                                   kJson, kNone, kUuid,      kHalfFloat};
  if (kind < 1 || kind >= std::ssize(kMeanings)) return;
  const Meaning meaning = field.meaning = kMeanings[kind];
  details.ForEachField([&](int id, ThriftValue& value) {
    if (meaning == kDecimal && id <= 2) (id == 1 ? field.scale : field.precision) = value.Integer();
    if (meaning == kTimestamp && id == 1 && value.Boolean()) field.meaning = kUtcTimestamp;
    if (kind == 10 && id == 2 && !value.Boolean()) field.meaning = kUnsigned;
    if ((meaning == kTime || meaning == kTimestamp) && id == 2) {
      value.ForEachField([&](int unit, ThriftValue&) {
        field.unit = unit >= 1 && unit <= 3 ? static_cast<TimeUnit>(unit - 1) : TimeUnit::kUnknown;
      });
    }
  });
}

Element ReadElement(ThriftValue& in) {
  Element element;
  Field& field = element.field;
  in.ForEachField([&](int id, ThriftValue& value) {
    if (id == 1) field.storage = Storage{value.Count()};
    if (id == 2) field.fixed_bytes = value.Count();
    if (id == 3) field.repetition = Repetition{value.Count()};
    if (id == 4) field.name = value.Binary();
    if (id == 5) element.children = value.Count();
    if (id == 6) ApplyConvertedType(value.Count(), field);
    if (id == 7) field.scale = value.Integer();
    if (id == 8) field.precision = value.Integer();
    if (id == 10) {
      value.ForEachField(
          [&](int kind, ThriftValue& details) { ReadLogicalType(kind, details, field); });
    }
  });
  return element;
}

ColumnChunk ReadChunk(ThriftValue& in) {
  ColumnChunk chunk;
  uint64_t dictionary_offset = 0;
  in.ForEachField([&](int part, ThriftValue& details) {
    if (part != 3) return;
    details.ForEachField([&](int id, ThriftValue& value) {
      if (id == 4) chunk.codec = Codec{value.Count()};
      if (id == 5) chunk.values = value.Count();
      if (id == 6) chunk.uncompressed_bytes = value.Count();
      if (id == 9) chunk.offset = value.Count();
      if (id == 11) dictionary_offset = value.Count();
    });
  });
  // Some writers give zero for a dictionary that they do not have.
  if (dictionary_offset > 0 && dictionary_offset < chunk.offset) chunk.offset = dictionary_offset;
  return chunk;
}

RowGroup ReadRowGroup(ThriftValue& in) {
  RowGroup group;
  in.ForEachField([&](int id, ThriftValue& value) {
    if (id == 1)
      value.ForEachElement([&](ThriftValue& chunk) { group.chunks.push_back(ReadChunk(chunk)); });
    if (id == 3) group.rows = value.Count();
  });
  return group;
}

// Takes the parent's children, with theirs, from the front of `rest`.
Status AddChildren(Field& parent, uint64_t count, std::span<Element>& rest, int depth) {
  if (depth > kMaxNesting) {
    return Error(sqlstate::kLimitExceeded, "the Parquet schema is nested more than {} deep",
                 kMaxNesting);
  }
  for (; count > 0; --count) {
    if (rest.empty()) return Damaged("its schema");
    auto [field, children] = std::move(rest.front());
    rest = rest.subspan(1);
    const bool is_whole_leaf = field.storage && field.storage <= Storage::kFixedBytes &&
                               (field.storage != Storage::kFixedBytes ||
                                (field.fixed_bytes > 0 && field.fixed_bytes <= INT32_MAX));
    if (field.repetition > Repetition::kRepeated || !IsValidUtf8(field.name) ||
        (children == 0 && !is_whole_leaf)) {
      return Damaged("its schema");
    }
    field.definition_level = parent.definition_level + (field.repetition != Repetition::kRequired);
    field.repetition_level = parent.repetition_level + (field.repetition == Repetition::kRepeated);
    field.first_leaf = parent.first_leaf + parent.leaves;
    field.leaves = children == 0;
    TRY(AddChildren(field, children, rest, depth + 1));
    parent.leaves += field.leaves;
    parent.children.push_back(std::move(field));
  }
  return Ok();
}

void ReadPageDetails(int part, ThriftValue& details, PageHeader& header) {
  details.ForEachField([&](int id, ThriftValue& value) {
    if (id == 1) header.values = value.Count();
    if (id == (part == 8 ? 4 : 2)) header.encoding = Encoding{value.Count()};
    if (part == 5 && id == 3) header.definition_encoding = Encoding{value.Count()};
    if (part == 5 && id == 4) header.repetition_encoding = Encoding{value.Count()};
    if (part == 8 && id == 5) header.definition_bytes = value.Count();
    if (part == 8 && id == 6) header.repetition_bytes = value.Count();
    if (part == 8 && id == 7) header.is_compressed = value.Boolean();
  });
}

}  // namespace

Error Damaged(std::string_view what) {
  return Error(sqlstate::kBadFileFormat, "the Parquet file is damaged: cannot read {}", what);
}

Result<Metadata> ParseMetadata(std::string_view footer) {
  tablet::ByteReader in(footer);
  Metadata metadata;
  std::vector<Element> elements;
  uint64_t rows = 0;
  bool is_encrypted = false;
  ThriftValue::Root(in).ForEachField([&](int id, ThriftValue& value) {
    if (id == 2) {
      value.ForEachElement([&](ThriftValue& element) {
        elements.push_back(ReadElement(element));
        in.Require(elements.size() <= 1'000'000);
      });
    }
    if (id == 3) rows = value.Count();
    if (id == 4) {
      value.ForEachElement(
          [&](ThriftValue& group) { metadata.row_groups.push_back(ReadRowGroup(group)); });
    }
    is_encrypted |= id == 8;
  });
  if (!in.ok() || elements.empty()) return Damaged("its footer");
  if (is_encrypted) return Error(sqlstate::kFeatureNotSupported, "the Parquet file is encrypted");
  std::span<Element> rest = std::span(elements).subspan(1);
  TRY(AddChildren(metadata.root, elements[0].children, rest, 0));
  if (!rest.empty() || metadata.root.leaves == 0) return Damaged("its schema");
  for (const RowGroup& group : metadata.row_groups) {
    if (group.chunks.size() != metadata.root.leaves || group.rows > UINT32_MAX)
      return Damaged("its row groups");
    rows -= group.rows;
  }
  if (rows != 0) return Damaged("as many rows as it claims");
  return metadata;
}

std::optional<PageHeader> ParsePageHeader(std::string_view bytes) {
  tablet::ByteReader in(bytes);
  PageHeader header;
  ThriftValue::Root(in).ForEachField([&](int id, ThriftValue& value) {
    if (id == 1) header.kind = PageHeader::Kind{value.Count()};
    if (id == 2) header.uncompressed_bytes = value.Count();
    if (id == 3) header.bytes = value.Count();
    if (id == 4) header.checksum = value.Integer();
    if (id == 5 || id == 7 || id == 8) ReadPageDetails(id, value, header);
  });
  header.header_bytes = bytes.size() - in.rest().size();
  return in.ok() ? std::optional(header) : std::nullopt;
}

}  // namespace colonnade::sql::parquet
