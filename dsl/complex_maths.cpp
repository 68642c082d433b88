// Chooses the formula for a complex function, and derives those that follow from another.
#include "dsl/complex_maths.hpp"

#include "dsl/complex_functions.hpp"

namespace weft::detail {
namespace {

using namespace literals;
using complex::Parts;
using ir::Op;

/// -i f(i z), for an odd f that commutes with conjugation. That pairs each circular function with its hyperbolic one.
Parts turned(Parts (*function)(const Parts&), const Parts& z) {
  const auto [x, y] = function({z.y, z.x});
  return {y, x};
}

std::optional<Parts> function_of(Op op, const Parts& z) {
  switch (op) {
    case Op::sqrt: return sqrt(z);
    case Op::exp: return exp(z);
    case Op::exp2: return exp2(z);
    case Op::expm1: return expm1(z);
    case Op::log: return log(z);
    case Op::log2: return log2(z);
    case Op::log10: return log10(z);
    case Op::log1p: return log1p(z);
    case Op::sin: return turned(complex::sinh, z);
    case Op::cos: return complex::cosh({-z.y, z.x});
    case Op::tan: return turned(complex::tanh, z);
    case Op::asin: return asin(z);
    case Op::acos: return acos(z);
    case Op::atan: return turned(complex::atanh, z);
    case Op::sinh: return sinh(z);
    case Op::cosh: return cosh(z);
    case Op::tanh: return tanh(z);
    case Op::asinh: return turned(complex::asin, z);
    case Op::acosh: return acosh(z);
    case Op::atanh: return atanh(z);
    default: return {};
  }
}

Expr power(const Parts& base, const Expr& exponent) {
  return where(exponent == 0_c, 1_c, exp(exponent * joined(log(base))));
}

}  // namespace

std::optional<Expr> complex_maths(Op op, std::span<const Expr> operands) {
  if (op == Op::divide) return complex::divide(operands[0], operands[1]);
  const Parts z = complex::parts_of(operands[0]);
  if (op == Op::pow) return power(z, operands[1]);
  if (op == Op::abs) return hypot(z.x, z.y);
  const std::optional<Parts> result = function_of(op, z);
  return result ? std::optional(joined(*result)) : std::nullopt;
}

Expr complex_sign(const Expr& z) {
  const Expr result = joined(sign(complex::parts_of(astype(z, z.dtype()))));
  return term_of(z).weak ? weakened(result) : result;
}

}  // namespace weft::detail
