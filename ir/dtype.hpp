// What the compiler knows about each dtype, and how it writes a value of one.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <weft/dtype.hpp>

namespace weft::ir {

/// In order of promotion.
enum class Kind : std::uint8_t { boolean, integer, real };

struct DTypeInfo {
  std::string_view name;
  Kind kind;
  int bytes;
};

inline constexpr std::array<DTypeInfo, 5> dtype_table{{
    {"bool", Kind::boolean, 1},
    {"i32", Kind::integer, 4},
    {"i64", Kind::integer, 8},
    {"f32", Kind::real, 4},
    {"f64", Kind::real, 8},
}};

constexpr const DTypeInfo& info(DType dtype) { return dtype_table[static_cast<std::size_t>(dtype)]; }
constexpr Kind kind_of(DType dtype) { return info(dtype).kind; }
constexpr bool is_real(DType dtype) { return kind_of(dtype) == Kind::real; }
constexpr int bytes_of(DType dtype) { return info(dtype).bytes; }
/// The signed integer type as wide as `dtype`, which is not `bool_`.
constexpr DType same_size_integer(DType dtype) { return bytes_of(dtype) == 4 ? i32 : i64; }

/// A value of some dtype: its bytes as they lie in memory, extended with zeros. Kernel arguments take this form too.
using Bits = std::uint64_t;

/// `value` converted to `dtype`. A real `value` needs a real `dtype`, or must be a whole number that fits.
Bits encode_integer(DType dtype, std::int64_t value);
Bits encode_real(DType dtype, double value);
std::int64_t decode_integer(DType dtype, Bits bits);
double decode_real(DType dtype, Bits bits);

/// The ends of a dtype's range, which for reals are the infinities.
Bits lowest(DType dtype);
Bits highest(DType dtype);

/// The shortest text that reads back as the same value.
std::string format_value(DType dtype, Bits bits);

}  // namespace weft::ir
