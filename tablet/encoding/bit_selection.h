#pragma once

#include <cstddef>
#include <cstdint>

// Some of a block's rows as a bit for each, from the lowest bit of the first word. The bits past
// the last row are clear. Inputs and outputs are padded as a BlockArray is.
namespace colonnade::tablet {

// From a byte for each row, which is 1 or 0, and back.
void PackFlags(const uint8_t* flags, size_t rows, uint64_t* bits);
void UnpackFlags(const uint64_t* bits, size_t rows, uint8_t* flags);

// Writes the positions of the bits that are set, and returns how many they are.
size_t ListBits(const uint64_t* bits, size_t rows, uint32_t* list);

// Copies the values whose bits are set, which are 4 or 8 bytes wide. False, and nothing is done, if
// this CPU is no faster at it than at following a list.
bool CompressValues(const void* values, size_t width, const uint64_t* bits, size_t rows, void* out);

}  // namespace colonnade::tablet
