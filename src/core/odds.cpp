#include "core/odds.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base62.h"

namespace snowflake {
namespace {

// The logarithm of the chance that `taken` draws are distinct: the sum of ln(1 - i / space).
double log_all_distinct(int64_t taken, double space) {
  // Past this many draws, either i / space is below 0.01 or a collision is certain to double
  // precision, so three terms of the logarithm's series are enough.
  constexpr int64_t kExactDraws = 10'000;
  if (taken > kExactDraws) {
    const auto draws = static_cast<double>(taken);
    const double first = draws * (draws - 1) / 2 / space;
    return -first * (1 + (2 * draws - 1) / (6 * space) + first / (3 * space));
  }
  double sum = 0;
  for (int64_t i = 1; i < taken; ++i) sum += std::log1p(-static_cast<double>(i) / space);
  return sum;
}

}  // namespace

Odds collision_odds(int64_t taken, int length) {
  const double space = std::pow(kBase, length);
  const double share = static_cast<double>(taken) / space;
  return {share > 1 ? 1 : std::abs(std::expm1(log_all_distinct(taken, space))),
          std::min(share, 1.0),
          share >= 1 ? std::numeric_limits<double>::infinity() : 1 / (1 - share)};
}

}  // namespace snowflake
