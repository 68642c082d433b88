// Expansions that rest on the logarithm.
#pragma once

#include "ir/maths/method.hpp"

namespace weft::ir::maths {

Value log(Value x, const Method& method);
Value log2(Value x, const Method& method);
Value log10(Value x, const Method& method);
Value log1p(Value x, const Method& method);
Value asinh(Value x, const Method& method);
Value acosh(Value x, const Method& method);
Value atanh(Value x, const Method& method);

/// x = 2^exponent significand, with the significand within a factor sqrt 2 of 1.
struct Factors {
  Value exponent, significand;
  /// Whether x is 0 or infinity. The factors are then finite, and the exponent has the sign of the logarithm.
  Value is_extreme;
};

/// `x` is not negative.
Factors factorise(Value x, const Method& method);

/// log(1 + f), where 1 + f is such a significand.
Value log_near_one(Value f, const Method& method);
/// The logarithm of an f64 that is not extreme, to 63 bits. Needs a fused multiply-add.
Sum long_log_of(const Factors& factors, const Method& method);

}  // namespace weft::ir::maths
