// Division, powers and random bits.
#include "ir/integers.hpp"

#include <array>

namespace weft::ir {
namespace {

Value divide_integers(std::span<const Value> operands) {
  return operands[0].builder().apply(Op::divide_integers, operands);
}

// A CPU divides integers one at a time, and reals by the vector. A quotient of integers that a real holds with a bit
// to spare never rounds across a whole number.
Value divide_as_reals(Value a, Value b) {
  const DType dtype = a.dtype();
  if (bytes_of(dtype) <= 2) return convert(convert(convert(a, f32) / convert(b, f32), i32), dtype);
  const Value real = convert(a, f64);
  if (bytes_of(dtype) == 4) return convert(real / convert(b, f64), dtype);
  const Value is_large = abs(real) >= 0x1p52;
  const Value usual = convert(where(is_large, 0, real) / convert(b, f64), dtype);
  return patch(usual, is_large, std::array{a, b}, divide_integers);
}

Value power_of_low_bits(Value base, Value exponent, int bits) {
  Value result = where(equal(exponent & 1, 0), 1, base);
  for (int bit = 1; bit < bits; ++bit) {
    base = base * base;
    result = where(equal((exponent >> bit) & 1, 0), result, result * base);
  }
  return result;
}

}  // namespace

Value quotient(Value a, Value b, const Features& features) {
  const Value by_zero = equal(b, 0);
  const Value is_special = is_signed(b.dtype()) ? by_zero | equal(b, -1) : by_zero;
  const Value divisor = where(is_special, 1, b);
  const Value usual = features.integer_division ? divide_integers(std::array{a, divisor}) : divide_as_reals(a, divisor);
  return where(is_special, where(by_zero, 0, -a), usual);
}

Value integer_power(Value base, Value exponent) {
  constexpr int usual_bits = 6;
  const Value is_large = not_equal(exponent >> usual_bits, 0);
  return patch(power_of_low_bits(base, exponent, usual_bits), is_large, std::array{base, exponent},
               [](std::span<const Value> operands) {
                 const Value x = operands[0];
                 const Value power = power_of_low_bits(x, operands[1], width_of(x.dtype()));
                 return is_signed(x.dtype()) ? where((operands[1] < 0) & not_equal(abs(x), 1), 0, power) : power;
               });
}

// Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011). The low words come first.
Value threefry(Value counter, Value key) {
  constexpr std::array rotations{13, 15, 26, 6, 17, 29, 16, 24};
  const auto low = [](Value x) { return convert(x, u32); };
  const std::array keys{low(key), low(key >> 32), low(key) ^ low(key >> 32) ^ 0x1bd11bda};
  Value a = low(counter) + keys[0];
  Value b = low(counter >> 32) + keys[1];
  for (int round = 0; round < 20; ++round) {
    a = a + b;
    b = ((b << rotations[round % 8]) | (b >> (32 - rotations[round % 8]))) ^ a;
    if (round % 4 != 3) continue;
    const int injection = round / 4 + 1;
    a = a + keys[injection % 3];
    b = b + (keys[(injection + 1) % 3] + injection);
  }
  return convert(a, u64) | (convert(b, u64) << 32);
}

}  // namespace weft::ir
