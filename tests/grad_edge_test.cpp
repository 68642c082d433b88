// Derivatives at ties, kinks, zeros and extremes, under branches that were not taken, and at scale.
#include <cmath>
#include <numbers>

#include "support.hpp"

using namespace weft;
using test::check_examples;
using test::inf;
using test::matrix;
using test::noise;
using test::show;
using test::tensor;

namespace {

using Function = std::function<Expr(const Expr&)>;

Expr slope(const Function& f, const Expr& x) {
  return grad([&](const Expr& a) { return sum(f(a)); })(x);
}

Expr curvature(const Function& f, const Expr& x) {
  return slope([&](const Expr& a) { return slope(f, a); }, x);
}

}  // namespace

#define SLOPE(at, ...) slope([&](const Expr& x) -> Expr { return __VA_ARGS__; }, at)
#define CURVATURE(at, ...) curvature([&](const Expr& x) -> Expr { return __VA_ARGS__; }, at)

// Each value is what JAX 0.10 gives.
TEST_CASE("at ties and kinks a derivative is JAX's") {
  const Tensor around = tensor(f32, {-1, 0, 1});
  const Tensor tied = tensor(f32, {2, 1, 2, 1});
  check_examples({
      {SLOPE(around, abs(x)), "f32 [-1, 1, 1]"},
      {SLOPE(around, relu(x)), "f32 [0, 0, 1]"},
      {SLOPE(around, prelu(x, 0.25)), "f32 [0.25, 1, 1]"},
      {SLOPE(around, maximum(x, 0)), "f32 [0, 0.5, 1]"},
      {SLOPE(around, minimum(x, x)), "f32 [1, 1, 1]"},
      {SLOPE(around, clip(x, -1, 1)), "f32 [0.5, 1, 0.5]"},
      {SLOPE(around, sign(x) + floor(x) + floor_divide(x, 2) + astype(x, i32)), "f32 [0, 0, 0]"},
      {SLOPE(around, copysign(x, -1)), "f32 [1, -1, -1]"},
      {SLOPE(around, remainder(x, -1)), "f32 [1, 1, 1]"},
      {SLOPE(around, hypot(x, 0)), "f32 [-1, 0.5, 1]"},
      {SLOPE(around, abs(make_complex(x, 0))), "f32 [-1, 0, 1]"},
      {SLOPE(around, logaddexp(x, x)), "f32 [1, 1, 1]"},
      {SLOPE(tied, max(x) + 4 * nanmin(x)), "f32 [0.5, 2, 0.5, 2]"},
      {SLOPE(tied, sort(x) * arange(4)), "f32 [2, 0, 3, 1]"},
      {SLOPE(tensor(f32, {0, 0}), vector_norm(x)), "f32 [nan, nan]"},
  });
}

TEST_CASE("a derivative is right at zeros, where a formula for it might divide or take a short cut") {
  const Tensor zero = tensor(f32, {0});
  const Tensor c = matrix(f32, {{3}});
  check_examples({
      {SLOPE(matrix(f32, {{2, 0, 3}, {0, 0, 3}}), prod(x, 1)), "f32 [[0, 6, 0], [0, 0, 0]]"},
      {SLOPE(tensor(f32, {2, 0, 3, 0}), cumulative_prod(x)), "f32 [1, 8, 0, 0]"},
      {SLOPE(zero, pow(x, 0) + pow(x, zero) + pow(x, 1) + pow(x, 3) + pow(x, 2.5)), "f32 [1]"},
      {SLOPE(tensor(f32, {2}), pow(zero, x)), "f32 [0]"},
      {SLOPE(zero, imag(exp(make_complex(0, x)))), "f32 [1]"},
      {SLOPE(zero, gemm(1, c, c, x(0), c)), "f32 [3]"},
      {CURVATURE(zero, softplus(x) + logaddexp(x, 0) + cosh(x)), "f32 [1.5]"},
      {CURVATURE(tensor(f32, {0, 0}), var(x * tensor(f32, {3, 1}))), "f32 [3, -1]"},
  });
  if (!test::emulated()) CHECK(show(CURVATURE(tensor(f32, {0, 0, 3}), prod(x))) == "f32 [3, 3, 0]");
}

TEST_CASE("a derivative is finite and accurate far out") {
  const Tensor far = tensor(f32, {-inf, -1e30, 1e30, inf});
  const Tensor huge = tensor(f32, {1e30, 1e30, -inf});
  check_examples({
      {SLOPE(far, sigmoid(x) + tanh(x) + erf(x) + atan(x)), "f32 [0, 0, 0, 0]"},
      {SLOPE(far, softplus(x) + gelu(x) + logaddexp(x, 1)), "f32 [0, 0, 3, 3]"},
      {SLOPE(huge, logsumexp(x)), "f32 [0.5, 0.5, 0]"},
      {SLOPE(huge, softmax(x)(0) + log_softmax(x)(0)), "f32 [0.75, -0.75, 0]"},
      {SLOPE(tensor(f32, {1e30}), hypot(x, 1) + swish(x)), "f32 [2]"},
  });
  const auto ratio = [](const Function& f, double at, double exact) {
    return slope(f, tensor(f32, {at})).item<double>() / exact;
  };
  const auto one = doctest::Approx(1).epsilon(1e-6);
  CHECK(ratio(sigmoid, 40, std::exp(-40)) == one);
  CHECK(ratio(weft::tanh, -20, 4 * std::exp(-40)) == one);
  CHECK(ratio(weft::expm1, -40, std::exp(-40)) == one);
  CHECK(ratio(weft::asinh, 0x1p100, 0x1p-100) == one);
  CHECK(ratio([](const Expr& x) { return x / square(x); }, 0x1p40, -0x1p-80) == one);
  CHECK(ratio([](const Expr& x) { return atan2(0x1p-100, x); }, 0x1p-100, -0x1p99) == one);
  // The digamma function at 1 is minus Euler's constant.
  CHECK(SLOPE(tensor(f64, {1}), lgamma(x)).item<double>() == doctest::Approx(-std::numbers::egamma).epsilon(1e-14));
}

TEST_CASE("a branch that where did not take contributes zero, however deep the NaN lies") {
  const Tensor at = tensor(f32, {4, 0, -1});
  const Tensor rows = matrix(f32, {{1, 1}, {0, -1}});
  const Tensor first = matrix(bool_, {{1}, {0}});
  check_examples({
      {SLOPE(at, where(x > 0, sqrt(x), 0)), "f32 [0.25, 0, 0]"},
      {SLOPE(at, where(x <= 0, x, square(2 * sqrt(x)) + 16 / x)), "f32 [3, 1, 1]"},
      {SLOPE(at, where(x > 0, sqrt(x), where(x < 0, log(-x), x))), "f32 [0.25, 1, -1]"},
      {CURVATURE(at, where(x > 0, sqrt(x), 0)), "f32 [-0.03125, 0, 0]"},
      {SLOPE(at, nansum(sqrt(x - 3))), "f32 [0.5, 0, 0]"},
      {SLOPE(at, where(flip(x) > 0, flip(sqrt(x)).reshape({1, 3}), 0)), "f32 [0.25, 0, 0]"},
      {SLOPE(at, where(x(all, newaxis) > 0, sqrt(x)(all, newaxis) * rows(0), 0)), "f32 [0.5, 0, 0]"},
      {SLOPE(tensor(f32, {2}), where(at > 0, x * sqrt(at), 0)), "f32 [2]"},
      {SLOPE(rows, where(first, max(sqrt(x), 1, keepdims) + sum(log(x), 1, keepdims), 0)),
       "f32 [[1.25, 1.25], [0, 0]]"},
      {SLOPE(rows, where(first, softmax(log(x)) * tensor(f32, {4, 0}), 0)), "f32 [[1, -1], [0, 0]]"},
      // Nor does what a slice or a maximum left out.
      {SLOPE(at, sqrt(x)(0)), "f32 [0.25, 0, 0]"},
      {SLOPE(abs(at), maximum(sqrt(x), 1.5)), "f32 [0.25, 0, 0]"},
  });
}

TEST_CASE("a branch that was not taken is kept out of library calls too" * doctest::skip(test::emulated())) {
  const Tensor at = tensor(f32, {4, 0, -1});
  CHECK(show(SLOPE(at, where(x > 0, cumulative_sum(sqrt(x)) + cumulative_prod(sqrt(x)), 0))) == "f32 [0.5, 0, 0]");
  CHECK(show(SLOPE(at, where(at > 0, take(sqrt(x), tensor(i64, {0, 2, 1})), 0))) == "f32 [0.25, 0, 0]");
  const Csr sparse(matrix(f32, {{2, 0, 0}, {test::nan, 1, 0}, {0, 1, 1}}));
  CHECK(show(SLOPE(at, where(at > 0, matmul(sparse, sqrt(x)), 0))) == "f32 [0.5, 0, 0]");

  // The rows of padding in a batch hold NaN.
  const Tensor batch = test::tabulate(f32, {16, 16}, [](std::int64_t i) { return i < 160 ? 1 : test::nan; });
  const Tensor is_real = ~isnan(batch(all, slice(0, 1)));
  const Tensor w = full({16, 16}, 0.25F, f32, test::device());
  CHECK(all(SLOPE(w, where(is_real, square(matmul(batch, x)), 0)) == 80).item<bool>());
  CHECK(all(SLOPE(w, where(is_real.T(), square(matmul(x, batch.T())), 0)) == 80).item<bool>());
  CHECK(all(SLOPE(batch, where(is_real, matmul(sqrt(x), w), 0)) == 2 * is_real).item<bool>());
}

TEST_CASE("a NaN that the result does use comes through") {
  const Tensor at = tensor(f32, {4, -1});
  check_examples({
      {SLOPE(at, where(x < 9, sqrt(x), 0)), "f32 [0.25, nan]"},
      {SLOPE(at, where(x > 0, sqrt(x), 0) + sqrt(x)), "f32 [0.5, nan]"},
      {SLOPE(at, 0 * sqrt(x)), "f32 [0, nan]"},
      {SLOPE(at, relu(sqrt(x)) + maximum(sqrt(x), 0)), "f32 [0.5, nan]"},
      {SLOPE(at, max(sqrt(x))), "f32 [nan, nan]"},
      {SLOPE(at, where(x > 0, x * sum(sqrt(x)), 0)), "f32 [nan, nan]"},
  });
}

TEST_CASE("16-bit reals are differentiated in f32, and a complex gradient is JAX's") {
  check_examples({
      {SLOPE(tensor(f16, {1}), broadcast_to(x, {3001}) / 3001), "f16 [1]"},
      {SLOPE(tensor(bf16, {0}), tanh(x) + max(x) + relu(x + 1) + sum(softmax(x))), "bf16 [3]"},
      {SLOPE(make_complex(tensor(f32, {3}), 4), square(real(x)) + square(imag(x))), "f32 [6] + i f32 [-8]"},
  });
  const Tensor w = full({16, 16}, 0.5, f16, test::device());
  CHECK(all(SLOPE(w, matmul(x, w)) == 8).item<bool>());
  // This cotangent is too small for f16, which a GPU's library takes.
  if (test::device() == cpu()) CHECK(all(SLOPE(w, astype(matmul(x, 128 * w), f32) * 0x1p-30) == 0x1p-20).item<bool>());
}

TEST_CASE("a rule runs in the tier in which its operation was written") {
  const Tensor x = 30 * noise(f32, {1000});
  const auto precisely = [](Expr (*function)(const Expr&), const Expr& a) {
    const AccuracyScope scope(Accuracy::precise);
    return function(a);
  };
  const AccuracyScope scope(Accuracy::fast);
  CHECK(test::identical(slope(std::bind_front(precisely, weft::sin), x), precisely(weft::cos, x)));
}

TEST_CASE("an extreme of sums finds its element, however each kernel rounds them" * doctest::skip(test::emulated())) {
  for (const Shape& shape : {Shape{3000, 100}, Shape{40, 5000}}) {
    for (const int axis : {0, 1}) {
      const Tensor gradient = SLOPE(noise(f32, shape), max(sum(x, axis)));
      CHECK(sum(gradient).item<double>() == shape[axis]);
    }
  }
}

TEST_CASE("a gradient costs what its data costs" * doctest::skip(test::emulated())) {
  const Tensor few = tensor(f32, {1, 2});
  CHECK(all(SLOPE(few, broadcast_to(x, {1 << 20, 1 << 20, 2})) == 0x1p40).item<bool>());

  // If each reader made a whole array of its own, these would move 40 times as much.
  const Tensor table = noise(f32, {1 << 20});
  const Tensor rows = matrix(i64, {{5}, {5}});
  const auto bytes_of = [](const Expr& formula) {
    const std::string text = explain(formula);
    return text.substr(0, text.find('\n'));
  };
  const auto readers = [&](const auto& read) {
    return slope(
        [&](const Expr& x) {
          Expr total = 0;
          for (int i = 0; i < 40; ++i) total += sum(read(x, i));
          return total;
        },
        table);
  };
  const Expr sliced = readers([](const Expr& x, int i) { return x(slice(100 * i, 100 * i + 2)); });
  CHECK(bytes_of(sliced).find("4.19 MB moved") != std::string::npos);
  CHECK(sum(eval(sliced)).item<double>() == 80);
  Tensor gathered;
  CHECK(COST_OF(gathered = readers([&](const Expr& x, int /*i*/) { return take(x, rows); })).library_calls <= 1);
  CHECK(gathered(5).item<double>() == 80);

  // The rows of a batch share one product for the gradient of their matrix.
  const Tensor batch = noise(f32, {8, 32, 32});
  CHECK(WORK_OF(eval(SLOPE(batch(0), batch * matmul(batch, x)))) == "1 call");
  CHECK(WORK_OF(eval(SLOPE(batch(0), batch * matmul(batch, x.T())))) == "1 call");
}

TEST_CASE("a formula 100,000 operations deep has a gradient" * doctest::skip(test::emulated())) {
  const auto deep = [](const Expr& x) {
    Expr y = x;
    for (int i = 0; i < 50'000; ++i) y = -relu(y);
    return y;
  };
  CHECK(slope(deep, tensor(f32, {1, 2})).shape() == Shape{2});
}
