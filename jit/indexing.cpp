// Index arithmetic for views.
#include "jit/indexing.hpp"

#include <cstdlib>

namespace weft::compiler {

AxisSet axes_of(const TensorIndex& index) {
  AxisSet axes;
  for (const Affine& coordinate : index) axes |= coordinate.axes();
  return axes;
}

std::pair<std::int64_t, std::int64_t> range_of(const Affine& at, std::span<const std::int64_t> extents) {
  std::pair range(at.offset, at.offset);
  for (const Axis axis : at.axes())
    (at.steps[axis] < 0 ? range.first : range.second) += at.steps[axis] * (extents[axis] - 1);
  return range;
}

Affine linearise(const TensorIndex& index, const Strides& strides) {
  Affine position;
  for (std::size_t axis = 0; axis < index.size(); ++axis) position.add(index[axis], strides[axis]);
  return position;
}

TensorIndex through_broadcast(const TensorIndex& index, const Shape& operand) {
  TensorIndex result(index.end() - static_cast<std::ptrdiff_t>(operand.size()), index.end());
  for (std::size_t axis = 0; axis < operand.size(); ++axis) {
    if (operand[axis] == 1) result[axis] = {};
  }
  return result;
}

TensorIndex through_view(const TensorIndex& index, const ir::View& view) {
  TensorIndex result;
  for (const std::int64_t start : view.origin) result.push_back({.offset = start});
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    if (view.steps[axis] != 0) result[view.axes[axis]].add(index[axis], view.steps[axis]);
  }
  if (view.diagonal >= 0) result[view.diagonal].add(index.back(), view.steps[index.size() - 1]);
  return result;
}

// Each term of the position goes to the outermost coordinate that it moves. That is the answer if no coordinate then
// leaves its range, since a position has only one set of coordinates that are all in range. The first is
// exempt: it leaves its range just where the position does.
std::variant<TensorIndex, Straddle, NotAffine> unravel(const Affine& position, const Shape& shape,
                                                       std::span<const std::int64_t> extents) {
  const Strides strides = ir::row_major_strides(shape);
  TensorIndex index(shape.size());
  AxisSet unplaced = position.axes();
  std::int64_t rest = position.offset;
  for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
    Affine& coordinate = index[dimension];
    coordinate.offset = rest / strides[dimension] - (rest % strides[dimension] < 0 ? 1 : 0);
    rest -= coordinate.offset * strides[dimension];
    std::int64_t lowest = coordinate.offset;
    std::int64_t highest = coordinate.offset;
    for (const Axis axis : unplaced) {
      if (position.steps[axis] % strides[dimension] != 0) continue;
      unplaced = unplaced - AxisSet::of(axis);
      const std::int64_t step = coordinate.steps[axis] = position.steps[axis] / strides[dimension];
      const std::int64_t fits = shape[dimension] / std::abs(step);
      if (dimension > 0 && shape[dimension] % step == 0 && fits > 1 && extents[axis] > fits &&
          extents[axis] % fits == 0) {
        return Straddle{axis, fits};
      }
      (step < 0 ? lowest : highest) += step * (extents[axis] - 1);
    }
    if (dimension > 0 && (lowest < 0 || highest >= shape[dimension])) return NotAffine{};
  }
  return index;
}

}  // namespace weft::compiler
