// Each view is worked out once, from a shape alone, and then applied to a tensor's strides or to a formula.
#include <algorithm>
#include <numeric>

#include <weft/views.hpp>

#include "dsl/complex.hpp"

namespace weft {
namespace {

using detail::Access;
using detail::array_of;
using detail::term_of;
using ir::View;

View empty_view_of(const Shape& source) { return {{}, {}, {}, Dims::filled(source.size(), 0)}; }

void add_range(View& view, std::size_t axis, std::int64_t extent, const Slice& range) {
  if (range.step == 0) fail("index: the step of a slice cannot be 0");
  const bool forwards = range.step > 0;
  const std::int64_t first = forwards ? 0 : -1;
  const std::int64_t last = forwards ? extent : extent - 1;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, first, last) : otherwise;
  };
  const std::int64_t start = bound(range.start, forwards ? first : last);
  const std::int64_t distance = bound(range.stop, forwards ? last : first) - start;
  const bool is_empty = forwards ? distance <= 0 : distance >= 0;
  view.origin[axis] = is_empty ? 0 : start;
  view.add_axis(is_empty ? 0 : (distance - (forwards ? 1 : -1)) / range.step + 1, axis, range.step);
}

View subscripted(const Shape& shape, std::span<const Index> indices) {
  const auto count = [&](Index::Kind kind) {
    return static_cast<std::size_t>(std::ranges::count(indices, kind, &Index::kind));
  };
  const std::size_t named = count(Index::Kind::position) + count(Index::Kind::range);
  if (named > shape.size()) fail("index: {} subscripts are too many for shape {}", named, shape);
  if (count(Index::Kind::rest) > 1) fail("index: there can be only one ellipsis");

  View view = empty_view_of(shape);
  std::size_t axis = 0;
  const auto keep_until = [&](std::size_t end) {
    for (; axis < end; ++axis) view.add_axis(shape[axis], axis, 1);
  };
  for (const Index& index : indices) {
    switch (index.kind) {
      case Index::Kind::position:
        if (index.position < -shape[axis] || index.position >= shape[axis]) {
          fail("index: {} is out of range for axis {} of shape {}", index.position, axis, shape);
        }
        view.origin[axis] = index.position + (index.position < 0 ? shape[axis] : 0);
        ++axis;
        break;
      case Index::Kind::range:
        add_range(view, axis, shape[axis], index.range);
        ++axis;
        break;
      case Index::Kind::new_axis: view.add_axis(1, 0, 0); break;
      case Index::Kind::rest: keep_until(axis + shape.size() - named); break;
    }
  }
  keep_until(shape.size());
  return view;
}

View permuted(const Shape& shape, const Dims& axes) {
  if (axes.size() != shape.size()) fail("permute_dims: axes {} do not name each axis of shape {}", axes, shape);
  detail::check_axes("permute_dims", axes, shape);
  View view = empty_view_of(shape);
  for (const std::int64_t given : axes) {
    const std::size_t axis = detail::check_axis("permute_dims", given, shape);
    view.add_axis(shape[axis], axis, 1);
  }
  return view;
}

View transposed(const Shape& shape) {
  View view = empty_view_of(shape);
  for (std::size_t axis = shape.size(); axis-- > 0;) view.add_axis(shape[axis], axis, 1);
  return view;
}

View broadcast(const Shape& shape, const Shape& to) {
  detail::check_shape("broadcast_to", to);
  if (ir::broadcast(shape, to) != to) fail("broadcast_to: shape {} does not broadcast to {}", shape, to);
  View view = empty_view_of(shape);
  const std::size_t added = to.size() - shape.size();
  for (std::size_t axis = 0; axis < added; ++axis) view.add_axis(to[axis], 0, 0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    view.add_axis(to[added + axis], axis, shape[axis] == 1 ? 0 : 1);
  return view;
}

detail::ArrayRef through(const detail::Array& array, const View& view) {
  Strides strides = view.steps;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= array.strides[view.axes[axis]];
  const std::int64_t offset =
      std::inner_product(view.origin.begin(), view.origin.end(), array.strides.begin(), std::int64_t{0});
  return relaid(array, view.shape, strides, offset);
}

Tensor through(const Tensor& x, const View& view) { return Access::tensor(through(array_of(x), view)); }

// A view of a bare tensor reads only the elements that it shows, so writes to the others leave it valid.
Expr through(const Expr& x, const View& view) {
  return detail::on_parts(x, [&](const Expr& part) -> Expr {
    const detail::Term& source = term_of(part);
    const bool is_bare = source.kind == ir::NodeKind::input && !source.parameter && !source.reading().is_stale();
    if (is_bare) return detail::input(through(source.reading().array(), view));
    return detail::view(source, view);
  });
}

/// `wanted`, with its -1 worked out.
Shape resolved(const Shape& shape, const Shape& wanted) {
  Shape result = wanted;
  const auto unknown = static_cast<std::size_t>(std::ranges::find(wanted, -1) - wanted.begin());
  if (unknown < wanted.size()) result[unknown] = 1;
  if (std::ranges::any_of(result, [](std::int64_t extent) { return extent < 0; })) {
    fail("reshape: shape {} may have one -1, and no other negative extent", wanted);
  }
  detail::check_shape("reshape", result);
  const std::int64_t known = ir::size_of(result);
  if (unknown < wanted.size() && known == 0) fail("reshape: the -1 in {} could be any extent", wanted);
  if (unknown < wanted.size()) result[unknown] = ir::size_of(shape) / known;
  if (ir::size_of(result) != ir::size_of(shape)) {
    fail("reshape: the {} elements of shape {} do not fill shape {}", ir::size_of(shape), shape, wanted);
  }
  return result;
}

/// Each new axis takes its extent from a run of evenly spaced elements, which grows by whole old axes.
std::optional<Strides> strides_for(const detail::Array& array, const Shape& shape) {
  if (ir::size_of(shape) == 0) return ir::row_major_strides(shape);
  Strides strides = shape;
  std::int64_t run = 1;
  std::int64_t spacing = 1;
  for (std::size_t axis = shape.size(), old = array.shape.size(); axis-- > 0;) {
    for (; run % shape[axis] != 0; run *= array.shape[old]) {
      if (array.shape[--old] == 1) continue;
      if (run == 1) spacing = array.strides[old];
      if (array.strides[old] != spacing * run) return {};
    }
    strides[axis] = spacing;
    spacing *= shape[axis];
    run /= shape[axis];
  }
  return strides;
}

}  // namespace

Tensor Tensor::index(std::span<const Index> indices) const { return through(*this, subscripted(shape(), indices)); }
Expr Expr::index(std::span<const Index> indices) const { return through(*this, subscripted(shape(), indices)); }

Tensor Tensor::T() const { return through(*this, transposed(shape())); }
Expr Expr::T() const { return through(*this, transposed(shape())); }

template <Viewable X>
X permute_dims(const X& x, const Dims& axes) {
  return through(x, permuted(x.shape(), axes));
}

template <Viewable X>
X broadcast_to(const X& x, const Shape& shape) {
  return through(x, broadcast(x.shape(), shape));
}

#define WEFT_INSTANTIATE_VIEWS(X)                 \
  template X permute_dims(const X&, const Dims&); \
  template X broadcast_to(const X&, const Shape&)
WEFT_INSTANTIATE_VIEWS(Tensor);
WEFT_INSTANTIATE_VIEWS(Expr);

Tensor Tensor::reshape(const Shape& shape) const {
  const Shape to = resolved(this->shape(), shape);
  const std::optional<Strides> strides = strides_for(*array_, to);
  return strides ? Access::tensor(relaid(*array_, to, *strides)) : copy().reshape(to);
}

Expr Expr::reshape(const Shape& shape) const {
  const Shape to = resolved(this->shape(), shape);
  return detail::on_parts(*this, [&](const Expr& part) -> Expr {
    detail::Draft result(ir::NodeKind::reshape, part.dtype(), to);
    result->add_operand("reshape", term_of(part));
    return result;
  });
}

}  // namespace weft
