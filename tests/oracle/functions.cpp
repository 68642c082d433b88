// The oracle's element-wise functions.
#include <algorithm>
#include <array>
#include <functional>
#include <limits>

#include "oracle/reference.hpp"

namespace test::reference {
namespace {

using weft::bool_, weft::f32, weft::f64, weft::i32, weft::i64;

Number round_to(DType dtype, Number x) { return dtype == f32 ? Number{static_cast<float>(x)} : static_cast<double>(x); }

Number cast(Number x, DType from, DType to) {
  if (to == bool_) return x != 0;
  if (is_real(to)) return round_to(to, x);
  if (std::isnan(x)) return 0;
  const Number limit = to == i32 ? 0x1p31L : 0x1p63L;
  return wrap(to, static_cast<std::int64_t>(is_real(from) ? std::clamp(x, -limit, limit - 1) : x));
}

/// Every function here is monotonic in each operand on either side of zero, so its extremes lie at these points.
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

/// Casts both operands to `dtype`, broadcasts them, and joins each pair of ranges.
Array zip(const Array& a, const Array& b, DType dtype, auto join) {
  const Shape shape = broadcast_shapes(a.shape, b.shape);
  const auto prepare = [&](const Array& x) {
    return x.shape == shape ? astype(x, dtype) : broadcast_to(astype(x, dtype), shape);
  };
  Array result = prepare(a);
  const Array right = prepare(b);
  std::ranges::transform(result.elements, right.elements, result.elements.begin(), join);
  result.rounded_product |= right.rounded_product;
  return result;
}

Array on_integers(const Array& a, const Array& b, DType dtype, auto op) {
  if (is_real(dtype)) throw Undecided();
  const auto bits = [](Range x) { return static_cast<std::uint64_t>(static_cast<std::int64_t>(x.low)); };
  return zip(a, b, dtype, [&](Range x, Range y) {
    const Number value = wrap(dtype, op(bits(x), bits(y)));
    return Range{value, value};
  });
}

Array on_reals(const Array& a, const Array& b, DType dtype, auto op) {
  const auto rounded = [&](Number x, Number y) -> Number {
    if (dtype == f32) return op(static_cast<float>(x), static_cast<float>(y));
    return op(static_cast<double>(x), static_cast<double>(y));
  };
  return zip(a, b, dtype, [&](Range x, Range y) { return image(dtype, x, y, rounded); });
}

Array arithmetic(const Array& a, const Array& b, auto op) {
  const DType dtype = promote(a, b);
  return is_real(dtype) ? on_reals(a, b, dtype, op) : on_integers(a, b, dtype, op);
}

Array add(const Array& a, const Array& b) { return arithmetic(a, b, std::plus()); }

Array subtract(const Array& a, const Array& b) {
  if (promote(a, b) == bool_) throw Undecided();
  return arithmetic(a, b, std::minus());
}

Array divide(const Array& a, const Array& b) {
  return on_reals(a, b, promote(a, b) == f32 ? f32 : f64, std::divides());
}

Array maximum(const Array& a, const Array& b) { return zip(a, b, promote(a, b), larger); }
Array minimum(const Array& a, const Array& b) { return zip(a, b, promote(a, b), smaller); }

template <class Op>
Array bitwise(const Array& a, const Array& b) {
  return on_integers(a, b, promote(a, b), Op());
}

template <class Order>
Array compare(const Array& a, const Array& b) {
  Array result = zip(a, b, promote(a, b), [](Range x, Range y) { return image(bool_, x, y, Order()); });
  result.dtype = bool_;
  return result;
}

Array logical_not(const Array& x) {
  return map(x, bool_, [](Number value) { return value == 0; });
}

// Equality is not monotonic, but its two halves are.
Array equal(const Array& a, const Array& b) {
  return bitwise<std::bit_and<>>(compare<std::less_equal<>>(a, b), compare<std::greater_equal<>>(a, b));
}

Array negative(const Array& x) {
  return is_real(x.dtype) ? map(x, x.dtype, std::negate()) : subtract(from_scalar(false), x);
}

Array abs(const Array& x) {
  if (is_integer(x.dtype)) return where(compare<std::less<>>(x, from_scalar(0)), negative(x), x);
  return map(x, x.dtype, [](Number value) { return std::abs(value); });
}

Array invert(const Array& x) { return x.dtype == bool_ ? logical_not(x) : bitwise<std::bit_xor<>>(x, from_scalar(-1)); }

Array as_real(const Array& x) {
  if (x.dtype == bool_) throw Undecided();
  return astype(x, x.dtype == f32 ? f32 : f64);
}

Array sqrt(const Array& x) {
  const Array real = as_real(x);
  return map(real, real.dtype,
             [&](Number value) { return round_to(real.dtype, std::sqrt(static_cast<double>(value))); });
}

/// An increasing function. The slack covers weft's 4 ULP, libm's own error, and the few roundings in a sigmoid.
template <double (*function)(double)>
Array approximate(const Array& x) {
  Array result = as_real(x);
  const DType dtype = result.dtype;
  const Number tiny = dtype == f32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  const auto around = [&](Number argument) {
    const Number value = function(static_cast<double>(argument));
    return widen(dtype, {value, value}, std::isinf(value) ? 0 : 7 * epsilon(dtype) * std::max(std::abs(value), tiny));
  };
  for (Range& each : result.elements) {
    const Range at_low = around(each.low);
    each = each.is_exact() ? at_low : Range{at_low.low, around(each.high).high};
    if (std::isnan(each.low) != std::isnan(each.high)) throw Undecided();
  }
  return result;
}

double sigmoid(double x) { return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x)); }

}  // namespace

DType promote(const Array& a, const Array& b) {
  constexpr std::array<std::array<DType, 5>, 5> numpy{{{bool_, i32, i64, f32, f64},
                                                       {i32, i32, i64, f64, f64},
                                                       {i64, i64, i64, f64, f64},
                                                       {f32, f64, f64, f32, f64},
                                                       {f64, f64, f64, f64, f64}}};
  const auto kind = [](const Array& x) { return is_real(x.dtype) ? 2 : is_integer(x.dtype) ? 1 : 0; };
  if (a.weak && !b.weak && kind(a) <= kind(b)) return b.dtype;
  if (b.weak && !a.weak && kind(b) <= kind(a)) return a.dtype;
  const auto place = [&](DType dtype) { return std::ranges::find(numpy[0], dtype) - numpy[0].begin(); };
  return numpy[place(a.dtype)][place(b.dtype)];
}

Number wrap(DType dtype, std::uint64_t bits) {
  if (dtype == bool_) return bits != 0;
  return dtype == i32 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

Number epsilon(DType dtype) { return dtype == f32 ? 0x1p-23L : 0x1p-52L; }

Range widen(DType dtype, Range range, Number slack) {
  const Number low = round_to(dtype, range.low - slack);
  const Number high = round_to(dtype, range.high + slack);
  return {low == 0 ? -0.0L : low, high == 0 ? 0.0L : high};
}

Range larger(Range a, Range b) {
  if (a.is_nan() || b.is_nan()) return a.is_nan() ? a : b;
  return {a.low == b.low ? std::min(a.low, b.low, precedes) : std::max(a.low, b.low),
          std::max(a.high, b.high, precedes)};
}

Range smaller(Range a, Range b) {
  const auto mirror = [](Range x) { return Range{-x.high, -x.low}; };
  return mirror(larger(mirror(a), mirror(b)));
}

Array astype(const Array& x, DType dtype) {
  if (x.dtype == dtype && !x.weak) return x;
  return map(x, dtype, [&](Number value) { return cast(value, x.dtype, dtype); });
}

Array multiply(const Array& a, const Array& b) {
  bool rounded = false;
  Array result = arithmetic(a, b, [&]<class T>(T x, T y) {
    if constexpr (std::floating_point<T>)
      rounded |= std::isfinite(x) && std::isfinite(y) && std::fma(x, y, -(x * y)) != 0;
    return x * y;
  });
  result.rounded_product |= rounded;
  return result;
}

Array where(const Array& condition, const Array& a, const Array& b) {
  const Shape shape = broadcast_shapes(condition.shape, broadcast_shapes(a.shape, b.shape));
  const Array chosen = broadcast_to(astype(condition, bool_), shape);
  Array result = broadcast_to(astype(a, promote(a, b)), shape);
  const Array other = broadcast_to(astype(b, promote(a, b)), shape);
  for (std::size_t i = 0; i < result.elements.size(); ++i) {
    if (chosen.elements[i].low == 0) result.elements[i] = other.elements[i];
  }
  result.rounded_product |= other.rounded_product;
  return result;
}

std::span<const Unary> unary_functions() {
  static constexpr auto table = std::to_array<Unary>({
      {"negative", weft::negative, negative},
      {"abs", weft::abs, abs},
      {"square", weft::square, [](const Array& x) { return multiply(x, x); }},
      {"sqrt", weft::sqrt, sqrt},
      {"relu", weft::relu, [](const Array& x) { return maximum(x, from_scalar(false)); }},
      {"exp", weft::exp, approximate<std::exp>},
      {"log", weft::log, approximate<std::log>},
      {"tanh", weft::tanh, approximate<std::tanh>},
      {"erf", weft::erf, approximate<std::erf>},
      {"sigmoid", weft::sigmoid, approximate<sigmoid>},
      {"bitwise_invert", weft::bitwise_invert, invert},
      {"logical_not", weft::logical_not, logical_not},
  });
  return table;
}

std::span<const Binary> arithmetic_functions() {
  static constexpr auto table = std::to_array<Binary>({
      {"add", weft::add, add},
      {"subtract", weft::subtract, subtract},
      {"multiply", weft::multiply, multiply},
      {"divide", weft::divide, divide},
      {"maximum", weft::maximum, maximum},
      {"minimum", weft::minimum, minimum},
  });
  return table;
}

std::span<const Binary> logical_functions() {
  static constexpr auto table = std::to_array<Binary>({
      {"equal", weft::equal, equal},
      {"not_equal", weft::not_equal, [](const Array& a, const Array& b) { return logical_not(equal(a, b)); }},
      {"less", weft::less, compare<std::less<>>},
      {"less_equal", weft::less_equal, compare<std::less_equal<>>},
      {"greater", weft::greater, compare<std::greater<>>},
      {"greater_equal", weft::greater_equal, compare<std::greater_equal<>>},
      {"bitwise_and", weft::bitwise_and, bitwise<std::bit_and<>>},
      {"bitwise_or", weft::bitwise_or, bitwise<std::bit_or<>>},
      {"bitwise_xor", weft::bitwise_xor, bitwise<std::bit_xor<>>},
  });
  return table;
}

}  // namespace test::reference
