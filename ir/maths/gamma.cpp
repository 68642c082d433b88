// Polynomials for positive arguments, and behind a branch, Euler's reflection for negative ones.
#include "ir/maths/gamma.hpp"

#include "ir/maths/logarithm.hpp"

namespace weft::ir::maths {
namespace {

// Three ranges share one logarithm and one division. The middle one has the zeros at 1 and 2 as factors.
Value of_positive(Value a, const Method& method) {
  const Coefficients& coefficients = method.coefficients;
  const Factors factors = factorise(a, method);
  const Value is_small = a < 0.5;
  const Value is_large = a > 8;
  // log(a), log(a / 2) or log(a) - 1, with no cancellation after any rounding.
  const Value exponent = where(is_small | is_large, factors.exponent, factors.exponent - 1);
  const auto [high, low] = coefficients.ln2;
  const Value logarithm = multiply_add(exponent, high, where(is_large, Operand(-1).like(a), 0)) +
                          multiply_add(exponent, low, log_near_one(factors.significand - 1, method));

  const Value small = multiply_add(horner(a, coefficients.lgamma_small), a, -logarithm);
  // Below 1, a - 2 would round.
  const Value t = a - 1;
  const Value zeros = where(a <= 1, multiply_add(t, t, -t), t * (a - 2));
  const Value ratio = where(is_large, 1, zeros) / where(is_large, a, horner(logarithm, coefficients.lgamma_middle));
  const double stirling = (std::log(2 * pi) - 1) / 2;
  const Value large =
      multiply_add(a - 0.5, logarithm, multiply_add(horner(ratio * ratio, coefficients.lgamma_large), ratio, stirling));
  return where(factors.is_extreme, infinity, where(is_small, small, where(is_large, large, ratio)));
}

// lgamma(-a) = -log|a sin(pi a) / pi| - lgamma(a). The terms cancel, so `method` is at least ten bits finer than the
// result needs to be, and the library takes over where even those are lost, or the product underflows.
Value of_negative(Value x, const Method& method) {
  const Value a = abs(x);
  const Value whole = round_to_integer(Op::round, a, method.features);
  const Value half_angle = (a - whole) * (pi / 2);
  const Value z = half_angle * half_angle;
  const Value half_sine =
      odd_series(half_angle, z, method.coefficients.sin) * multiply_add(horner(z, method.coefficients.cos), z, 1);
  const Value mirrored = of_positive(a, method);
  const Value result = where(equal(whole, a), infinity, -log(abs(a * (2 / pi) * half_sine), method) - mirrored);
  const Value is_lost = (abs(result) * 256 < 1 + mirrored) | (a < 0x1p-500);
  return or_from_library(result, (x < 0) & is_lost, Op::lgamma, {x});
}

}  // namespace

Value lgamma(Value x, const Method& method) {
  const Value usual = of_positive(abs(x), method);
  // No method is finer than standard f64.
  if (method.dtype == f64 && method.accuracy != Accuracy::fast) return or_from_library(usual, x < 0, Op::lgamma, {x});
  const Method finer = method.with(f64, method.dtype == f32 ? Accuracy::fast : Accuracy::standard);
  return patch(usual, x < 0, {&x, 1}, [&](std::span<const Value> pinned) {
    return convert(of_negative(convert(pinned[0], f64), finer), method.dtype);
  });
}

}  // namespace weft::ir::maths
