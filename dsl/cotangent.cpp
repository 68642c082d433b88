// Arithmetic on cotangents, and moving them between shapes.
#include "dsl/cotangent.hpp"

#include <algorithm>

#include "dsl/views.hpp"

namespace weft::detail {
namespace {

using namespace literals;
using ir::NodeKind;
using ir::Op;
using Flags = std::optional<Expr>;

Expr with_rank(const Expr& x, std::size_t rank) {
  return x.shape().size() == rank ? x : with_axes_around(x, rank - x.shape().size(), 0);
}

/// `x` without its leading axes, which have extent 1.
Expr at_most_rank(const Expr& x, std::size_t rank) {
  return x.shape().size() <= rank ? x : x.index(std::vector<Index>(x.shape().size() - rank, 0));
}

/// Those of the axes in a mask along which `x` has more than one element.
std::uint64_t long_axes(const Expr& x, std::uint64_t axes) { return axes & repeated_axes({}, x.shape()); }

bool is_one(const Term* x) {
  while (x->kind == NodeKind::view) x = x->operands()[0];
  return x->kind == NodeKind::constant && ir::decode_real(x->dtype, x->immediate) == 1;
}

const Term* term_in(const Flags& flags) { return flags ? &term_of(*flags) : nullptr; }

bool applies(const Term& x, Op op) { return x.kind == NodeKind::apply && x.op == op; }

bool are_opposite(const Term& a, const Term& b) {
  return (applies(a, Op::bitwise_invert) && a.operands()[0] == &b) ||
         (applies(b, Op::bitwise_invert) && b.operands()[0] == &a);
}

/// Where the two branches of one `where` meet again, its condition drops out.
Flags either(const Flags& first, const Flags& second) {
  if (!first || !second) return {};
  const auto& [a, b] = std::tie(term_of(*first), term_of(*second));
  if (are_opposite(a, b)) return {};
  const bool are_branches = applies(a, Op::bitwise_and) && applies(b, Op::bitwise_and) &&
                            a.operands()[0] == b.operands()[0] && are_opposite(*a.operands()[1], *b.operands()[1]);
  return are_branches ? share(*a.operands()[0]) : *first | *second;
}

Shape long_extents(const Shape& shape) { return reduced(shape, ~repeated_axes({}, shape), {}); }

/// Whether it keeps all the elements of `source` in their order.
bool only_reshapes(const ir::View& view, const Shape& source) {
  return long_extents(view.shape) == long_extents(source) &&
         ir::is_row_major(view.shape, view.strides_in(ir::row_major_strides(source)));
}

/// `x` through `view`. A library writes its result in place if that is reshaped, but not if it is viewed, so a view
/// that moves nothing, or undoes the one before, is left out.
Expr plainly_viewed(const Expr& x, const ir::View& view) {
  const Term* source = &term_of(x);
  while (source->is_marker()) source = source->operands().back();
  const bool is_whole = source->kind == NodeKind::reshape || ir::is_library_call(source->kind);
  if (is_whole && only_reshapes(view, x.shape())) return x.reshape(view.shape);
  if (const Term& term = term_of(x); term.kind == NodeKind::view && term.operands()[0]->shape == view.shape) {
    const Strides strides = view.strides_in(term.view().strides_in(ir::row_major_strides(view.shape)));
    const Term& before = *term.operands()[0];
    if (ir::is_row_major(view.shape, strides) && before.device == term.device && !before.weak) return share(before);
  }
  return viewed(x, view);
}

/// `x`, which broadcasts to the source of `view`, through that view as far as `x` varies.
Expr through(const Expr& x, ir::View view) {
  if (x.ndim() == 0) return x;
  const Expr source = with_rank(x, view.origin.size());
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.steps[axis] != 0 && source.shape()[view.axes[axis]] != 1) continue;
    view.shape[axis] = 1;
    view.steps[axis] = 0;
  }
  for (std::size_t axis = 0; axis < view.origin.size(); ++axis) {
    if (source.shape()[axis] == 1) view.origin[axis] = 0;
  }
  return view.changes(source.shape()) ? plainly_viewed(source, view) : source;
}

/// Joins what `pick` takes from each part, and broadcasts along the other axes only as far as some part needs.
Expr join_each(std::span<const Cotangent> parts, std::size_t axis, const auto& pick) {
  Formulas picked;
  Shape shape = Dims::filled(parts.front().shape().size(), 1);
  for (const Cotangent& part : parts) {
    picked.push_back(with_rank(pick(part), shape.size()));
    broadcast_into("grad", shape, with_extent(picked.back().shape(), axis, 1));
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Shape wanted = with_extent(shape, axis, parts[i].shape()[axis]);
    if (picked[i].shape() != wanted) picked[i] = broadcast_to(picked[i], wanted);
  }
  return concat(picked, static_cast<int>(axis));
}

}  // namespace

std::uint64_t repeated_axes(const Shape& from, const Shape& to) {
  const std::size_t added = to.size() - from.size();
  std::uint64_t axes = 0;
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis] != (axis < added ? 1 : from[axis - added])) axes |= std::uint64_t{1} << axis;
  }
  return axes;
}

Cotangent Cotangent::dead(const Shape& shape) const {
  Cotangent result(constant_on(device(), 0, dtype()), shape);
  result.live_ = constant_on(device(), false, bool_);
  return result;
}

Expr Cotangent::zeroed() const { return live_ && !is_zeroed_ ? where(*live_, values_, 0_c) : values_; }
Expr Cotangent::values() const { return with_rank(zeroed(), shape_.size()); }
Expr Cotangent::in_full(const Expr& x) const { return x.shape() == shape_ ? x : weft::broadcast_to(x, shape_); }

Flags Cotangent::strict_flags() const {
  return live_ && guard_ == Guard::strict ? Flags(with_rank(*live_, shape_.size())) : std::nullopt;
}

// A factor that stands as it is needs no copy before a library reads it.
Cotangent Cotangent::operator*(const Expr& factor) const {
  const bool is_factor = factor.dtype() == dtype() && !term_of(factor).weak && term_of(factor).device == device() &&
                         !ir::is_complex(dtype()) && is_one(&term_of(values_));
  return {*this, is_factor ? factor : values_ * factor, false};
}

Cotangent Cotangent::operator/(const Expr& divisor) const { return {*this, values_ / divisor, false}; }
Cotangent Cotangent::operator-() const { return {*this, -values_, is_zeroed_}; }
Cotangent Cotangent::astype(DType dtype) const { return {*this, values_.astype(dtype), is_zeroed_}; }

Cotangent Cotangent::only_where(const Expr& flags, Guard guard) const {
  Cotangent result(*this, values_, false);
  result.live_ = live_ ? *live_ & flags : flags;
  result.guard_ = std::max(live_ ? guard_ : Guard::cheap, guard);
  return result;
}

Cotangent Cotangent::known_zero_unless(const Expr& flags) const {
  return {only_where(flags), values_, is_zeroed_ || !live_};
}

Cotangent operator+(const Cotangent& a, const Cotangent& b) {
  const bool are_alike = term_in(a.live_) == term_in(b.live_);
  Cotangent sum = are_alike ? Cotangent(a, a.values_ + b.values_, a.is_zeroed_ && b.is_zeroed_)
                            : Cotangent(a.zeroed() + b.zeroed(), a.shape_);
  if (!are_alike) sum.live_ = either(a.live_, b.live_);
  sum.guard_ = sum.live_ ? std::max(a.guard_, b.guard_) : Cotangent::Guard::cheap;
  return sum;
}

Cotangent Cotangent::broadcast_to(const Shape& shape) const {
  Cotangent result = *this;
  result.shape_ = shape;
  return result;
}

Flags Cotangent::live_along(std::uint64_t axes) const {
  if (!live_) return {};
  const Expr flags = with_rank(*live_, shape_.size());
  if (long_axes(flags, axes) == 0) return live_;
  if (guard_ == Guard::cheap) return {};
  return reduce(ir::Reducer::max, flags, long_axes(flags, axes), keepdims);
}

Cotangent Cotangent::summed_to(const Shape& shape) const {
  if (shape == shape_) return *this;
  const std::uint64_t axes = repeated_axes(shape, shape_);
  Expr total = values();
  const std::uint64_t summed = long_axes(total, axes);
  if (summed != 0) total = reduce(ir::Reducer::sum, total, summed, keepdims);
  if (summed != axes) total = total * count_along(shape_, axes & ~summed);

  Cotangent result(at_most_rank(total, shape.size()), shape);
  if (const Flags flags = live_along(axes)) result.live_ = at_most_rank(*flags, shape.size());
  result.guard_ = guard_;
  return result;
}

Cotangent Cotangent::spread_over(const Shape& shape, std::uint64_t axes) const {
  if (shape.size() == shape_.size()) return broadcast_to(shape);
  ir::View view = empty_view_of(shape_);
  for (std::size_t axis = 0, kept = 0; axis < shape.size(); ++axis) {
    const bool is_kept = !has_axis(axes, axis);
    view.add_axis(shape[axis], is_kept ? kept++ : 0, is_kept ? 1 : 0);
  }
  return viewed(view);
}

Cotangent Cotangent::viewed(const ir::View& view) const {
  Cotangent result(*this, through(values_, view), is_zeroed_);
  if (live_) result.live_ = through(*live_, view);
  return result.broadcast_to(view.shape);
}

Cotangent Cotangent::reshaped(const Shape& shape) const {
  const auto reshape = [&](const Expr& x) { return x.size() == 1 ? at_most_rank(x, 0) : in_full(x).reshape(shape); };
  Cotangent result(*this, reshape(values_), is_zeroed_);
  if (live_) result.live_ = reshape(*live_);
  return result.broadcast_to(shape);
}

Cotangent Cotangent::joined(std::span<const Cotangent> parts, std::size_t axis) {
  if (parts.size() == 1) return parts.front();
  const Expr values = join_each(parts, axis, [](const Cotangent& part) { return part.zeroed(); });
  Cotangent result(values, with_extent(parts.front().shape_, axis, values.shape()[axis]));
  if (std::ranges::none_of(parts, [](const Cotangent& part) { return part.live_.has_value(); })) return result;
  result.live_ = join_each(parts, axis, [](const Cotangent& part) { return *part.with_flags().live_; });
  for (const Cotangent& part : parts) result.guard_ = std::max(result.guard_, part.live_ ? part.guard_ : Guard::cheap);
  return result;
}

Cotangent Cotangent::with_flags() const {
  return live_ ? *this : known_zero_unless(constant_on(device(), true, bool_));
}

Cotangent Cotangent::without_cheap_flags() const {
  return guard_ == Guard::strict ? *this : Cotangent(zeroed(), shape_);
}

Cotangent Cotangent::mixed(Expr values, const Shape& shape, std::uint64_t axes) const {
  Cotangent result(*this, std::move(values), false);
  result.live_ = live_along(axes);
  if (result.live_) result.live_ = at_most_rank(*result.live_, shape.size());
  return result.broadcast_to(shape);
}

}  // namespace weft::detail
