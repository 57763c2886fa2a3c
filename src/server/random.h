// Bits from the server's cryptographic source.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace snowflake {

// Raises an error if the source fails.
void fill_random(void* bytes, size_t size);

// Asking the source costs about a microsecond however little is asked for, so a backend asks for
// much at once. The postmaster must never call this: its children would inherit the same bits.
inline uint64_t random_word() {
  static std::array<uint64_t, 2048> words;
  static size_t left = 0;
  if (left == 0) [[unlikely]] {
    fill_random(words.data(), sizeof words);
    left = words.size();
  }
  return words[--left];
}

}  // namespace snowflake
