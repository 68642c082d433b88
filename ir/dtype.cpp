// Promotion, and values as bit patterns.
#include "ir/dtype.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace weft {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr unsigned half_sign = 0x8000;

struct HalfFormat {
  explicit HalfFormat(DType dtype) : fraction_bits(ir::info(dtype).fraction_bits) {}

  int fraction_bits;
  int least_exponent = 2 - (1 << (14 - fraction_bits));
  unsigned infinity_bits = half_sign - (1U << fraction_bits);
};

}  // namespace

std::string_view to_string(DType dtype) { return ir::info(dtype).name; }

std::size_t size_of(DType dtype) { return ir::bytes_of(dtype); }

// The result is the narrowest dtype of the wider kind that holds every value of both, or else has 64-bit parts.
DType result_type(DType a, DType b) {
  using namespace ir;
  if (std::pair(kind_of(a), bytes_of(a)) > std::pair(kind_of(b), bytes_of(b))) std::swap(a, b);
  if (a == b || a == bool_) return b;
  if (is_complex(b)) return complex_of(result_type(part_of(a), part_of(b)));
  if (bytes_of(a) < bytes_of(b) && !(is_signed(a) && is_unsigned(b))) return b;
  if (is_real(b)) return bytes_of(a) == 2 ? f32 : f64;
  return bytes_of(b) == 8 ? f64 : signed_of_size(2 * bytes_of(b));
}

// A significand that rounds up to a power of two carries into the exponent, as it should.
std::uint16_t detail::round_to_16_bits(DType dtype, double value) {
  const auto [fraction_bits, least_exponent, infinity_bits] = HalfFormat(dtype);
  const unsigned sign = std::signbit(value) ? half_sign : 0;
  if (!std::isfinite(value)) return sign | infinity_bits | (std::isnan(value) ? 1U << (fraction_bits - 1) : 0);
  const int exponent = value == 0 ? least_exponent : std::max(std::ilogb(value), least_exponent);
  const auto significand = static_cast<unsigned>(std::rint(std::ldexp(std::abs(value), fraction_bits - exponent)));
  return sign | std::min(((exponent - least_exponent) << fraction_bits) + significand, infinity_bits);
}

float detail::value_of_16_bits(DType dtype, std::uint16_t bits) {
  const auto [fraction_bits, least_exponent, infinity_bits] = HalfFormat(dtype);
  const unsigned magnitude = bits & ~half_sign;
  const int steps = std::max(static_cast<int>(magnitude >> fraction_bits) - 1, 0);
  double value = std::ldexp(magnitude - (steps << fraction_bits), least_exponent + steps - fraction_bits);
  if (magnitude >= infinity_bits) value = magnitude == infinity_bits ? infinity : std::nan("");
  return static_cast<float>((bits & half_sign) != 0 ? -value : value);
}

namespace ir {

Bits encode_integer(DType dtype, std::int64_t value) {
  if (dtype == bool_) return value != 0 ? 1 : 0;
  if (dtype == f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));  // not by way of a double
  // Bits that a double would drop are folded into one that it keeps, so that they can still break a tie.
  if (is_half(dtype) && std::abs(static_cast<double>(value)) >= 0x1p53 && (value & 0x7ff) != 0) {
    value = (value & ~0x7ff) | 0x800;
  }
  if (is_real(dtype)) return encode_real(dtype, static_cast<double>(value));
  return static_cast<Bits>(value) & ~Bits{0} >> (64 - width_of(dtype));
}

Bits encode_real(DType dtype, double value) {
  if (dtype == f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (dtype == f64) return std::bit_cast<Bits>(value);
  if (is_half(dtype)) return detail::round_to_16_bits(dtype, value);
  return encode_integer(dtype, static_cast<std::int64_t>(value));
}

std::int64_t decode_integer(DType dtype, Bits bits) {
  const int unused = is_signed(dtype) ? 64 - width_of(dtype) : 0;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

double decode_real(DType dtype, Bits bits) {
  if (is_half(dtype)) return detail::value_of_16_bits(dtype, bits);
  return dtype == f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

Bits lowest(DType dtype) {
  if (is_real(dtype)) return encode_real(dtype, -infinity);
  return is_signed(dtype) ? Bits{1} << (width_of(dtype) - 1) : 0;
}

Bits highest(DType dtype) {
  if (is_real(dtype)) return encode_real(dtype, infinity);
  return is_signed(dtype) ? lowest(dtype) - 1 : encode_integer(dtype, -1);
}

std::string format_value(DType dtype, Bits bits) {
  if (dtype == bool_) return bits != 0 ? "true" : "false";
  if (dtype == f64) return fmt::format("{}", decode_real(dtype, bits));
  if (is_real(dtype)) return fmt::format("{}", static_cast<float>(decode_real(dtype, bits)));
  return is_signed(dtype) ? fmt::format("{}", decode_integer(dtype, bits)) : fmt::format("{}", bits);
}

}  // namespace ir
}  // namespace weft
