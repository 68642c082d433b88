// Chooses how a maths function is computed in each tier, and composes those that no library has.
#include "ir/maths.hpp"

#include <vector>

#include "ir/maths/exponential.hpp"
#include "ir/maths/gamma.hpp"
#include "ir/maths/logarithm.hpp"
#include "ir/maths/powers.hpp"
#include "ir/maths/trigonometric.hpp"

namespace weft::ir::maths {
namespace {

/// An operation marked `Lowering::maths`. One with no expansion is left to the library.
Value elementary(Op op, std::span<const Value> operands, const Method& method) {
  const Value x = operands.front();
  const Value y = operands.back();
  // fmod is exact whichever way it is computed.
  const bool needs_library = method.accuracy == Accuracy::precise && op != Op::fmod;
  if (method.features.maths_library || needs_library) return x.builder().apply(op, operands);
  switch (op) {
    case Op::exp: return exp(x, method);
    case Op::exp2: return exp2(x, method);
    case Op::expm1: return expm1(x, method);
    case Op::log: return log(x, method);
    case Op::log2: return log2(x, method);
    case Op::log10: return log10(x, method);
    case Op::log1p: return log1p(x, method);
    case Op::sin: return sin(x, method);
    case Op::cos: return cos(x, method);
    case Op::tan: return tan(x, method);
    case Op::asin: return asin(x, method);
    case Op::acos: return acos(x, method);
    case Op::atan: return atan(x, method);
    case Op::sinh: return sinh(x, method);
    case Op::cosh: return cosh(x, method);
    case Op::tanh: return tanh(x, method);
    case Op::asinh: return asinh(x, method);
    case Op::acosh: return acosh(x, method);
    case Op::atanh: return atanh(x, method);
    case Op::cbrt: return cbrt(x, method);
    case Op::erf: return erf(x, method);
    case Op::erfc: return erfc(x, method);
    case Op::lgamma: return lgamma(x, method);
    case Op::atan2: return atan2(x, y, method);
    case Op::hypot: return hypot(x, y, method);
    case Op::pow: return pow(x, y, method);
    case Op::fmod: return fmod(x, y, method);
    default: return x.builder().apply(op, operands);
  }
}

/// `result` is the dtype that was asked for, which may be narrower than that of `method`.
Value any_function(Op op, std::span<const Value> operands, DType result, const Method& method) {
  const Value x = operands.front();
  const Value y = operands.back();
  const auto call = [&](Op function, Value argument) { return elementary(function, {&argument, 1}, method); };
  // exp only ever sees arguments that are not positive, and so cannot overflow.
  const auto decayed = [&](Value distance) { return call(Op::exp, -abs(distance)); };
  switch (op) {
    case Op::rsqrt: return 1 / sqrt(x);
    case Op::sigmoid: {
      const Value small = decayed(x);
      return where(x < 0, small, 1) / (1 + small);
    }
    case Op::softplus: return greater(0, x) + call(Op::log1p, decayed(x));
    // Equal infinities have no difference.
    case Op::logaddexp: return greater(x, y) + call(Op::log1p, decayed(where(equal(x, y), 0, x - y)));
    case Op::gelu: {
      // 1 + erf cancels for negative x. erfc does not, but needs t in more precision to gain by it. Both are 0 at the
      // clamp.
      const Value t = x * (std::numbers::sqrt2 / 2);
      return 0.5 * greater(-64, x) * (result != method.dtype ? call(Op::erfc, -t) : 1 + call(Op::erf, t));
    }
    default: return elementary(op, operands, method);
  }
}

}  // namespace

Value apply(Op op, std::span<const Value> operands, Accuracy accuracy, const Features& features) {
  const Method method(operands[0].dtype(), accuracy, features);
  if (op == Op::pow) {
    if (const std::optional<Value> power = constant_power(operands[0], operands[1], method)) return *power;
  }
  if (accuracy != Accuracy::precise || method.dtype == f64 || op == Op::fmod) {
    return any_function(op, operands, method.dtype, method);
  }
  // Even fast f64 has eight bits to spare for a precise f32.
  std::vector<Value> wide;
  for (const Value operand : operands) wide.push_back(convert(operand, f64));
  return convert(any_function(op, wide, f32, method.with(f64, Accuracy::fast)), f32);
}

}  // namespace weft::ir::maths
