// Weak scalars, casts and element-wise functions, by example. The accuracy of maths functions is tested apart.
#include <cfloat>
#include <cmath>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

TEST_CASE("a weak scalar is rounded to the tensor's dtype once, after any maths on scalars alone") {
  const Tensor x = tensor(f32, {0.1F, 1});
  CHECK(show(x == 0.1) == "bool [true, false]");
  CHECK(show(x * (Expr(1e60) / 5e59)) == "f32 [0.2, 2]");
  CHECK(show(x * 1e60) == "f32 [inf, inf]");
}

TEST_CASE("an integer that a tensor's dtype cannot hold is an error, except in comparisons and division") {
  constexpr std::int64_t big = std::int64_t{1} << 40;
  const Tensor x = tensor(i32, {INT32_MIN, 0, INT32_MAX});
  CHECK(ERROR_OF(x + big) == "add: 1099511627776 does not fit in i32");
  CHECK(ERROR_OF(where(x > 0, x, -big)) == "where: -1099511627776 does not fit in i32");
  CHECK(ERROR_OF(x + UINT64_MAX) == "add: 18446744073709551615 does not fit in i32");
  CHECK(show(x + INT32_MIN) == "i32 [0, -2147483648, -1]");
  const auto [below, above, same, ratio] = eval(less(x, big), greater(x, -big), x == big, x(slice(0, 2)) / big);
  CHECK(show(below) == "bool [true, true, true]");
  CHECK(show(above) == "bool [true, true, true]");
  CHECK(show(same) == "bool [false, false, false]");
  CHECK(show(ratio) == "f64 [-0.001953125, 0]");
}

TEST_CASE("a function of reals takes the narrowest real that holds each integer operand") {
  CHECK(hypot(empty({1}, i8, device()), empty({1}, u16, device())).dtype() == f32);
  CHECK(atan2(empty({1}, i8, device()), empty({1}, u8, device())).dtype() == f16);
}

TEST_CASE("shapes broadcast") {
  CHECK(show(tensor(i32, {10, 20})(all, newaxis) + tensor(i32, {1, 2, 3})) == "i32 [[11, 12, 13], [21, 22, 23]]");
  CHECK(show(empty({0, 1}, f32, device()) + tensor(f32, {1, 2, 3})) == "f32 (0, 3)");
}

TEST_CASE("each operator means its function") {
  const Tensor a = tensor(i32, {6, 3, -2});
  const Tensor b = tensor(i32, {3, 3, 4});
  const std::vector<Tensor> r = eval({a + b, a - b, a * b, a / b, -a, a == b, a != b, (a < b), a <= b, (a > b), a >= b,
                                      a & b, a | b, a ^ b, ~a, !(a - b)});
  CHECK(show(r[0]) == "i32 [9, 6, 2]");
  CHECK(show(r[1]) == "i32 [3, 0, -6]");
  CHECK(show(r[2]) == "i32 [18, 9, -8]");
  CHECK(show(r[3]) == "f64 [2, 1, -0.5]");
  CHECK(show(r[4]) == "i32 [-6, -3, 2]");
  CHECK(show(r[5]) == "bool [false, true, false]");
  CHECK(show(r[6]) == "bool [true, false, true]");
  CHECK(show(r[7]) == "bool [false, false, true]");
  CHECK(show(r[8]) == "bool [false, true, true]");
  CHECK(show(r[9]) == "bool [true, false, false]");
  CHECK(show(r[10]) == "bool [true, true, false]");
  CHECK(show(r[11]) == "i32 [2, 3, 4]");
  CHECK(show(r[12]) == "i32 [7, 3, -2]");
  CHECK(show(r[13]) == "i32 [5, 0, -6]");
  CHECK(show(r[14]) == "i32 [-7, -4, 1]");
  CHECK(show(r[15]) == "bool [false, true, false]");
}

TEST_CASE("booleans add as or, and multiply as and") {
  const Tensor a = tensor(bool_, {0, 0, 1, 1});
  const Tensor b = tensor(bool_, {0, 1, 0, 1});
  const auto [either, both, below, flipped, ratio] = eval(a + b, a * b, a < b, ~a, a / b);
  CHECK(show(either) == "bool [false, true, true, true]");
  CHECK(show(both) == "bool [false, false, false, true]");
  CHECK(show(below) == "bool [false, true, false, false]");
  CHECK(show(flipped) == "bool [true, true, false, false]");
  CHECK(show(ratio) == "f64 [nan, 0, inf, 1]");
}

TEST_CASE("integers wrap") {
  const Tensor x = tensor(i32, {INT32_MAX, INT32_MIN});
  const auto [next, grew, negated, magnitude, squared] = eval(x + 1, x + 1 > x, -x, abs(x), square(x));
  CHECK(show(next) == "i32 [-2147483648, -2147483647]");
  CHECK(show(grew) == "bool [false, true]");
  CHECK(show(negated) == "i32 [-2147483647, -2147483648]");
  CHECK(show(magnitude) == "i32 [2147483647, -2147483648]");
  CHECK(show(squared) == "i32 [1, 0]");
}

TEST_CASE("signed zeros, infinities and NaN follow IEEE 754") {
  const Tensor x = tensor(f32, {-0.0, 0, -inf, nan});
  const auto [negated, magnitude, shifted, root, inverse, same, truth] =
      eval(-x, abs(x), x + 0, sqrt(x), 1 / x, equal(x, x), where(x, 1, 0));
  CHECK(show(negated) == "f32 [0, -0, inf, nan]");
  CHECK(show(magnitude) == "f32 [0, 0, inf, nan]");
  CHECK(show(shifted) == "f32 [0, 0, -inf, nan]");
  CHECK(show(root) == "f32 [-0, 0, nan, nan]");
  CHECK(show(inverse) == "f32 [-inf, inf, -0, nan]");
  CHECK(show(same) == "bool [true, true, true, false]");
  CHECK(show(truth) == "i64 [0, 0, 1, 1]");
}

TEST_CASE("subnormals are kept") {
  const Tensor x = tensor(f32, {FLT_TRUE_MIN, FLT_MIN});
  const auto [doubled, quartered, positive] = eval(x * 2, x / 4, x > 0);
  CHECK(values(doubled) == std::vector<Number>{0x1p-148, 0x1p-125});
  CHECK(values(quartered) == std::vector<Number>{0, 0x1p-128});
  CHECK(show(positive) == "bool [true, true]");
}

TEST_CASE("maximum, minimum and relu propagate NaN from either side") {
  const Tensor a = tensor(f64, {nan, 1, -2, 5});
  const Tensor b = tensor(f64, {1, nan, 3, -inf});
  const auto [high, low, rectified] = eval(maximum(a, b), minimum(a, b), relu(a));
  CHECK(show(high) == "f64 [nan, nan, 3, 5]");
  CHECK(show(low) == "f64 [nan, nan, -2, -inf]");
  CHECK(show(rectified) == "f64 [nan, 1, 0, 5]");
}

TEST_CASE("sigmoid reaches both ends without overflow") {
  const std::vector<Number> y = values(sigmoid(tensor(f32, {-inf, -1000, 0, 1000, inf, -95})));
  CHECK(std::vector(y.begin(), y.end() - 1) == std::vector<Number>{0, 0, 0.5, 1, 1});
  CHECK(std::abs(y.back() - std::exp(-95.0L)) <= 4 * FLT_TRUE_MIN);
}

TEST_CASE("reals become integers by truncation, which saturates and takes NaN to 0") {
  for (const DType dtype : {f32, f64}) {
    const Tensor x = tensor(dtype, {-1.75, -0.5, 2.75, nan, 0x1p31, -3e9, 0x1p63, -inf});
    const auto [narrow, wide, truth] = eval(x.astype(i32), x.astype(i64), x.astype(bool_));
    CHECK(values(narrow) == std::vector<Number>{-1, 0, 2, 0, INT32_MAX, INT32_MIN, INT32_MAX, INT32_MIN});
    CHECK(values(wide) == std::vector<Number>{-1, 0, 2, 0, 0x1p31, -3e9, INT64_MAX, INT64_MIN});
    CHECK(values(truth) == std::vector<Number>(8, 1));
  }
  CHECK(show(tensor(f64, {2147483646.9, -2147483648.9}).astype(i32)) == "i32 [2147483646, -2147483648]");
}

TEST_CASE("integers narrow by wrapping, and round to reals once") {
  // The last is just above a tie in f32, but exactly on it after a first rounding to f64.
  const Tensor x = tensor(i64, {-1, 0x1p32L, 0x1p60L + 0x1p36L + 1});
  const auto [narrow, truth, real] = eval(x.astype(i32), x.astype(bool_), x.astype(f32));
  CHECK(show(narrow) == "i32 [-1, 0, 1]");
  CHECK(show(truth) == "bool [true, true, true]");
  CHECK(values(real) == std::vector<Number>{-1, 0x1p32L, 0x1p60L + 0x1p37L});
}

TEST_CASE("a cast there and back is not folded away") {
  const Tensor x = tensor(f64, {0.1, 1e300});
  CHECK(values(x.astype(f32).astype(f64)) == std::vector<Number>{0.1F, inf});
}

}  // namespace
}  // namespace test
