// Promotion, rounding and wrapping, derived from the parameters of each format.
#include "oracle/numbers.hpp"

#include <algorithm>
#include <cmath>

namespace test::reference {
namespace {

using weft::bool_, weft::f32, weft::f64;

struct Format {
  int width;
  /// Of the significand, or of an integer's magnitude.
  int digits;
  int top_exponent;
  Number epsilon = std::ldexp(1.0L, 1 - digits);
  Number largest = std::ldexp(2 - epsilon, top_exponent);
  Number smallest = std::ldexp(1.0L, 1 - top_exponent);
};

const Format& format_of(DType dtype) {
  static const auto formats = std::to_array<Format>({{8, 1, 0},
                                                     {8, 7, 6},
                                                     {16, 15, 14},
                                                     {32, 31, 30},
                                                     {64, 63, 62},
                                                     {8, 8, 7},
                                                     {16, 16, 15},
                                                     {32, 32, 31},
                                                     {64, 64, 63},
                                                     {16, 11, 15},
                                                     {16, 8, 127},
                                                     {32, 24, 127},
                                                     {64, 53, 1023}});
  return formats.at(static_cast<std::size_t>(dtype));
}

bool holds_all_of(DType wide, DType narrow) {
  return is_real(wide) >= is_real(narrow) && format_of(wide).digits >= format_of(narrow).digits &&
         lowest(wide) <= lowest(narrow) && largest(wide) >= largest(narrow);
}

}  // namespace

int width(DType dtype) { return format_of(dtype).width; }
Number largest(DType dtype) { return format_of(dtype).largest; }
Number lowest(DType dtype) { return is_real(dtype) ? -largest(dtype) : is_signed(dtype) ? -largest(dtype) - 1 : 0; }
Number smallest(DType dtype) { return format_of(dtype).smallest; }

Number spacing(DType dtype, Number x) {
  const Format& format = format_of(dtype);
  return x == 1 ? format.epsilon : std::ldexp(format.epsilon, std::ilogb(std::max(std::abs(x), format.smallest)));
}

DType promote(DType a, DType b) {
  using namespace weft;
  for (const DType dtype : {a, b, i16, i32, i64, f32}) {
    if (holds_all_of(dtype, a) && holds_all_of(dtype, b)) return dtype;
  }
  return f64;
}

std::uint64_t bits_of(Number integer) {
  return integer < 0 ? -static_cast<std::uint64_t>(-integer) : static_cast<std::uint64_t>(integer);
}

Number wrap(DType dtype, std::uint64_t bits) {
  if (dtype == bool_) return bits != 0;
  const int unused = 64 - width(dtype);
  if (is_signed(dtype)) return static_cast<std::int64_t>(bits << unused) >> unused;
  return bits << unused >> unused;
}

Number round_to(DType dtype, Number x) {
  if (dtype == f64) return static_cast<double>(x);
  if (dtype == f32) return static_cast<float>(x);
  if (!std::isfinite(x)) return x;
  const Number step = spacing(dtype, x);
  const Number rounded = std::rint(x / step) * step;
  return std::abs(rounded) > largest(dtype) ? rounded * inf : rounded;
}

Number next_after(DType dtype, Number from, Number towards) {
  if (std::isnan(from) || std::isnan(towards)) return nan;
  if (from == towards) return towards;
  if (std::isinf(from)) return std::copysign(largest(dtype), from);
  // Below a power of two the gap is half as wide.
  const Number direction = from < towards ? 1 : -1;
  return round_to(dtype, from + direction * spacing(dtype, from + direction * spacing(dtype, from) / 4) * 0.75L);
}

Number cast(Number x, DType from, DType to) {
  if (to == bool_) return x != 0;
  if (is_real(to)) return round_to(to, x);
  if (std::isnan(x)) return 0;
  return wrap(to, bits_of(is_real(from) ? std::clamp(x, lowest(to), largest(to)) : x));
}

std::vector<Number> edges(DType dtype) {
  if (dtype == bool_) return {0, 1};
  const Number top = largest(dtype);
  const Number bits = width(dtype);
  std::vector<Number> magnitudes{0, 1, 2, 3, 7, bits - 1, bits, bits + 1, top / 3, top / 2 + 1, top - 1, top, top + 1};
  if (is_real(dtype)) {
    const Number unit = epsilon(dtype);
    const Number tiny = smallest(dtype);
    magnitudes = {0,
                  tiny * unit,
                  tiny * (1 - unit),
                  tiny,
                  0.1,
                  0.5 - unit / 4,
                  0.5,
                  1,
                  1 + unit,
                  1.5,
                  2.5,
                  3,
                  300,
                  1 / unit - 0.5,
                  1 / unit + 1,
                  top,
                  inf,
                  nan};
  }
  std::vector<Number> result;
  for (const Number magnitude : magnitudes) {
    for (const Number x : {magnitude, -magnitude}) {
      result.push_back(is_real(dtype) ? round_to(dtype, x) : wrap(dtype, bits_of(x)));
    }
  }
  return result;
}

}  // namespace test::reference
