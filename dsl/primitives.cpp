// Building primitive terms.
#include "dsl/primitives.hpp"

#include "dsl/views.hpp"

namespace weft::detail {

using ir::NodeKind;

Draft node(Operation operation, NodeKind kind, DType dtype, const Shape& shape, std::initializer_list<Expr> operands) {
  check_shape(operation, shape);
  Draft result(kind, dtype, shape);
  for (const Expr& operand : operands) result->add_operand(operation, term_of(operand));
  return result;
}

Draft routine(Operation operation, NodeKind kind, DType dtype, const Shape& shape,
              std::initializer_list<Expr> operands) {
  Draft result = node(operation, kind, dtype, shape, operands);
  join_devices(operation, result->device, cpu());
  return result;
}

Expr constant_on(std::optional<Device> device, Scalar number, DType dtype) {
  return on_parts(astype(constant(number), dtype), [&](const Expr& part) -> Expr {
    Draft result = view(term_of(part), {});
    result->device = device;
    return result;
  });
}

std::vector<Expr> real_parts(std::span<const Expr> formulas) {
  std::vector<Expr> parts;
  for (const Expr& each : formulas) {
    parts.push_back(real(each));
    if (ir::is_complex(each.dtype())) parts.push_back(imag(each));
  }
  return parts;
}

std::uint64_t mask_of(Operation operation, const Axes& axes, const Shape& shape) {
  return axes.list ? check_axes(operation, *axes.list, shape) : (std::uint64_t{1} << shape.size()) - 1;
}

Shape reduced(const Shape& shape, std::uint64_t axes, KeepDims keep) {
  Shape result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!has_axis(axes, axis) || keep == keepdims) result.push_back(has_axis(axes, axis) ? 1 : shape[axis]);
  }
  return result;
}

Expr reduce(ir::Reducer reducer, const Expr& x, std::uint64_t axes, KeepDims keep) {
  if (ir::is_complex(x.dtype())) {
    if (reducer == ir::Reducer::sum)
      return on_parts(x, [&](const Expr& part) { return reduce(reducer, part, axes, keep); });
    if (reducer != ir::Reducer::prod) fail("{}: complex numbers have no order", to_string(reducer));
    const auto times = [](std::span<const Expr> a, std::span<const Expr> b) { return std::vector{a[0] * b[0]}; };
    return reduce_in_any_order({x}, {1}, times, axes, keep).front();
  }
  Draft result = node("reduce", NodeKind::reduce, x.dtype(), reduced(x.shape(), axes, keep), {x});
  result->reducer = reducer;
  result->immediate = axes;
  if (reducer == ir::Reducer::argmax || reducer == ir::Reducer::argmin) {
    result->add_operand("reduce", *iota(x.shape(), axes));
    result->member = 1;
    result->dtype = result->operands().back()->dtype;
  }
  return result;
}

Expr summable(const Expr& x) {
  const DType dtype = x.dtype();
  return astype(x, ir::is_half(dtype) ? f32 : ir::is_inexact(dtype) ? dtype : ir::is_unsigned(dtype) ? u64 : i64);
}

Expr positions_along(const Shape& shape, std::size_t axis) {
  return iota(with_extent(Dims::filled(shape.size(), 1), axis, shape[axis]), std::uint64_t{1} << axis);
}

Expr stretch(const Expr& x, std::size_t axis, std::int64_t first, std::int64_t count) {
  ir::View through = whole_view_of(x.shape());
  through.shape[axis] = count;
  through.steps[axis] = count > 1 ? 1 : 0;
  through.origin[axis] = first;
  return viewed(x, through);
}

Expr with_axes_around(const Expr& x, std::size_t before, std::size_t after) {
  std::vector<Index> subscripts(before + 1 + after, newaxis);
  subscripts[before] = ellipsis;
  return x.index(subscripts);
}

Expr around(const Expr& x, std::size_t axis) {
  const std::uint64_t before = (std::uint64_t{1} << axis) - 1;
  return x.reshape({count_along(x.shape(), before), x.shape()[axis], count_along(x.shape(), ~(2 * before + 1))});
}

Expr reduced_axes_last(const Expr& x, std::uint64_t axes) {
  Dims order;
  for (const bool is_reduced : {false, true}) {
    for (int axis = 0; axis < x.ndim(); ++axis) {
      if (has_axis(axes, axis) == is_reduced) order.push_back(axis);
    }
  }
  return permute_dims(x, order).reshape({count_along(x.shape(), ~axes), count_along(x.shape(), axes)});
}

Expr in_memory(const Expr& x) {
  return on_parts(x, [](const Expr& part) -> Expr {
    return node("store", NodeKind::in_memory, part.dtype(), part.shape(), {part});
  });
}

}  // namespace weft::detail
