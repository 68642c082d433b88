// Converting between the real dtypes with integer arithmetic alone, so that the host's floating-point mode has no say
// and its flags stay as they are.
#include <algorithm>
#include <bit>

#include <weft/scalar.hpp>

#include "ir/dtype.hpp"

namespace weft {
namespace {

using ir::Bits;

template <DType dtype>
struct Format {
  static constexpr int fraction_bits = ir::info(dtype).fraction_bits;
  static constexpr Bits sign = Bits{1} << (ir::width_of(dtype) - 1);
  static constexpr Bits leading_one = Bits{1} << fraction_bits;
  static constexpr Bits infinity = sign - leading_one;
  /// The least subnormal is 2 to this power.
  static constexpr int least_exponent = 2 - (1 << (ir::width_of(dtype) - 2 - fraction_bits)) - fraction_bits;
};

/// `number / 2^shift`, to nearest with ties to even. `shift` is from 1 to 63.
constexpr Bits shifted_to_nearest(Bits number, int shift) {
  const Bits quotient = number >> shift;
  const Bits rest = number - (quotient << shift);
  return quotient + (rest + (quotient & 1U) > Bits{1} << (shift - 1) ? 1 : 0);
}

/// The nearest to `significand * 2^exponent`. One that rounds up to a power of two carries into the exponent.
template <DType dtype>
constexpr Bits nearest(Bits significand, int exponent) {
  using To = Format<dtype>;
  if (significand == 0) return 0;
  const int width = static_cast<int>(std::bit_width(significand));
  const int unit = std::max(exponent + width - 1 - To::fraction_bits, To::least_exponent);
  const Bits units = unit > exponent ? shifted_to_nearest(significand, std::min(unit - exponent, 63))
                                     : significand << (exponent - unit);
  return std::min((static_cast<Bits>(unit - To::least_exponent) << To::fraction_bits) + units, To::infinity);
}

template <DType from, DType to>
constexpr Bits convert(Bits bits) {
  using From = Format<from>;
  using To = Format<to>;
  const Bits sign = (bits & From::sign) != 0 ? To::sign : 0;
  const Bits magnitude = bits & (From::sign - 1);
  if (magnitude == From::infinity) return sign | To::infinity;
  if (magnitude > From::infinity) {
    // A NaN becomes quiet. Between f32 and f64 it keeps the top of its payload, as it does in hardware.
    const Bits payload = magnitude << (64 - From::fraction_bits) >> (64 - To::fraction_bits);
    return sign | To::infinity | To::leading_one / 2 | (ir::is_half(from) || ir::is_half(to) ? 0 : payload);
  }
  const Bits steps = std::max<Bits>(magnitude >> From::fraction_bits, 1) - 1;
  return sign | nearest<to>(magnitude - steps * From::leading_one, From::least_exponent + static_cast<int>(steps));
}

template <DType dtype>
constexpr Bits from_integer(std::int64_t value) {
  const auto bits = static_cast<Bits>(value);
  return value < 0 ? Format<dtype>::sign | nearest<dtype>(-bits, 0) : nearest<dtype>(bits, 0);
}

}  // namespace

std::uint16_t detail::round_to_16_bits(DType dtype, double value) { return ir::encode_real(dtype, value); }

float detail::value_of_16_bits(DType dtype, std::uint16_t bits) {
  return std::bit_cast<float>(
      static_cast<std::uint32_t>(dtype == f16 ? convert<f16, f32>(bits) : convert<bf16, f32>(bits)));
}

double detail::to_double(float value) { return ir::decode_real(f32, std::bit_cast<std::uint32_t>(value)); }
double detail::to_double(std::int64_t value) { return std::bit_cast<double>(from_integer<f64>(value)); }
double detail::to_double(std::uint64_t value) { return std::bit_cast<double>(nearest<f64>(value, 0)); }

Bits ir::encode_integer(DType dtype, std::int64_t value) {
  switch (dtype) {
    case bool_: return value != 0 ? 1 : 0;
    case f16: return from_integer<f16>(value);
    case bf16: return from_integer<bf16>(value);
    case f32: return from_integer<f32>(value);
    case f64: return from_integer<f64>(value);
    default: return static_cast<Bits>(value) & ~Bits{0} >> (64 - width_of(dtype));
  }
}

Bits ir::encode_real(DType dtype, double value) {
  const auto bits = std::bit_cast<Bits>(value);
  switch (dtype) {
    case f16: return convert<f64, f16>(bits);
    case bf16: return convert<f64, bf16>(bits);
    case f32: return convert<f64, f32>(bits);
    case f64: return bits;
    default: return encode_integer(dtype, static_cast<std::int64_t>(value));
  }
}

double ir::decode_real(DType dtype, Bits bits) {
  switch (dtype) {
    case f16: return std::bit_cast<double>(convert<f16, f64>(bits));
    case bf16: return std::bit_cast<double>(convert<bf16, f64>(bits));
    case f32: return std::bit_cast<double>(convert<f32, f64>(bits));
    default: return std::bit_cast<double>(bits);
  }
}

}  // namespace weft
