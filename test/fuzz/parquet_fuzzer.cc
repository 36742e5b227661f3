// A Parquet file, which is loaded into the table that is inferred from it.
#include <fmt/format.h>

#include "base/types/utf8.h"
#include "sql/load/parquet/file_writer.h"
#include "test/fuzz/fuzzer.h"
#include "test/load/loader.h"
#include "test/support/files.h"
#include "test/support/random_columns.h"

// The linker puts this in the place of zlib's function, so that every page of our seeds keeps its
// checksum whatever happens to it.
extern "C" unsigned long __wrap_crc32_z(unsigned long, const unsigned char*, size_t) { return 0; }

namespace colonnade::fuzz {
namespace {

std::string WriteFile(Type type, size_t rows, Random& random) {
  const sql::ResultColumn columns[] = {{"a", type}};
  sql::parquet::FileWriter writer(columns);
  std::string file(sql::parquet::FileWriter::kMagic);
  if (!writer.Append({{test::RandomColumn(random, type, rows)}, rows}, file).ok()) return "";
  writer.Finish(file);
  return file;
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const char* folder : {"test/load/files", "../shared/parquet"}) {
    for (const auto& path : FilesIn(folder, ".parquet")) seeds.push_back(test::ReadFile(path));
  }
  Random random(1);
  for (const Type type : test::StorageTypes()) {
    for (const size_t rows : {3, 40, 200}) seeds.push_back(WriteFile(type, rows, random));
  }
  return seeds;
}

// The footer places the pages, so most changes must not move them.
void Mutate(std::string& input, Random& random) {
  if (input.empty() || random.Chance(0.1)) return MutateBytes(input);
  const size_t at = random.Below(input.size());
  const size_t size = std::min<size_t>(random.Between(1, 12), input.size() - at);
  std::string window = input.substr(at, size);
  MutateBytes(window);
  window.copy(input.data() + at, input.size() - at);
}

void Try(std::string_view input) {
  sql::Loader loader("", {.create = true, .format = "parquet", .max_errors = input.size() % 2 * 9});
  loader.memory_limit = size_t{256} << 20;
  const Result<sql::Loader::Loaded> loaded = loader.Load(input);
  CHECK(IsValidUtf8(loaded.ok() ? loaded->Text() : loaded.error().message()));
}

}  // namespace colonnade::fuzz
