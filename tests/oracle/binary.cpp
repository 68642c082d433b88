// The oracle's element-wise functions of two operands, and `where`.
#include <functional>

#include "oracle/mapping.hpp"

namespace test::reference {
namespace {

/// NumPy takes the narrowest real that holds each operand, which may be narrower than their common integer needs.
DType common_real_type(const Array& a, const Array& b) {
  return a.weak || b.weak || is_real(promote(a, b)) ? real_type(promote(a, b))
                                                    : promote(real_type(a.dtype), real_type(b.dtype));
}

using weft::bool_, weft::f64;

/// `op` takes whole numbers, and what it gives is wrapped.
Array on_integers(const Array& a, const Array& b, DType dtype, auto op) {
  if (is_real(dtype)) throw Undecided();
  return zip(a, b, dtype, [&](Range x, Range y) { return exactly(wrap(dtype, op(x.low, y.low))); });
}

template <class Op>
Array on_bits(const Array& a, const Array& b) {
  return on_integers(a, b, promote(a, b), [](Number x, Number y) { return Op()(bits_of(x), bits_of(y)); });
}

/// A double has over twice the digits of any other real, so rounding to it first changes nothing.
Array on_reals(const Array& a, const Array& b, DType dtype, auto op) {
  const auto rounded = [&](Number x, Number y) {
    return round_to(dtype, op(static_cast<double>(x), static_cast<double>(y)));
  };
  return zip(a, b, dtype, [&](Range x, Range y) { return image(dtype, x, y, rounded); });
}

/// `function` takes the dtype and two values, and gives a range.
Array pointwise(const Array& a, const Array& b, DType dtype, auto function) {
  return zip(a, b, dtype, [&](Range x, Range y) { return function(dtype, only_value(x), only_value(y)); });
}

template <class Op>
Array arithmetic(const Array& a, const Array& b) {
  return is_real(promote(a, b)) ? on_reals(a, b, promote(a, b), Op()) : on_bits<Op>(a, b);
}

Array subtract(const Array& a, const Array& b) {
  if (promote(a, b) == bool_) throw Undecided();
  return arithmetic<std::minus<>>(a, b);
}

/// The dtype for arithmetic that booleans lack.
DType number_type(const Array& a, const Array& b) { return promote(a, b) == bool_ ? weft::i8 : promote(a, b); }

Range fmod(DType dtype, Number x, Number y) {
  return exactly(is_real(dtype) ? std::fmod(x, y) : y == 0 ? 0 : std::fmod(x, y) + 0);
}

bool opposes(Number left, Number divisor) { return left != 0 && (left < 0) != (divisor < 0); }

Range remainder(DType dtype, Number x, Number y) {
  const Number left = fmod(dtype, x, y).low;
  if (!is_real(dtype)) return exactly(opposes(left, y) ? left + y : left);
  const double shifted = static_cast<double>(left) + static_cast<double>(y);
  return exactly(opposes(left, y) ? round_to(dtype, shifted) : std::copysign(left, y));
}

/// A real quotient is exact until its last digits are those of units.
Range floor_divide(DType dtype, Number x, Number y) {
  if (!is_real(dtype) && y == 0) return {};
  if (!std::isfinite(x / y)) return exactly(x / y);
  const Number left = std::fmod(x, y);
  const Number whole = std::rint((x - left) / y) - opposes(left, y);
  if (!is_real(dtype)) return exactly(wrap(dtype, bits_of(whole)));
  const Number error = 2 * epsilon(dtype) * std::abs(whole);
  return error < 0.5 ? exactly(std::copysign(whole, x / y)) : widen(dtype, exactly(whole), error + 1);
}

template <Range (*function)(DType, Number, Number)>
Array division(const Array& a, const Array& b) {
  return pointwise(a, b, number_type(a, b), function);
}

std::uint64_t integer_power(Number base, Number exponent) {
  if (exponent < 0) return std::abs(base) == 1 ? integer_power(base, -exponent) : 0;
  std::uint64_t result = 1;
  for (int bit = 63; bit >= 0; --bit) result *= result * ((bits_of(exponent) >> bit & 1U) != 0 ? bits_of(base) : 1);
  return result;
}

template <double (*function)(double, double)>
Array approximate(const Array& a, const Array& b) {
  return pointwise(a, b, common_real_type(a, b),
                   [](DType dtype, double x, double y) { return around(dtype, function(x, y)); });
}

Array pow(const Array& a, const Array& b) {
  if (is_real(promote(a, b))) return approximate<std::pow>(a, b);
  if (b.weak && b.elements[0].low < 0) throw Undecided();
  return on_integers(a, b, number_type(a, b), integer_power);
}

Array copysign(const Array& a, const Array& b) {
  return on_reals(a, b, common_real_type(a, b), [](double x, double y) { return std::copysign(x, not_nan(y)); });
}

Array nextafter(const Array& a, const Array& b) {
  return pointwise(a, b, common_real_type(a, b),
                   [](DType dtype, Number x, Number y) { return exactly(next_after(dtype, x, y)); });
}

Array prelu(const Array& x, const Array& slope) {
  const Array common = astype(x, promote(x, slope));
  return where(less(from_scalar(0), common), common, multiply(common, slope));
}

Array left_shift(const Array& a, const Array& b) {
  return on_integers(a, b, number_type(a, b),
                     [](Number x, Number count) { return count < 0 || count > 63 ? 0 : bits_of(x) << bits_of(count); });
}

Array right_shift(const Array& a, const Array& b) {
  return on_integers(a, b, number_type(a, b), [](Number x, Number count) {
    return bits_of(std::floor(std::ldexp(x, count < 0 || count > 64 ? -64 : -static_cast<int>(count))));
  });
}

template <class Order>
Array compare(const Array& a, const Array& b) {
  const auto decide = [](Range x, Range y) { return image(bool_, x, y, Order()); };
  if (!is_real(a.dtype) && !is_real(b.dtype)) return join(a, b, bool_, decide);
  return join(astype(a, promote(a, b)), astype(b, promote(a, b)), bool_, decide);
}

// Equality is not monotonic, but its two halves are.
Array equal(const Array& a, const Array& b) {
  return on_bits<std::bit_and<>>(compare<std::less_equal<>>(a, b), compare<std::greater_equal<>>(a, b));
}

template <class Op>
Array logical(const Array& a, const Array& b) {
  return on_bits<Op>(astype(a, bool_), astype(b, bool_));
}

}  // namespace

DType promote(const Array& a, const Array& b) {
  if (a.weak == b.weak) return promote(a.dtype, b.dtype);
  const auto kind = [](const Array& x) { return is_real(x.dtype) ? 2 : is_integer(x.dtype) ? 1 : 0; };
  return kind(a) > kind(b) || (kind(a) == kind(b) && b.weak) ? a.dtype : b.dtype;
}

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

Array add(const Array& a, const Array& b) { return arithmetic<std::plus<>>(a, b); }
Array maximum(const Array& a, const Array& b) { return zip(a, b, promote(a, b), larger); }
Array minimum(const Array& a, const Array& b) { return zip(a, b, promote(a, b), smaller); }
Array less(const Array& a, const Array& b) { return compare<std::less<>>(a, b); }

Array divide(const Array& a, const Array& b) {
  return on_reals(a, b, is_real(promote(a, b)) ? promote(a, b) : f64, std::divides());
}

Array multiply(const Array& a, const Array& b) {
  const DType dtype = promote(a, b);
  if (!is_real(dtype)) return on_bits<std::multiplies<>>(a, b);
  bool rounded = false;
  Array result = on_reals(a, b, dtype, [&](double x, double y) {
    const auto product = static_cast<double>(round_to(dtype, x * y));
    // Among the subnormals, what was rounded away is too small for `fma` to show.
    const bool is_tiny = x != 0 && y != 0 && std::abs(product) < smallest(f64) / epsilon(f64);
    rounded |= std::isfinite(x) && std::isfinite(y) && (is_tiny || std::fma(x, y, -product) != 0);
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

std::span<const Binary> rarer_functions() {
  static constexpr auto table = std::to_array<Binary>({
      {"floor_divide", weft::floor_divide, division<floor_divide>},
      {"remainder", weft::remainder, division<remainder>},
      {"fmod", weft::fmod, division<fmod>},
      {"pow", weft::pow, pow},
      {"hypot", weft::hypot, approximate<std::hypot>},
      {"copysign", weft::copysign, copysign},
      {"nextafter", weft::nextafter, nextafter},
      {"prelu", weft::prelu, prelu},
      {"bitwise_left_shift", weft::bitwise_left_shift, left_shift},
      {"bitwise_right_shift", weft::bitwise_right_shift, right_shift},
  });
  return table;
}

std::span<const Binary> logical_functions() {
  static constexpr auto table = std::to_array<Binary>({
      {"equal", weft::equal, equal},
      {"not_equal", weft::not_equal, [](const Array& a, const Array& b) { return logical_not(equal(a, b)); }},
      {"less", weft::less, less},
      {"less_equal", weft::less_equal, compare<std::less_equal<>>},
      {"greater", weft::greater, compare<std::greater<>>},
      {"greater_equal", weft::greater_equal, compare<std::greater_equal<>>},
      {"bitwise_and", weft::bitwise_and, on_bits<std::bit_and<>>},
      {"bitwise_or", weft::bitwise_or, on_bits<std::bit_or<>>},
      {"bitwise_xor", weft::bitwise_xor, on_bits<std::bit_xor<>>},
      {"logical_and", weft::logical_and, logical<std::bit_and<>>},
      {"logical_or", weft::logical_or, logical<std::bit_or<>>},
      {"logical_xor", weft::logical_xor, logical<std::bit_xor<>>},
  });
  return table;
}

}  // namespace test::reference
