// Checks on shapes and axes.
#include "dsl/checks.hpp"

#include <algorithm>

namespace weft::detail {

// Zeros are left out of the product, since the strides of an empty tensor must not overflow either.
void check_shape(Operation operation, const Shape& shape) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail("{}: shape {} has a negative extent", operation, shape);
    if (__builtin_mul_overflow(size, std::max<std::int64_t>(extent, 1), &size) || size > max_elements) {
      fail("{}: shape {} has more than 2^58 elements", operation, shape);
    }
  }
}

std::size_t check_axis(Operation operation, std::int64_t axis, const Shape& shape) {
  const std::int64_t rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) fail("{}: axis {} is out of range for shape {}", operation, axis, shape);
  return axis < 0 ? axis + rank : axis;
}

std::uint64_t check_axes(Operation operation, const Dims& axes, const Shape& shape) {
  std::uint64_t mask = 0;
  for (const std::int64_t axis : axes) {
    const std::size_t found = check_axis(operation, axis, shape);
    if ((mask >> found & 1U) != 0) fail("{}: axes {} name axis {} twice", operation, axes, found);
    mask |= std::uint64_t{1} << found;
  }
  return mask;
}

}  // namespace weft::detail
