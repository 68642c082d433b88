// Promotion, and values as bit patterns.
#include "ir/dtype.hpp"

#include <fmt/core.h>

#include <bit>
#include <limits>
#include <utility>

namespace weft {

std::string_view to_string(DType dtype) { return ir::info(dtype).name; }

std::size_t size_of(DType dtype) { return ir::bytes_of(dtype); }

DType result_type(DType a, DType b) {
  if (ir::kind_of(a) > ir::kind_of(b)) std::swap(a, b);
  if (ir::kind_of(a) == ir::kind_of(b)) return ir::bytes_of(a) > ir::bytes_of(b) ? a : b;
  // Across kinds, the wider kind wins if its dtype holds every value of the other.
  return ir::bytes_of(a) < ir::bytes_of(b) ? b : f64;
}

namespace ir {

Bits encode_integer(DType dtype, std::int64_t value) {
  switch (dtype) {
    case bool_: return value != 0 ? 1 : 0;
    case i32: return static_cast<std::uint32_t>(value);
    case i64: return static_cast<Bits>(value);
    case f32: return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    case f64: return std::bit_cast<Bits>(static_cast<double>(value));
  }
  return 0;
}

Bits encode_real(DType dtype, double value) {
  if (dtype == f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (dtype == f64) return std::bit_cast<Bits>(value);
  return encode_integer(dtype, static_cast<std::int64_t>(value));
}

std::int64_t decode_integer(DType dtype, Bits bits) {
  return dtype == i32 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

double decode_real(DType dtype, Bits bits) {
  return dtype == f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

Bits lowest(DType dtype) {
  if (is_real(dtype)) return encode_real(dtype, -std::numeric_limits<double>::infinity());
  return dtype == bool_ ? 0 : Bits{1} << (8 * bytes_of(dtype) - 1);
}

Bits highest(DType dtype) {
  if (is_real(dtype)) return encode_real(dtype, std::numeric_limits<double>::infinity());
  return dtype == bool_ ? 1 : lowest(dtype) - 1;
}

std::string format_value(DType dtype, Bits bits) {
  if (dtype == bool_) return bits != 0 ? "true" : "false";
  if (dtype == f32) return fmt::format("{}", static_cast<float>(decode_real(dtype, bits)));
  if (dtype == f64) return fmt::format("{}", decode_real(dtype, bits));
  return fmt::format("{}", decode_integer(dtype, bits));
}

}  // namespace ir
}  // namespace weft
