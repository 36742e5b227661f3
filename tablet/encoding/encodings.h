#pragma once

#include <memory>
#include <optional>

#include "base/vector/vector.h"
#include "tablet/encoding/bytes.h"
#include "tablet/encoding/chunk.h"

// Each encoding's writer and reader. A writer takes a flat vector, and leaves NULLs to its caller.
namespace colonnade::tablet {

// Any type of fixed width, as one integer sequence for each of its words.
void WriteWords(const Vector& values, Packing packing, ByteWriter& out);
std::unique_ptr<Chunk> NewWordsChunk();

// Floats that were written as decimals, as integers. Writes nothing if too few are such.
bool WriteScaledFloats(const Vector& values, Packing packing, ByteWriter& out);
std::unique_ptr<Chunk> NewScaledFloatsChunk();

// Lengths, and then bytes.
void WriteStrings(const Vector& values, Packing packing, ByteWriter& out);
std::unique_ptr<Chunk> NewStringsChunk();

struct Dictionary {
  Vector entries;  // Those that differ in their bytes, after a NULL if there is one.
  Buffer codes;    // An int32_t for each row.
};
// Gives up once it sees that there are more than `max_entries`.
std::optional<Dictionary> BuildDictionary(const Vector& values, size_t max_entries);
// `entry_chunk` holds the entries in any other encoding.
void WriteDictionary(const Dictionary& dictionary, std::string_view entry_chunk, Packing packing,
                     ByteWriter& out);
std::unique_ptr<Chunk> NewDictionaryChunk();

}  // namespace colonnade::tablet
