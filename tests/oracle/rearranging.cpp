// The oracle's functions that move elements about: by rule, by index, and by rank.
#include <algorithm>
#include <utility>

#include "oracle/mapping.hpp"

namespace test::reference {
namespace {

using Positions = std::vector<std::int64_t>;

Shape with_extent(Shape shape, int axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}

/// Where each line along `axis` starts.
Positions line_starts(const Shape& shape, int axis) {
  return positions(with_extent(shape, axis, 1), row_major_strides(shape), 0);
}

/// Position `i` along `axis` of the result is position `source(i)` of `x`.
Array pick(const Array& x, int axis, std::int64_t extent, auto source) {
  return map_lines(x, axis, x.dtype, extent, [&](const Line& line) {
    Line result;
    for (std::int64_t i = 0; i < extent; ++i) result.push_back(line.at(source(i)));
    return result;
  });
}

std::int64_t modulo(std::int64_t x, std::int64_t n) { return (x % n + n) % n; }

/// For each element of `indices`, the position that it names in an array of `shape`.
Positions addresses(const Shape& shape, const Array& indices, int axis) {
  Dims strides = row_major_strides(shape);
  const std::int64_t step = std::exchange(strides[axis], 0);
  Positions result = positions(indices.shape, strides, 0);
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] += step * modulo(static_cast<std::int64_t>(indices.elements[i].low), shape[axis]);
  }
  return result;
}

/// `indices`, which is a vector or has the rank of `shape`, with the extents of `shape` along the other axes.
Array spread(const Array& indices, const Shape& shape, int axis) {
  const Shape column = with_extent(Shape::filled(shape.size(), 1), axis, indices.shape[0]);
  const Array ranked = indices.shape.size() == 1 ? reshape(indices, column) : indices;
  return broadcast_to(ranked, with_extent(shape, axis, ranked.shape[axis]));
}

/// NaN comes last, and the two zeros tie.
bool sorts_before(Number a, Number b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

Number only_number(Range x) { return x.low == x.high ? x.low : only_value(x); }

}  // namespace

Array map_lines(const Array& x, int axis, DType dtype, std::int64_t extent,
                const std::function<Line(const Line&)>& map) {
  const Shape shape = with_extent(x.shape, axis, extent);
  Array result{dtype, shape, Line(count_of(shape)), false, x.rounded_product};
  const Positions from = line_starts(x.shape, axis);
  const Positions to = line_starts(shape, axis);
  const std::int64_t step = row_major_strides(shape)[axis];
  Line line(x.shape[axis]);
  for (std::size_t i = 0; i < from.size(); ++i) {
    for (std::size_t j = 0; j < line.size(); ++j) line[j] = x.elements[from[i] + j * step];
    const Line mapped = map(line);
    for (std::size_t j = 0; j < mapped.size(); ++j) result.elements[to[i] + j * step] = mapped[j];
  }
  return result;
}

Array concat(const Array& a, const Array& b, int axis) {
  const Array first = astype(a, promote(a, b));
  const Array second = astype(b, first.dtype);
  const Shape shape = with_extent(a.shape, axis, a.shape[axis] + b.shape[axis]);
  Array result{first.dtype, shape, Line(count_of(shape)), false, a.rounded_product || b.rounded_product};
  const Dims strides = row_major_strides(shape);
  for (const auto& [part, offset] : {std::pair(&first, std::int64_t{0}), {&second, a.shape[axis] * strides[axis]}}) {
    const Positions places = positions(part->shape, strides, offset);
    for (std::size_t i = 0; i < places.size(); ++i) result.elements[places[i]] = part->elements[i];
  }
  return result;
}

Array flip(const Array& x, int axis) {
  return pick(x, axis, x.shape[axis], [&](std::int64_t i) { return x.shape[axis] - 1 - i; });
}

Array roll(const Array& x, std::int64_t shift, int axis) {
  return pick(x, axis, x.shape[axis], [&](std::int64_t i) { return modulo(i - shift, x.shape[axis]); });
}

Array tile(const Array& x, std::int64_t count, int axis) {
  return pick(x, axis, x.shape[axis] * count, [&](std::int64_t i) { return i % x.shape[axis]; });
}

Array repeat(const Array& x, std::int64_t count, int axis) {
  return pick(x, axis, x.shape[axis] * count, [&](std::int64_t i) { return i / count; });
}

Array pad(const Array& x, weft::Padding width, const Array& value, int axis) {
  const auto margin = [&](std::int64_t extent) {
    return broadcast_to(astype(value, x.dtype), with_extent(x.shape, axis, extent));
  };
  return concat(concat(margin(width.before), x, axis), margin(width.after), axis);
}

Array pad(const Array& x, weft::Padding width, weft::PadMode mode, int axis) {
  using enum weft::PadMode;
  const std::int64_t n = x.shape[axis];
  if (n == 0) throw Undecided();
  return pick(x, axis, width.before + n + width.after, [&](std::int64_t position) {
    std::int64_t i = position - width.before;
    if (mode == wrap) return modulo(i, n);
    if (mode == edge || n == 1) return std::clamp<std::int64_t>(i, 0, n - 1);
    const int repeated = mode == symmetric ? 1 : 0;
    while (i < 0 || i >= n) i = i < 0 ? -i - repeated : 2 * (n - 1) + repeated - i;
    return i;
  });
}

Array band(Array x, std::int64_t lowest, std::int64_t highest) {
  const std::int64_t rows = x.shape[x.shape.size() - 2];
  const std::int64_t columns = x.shape[x.shape.size() - 1];
  for (std::int64_t i = 0; i < std::ssize(x.elements); ++i) {
    const std::int64_t k = i % columns - i / columns % rows;
    if (k < lowest || k > highest) x.elements[i] = {};
  }
  return x;
}

Array diagonal(const Array& x, std::int64_t offset) {
  const std::size_t row_axis = x.shape.size() - 2;
  const std::int64_t row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t column = std::max<std::int64_t>(offset, 0);
  const std::int64_t columns = x.shape[row_axis + 1];
  Shape shape;
  Dims strides;
  for (std::size_t axis = 0; axis < row_axis; ++axis) {
    shape.push_back(x.shape[axis]);
    strides.push_back(row_major_strides(x.shape)[axis]);
  }
  shape.push_back(std::max<std::int64_t>(std::min(x.shape[row_axis] - row, columns - column), 0));
  strides.push_back(columns + 1);
  return gather(x, shape, strides, row * columns + column);
}

Array windows(const Array& x, std::int64_t extent, int axis) {
  Shape shape = with_extent(x.shape, axis, x.shape[axis] - extent + 1);
  Dims strides = row_major_strides(x.shape);
  shape.push_back(extent);
  strides.push_back(strides[axis]);
  return gather(x, shape, strides, 0);
}

Array take_along_axis(const Array& x, const Array& indices, int axis) {
  const Array all = spread(indices, x.shape, axis);
  Array result{x.dtype, all.shape, {}, false, x.rounded_product};
  for (const std::int64_t address : addresses(x.shape, all, axis)) result.elements.push_back(x.elements.at(address));
  return result;
}

Array scatter(Array x, const Array& indices, const Array& values, int axis, bool adding) {
  const Array all = spread(indices, x.shape, axis);
  const Array written = broadcast_to(astype(values, x.dtype), all.shape);
  const Positions places = addresses(x.shape, all, axis);
  x.rounded_product |= values.rounded_product;
  std::vector<Line> terms(x.elements.size());
  for (std::size_t i = 0; i < places.size(); ++i) terms[places[i]].push_back(written.elements[i]);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (terms[i].empty()) continue;
    if (adding) terms[i].push_back(x.elements[i]);
    x.elements[i] = adding ? sum_in_any_order(x.dtype, terms[i], x.rounded_product) : terms[i].back();
  }
  return x;
}

// The k-th of some ranges lies between the k-th of their low ends and the k-th of their high ends.
Array sort(const Array& x, int axis, weft::Direction direction) {
  const auto order = [](Number a, Number b) { return sorts_before(a, b) || precedes(a, b); };
  const Array sorted = map_lines(x, axis, x.dtype, x.shape[axis], [&](Line lows) {
    Line highs = lows;
    std::ranges::sort(lows, order, &Range::low);
    std::ranges::sort(highs, order, &Range::high);
    for (std::size_t i = 0; i < lows.size(); ++i) lows[i].high = highs[i].high;
    return lows;
  });
  return direction == weft::descending ? flip(sorted, axis) : sorted;
}

Array argsort(const Array& x, int axis, weft::Direction direction) {
  return map_lines(x, axis, weft::i64, x.shape[axis], [&](const Line& line) {
    Line places(line.size());
    for (std::size_t i = 0; i < line.size(); ++i) places[i] = exactly(i);
    std::ranges::sort(places, [&](Range i, Range j) {
      Number a = only_number(line[i.low]);
      Number b = only_number(line[j.low]);
      if (direction == weft::descending) std::swap(a, b);
      return sorts_before(a, b) || (!sorts_before(b, a) && i.low < j.low);
    });
    return places;
  });
}

Array searchsorted(const Array& sorted, const Array& values, weft::Side side) {
  const Line haystack = astype(sorted, promote(sorted, values)).elements;
  Array result = astype(values, promote(sorted, values));
  for (Range& each : result.elements) {
    const Number x = only_number(each);
    each = exactly(std::ranges::count_if(haystack, [&](Range item) {
      return side == weft::Side::left ? sorts_before(only_number(item), x) : !sorts_before(x, only_number(item));
    }));
  }
  result.dtype = weft::i64;
  return result;
}

}  // namespace test::reference
