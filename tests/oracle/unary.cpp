// The oracle's casts, and its element-wise functions of one operand.
#include <cstring>
#include <functional>

#include "oracle/mapping.hpp"

namespace test::reference {
namespace {

using weft::bool_, weft::Expr;

Array negative(const Array& x) {
  if (x.dtype == bool_) throw Undecided();
  return map(x, x.dtype, [&](Number value) { return is_real(x.dtype) ? -value : wrap(x.dtype, -bits_of(value)); });
}

Array abs(const Array& x) {
  return map(x, x.dtype, [&](Number value) { return cast(std::abs(value), x.dtype, x.dtype); });
}

Array sign(const Array& x) {
  return map(x, x.dtype, [](Number value) { return value > 0 ? 1 : value < 0 ? -1 : std::abs(value); });
}

Array invert(const Array& x) {
  if (is_real(x.dtype)) throw Undecided();
  return x.dtype == bool_ ? logical_not(x)
                          : map(x, x.dtype, [&](Number value) { return wrap(x.dtype, ~bits_of(value)); });
}

template <Number (*function)(Number)>
Array rounding(const Array& x) {
  return map(x, x.dtype, function);
}

template <bool (*predicate)(Number)>
Array classify(const Array& x) {
  return map(x, bool_, predicate);
}

bool is_nan(Number x) { return std::isnan(x); }
bool is_infinite(Number x) { return std::isinf(x); }
bool is_finite(Number x) { return std::isfinite(x); }
bool has_sign(Number x) { return std::signbit(not_nan(x)); }

/// Another dtype of the same size.
DType twin_of(DType dtype) {
  using namespace weft;
  return std::array{bool_, u8, f16, f32, f64, i8, bf16, i32, i64, u16, i16, u32, u64}[static_cast<std::size_t>(dtype)];
}

Array bitcast(Array x) {
  if (x.dtype == bool_) throw Undecided();
  for (Range& each : x.elements) {
    std::array<std::byte, 8> bytes{};
    with_type(x.dtype, [&]<class T>(T) {
      const auto value = static_cast<T>(not_nan(only_value(each)));
      std::memcpy(bytes.data(), &value, sizeof(T));
    });
    each = exactly(with_type(twin_of(x.dtype), [&]<class T>(T value) -> Number {
      std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof(T));
      return value;
    }));
  }
  x.dtype = twin_of(x.dtype);
  return x;
}

Array sqrt(const Array& x) {
  const DType dtype = real_type(x.dtype);
  return map(astype(x, dtype), dtype,
             [&](Number value) { return round_to(dtype, std::sqrt(static_cast<double>(value))); });
}

template <double (*function)(double)>
Array increasing(const Array& x) {
  Array result = astype(x, real_type(x.dtype));
  const auto at = [&](Number argument) { return around(result.dtype, function(static_cast<double>(argument))); };
  for (Range& each : result.elements) {
    const Range at_low = at(each.low);
    each = each.is_exact() ? at_low : Range{at_low.low, at(each.high).high};
    if (std::isnan(each.low) != std::isnan(each.high)) throw Undecided();
  }
  return result;
}

/// It moves no further than its argument does.
Array sin(const Array& x) {
  Array result = astype(x, real_type(x.dtype));
  for (Range& each : result.elements) {
    const Number reach = each.is_exact() ? 0 : each.high - each.low;
    if (!(reach < 0.1)) throw Undecided();
    const double value = std::sin(static_cast<double>(each.low));
    each = {around(result.dtype, value - reach).low, around(result.dtype, value + reach).high};
  }
  return result;
}

double sigmoid(double x) { return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x)); }

}  // namespace

Array astype(const Array& x, DType dtype) {
  if (x.dtype == dtype && !x.weak) return x;
  const bool must_fit = x.weak && is_integer(x.dtype) && is_integer(dtype);
  if (must_fit && (x.elements[0].low < lowest(dtype) || x.elements[0].low > largest(dtype))) throw Undecided();
  return map(x, dtype, [&](Number value) { return cast(value, x.dtype, dtype); });
}

Array logical_not(const Array& x) {
  return map(x, bool_, [](Number value) { return value == 0; });
}

std::span<const Unary> exact_unary_functions() {
  static constexpr auto table = std::to_array<Unary>({
      {"negative", weft::negative, negative},
      {"abs", weft::abs, abs},
      {"sign", weft::sign, sign},
      {"square", weft::square,
       [](const Array& x) { return x.dtype == weft::bool_ ? astype(x, weft::i8) : multiply(x, x); }},
      {"reciprocal", weft::reciprocal, [](const Array& x) { return divide(from_scalar(1), x); }},
      {"sqrt", weft::sqrt, sqrt},
      {"relu", weft::relu, [](const Array& x) { return maximum(x, from_scalar(false)); }},
      {"clip to [1, 3]", [](const Expr& x) { return weft::clip(x, 1, 3); },
       [](const Array& x) { return minimum(maximum(x, from_scalar(1)), from_scalar(3)); }},
      {"floor", weft::floor, rounding<std::floor>},
      {"ceil", weft::ceil, rounding<std::ceil>},
      {"trunc", weft::trunc, rounding<std::trunc>},
      {"round", weft::round, rounding<std::rint>},
      {"isnan", weft::isnan, classify<is_nan>},
      {"isinf", weft::isinf, classify<is_infinite>},
      {"isfinite", weft::isfinite, classify<is_finite>},
      {"signbit", weft::signbit, classify<has_sign>},
      {"bitcast", [](const Expr& x) { return weft::bitcast(x, twin_of(x.dtype())); },
       [](const Array& x) { return bitcast(x); }},
      {"bitwise_invert", weft::bitwise_invert, invert},
      {"logical_not", weft::logical_not, logical_not},
  });
  return table;
}

std::span<const Unary> unary_maths_functions() {
  static constexpr auto table = std::to_array<Unary>({
      {"exp", weft::exp, increasing<std::exp>},
      {"log", weft::log, increasing<std::log>},
      {"tanh", weft::tanh, increasing<std::tanh>},
      {"erf", weft::erf, increasing<std::erf>},
      {"sigmoid", weft::sigmoid, increasing<sigmoid>},
      {"expm1", weft::expm1, increasing<std::expm1>},
      {"atan", weft::atan, increasing<std::atan>},
      {"cbrt", weft::cbrt, increasing<std::cbrt>},
      {"sin", weft::sin, sin},
  });
  return table;
}

}  // namespace test::reference
