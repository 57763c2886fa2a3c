// The snowflake.* settings.
#pragma once

#include "core/layout.h"
#include "server/postgres.h"

namespace snowflake {

struct Settings {
  static constexpr int kUnset = -1;

  int machine_id = kUnset;
  int max_lead_ms = 0;
  int max_wait_ms = 5000;

  [[nodiscard]] Millis max_lead() const {
    return max_lead_ms < 0 ? Millis::max() : Millis{max_lead_ms};
  }
  [[nodiscard]] Millis max_wait() const { return Millis{max_wait_ms}; }
};

inline Settings settings;

void define_settings();

// Gives a reload that is under way a moment to bring a machine id, and raises an error otherwise.
[[gnu::cold]] void await_machine_id();

inline int32_t configured_machine_id() {
  if (settings.machine_id == Settings::kUnset) await_machine_id();
  return settings.machine_id;
}

}  // namespace snowflake
