// Allocating, borrowing and generating tensors.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include <weft/functions.hpp>

#include "dsl/complex.hpp"
#include "ir/float_mode.hpp"

namespace weft {
namespace {

using detail::Access;
using detail::term_of;

Expr filled(detail::Operation operation, const Shape& shape, Scalar value, DType dtype, std::optional<Device> device) {
  detail::check_shape(operation, shape);
  const Dims none_moves = Dims::filled(shape.size(), 0);
  return detail::on_parts(detail::convert(operation, term_of(value), dtype), [&](const Expr& number) -> Expr {
    detail::Draft result = detail::view(term_of(number), {shape, none_moves, none_moves, {}});
    result->device = device;
    return result;
  });
}

/// How many steps from `start` stay short of `stop`; more than `max_elements` if there are too many to count.
std::int64_t steps_between(Scalar start, Scalar stop, Scalar step, bool real) {
  constexpr std::int64_t too_many = detail::max_elements + 1;
  if (real) {
    const double steps = std::ceil((stop.real() - start.real()) / step.real());
    return steps <= 0 ? 0 : steps <= detail::max_elements ? static_cast<std::int64_t>(steps) : too_many;
  }
  const bool forwards = step.integer() > 0;
  const auto [low, high] =
      forwards ? std::pair(start.integer(), stop.integer()) : std::pair(stop.integer(), start.integer());
  if (low >= high) return 0;
  const std::uint64_t distance = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
  const auto stride = static_cast<std::uint64_t>(step.integer());
  return static_cast<std::int64_t>(
      std::min<std::uint64_t>((distance - 1) / (forwards ? stride : -stride) + 1, too_many));
}

Strides strides_of(const Arrangement& arrangement, const Shape& shape) {
  if (arrangement.strides) return *arrangement.strides;
  if (arrangement.order == row_major) return ir::row_major_strides(shape);
  Strides strides;
  for (std::int64_t stride = 1; const std::int64_t extent : shape) {
    strides.push_back(std::exchange(stride, stride * std::max<std::int64_t>(extent, 1)));
  }
  return strides;
}

Tensor borrowed(std::byte* data, bool read_only, const Shape& shape, DType dtype, const Arrangement& arrangement,
                const Device& device, Owner owner) {
  detail::check_shape("borrow", shape);
  const Strides strides = strides_of(arrangement, shape);
  if (strides.size() != shape.size()) fail("borrow: strides {} do not match shape {}", strides, shape);
  const DefaultFloatMode mode;
  double reach = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    reach +=
        std::abs(static_cast<double>(strides[axis])) * static_cast<double>(std::max<std::int64_t>(shape[axis] - 1, 0));
  }
  if (reach > detail::max_elements) fail("borrow: strides {} of shape {} span more than 2^58 elements", strides, shape);
  if (data == nullptr && ir::size_of(shape) != 0) fail("borrow: the pointer is null, and shape {} is not empty", shape);
  if (const auto address = reinterpret_cast<std::uintptr_t>(data); address % size_of(ir::part_of(dtype)) != 0) {
    fail("borrow: address {:#x} is not a multiple of {}, the size of {}", address, size_of(ir::part_of(dtype)),
         ir::part_of(dtype));
  }
  detail::Ref<detail::Storage> storage(new detail::Storage(std::move(owner)));
  return Access::tensor(
      detail::ArrayRef(new detail::Array(std::move(storage), data, dtype, shape, strides, device, read_only)));
}

}  // namespace

Tensor empty(const Shape& shape, DType dtype, const Device& device) {
  detail::check_shape("empty", shape);
  return Access::tensor(detail::allocate(backends::backend_for(device), device, dtype, shape));
}

Tensor zeros(const Shape& shape, DType dtype, const Device& device) {
  return filled("zeros", shape, false, dtype, device);
}

Tensor ones(const Shape& shape, DType dtype, const Device& device) {
  return filled("ones", shape, true, dtype, device);
}

Expr full(const Shape& shape, Scalar value, std::optional<DType> dtype, std::optional<Device> device) {
  return filled("full", shape, value, dtype.value_or(value.dtype()), device);
}

Expr full_like(const Expr& x, Scalar value) {
  return filled("full_like", x.shape(), value, x.dtype(), term_of(x).device);
}

Expr arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype, std::optional<Device> device) {
  const DefaultFloatMode mode;
  const bool real = start.dtype() == f64 || stop.dtype() == f64 || step.dtype() == f64;
  for (const Scalar number : {start, stop, step}) {
    if (number.dtype() == c128 || number.dtype() == u64) fail("arange: takes reals, and integers that fit in i64");
  }
  if (step.real() == 0) fail("arange: the step cannot be 0");
  const std::int64_t count = steps_between(start, stop, step, real);
  if (count > detail::max_elements) {
    fail("arange: from {} to {} by {} is not a count of at most 2^58", start.real(), stop.real(), step.real());
  }
  detail::Draft positions = detail::iota({count}, 1);
  positions->device = device;
  const DType result = dtype.value_or(real ? f64 : i64);
  if (real) return astype(start + astype(std::move(positions), f64) * step, result);

  // Wrapping on the way does no harm, so the values need no wider type than holds the two ends.
  const std::uint64_t span = static_cast<std::uint64_t>(std::max<std::int64_t>(count - 1, 0)) * step.integer();
  const auto last = static_cast<std::int64_t>(start.integer() + span);
  for (const std::int64_t end : {start.integer(), last}) {
    if (ir::is_integer(result)) detail::encode("arange", end, result);
  }
  const bool is_narrow =
      result != i64 && result != u64 &&
      std::ranges::all_of(std::array{start.integer(), last, step.integer()}, std::in_range<std::int32_t, std::int64_t>);
  return astype(start + astype(std::move(positions), is_narrow ? i32 : i64) * step, result);
}

Expr arange(Scalar stop, std::optional<DType> dtype, std::optional<Device> device) {
  return arange(0, stop, 1, dtype, device);
}

Expr linspace(Scalar start, Scalar stop, std::int64_t count, bool endpoint, std::optional<DType> dtype,
              std::optional<Device> device) {
  detail::check_shape("linspace", {count});
  detail::Draft positions = detail::iota({count}, 1);
  positions->device = device;
  const Expr steps = std::move(positions);
  const std::int64_t intervals = std::max<std::int64_t>(count - (endpoint ? 1 : 0), 1);
  const Expr from = start * detail::constant(1.0);
  Expr result = from + astype(steps, f64) * ((stop - from) / intervals);
  if (endpoint) result = where(steps == intervals, stop, result);
  return astype(dtype && !ir::is_inexact(*dtype) ? floor(result) : result, dtype.value_or(result.dtype()));
}

Expr eye(std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k, DType dtype,
         std::optional<Device> device) {
  const Shape shape{rows, columns.value_or(rows)};
  detail::check_shape("eye", shape);
  detail::Draft column = detail::iota(shape, 0b10);
  column->device = device;
  return astype(Expr(std::move(column)) - detail::iota(shape, 0b01) == k, dtype);
}

Tensor borrow(void* data, const Shape& shape, DType dtype, const Arrangement& arrangement, const Device& device,
              Owner owner) {
  return borrowed(static_cast<std::byte*>(data), false, shape, dtype, arrangement, device, std::move(owner));
}

Tensor borrow(const void* data, const Shape& shape, DType dtype, const Arrangement& arrangement, const Device& device,
              Owner owner) {
  auto* bytes = static_cast<std::byte*>(const_cast<void*>(data));
  return borrowed(bytes, true, shape, dtype, arrangement, device, std::move(owner));
}

}  // namespace weft
