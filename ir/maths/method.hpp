// What the inline expansions share: the format and polynomials in use, and the steps that several of them take.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include <weft/accuracy.hpp>

#include "ir/builder.hpp"
#include "ir/expand.hpp"
#include "ir/features.hpp"
#include "ir/maths/coefficients.hpp"

namespace weft::ir::maths {

using std::numbers::ln2, std::numbers::pi;
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// All that an expansion depends on besides its operands. The fast tier differs mostly in having shorter polynomials.
struct Method {
  Method(DType real, Accuracy tier, const Features& device);

  Method with(DType real, Accuracy tier) const { return {real, tier, features}; }
  double choose(double for_f32, double for_f64) const { return dtype == f32 ? for_f32 : for_f64; }

  double least_normal() const { return std::ldexp(1, 1 - bias); }
  /// The least number whose last bit is worth 1.
  double unit_spaced() const { return std::ldexp(1, fraction_bits); }
  /// Adding this rounds a small number to an integer, which lands in the low bits of the sum.
  double shifter() const { return 1.5 * unit_spaced(); }

  DType dtype;
  Accuracy accuracy;
  Features features;
  int fraction_bits;
  int bias;
  const Coefficients& coefficients;
};

Value horner(Value x, Polynomial polynomial);
/// r + r^3 P(r^2), given r^2.
inline Value odd_series(Value r, Value square, Polynomial polynomial) {
  return multiply_add(r * square, horner(square, polynomial), r);
}

/// Unsigned, because few processors have a signed right shift of 64-bit lanes.
inline Value raw(Value x) { return bitcast(x, same_size_unsigned(x.dtype())); }
inline Value sign_bit(Value x) { return raw(x) ^ raw(abs(x)); }
inline Value flip_sign(Value x, Value sign) { return bitcast(raw(x) ^ sign, x.dtype()); }
/// `x` without the lower half of its significand, so that the product of two such numbers is exact.
Value upper_half(Value x, const Method& method);
inline Value sqrt(Value x) { return x.builder().apply(Op::sqrt, {x}); }

/// The power of two whose biased exponent is in the low bits of `bits`, or 0 if those are 0.
inline Value power_of_two(Value bits, const Method& method) {
  return bitcast(bits << method.fraction_bits, method.dtype);
}

/// A number that is carried as an unevaluated sum.
struct Sum {
  Value head, tail;
};

/// a + b without error, where |a| >= |b| or a is 0.
inline Sum exact_sum(Operand a, Value b) {
  const Value head = a + b;
  return {head, (a - head) + b};
}

/// `usual`, except in the lanes where `is_rare` holds, which get `op` from the device's f64 library.
Value or_from_library(Value usual, Value is_rare, Op op, std::initializer_list<Value> operands);

}  // namespace weft::ir::maths
