// Shapes and strides.
#include "ir/shape.hpp"

#include <algorithm>
#include <numeric>

#include "ir/fail.hpp"

namespace weft {

Dims Dims::filled(std::size_t count, std::int64_t value) {
  Dims dims;
  while (dims.size() < count) dims.push_back(value);
  return dims;
}

void Dims::too_many_axes() { fail("shape: a tensor has at most {} axes", max_rank); }

std::string to_string(const Dims& dims) {
  std::string items;
  for (const std::int64_t item : dims) items += fmt::format("{}{}", items.empty() ? "" : ", ", item);
  return fmt::format("({}{})", items, dims.size() == 1 ? "," : "");
}

namespace ir {

Strides row_major_strides(const Shape& shape) {
  Strides strides = shape;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

bool is_row_major(const Shape& shape, const Strides& strides) {
  const Strides dense = row_major_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != dense[axis]) return size_of(shape) == 0;
  }
  return true;
}

// Each new axis takes its extent from a run of evenly spaced elements, which grows by whole old axes.
std::optional<Strides> reshaped_strides(const Shape& shape, const Strides& strides, const Shape& wanted) {
  if (size_of(wanted) == 0) return row_major_strides(wanted);
  Strides result = wanted;
  std::int64_t run = 1;
  std::int64_t spacing = 1;
  for (std::size_t axis = wanted.size(), old = shape.size(); axis-- > 0;) {
    for (; run % wanted[axis] != 0; run *= shape[old]) {
      if (shape[--old] == 1) continue;
      if (run == 1) spacing = strides[old];
      if (strides[old] != spacing * run) return {};
    }
    result[axis] = spacing;
    spacing *= wanted[axis];
    run /= wanted[axis];
  }
  return result;
}

Strides View::strides_in(const Strides& source) const {
  Strides strides = steps;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= source[axes[axis]];
  if (diagonal >= 0) strides[strides.size() - 1] += steps.back() * source[diagonal];
  return strides;
}

std::int64_t View::offset_in(const Strides& source) const {
  return std::inner_product(origin.begin(), origin.end(), source.begin(), std::int64_t{0});
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  std::size_t axis = result.size() - shorter.size();
  for (const std::int64_t extent : shorter) {
    if (result[axis] == 1) result[axis] = extent;
    if (extent != 1 && extent != result[axis]) return {};
    ++axis;
  }
  return result;
}

}  // namespace ir
}  // namespace weft
