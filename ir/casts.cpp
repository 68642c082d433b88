// Saturation, and 16-bit reals by integer arithmetic. LLVM would call a library for each lane.
#include "ir/casts.hpp"

#include <cmath>

#include "ir/expand.hpp"

namespace weft::ir {
namespace {

constexpr Bits f32_infinity = 0x7f800000;
/// The f32 bits of the least normal f16, and of the least number that rounds to an infinite one.
constexpr Bits least_normal_f16 = 0x38800000;
constexpr Bits f16_overflow = 0x477ff000;
/// What turns an f16's exponent into an f32's.
constexpr Bits rebias = Bits{127 - 15} << 23U;

Value saturate(Value x, DType to) {
  Builder& builder = x.builder();
  const double high = std::ldexp(1.0, width_of(to) - (is_signed(to) ? 1 : 0));
  if (width_of(to) <= info(x.dtype()).fraction_bits) {
    // The real holds both ends exactly. Vector units convert to narrow integers only by way of 32 bits.
    const Value clamped = greater(is_signed(to) ? -high : 0, lesser(high - 1, where(is_nan(x), 0, x)));
    return convert(convert(clamped, to == u32 ? u32 : i32), to);
  }
  const Value in_range = is_signed(to) ? abs(x) < high : (x > 0) & (x < high);
  const Value result = where(x >= high, builder.constant({to}, highest(to)), convert(where(in_range, x, 0), to));
  return is_signed(to) ? where(x <= -high, builder.constant({to}, lowest(to)), result) : result;
}

/// What `bits` must be for dropping its lowest `count` to round it to even.
Value nudged(Value bits, int count) { return bits + ((Bits{1} << (count - 1)) - 1) + ((bits >> count) & 1); }

}  // namespace

Value cast(Value x, DType to) {
  if (x.dtype() == to) return x;
  if (to == bool_) return not_equal(x, 0);
  return is_real(x.dtype()) && !is_real(to) ? saturate(x, to) : convert(x, to);
}

Value round_to_odd(Value x) {
  if (x.dtype() == f32 || bytes_of(x.dtype()) <= 2) return convert(x, f32);
  // A 64-bit integer that an f64 cannot hold first folds its low bits into one that it can.
  if (x.dtype() == i64 || x.dtype() == u64) {
    const Value is_large = abs(convert(x, f64)) >= 0x1p53;
    x = where(is_large, (x | ((x & 0x7ff) + 0x7ff)) & ~0x7ff, x);
  }
  const Value exact = convert(x, f64);
  const Value nearest = convert(exact, f32);
  const Value back = convert(nearest, f64);
  const Value truncated = bits_of(nearest) - convert(abs(back) > abs(exact), i32);
  return bitcast(truncated | convert(not_equal(back, exact), i32), f32);
}

Value from_half(Value bits, DType half, const Features& features) {
  if (half == f16 && features.f16_conversions) return bits.builder().apply(Op::from_f16, {bits}, f32);
  const Value wide = convert(bits, u32);
  if (half == bf16) return bitcast(wide << 16, f32);
  const Value magnitude = wide & 0x7fff;
  const Value normal = (magnitude << 13) + where(magnitude >= 0x7c00, Operand(2 * rebias).like(wide), rebias);
  const Value subnormal = bitcast(convert(bitcast(magnitude, i32), f32) * 0x1p-24, u32);
  return bitcast(where(magnitude < 0x400, subnormal, normal) | ((wide ^ magnitude) << 16), f32);
}

Value rounded_for_bf16(Value x, bool has_short_nans) {
  const Value bits = bitcast(x, u32);
  return has_short_nans ? nudged(bits, 16) : where(is_nan(x), bits | 0x400000, nudged(bits, 16));
}

Value to_half(Value x, DType half, const Features& features) {
  if (half == f16 && features.f16_conversions) return x.builder().apply(Op::to_f16, {x}, u16);
  if (half == bf16 && features.half_arithmetic) return x.builder().apply(Op::to_bf16, {x}, u16);
  if (half == bf16) return convert(rounded_for_bf16(x, false) >> 16, u16);
  const Value bits = bitcast(x, u32);
  const Value magnitude = bitcast(abs(x), u32);
  // The last bit of a half is worth the least f16, so the addition does the rounding.
  const Value subnormal = bitcast(abs(x) + 0.5, u32) - encode_real(f32, 0.5);
  const Value finite = where(magnitude < least_normal_f16, subnormal, nudged(magnitude - rebias, 13) >> 13);
  const Value special = where(magnitude > f32_infinity, Operand(0x7e00).like(bits), 0x7c00);
  return convert(where(magnitude < f16_overflow, finite, special) | ((bits ^ magnitude) >> 16), u16);
}

}  // namespace weft::ir
