// Reductions: axes, special values, accuracy, and bits that do not depend on threads.
#include <cmath>
#include <random>

#include "oracle/reference.hpp"

namespace test {
namespace {

using namespace weft;

/// Enough elements for a reduction to be split across threads or blocks, and not a round number.
std::int64_t many() { return emulated() ? 70'001 : 1'000'003; }

/// In units of the dtype's epsilon.
Number relative_error(const Tensor& actual, Number exact) {
  return std::abs(values(actual).front() / exact - 1) / reference::epsilon(actual.dtype());
}

TEST_CASE("each reduction, along rows") {
  const Tensor x = matrix(f32, {{1, 5, 3, -1}, {2, 2, 8, 4}});
  const std::vector<Tensor> r =
      eval({sum(x, 1), prod(x, 1), mean(x, 1), var(x, 1), max(x, 1), min(x, 1), argmax(x, 1), argmin(x, 1)});
  CHECK(show(r[0]) == "f32 [8, 16]");
  CHECK(show(r[1]) == "f32 [-15, 128]");
  CHECK(show(r[2]) == "f32 [2, 4]");
  CHECK(show(r[3]) == "f32 [5, 6]");
  CHECK(show(r[4]) == "f32 [5, 8]");
  CHECK(show(r[5]) == "f32 [-1, 2]");
  CHECK(show(r[6]) == "i64 [1, 2]");
  CHECK(show(r[7]) == "i64 [3, 0]");
}

TEST_CASE("axes may be one, several in any order, negative, all or none") {
  const Tensor x = iota(i64, {2, 3, 2});
  CHECK(show(sum(x)) == "i64 66");
  CHECK(show(sum(x, -2)) == "i64 [[6, 9], [24, 27]]");
  CHECK(show(sum(x, {2, 0})) == "i64 [14, 22, 30]");
  CHECK(show(sum(x, {0, -1}, keepdims)) == "i64 [[[14], [22], [30]]]");
  CHECK(show(sum(x, {}, keepdims)) == "i64 [[[66]]]");
  CHECK(show(sum(x(0, 0), std::vector<int>())) == "i64 [0, 1]");
  CHECK(show(sum(x(1, 1, 1))) == "i64 9");
}

TEST_CASE("booleans and integers are summed and multiplied in i64, and averaged in f64") {
  const Tensor x = tensor(i32, {INT32_MAX, INT32_MAX, 4, 0});
  const auto [total, count, average] = eval(sum(x), sum(x > 0), mean(x));
  CHECK(show(total) == "i64 4294967298");
  CHECK(show(count) == "i64 3");
  CHECK(show(average) == "f64 1073741824.5");
  CHECK(show(prod(x(slice(0, 3)))) == "i64 -17179869180");
}

TEST_CASE("extremes hold at the ends of a dtype's range") {
  const Tensor lowest = tensor(f32, {-inf, -inf, -inf});
  const Tensor highest = tensor(i64, {INT64_MAX, INT64_MAX, INT64_MAX});
  const auto [a, b, c, d] = eval(max(lowest), argmax(lowest), min(highest), argmin(highest));
  CHECK(show(a) == "f32 -inf");
  CHECK(show(b) == "i64 0");
  CHECK(show(c) == "i64 9223372036854775807");
  CHECK(show(d) == "i64 0");
}

TEST_CASE("a position counts in row-major order over the reduced axes, whatever the layout") {
  const Tensor x = matrix(i32, {{0, 9, 0}, {9, 0, 0}});
  CHECK(show(argmax(x(slice(none, none, -1), slice(none, none, -1)))) == "i64 2");
  CHECK(show(argmax(x.T(), {1, 0})) == "i64 1");
  CHECK(show(argmax(x(newaxis) == 0, {0, 2})) == "i64 [0, 1]");
}

TEST_CASE("the first NaN wins, and else the first extreme, in whichever lane, thread or block it falls") {
  for (const std::int64_t n : {std::int64_t{300}, many()}) {
    for (const std::int64_t first : {std::int64_t{0}, std::int64_t{63}, n / 2, n - 1}) {
      INFO("at ", first, " of ", n);
      // From `first` on every element ties, and most of them lie in earlier lanes.
      const Tensor ties = tabulate(f32, {n}, [&](std::int64_t i) { return i >= first; });
      const Tensor nans = where(ties, nan, full({}, inf, f32));
      const auto [top, bottom, nan_top, nan_bottom, high, low] =
          eval(argmax(ties), argmin(-ties), argmax(nans), argmin(nans), max(nans), min(nans));
      CHECK(top.item<std::int64_t>() == first);
      CHECK(bottom.item<std::int64_t>() == first);
      CHECK(nan_top.item<std::int64_t>() == first);
      CHECK(nan_bottom.item<std::int64_t>() == first);
      CHECK(show(high) == "f32 nan");
      CHECK(show(low) == "f32 nan");
    }
  }
}

TEST_CASE("the two zeros tie") { CHECK(show(argmax(matrix(f32, {{-0.0, 0}, {0, -0.0}}), 1)) == "i64 [0, 0]"); }

TEST_CASE("sums keep infinities, which compensated summation would turn into NaN") {
  const Tensor x = matrix(f64, {{1, inf, 1}, {inf, 1, -inf}, {1, 1, nan}});
  const auto [total, average, variance] = eval(sum(x, 1), mean(x, 1), var(x, 1));
  CHECK(show(total) == "f64 [inf, nan, nan]");
  CHECK(show(average) == "f64 [inf, nan, nan]");
  CHECK(show(variance) == "f64 [nan, nan, nan]");
}

TEST_CASE("an empty axis gives the identity") {
  const Tensor x = empty({2, 0}, f32, device());
  const auto [total, product, average, variance] = eval(sum(x, 1), prod(x, 1), mean(x, 1), var(x, 1));
  CHECK(show(total) == "f32 [0, 0]");
  CHECK(show(product) == "f32 [1, 1]");
  CHECK(show(average) == "f32 [nan, nan]");
  CHECK(show(variance) == "f32 [nan, nan]");
  CHECK(show(argmax(x, 0)) == "i64 (0,)");
}

TEST_CASE("var takes a correction") {
  const Tensor x = tensor(f64, {1, 5, 3, -1});
  CHECK(show(var(x, 0, Correction{1.5})) == "f64 8");
  CHECK(show(var(x, 0, keepdims, Correction{3})) == "f64 [20]");
  CHECK(show(var(x, 0, Correction{4})) == "f64 nan");
  CHECK(show(var(x, 0, Correction{5})) == "f64 nan");
}

TEST_CASE("sums are as accurate as pairwise summation, along rows and down columns") {
  // Adding one value again and again rounds the same way each time, so a running sum is off by thousands of epsilons.
  // NumPy's pairwise sum is off by up to 2.
  for (const DType dtype : {f32, f64}) {
    const std::int64_t n = many();
    const Tensor x = tabulate(dtype, {n}, [](std::int64_t) { return 0.1; });
    const Number each = values(x(0)).front();
    const std::int64_t length = n / 16;
    const Tensor block = x(slice(0, 16 * length));
    INFO(to_string(dtype));
    CHECK(relative_error(sum(x), n * each) <= 4);
    CHECK(relative_error(sum(block.reshape({16, length}), 1), length * each) <= 4);
    CHECK(relative_error(sum(block.reshape({length, 16}), 0), length * each) <= 4);
    CHECK(relative_error(sum(block.reshape({length, 16})(all, slice(0, 3))), 3 * length * each) <= 4);
  }
}

TEST_CASE("var is as accurate as two passes when the mean dwarfs the spread") {
  for (const DType dtype : {f32, f64}) {
    const std::int64_t n = many() / 24 * 24;
    const Number centre = dtype == f32 ? 1e4 : 1e12;
    const Tensor x = tabulate(dtype, {n}, [&](std::int64_t i) { return centre + i % 3; });
    INFO(to_string(dtype));
    CHECK(relative_error(var(x), 2.0L / 3) <= 32);
    CHECK(relative_error(var(x.reshape({8, -1}), 1), 2.0L / 3) <= 32);
    CHECK(relative_error(var(x.reshape({-1, 8}), 0), 2.0L / 3) <= 32);
  }
}

TEST_CASE("var is accurate when the first element is an outlier") {
  // Shifting by the first element, as one-pass methods do, cancels badly here.
  const std::int64_t n = many();
  const Tensor x = tabulate(f32, {n}, [](std::int64_t i) { return i == 0 ? 0 : 1000.25; });
  CHECK(relative_error(var(x), 1000.25L * 1000.25L * (n - 1) / n / n) <= 32);
}

TEST_CASE("reductions give the same bits for any number of threads, and from run to run" * doctest::skip(emulated())) {
  const Tensor x = noise(f32, {1201, 1003});
  const Tensor tall = x.reshape({-1, 17});
  for (const Expr& formula : {sum(x), sum(x, 0), sum(x, 1), var(x), var(tall, 0), sum(tall.T() * tall.T(), 1)}) {
    const Tensor expected = formula;
    for (const int count : {1, 2, 3, 7}) {
      const Threads threads(count);
      CHECK(identical(formula, expected));
    }
  }
}

TEST_CASE("the variance of a large input takes one pass, and loses nothing by it" * doctest::skip(emulated())) {
  // Far from 0, constant, with an outlier first, and with an infinity.
  const Tensor x = noise(f32, {1'100'003, 4}) * tensor(f32, {1, 0, 1, 1}) + tensor(f32, {1e6, 0.1, 0, 0});
  x(0, 2).assign(1e7);
  x(77, 3).assign(inf);
  CHECK(explain(var(x, 0)).starts_with("2 kernels"));
  const std::vector<Number> found = values(var(x, 0));
  const std::vector<Number> exact = values(var(x.astype(f64), 0));
  for (const int column : {0, 2}) CHECK(std::abs(found[column] / exact[column] - 1) < 0x1p-23);
  CHECK(found[1] == 0);
  CHECK(std::isnan(found[3]));
}

TEST_CASE("an extreme is found anywhere in a row whose last step overlaps the one before") {
  for (const std::int64_t length : {37, 89, 131}) {
    CAPTURE(length);
    // Row i has its extreme from column i on.
    const Tensor x = tabulate(f32, {length, length}, [&](std::int64_t i) { return i % length >= i / length ? i : 0; });
    const Tensor flat = minimum(x, 1);
    const Tensor positions = iota(i64, {length});
    for_each_isa([&] {
      CHECK(identical(max(x, 1), x(all, -1)));
      CHECK(identical(argmin(-flat, 1)(slice(1, length)), positions(slice(1, length))));
    });
  }
}

TEST_CASE("masks that are wider than a register are carried into loops, and from step to step") {
  const Tensor diagonal = tabulate(bool_, {300, 517}, [](std::int64_t i) { return i % 517 == 2 * (i / 517); });
  const Tensor rows = tabulate(bool_, {300}, [](std::int64_t i) { return 2 * i < 517; });
  const Tensor columns = tabulate(bool_, {517}, [](std::int64_t i) { return i % 2 == 0; });
  for_each_isa([&] {
    CHECK(identical(any(diagonal, 1), rows));
    CHECK(identical(all(~diagonal, 0), ~columns));
    CHECK(identical(diagonal & rows(all, newaxis), diagonal));
  });
}

TEST_CASE("a large reduction over the first and last axes takes every row once" * doctest::skip(emulated())) {
  for_each_seed({.first = 91'000, .count = 6}, [](std::uint64_t seed) {
    std::mt19937_64 random(seed);
    const std::int64_t run = 17 + random() % 200;
    const std::int64_t results = 3 + random() % 90;
    const std::int64_t rows = 1'200'000 / (run * results) + 1;
    // Whole numbers, so that every order of the terms gives the same sum.
    const Tensor x = floor(noise(f32, {rows, results, run}, seed) * 8);
    CHECK(identical(sum(x, {0, 2}), sum(eval(sum(x, 2)), 0)));
    CHECK(identical(max(x + iota(f32, {rows, 1, 1}), {0, 2}), max(eval(max(x, 2)) + iota(f32, {rows, 1}), 0)));
    CHECK(all(isclose(var(x, {0, 2}), var(x.astype(f64), {0, 2}))).item<bool>());
    if (on_cpu()) CHECK(explain(sum(x, {0, 2})).find("too long for the cache") != std::string::npos);
  });
}

TEST_CASE("softmax keeps the exponentials of a long row" * doctest::skip(emulated())) {
  for (const std::int64_t length : {8193, 65'536, 65'537}) {
    CAPTURE(length);
    const Tensor x = noise(f32, {5, length}) * 9;
    CHECK(max(abs(softmax(x, 1) / softmax(x.astype(f64), 1) - 1)).item<double>() < 4e-6);
    if (on_cpu()) CHECK((explain(softmax(x, 1)).find("keep") != std::string::npos) == (length <= 65'536));
  }
}

}  // namespace
}  // namespace test
