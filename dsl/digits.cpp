// Shortest digits come from `to_chars`, except for 16-bit reals, whose few digits are found by search.
#include "dsl/digits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "ir/dtype.hpp"

namespace weft::detail {
namespace {

constexpr int unlimited = 1100;

/// Reads `12.5` or `1.25e+01`.
Digits parse(std::string_view text) {
  const std::size_t mark = std::min(text.find('e'), text.size());
  const std::size_t point = std::min(text.find('.'), mark);
  return {std::string(text.substr(0, point)), std::string(point < mark ? text.substr(point + 1, mark - point - 1) : ""),
          mark < text.size() ? std::stoi(std::string(text.substr(mark + 1))) : 0};
}

Digits trimmed(Digits digits) {
  digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1);
  return digits;
}

/// The double nearest to the shortest decimal that rounds to `magnitude`.
double shortest_half(DType dtype, double magnitude) {
  for (int places = 0;; ++places) {
    const Digits nearest = parse(fmt::format("{:.{}e}", magnitude, places));
    // Just above a power of two the gaps are twice as wide, so the decimal above may do where the nearest does not.
    for (const int step : {0, 1}) {
      const std::string text =
          fmt::format("{}e{}", std::stoi(nearest.whole + nearest.fraction) + step, nearest.exponent - places);
      double value = 0;
      std::from_chars(text.data(), text.data() + text.size(), value);
      if (rounded(dtype, value) == magnitude) return value;
    }
  }
}

Digits shortest(DType dtype, double magnitude) {
  std::array<char, 32> text{};
  const auto write = [&](auto value) {
    return parse({text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr});
  };
  if (dtype == f32) return write(static_cast<float>(magnitude));
  return write(dtype == f64 ? magnitude : shortest_half(dtype, magnitude));
}

/// With no `.0` if the number is whole.
std::string bare_text(DType dtype, double value) {
  if (std::isnan(value)) return "nan";
  const std::string_view sign = std::signbit(value) ? "-" : "";
  const double magnitude = std::abs(value);
  if (std::isinf(value)) return fmt::format("{}inf", sign);
  const bool plain = magnitude == 0 || (magnitude >= 1e-4 && magnitude < first_with_exponent(dtype, 1e16));
  const Digits digits = plain ? positional(dtype, magnitude, unlimited) : shortest(dtype, magnitude);
  return fmt::format("{}{}{}{}{}", sign, digits.whole, digits.fraction.empty() ? "" : ".", digits.fraction,
                     plain ? "" : fmt::format("e{:+03}", digits.exponent));
}

}  // namespace

Digits positional(DType dtype, double magnitude, int most) {
  const auto [first, rest, exponent] = shortest(dtype, magnitude);
  if (std::ssize(rest) - exponent > most) return trimmed(parse(fmt::format("{:.{}f}", magnitude, most)));
  if (exponent < 0) return {"0", std::string(-exponent - 1, '0') + first + rest};
  const std::string all = fmt::format("{}{:0<{}}", first, rest, exponent);
  return {all.substr(0, exponent + 1), all.substr(exponent + 1)};
}

Digits scientific(DType dtype, double magnitude, int most, int least) {
  Digits digits = shortest(dtype, magnitude);
  const auto places = static_cast<int>(digits.fraction.size());
  if (least <= places && places <= most) return digits;
  const Digits exact = parse(fmt::format("{:.{}e}", magnitude, std::clamp(places, least, most)));
  return least == 0 ? trimmed(exact) : exact;
}

double rounded(DType dtype, double value) { return ir::decode_real(dtype, ir::encode_real(dtype, value)); }

double first_with_exponent(DType dtype, double most) { return dtype == f64 ? most : dtype == f32 ? 1e6 : 1e3; }

std::string real_text(DType dtype, double value) {
  const std::string text = bare_text(dtype, value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string complex_text(DType part, double real, double imag) {
  std::string imaginary = bare_text(part, imag) + 'j';
  if (real == 0 && !std::signbit(real)) return imaginary;
  return fmt::format("({}{}{})", bare_text(part, real), imaginary.starts_with('-') ? "" : "+", imaginary);
}

}  // namespace weft::detail
