// Modular sums without a division (Barrett reduction). Each round of the keyed permutation waits
// for the one before, so a division's latency would count ten times.
#pragma once

#include <cstdint>

namespace snowflake {

struct Modulus {
  // 2 <= modulus < 2^62
  constexpr explicit Modulus(uint64_t modulus) : value(modulus), inverse(UINT64_MAX / modulus) {}

  // (residue + any) mod value, where residue < value.
  [[nodiscard]] constexpr uint64_t add(uint64_t residue, uint64_t any) const {
    return settle(residue + any - multiple_near(any));
  }

  // (residue - any) mod value, where residue < value.
  [[nodiscard]] constexpr uint64_t subtract(uint64_t residue, uint64_t any) const {
    return settle(residue + 2 * value - any + multiple_near(any));
  }

  uint64_t value;
  uint64_t inverse;

 private:
  // A multiple of value that is at most `any`, and less than twice value below it.
  [[nodiscard]] constexpr uint64_t multiple_near(uint64_t any) const {
    return static_cast<uint64_t>(static_cast<unsigned __int128>(any) * inverse >> 64) * value;
  }

  // `sum` is below three times value.
  [[nodiscard]] constexpr uint64_t settle(uint64_t sum) const {
    const uint64_t once = sum >= value ? sum - value : sum;
    return sum >= 2 * value ? sum - 2 * value : once;
  }
};

}  // namespace snowflake
