// Element types, and the C++ types that hold them.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <weft/export.hpp>

namespace weft {

enum class DType : std::uint8_t { bool_, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, c128 };

/// The least precision that a matrix product may work in. Only a GPU has a use for less than `f32`.
enum class Compute : std::uint8_t {
  full,  ///< that of the operands, and at least `f32`
  f32,   ///< the same, for operands of at most 32-bit precision
  tf32,  ///< operands may be rounded to 11 significant bits
  f16,   ///< `f32` operands may be rounded to `f16`, and `f16` ones may be summed in it
};

inline constexpr DType bool_ = DType::bool_;
inline constexpr DType i8 = DType::i8, i16 = DType::i16, i32 = DType::i32, i64 = DType::i64;
inline constexpr DType u8 = DType::u8, u16 = DType::u16, u32 = DType::u32, u64 = DType::u64;
inline constexpr DType f16 = DType::f16, bf16 = DType::bf16, f32 = DType::f32, f64 = DType::f64;
inline constexpr DType c64 = DType::c64, c128 = DType::c128;

WEFT_API std::string_view to_string(DType dtype);

/// Bytes in one element.
WEFT_API std::size_t size_of(DType dtype);

/// The dtype in which NumPy 2 combines arrays of these two. `bf16` goes as `f16` does, and the two together give `f32`.
WEFT_API DType result_type(DType a, DType b);

namespace detail {
WEFT_API std::uint16_t round_to_16_bits(DType dtype, double value);
WEFT_API float value_of_16_bits(DType dtype, std::uint16_t bits);
}  // namespace detail

/// An `f16` or a `bf16` on the host. It only stores: arithmetic on it is done in `float`.
template <DType dtype>
struct Half {
  Half() = default;
  explicit Half(double value) : bits(detail::round_to_16_bits(dtype, value)) {}
  operator float() const { return detail::value_of_16_bits(dtype, bits); }

  std::uint16_t bits = 0;
};
using float16 = Half<f16>;
using bfloat16 = Half<bf16>;

/// `std::complex` of `float` or `double`, told by its shape so that its header is not needed.
template <class T>
concept ComplexNumber = std::floating_point<typename T::value_type> && sizeof(T) <= 16 && requires(const T number) {
  number.real();
  number.imag();
};

/// A C++ type that has a dtype.
template <class T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::same_as<T, float16> ||
                  std::same_as<T, bfloat16> || ComplexNumber<T>;

template <Element T>
inline constexpr DType dtype_of = [] {
  if (std::same_as<T, bool>) return bool_;
  if (std::integral<T>) {
    return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? i8 : u8) + std::countr_zero(sizeof(T)));
  }
  if (ComplexNumber<T>) return sizeof(T) == 8 ? c64 : c128;
  if (std::floating_point<T>) return sizeof(T) == 4 ? f32 : f64;
  return std::same_as<T, float16> ? f16 : bf16;
}();

}  // namespace weft
