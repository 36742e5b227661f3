#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

// Each NAME_fuzzer.cc is a program, which defines the first three functions.
namespace colonnade::fuzz {

// Inputs to begin with. They are made once, and kept in files.
std::vector<std::string> Seeds();
// Changes an input a little.
void Mutate(std::string& input, Random& random);
// Gives the input to the product, and stops the program if what comes of it is wrong.
void Try(std::string_view input);

// libFuzzer's own mutations.
void MutateBytes(std::string& bytes);

// Stops the program, showing both, unless they are equal.
void CheckSame(std::string_view a, std::string_view b, const char* file = __builtin_FILE(),
               int line = __builtin_LINE());

// The files below a folder with that extension, in order. None if the folder is absent.
std::vector<std::filesystem::path> FilesIn(const std::filesystem::path& folder,
                                           std::string_view extension);

// Where `make fuzz` unpacks the newest of test/formats/samples.
inline const std::filesystem::path kSample = "build/fuzz/sample";

}  // namespace colonnade::fuzz
