// What the compiler knows about each dtype, and how it writes a value of one.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <weft/dtype.hpp>

namespace weft::ir {

/// In order of promotion.
enum class Kind : std::uint8_t { boolean, integer, real, complex };

struct DTypeInfo {
  std::string_view name;
  Kind kind;
  int bytes;
  /// For an integer, whether it has a sign. For a real, the bits after the point of its significand.
  bool is_signed = false;
  int fraction_bits = 0;
};

inline constexpr std::array<DTypeInfo, 15> dtype_table{{
    {"bool", Kind::boolean, 1},
    {"i8", Kind::integer, 1, true},
    {"i16", Kind::integer, 2, true},
    {"i32", Kind::integer, 4, true},
    {"i64", Kind::integer, 8, true},
    {"u8", Kind::integer, 1},
    {"u16", Kind::integer, 2},
    {"u32", Kind::integer, 4},
    {"u64", Kind::integer, 8},
    {"f16", Kind::real, 2, false, 10},
    {"bf16", Kind::real, 2, false, 7},
    {"f32", Kind::real, 4, false, 23},
    {"f64", Kind::real, 8, false, 52},
    {"c64", Kind::complex, 8},
    {"c128", Kind::complex, 16},
}};

constexpr const DTypeInfo& info(DType dtype) { return dtype_table[static_cast<std::size_t>(dtype)]; }
constexpr Kind kind_of(DType dtype) { return info(dtype).kind; }
constexpr int bytes_of(DType dtype) { return info(dtype).bytes; }
constexpr int width_of(DType dtype) { return 8 * bytes_of(dtype); }
constexpr bool is_integer(DType dtype) { return kind_of(dtype) == Kind::integer; }
constexpr bool is_signed(DType dtype) { return info(dtype).is_signed; }
constexpr bool is_unsigned(DType dtype) { return is_integer(dtype) && !is_signed(dtype); }
constexpr bool is_real(DType dtype) { return kind_of(dtype) == Kind::real; }
constexpr bool is_half(DType dtype) { return dtype == f16 || dtype == bf16; }
constexpr bool is_complex(DType dtype) { return kind_of(dtype) == Kind::complex; }
constexpr bool is_inexact(DType dtype) { return kind_of(dtype) >= Kind::real; }

constexpr DType signed_of_size(int bytes) { return bytes == 1 ? i8 : bytes == 2 ? i16 : bytes == 4 ? i32 : i64; }
constexpr DType same_size_integer(DType dtype) { return signed_of_size(bytes_of(dtype)); }
constexpr DType same_size_unsigned(DType dtype) {
  return bytes_of(dtype) == 1 ? u8 : bytes_of(dtype) == 2 ? u16 : bytes_of(dtype) == 4 ? u32 : u64;
}

// Graphs hold a complex number as two reals.
constexpr DType part_of(DType dtype) { return dtype == c64 ? f32 : dtype == c128 ? f64 : dtype; }
constexpr DType complex_of(DType real) { return real == f64 ? c128 : c64; }

// Loop programs hold a 16-bit real as an f32 in registers, and as a u16 in memory.
constexpr DType register_type(DType dtype) { return is_half(dtype) ? f32 : dtype; }
constexpr DType memory_type(DType dtype) { return is_half(dtype) ? u16 : dtype; }

/// A value of some dtype that is not complex: its bytes as they lie in memory, extended with zeros. Kernel arguments
/// take this form too.
using Bits = std::uint64_t;

/// `value` converted to `dtype`. A real `value` needs a real `dtype`, or must be a whole number that fits.
Bits encode_integer(DType dtype, std::int64_t value);
Bits encode_real(DType dtype, double value);
/// A `u64` wraps.
std::int64_t decode_integer(DType dtype, Bits bits);
double decode_real(DType dtype, Bits bits);

/// The ends of a dtype's range, which for reals are the infinities.
Bits lowest(DType dtype);
Bits highest(DType dtype);

/// The shortest text that reads back as the same value.
std::string format_value(DType dtype, Bits bits);

}  // namespace weft::ir
