// The decimal digits of real numbers, chosen and spelled as NumPy does.
#pragma once

#include <string>

#include <weft/dtype.hpp>

namespace weft::detail {

/// `whole.fraction`, times ten to the `exponent`, for a number that is finite and not negative.
struct Digits {
  std::string whole;
  std::string fraction;
  int exponent = 0;
};

// Both give the fewest digits that tell `magnitude` from its neighbours in `dtype`, but round to `most` after the
// point.

/// The exponent is 0.
Digits positional(DType dtype, double magnitude, int most);
/// There is one digit before the point, and at least `least` after it.
Digits scientific(DType dtype, double magnitude, int most, int least = 0);

/// `value` rounded to `dtype`.
double rounded(DType dtype, double value);
/// The magnitude from which numbers of `dtype` get an exponent, if that is less than `most`.
double first_with_exponent(DType dtype, double most);

/// A scalar as Python writes it: `2.0`, `1e-05`, `nan`, `(1+2j)`. `part` is the dtype of each part.
std::string real_text(DType dtype, double value);
std::string complex_text(DType part, double real, double imag);

}  // namespace weft::detail
