// Promotion, and values as bit patterns. The conversions of reals are in reals.cpp.
#include "ir/dtype.hpp"

#include <fmt/core.h>

#include <limits>
#include <utility>

#include "ir/float_mode.hpp"

namespace weft {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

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

namespace ir {

std::int64_t decode_integer(DType dtype, Bits bits) {
  const int unused = is_signed(dtype) ? 64 - width_of(dtype) : 0;
  return static_cast<std::int64_t>(bits << unused) >> unused;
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
  const DefaultFloatMode mode;
  if (dtype == bool_) return bits != 0 ? "true" : "false";
  if (dtype == f64) return fmt::format("{}", decode_real(dtype, bits));
  if (is_real(dtype)) return fmt::format("{}", static_cast<float>(decode_real(dtype, bits)));
  return is_signed(dtype) ? fmt::format("{}", decode_integer(dtype, bits)) : fmt::format("{}", bits);
}

}  // namespace ir
}  // namespace weft
