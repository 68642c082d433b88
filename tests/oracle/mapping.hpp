// How the oracle applies a function of numbers to arrays of ranges.
#pragma once

#include <algorithm>

#include "oracle/reference.hpp"

namespace test::reference {

/// Where a function that is monotonic on either side of zero has its extremes.
void for_each_extreme(Range range, auto visit) {
  visit(range.low);
  if (range.is_exact()) return;
  visit(range.high);
  if (range.low <= 0 && range.high >= 0) {
    for (const Number zero : {-0.0L, 0.0L}) {
      if (range.contains(zero)) visit(zero);
    }
  }
}

/// `function` must be monotonic in each operand on either side of zero.
Range image(DType dtype, Range a, Range b, auto function) {
  const Number first = function(a.low, b.low);
  Range result{first, first};
  if (a.is_exact() && b.is_exact()) return result;
  for_each_extreme(a, [&](Number x) {
    for_each_extreme(b, [&](Number y) {
      const Number value = function(x, y);
      if (std::isnan(value) != result.is_nan()) throw Undecided();
      if (precedes(value, result.low)) result.low = value;
      if (precedes(result.high, value)) result.high = value;
    });
  });
  if (!is_real(dtype) && !result.is_exact()) throw Undecided();
  return result;
}

Array map(Array x, DType dtype, auto function) {
  for (Range& each : x.elements) each = image(dtype, each, {}, [&](Number value, Number) { return function(value); });
  x.dtype = dtype;
  x.weak = false;
  return x;
}

/// Broadcasts the operands, and joins each pair of ranges into one of `dtype`.
Array join(const Array& a, const Array& b, DType dtype, auto function) {
  const Shape shape = broadcast_shapes(a.shape, b.shape);
  Array result = a.shape == shape ? a : broadcast_to(a, shape);
  const Array right = b.shape == shape ? b : broadcast_to(b, shape);
  std::ranges::transform(result.elements, right.elements, result.elements.begin(), function);
  return {dtype, shape, std::move(result.elements), false, a.rounded_product || b.rounded_product};
}

/// Casts both operands to `dtype` first.
Array zip(const Array& a, const Array& b, DType dtype, auto function) {
  return join(astype(a, dtype), astype(b, dtype), dtype, function);
}

/// For a function that is not monotonic.
inline Number only_value(Range x) {
  if (!x.is_exact()) throw Undecided();
  return x.low;
}

/// For a function that reads the sign, which a NaN has at random.
inline Number not_nan(Number x) {
  if (std::isnan(x)) throw Undecided();
  return x;
}

/// What a maths function may give. The slack covers weft's 4 ULP and libm's own error; 16-bit results are rounded once.
inline Range around(DType dtype, Number value) {
  const Number slack = (is_half(dtype) ? 0.01 : 7) * epsilon(dtype) * std::max(std::abs(value), smallest(dtype));
  return widen(dtype, {value, value}, std::isinf(value) ? 0 : slack);
}

/// The narrowest real dtype that holds every value of `dtype`.
inline DType real_type(DType dtype) { return is_real(dtype) ? dtype : promote(dtype, weft::f16); }

}  // namespace test::reference
