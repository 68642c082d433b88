// Subscripts, transposes and reshapes, and the derivative of any view.
#include "dsl/views.hpp"

#include <algorithm>

#include <weft/views.hpp>

#include "dsl/derivative.hpp"
#include "dsl/matmul.hpp"

namespace weft {
namespace {

using detail::Access;
using detail::Cotangent;
using detail::empty_view_of;
using detail::term_of;
using ir::View;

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

View transposed(const Shape& shape) {
  View view = empty_view_of(shape);
  for (std::size_t axis = shape.size(); axis-- > 0;) view.add_axis(shape[axis], axis, 1);
  return view;
}

detail::ArrayRef through(const detail::Array& array, const View& view) {
  return relaid(array, view.shape, view.strides_in(array.strides), view.offset_in(array.strides));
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

/// Two axes of `x` step along one of the source, as windows do. Each sum of their positions gets the total of its
/// elements, along `kept`, and the other axis is left with extent 1.
Expr overlaps_added(const Expr& x, int kept, int folded) {
  const std::int64_t width = x.shape(folded);
  std::vector<Padding> widths(x.ndim());
  widths[kept] = width - 1;
  const Expr windows = sliding_window_view(pad(flip(x, folded), widths), {width}, kept);
  View skewed = empty_view_of(windows.shape());
  for (int axis = 0; axis < windows.ndim(); ++axis) skewed.add_axis(axis == folded ? 1 : windows.shape(axis), axis, 1);
  skewed.diagonal = folded;
  return detail::add_up(detail::viewed(windows, skewed), std::uint64_t{1} << x.ndim());
}

/// `x` with zeros between its elements along `axis`, so that they lie `step` apart.
Expr dilated(const Expr& x, int axis, std::int64_t step) {
  const Expr spaced = pad(detail::around(x, axis)(all, all, newaxis), {{}, {}, {0, step - 1}, {}});
  const std::int64_t extent = x.shape(axis);
  return detail::stretch(spaced.reshape(ir::with_extent(x.shape(), axis, extent * step)), axis, 0,
                         (extent - 1) * step + 1);
}

}  // namespace

// The cotangent is summed wherever the view repeats, and then is itself viewed as the box that holds what was shown.
void detail::pull_view(const Term& term, const Cotangent& g, Adjoint& operand) {
  const View& view = term.view();
  const std::size_t rank = view.origin.size();
  Shape once = view.shape;
  for (std::size_t axis = 0; axis < once.size(); ++axis) once[axis] = view.steps[axis] == 0 ? 1 : once[axis];
  Cotangent part = g.summed_to(once);

  // For each axis of the source, the one of the view that steps along it.
  std::vector<std::optional<int>> movers(rank);
  for (int axis = 0; axis < std::ssize(once); ++axis) {
    if (once[axis] == 1) continue;
    std::optional<int>& mover = movers[view.axes[axis]];
    if (const std::optional<int> rival = std::exchange(mover, axis)) {
      const auto [shorter, longer] =
          once[axis] < part.shape()[*rival] ? std::pair(axis, *rival) : std::pair(*rival, axis);
      part = part.moved([&](const Expr& x) { return overlaps_added(x, longer, shorter); });
      mover = longer;
    }
  }

  View box = empty_view_of(part.shape());
  Dims origin = view.origin;
  const bool is_diagonal = view.diagonal >= 0 && once.back() > 1;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (!movers[axis]) {
      box.add_axis(is_diagonal && std::cmp_equal(axis, view.diagonal) ? once.back() : 1, 0, 0);
      continue;
    }
    const int mover = *movers[axis];
    const std::int64_t step = view.steps[mover];
    if (std::abs(step) > 1)
      part = part.with_flags().moved([&](const Expr& x) { return dilated(x, mover, std::abs(step)); });
    const std::int64_t extent = part.shape()[mover];
    box.add_axis(extent, mover, step > 0 ? 1 : -1);
    if (step < 0) origin[axis] -= box.origin[mover] = extent - 1;
  }
  part = part.viewed(box);
  if (is_diagonal)
    part = part.only_where(positions_along(box.shape, view.axes.back()) == positions_along(box.shape, view.diagonal));
  operand.add(Adjoint::Patch{origin, part});
}

View detail::whole_view_of(const Shape& source) {
  View view = empty_view_of(source);
  for (std::size_t axis = 0; axis < source.size(); ++axis) view.add_axis(source[axis], axis, 1);
  return view;
}

Tensor detail::viewed(const Tensor& x, const View& view) { return Access::tensor(through(array_of(x), view)); }

// A view of a bare tensor reads only the elements that it shows, so writes to the others leave it valid.
Expr detail::viewed(const Expr& x, const View& view) {
  return detail::on_parts(x, [&](const Expr& part) -> Expr {
    const detail::Term& source = term_of(part);
    const bool is_bare = source.kind == ir::NodeKind::input && !source.parameter && !source.reading().is_stale();
    if (is_bare) return detail::input(through(source.reading().array(), view));
    return detail::view(source, view);
  });
}

Tensor Tensor::index(std::span<const Index> indices) const {
  return detail::viewed(*this, subscripted(shape(), indices));
}
Expr Expr::index(std::span<const Index> indices) const { return detail::viewed(*this, subscripted(shape(), indices)); }

Tensor Tensor::T() const { return detail::viewed(*this, transposed(shape())); }
Expr Expr::T() const { return detail::viewed(*this, transposed(shape())); }

Tensor Tensor::reshape(const Shape& shape) const {
  const Shape to = resolved(this->shape(), shape);
  const std::optional<Strides> strides = ir::reshaped_strides(array_->shape, array_->strides, to);
  return strides ? Access::tensor(relaid(*array_, to, *strides)) : copy().reshape(to);
}

Expr Expr::reshape(const Shape& shape) const {
  const Shape to = resolved(this->shape(), shape);
  return detail::on_parts(*this, [&](const Expr& part) -> Expr {
    if (to == part.shape() && !term_of(part).weak) return part;
    detail::Draft result(ir::NodeKind::reshape, part.dtype(), to);
    result->add_operand("reshape", term_of(part));
    return result;
  });
}

}  // namespace weft
