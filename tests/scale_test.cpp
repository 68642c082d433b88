// Large formulas whose kernels, launches or temporary buffers could grow much faster than their work.
#include "support.hpp"

namespace test {
namespace {

using namespace weft;

TEST_CASE("a long formula over all pairs stores none of them") {
  const Tensor p = empty({50'000}, f32, device());
  const Expr difference = p - p(all, newaxis);
  Expr polynomial = 0.5;
  for (int i = 0; i < 200; ++i) polynomial = polynomial * difference + 1.0 / (i + 1);
  CHECK(explain(sum(polynomial, 1)).find("stored") == std::string::npos);
}

TEST_CASE("a modest matrix that every step of an unrolled loop reads is computed once") {
  const Tensor points = noise(f32, {512, 64});
  const Expr affinity = exp(-sum(square(points(all, newaxis) - points), 2) / 64);
  Expr weights = points(all, 0);
  for (int step = 0; step < 30; ++step) weights = sum(affinity * weights, 1) / 512;
  CHECK(explain(weights).find("(512, 512), stored") != std::string::npos);
}

TEST_CASE("an unrolled loop of reductions repeats its kernels") {
  Expr scaled = noise(f32, {64, 48}) + 2;
  for (int round = 0; round < 50; ++round) {
    scaled /= sum(scaled, 0, keepdims);
    scaled /= sum(scaled, 1, keepdims);
  }
  Tensor result;
  CHECK(COST_OF(result = scaled).compiled <= 16);
  CHECK(all(isclose(sum(result, 0), 64.0 / 48)).item<bool>());
}

TEST_CASE("a join that grows one part at a time writes each part once") {
  const Tensor x = iota(i32, {1000, 3});
  Expr joined = x(0);
  for (int row = 1; row < 1000; ++row) joined = concat({joined, x(row)});
  Tensor result;
  const Stats cost = COST_OF(result = joined);
  CHECK(identical(result, x.reshape({-1})));
  CHECK(cost.launches == 1000);
  CHECK(cost.compiled <= 4);
}

TEST_CASE("a scatter in place touches only the elements that it names" * doctest::skip(!on_cpu())) {
  const Tensor x = iota(f32, {4, 2});
  const Tensor rows = tensor(i64, {3, 0, 3});
  // One kernel checks the indices and another makes the values. A third would copy the result.
  CHECK(COST_OF(x.assign(scatter_add(x, rows, x(slice(0, 3)) * 10))).launches <= 2);
  CHECK(show(x) == "f32 [[20, 31], [2, 3], [4, 5], [46, 67]]");
}

TEST_CASE("a few elements of a huge formula are computed alone") {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  const Tensor at = tensor(i64, {5, -1});
  CHECK(show(take(arange(huge) * 2, at)) == "i64 [10, 2199023255550]");
  CHECK(show(argmax(take(eye(1 << 20), at, 0)(all, slice(0, 8)), 1)) == "i64 [5, 0]");
  CHECK(show(searchsorted(arange(huge), at)) == "i64 [5, 0]");
  CHECK(ERROR_OF(take(arange(huge) * 0, at * huge).to_vector<int>()).starts_with("index: "));
}

TEST_CASE("gathering the operands of a formula gives what gathering its values does") {
  const Tensor x = noise(f32, {100, 70});
  const Expr formula = x * x(0) + x(all, 3, newaxis) * random_uniform(x.shape(), 7, f32) - astype(arange(70), f32);
  const Tensor stored = formula;
  const Tensor at = tensor(i32, {69, 0});
  const Tensor each_row = (arange(100, i32, device()) % 70)(all, newaxis);
  CHECK(identical(take(formula, at, 0), take(stored, at, 0)));
  CHECK(identical(take(formula, at, 1), take(stored, at, 1)));
  CHECK(identical(take_along_axis(formula, each_row, 1), take_along_axis(stored, each_row, 1)));
  CHECK(explain(take(formula, at, 0)).find("stored") == std::string::npos);
}

TEST_CASE("each of many updates in one assign finds its own overlaps") {
  const Tensor x = iota(i32, {301, 2});
  std::vector<Assignment> shifts;
  for (int row = 0; row < 300; ++row) shifts.push_back({x(row + 1), x(row)});
  assign(shifts);
  CHECK(identical(x, tabulate(i32, {301, 2}, [](std::int64_t i) { return i < 2 ? i : i - 2; })));
}

}  // namespace
}  // namespace test
