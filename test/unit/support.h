// What the unit tests share.
#pragma once

#include <cstdint>
#include <random>

#include "core/layout.h"

namespace snowflake {

inline constexpr Layout kDefault = kPresets[0].layout;

// Always the same sequence, so that a failure repeats.
class Dice {
 public:
  uint64_t operator()() { return engine_(); }

  int64_t between(int64_t least, int64_t most) {
    return std::uniform_int_distribution<int64_t>{least, most}(engine_);
  }

  // Any magnitude is as likely as any other.
  int64_t natural() { return static_cast<int64_t>(engine_() >> between(1, 63)); }

  Layout layout() {
    const auto machine = static_cast<uint8_t>(between(0, kMaxSmallFieldBits));
    const auto counter = static_cast<uint8_t>(between(0, kMaxSmallFieldBits));
    return {unix_ms(between(count_of(kMinEpoch), count_of(kMaxEpoch))),
            static_cast<uint16_t>(between(1, kMaxTick.count())),
            static_cast<uint8_t>(between(1, kMaxIdBits - machine - counter)),
            machine,
            counter,
            static_cast<uint8_t>(machine > 0 && counter > 0 ? between(0, 1) : 0)};
  }

 private:
  std::mt19937_64 engine_{20230101};
};

}  // namespace snowflake
