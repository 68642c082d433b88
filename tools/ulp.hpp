// The error of a result in units in the last place, as the tests and weft_ulp_sweep both measure it.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>

/// How far `result` lies from `exact`, which has more precision, in steps between the values of `Real` near `exact`.
/// Infinite if only one is NaN, or their signs differ. An infinity counts as the step after the largest finite value.
template <std::floating_point Real, std::floating_point Wide>
double ulp_error(Real result, Wide exact) {
  using Limits = std::numeric_limits<Real>;
  static_assert(std::numeric_limits<Wide>::digits >= Limits::digits + 11);
  if (std::isnan(result) && std::isnan(exact)) return 0;
  if (std::isnan(result) || std::isnan(exact) || std::signbit(result) != std::signbit(exact)) return Limits::infinity();

  static const Wide overflow = std::ldexp(Wide{1}, Limits::max_exponent);
  const Wide actual = std::min<Wide>(std::abs(result), overflow);
  const Wide expected = std::min(std::abs(exact), overflow);
  if (actual == expected) return 0;
  const int exponent = std::clamp(std::ilogb(expected) + 1, Limits::min_exponent, Limits::max_exponent);
  return static_cast<double>(std::ldexp(std::abs(actual - expected), Limits::digits - exponent));
}
