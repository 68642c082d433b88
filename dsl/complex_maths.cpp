// Chooses the formula for a complex function, derives those that follow from another, and gives their derivatives.
#include "dsl/complex_maths.hpp"

#include <numbers>

#include "dsl/complex_functions.hpp"
#include "dsl/derivative.hpp"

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

std::optional<Expr> value_of(Op op, std::span<const Expr> operands) {
  if (op == Op::divide) return complex::divide(operands[0], operands[1]);
  const Parts z = complex::parts_of(operands[0]);
  if (op == Op::pow) return power(z, operands[1]);
  if (op == Op::abs) return hypot(z.x, z.y);
  const std::optional<Parts> result = function_of(op, z);
  return result ? std::optional(joined(*result)) : std::nullopt;
}

/// Of a holomorphic function, by its operand `z` at `position`. The formulas of the values choose by the bits of the
/// parts, and take short cuts along the axes, so their own derivatives would be wrong.
Expr derivative_of(Op op, std::span<const Expr> operands, std::size_t position) {
  using namespace std::numbers;
  const Expr& z = operands[position];
  const auto [a, b] = std::pair(operands.front(), operands.back());
  const Expr i = make_complex(0_c, 1_c);
  // With a root for each branch point, the cuts lie where the function's do.
  const auto over_roots = [](const Expr& u, const Expr& v) { return reciprocal(sqrt(u) * sqrt(v)); };
  switch (op) {
    case Op::divide: return position == 0 ? reciprocal(b) : -(a / b) / b;
    case Op::pow: return position == 0 ? b * pow(a, b - 1_c) : log(where(a == 0_c, 1_c, a)) * pow(a, b);
    case Op::sqrt: return 0.5_c / sqrt(z);
    case Op::exp:
    case Op::expm1: return exp(z);
    case Op::exp2: return exp2(z) * constant(ln2);
    case Op::log: return reciprocal(z);
    case Op::log2: return constant(log2e) / z;
    case Op::log10: return constant(log10e) / z;
    case Op::log1p: return reciprocal(1_c + z);
    case Op::sin: return cos(z);
    case Op::cos: return -sin(z);
    case Op::tan: return 1_c + square(tan(z));
    case Op::asin: return over_roots(1_c - z, 1_c + z);
    case Op::acos: return -over_roots(1_c - z, 1_c + z);
    case Op::atan: return reciprocal(1_c + square(z));
    case Op::sinh: return cosh(z);
    case Op::cosh: return sinh(z);
    case Op::tanh: return 1_c - square(tanh(z));
    case Op::asinh: return over_roots(1_c - i * z, 1_c + i * z);
    case Op::acosh: return over_roots(z - 1_c, z + 1_c);
    case Op::atanh: return reciprocal((1_c - z) * (1_c + z));
    default: fail_no_derivative(ir::info(op).name);
  }
}

Cotangent pull(Op op, const Cotangent& g, std::span<const Expr> operands, std::size_t position) {
  if (op == Op::abs) return g * sign(operands[0]);
  const Cotangent pulled = g * conj(derivative_of(op, operands, position));
  return ir::is_complex(operands[position].dtype()) ? pulled : pulled.mapped([](const Expr& z) { return real(z); });
}

}  // namespace

std::optional<Expr> complex_maths(Op op, std::span<const Expr> operands) {
  const std::optional<Expr> value = value_of(op, operands);
  if (!value) return {};
  const auto rule = std::bind_front(pull, op);
  return operands.size() == 1 ? with_derivative(*value, rule, operands[0])
                              : with_derivative(*value, rule, operands[0], operands[1]);
}

Expr complex_sign(const Expr& z) {
  const Expr strong = astype(z, z.dtype());
  const Expr result = differentiated_as(joined(sign(complex::parts_of(strong))),
                                        [&] { return where(strong == 0_c, 0_c, strong / abs(strong)); });
  return term_of(z).weak ? weakened(result) : result;
}

}  // namespace weft::detail
