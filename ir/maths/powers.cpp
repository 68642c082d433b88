// Powers, roots and remainders, none of which overflows or underflows before its result does.
#include "ir/maths/powers.hpp"

#include "ir/maths/exponential.hpp"
#include "ir/maths/logarithm.hpp"

namespace weft::ir::maths {
namespace {

/// Within n - 1 ULP, for n >= 1.
Value repeated_product(Value x, int n) {
  if (n == 1) return x;
  const Value root = repeated_product(x, n / 2);
  return n % 2 == 0 ? root * root : root * root * x;
}

/// The reciprocal comes first, because a power of x may overflow where its reciprocal is still a subnormal.
Value whole_power(Value x, int n) { return repeated_product(n < 0 ? 1 / x : x, std::abs(n)); }

/// Unlike sqrt, pow gives +0 for -0, and infinity for minus infinity.
Value half_power(Value x) { return where(equal(x, -infinity), infinity, abs(sqrt(x))); }

// For finite operands and a > 0. The exponential turns an absolute error into a relative one, so the logarithm needs
// about ten bits more than the result. Fast f64 has them for standard f32, and a standard logarithm has them for the
// fast tier.
Value positive_power(Value a, Value y, const Method& method) {
  if (method.accuracy == Accuracy::fast) {
    return exp2(y * log2(a, method.with(method.dtype, Accuracy::standard)), method);
  }
  const Factors factors = factorise(a, method);
  if (method.dtype == f32) {
    const Method wide = method.with(f64, Accuracy::fast);
    const Value fraction = log_near_one(convert(factors.significand - 1, f64), wide);
    const Value logarithm = multiply_add(fraction, std::numbers::log2e, convert(factors.exponent, f64));
    return narrowed_exp2(convert(y, f64) * logarithm, wide);
  }
  const auto [head, tail] = long_log_of(factors, method);
  const Value product = y * head;
  return long_exp({product, multiply_add(y, tail, multiply_add(y, head, -product))}, method);
}

/// pow(x, y) for any operands, given `usual`, which is |x|^y if both are finite and x is not 0.
Value with_special_values(Value x, Value y, Value usual, const Method& method) {
  const auto is_whole = [&](Value each) { return equal(round_to_integer(Op::round, each, method.features), each); };
  const Value a = abs(x);
  const Value limit = where(is_nan(x) | is_nan(y), x + y, where((a > 1) ^ (y > 0), 0, Operand(infinity).like(x)));
  const Value is_ordinary = (a > 0) & (a < infinity) & (abs(y) < infinity);
  const Value magnitude = where(equal(a, 1) | equal(y, 0), 1, where(is_ordinary, usual, limit));
  const Value is_odd = is_whole(y) & ~is_whole(0.5 * y);
  const Value is_undefined = (x < 0) & (x > -infinity) & ~is_whole(y);
  return where(is_undefined, not_a_number, where(is_odd, with_sign_of(x, magnitude), magnitude));
}

}  // namespace

std::optional<Value> constant_power(Value x, Value y, const Method& method) {
  const Instruction exponent = y.builder().instruction(y);
  if (exponent.code != Code::constant) return {};
  const double n = decode_real(method.dtype, exponent.immediate);
  if (n == 0) return x.builder().constant(x.type(), encode_real(method.dtype, 1));
  if (n == 0.5) return half_power(x);
  if (n != -0.5 && (std::abs(n) > 8 || n != std::trunc(n))) return {};

  const auto power = [n](Value base) {
    return n == -0.5 ? 1 / half_power(base) : whole_power(base, static_cast<int>(n));
  };
  const double roundings = n == -0.5 ? 2 : n < 0 ? -2 * n - 1 : n - 1;
  if (method.accuracy == Accuracy::fast || roundings <= (method.accuracy == Accuracy::precise ? 1 : 4)) return power(x);
  if (method.dtype == f32) return convert(power(convert(x, f64)), f32);
  return {};
}

Value pow(Value x, Value y, const Method& method) {
  if (method.dtype == f64 && method.accuracy != Accuracy::fast && !method.features.fused_multiply_add) {
    return x.builder().apply(Op::pow, {x, y});
  }
  const Value usual = positive_power(abs(x), y, method);
  const Value is_usual = (x > 0) & (x + abs(y) < infinity);
  return patch(usual, ~is_usual, std::array{x, y, usual}, [&](std::span<const Value> pinned) {
    return with_special_values(pinned[0], pinned[1], pinned[2], method);
  });
}

// With |x| = 2^(3 q) w, Newton's method refines a guess y at 1 / cbrt(w). Its last step is on the root itself, and
// leaves little enough error for a cube to come out exactly.
Value cbrt(Value x, const Method& method) {
  const Value a = abs(x);
  const Factors factors = factorise(a, method);
  const double shifter = method.shifter() + method.bias;
  const Value shifted = multiply_add(factors.exponent, 1.0 / 3, shifter);
  const Value left_over = multiply_add(shifted - shifter, -3, factors.exponent);
  // base^k is a parabola through k = -1, 0 and 1.
  const auto to_left_over = [&](double base) {
    return horner(left_over, {1, (base - 1 / base) / 2, (base + 1 / base) / 2 - 1});
  };
  const Value w = factors.significand * to_left_over(2);
  Value y = horner(factors.significand - 1, method.coefficients.cbrt) * to_left_over(1 / std::cbrt(2.0));
  if (method.dtype == f64 && method.accuracy != Accuracy::fast) {
    y = multiply_add(multiply_add(-w * y, y * y, 1), y * (1.0 / 3), y);
  }
  const Value guess = w * (y * y);
  const Value root = multiply_add(multiply_add(guess * guess, -guess, w), y * y * (1.0 / 3), guess);
  return where(a + a > a, with_sign_of(x, root * power_of_two(raw(shifted), method)), x);
}

// Both sides are scaled by the power of two that brings the longer near 1.
Value hypot(Value x, Value y, const Method& method) {
  const DType dtype = method.dtype;
  const Value longer = greater(lesser(greater(abs(x), abs(y)), 1 / method.least_normal()), method.least_normal());
  const Value exponent = raw(longer) & encode_real(dtype, infinity);
  const Value scale = bitcast(2 * encode_real(dtype, 1) - exponent, dtype);
  const Value a = x * scale;
  const Value b = y * scale;
  const Value length = sqrt(multiply_add(a, a, b * b)) * bitcast(exponent, dtype);
  return where(equal(abs(x), infinity) | equal(abs(y), infinity), infinity, length);
}

// For the whole number q nearest to a / b, a - q b is representable, and at most one b short. Without a fused
// multiply-add it takes two exact products, and so a shorter q.
Value fmod(Value x, Value y, const Method& method) {
  const bool is_fused = method.features.fused_multiply_add;
  if (method.dtype == f32 && !is_fused) {
    return convert(fmod(convert(x, f64), convert(y, f64), method.with(f64, method.accuracy)), f32);
  }
  const Value a = abs(x);
  const Value b = abs(y);
  const Value ratio = a / b;
  const Value minus_q = method.unit_spaced() - (ratio + method.unit_spaced());
  const Value high = is_fused ? b : upper_half(b, method);
  Value rest = multiply_add(minus_q, high, a);
  if (!is_fused) rest = multiply_add(minus_q, b - high, rest);
  const Value result = with_sign_of(x, where(a < b, a, where(rest < 0, rest + b, rest)));
  const Value is_hard = is_fused ? ratio > method.unit_spaced() / 2 : (ratio > 0x1p25) | (a > 0x1p1022);
  return or_from_library(result, is_hard, Op::fmod, {x, y});
}

}  // namespace weft::ir::maths
