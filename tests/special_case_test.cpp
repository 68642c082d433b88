// The array API standard's special cases for exact functions, and weft's own rules where it is silent.
#include "support.hpp"

namespace test {
namespace {

using namespace weft;

TEST_CASE("integer division floors, fmod truncates, and a divisor of 0 gives 0") {
  const Tensor a = tensor(i16, {7, -7, 7, -7, 7, INT16_MIN});
  const Tensor b = tensor(i16, {2, 2, -2, -2, 0, -1});
  check_examples({
      {floor_divide(a, b), "i16 [3, -4, -4, 3, 0, -32768]"},
      {a % b, "i16 [1, 1, -1, -1, 0, 0]"},
      {fmod(a, b), "i16 [1, -1, 1, -1, 0, 0]"},
      {floor_divide(a, 4), "i16 [1, -2, 1, -2, 1, -8192]"},
      {a % -3, "i16 [-2, -1, -2, -1, -2, -2]"},
      {a % 0, "i16 [0, 0, 0, 0, 0, 0]"},
      {floor_divide(a, -1), "i16 [-7, 7, -7, 7, -7, -32768]"},
  });
}

TEST_CASE("real division that rounds, at zeros and infinities") {
  for (const DType dtype : {f16, f64}) {
    const Tensor a = tensor(dtype, {0, -0.0, 0, 5, -5, inf, inf, 5, -5, 5, -6, nan});
    const Tensor b = tensor(dtype, {-2, 2, 0, -0.0, -0.0, -2, inf, inf, inf, -inf, 3, 1});
    check_examples({
        {floor_divide(a, b).astype(f64), "f64 [-0, -0, nan, -inf, inf, -inf, nan, 0, -1, -1, -2, nan]"},
        {remainder(a, b).astype(f64), "f64 [-0, 0, nan, nan, nan, nan, nan, 5, inf, -inf, 0, nan]"},
        {fmod(a, b).astype(f64), "f64 [0, -0, nan, nan, nan, nan, nan, 5, -5, 5, -0, nan]"},
    });
  }
  // The rounded quotient is 10, but 0.1 is a little over a tenth.
  CHECK(show(floor_divide(tensor(f64, {1}), 0.1)) == "f64 [9]");
}

TEST_CASE("a shift past the width, or by a negative count, leaves only the sign") {
  const Tensor x = tensor(i32, {1, -8, -8, 8, -8});
  const Tensor count = tensor(i32, {31, 1, 32, -1, -1});
  check_examples({
      {x << count, "i32 [-2147483648, -16, 0, 0, 0]"},
      {x >> count, "i32 [0, -4, -1, 0, -1]"},
      {x.astype(u8) >> 1, "u8 [0, 124, 124, 4, 124]"},
      {x.astype(u8) << 8, "u8 [0, 0, 0, 0, 0]"},
      {1 << count, "i32 [-2147483648, 2, 0, 0, 0]"},
  });
}

TEST_CASE("powers of integers wrap, and negative ones truncate") {
  const Tensor x = tensor(i32, {-2, -1, 0, 1, 3});
  check_examples({
      {pow(x, 0), "i32 [1, 1, 1, 1, 1]"},
      {pow(x, 3), "i32 [-8, -1, 0, 1, 27]"},
      {pow(x, 31), "i32 [-2147483648, -1, 0, 1, 1264544299]"},
      {powi(x, 31), "i32 [-2147483648, -1, 0, 1, 1264544299]"},
      {pow(x, tensor(i32, {-3})), "i32 [0, -1, 0, 1, 0]"},
      {pow(2, x), "i32 [0, 0, 1, 2, 8]"},
  });
  CHECK(ERROR_OF(pow(x, -1)) == "pow: i32 cannot hold a power of -1");
  CHECK(ERROR_OF(pow(x, -100)) == "pow: i32 cannot hold a power of -100");
  CHECK(ERROR_OF(powi(x, -2)) == "pow: i32 cannot hold a power of -2");
}

TEST_CASE("a literal exponent keeps the special cases of pow") {
  const Tensor x = tensor(f32, {-inf, -4, -0.0, 0, 4, inf, nan});
  check_examples({
      {pow(x, 0), "f32 [1, 1, 1, 1, 1, 1, 1]"},
      {pow(x, 1), "f32 [-inf, -4, -0, 0, 4, inf, nan]"},
      {pow(x, 2), "f32 [inf, 16, 0, 0, 16, inf, nan]"},
      {pow(x, 3), "f32 [-inf, -64, -0, 0, 64, inf, nan]"},
      {pow(x, -1), "f32 [-0, -0.25, -inf, inf, 0.25, 0, nan]"},
      {pow(x, -2.0), "f32 [0, 0.0625, inf, inf, 0.0625, 0, nan]"},
      {pow(x, 0.5), "f32 [inf, nan, 0, 0, 2, inf, nan]"},
      {pow(x, -0.5), "f32 [0, nan, inf, inf, 0.5, 0, nan]"},
      {powi(x, 0), "f32 [1, 1, 1, 1, 1, 1, 1]"},
      {powi(x, 11), "f32 [-inf, -4194304, -0, 0, 4194304, inf, nan]"},
      {powi(x, -3), "f32 [-0, -0.015625, -inf, inf, 0.015625, 0, nan]"},
      {powi(x, INT64_MIN), "f32 [0, 0, inf, inf, 0, 0, nan]"},
  });
}

TEST_CASE("clip propagates NaN, and takes bounds beyond the dtype") {
  const Tensor x = tensor(f32, {-5, 0.5, 5, nan});
  const Tensor bytes = tensor(u8, {0, 7, 200, 255});
  check_examples({
      {clip(x, 0, 1), "f32 [0, 0.5, 1, nan]"},
      {clip(x, none, 1), "f32 [-5, 0.5, 1, nan]"},
      {clip(x, 0), "f32 [0, 0.5, 5, nan]"},
      {clip(x, none), "f32 [-5, 0.5, 5, nan]"},
      {clip(x, nan, 1), "f32 [nan, nan, nan, nan]"},
      {clip(x, -1, tensor(f64, {nan, 0.25, 9, 9})), "f32 [nan, 0.25, 5, nan]"},
      {clip(bytes, -1, 1000), "u8 [0, 7, 200, 255]"},
      {clip(bytes, 5, 100), "u8 [5, 7, 100, 100]"},
      {clip(bytes.astype(u64), -1, 100), "u64 [0, 7, 100, 100]"},
      {clip(bytes.astype(i64), 1, UINT64_MAX), "i64 [1, 7, 200, 255]"},
  });
}

TEST_CASE("rounding keeps the sign of zero, and takes halves to even") {
  const Tensor x = tensor(f32, {-2.5, -0.5, -0.0, 0.49999997F, 1.5, 8388609, -inf, nan});
  check_examples({
      {floor(x), "f32 [-3, -1, -0, 0, 1, 8388609, -inf, nan]"},
      {ceil(x), "f32 [-2, -0, -0, 1, 2, 8388609, -inf, nan]"},
      {trunc(x), "f32 [-2, -0, -0, 0, 1, 8388609, -inf, nan]"},
      {round(x), "f32 [-2, -0, -0, 0, 2, 8388609, -inf, nan]"},
      {sign(x), "f32 [-1, -1, 0, 1, 1, 1, -1, nan]"},
      {round(tensor(i64, {INT64_MAX})), "i64 [9223372036854775807]"},
  });
}

TEST_CASE("signbit and copysign see the sign of a zero and of a NaN") {
  for (const DType dtype : {f16, bf16, f32, f64}) {
    const Tensor x = tensor(dtype, {-0.0, 0, -nan, nan});
    check_examples({
        {signbit(x), "bool [true, false, true, false]"},
        {signbit(-x), "bool [false, true, false, true]"},
        {signbit(abs(x)), "bool [false, false, false, false]"},
        {signbit(copysign(x, -1)), "bool [true, true, true, true]"},
        {copysign(2, x).astype(i8), "i8 [-2, 2, -2, 2]"},
    });
  }
}

TEST_CASE("nextafter takes one step in its own dtype") {
  const Tensor from = tensor(f16, {1, 1, 0, -0.0, 65504, -inf, 1});
  const Tensor towards = tensor(f16, {2, 0, -1, 0, inf, 0, nan});
  CHECK(show(nextafter(from, towards)) == "f16 [1.0009766, 0.9995117, -5.9604645e-08, 0, inf, -65504, nan]");
}

TEST_CASE("isclose is relative to its second operand, and takes only equal infinities") {
  const Tensor a = tensor(f64, {100, 90, inf, inf, 1, nan, 1e-9});
  const Tensor b = tensor(f64, {90, 100, inf, -inf, inf, nan, 0});
  check_examples({
      {isclose(a, b), "bool [false, false, true, false, false, false, true]"},
      {isclose(a, b, 0.105, 0), "bool [false, true, true, false, false, false, false]"},
      {isclose(tensor(u8, {0, 0}), tensor(u8, {1, 255}), 0, 1), "bool [true, false]"},
  });
}

TEST_CASE("bitcast keeps every bit, those of a signalling NaN too") {
  const Tensor words = tensor(u32, {0x3F800000, 0x80000000, 0x7F800001});
  const Tensor halves = tensor(u16, {0x3C00, 0x8001, 0x7C01, 0x7F81});
  check_examples({
      {bitcast(words, f32), "f32 [1, -0, nan]"},
      {bitcast(bitcast(words, f32), i32), "i32 [1065353216, -2147483648, 2139095041]"},
      {bitcast(halves, f16), "f16 [1, -5.9604645e-08, nan, nan]"},
      {bitcast(bitcast(halves, f16), u16), "u16 [15360, 32769, 31745, 32641]"},
      {bitcast(bitcast(halves, bf16), u16), "u16 [15360, 32769, 31745, 32641]"},
      {isnan(bitcast(words, f32).astype(bf16)), "bool [false, false, true]"},
      {isnan(bitcast(words, f32).astype(f16)), "bool [false, false, true]"},
  });
}

TEST_CASE("prelu and swish hold at the infinities") {
  const Tensor x = tensor(f32, {-inf, -200, 0, 200, inf, nan});
  check_examples({
      {prelu(x, 0.25), "f32 [-inf, -50, 0, 200, inf, nan]"},
      {swish(x), "f32 [-0, -0, 0, 200, inf, nan]"},
      {swish(x, -1), "f32 [-inf, -200, 0, 0, 0, nan]"},
  });
}

TEST_CASE("each compound assignment means its function, in the tensor's own dtype") {
  const Tensor x = tensor(u8, {250, 7});
  CHECK(show(x += tensor(u16, {10, 256})) == "u8 [4, 7]");
  CHECK(show(x <<= 6) == "u8 [0, 192]");
  CHECK(show(x |= 21) == "u8 [21, 213]");
  CHECK(show(x >>= 1) == "u8 [10, 106]");
  CHECK(show(x ^= 3) == "u8 [9, 105]");
  CHECK(show(x %= 100) == "u8 [9, 5]");
  CHECK(show(x &= 12) == "u8 [8, 4]");
  CHECK(ERROR_OF(x += tensor(i8, {1})) == "+=: a result of i16 does not fit a tensor of u8; use assign to cast it");
  CHECK(ERROR_OF(x %= 1.5) == "%=: a result of f64 does not fit a tensor of u8; use assign to cast it");
  CHECK(ERROR_OF(x -= 256) == "subtract: 256 does not fit in u8");
}

TEST_CASE("a function names itself when it refuses its operands") {
  const Tensor x = tensor(f16, {1, 2});
  const Tensor y = tensor(i8, {1, 2, 3});
  CHECK(ERROR_OF(x << 1) == "bitwise_left_shift: takes booleans and integers, not f16");
  CHECK(ERROR_OF(y & y.astype(u64)) == "bitwise_and: takes booleans and integers, not f64");
  CHECK(ERROR_OF(bitcast(x, f32)) == "bitcast: f16 and f32 are not integers or reals of one size");
  CHECK(ERROR_OF(bitcast(y, bool_)) == "bitcast: i8 and bool are not integers or reals of one size");
  using Function = Expr (*)(const Expr&, const Expr&);
  const std::vector<std::pair<std::string, Function>> functions{
      {"floor_divide", floor_divide},
      {"remainder", weft::remainder},
      {"fmod", weft::fmod},
      {"pow", weft::pow},
      {"copysign", weft::copysign},
      {"nextafter", weft::nextafter},
      {"prelu", prelu},
      {"swish", swish},
      {"logical_xor", logical_xor},
      {"greater_equal", greater_equal},
      {"atan2", weft::atan2},
      {"isclose", [](const Expr& a, const Expr& b) { return isclose(a, b); }},
      {"clip", [](const Expr& a, const Expr& b) { return clip(a, b); }}};
  for (const auto& entry : functions) {
    CHECK(ERROR_OF(entry.second(x, y)) == entry.first + ": shapes (2,) and (3,) do not broadcast");
  }
}

}  // namespace
}  // namespace test
