// Scalar: a number on the host.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <weft/dtype.hpp>

namespace weft {

template <class T>
concept Number = std::is_arithmetic_v<T> || Element<T>;

namespace detail {
// Casts that give the same bits in every floating-point mode, and raise no flag.
WEFT_API double to_double(float value);
WEFT_API double to_double(std::int64_t value);
WEFT_API double to_double(std::uint64_t value);

template <class T>
double to_double(T value) {
  if constexpr (std::integral<T> && sizeof(T) == 8) {
    return to_double(std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>(value));
  } else if constexpr (std::is_class_v<T>) {
    return to_double(static_cast<float>(value));
  } else {
    return static_cast<double>(value);
  }
}
}  // namespace detail

/// A host number. It is weak, like a Python number in NumPy 2: it takes the dtype of the tensor that it meets, if that
/// is of its own kind or a wider one.
class Scalar {
 public:
  template <Number T>
  Scalar(T number) {
    if constexpr (ComplexNumber<T>) {
      dtype_ = c128;
      real_ = detail::to_double(number.real());
      imag_ = detail::to_double(number.imag());
    } else {
      real_ = detail::to_double(number);
    }
    if constexpr (std::integral<T>) {
      integer_ = static_cast<std::int64_t>(number);  // NOLINT(bugprone-signed-char-misuse): it is a number
      dtype_ = std::same_as<T, bool> ? bool_ : std::is_unsigned_v<T> && integer_ < 0 ? u64 : i64;
    }
  }

  /// `bool_`, `i64`, `f64`, `c128`, or `u64` for an integer that `i64` cannot hold.
  DType dtype() const { return dtype_; }
  /// The low 64 bits of a boolean or an integer.
  std::int64_t integer() const { return integer_; }
  double real() const { return real_; }
  double imag() const { return imag_; }

 private:
  DType dtype_ = f64;
  std::int64_t integer_ = 0;
  double real_ = 0;
  double imag_ = 0;
};

}  // namespace weft
