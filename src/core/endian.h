// Byte order.
#pragma once

#include <bit>
#include <cstdint>

namespace snowflake {

// Converts to or from big-endian.
constexpr uint64_t big_endian(uint64_t word) {
  return std::endian::native == std::endian::big ? word : __builtin_bswap64(word);
}

}  // namespace snowflake
