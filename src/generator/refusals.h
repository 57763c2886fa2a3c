// The errors with which the generator declines to make an id.
#pragma once

#include "core/clock_rule.h"

namespace snowflake {

// For a step whose wait would pass snowflake.max_wait, after the call has slept this long.
[[noreturn]] void report_long_wait(const Layout& layout, const Step& step, UnixUs now,
                                   Micros slept);

[[noreturn]] void report_before_epoch(const Layout& layout, UnixMs now);
[[noreturn]] void report_ran_out(const Layout& layout);

}  // namespace snowflake
