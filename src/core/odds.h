// How likely random codes are to collide.
#pragma once

#include <cstdint>

namespace snowflake {

struct Odds {
  double any_collision;   // that some two of the codes drawn so far are equal
  double next_collision;  // that the next draw is taken
  double expected_tries;  // draws to find a free code; infinite when there is none
};

Odds collision_odds(int64_t taken, int length);

}  // namespace snowflake
