// Gathers, scatters, and the selections whose size depends on the data.
#include <limits>

#include "dsl/derivative.hpp"
#include "dsl/recording.hpp"

namespace weft {
namespace {

using namespace detail;
using namespace detail::literals;
using ir::NodeKind;

/// The flags that one thread compacts.
constexpr std::int64_t flags_per_block = 1 << 14;
constexpr std::int64_t no_flags = 0;

/// `indices` from 0 up to `extent`.
Expr checked(Operation operation, const Expr& indices, std::int64_t extent) {
  const DType given = indices.dtype();
  if (!ir::is_integer(given)) fail("{}: indices must be integers, not {}", operation, given);
  if (extent == 0 && indices.size() != 0) fail("{}: no index is in range for an empty axis", operation);
  const DType narrow = extent <= std::numeric_limits<std::int32_t>::max() ? i32 : i64;
  const Expr signed_indices = given == u64 ? astype(minimum(indices, constant(ir::highest(i64))), i64)
                                           : astype(indices, result_type(given, narrow));
  Draft result = node(operation, NodeKind::checked, narrow, indices.shape(), {signed_indices});
  result->immediate = extent;
  return result;
}

/// With the updates in the order of their indices, each element looks for the last one of its own. For a sum, that one
/// first gathers in those before it, in steps that double.
Expr scatter_by_sorting(NodeKind kind, const Expr& x, const Expr& indices, const Expr& values) {
  const Expr order = argsort(indices, 1);
  const Expr targets = in_memory(gather(indices, order, 1));
  Expr updates = gather(values, order, 1);
  const Expr position = positions_along(indices.shape(), 1);
  for (std::int64_t step = 1; kind == NodeKind::scatter_add && step < indices.shape(1); step *= 2) {
    const Expr earlier = maximum(position - step, 0_c);
    const Expr is_same = (position >= step) & (gather(targets, earlier, 1) == targets);
    updates = in_memory(where(is_same, gather(updates, earlier, 1) + updates, updates));
  }
  const Expr own = positions_along(x.shape(), 1);
  const Expr last = in_memory(maximum(count_before(targets, own, 1, Side::right) - 1_c, 0_c));
  const Expr update = gather(updates, last, 1);
  return where(gather(targets, last, 1) == own, kind == NodeKind::scatter_add ? x + update : update, x);
}

/// The inputs are the base, the indices and the updates. An update that a later one overwrites is dead.
Cotangent pull_scatter(NodeKind kind, const Cotangent& g, std::span<const Expr> inputs, std::size_t position) {
  const Expr& at = inputs[1];
  const auto written = [&](const Expr& x) { return gather(x, at, 1); };
  if (kind == NodeKind::scatter_add) return position == 0 ? g : g.moved(written);
  const Expr turn = positions_along(at.shape(), 1);
  const Expr never = broadcast_to(constant_on(g.device(), -1, turn.dtype()), with_extent(at.shape(), 1, g.shape()[1]));
  const Expr last_turn = scatter(never, at, turn, 1);
  return position == 0 ? g.only_where(last_turn < 0_c) : g.moved(written).only_where(written(last_turn) == turn);
}

Expr scattered(Operation operation, NodeKind kind, const Expr& x, const Expr& indices, const Expr& values,
               int given_axis) {
  const std::size_t axis = check_axis(operation, given_axis, x.shape());
  if (x.ndim() == 1 && indices.ndim() > 1 && ir::broadcast(values.shape(), indices.shape()) == indices.shape()) {
    const Expr each = term_of(values).weak ? values : broadcast_to(values, indices.shape()).reshape({indices.size()});
    return scattered(operation, kind, x, indices.reshape({indices.size()}), each, 0);
  }
  const bool picks_slices = indices.ndim() <= 1;
  if (!picks_slices && indices.ndim() != x.ndim())
    fail("{}: indices of shape {} are not a vector, and lack the rank of shape {}", operation, indices.shape(),
         x.shape());
  const Shape shape = with_extent(x.shape(), axis, picks_slices ? indices.size() : indices.shape()[axis]);
  const Expr given =
      indices.ndim() == 0 && values.ndim() + 1 == x.ndim() ? expand_dims(values, static_cast<int>(axis)) : values;
  for (const Shape& each : {given.shape(), picks_slices ? shape : indices.shape()}) {
    if (ir::broadcast(each, shape) != shape)
      fail("{}: shape {} does not broadcast to the {} that is written", operation, each, shape);
  }
  std::optional<Device> device;
  for (const Expr* each : {&x, &indices, &values}) join_devices(operation, device, term_of(*each).device);
  const Expr valid = checked(operation, indices, x.shape()[axis]);
  if (ir::size_of(shape) == 0) return x;

  const DType dtype = x.dtype();
  const bool adds = kind == NodeKind::scatter_add;
  const DType sums = !adds ? dtype : ir::is_half(dtype) ? f32 : dtype == bool_ ? i64 : dtype;
  const Expr base = around(astype(x, sums), axis);
  const Expr at = picks_slices ? valid.reshape({1, -1, 1}) : around(broadcast_to(valid, shape), axis);
  const Expr updates = around(broadcast_to(astype(convert(operation, term_of(given), dtype), sums), shape), axis);
  const auto scatter_part = [&](const Expr& into, const Expr& part) {
    const Expr written = device.value_or(cpu()) == cpu()
                             ? routine(operation, kind, into.dtype(), into.shape(), {into, at, part})
                             : scatter_by_sorting(kind, into, where(full({}, true, bool_, device), at, 0_c), part);
    return with_derivative(written, std::bind_front(pull_scatter, kind), into, at, part);
  };
  const Expr result = ir::is_complex(dtype)
                          ? pair(scatter_part(real(base), real(updates)), scatter_part(imag(base), imag(updates)))
                          : scatter_part(base, updates);
  return astype(result, dtype).reshape(x.shape());
}

/// The row-major positions at which `x` is not zero.
Expr positions_of_nonzero(Operation operation, const Expr& x) {
  Tracing::forbid(operation);
  const std::int64_t size = x.size();
  const Expr flags = astype(x, bool_).reshape({size});
  if (size == 0) return empty({0}, i64, x.device());
  if (!is_on_host(x)) {
    const Tensor seen = cumulative_sum(flags);
    return searchsorted(seen, arange(seen(-1).item<std::int64_t>()), Side::right);
  }
  const Expr stored = term_of(x).kind == NodeKind::input ? flags : Expr(eval(flags));
  // Each block is compacted to its own place, which takes a count of those before it.
  const std::int64_t block = std::min(size, flags_per_block);
  const std::int64_t earlier = (size - 1) / block;
  const Tensor last = count_nonzero(stretch(stored, 0, earlier * block, size - earlier * block));
  const Tensor starts =
      earlier == 0 ? borrow(&no_flags, {1})
                   : eval(cumulative_sum(sum(stretch(stored, 0, 0, earlier * block).reshape({earlier, block}), 1), 0,
                                         Initial::include));
  const std::int64_t count = starts.data<const std::int64_t>()[earlier] + *last.data<const std::int64_t>();
  if (count == 0) return empty({0}, i64);
  Draft result = routine(operation, NodeKind::nonzero, i64, {1, count, 1}, {stored.reshape({1, size, 1}), starts});
  result->immediate = block;
  return Expr(std::move(result)).reshape({count});
}

}  // namespace

Expr take(const Expr& x, const Expr& indices, std::optional<int> axis) {
  if (!axis) return take(x.reshape({x.size()}), indices, 0);
  const std::size_t along = check_axis("take", *axis, x.shape());
  const Expr valid = checked("take", indices, x.shape()[along]);
  // The axis becomes as many as the indices have, of which all but the first are new.
  const Expr listed = valid.ndim() == 0 ? valid(newaxis) : valid;
  Expr source = x;
  for (int added = 1; added < listed.ndim(); ++added) source = expand_dims(source, static_cast<int>(along) + 1);
  const Expr result = gather(source, with_axes_around(listed, along, x.ndim() - along - 1), along);
  return valid.ndim() == 0 ? squeeze(result, along) : result;
}

Expr take_along_axis(const Expr& x, const Expr& indices, int axis) {
  const std::size_t along = check_axis("take_along_axis", axis, x.shape());
  if (indices.ndim() != x.ndim() || !ir::broadcast(with_extent(x.shape(), along, 1), indices.shape())) {
    fail("take_along_axis: indices of shape {} do not match shape {} away from axis {}", indices.shape(), x.shape(),
         axis);
  }
  return gather(x, checked("take_along_axis", indices, x.shape()[along]), along);
}

Expr scatter(const Expr& x, const Expr& indices, const Expr& values, int axis) {
  return scattered("scatter", NodeKind::scatter, x, indices, values, axis);
}

Expr scatter_add(const Expr& x, const Expr& indices, const Expr& values, int axis) {
  return scattered("scatter_add", NodeKind::scatter_add, x, indices, values, axis);
}

std::vector<Tensor> nonzero(const Expr& x) {
  if (x.ndim() == 0) fail("nonzero: shape () has no positions");
  const Expr flat = positions_of_nonzero("nonzero", x);
  std::vector<Expr> coordinates(x.ndim());
  Expr rest = flat;
  for (int axis = x.ndim() - 1; axis > 0; --axis) {
    const Expr outer = apply(ir::Op::quotient, rest, Expr(x.shape(axis)));
    coordinates[axis] = std::exchange(rest, outer) - outer * x.shape(axis);
  }
  coordinates[0] = rest;
  return eval(coordinates);
}

Tensor masked_select(const Expr& x, const Expr& mask) {
  if (mask.dtype() != bool_) fail("masked_select: the mask must be bool, not {}", mask.dtype());
  if (mask.ndim() > x.ndim() || !std::equal(mask.shape().begin(), mask.shape().end(), x.shape().begin())) {
    fail("masked_select: a mask of shape {} does not match the leading axes of shape {}", mask.shape(), x.shape());
  }
  require_constant("masked_select", x);
  std::optional<Device> device = term_of(x).device;
  join_devices("masked_select", device, term_of(mask).device);
  Shape shape{mask.size()};
  for (int axis = mask.ndim(); axis < x.ndim(); ++axis) shape.push_back(x.shape(axis));
  const Expr chosen =
      positions_of_nonzero("masked_select", term_of(mask).device ? mask : mask & full({}, true, bool_, device));
  return gather(x.reshape(shape), with_axes_around(chosen, 0, shape.size() - 1), 0);
}

Tensor repeat(const Expr& x, const Expr& counts, std::optional<int> axis) {
  if (!axis) return repeat(x.reshape({x.size()}), counts, 0);
  const std::int64_t extent = x.shape()[check_axis("repeat", *axis, x.shape())];
  if (!ir::is_integer(counts.dtype()) || ir::broadcast(counts.shape(), {extent}) != Shape{extent}) {
    fail("repeat: needs {} integer counts, not {} of shape {}", extent, counts.dtype(), counts.shape());
  }
  Tracing::forbid("repeat");
  require_constant("repeat", x);
  const Expr each = counts.astype(i64) + full({extent}, 0, i64, term_of(x).device);
  if (any((each < 0_c) | (each > max_elements / std::max<std::int64_t>(extent, 1))).item<bool>())
    fail("repeat: a count is negative, or too large");
  const Tensor ends = cumulative_sum(each);
  const std::int64_t total = extent == 0 ? 0 : ends(-1).item<std::int64_t>();
  if (!is_on_host(ends)) return take(x, searchsorted(ends, arange(total), Side::right), axis);
  // The position in `x` goes up by one wherever a run ends.
  return take(x, cumulative_sum(scatter_add(full({total + 1}, 0), ends, 1))(slice(0, total)), axis);
}

}  // namespace weft
