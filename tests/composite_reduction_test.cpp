// Reductions that skip NaN, the normalisations, running totals, and reductions of the user's own.
#include <algorithm>
#include <cmath>

#include "oracle/reference.hpp"

namespace test {
namespace {

using namespace weft;

/// The largest difference from `expected`, in units of the dtype's epsilon.
Number distance(const Tensor& actual, const std::vector<Number>& expected) {
  const std::vector<Number> got = values(actual);
  REQUIRE(got.size() == expected.size());
  Number worst = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const Number error =
        got[i] == expected[i] ? 0 : std::abs(got[i] - expected[i]) / std::max(std::abs(expected[i]), 1.0L);
    worst = std::isnan(error) ? inf : std::max(worst, error);
  }
  return worst / reference::epsilon(actual.dtype());
}

TEST_CASE("the nan reductions leave NaN out, and keep infinities") {
  const Tensor x = matrix(f16, {{nan, 1, 4}, {nan, nan, nan}, {-inf, nan, -inf}});
  const Tensor whole = matrix(u8, {{200, 100}});
  check_examples({
      {nansum(x, 1), "f16 [5, 0, -inf]"},
      {nanmean(x, 1), "f16 [2.5, nan, -inf]"},
      {nanmax(x, 1), "f16 [4, nan, -inf]"},
      {nanmin(-x, 1, keepdims), "f16 [[-4], [nan], [inf]]"},
      {nansum(whole, 1), "u64 [300]"},
      {nanmean(whole, 1), "f64 [150]"},
      {nanmax(whole, 1), "u8 [200]"},
  });
}

TEST_CASE("the named reductions take an empty axis, and NaN as true") {
  const Tensor nothing = empty({1, 0}, f32, device());
  const Tensor x = matrix(f32, {{nan, -0.0}});
  check_examples({
      {any(nothing, 1), "bool [false]"},
      {all(nothing, 1), "bool [true]"},
      {count_nonzero(nothing, 1), "i64 [0]"},
      {nansum(nothing, 1), "f32 [0]"},
      {nanmean(nothing, 1), "f32 [nan]"},
      {stddev(nothing, 1), "f32 [nan]"},
      {vector_norm(nothing, 1), "f32 [0]"},
      {logsumexp(nothing, 1), "f32 [-inf]"},
      {softmax(nothing), "f32 (1, 0)"},
      {any(x, 1), "bool [true]"},
      {all(x, 1), "bool [false]"},
      {count_nonzero(x, 1), "i64 [1]"},
  });
}

TEST_CASE("sum_to undoes a broadcast") {
  const Tensor x = iota(f32, {2, 2, 3});
  check_examples({
      {sum_to(x, {}), "f32 66"},
      {sum_to(x, {3}), "f32 [18, 22, 26]"},
      {sum_to(x, {2, 1}), "f32 [[24], [42]]"},
      {sum_to(x, {2, 1, 3}), "f32 [[[3, 5, 7]], [[15, 17, 19]]]"},
      {sum_to(x(0), {2, 3}), "f32 [[0, 1, 2], [3, 4, 5]]"},
  });
  CHECK_REFUSED(sum_to, x, {2});
  CHECK_REFUSED(sum_to, x, {1, 2, 2, 3});
}

TEST_CASE("softmax and its relatives neither overflow nor mind an infinity") {
  const Tensor x = matrix(f32, {{1e30F, -1e30F}, {-inf, 3}, {-inf, -inf}, {inf, 0}, {nan, 0}});
  check_examples({
      {logsumexp(x, 1), "f32 [1e+30, 3, -inf, inf, nan]"},
      {softmax(x(slice(0, 2))), "f32 [[1, 0], [0, 1]]"},
      {log_softmax(x(slice(0, 2))), "f32 [[0, -2e+30], [-inf, 0]]"},
  });
}

TEST_CASE("the normalisations match their definitions, each in one launch") {
  for (const DType dtype : {f16, f32, f64}) {
    if (emulated() && dtype != f16) continue;
    // Squares and exponentials of these overflow f16.
    constexpr std::int64_t n = 203;
    const Tensor x = tabulate(dtype, {1, n}, [](std::int64_t i) { return 300 + i % 23 * 0.5L - i % 7; });
    const Tensor gain = noise(dtype, {n}, 1);
    const Tensor bias = noise(dtype, {n}, 2);
    const std::vector<Number> xs = values(x);
    const std::vector<Number> gains = values(gain);
    const std::vector<Number> biases = values(bias);
    const auto average = [&](const auto& term) {
      Number total = 0;
      for (const Number each : xs) total += term(each);
      return total / n;
    };
    const Number log_total = std::log(n * average([](Number each) { return std::exp(each); }));
    const Number centre = average([](Number each) { return each; });
    const Number spread = std::sqrt(average([&](Number each) { return (each - centre) * (each - centre); }) + 0.5);
    const Number root_mean_square = std::sqrt(average([](Number each) { return each * each; }) + 1e-5);

    const auto check = [&](const Expr& formula, Number bound, const std::function<Number(std::size_t)>& definition) {
      Tensor y;
      CHECK(COST_OF(y = formula).launches == 1);
      CHECK(y.dtype() == dtype);
      std::vector<Number> expected(y.size());
      for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = definition(i);
      CHECK(distance(y, expected) <= (dtype == f16 ? 0.55 : bound));
    };
    check(logsumexp(x), 2, [&](std::size_t) { return log_total; });
    check(softmax(x), 2, [&](std::size_t i) { return std::exp(xs[i] - log_total); });
    check(log_softmax(x), 4, [&](std::size_t i) { return xs[i] - log_total; });
    check(rms_norm(x, gain), 4, [&](std::size_t i) { return xs[i] / root_mean_square * gains[i]; });
    // The mean's own rounding is a hundred times larger beside the spread.
    check(layer_norm(x, gain, bias, 0.5), 100,
          [&](std::size_t i) { return (xs[i] - centre) / spread * gains[i] + biases[i]; });
  }
}

TEST_CASE("the normalisations take other axes") {
  const Tensor x = matrix(f32, {{1, -4}, {1, 4}});
  check_examples({
      {softmax(x * 1000, 0), "f32 [[0.5, 0], [0.5, 1]]"},
      {softmax(x * 1000, {0, 1}), "f32 [[0, 0], [0, 1]]"},
      {layer_norm(x, {}, {}, 48, 0), "f32 [[0, -0.5], [0, 0.5]]"},
      {rms_norm(x, {}, 0, 0), "f32 [[1, -1], [1, 1]]"},
  });
}

TEST_CASE("running totals") {
  const Tensor x = matrix(u8, {{200, 100, 3}, {2, 0, 5}});
  check_examples({
      {cumulative_sum(x), "u64 [[200, 300, 303], [2, 2, 7]]"},
      {cumulative_prod(x, 0, Initial::include), "u64 [[1, 1, 1], [200, 100, 3], [400, 0, 15]]"},
      {cumulative_sum(tensor(f32, {1, inf, 1, -inf, 1})), "f32 [1, inf, inf, nan, nan]"},
      {cumulative_sum(empty({0}, f32, device()), 0, Initial::include), "f32 [0]"},
  });
}

TEST_CASE("a long running total does not stall, and does not depend on threads" * doctest::skip(emulated())) {
  CHECK(show(cumulative_sum(full({6'000}, 1, f16, device()))(-1)) == "f16 6000");
  const Tensor x = noise(f32, {700'001});
  const auto with_threads = [&](int count) {
    const Threads threads(count);
    return eval(cumulative_sum(x));
  };
  CHECK(identical(with_threads(1), with_threads(3)));
}

TEST_CASE("a combiner that commutes runs inside one kernel") {
  const Tensor x = matrix(i32, {{12, 10, 9}, {7, 5, 13}});
  Tensor y;
  CHECK(COST_OF(y = reduce(x + 0, -1, bitwise_and, 1) + 1).launches == 1);
  CHECK(show(y) == "i32 [9, 6]");

  const auto extremes_and_total = [](std::span<const Expr> a, std::span<const Expr> b) {
    return std::vector{minimum(a[0], b[0]), maximum(b[1], a[1]), a[2] + b[2]};
  };
  const std::vector<Expr> members{x.astype(f32), x, tensor(u8, {100, 100, 100})};
  std::vector<Tensor> results;
  CHECK(COST_OF(results = eval(reduce(members, {inf, INT32_MIN, 0}, extremes_and_total, 1, keepdims))).launches == 1);
  CHECK(show(results[0]) == "f32 [[9], [5]]");
  CHECK(show(results[1]) == "i32 [[12], [13]]");
  CHECK(show(results[2]) == "u8 [[44], [44]]");
  CHECK(show(reduce(x(all, slice(0, 0)), -1, bitwise_and, 1)) == "i32 [-1, -1]");
}

TEST_CASE("a combiner that does not commute takes elements in row-major order") {
  // Composing maps t -> a t + b hashes the b's by their order.
  const auto compose = [](std::span<const Expr> f, std::span<const Expr> g) {
    return std::vector{f[0] * g[0], f[1] * g[0] + g[1]};
  };
  for (const std::int64_t n : emulated() ? std::vector{5} : std::vector{0, 1, 2, 17, 1'003, 100'001}) {
    const Tensor x = iota(u32, {n, 2, 3}).T();
    const Tensor hashes = reduce({full({}, 31, u32), x}, {1, 0}, compose, {2, 0})[1];
    std::vector<std::uint32_t> expected(2);
    for (std::int64_t i = 0; const std::uint32_t each : x.to_vector<std::uint32_t>()) {
      std::uint32_t& hash = expected[i++ / n % 2];
      hash = hash * 31 + each;
    }
    CHECK(hashes.to_vector<std::uint32_t>() == expected);
  }
}

TEST_CASE("a number in a combiner may change between calls") {
  const auto capped_sum = jit([](const Expr& x, const Expr& cap) {
    return reduce(x, 0, [&](const Expr& a, const Expr& b) { return minimum(a + b, cap); });
  });
  const Tensor x = tensor(i32, {1, 2, 3, 4});
  CHECK(show(capped_sum(x, 7)) == "i32 7");
  CHECK(show(capped_sum(x, 100)) == "i32 10");
}

TEST_CASE("a combiner that breaks the rules is refused") {
  const Tensor x = tensor(i32, {1, 2});
  const auto first_only = [](std::span<const Expr> a, std::span<const Expr> b) { return std::vector{a[0] + b[0]}; };
  CHECK_REFUSED(reduce, x, 1, divide);
  CHECK_REFUSED(reduce, x, 0, [&](const Expr& a, const Expr& b) { return a + b + x; });
  CHECK_REFUSED(reduce, {x, x}, {0, 0}, first_only);
  CHECK_REFUSED(reduce, {x}, {0, 0}, first_only);
  CHECK_REFUSED(reduce, {}, {}, first_only);
}

}  // namespace
}  // namespace test
