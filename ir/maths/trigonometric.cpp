// Angles are reduced to an eighth of a turn. Value numbering lets sin, cos and tan of one argument share that work.
#include "ir/maths/trigonometric.hpp"

namespace weft::ir::maths {
namespace {

/// |x| = n pi / 2 + r.
struct Angle {
  Value r, square;
  Value quadrant;  ///< n, in the low bits
  Value is_odd;
  /// Whether |x| is too large for the digits of pi that were used.
  Value is_huge;
};

Value subtract_multiple(Value x, Value n, std::span<const double> parts) {
  for (const double part : parts) x = multiply_add(n, -part, x);
  return x;
}

// Without a fused multiply-add the products must be exact by themselves, which takes short parts, and f64.
Angle reduce(Value x, const Method& method) {
  const bool is_fused = method.features.fused_multiply_add;
  const Value a = abs(x);
  const Value shifted = multiply_add(a, 2 / pi, method.shifter());
  const Value n = shifted - method.shifter();
  const Value r = is_fused
                      ? subtract_multiple(a, n, method.coefficients.quarter_turn)
                      : convert(subtract_multiple(convert(a, f64), convert(n, f64), short_quarter_turn), x.dtype());
  const double limit = is_fused ? method.choose(0x1p18, 0x1p40) : method.choose(0x1p17, 0x1p20);
  return {r, r * r, raw(shifted), not_equal(raw(shifted) & 1, 0), a > limit};
}

Value sine(const Angle& angle, const Method& method) {
  return odd_series(angle.r, angle.square, method.coefficients.sin);
}

Value cosine(const Angle& angle, const Method& method) {
  return multiply_add(horner(angle.square, method.coefficients.cos), angle.square, 1);
}

/// A sign bit that is set in the last two quadrants.
Value half_turn_sign(Value quadrant, const Method& method) { return (quadrant & 2) << (width_of(method.dtype) - 2); }

/// asin |x|, or from 1/2 on, where that turns steep, asin(sqrt((1 - |x|) / 2)), which is half of acos |x|.
struct Arc {
  Value angle, is_steep;
};

Arc arc_of(Value x, const Method& method) {
  const Value a = abs(x);
  const Value is_steep = a > 0.5;
  const Value z = where(is_steep, multiply_add(a, -0.5, 0.5), a * a);
  return {odd_series(where(is_steep, sqrt(z), a), z, method.coefficients.asin), is_steep};
}

/// The angle of a point in the first quadrant.
Value first_quadrant_angle(Value y, Operand x, const Method& method) {
  const Value is_steep = y > x;
  const Value t = where(is_steep, x, y) / where(is_steep, y, x);
  const Value angle = odd_series(t, t * t, method.coefficients.atan);
  return where(equal(y, x), pi / 4, where(is_steep, pi / 2 - angle, angle));
}

}  // namespace

Value sin(Value x, const Method& method) {
  const Angle angle = reduce(x, method);
  const Value magnitude = where(angle.is_odd, cosine(angle, method), sine(angle, method));
  const Value result = flip_sign(magnitude, half_turn_sign(angle.quadrant, method) ^ sign_bit(x));
  return or_from_library(result, angle.is_huge, Op::sin, {x});
}

Value cos(Value x, const Method& method) {
  const Angle angle = reduce(x, method);
  const Value magnitude = where(angle.is_odd, sine(angle, method), cosine(angle, method));
  return or_from_library(flip_sign(magnitude, half_turn_sign(angle.quadrant + 1, method)), angle.is_huge, Op::cos, {x});
}

// r / tan(r) takes a short polynomial, and one division then gives either tan(r) or -1 / tan(r).
Value tan(Value x, const Method& method) {
  const Angle angle = reduce(x, method);
  const Value b = multiply_add(horner(angle.square, method.coefficients.cot), angle.square, 1);
  const Value ratio = where(angle.is_odd, -b, angle.r) / where(angle.is_odd, angle.r, b);
  return or_from_library(flip_sign(ratio, sign_bit(x)), angle.is_huge, Op::tan, {x});
}

Value asin(Value x, const Method& method) {
  const auto [angle, is_steep] = arc_of(x, method);
  return with_sign_of(x, where(is_steep, multiply_add(angle, -2, pi / 2), angle));
}

Value acos(Value x, const Method& method) {
  const auto [angle, is_steep] = arc_of(x, method);
  const Value signed_angle = with_sign_of(x, angle);
  return where(is_steep, multiply_add(signed_angle, 2, where(x < 0, Operand(pi).like(x), 0)), pi / 2 - signed_angle);
}

Value atan(Value x, const Method& method) { return with_sign_of(x, first_quadrant_angle(abs(x), 1, method)); }

Value atan2(Value y, Value x, const Method& method) {
  const Value angle = where(equal(abs(y) + abs(x), 0), 0, first_quadrant_angle(abs(y), abs(x), method));
  return with_sign_of(y, where(bits_of(x) < 0, pi - angle, angle));
}

}  // namespace weft::ir::maths
