// Composed operations.
#include "ir/expand.hpp"

#include <cmath>

#include "ir/maths.hpp"

namespace weft::ir {
namespace {

/// `chosen` is right unless `b` is NaN. Setting all of its bits makes a NaN too, and costs less than a second select.
Value or_nan(Value chosen, Value b) {
  if (!is_real(b.dtype())) return chosen;
  const DType bits = same_size_integer(b.dtype());
  return bitcast(bitcast(chosen, bits) | -convert(is_nan(b), bits), b.dtype());
}

Value saturate(Value x, DType to) {
  Builder& builder = x.builder();
  const double limit = std::ldexp(1.0, 8 * bytes_of(to) - 1);
  const Value truncated = convert(where(abs(x) < limit, x, 0), to);
  return where(x >= limit, builder.constant({to}, highest(to)),
               where(x <= -limit, builder.constant({to}, lowest(to)), truncated));
}

Value cast(Value x, DType to) {
  if (x.dtype() == to) return x;
  if (to == bool_) return not_equal(x, 0);
  return is_real(x.dtype()) && !is_real(to) ? saturate(x, to) : convert(x, to);
}

}  // namespace

Value maximum(Value a, Value b) { return a.dtype() == bool_ ? a | b : or_nan(greater(b, a), b); }

Value minimum(Value a, Value b) { return a.dtype() == bool_ ? a & b : or_nan(lesser(b, a), b); }

Value expand(Op op, std::span<const Value> operands, DType result, bool has_maths_library) {
  const Value x = operands[0];
  if (info(op).lowering != Lowering::maths || !has_maths_library) {
    switch (op) {
      case Op::copy: return x;
      case Op::astype: return cast(x, result);
      case Op::maximum: return maximum(operands[1], x);
      case Op::minimum: return minimum(operands[1], x);
      case Op::exp: return maths::exp(x);
      case Op::log: return maths::log(x);
      case Op::tanh: return maths::tanh(x);
      case Op::erf: return maths::erf(x);
      default: break;
    }
  }
  return x.builder().apply(op, operands, result);
}

}  // namespace weft::ir
