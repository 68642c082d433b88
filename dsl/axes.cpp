// The views that reorder, add, drop or repeat axes.
#include <algorithm>
#include <numeric>

#include "dsl/primitives.hpp"
#include "dsl/views.hpp"

namespace weft {

using detail::check_axis;
using detail::empty_view_of;
using detail::has_axis;
using detail::viewed;
using ir::View;

template <Viewable X>
X permute_dims(const X& x, const Dims& axes) {
  const Shape& shape = x.shape();
  if (axes.size() != shape.size()) fail("permute_dims: axes {} do not name each axis of shape {}", axes, shape);
  detail::check_axes("permute_dims", axes, shape);
  View view = empty_view_of(shape);
  for (const std::int64_t given : axes) {
    const std::size_t axis = check_axis("permute_dims", given, shape);
    view.add_axis(shape[axis], axis, 1);
  }
  return viewed(x, view);
}

template <Viewable X>
X moveaxis(const X& x, int from, int to) {
  const std::size_t moved = check_axis("moveaxis", from, x.shape());
  const std::size_t place = check_axis("moveaxis", to, x.shape());
  Dims order;
  for (std::size_t next = 0; order.size() < x.shape().size();) {
    if (next == moved) ++next;
    order.push_back(static_cast<std::int64_t>(order.size() == place ? moved : next++));
  }
  return permute_dims(x, order);
}

template <Viewable X>
X matrix_transpose(const X& x) {
  if (x.ndim() < 2) fail("matrix_transpose: shape {} has fewer than two axes", x.shape());
  return moveaxis(x, -1, -2);
}

template <Viewable X>
X broadcast_to(const X& x, const Shape& shape) {
  const Shape& from = x.shape();
  detail::check_shape("broadcast_to", shape);
  if (ir::broadcast(from, shape) != shape) fail("broadcast_to: shape {} does not broadcast to {}", from, shape);
  View view = empty_view_of(from);
  const std::size_t added = shape.size() - from.size();
  for (std::size_t axis = 0; axis < added; ++axis) view.add_axis(shape[axis], 0, 0);
  for (std::size_t axis = 0; axis < from.size(); ++axis)
    view.add_axis(shape[added + axis], axis, from[axis] == 1 ? 0 : 1);
  return viewed(x, view);
}

template <Viewable X>
X flip(const X& x, const Axes& axes) {
  const std::uint64_t mask = detail::mask_of("flip", axes, x.shape());
  View view = detail::whole_view_of(x.shape());
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (!has_axis(mask, axis) || view.shape[axis] <= 1) continue;
    view.origin[axis] = view.shape[axis] - 1;
    view.steps[axis] = -1;
  }
  return viewed(x, view);
}

template <Viewable X>
X expand_dims(const X& x, int axis) {
  if (axis < -x.ndim() - 1 || axis > x.ndim())
    fail("expand_dims: axis {} is out of range for shape {}", axis, x.shape());
  std::vector<Index> subscripts(axis < 0 ? axis + x.ndim() + 1 : axis, all);
  subscripts.emplace_back(newaxis);
  return x.index(subscripts);
}

template <Viewable X>
X squeeze(const X& x, const Axes& axes) {
  const Shape& shape = x.shape();
  const std::uint64_t mask = detail::mask_of("squeeze", axes, shape);
  View view = empty_view_of(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axes.list && has_axis(mask, axis) && shape[axis] != 1)
      fail("squeeze: axis {} of shape {} does not have extent 1", axis, shape);
    if (!has_axis(mask, axis) || shape[axis] != 1) view.add_axis(shape[axis], axis, 1);
  }
  return viewed(x, view);
}

template <Viewable X>
X diagonal(const X& x, std::int64_t offset) {
  const Shape& shape = x.shape();
  if (shape.size() < 2) fail("diagonal: shape {} has fewer than two axes", shape);
  const std::size_t row = shape.size() - 2;
  View view = empty_view_of(shape);
  for (std::size_t axis = 0; axis < row; ++axis) view.add_axis(shape[axis], axis, 1);
  view.origin[row] = -std::clamp<std::int64_t>(offset, -shape[row], 0);
  view.origin[row + 1] = std::clamp<std::int64_t>(offset, 0, shape[row + 1]);
  view.add_axis(std::min(shape[row] - view.origin[row], shape[row + 1] - view.origin[row + 1]), row, 1);
  view.diagonal = static_cast<std::int64_t>(row + 1);
  return viewed(x, view);
}

template <Viewable X>
X sliding_window_view(const X& x, const Shape& window, const Axes& axes) {
  constexpr detail::Operation operation = "sliding_window_view";
  if (axes.list && axes.list->size() != window.size())
    fail("{}: window {} does not match axes {}", operation, window, *axes.list);
  View view = detail::whole_view_of(x.shape());
  for (std::int64_t i = 0; i < std::ssize(window); ++i) {
    const std::size_t axis = check_axis(operation, axes.list ? (*axes.list)[i] : i - std::ssize(window), x.shape());
    if (window[i] < 1 || window[i] > view.shape[axis])
      fail("{}: window {} does not fit in shape {}", operation, window, x.shape());
    view.shape[axis] -= window[i] - 1;
    view.add_axis(window[i], axis, 1);
  }
  detail::check_shape(operation, view.shape);
  return viewed(x, view);
}

template <Viewable X>
std::vector<X> unstack(const X& x, int axis) {
  const X leading = moveaxis(x, static_cast<int>(check_axis("unstack", axis, x.shape())), 0);
  std::vector<X> parts;
  for (std::int64_t i = 0; i < leading.shape(0); ++i) parts.push_back(leading(i));
  return parts;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define WEFT_INSTANTIATE_VIEWS(X)                                      \
  template X permute_dims(const X&, const Dims&);                      \
  template X moveaxis(const X&, int, int);                             \
  template X matrix_transpose(const X&);                               \
  template X broadcast_to(const X&, const Shape&);                     \
  template X flip(const X&, const Axes&);                              \
  template X expand_dims(const X&, int);                               \
  template X squeeze(const X&, const Axes&);                           \
  template X diagonal(const X&, std::int64_t);                         \
  template X sliding_window_view(const X&, const Shape&, const Axes&); \
  template std::vector<X> unstack(const X&, int)
// NOLINTEND(bugprone-macro-parentheses)
WEFT_INSTANTIATE_VIEWS(Tensor);
WEFT_INSTANTIATE_VIEWS(Expr);

}  // namespace weft
