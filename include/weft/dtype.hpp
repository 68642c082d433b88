// Element types.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <weft/export.hpp>

namespace weft {

enum class DType : std::uint8_t { bool_, i32, i64, f32, f64 };

inline constexpr DType bool_ = DType::bool_;
inline constexpr DType i32 = DType::i32;
inline constexpr DType i64 = DType::i64;
inline constexpr DType f32 = DType::f32;
inline constexpr DType f64 = DType::f64;

WEFT_API std::string_view to_string(DType dtype);

/// Bytes in one element.
WEFT_API std::size_t size_of(DType dtype);

/// The dtype in which NumPy 2 combines arrays of these two.
WEFT_API DType result_type(DType a, DType b);

/// A C++ type that has a dtype.
template <class T>
concept Element = std::same_as<T, bool> || std::same_as<T, float> || std::same_as<T, double> ||
                  (std::signed_integral<T> && (sizeof(T) == 4 || sizeof(T) == 8));

template <Element T>
inline constexpr DType dtype_of = std::same_as<T, bool> ? bool_
                                  : std::integral<T>    ? (sizeof(T) == 4 ? i32 : i64)
                                                        : (sizeof(T) == 4 ? f32 : f64);

}  // namespace weft
