// Printing. The expected texts are NumPy's; tests/differential compares many more with NumPy itself.
#include <complex>
#include <sstream>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

TEST_CASE("reals line up on their points, with the fewest digits that tell them apart") {
  CHECK(to_string(matrix(f64, {{1, -2.5}, {300, 0.75}})) == "[[  1.    -2.5 ]\n [300.     0.75]]");
  CHECK(repr(tensor(f32, {0.1, 1.0 / 3})) == "array([0.1       , 0.33333334], dtype=float32)");
  CHECK(repr(tensor(f16, {0.1, 1.0 / 3})) == "array([0.1   , 0.3333], dtype=float16)");
  CHECK(repr(tensor(bf16, {0.1, 1.0 / 3})) == "array([0.1  , 0.334], dtype=bfloat16)");
  CHECK(to_string(tensor(f64, {1, nan, -inf, -0.0})) == "[  1.  nan -inf  -0.]");
  CHECK(to_string(tensor(f64, {1.5e-5, -2e100})) == "[ 1.5e-005 -2.0e+100]");
}

TEST_CASE("integers, booleans and complex numbers print") {
  CHECK(repr(tensor(i64, {-3, 100})) == "array([ -3, 100])");
  CHECK(repr(tensor(u64, {18446744073709551615.0L})) == "array([18446744073709551615], dtype=uint64)");
  CHECK(repr(tensor(bool_, {1, 0})) == "array([ True, False])");
  CHECK(repr(asarray<std::complex<double>>({{1, -2.5}, {0.5, 10}}, device())) == "array([1.  -2.5j, 0.5+10.j ])");
}

TEST_CASE("scalars and empty tensors print") {
  CHECK(to_string(tensor(f64, {2})(0)) == "2.0");
  CHECK(to_string(tensor(f32, {1e-5})(0)) == "1e-05");
  CHECK(repr(tensor(f32, {2})(0)) == "array(2., dtype=float32)");
  CHECK(scalar_repr(tensor(f32, {2})) == "np.float32(2.0)");
  CHECK(scalar_repr(tensor(bool_, {1})) == "np.True_");
  CHECK(scalar_repr(asarray<std::complex<float>>({{1, 2}}, device())) == "np.complex64(1+2j)");
  CHECK(to_string(empty({2, 0}, f64, device())) == "[]");
  CHECK(repr(empty({2, 0}, f64, device())) == "array([], shape=(2, 0), dtype=float64)");
  CHECK((std::ostringstream() << iota(i32, {3})).str() == "[0 1 2]");
}

TEST_CASE("a huge tensor is elided, and printing runs no kernel") {
  const Tensor huge = broadcast_to(flip(iota(i64, {1000})), {1'000'000'000'000, 1000});
  const Stats cost = cost_of([&] {
    CHECK(repr(huge, {.edgeitems = 1}) ==
          "array([[999, ...,   0],\n"
          "       ...,\n"
          "       [999, ...,   0]], shape=(1000000000000, 1000))");
  });
  CHECK(cost.launches == 0);
  CHECK(ERROR_OF(repr(huge, {.threshold = INT64_MAX})) ==
        "print: shape (1000000000000, 1000) would show more than 16777216 elements");
}

TEST_CASE("print options take effect") {
  CHECK(to_string(tensor(f64, {1e-9, 2.0 / 3}), {.precision = 2, .suppress = true}) == "[0.   0.67]");
  CHECK(to_string(iota(i8, {6}), {.linewidth = 9}) == "[0 1 2 3\n 4 5]");
  CHECK(ERROR_OF(to_string(iota(i8, {6}), {.precision = -1})).starts_with("print: precision -1,"));
}

}  // namespace
}  // namespace test
