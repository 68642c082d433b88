// Tensors as text, laid out as NumPy 2 lays them out.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include <weft/tensor.hpp>

namespace weft {

/// Those of `numpy.set_printoptions`. None may be negative.
struct PrintOptions {
  /// The most digits after the point.
  int precision = 8;
  /// A tensor with more elements is elided, down to `edgeitems` at each end of each axis.
  std::int64_t threshold = 1000;
  int edgeitems = 3;
  int linewidth = 75;
  /// Whether small numbers are rounded off, rather than given exponents.
  bool suppress = false;
};

// These wait for the device, and read only the elements that they show. They refuse to show more than 2^24.

/// Python's `str`: `[1.  2.5]`, or `2.5` if there are no axes.
WEFT_API std::string to_string(const Tensor& x, const PrintOptions& options = {});
/// Python's `repr`: `array([1. , 2.5], dtype=float32)`.
WEFT_API std::string repr(const Tensor& x, const PrintOptions& options = {});
/// The `repr` of the only element, as a NumPy scalar: `np.float32(2.5)`.
WEFT_API std::string scalar_repr(const Tensor& x);
WEFT_API std::ostream& operator<<(std::ostream& stream, const Tensor& x);

/// `float32` for `f32`, and so on.
WEFT_API std::string_view numpy_name(DType dtype);

}  // namespace weft
