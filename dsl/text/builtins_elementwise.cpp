// The functions that work element by element.
#include <cmath>
#include <numbers>

#include <weft/functions.hpp>

#include "dsl/elementwise.hpp"
#include "dsl/text/builtins.hpp"
#include "dsl/text/numbers.hpp"

namespace weft::text {
namespace {

using Unary = Expr (*)(const Expr&);
using Binary = Expr (*)(const Expr&, const Expr&);

template <Unary function>
constexpr Definition unary(std::string_view names, std::string_view help) {
  return {names, "x", help, WEFT_BODY(function(c.expr(0)))};
}

template <Binary function>
constexpr Definition binary(std::string_view names, std::string_view help) {
  return {names, "x1, x2", help, WEFT_BODY(function(c.expr(0), c.expr(1)))};
}

/// The first of `names` is that of a row of the op table.
constexpr Definition op(std::string_view names, std::string_view help) {
  for (const ir::OpInfo& row : ir::op_table) {
    if (row.name == names.substr(0, names.find(' '))) return {names, row.arity == 1 ? "x" : "x1, x2", help, apply_op};
  }
  fail("no such op");
}

/// The functions that scripts most often take of one number, which then needs no kernel.
std::optional<double> on_host(ir::Op function, double x) {
  switch (function) {
    case ir::Op::sqrt: return std::sqrt(x);
    case ir::Op::exp: return std::exp(x);
    case ir::Op::log: return std::log(x);
    case ir::Op::log2: return std::log2(x);
    case ir::Op::log10: return std::log10(x);
    case ir::Op::sin: return std::sin(x);
    case ir::Op::cos: return std::cos(x);
    default: return {};
  }
}

Result rounded(Call& c) {
  const Expr x = c.expr(0);
  const std::int64_t decimals = c.integer(1);
  if (decimals == 0 || (decimals > 0 && !ir::is_inexact(x.dtype()))) return round(x);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  if (decimals > 0) return round(x * scale) / scale;
  return cast_if(round(x / scale) * scale, ir::is_inexact(x.dtype()) ? std::nullopt : std::optional(x.dtype()));
}

Result finite(Call& c) {
  const Expr x = c.expr(0);
  if (ir::is_complex(x.dtype())) fail("nan_to_num: does not take complex numbers");
  if (!ir::is_real(x.dtype())) return x;
  const double largest = ir::decode_real(x.dtype(), ir::highest(x.dtype()) - 1);
  const Expr bounded = where(x > 0, c.maybe_expr(2).value_or(largest), c.maybe_expr(3).value_or(-largest));
  return where(isnan(x), c.expr(1), where(isinf(x), astype(bounded, x.dtype()), x));
}

Result polynomial(Call& c) {
  const Expr x = c.expr(1);
  Expr value = full_like(x, 0);
  for (const Expr& coefficient : c.exprs(0)) value = value * x + coefficient;
  return value;
}

Expr maximum_of_numbers(const Expr& a, const Expr& b) { return where(isnan(a), b, where(isnan(b), a, maximum(a, b))); }
Expr minimum_of_numbers(const Expr& a, const Expr& b) { return where(isnan(a), b, where(isnan(b), a, minimum(a, b))); }

constexpr auto definitions = std::to_array<Definition>({
    op("add", "x1 + x2"),
    op("subtract", "x1 - x2"),
    op("multiply", "x1 * x2"),
    op("divide true_divide", "x1 / x2"),
    op("negative", "-x"),
    unary<positive>("positive", "+x"),
    binary<floor_divide>("floor_divide", "x1 // x2"),
    binary<remainder>("remainder mod", "x1 % x2, with the sign of x2."),
    binary<fmod>("fmod", "The remainder with the sign of x1."),
    {"pow power", "x1, x2", "x1 ** x2", WEFT_BODY(pow(c.expr(0), c.expr(1)))},
    {"powi", "x, n", "x to an integer power, by repeated squaring.", WEFT_BODY(powi(c.expr(0), c.integer(1)))},
    {"abs absolute fabs", "x", "The magnitude.",
     WEFT_BODY(c[0].is_number() ? Result(magnitude(c[0])) : abs(c.expr(0)))},
    unary<sign>("sign", "-1, 0 or 1."),
    unary<square>("square", "x * x"),
    unary<reciprocal>("reciprocal", "1 / x"),
    op("maximum", "The greater of each pair, or NaN if either is."),
    op("minimum", "The lesser of each pair, or NaN if either is."),
    binary<maximum_of_numbers>("fmax", "The greater of each pair, leaving NaN out."),
    binary<minimum_of_numbers>("fmin", "The lesser of each pair, leaving NaN out."),
    {"clip .clip", "x, min|a_min=None, max|a_max=None", "x, kept between the bounds.",
     WEFT_BODY(clip(c.expr(0), c.maybe_expr(1), c.maybe_expr(2)))},
    unary<floor>("floor", "The nearest whole number that is no greater."),
    unary<ceil>("ceil", "The nearest whole number that is no less."),
    unary<trunc>("trunc fix", "The nearest whole number towards 0."),
    {"round around rint .round", "x, decimals=0", "The nearest multiple of 10**-decimals; halves go to the even one.",
     rounded},

    op("sqrt", "The square root."),
    op("rsqrt", "1 / sqrt(x)"),
    op("cbrt", "The cube root."),
    op("exp", "e ** x"),
    op("exp2", "2 ** x"),
    op("expm1", "exp(x) - 1, accurate near 0."),
    op("log", "The natural logarithm."),
    op("log2", "The logarithm to base 2."),
    op("log10", "The logarithm to base 10."),
    op("log1p", "log(1 + x), accurate near 0."),
    op("logaddexp", "log(exp(x1) + exp(x2)), without overflow."),
    op("sin", "The sine of radians."),
    op("cos", "The cosine of radians."),
    op("tan", "The tangent of radians."),
    op("asin arcsin", "The inverse of sin."),
    op("acos arccos", "The inverse of cos."),
    op("atan arctan", "The inverse of tan."),
    op("atan2 arctan2", "The angle of the point whose y is x1 and whose x is x2."),
    op("hypot", "sqrt(x1**2 + x2**2), without overflow."),
    op("sinh", "The hyperbolic sine."),
    op("cosh", "The hyperbolic cosine."),
    op("tanh", "The hyperbolic tangent."),
    op("asinh arcsinh", "The inverse of sinh."),
    op("acosh arccosh", "The inverse of cosh."),
    op("atanh arctanh", "The inverse of tanh."),
    op("erf", "The error function."),
    op("erfc", "1 - erf(x), accurate for large x."),
    op("lgamma gammaln", "The logarithm of the magnitude of the gamma function."),
    {"radians deg2rad", "x", "Degrees as radians.", WEFT_BODY(c.expr(0) * (std::numbers::pi / 180))},
    {"degrees rad2deg", "x", "Radians as degrees.", WEFT_BODY(c.expr(0) * (180 / std::numbers::pi))},
    {"polyval", "p, x", "The polynomial with coefficients p, highest power first.", polynomial},

    unary<relu>("relu", "maximum(x, 0)"),
    {"prelu", "x, slope", "x where it is positive, and slope * x elsewhere.", WEFT_BODY(prelu(c.expr(0), c.expr(1)))},
    op("sigmoid expit", "1 / (1 + exp(-x))"),
    op("softplus", "log(1 + exp(x))"),
    op("gelu", "x * (1 + erf(x / sqrt(2))) / 2"),
    {"swish", "x, beta=None", "x * sigmoid(beta * x), where beta is 1 by default.",
     WEFT_BODY(c.has(1) ? swish(c.expr(0), c.expr(1)) : swish(c.expr(0)))},

    unary<isnan>("isnan", "Whether x is NaN."),
    unary<isinf>("isinf", "Whether x is infinite."),
    unary<isfinite>("isfinite", "Whether x is neither infinite nor NaN."),
    unary<signbit>("signbit", "Whether the sign bit is set."),
    binary<copysign>("copysign", "The magnitude of x1 with the sign of x2."),
    binary<nextafter>("nextafter", "The next number from x1 towards x2."),
    {"nan_to_num", "x, *, nan=0.0, posinf=None, neginf=None", "x with finite numbers for NaN and the infinities.",
     finite},
    binary<make_complex>("make_complex", "x1 + 1j * x2, exactly."),
    unary<conj>("conj conjugate .conj .conjugate", "The complex conjugate."),
    unary<angle>("angle", "The angle of a complex number, in radians."),

    op("equal", "x1 == x2"),
    op("not_equal", "x1 != x2"),
    op("less", "x1 < x2"),
    op("less_equal", "x1 <= x2"),
    binary<greater>("greater", "x1 > x2"),
    binary<greater_equal>("greater_equal", "x1 >= x2"),
    op("bitwise_and", "x1 & x2"),
    op("bitwise_or", "x1 | x2"),
    op("bitwise_xor", "x1 ^ x2"),
    op("bitwise_invert bitwise_not invert", "~x"),
    binary<bitwise_left_shift>("bitwise_left_shift left_shift", "x1 << x2"),
    binary<bitwise_right_shift>("bitwise_right_shift right_shift", "x1 >> x2"),
    binary<logical_and>("logical_and", "Whether neither is zero."),
    binary<logical_or>("logical_or", "Whether either is not zero."),
    binary<logical_xor>("logical_xor", "Whether just one is not zero."),
    unary<logical_not>("logical_not", "Whether x is zero."),
});

}  // namespace

Result apply_op(Call& c) {
  if (c[0].is_number() && !c[0].is<Complex>()) {
    if (const std::optional<double> result = on_host(*c.builtin.op, c.real(0))) return *result;
  }
  if (ir::info(*c.builtin.op).arity == 1) return detail::apply(*c.builtin.op, c.expr(0));
  return detail::apply(*c.builtin.op, c.expr(0), c.expr(1));
}

Definitions elementwise_builtins() { return definitions; }

}  // namespace weft::text
