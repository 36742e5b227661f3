#pragma once

#include <cstdint>
#include <string_view>

namespace colonnade {

// CRC-32C (Castagnoli). To checksum pieces as one, pass the result so far as `previous`.
uint32_t Crc32c(std::string_view bytes, uint32_t previous = 0);

// The same without CPU support.
uint32_t Crc32cPlain(std::string_view bytes, uint32_t previous = 0);

}  // namespace colonnade
