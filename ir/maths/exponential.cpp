// Each function takes a multiple of ln 2 from its argument, and applies a polynomial to the rest.
// Every clamp has its limit on the left, so that NaN passes through it.
#include "ir/maths/exponential.hpp"

namespace weft::ir::maths {
namespace {

Value clamp(double low, double high, Value x) { return greater(low, lesser(high, x)); }

/// An integer n in two forms.
struct Exponent {
  Value negated;  ///< -n
  Value bits;     ///< n + offset, in the low bits
};

/// The integer nearest to `x * scale`.
Exponent nearest_exponent(Value x, double scale, int offset, const Method& method) {
  const double shifter = method.shifter() + offset;
  const Value shifted = scale == 1 ? x + shifter : multiply_add(x, scale, shifter);
  return {shifter - shifted, raw(shifted)};
}

/// x - n ln 2 `times` over.
Value reduced(Value x, const Exponent& n, const Method& method, int times = 1) {
  for (const double part : method.coefficients.ln2) x = multiply_add(n.negated, times * part, x);
  return x;
}

/// x 2^n, for an offset of twice the bias. Two factors reach every exponent, and only the second product rounds.
Value scaled(Value x, const Exponent& n, const Method& method) {
  const Value half = n.bits >> 1;
  return x * power_of_two(half, method) * power_of_two(n.bits - half, method);
}

/// exp2(x) / 2^n.
Value reduced_exp2(Value x, const Exponent& n, const Method& method) {
  const Value r = x + n.negated;
  return multiply_add(horner(r, method.coefficients.exp2), r, 1);
}

/// `rest` + exp(r) - 1 - r, for |r| up to ln 2 / 2.
Value past_linear(Value r, Value rest, const Method& method) {
  const Value z = r * r;
  const Value series = multiply_add(horner(z, method.coefficients.sinh), r, horner(z, method.coefficients.cosh));
  return multiply_add(series, z, rest);
}

/// exp(x) / 2^n - 1, as a sum whose head has no rounding error.
Sum reduced_expm1(Sum x, const Exponent& n, const Method& method) {
  const Value head = multiply_add(n.negated, method.coefficients.ln2[0], x.head);
  const Value tail = multiply_add(n.negated, method.coefficients.ln2[1], x.tail);
  return {head, past_linear(head + tail, tail, method)};
}

/// For a function that is x near 0, but whose expansion would lose the last bit of a subnormal, or the sign of -0.
Value unless_tiny(Value x, Value result, const Method& method) {
  return where(abs(x) < 0.25 / method.unit_spaced(), x, result);
}

// With |x| = n ln 2 + r, sinh and cosh are both (2^n exp(r) +- 2^-n exp(-r)) / 2, which needs no division. All is
// halved once more until the end, so that 2^n cannot overflow before the result does.
Value hyperbolic(Op op, Value x, const Method& method) {
  const Value a = lesser((method.bias + 2.25) * ln2, abs(x));
  const Exponent n = nearest_exponent(a, 1 / ln2, method.bias - 2, method);
  const Value r = reduced(a, n, method);
  const Value z = r * r;
  const Value rising = power_of_two(n.bits, method);
  // Subtracting exponents gives 1 / (16 rising). It stops falling once it no longer matters.
  const Bits sixteenth = encode_real(method.dtype, 1) + encode_real(method.dtype, 0.0625);
  const Value falling = bitcast(sixteenth - raw(lesser(rising, method.unit_spaced() * 256)), method.dtype);
  const Value even = op == Op::cosh ? rising + falling : rising - falling;
  const Value odd = op == Op::cosh ? rising - falling : rising + falling;
  const Value rest = odd_series(r, z, method.coefficients.sinh) * odd;
  return 2 * (multiply_add(z * horner(z, method.coefficients.cosh), even, rest) + even);
}

/// exp(-2 x) as the fraction power * b / (b + 2 r). `rise` is half of what the denominator exceeds the numerator by,
/// and is accurate however small x is.
struct Decay {
  Value power, r, b, rise;
};

// With 2 x = 2 r - n ln 2, exp(-2 r) is (r coth r - r) / (r coth r + r), and r coth r is even and nearly constant.
// One part of ln 2 is enough: x is not negative, so where n is far from 0, exp(-2 x) is too small to matter.
Decay decay(Value x, const Method& method) {
  const Exponent n = nearest_exponent(x, -2 / ln2, method.bias, method);
  const Value power = power_of_two(n.bits, method);
  const Value r = multiply_add(n.negated, -ln2 / 2, x);
  const Value b = multiply_add(multiply_add(horner(r * r, method.coefficients.coth), r, -1), r, 1);
  return {power, r, b, multiply_add(multiply_add(power, -0.5, 0.5), b, r)};
}

}  // namespace

// exp(x) = (2^n exp(r / 2))^2, with x = 2 n ln 2 + r. Halving brings every exponent within range, so the last product
// overflows, or rounds to a subnormal, as it should. At the lower clamp 2^n is 0, which spares very negative arguments
// the slow path that some CPUs take on underflow.
Value exp(Value x, const Method& method) {
  const double limit = 2 * method.bias * ln2;
  x = clamp(-limit, limit, x);
  const Exponent n = nearest_exponent(x, 0.5 / ln2, method.bias, method);
  const Value r = reduced(x, n, method, 2);
  const Value root = multiply_add(horner(r, method.coefficients.exp), r, 1) * power_of_two(n.bits, method);
  return root * root;
}

Value exp2(Value x, const Method& method) {
  x = clamp(-2 * method.bias, 2 * method.bias, x);
  const Exponent n = nearest_exponent(x, 1, 2 * method.bias, method);
  return scaled(reduced_exp2(x, n, method), n, method);
}

Value narrowed_exp2(Value x, const Method& method) {
  x = clamp(-256, 256, x);
  const Exponent n = nearest_exponent(x, 1, method.bias, method);
  return convert(reduced_exp2(x, n, method) * power_of_two(n.bits, method), f32);
}

Value long_exp(Sum x, const Method& method) {
  const double limit = 2 * method.bias * ln2;
  const Value head = clamp(-limit, limit, x.head);
  const Exponent n = nearest_exponent(head, 1 / ln2, 2 * method.bias, method);
  const Sum rest = reduced_expm1({head, where(equal(head, x.head), x.tail, 0)}, n, method);
  const Sum linear = exact_sum(1, rest.head);
  return scaled(linear.head + (linear.tail + rest.tail), n, method);
}

// expm1(x) = 2 (h expm1(r) + h - 1/2), with x = n ln 2 + r and h = 2^(n - 1), which cannot overflow too early.
Value expm1(Value x, const Method& method) {
  const Value within = clamp(-2 * method.fraction_bits * ln2, (method.bias + 1.25) * ln2, x);
  const Exponent n = nearest_exponent(within, 1 / ln2, method.bias - 1, method);
  const Value r = reduced(within, n, method);
  const Value h = power_of_two(n.bits, method);
  return unless_tiny(x, 2 * multiply_add(h, past_linear(r, r, method), h - 0.5), method);
}

Value sinh(Value x, const Method& method) {
  return unless_tiny(x, with_sign_of(x, hyperbolic(Op::sinh, x, method)), method);
}

Value cosh(Value x, const Method& method) { return hyperbolic(Op::cosh, x, method); }

// tanh(x) = (1 - exp(-2 x)) / (1 + exp(-2 x)), which rounds to 1 at the clamp.
Value tanh(Value x, const Method& method) {
  const auto [power, r, b, rise] = decay(lesser(method.choose(10, 20), abs(x)), method);
  return with_sign_of(x, rise / multiply_add(power, b, rise));
}

// erf(|x|) = 1 - exp(-2 y), where y = -log(erfc |x|) / 2 is smooth enough for one polynomial over the whole range.
Value erf(Value x, const Method& method) {
  const Value a = lesser(method.choose(4, 6), abs(x));
  const auto [power, r, b, rise] = decay(multiply_add(horner(a, method.coefficients.erf), a, 0.5 * a), method);
  return with_sign_of(x, rise / multiply_add(b, 0.5, r));
}

// erfc(a) = exp(-a^2) (1 + p) / (1 + 2 a), where p stays below 0.3. The square is carried in two parts, since exp would
// magnify its rounding error.
Value erfc(Value x, const Method& method) {
  const Value a = lesser(method.choose(11, 28), abs(x));
  const Value t = a / (a + 3);
  const Value p = t * horner(t - 0.5, method.coefficients.erfc);

  const Value high = upper_half(a, method);
  const Exponent n = nearest_exponent(a * a, -1 / ln2, 2 * method.bias, method);
  const auto [head, tail] = reduced_expm1({-high * high, (high - a) * (high + a)}, n, method);
  const Value q = head + tail;
  const Value result = scaled((1 + (multiply_add(p, q, p) + q)) / multiply_add(a, 2, 1), n, method);
  return where(x < 0, 2 - result, result);
}

}  // namespace weft::ir::maths
