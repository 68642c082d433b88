// Composed operations.
#include "ir/expand.hpp"

#include <algorithm>
#include <cmath>

#include "ir/casts.hpp"
#include "ir/integers.hpp"
#include "ir/maths.hpp"

namespace weft::ir {
namespace {

/// `chosen` is right unless `b` is NaN. Setting all of its bits makes a NaN too, and costs less than a select that has
/// no mask register.
Value or_nan(Value chosen, Value b, const Features& features) {
  if (!is_real(b.dtype())) return chosen;
  if (features.mask_registers && b.lanes() > 1) return where(equal(b, b), chosen, b);
  return bitcast(bits_of(chosen) | -convert(is_nan(b), same_size_integer(b.dtype())), b.dtype());
}

/// `a + b` or `a - b` with one rounding, if either is a product.
Value contracted(Op op, Value a, Value b) {
  Builder& builder = a.builder();
  const auto signed_b = [&](Value x) { return op == Op::subtract ? -x : x; };
  for (const bool is_first : {true, false}) {
    const Instruction product = builder.instruction(is_first ? a : b);
    if (product.code != Code::apply || product.op != Op::multiply) continue;
    const Value x(builder, product.operands[0]);
    const Value y(builder, product.operands[1]);
    return is_first ? multiply_add(x, y, signed_b(b)) : multiply_add(signed_b(x), y, a);
  }
  return builder.apply(op, {a, b});
}

/// The operations that need only the bits of 16-bit reals, which `bits(i)` gives for operand `i`. An f32 is wide enough
/// that rounding through it gives the same results, except that a GPU's conversions drop the sign of a NaN.
Value in_half(Op op, DType half, const auto& bits, Value condition) {
  const auto number = [&](double x) { return condition.builder().constant({u16}, encode_real(half, x)); };
  const Op fma = half == f16 ? Op::fma_f16 : Op::fma_bf16;
  switch (op) {
    case Op::add: return apply(fma, {bits(1), number(1), bits(0)});
    case Op::subtract: return apply(fma, {bits(1), number(-1), bits(0)});
    case Op::multiply: return apply(fma, {bits(0), bits(1), number(-0.0)});
    case Op::negative: return bits(0) ^ 0x8000;
    case Op::abs: return bits(0) & 0x7fff;
    case Op::where: return where(condition, bits(1), bits(2));
    default: return {};
  }
}

/// For 16-bit reals: an f32 that rounds to what `a / b` does, from a reciprocal that many quotients can share.
///
/// That is too accurate to cross a midpoint between two results. But a subnormal quotient can lie on one, and must stay
/// there, so it is computed among f32's subnormals, whose spacing absorbs the error.
Value by_reciprocal(Value a, Value b, DType half) {
  if (half == f16) return a * 0x1p-112 * (1 / b) * 0x1p112;
  // The reciprocal must be normal.
  const Value scale = where(abs(b) < 0x1p-100, 0x1p32, where(abs(b) > 0x1p100, Operand(0x1p-32).like(b), 1));
  return a * scale * (1 / (b * scale));
}

}  // namespace

Value maximum(Value a, Value b, const Features& features) {
  return a.dtype() == bool_ ? a | b : or_nan(greater(b, a), b, features);
}

Value minimum(Value a, Value b, const Features& features) {
  return a.dtype() == bool_ ? a & b : or_nan(lesser(b, a), b, features);
}

Value with_sign_of(Value x, Value magnitude) {
  return bitcast(bits_of(magnitude) | (bits_of(x) ^ bits_of(abs(x))), x.dtype());
}

// Adding the least number that has no fraction leaves no room for one.
Value round_to_integer(Op op, Value x, const Features& features) {
  if (features.rounding) return x.builder().apply(op, {x});
  const double whole = std::ldexp(1, info(x.dtype()).fraction_bits);
  const Value magnitude = abs(x);
  Value result = (magnitude + whole) - whole;
  const Value below = where(result > magnitude, result - 1, result);
  const Value above = where(result < magnitude, result + 1, result);
  if (op == Op::trunc) result = below;
  if (op == Op::floor) result = where(x < 0, above, below);
  if (op == Op::ceil) result = where(x < 0, below, above);
  return where(magnitude < whole, with_sign_of(x, result), x);
}

Value Expander::constant(Builder& builder, DType dtype, Bits bits) {
  return builder.constant({register_type(dtype)}, is_half(dtype) ? encode_real(f32, decode_real(dtype, bits)) : bits);
}

Value Expander::extreme(Op op, Value so_far, Value term) const {
  if (features_.extremes && term.dtype() == f32)
    return term.builder().apply(op == Op::maximum ? Op::largest : Op::smallest, {so_far, term});
  return op == Op::maximum ? maximum(so_far, term, features_) : minimum(so_far, term, features_);
}

Value Expander::widen(Value stored, DType dtype) {
  if (!is_half(dtype)) return stored;
  const Value value = from_half(stored, dtype, features_);
  narrowed_[{value.id(), dtype}] = stored;
  return value;
}

Value Expander::narrow(Value value, DType dtype) {
  if (!is_half(dtype)) return value;
  const auto known = narrowed_.find({value.id(), dtype});
  return known != narrowed_.end() ? known->second : to_half(value, dtype, features_);
}

Value Expander::apply(const Operation& operation, std::span<const Value> operands) {
  const auto [op, accuracy, from, to, is_last_shared] = operation;
  if (op == Op::bitcast) return widen(bitcast(narrow(operands[0], from), memory_type(to)), to);
  if (features_.half_arithmetic && is_half(to) && accuracy != Accuracy::fast) {
    if (const Value bits = in_half(op, to, [&](int i) { return narrow(operands[i], to); }, operands[0]))
      return widen(bits, to);
  }
  const Value result = in_registers(operation, operands);
  const bool rounds = info(op).result == Result::rounds && (accuracy != Accuracy::fast || op == Op::astype);
  if (!rounds) return result;
  if (to != bf16 || features_.half_arithmetic) return widen(narrow(result, to), to);

  const auto is_bf16 = [&](Value each) {
    return narrowed_.contains({each.id(), bf16}) || each.builder().instruction(each).code == Code::constant;
  };
  const bool has_short_nans =
      features_.passes_nans && info(op).lowering == Lowering::native && std::ranges::all_of(operands, is_bf16);
  const Value bits = rounded_for_bf16(result, has_short_nans);
  const Value rounded = bitcast(bits & 0xffff0000, f32);
  narrowed_[{rounded.id(), bf16}] = convert(bits >> 16, u16);
  return rounded;
}

Value Expander::in_registers(const Operation& operation, std::span<const Value> operands) const {
  const auto [op, accuracy, from, to, is_last_shared] = operation;
  const Value a = operands.front();
  const Value b = operands.back();
  switch (info(op).lowering) {
    case Lowering::rounding: return round_to_integer(op, a, features_);
    case Lowering::maths:
    case Lowering::composite:
      // A standard f32 is far more than a precise 16-bit result needs.
      return maths::apply(op, operands, is_half(to) && accuracy == Accuracy::precise ? Accuracy::standard : accuracy,
                          features_);
    default: break;
  }
  switch (op) {
    case Op::add:
    case Op::subtract:
      if (accuracy == Accuracy::fast && is_real(to)) return contracted(op, a, b);
      break;
    case Op::divide:
      if (features_.quick_subnormals && is_half(to) && is_last_shared && b.lanes() == 1) return by_reciprocal(a, b, to);
      break;
    case Op::abs:
      if (is_unsigned(to)) return a;
      break;
    case Op::copy: return a;
    case Op::astype: return is_half(to) ? round_to_odd(a) : cast(a, to);
    case Op::maximum: return maximum(b, a, features_);
    case Op::minimum: return minimum(b, a, features_);
    case Op::quotient: return quotient(a, b, features_);
    case Op::integer_power: return integer_power(a, b);
    case Op::threefry: return threefry(a, b);
    default: break;
  }
  return a.builder().apply(op, operands, register_type(to));
}

}  // namespace weft::ir
