// Joining, padding and repeating.
#include <algorithm>

#include "dsl/derivative.hpp"
#include "dsl/views.hpp"

namespace weft {
namespace {

using namespace detail;

/// The parts are not empty, and agree in all but their extents along `axis`.
Expr join(std::span<const Expr> parts, std::size_t axis) {
  if (parts.size() == 1) return parts.front();
  const std::size_t group = ir::divide_up(std::ssize(parts), ir::max_arity);
  std::vector<Expr> operands;
  for (std::size_t first = 0; first < parts.size(); first += group)
    operands.push_back(join(parts.subspan(first, std::min(group, parts.size() - first)), axis));
  const auto join_parts = [&](Expr (*part_of)(const Expr&)) -> Expr {
    Draft result(ir::NodeKind::join, ir::part_of(parts.front().dtype()), with_extent(parts.front().shape(), axis, 0));
    result->immediate = axis;
    for (const Expr& operand : operands) {
      result->add_operand("concat", term_of(part_of(operand)));
      result->shape[axis] += operand.shape()[axis];
    }
    check_shape("concat", result->shape);
    return result;
  };
  return ir::is_complex(parts.front().dtype()) ? pair(join_parts(real), join_parts(imag)) : join_parts(real);
}

Expr concatenated(Operation operation, const std::vector<Expr>& parts, std::int64_t given_axis) {
  const Shape first = parts.front().shape();
  const std::size_t axis = check_axis(operation, given_axis, first);
  std::vector<const Term*> terms;
  std::optional<Device> device;
  for (const Expr& part : parts) {
    if (part.ndim() != std::ssize(first) || with_extent(part.shape(), axis, first[axis]) != first) {
      fail("{}: shapes {} and {} differ in more than axis {}", operation, first, part.shape(), axis);
    }
    join_devices(operation, device, terms.emplace_back(&term_of(part))->device);
  }
  const DType dtype = common_type(operation, ir::Rule::common, terms);
  std::vector<Expr> filled;
  for (const Expr& part : parts) {
    if (part.shape()[axis] != 0) filled.push_back(astype(part, dtype));
  }
  return filled.empty() ? full(first, false, dtype, device) : join(filled, axis);
}

/// Each element of `x` `count` times along `axis` if `inner`, and otherwise the whole axis `count` times.
Expr repeated(Operation operation, const Expr& x, std::size_t axis, std::int64_t count, bool inner) {
  if (count < 0) fail("{}: the count {} is negative", operation, count);
  if (count == 1) return x;
  if (x.ndim() == max_rank) {
    const Expr flat = repeated(operation, around(x, axis), 1, count, inner);
    return flat.reshape(with_extent(x.shape(), axis, flat.shape(1)));
  }
  const int added = static_cast<int>(axis) + (inner ? 1 : 0);
  const Expr expanded = expand_dims(x, added);
  const Shape shape = with_extent(expanded.shape(), added, count);
  check_shape(operation, shape);
  if (x.shape()[axis] == 1) return broadcast_to(x, with_extent(x.shape(), axis, count));
  return broadcast_to(expanded, shape).reshape(with_extent(x.shape(), axis, x.shape()[axis] * count));
}

/// Calls `pad_axis(x, axis, width)` for each axis that grows.
Expr pad_each(Expr x, const std::vector<Padding>& widths, auto&& pad_axis) {
  if (widths.size() != 1 && std::ssize(widths) != x.ndim())
    fail("pad: {} widths do not match shape {}", widths.size(), x.shape());
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const Padding width = widths[widths.size() == 1 ? 0 : axis];
    if (std::min(width.before, width.after) < 0 || std::max(width.before, width.after) > max_elements) {
      fail("pad: widths {} and {} are not from 0 to 2^58", width.before, width.after);
    }
    if (width.before + width.after != 0) x = pad_axis(x, axis, width);
  }
  return x;
}

/// What repeats to the right of `x`, starting with `x` itself.
Expr period_of(const Expr& x, int axis, PadMode mode) {
  const std::int64_t n = x.shape(axis);
  if (mode == PadMode::wrap) return x;
  const Expr back = flip(x, axis);
  return concatenated("pad",
                      {x, mode == PadMode::symmetric ? back
                                                     : stretch(back, axis, std::min<std::int64_t>(1, n - 1),
                                                               std::max<std::int64_t>(n - 2, 0))},
                      axis);
}

Expr triangle(Operation operation, const Expr& x, std::int64_t k, bool lower) {
  if (x.ndim() < 2) fail("{}: shape {} has fewer than two axes", operation, x.shape());
  const Expr above = positions_along(x.shape(), x.ndim() - 1) - positions_along(x.shape(), x.ndim() - 2);
  return where(lower ? above <= k : above >= k, x, constant(false));
}

}  // namespace

void detail::pull_join(const Term& term, const Cotangent& g, std::size_t position, Adjoint& operand) {
  ir::View part = whole_view_of(term.operands()[position]->shape);
  for (const Term* earlier : term.operands().first(position))
    part.origin[term.immediate] += earlier->shape[term.immediate];
  operand.add(g.viewed(part), part.shape);
}

Expr concat(const Formulas& parts, int axis) {
  if (parts.empty()) fail("concat: there are no parts");
  return concatenated("concat", parts, axis);
}

Expr stack(const Formulas& parts, int axis) {
  if (parts.empty()) fail("stack: there are no parts");
  const Shape shape = parts.front().shape();
  const int rank = parts.front().ndim();
  if (axis < -rank - 1 || axis > rank) fail("stack: axis {} is out of range for shape {}", axis, shape);
  std::vector<Expr> expanded;
  for (const Expr& part : parts) {
    if (part.shape() != shape) fail("stack: shapes {} and {} differ", shape, part.shape());
    expanded.push_back(expand_dims(part, axis));
  }
  return concatenated("stack", expanded, axis);
}

Expr roll(const Expr& x, std::int64_t shift, const Axes& axes) {
  if (!axes.list) return roll(x.reshape({-1}), shift, 0).reshape(x.shape());
  return roll(x, Dims::filled(axes.list->size(), shift), axes);
}

Expr roll(const Expr& x, const Dims& shifts, const Axes& axes) {
  if (!axes.list || axes.list->size() != shifts.size()) fail("roll: shifts {} need an axis each", shifts);
  Expr result = x;
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    const std::size_t axis = check_axis("roll", (*axes.list)[i], x.shape());
    const std::int64_t n = x.shape()[axis];
    const std::int64_t by = n == 0 ? 0 : (shifts[i] % n + n) % n;
    if (by != 0) result = join(std::array{stretch(result, axis, n - by, by), stretch(result, axis, 0, n - by)}, axis);
  }
  return result;
}

Expr tile(const Expr& x, const Dims& repetitions) {
  Expr result = x;
  while (result.ndim() < std::ssize(repetitions)) result = result(newaxis);
  const std::size_t skipped = result.ndim() - repetitions.size();
  for (std::size_t i = 0; i < repetitions.size(); ++i)
    result = repeated("tile", result, skipped + i, repetitions[i], false);
  return result;
}

Expr repeat(const Expr& x, std::int64_t count, std::optional<int> axis) {
  if (!axis) return repeat(x.reshape({-1}), count, 0);
  return repeated("repeat", x, check_axis("repeat", *axis, x.shape()), count, true);
}

Expr pad(const Expr& x, const std::vector<Padding>& widths, const Expr& value) {
  if (value.size() != 1) fail("pad: the value has shape {}, and must be one element", value.shape());
  const Expr filler = convert("pad", term_of(value), x.dtype()).reshape({});
  return pad_each(x, widths, [&](const Expr& inner, int axis, Padding width) {
    const auto margin = [&](std::int64_t extent) {
      return broadcast_to(filler, with_extent(inner.shape(), axis, extent));
    };
    return concatenated("pad", {margin(width.before), inner, margin(width.after)}, axis);
  });
}

Expr pad(const Expr& x, const std::vector<Padding>& widths, PadMode mode) {
  return pad_each(x, widths, [&](const Expr& inner, int axis, Padding width) {
    const std::int64_t n = inner.shape(axis);
    if (n == 0) fail("pad: axis {} of shape {} is empty, and only a value can fill it", axis, x.shape());
    const auto margin = [&](std::int64_t first, std::int64_t extent) {
      if (mode == PadMode::edge)
        return broadcast_to(stretch(inner, axis, first < 0 ? 0 : n - 1, 1), with_extent(inner.shape(), axis, extent));
      if (extent < n) {
        const std::int64_t skipped = mode == PadMode::reflect ? 1 : 0;
        if (mode == PadMode::wrap) return stretch(inner, axis, first < 0 ? n - extent : 0, extent);
        return flip(stretch(inner, axis, first < 0 ? skipped : n - skipped - extent, extent), axis);
      }
      const Expr period = period_of(inner, axis, mode);
      const Expr position = astype(positions_along(with_extent(inner.shape(), axis, extent), axis), i64);
      return gather(period, (position + first) % period.shape(axis), axis);
    };
    return concatenated("pad", {margin(-width.before, width.before), inner, margin(n, width.after)}, axis);
  });
}

Expr tril(const Expr& x, std::int64_t k) { return triangle("tril", x, k, true); }
Expr triu(const Expr& x, std::int64_t k) { return triangle("triu", x, k, false); }

Expr diag(const Expr& x, std::int64_t k) {
  if (x.ndim() == 2) return diagonal(x, k);
  if (x.ndim() != 1) fail("diag: takes a vector or a matrix, not shape {}", x.shape());
  const std::int64_t margin = std::abs(std::max(k, -max_elements));
  check_shape("diag", {x.size() + margin, x.size() + margin});
  const Expr row = pad(x, {{k > 0 ? margin : 0, k > 0 ? 0 : margin}});
  return where(eye(row.size(), {}, k, bool_), row, constant(false));
}

Expr diff(const Expr& x, int axis, int order) {
  const std::size_t along = check_axis("diff", axis, x.shape());
  if (order < 0) fail("diff: the order {} is negative", order);
  Expr result = x;
  for (std::int64_t n = x.shape()[along] - 1; order > 0 && n >= 0; --order, --n) {
    const auto [earlier, later] = std::pair(stretch(result, along, 0, n), stretch(result, along, 1, n));
    result = x.dtype() == bool_ ? later != earlier : later - earlier;
  }
  return result;
}

std::vector<Expr> meshgrid(const Formulas& vectors, Indexing indexing) {
  const auto axis_of = [&](std::size_t i) {
    return indexing == Indexing::xy && i < 2 && vectors.size() > 1 ? 1 - i : i;
  };
  const Shape ones = Dims::filled(vectors.size(), 1);
  Shape shape = ones;
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    if (vectors[i].ndim() != 1) fail("meshgrid: takes vectors, not shape {}", vectors[i].shape());
    shape[axis_of(i)] = vectors[i].size();
  }
  std::vector<Expr> grids;
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    grids.push_back(broadcast_to(vectors[i].reshape(with_extent(ones, axis_of(i), vectors[i].size())), shape));
  }
  return grids;
}

}  // namespace weft
