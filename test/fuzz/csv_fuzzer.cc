// An upload of text: CSV or JSON, in any encoding, compressed or multipart. Its layout is sniffed,
// and its table given or inferred. The first two bytes are options.
#include <fmt/format.h>

#include "base/types/utf8.h"
#include "test/fuzz/fuzzer.h"
#include "test/load/compress.h"
#include "test/load/loader.h"
#include "test/support/files.h"
#include "test/support/random_columns.h"

namespace colonnade::fuzz {
namespace {

constexpr uint16_t kInfers = 1;
constexpr uint16_t kIsMultipart = 2;
constexpr uint16_t kRejects = 4;

constexpr std::string_view kColumns =
    "a int4, b text, c numeric(9,2), d date, e timestamptz, f bool, g float8, h int4[], i jsonb";
constexpr std::string_view kFiles[] = {
    R"(a,b,c,d,e,f,g,h,i
1,"x ""y""
",1.5,2024-02-29,2024-02-29 10:00+01,t,1e9,"{1,2}",[]
-2,é,,2001-01-01,2001-01-01T01:01:01Z,no,NaN,{},null
)",
    "\xEF\xBB\xBFsep=;\r\na;b;c;d\r\n1;x;1.234,50;31.12.2023\r\n2;NA;-0,5;01.02.2024\r\n;;;\r\n",
    "Report\n\na\tb\tc\td\n007\t\\N\t$1,200.00\t12/31/23\n8\t z \t(3)\tJan 5, 2024\nTotal\n",
    "1|caf\xE9|12%|20240229|2/1/2024 3:04 PM|TRUE|-.5||\r2|\"b|3|20240301|||||\r",
    R"({"a":1,"b":"x\u00e9","c":1.5,"d":"2024-02-29","f":true,"h":[1,null],"i":{"k":[]}}
{"a":null,"g":1e300,"e":"2024-02-29T10:00:00Z"}
)",
    R"([{"a":1,"b":"\"]"}, {"a":123456789012345678901234567890,"z":[[1],{"y":2}]}])"};

std::string InUtf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

std::string InTwoParts(std::string_view file) {
  const std::string part = fmt::format(
      "--cut\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.csv\"\r\n\r\n{}\r\n",
      file);
  return part + part + "--cut--\r\n";
}

sql::LoadOptions OptionsOf(uint16_t bits) {
  const auto has = [bits](int bit) { return (bits >> bit & 1) != 0; };
  sql::LoadOptions options = {.create = (bits & kInfers) != 0};
  if ((bits & kIsMultipart) != 0) options.boundary = "cut";
  if ((bits & kRejects) != 0) options.max_errors = 100;
  if (has(3)) options.header = has(4);
  if (has(5)) options.delimiter = ',';
  if (has(6)) options.null = "NA";
  if (has(7)) options.skip_lines = 1;
  if (has(8)) options.trim = has(9);
  if (has(10)) options.decimal_mark = ',';
  if (has(11)) options.date_order = sql::DateOrder::kDayFirst;
  options.quoting = !has(12);
  options.keep_empty_rows = has(13);
  options.ignore_extra_columns = has(14);
  return options;
}

// The rows, or only that it failed: of two faults, either may be met first.
std::string Outcome(std::string_view file, uint16_t bits, size_t piece_bytes) {
  sql::Loader loader(kColumns, OptionsOf(bits));
  loader.piece_bytes = piece_bytes;
  loader.memory_limit = size_t{256} << 20;
  const Result<sql::Loader::Loaded> loaded = loader.Load(file);
  if (loaded.ok()) return loader.create_table + loaded->Text();
  CHECK(IsValidUtf8(loaded.error().message()));
  return "an error";
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> files(std::begin(kFiles), std::end(kFiles));
  for (const auto& path : FilesIn("../shared/csv", ".csv")) files.push_back(test::ReadFile(path));
  for (const auto& path : FilesIn("../shared/data", ".csv"))
    files.push_back(test::ReadFile(path).substr(0, 1000));
  files.insert(files.end(), {sql::Gzip(files[0]), sql::Zstd(files[0]), InUtf16(files[2])});
  std::vector<std::string> seeds;
  for (const std::string& file : files) {
    for (const char bits : {kInfers, kRejects}) {
      seeds.push_back(std::string{bits, 0} + file);
      seeds.push_back(std::string{static_cast<char>(bits | kIsMultipart), 0} + InTwoParts(file));
    }
  }
  return seeds;
}

void Mutate(std::string& input, Random&) { MutateBytes(input); }

// Neither the CPU nor the pieces in which the file arrives may make a difference.
void Try(std::string_view input) {
  if (input.size() < 2) return;
  const uint16_t bits = static_cast<uint8_t>(input[0]) | static_cast<uint8_t>(input[1]) << 8;
  input.remove_prefix(2);
  const std::string whole = Outcome(input, bits, SIZE_MAX);
  CHECK(IsValidUtf8(whole));
  const std::vector<SimdLevel> levels = test::SimdLevels();
  const test::ScopedSimdLevel level(levels[input.size() % levels.size()]);
  CheckSame(whole, Outcome(input, bits, input.size() / 8 + 1));
}

}  // namespace colonnade::fuzz
