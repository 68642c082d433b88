// Inputs on which other tensor libraries have gone wrong. Those about caches and threads are tested with those.
#include <algorithm>
#include <cmath>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

/// A vector's tail alone; its body and tail; and several threads or blocks.
std::vector<std::int64_t> sizes() { return {3, 1'003, emulated() ? 70'001 : 600'001}; }

/// `pattern` again and again.
Tensor cycle(DType dtype, std::int64_t n, const std::vector<Number>& pattern) {
  return tabulate(dtype, {n}, [&](std::int64_t i) { return pattern[i % pattern.size()]; });
}

TEST_CASE("the f32 mean of three billion values does not stall" * doctest::skip(emulated())) {
  const Tensor row = cycle(f32, 3'000, {0.1F, 0.9F, 0.3F, 0.7F});
  CHECK(std::abs(mean(broadcast_to(row, {1'000'000, 3'000})).item<double>() - 0.5) < 1e-6);
}

TEST_CASE("16-bit sums do not stall") {
  CHECK(show(sum(cycle(f16, 20'000, {1}))) == "f16 20000");
  CHECK(show(mean(cycle(bf16, 70'000, {1}))) == "bf16 1");
  CHECK(show(mean(cycle(f16, 70'000, {1}))) == "f16 1");
  CHECK(show(sum(cycle(f16, 40'000, {1}).reshape({-1, 2}), 0)) == "f16 [20000, 20000]");
}

TEST_CASE("a 16-bit product overflows, even if it is never stored") {
  for (const std::int64_t n : sizes()) {
    const Tensor x = cycle(f16, n, {300, 255});
    CHECK(identical(isinf(x * x), cycle(bool_, n, {1, 0})));
  }
}

TEST_CASE("division neither traps nor loses a remainder") {
  for (const std::int64_t n : sizes()) {
    const Tensor a = cycle(i32, n, {INT32_MIN, 7, INT32_MIN});
    const Tensor b = cycle(i32, n, {-1, 0, 0});
    const auto [quotient, left, real_left] =
        eval(floor_divide(a, b), a % b, cycle(f32, n, {5.5, 1e20F}) % cycle(f32, n, {inf, 3}));
    CHECK(identical(quotient, cycle(i32, n, {INT32_MIN, 0, 0})));
    CHECK(identical(left, cycle(i32, n, {0})));
    CHECK(identical(real_left, cycle(f32, n, {5.5, 2})));
  }
}

TEST_CASE("a position may lie past 2^31" * doctest::skip(emulated())) {
  CHECK(show(argmax(arange(std::int64_t{1} << 32, {}, device()))) == "i64 4294967295");
}

TEST_CASE("an offset may lie past 2^31" * doctest::skip(emulated())) {
  // Only the pages that are touched take memory.
  constexpr std::int64_t step = (std::int64_t{1} << 30) + 1;
  const Tensor storage = empty({2 * step + 1}, bool_, device());
  const Tensor sparse = storage(slice(none, none, step));
  sparse.assign(tensor(bool_, {0, 0, 1}));
  CHECK(storage(-1).item<bool>());
  CHECK(show(argmax(sparse)) == "i64 2");
}

TEST_CASE("a reduction under a broadcast is not recomputed for each element") {
  // Recomputing would take 10^12 steps at the larger size, so this test would not end.
  for (const std::int64_t rows : {19'020, emulated() ? 100 : 400'000}) {
    const Tensor x = tabulate(
        f32, {rows, 10}, [](std::int64_t i) { return i % 10 + i / 10 % 5 * 2; });  // NOLINT(bugprone-integer-division)
    const Tensor scaled = (x - min(x, 0)) / (max(x, 0) - min(x, 0));
    CHECK(identical(scaled,
                    tabulate(f32, {rows, 10}, [](std::int64_t i) { return 0.25 * static_cast<int>(i / 10 % 5); })));
  }
}

TEST_CASE("NaN is neither skipped nor replaced by an identity") {
  for (const std::int64_t n : sizes()) {
    CHECK(show(argmax(cycle(f32, n + 1, {3, nan, 1, 5}))) == "i64 1");
    CHECK(show(max(cycle(f32, n, {nan}))) == "f32 nan");
  }
}

TEST_CASE("multiplying and dividing by zero are not folded") {
  for (const std::int64_t n : sizes()) {
    const Tensor x = cycle(f32, n, {nan, inf, -236});
    const auto [product, quotient, difference] = eval(x * 0, x / 0.0, subtract(x, x));
    CHECK(identical(product, cycle(f32, n, {nan, nan, -0.0})));
    CHECK(identical(quotient, cycle(f32, n, {nan, inf, -inf})));
    CHECK(identical(difference, cycle(f32, n, {nan, nan, 0})));
  }
}

TEST_CASE("a product is not contracted into the subtraction of its own maximum") {
  for (const std::int64_t n : sizes()) {
    const Expr x = tabulate(f32, {n}, [&](std::int64_t i) { return i == n / 2 ? 0.7 : 0.3; }) * 1e14;
    const Expr e = exp(x - max(x));
    CHECK(identical(e / sum(e), tabulate(f32, {n}, [&](std::int64_t i) { return i == n / 2; })));
  }
}

TEST_CASE("a constant keeps all its bits, and is not reassociated") {
  for (const std::int64_t n : sizes()) {
    const Tensor x = noise(f32, {n}, 1);
    const Tensor y = noise(f32, {n}, 2);
    const std::vector<float> a = x.to_vector<float>();
    const std::vector<float> b = y.to_vector<float>();
    CHECK(identical(x * y * (1.0 / 3), tabulate(f32, {n}, [&](std::int64_t i) { return a[i] * b[i] * (1.0F / 3); })));
  }
}

TEST_CASE("an empty operand is no error unless the reduced axis is the empty one") {
  CHECK(show(min(empty({0, 2}, f32, device()), 1)) == "f32 (0,)");
  const Tensor c = matrix(f32, {{1, 2}, {3, 4}});
  c += matmul(empty({2, 0}, f32, device()), empty({0, 2}, f32, device()));
  CHECK(show(c) == "f32 [[1, 2], [3, 4]]");
}

TEST_CASE("a tensor may be shifted or transposed onto itself") {
  for (const std::int64_t n : sizes()) {
    const Tensor x = iota(i32, {n + 1});
    x(slice(1, none)).assign(x(slice(none, -1)));
    CHECK(identical(x, tabulate(i32, {n + 1}, [](std::int64_t i) { return std::max<std::int64_t>(i - 1, 0); })));

    const auto side = static_cast<std::int64_t>(std::sqrt(n)) + 1;
    const Tensor a = iota(i32, {side, side});
    a.assign(a.T());
    CHECK(identical(
        a, tabulate(i32, {side, side}, [&](std::int64_t i) -> std::int64_t { return i % side * side + i / side; })));
  }
}

TEST_CASE("two views of one tensor are two operands") {
  const Tensor x = tensor(f32, {1, 2, 3});
  CHECK(show(x(newaxis, all) * x(newaxis, all) + x(all, newaxis) * x(all, newaxis)) ==
        "f32 [[2, 5, 10], [5, 8, 13], [10, 13, 18]]");
}

TEST_CASE("a reversed view is written whole") {
  for (const std::int64_t n : sizes()) {
    const Tensor x = iota(i32, {n});
    const Tensor z = cycle(i32, n, {-1});
    z(slice(none, none, -1)).assign(2 * x(slice(none, none, -1)));
    CHECK(identical(z, tabulate(i32, {n}, [](std::int64_t i) { return 2 * i; })));
  }
}

TEST_CASE("a very deep formula is freed without recursion, and split into kernels that repeat") {
  const std::int64_t depth = emulated() ? 10'000 : 300'000;
  const Tensor x = tensor(i32, {0, 5});
  const Tensor one = tensor(i32, {1, 1});
  Expr chain = x;
  for (std::int64_t i = 0; i < depth; ++i) chain = chain + one;
  Tensor y;
  const Stats cost = COST_OF(y = chain);
  CHECK(values(y) == std::vector<Number>{depth + 0.0L, depth + 5.0L});
  CHECK(cost.launches > 1);
  CHECK(cost.compiled <= 5);
}

TEST_CASE("a deep chain of rolls or lookups does not multiply its loads" * doctest::skip(emulated())) {
  // Each roll reads its operand in two places, so fusing them all would take 2^1003 loads.
  const Tensor x = iota(i32, {100});
  const Tensor next = tabulate(i32, {100}, [](std::int64_t i) { return (i + 1) % 100; });
  Expr rolled = x;
  Expr chased = x;
  for (int i = 0; i < 1003; ++i) {
    rolled = roll(rolled, -1);
    chased = take(next, chased);
  }
  const Tensor expected = tabulate(i32, {100}, [](std::int64_t i) { return (i + 3) % 100; });
  for (const Expr& chain : {rolled, chased}) {
    Tensor y;
    CHECK(COST_OF(y = chain).compiled <= 5);
    CHECK(identical(y, expected));
  }
}

TEST_CASE("a sum of a thousand tensors is split into kernels that repeat") {
  Expr total = 0;
  for (int i = 0; i < 1000; ++i) total = total + tensor(f32, {1, static_cast<Number>(i)});
  Tensor y;
  const Stats cost = COST_OF(y = total);
  CHECK(show(y) == "f32 [1000, 499500]");
  CHECK(cost.launches > 1);
  CHECK(cost.compiled <= 5);
}

TEST_CASE("a thousand results of one eval are split too") {
  const Tensor x = tensor(i32, {0, 1});
  std::vector<Expr> formulas(1000);
  for (int i = 0; i < 1000; ++i) formulas[i] = x + i;
  int right = 0;
  for (int i = 0; const Tensor& y : eval(formulas)) {
    right += y.to_vector<int>() == std::vector{i, i + 1};
    ++i;
  }
  CHECK(right == 1000);
}

TEST_CASE("operand order and sharing are part of a kernel's key") {
  const Tensor d = tensor(f32, {2, 3});
  const Tensor e = tensor(f32, {5, 7});
  CHECK(show(d * e - e) == "f32 [5, 14]");
  CHECK(show(d * e - d) == "f32 [8, 18]");
  CHECK(show(subtract(d, d)) == "f32 [0, 0]");
  CHECK(show(d - e) == "f32 [-3, -4]");
  CHECK(show(e - d) == "f32 [3, 4]");
  CHECK(show(d * 2 + 2) == "f32 [6, 8]");
  CHECK(show(d * 2 + 3) == "f32 [7, 9]");
}

TEST_CASE("a child forked after parallel work can evaluate" * doctest::skip(!on_cpu())) {
  CHECK(run_probe("fork") == "the child finished");
}

TEST_CASE("sin reduces a large argument exactly") {
  for (const std::int64_t n : sizes()) {
    const std::vector<Number> y = values(sin(cycle(f32, n, {1e9})));
    CHECK(std::ranges::min(y) > 0.5458432);
    CHECK(std::ranges::max(y) < 0.5458437);
  }
}

TEST_CASE("exp covers the range of f64, and tanh never passes 1") {
  CHECK(std::abs(exp(tensor(f64, {100})).item<double>() / 2.6881171418161356e43 - 1) < 1e-15);
  const std::vector<Number> y = values(tanh(tabulate(f32, {4096}, [](std::int64_t i) { return 7 + i * 0x1p-10L; })));
  CHECK(std::ranges::max(y) <= 1);
  CHECK(std::ranges::min(y) > 0.999997);
}

}  // namespace
}  // namespace test
