// Numbers that reach the disk or decide where a row lies. If a test here fails, the data of earlier
// releases would be misread: mend the code, and leave the number.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "base/checksum.h"
#include "base/types/json.h"
#include "base/types/text_input.h"
#include "base/types/type_name.h"
#include "base/vector/hash.h"
#include "catalog/catalog.h"
#include "node/cluster/requests/fingerprint.h"
#include "tablet/encoding/chunk.h"
#include "tablet/encoding/compression.h"
#include "tablet/encoding/prediction.h"
#include "tablet/keys/key_hash.h"
#include "tablet/keys/key_index.h"
#include "tablet/routing.h"
#include "tablet/segment/bloom_filter.h"
#include "tablet/segment/distinct_sketch.h"
#include "test/support/results.h"

namespace colonnade::test {
namespace {

struct PinnedHash {
  Type type;
  const char* text;
  uint64_t hash;
};

constexpr Type ArrayOf(Type element) { return element.WithArray(); }

constexpr Type CharOfLength(int32_t length) {
  Type type = TypeId::kChar;
  type.precision = length;
  return type;
}

constexpr PinnedHash kPinnedHashes[] = {
    {TypeId::kBoolean, "true", 0x4179B061E0C0E0D0},
    {TypeId::kSmallint, "-7", 0x988FE4DE6A7ABB69},
    {TypeId::kInteger, "-7", 0x988FE4DE6A7ABB69},
    {TypeId::kBigint, "-9000000000000000001", 0x03FB072FC0345E65},
    {TypeId::kOid, "4000000000", 0xD7AEABA3258EC8B8},
    {TypeId::kReal, "0.1", 0xA414A0B8FB0D4CE3},
    {TypeId::kReal, "-0", 0},
    {TypeId::kReal, "NaN", 0x448E29CED4103459},
    {TypeId::kDouble, "0.1", 0x9D45706ACE3BBFF2},
    {TypeId::kDouble, "-0", 0},
    {TypeId::kDouble, "NaN", 0x448E29CED4103459},
    {TypeId::kDouble, "-Infinity", 0x3BCE641691C8039F},
    {Type::Decimal(9, 3), "-12.5", 0x3B009E0D83D31CC4},
    {Type::Decimal(38, 2), "-12.5", 0x1FB14294B5DF0325},
    {Type::Decimal(38, 2), "-1e30", 0x1A28D118CE097AC7},
    {TypeId::kNumeric, "-12.500", 0xA07C898B88DCDC09},
    {TypeId::kNumeric, "1e30", 0x07B3B04733E7972E},
    {TypeId::kNumeric, "NaN", 0x512ED4C9F46E8AAE},
    {TypeId::kNumeric, "Infinity", 0x9F4401546969F9FF},
    {TypeId::kNumeric, "-Infinity", 0x6DCB66FC1498B23A},
    {TypeId::kDate, "2024-02-29", 0x18C347F41F22D8F1},
    {TypeId::kDate, "infinity", 0x783F45ABBA68BC9F},
    {TypeId::kTime, "23:59:58.000001", 0xC664BD985437D073},
    {TypeId::kTimestamp, "1999-12-31 01:02:03.4", 0x10739E65F92C18EE},
    {TypeId::kTimestampTz, "2024-03-31 01:02:03+02", 0x6954FE0AA6C14A1C},
    {TypeId::kInterval, "1 mon -2 days 3 s", 0x291FF5AECC83219A},
    {TypeId::kInterval, "1000000 years", 0x09E37757E044F8ED},
    {TypeId::kUuid, "c9f0f895-fb98-ab91-59f5-1fd0297e236d", 0xF5CD98E37C99D9AD},
    // Strings are hashed in one way up to 12 bytes, and beyond that 16 at a time.
    {TypeId::kText, "", 0xA1A0F1E53DE2B373},
    {TypeId::kText, "Grüße", 0x1B3467F73C75F041},
    {TypeId::kText, "twelve bytes", 0x50AA6EEA17126D19},
    {TypeId::kText, "thirteen long", 0x2FC4A3CD2B5B6D1B},
    {TypeId::kText, "just sixteen now", 0xB002BD6EBFFEE656},
    {TypeId::kText, "and now seventeen", 0xB389F2FC9E7DC1FA},
    {TypeId::kText, "long enough to go round the loop twice over", 0x9E6B5709CA652F5B},
    {TypeId::kVarchar, "ab ", 0xF6B057F53019EFBB},
    {TypeId::kName, "ab", 0x70C15AA7EDD02447},
    {TypeId::kSingleChar, "a", 0x7C641E8159023AE4},
    {CharOfLength(5), "ab ", 0x70C15AA7EDD02447},
    {TypeId::kBytea, "\\x0001ff", 0xD5E708BCDACD30FA},
    {TypeId::kJson, "{\"a\":  1}", 0xC0FA20FDFBA974A9},
    // The rest are hashed through their sort keys, which are stored in no other way.
    {TypeId::kChar, "ab ", 0x5D4EA21EBB31672D},
    {TypeId::kJsonb, "null", 0xDC1BC8245CFF7579},
    {TypeId::kJsonb, "\"a\\nb\"", 0x03277D0571A0F54F},
    {TypeId::kJsonb, "0", 0x5FBE3E5D99AFA847},
    {TypeId::kJsonb, "12.50", 0xB77B3E1C8A4C6DC0},
    {TypeId::kJsonb, "-0.03", 0x1C7D8FDAF64D1DAD},
    {TypeId::kJsonb, "true", 0x60A6C3A94A67B976},
    {TypeId::kJsonb, "[]", 0x09572D35D6FA2DF7},
    {TypeId::kJsonb, "[false, [], {}]", 0xB2933B56AD2D1407},
    {TypeId::kJsonb, "{\"aa\": 1, \"b\": [null]}", 0x11E351AA101431B9},
    {ArrayOf(TypeId::kBoolean), "{t,f}", 0xCAEBB25CDB747253},
    {ArrayOf(TypeId::kInteger), "{}", 0x09572D35D6FA2DF7},
    {ArrayOf(TypeId::kInteger), "{1,NULL,-20,0}", 0xD39ED83FB9859CC0},
    {ArrayOf(Type::Decimal(9, 3)), "{-12.5}", 0xE3406191D78DC4BE},
    {ArrayOf(TypeId::kNumeric), "{0.50,NaN,Infinity,-Infinity}", 0x797559D0A4D464CD},
    {ArrayOf(TypeId::kReal), "{0.1,-0.1,-0,NaN}", 0x9B8FB7198F387A66},
    {ArrayOf(TypeId::kDouble), "{0.1,-0.1,-0,NaN}", 0x150CBF6CA612F34B},
    {ArrayOf(TypeId::kDate), "{1969-12-31}", 0xF8496AE3DD50C69D},
    {ArrayOf(TypeId::kTimestamp), "{2024-02-29}", 0x16EAEC973004FD3C},
    {ArrayOf(TypeId::kInterval), "{1 mon -2 days 3 s}", 0x8045D3893062DF3F},
    {ArrayOf(TypeId::kUuid), "{c9f0f895fb98ab9159f51fd0297e236d}", 0xC2F07A1FDF1BEAE1},
    {ArrayOf(TypeId::kText), "{a,\"\",NULL}", 0x2799A83197650F95},
    {ArrayOf(CharOfLength(5)), "{\"ab \"}", 0x6C68E96E75537371},
    {ArrayOf(TypeId::kBytea), R"({"\\x0001ff"})", 0xA501836AAEA19AD2},
    {ArrayOf(TypeId::kJsonb), "{1,[]}", 0x86D9AC7132CE71B9},
};

TEST(Pinned, HashesOfValues) {
  for (const auto& [type, text, hash] : kPinnedHashes) {
    const uint64_t found = HashValue(Must(ParseValue(text, type)));
    EXPECT_EQ(found, hash) << fmt::format("{} '{}' gives 0x{:016X}", TypeName(type), text, found);
    EXPECT_EQ(HashValue(Value::Null(type)), 0x6A09E667F3BCC908U) << TypeName(type);
  }
}

TEST(Pinned, EveryStorableTypeHasAHash) {
  for (const Type type : AllTypes()) {
    if (type.array || !IsStorable(type) || type.is(TypeId::kUnknown) || type.is(TypeId::kRecord))
      continue;
    EXPECT_GT(std::ranges::count(kPinnedHashes, type, &PinnedHash::type), 0) << TypeName(type);
  }
}

// They place rows, fill key indexes, and stand for keys and rows in the log and in images.
TEST(Pinned, HashesOfKeys) {
  const Batch key = {
      {Vector::Constant(Value::Text("ORD"), 1), Vector::Constant(Value::Integer(42), 1)}, 1};
  const ColumnId columns[] = {ColumnId{3}, ColumnId{1}};
  uint64_t hash = 0;
  HashColumns(key.columns, key.rows, &hash);
  EXPECT_EQ(hash, 0x2721EC1A98B4AB59U);
  EXPECT_EQ(tablet::SlotOf(hash), 10017U);
  EXPECT_EQ(tablet::SlotOf(UINT64_MAX), 65535U);
  EXPECT_EQ(tablet::IndexHashes(key).at(0), 0x34CDE0985A1FB84DU);
  EXPECT_EQ(tablet::HashKeys(columns, key).at(0), 0x4012407E1EAF5E4BU);
  EXPECT_EQ(tablet::HashRowAddress(TabletId{17}, 123456), 0xD27840CAC0E8D76CU);
  EXPECT_EQ(CombineHashes(0x0123456789ABCDEF, 0xFEDCBA9876543210), 0x809868A65630115FU);
}

TEST(Pinned, BloomFiltersAndSketches) {
  std::vector<uint64_t> hashes;
  for (int i = 1; i <= 12; ++i) hashes.push_back(HashInteger(i));
  const Buffer filter = tablet::BuildBloomFilter(hashes, hashes.size());
  EXPECT_EQ(
      fmt::format("{:016X}", fmt::join(std::span(filter.as<uint64_t>(), filter.size() / 8), " ")),
      "103501034C0D480A 5728400790040E04 210A02081892806E");

  tablet::DistinctSketch sketch;
  for (const uint64_t hash : hashes) sketch.Add(hash);
  EXPECT_EQ(Crc32c(std::string(sketch.ranks.begin(), sketch.ranks.end())), 0xD49A6D6BU);
}

// Each value comes twice, and the second is a miss only if another value has taken its slot.
TEST(Pinned, PrecedentsOfPredictedRows) {
  constexpr size_t kRows = 2 * tablet::kBlockRows;
  Vector values = Vector::Allocate(TypeId::kBigint, kRows);
  for (size_t row = 0; row < kRows; ++row)
    values.mutable_values<int64_t>()[row] = row % tablet::kBlockRows;
  const Buffer bytes = tablet::EncodePredicted(values, {&values, 1}).value();
  tablet::ByteReader in(bytes.view());
  tablet::BlockArray<uint8_t> is_miss;
  tablet::PackedInts::Read(in, kRows, 0, 1).Decode(1, {tablet::kBlockRows}, is_miss.values);
  EXPECT_EQ(std::count(is_miss.values, is_miss.values + tablet::kBlockRows, 1), 12);
}

TEST(Pinned, FingerprintsOfLabels) {
  node::Fingerprint fingerprint;
  fingerprint.AddField("main");
  fingerprint.Add("1,one\n");
  EXPECT_EQ(fingerprint.value(), 0x089462CB2938E69CU);
}

#define EXPECT_COUNT_FROM_ZERO(Enum, ...)                      \
  {                                                            \
    using enum Enum;                                           \
    int position = 0;                                          \
    for (const Enum value : {__VA_ARGS__})                     \
      EXPECT_EQ(static_cast<int>(value), position++) << #Enum; \
  }

// These are stored as their positions. A new value goes last, in its enum and here.
TEST(Pinned, NumbersOfEnums) {
  EXPECT_COUNT_FROM_ZERO(catalog::Identity, kNone, kByDefault, kAlways);
  EXPECT_COUNT_FROM_ZERO(catalog::Key::Kind, kPrimary, kUnique, kUniqueIndex);
  EXPECT_COUNT_FROM_ZERO(catalog::Compression, kFast, kDeep);
  EXPECT_COUNT_FROM_ZERO(catalog::PartitionMethod, kNone, kRange, kList);
  EXPECT_COUNT_FROM_ZERO(catalog::ObjectKind, kDatabase, kSchema, kTable, kView, kSequence,
                         kColumnGroup);
  EXPECT_COUNT_FROM_ZERO(catalog::Securable, kDatabase, kSchema, kTable, kSequence);
  EXPECT_COUNT_FROM_ZERO(catalog::PartContent, kRows, kMarks, kPast);
  EXPECT_COUNT_FROM_ZERO(catalog::MoveReason, kNone, kRepair, kDrain, kPlacement, kBalance);
  EXPECT_COUNT_FROM_ZERO(catalog::Transition, kSameRows, kConverted, kTruncated, kPartitions,
                         kDropped);
  EXPECT_COUNT_FROM_ZERO(tablet::Encoding, kWords, kScaledFloats, kStrings, kDictionary);
  EXPECT_COUNT_FROM_ZERO(tablet::Codec, kNone, kLz4, kZstd);
  EXPECT_COUNT_FROM_ZERO(Numeric::Kind, kFinite, kNaN, kInfinity, kMinusInfinity);
  EXPECT_COUNT_FROM_ZERO(JsonView::Kind, kNull, kString, kNumber, kBoolean, kArray, kObject);
}

TEST(Pinned, PrivilegesAndReservedIds) {
  namespace may = catalog::privilege;
  catalog::Privileges bit = 1;
  for (const catalog::Privileges privilege :
       {may::kInsert, may::kSelect, may::kUpdate, may::kDelete, may::kTruncate, may::kReferences,
        may::kTrigger, may::kUsage, may::kCreate, may::kTemporary, may::kConnect}) {
    EXPECT_EQ(privilege, bit);
    bit *= 2;
  }
  EXPECT_EQ(Raw(catalog::kPublic), 0U);
  EXPECT_EQ(Raw(catalog::kFirstAdministrator), 10U);
  EXPECT_EQ(Raw(catalog::kVersionColumn), 0xFFFFFFFFU);
  EXPECT_EQ(Raw(catalog::kRowIdColumn), 0xFFFFFFFEU);
  EXPECT_EQ(Raw(catalog::kMarkedRowColumn), 0xFFFFFFFCU);
  EXPECT_EQ(Raw(catalog::kChangeColumn), 0xFFFFFFFBU);
  EXPECT_EQ(Raw(catalog::kEndVersionColumn), 0xFFFFFFFAU);
  EXPECT_EQ(Raw(catalog::kEndChangeColumn), 0xFFFFFFF9U);
}

}  // namespace
}  // namespace colonnade::test
