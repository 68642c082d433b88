// Sorting and searching. Every dtype is sorted as unsigned keys, which a fused kernel makes and another undoes.
#include <bit>
#include <limits>

#include "dsl/derivative.hpp"

namespace weft {
namespace {

using namespace detail;
using namespace detail::literals;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Maps a dtype to u32 or u64, so that the order of the keys is the order wanted.
class Keying {
 public:
  Keying(Operation operation, DType dtype, Direction direction) : dtype_(dtype), reverses_(direction == descending) {
    if (ir::is_complex(dtype)) fail("{}: complex numbers have no order", operation);
  }

  /// Every NaN becomes the one positive NaN, which lies above infinity.
  Expr encode(const Expr& x) const {
    Expr key = bitcast(astype(x, wide_), signed_);
    if (ir::is_real(dtype_)) key = fold(where(isnan(x), constant(ir::highest(signed_)), key));
    return bitcast(key ^ toggled(), ir::same_size_unsigned(wide_));
  }

  Expr decode(const Expr& key) const {
    const Expr bits = bitcast(key, signed_) ^ toggled();
    return astype(bitcast(ir::is_real(dtype_) ? fold(bits) : bits, wide_), dtype_);
  }

 private:
  /// Between sign and magnitude and two's complement, in either direction.
  Expr fold(const Expr& bits) const { return where(bits < 0_c, bits ^ constant(ir::highest(signed_)), bits); }

  Expr toggled() const {
    const std::int64_t sign = ir::is_unsigned(wide_) ? 0 : ir::decode_integer(signed_, ir::lowest(signed_));
    return constant(reverses_ ? ~sign : sign);
  }

  DType dtype_;
  bool reverses_;
  DType wide_ = ir::bytes_of(dtype_) >= 4 ? dtype_ : ir::is_real(dtype_) ? f32 : i32;
  DType signed_ = ir::same_size_integer(wide_);
};

/// For each position of the merge of neighbouring runs of `width` keys, the position that it comes from. It searches
/// for how many of those before it come from the first run.
Expr merge_sources(const Expr& keys, std::int64_t width) {
  const std::int64_t n = keys.shape(1);
  const Expr position = astype(positions_along(keys.shape(), 1), n < (1 << 29) ? i32 : i64);
  const Expr start = position & -(2 * width);
  const Expr middle = minimum(start + width, n);
  const Expr end = minimum(middle + width, n);
  const auto key_at = [&](const Expr& at) { return gather(keys, clip(at, 0_c, n - 1), 1); };
  // With the first run taken up to `a`, the second is taken up to this.
  const auto partner = [&](const Expr& a) { return middle + (position - a); };

  Expr a = maximum(start, position - (end - middle));
  const Expr most = minimum(position, middle);
  // The steps come in fours, so that the passes share a few kernels.
  for (std::int64_t bit = ir::round_up(std::bit_width<std::uint64_t>(width), 4); bit-- > 0;) {
    const Expr probe = a + std::min(std::int64_t{1} << bit, width);
    a = where((probe <= most) & (key_at(probe - 1_c) <= key_at(partner(probe))), probe, a);
  }
  return where((a < middle) & ((partner(a) >= end) | (key_at(a) <= key_at(partner(a)))), a, partner(a));
}

enum class Wanted : bool { keys, positions };

/// Rows this short take fewer instructions to compare in all pairs than to sort.
constexpr std::int64_t max_counted = 48;

Expr ranked_by_counting(const Expr& keys, Wanted wanted, std::int64_t first, std::int64_t count) {
  const Expr stored = in_memory(keys);
  const Expr own = stored(all, newaxis, all);
  const Expr other = stored(all, all, newaxis);
  const Shape pairs{1, keys.shape(1), keys.shape(1)};
  const Expr precedes = where(positions_along(pairs, 1) < positions_along(pairs, 2), other <= own, other < own);
  const Expr rank = in_memory(reduce(ir::Reducer::sum, astype(precedes, i32), 0b010))(all, all, newaxis);
  const Expr payload = wanted == Wanted::keys ? other : positions_along(pairs, 1);
  return reduce(ir::Reducer::sum, where(rank == positions_along({1, 1, count}, 2) + first, payload, 0_c), 0b010);
}

/// Of each row of (rows, length) keys in stable order, `count` from rank `first` on.
Expr ranked(Operation operation, const Expr& keys, Wanted wanted, std::int64_t first, std::int64_t count) {
  const auto [rows, length] = std::pair(keys.shape(0), keys.shape(1));
  const DType dtype = wanted == Wanted::keys ? keys.dtype() : i64;
  if (rows * count == 0) return full({rows, count}, 0, dtype, term_of(keys).device);
  // Generators are pinned to the CPU whatever their length, as a routine would pin them.
  if (length <= max_counted)
    return astype(ranked_by_counting(keys | full({}, 0, keys.dtype(), keys.device()), wanted, first, count), dtype);
  if (is_on_host(keys)) {
    // The routine packs the position of a 32-bit key into 32 bits more.
    const Expr operand = wanted == Wanted::positions && length > (std::int64_t{1} << 32) ? astype(keys, u64) : keys;
    const auto kind = wanted == Wanted::keys ? ir::NodeKind::sort : ir::NodeKind::argsort;
    Draft result = routine(operation, kind, dtype, {rows, count, 1}, {operand.reshape({rows, length, 1})});
    result->immediate = first;
    return Expr(std::move(result)).reshape({rows, count});
  }
  Expr sorted = keys;
  Expr order = broadcast_to(positions_along(keys.shape(), 1), keys.shape());
  for (std::int64_t width = 1; width < length; width *= 2) {
    const Expr sources = in_memory(merge_sources(sorted, width));
    sorted = in_memory(gather(sorted, sources, 1));
    order = in_memory(gather(order, sources, 1));
  }
  return astype(stretch(wanted == Wanted::keys ? sorted : order, 1, first, count), dtype);
}

/// The same of the (rows, length) `values` themselves. Where they may need a derivative they are gathered by position.
Expr ranked_values(Operation operation, const Keying& keying, const Expr& values, const Expr& keys, std::int64_t first,
                   std::int64_t count) {
  if (may_vary(values)) return gather(values, ranked(operation, keys, Wanted::positions, first, count), 1);
  return keying.decode(ranked(operation, keys, Wanted::keys, first, count));
}

/// The first `count` values along an axis in sorted order, or their positions.
Expr leading(Operation operation, const Expr& x, int axis, Direction direction, Wanted wanted,
             std::optional<std::int64_t> count = {}) {
  const std::size_t along = check_axis(operation, axis, x.shape());
  const std::int64_t length = x.shape()[along];
  if (count && (*count < 0 || *count > length))
    fail("{}: {} is not from 0 to the extent of axis {} of shape {}", operation, *count, axis, x.shape());
  const Keying keying(operation, x.dtype(), direction);
  // Adding 0 makes the two zeros one.
  const Expr values = moveaxis(wanted == Wanted::positions && ir::is_real(x.dtype()) ? x + 0_c : x, axis, -1);
  const Shape rows{count_along(x.shape(), ~(std::uint64_t{1} << along)), length};
  const Expr keys = keying.encode(values).reshape(rows);
  const Expr found = wanted == Wanted::keys
                         ? ranked_values(operation, keying, values.reshape(rows), keys, 0, count.value_or(length))
                         : ranked(operation, keys, wanted, 0, count.value_or(length));
  return moveaxis(found.reshape(with_extent(values.shape(), x.ndim() - 1, count.value_or(length))), -1, axis);
}

}  // namespace

// The interval halves at each step whatever the data, so there are no branches and no bounds to check.
Expr detail::count_before(const Expr& sorted, const Expr& values, std::size_t axis, Side side) {
  const std::int64_t length = sorted.shape()[axis];
  const Expr is_last = isnan(values);
  const auto comes_before = [&](const Expr& at) {
    const Expr element = gather(sorted, at, axis);
    if (!ir::is_real(values.dtype()) && !ir::is_real(sorted.dtype()))
      return side == Side::left ? element < values : element <= values;
    return side == Side::left ? ~((values <= element) | isnan(element)) : (element <= values) | is_last;
  };
  Expr first = full(Dims::filled(sorted.ndim(), 1), 0, length <= std::numeric_limits<std::int32_t>::max() ? i32 : i64);
  for (std::int64_t left = length; left > 1; left -= left / 2) {
    const Expr middle = first + left / 2;
    first = where(comes_before(middle), middle, first);
  }
  return first + comes_before(first);
}

Expr sort(const Expr& x, int axis, Direction direction) { return leading("sort", x, axis, direction, Wanted::keys); }

Expr argsort(const Expr& x, int axis, Direction direction) {
  return leading("argsort", x, axis, direction, Wanted::positions);
}

std::pair<Expr, Expr> top_k(const Expr& x, std::int64_t k, int axis, Direction direction) {
  const Expr positions = leading("top_k", x, axis, direction, Wanted::positions, k);
  return {gather(x, positions, check_axis("top_k", axis, x.shape())), positions};
}

Expr median(const Expr& x, const Axes& axes, KeepDims keep) {
  const std::uint64_t mask = mask_of("median", axes, x.shape());
  const Keying keying("median", x.dtype(), {});
  const DType dtype = ir::is_real(x.dtype()) ? x.dtype() : f64;
  const Shape shape = reduced(x.shape(), mask, keep);
  const std::int64_t length = count_along(x.shape(), mask);
  if (length == 0) return full(shape, not_a_number, dtype, term_of(x).device);
  const Expr keys = reduced_axes_last(keying.encode(x), mask);
  const Expr middle = widened(astype(
      ranked_values("median", keying, reduced_axes_last(x, mask), keys, (length - 1) / 2, 2 - length % 2), dtype));
  const auto [low, high] = std::pair(middle(all, 0), middle(all, -1));
  // The sum may overflow, and halving first may underflow.
  const Expr result =
      astype(where(isinf(low + high), 0.5_c * low + 0.5_c * high, 0.5_c * (low + high)), dtype).reshape(shape);
  return ir::is_real(x.dtype()) ? where(reduce(ir::Reducer::max, isnan(x), mask, keep), constant(not_a_number), result)
                                : result;
}

Expr searchsorted(const Expr& sorted, const Expr& values, Side side) {
  if (sorted.ndim() != 1) fail("searchsorted: searches a vector, not shape {}", sorted.shape());
  if (ir::is_complex(sorted.dtype()) || ir::is_complex(values.dtype()))
    fail("searchsorted: complex numbers have no order");
  std::optional<Device> device = term_of(sorted).device;
  join_devices("searchsorted", device, term_of(values).device);
  if (sorted.size() == 0) return full(values.shape(), 0, i64, device);
  const Expr flat = term_of(values).weak ? values : values.reshape({values.size()});
  return astype(count_before(sorted, flat, 0, side), i64).reshape(values.shape());
}

Tensor unique_values(const Expr& x) {
  require_constant("unique_values", x);
  Expr flat = x.reshape({x.size()});
  if (ir::is_complex(x.dtype())) {
    flat = gather(flat, argsort(imag(flat)), 0);
    flat = gather(flat, argsort(real(flat)), 0);
  }
  Tensor sorted = ir::is_complex(x.dtype()) ? flat : sort(flat);
  if (sorted.size() == 0) return sorted;
  return masked_select(sorted, pad(sorted(slice(1, none)) != sorted(slice(0, -1)), {{1, 0}}, true));
}

}  // namespace weft
