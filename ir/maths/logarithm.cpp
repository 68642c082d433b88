// Each function takes a power of two out of its argument, and applies a series for atanh to the rest.
#include "ir/maths/logarithm.hpp"

namespace weft::ir::maths {
namespace {

/// The factors of a normal number, with the exponent in the low bits of a real.
struct Fields {
  Value shifted_exponent, significand;
};

// The offset carries into the exponent just when the significand reaches sqrt 2.
Fields fields_of(Value x, const Method& method) {
  const DType dtype = method.dtype;
  const Bits least = encode_real(dtype, std::numbers::sqrt2 / 2);
  const Value bits = raw(x) + (encode_real(dtype, 1) - least);
  return {bitcast((bits >> method.fraction_bits) | encode_real(dtype, method.unit_spaced()), dtype),
          bitcast((bits & ((Bits{1} << method.fraction_bits) - 1)) + least, dtype)};
}

/// exponent * step + rest, or else the special value that a logarithm has at `x`.
Value assemble(Value x, const Factors& factors, double step, Value rest) {
  const Value weight = where(factors.is_extreme, Operand(infinity).like(x), step);
  return where(x >= 0, multiply_add(factors.exponent, weight, rest), not_a_number);
}

/// log(1 + x) + doublings ln 2, with the wrong sign for -0.
Value shifted_log(Value x, Value doublings, const Method& method) {
  const Value u = 1 + x;
  const auto [shifted, significand] = fields_of(u, method);
  const double shifter = method.unit_spaced() + method.bias;
  // What rounding took from u is scaled as u was, and put back. The clamps act only where it is too small to matter.
  const Value scale = greater(power_of_two(2 * method.bias - raw(shifted), method), 0);
  const Value f = multiply_add(lesser(x - (u - 1), 1), scale, significand - 1);
  const Value exponent = shifted - (doublings ? shifter - doublings : Operand(shifter));
  return assemble(u, {exponent, significand, equal(u + u, u)}, ln2, log_near_one(f, method));
}

/// log(1 + usual), or log(2 a) where `a` is so large that asinh and acosh are both that, and its square might overflow.
Value inverse_hyperbolic(Value a, Value usual, const Method& method) {
  const Value is_large = a > 4 * method.unit_spaced();
  return shifted_log(where(is_large, a, usual), where(is_large, Operand(1).like(a), 0), method);
}

}  // namespace

Factors factorise(Value x, const Method& method) {
  const Value is_subnormal = x < method.least_normal();
  const Value magnified = multiply_add(x, method.unit_spaced(), 0);  // adding 0 clears the sign of -0
  const auto [shifted, significand] = fields_of(where(is_subnormal, magnified, x), method);
  const double shifter = method.unit_spaced() + method.bias;
  const Value exponent = shifted - where(is_subnormal, Operand(shifter + method.fraction_bits).like(x), shifter);
  return {exponent, significand, equal(magnified, x)};
}

// log(1 + f) = -2 atanh(s), and -2 s = f + s f, in which the exact f carries most of the value.
Value log_near_one(Value f, const Method& method) {
  const Value s = f / (-2 - f);
  const Value z = s * s;
  return multiply_add(multiply_add(horner(z, method.coefficients.log), z, f), s, f);
}

Value log(Value x, const Method& method) {
  const Factors factors = factorise(x, method);
  return assemble(x, factors, ln2, log_near_one(factors.significand - 1, method));
}

Value log2(Value x, const Method& method) {
  const Factors factors = factorise(x, method);
  return assemble(x, factors, 1, log_near_one(factors.significand - 1, method) * std::numbers::log2e);
}

// Only the last addition rounds by much, which makes the logarithm of a power of ten whole.
Value log10(Value x, const Method& method) {
  const Factors factors = factorise(x, method);
  const auto [high, low] = method.coefficients.log10_2;
  const Value rest =
      multiply_add(log_near_one(factors.significand - 1, method), std::numbers::log10e, factors.exponent * low);
  return assemble(x, factors, high, rest);
}

Value log1p(Value x, const Method& method) { return with_sign_of(x, shifted_log(x, {}, method)); }

// log(m) = u + u^3 / 12 + u^5 P(u^2), for u = 2 (m - 1) / (m + 1). The first two terms keep their rounding errors.
Sum long_log_of(const Factors& factors, const Method& method) {
  const Value exponent = factors.exponent;
  const Value f = factors.significand - 1;
  const Sum divisor = exact_sum(1, 0.5 * f);
  const Value reciprocal = 1 / divisor.head;
  const Value u = f * reciprocal;
  const Value u_error = multiply_add(-u, divisor.tail, multiply_add(-u, divisor.head, f)) * reciprocal;

  const Value z = u * u;
  const Value cube = z * u;
  const Value cube_error = multiply_add(multiply_add(u, u, -z), u, multiply_add(z, u, -cube));
  const Value second = cube * (1.0 / 12);
  const Value second_error = (multiply_add(second, -12, cube) + cube_error) * (1.0 / 12);
  const Value slope = horner(z, {1, 1.0 / 4, 1.0 / 16});
  const Value rest = multiply_add(cube * z, horner(z, long_log), multiply_add(u_error, slope, second_error));

  const auto [high, low] = method.coefficients.ln2;
  const Sum two_terms = exact_sum(exponent * high, u);
  const Sum three_terms = exact_sum(two_terms.head, second);
  return exact_sum(three_terms.head, multiply_add(exponent, low, two_terms.tail + three_terms.tail) + rest);
}

Value asinh(Value x, const Method& method) {
  const Value a = abs(x);
  const Value excess = multiply_add(a, a / (1 + sqrt(multiply_add(a, a, 1))), a);
  return with_sign_of(x, inverse_hyperbolic(a, excess, method));
}

Value acosh(Value x, const Method& method) {
  const Value t = where(x >= 1, x - 1, not_a_number);
  return inverse_hyperbolic(x, t + sqrt(multiply_add(t, t, t + t)), method);
}

Value atanh(Value x, const Method& method) {
  const Value a = abs(x);
  return with_sign_of(x, 0.5 * shifted_log((a + a) / (1 - a), {}, method));
}

}  // namespace weft::ir::maths
