// Arithmetic on shapes and strides, and views as maps between indices.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <weft/shape.hpp>

namespace weft::ir {

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return divide_up(a, b) * b; }

inline std::int64_t size_of(const Shape& shape) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  return size;
}

inline Shape with_extent(Shape shape, std::size_t axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}

Strides row_major_strides(const Shape& shape);
bool is_row_major(const Shape& shape, const Strides& strides);

/// The strides that give the same elements the shape `wanted`, if there are any.
std::optional<Strides> reshaped_strides(const Shape& shape, const Strides& strides, const Shape& wanted);

/// The shape that both broadcast to, if there is one.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);

/// Broadcasts, transposes, slices and flips are all this: a step along axis `i` of the view is `steps[i]` steps along
/// axis `axes[i]` of its source. A step of 0 repeats, whatever the axis.
struct View {
  Shape shape;
  Dims axes;
  Dims steps;
  /// The source's index of the view's first element.
  Dims origin;
  /// A second axis of the source along which the last axis of the view moves, by the same step; or -1.
  std::int64_t diagonal = -1;

  bool changes(const Shape& source) const {
    bool moves = shape != source || diagonal >= 0;
    for (std::size_t axis = 0; axis < shape.size() && !moves; ++axis) {
      moves = shape[axis] > 1 && (std::cmp_not_equal(axes[axis], axis) || steps[axis] != 1);
    }
    return moves;
  }

  friend bool operator==(const View&, const View&) = default;

  // Of the view, given the strides of its source.
  Strides strides_in(const Strides& source) const;
  std::int64_t offset_in(const Strides& source) const;

  void add_axis(std::int64_t extent, std::size_t source_axis, std::int64_t step) {
    shape.push_back(extent);
    axes.push_back(static_cast<std::int64_t>(source_axis));
    steps.push_back(extent > 1 ? step : 0);
  }
};

}  // namespace weft::ir
