// jit functions: signatures, results, destinations, nesting and threads.
#include <array>
#include <memory>
#include <thread>
#include <tuple>
#include <utility>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

Expr axpy(const Expr& a, const Expr& x, const Expr& y) { return a * x + y; }

int traces = 0;

/// How many times the bodies that count themselves were traced during `action`.
int traces_of(const std::function<void()>& action) {
  traces = 0;
  action();
  return traces;
}

TEST_CASE("an Expr parameter takes a tensor or a number") {
  const auto function = jit(axpy);
  const Tensor x = tensor(f32, {1, 2});
  CHECK(show(function(2, x, x)) == "f32 [3, 6]");
  CHECK(show(function(0.5, x, 1)) == "f32 [1.5, 2]");
  CHECK(show(function(x, x, true)) == "f32 [2, 5]");
  CHECK(show(function(2, 3, 0.5)) == "f64 6.5");
}

TEST_CASE("a jit function is traced once for each signature") {
  const auto twice = jit([](const Expr& x, const Expr& factor) {
    ++traces;
    return x * factor;
  });
  const auto call = [&](const Tensor& x, auto factor) { return traces_of([&] { twice(x, factor); }); };
  CHECK(call(iota(f32, {2, 2}), 2.0) == 1);
  CHECK(call(noise(f32, {2, 2}), 3.0) == 0);
  CHECK(call(iota(f32, {2, 3}), 2.0) == 1);
  CHECK(call(iota(f64, {2, 2}), 2.0) == 1);
  CHECK(call(iota(f32, {2, 2}).T(), 2.0) == 1);
  CHECK(call(iota(f32, {2, 2}), 2.0) == 0);

  const auto copy = twice;  // NOLINT(performance-unnecessary-copy-initialization)
  CHECK(traces_of([&] { copy(iota(f32, {2, 2}), 2.0); }) == 0);
}

TEST_CASE("numbers are arguments, and never baked into a trace") {
  const auto scale = jit([](const Expr& x, const Expr& a, const Expr& b) { return x * sqrt(a) + b; });
  const Tensor x = tensor(f32, {1, 2});
  CHECK(show(scale(x, 1.0, 1.0)) == "f32 [2, 3]");
  CHECK(COST_OF(CHECK(show(scale(x, 9.0, 0.0)) == "f32 [3, 6]")).compiled == 0);
}

TEST_CASE("a number's kind is part of the signature, and its range is checked at each call") {
  constexpr std::int64_t big = std::int64_t{1} << 40;
  const auto plus = jit([](const Expr& x, const Expr& y) { return x + y; });
  const auto same = jit([](const Expr& x, const Expr& y) { return x == y; });
  const Tensor x = tensor(i32, {0, 1});
  CHECK(show(plus(x, 1)) == "i32 [1, 2]");
  CHECK(show(plus(x, 1.5)) == "f64 [1.5, 2.5]");
  CHECK(ERROR_OF(plus(x, big)) == "jit: 1099511627776 does not fit in i32");
  CHECK(show(plus(x, 2)) == "i32 [2, 3]");
  CHECK(show(same(x, 0)) == "bool [true, false]");
  CHECK(show(same(x, big)) == "bool [false, false]");
}

TEST_CASE("arguments that were one tensor when traced may differ later") {
  const auto minus = jit([](const Expr& a, const Expr& b) { return a - b; });
  const Tensor a = tensor(f32, {5, 7});
  CHECK(show(minus(a, a)) == "f32 [0, 0]");
  CHECK(show(minus(a, tensor(f32, {1, 2}))) == "f32 [4, 5]");
}

TEST_CASE("views at different offsets may be passed in turn") {
  const auto next = jit([](const Expr& x) { return x + 1; });
  const Tensor x = iota(f32, {200});
  for (const int first : {0, 1, 16, 3}) {
    CHECK(identical(next(x(slice(first, first + 128))), x(slice(first + 1, first + 129))));
  }
}

TEST_CASE("integer, bool and enum parameters are visible to the trace") {
  enum class Statistic : std::uint8_t { total, largest };
  const auto reduce = jit([](const Expr& x, Statistic statistic, int axis, bool negate) {
    const Expr result = statistic == Statistic::total ? sum(x, axis) : max(x, axis);
    return negate ? -result : result;
  });
  const Tensor x = matrix(f32, {{1, 2}, {3, 4}});
  CHECK(show(reduce(x, Statistic::total, 0, false)) == "f32 [4, 6]");
  CHECK(show(reduce(x, Statistic::total, -1, false)) == "f32 [3, 7]");
  CHECK(show(reduce(x, Statistic::largest, 0, false)) == "f32 [3, 4]");
  CHECK(show(reduce(x, Statistic::total, 0, true)) == "f32 [-4, -6]");
}

TEST_CASE("a trace sees shapes, and may take views and products") {
  const auto covariance = jit([](const Expr& x) {
    const Expr centred = x - mean(x, 0);
    return matmul(centred.T(), centred) / (x.shape(0) - 1);
  });
  CHECK(show(covariance(matrix(f64, {{1, 0}, {3, 4}}))) == "f64 [[2, 4], [4, 8]]");
  CHECK(show(covariance(matrix(f64, {{1, 0}, {2, 0}, {3, 3}}))) == "f64 [[1, 1.5], [1.5, 3]]");
}

TEST_CASE("several results come back as a tuple, from one kernel") {
  const auto as_tuple = jit([](const Expr& x) { return std::tuple(x + 1, x * 2); });
  const auto as_pair = jit([](const Expr& x) { return std::pair(x + 1, x * 2); });
  const Tensor x = tensor(f32, {3, 4});
  std::tuple<Tensor, Tensor> results;
  CHECK(COST_OF(results = as_tuple(x)).launches == 1);
  CHECK(show(std::get<0>(results)) == "f32 [4, 5]");
  CHECK(show(std::get<1>(as_pair(x))) == "f32 [6, 8]");
}

TEST_CASE("every call gives new storage, even where the body returns its argument") {
  const auto identity = jit([](const Expr& x) { return x; });
  const Tensor x = tensor(f32, {1, 2});
  const Tensor first = identity(x);
  x.assign(5);
  const Tensor second = identity(x);
  CHECK(show(first) == "f32 [1, 2]");
  CHECK(show(second) == "f32 [5, 5]");
}

TEST_CASE("into writes by the rules of assign") {
  const auto function = jit(axpy);
  const Tensor x = tensor(f32, {1, 2});
  const Tensor y = iota(i32, {2, 2});
  function.into(y, 1.5, x, 0);
  CHECK(show(y) == "i32 [[1, 3], [1, 3]]");
  CHECK(COST_OF(function.into(x, 2, x, x)).launches == 1);
  CHECK(show(x) == "f32 [3, 6]");

  const auto fibonacci = jit([](const Expr& a, const Expr& b) { return std::array{b, a + b}; });
  const Tensor a = tensor(i64, {0});
  const Tensor b = tensor(i64, {1});
  for (int i = 0; i < 10; ++i) fibonacci.into({a, b}, a, b);
  CHECK(show(a) == "i64 [55]");
}

TEST_CASE("into checks for overlap at every call") {
  const auto flip = jit([](const Expr& x) { return x(slice(none, none, -1)); });
  const Tensor a = iota(i32, {1024});
  const Tensor b = empty({1024}, i32, device());
  flip.into(b, a);
  flip.into(b, b);
  CHECK(identical(a, b));
}

TEST_CASE("prepare compiles and runs nothing, and the first call then compiles nothing") {
  // No other test has this formula, so its kernel is not in memory yet.
  const auto function = jit([](const Expr& x) { return -abs(-abs(-x)); });
  const Tensor x = tensor(i64, {1, -2});
  const Stats preparing = COST_OF(function.prepare(x));
  CHECK(preparing.compiled == 1);
  CHECK(preparing.launches == 0);
  const Stats calling = COST_OF(CHECK(show(function(x)) == "i64 [-1, -2]"));
  CHECK(calling.compiled + calling.disk_hits == 0);
}

TEST_CASE("given a formula, a jit function joins it and runs nothing") {
  static const auto inner = jit(axpy);
  const auto outer = jit([](const Expr& x) { return sum(inner(2, x, 1)); });
  const Tensor x = tensor(f32, {1, 2});
  CHECK(COST_OF(inner(2, x + 1, x)).launches == 0);
  CHECK(COST_OF(CHECK(show(outer(x)) == "f32 8")).launches == 1);
}

TEST_CASE("a trace that throws leaves the function usable") {
  const auto function = jit(axpy);
  const Tensor x = tensor(f32, {1, 2});
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK(ERROR_OF(function(2, x, tensor(f32, {1, 2, 3}))) == "add: shapes (2,) and (3,) do not broadcast");
  }
  CHECK(show(function(2, x, x)) == "f32 [3, 6]");
  CHECK(show(x + 1) == "f32 [2, 3]");
}

TEST_CASE("a jit function does not keep its arguments alive") {
  const auto function = jit(axpy);
  auto owner = std::make_shared<Tensor>(tensor(f32, {1, 2}));
  const std::weak_ptr<Tensor> watcher = owner;
  CHECK(show(function(0.5, borrow(owner->data<float>(), {2}, device(), owner), 1)) == "f32 [1.5, 2]");
  owner.reset();
  CHECK(watcher.expired());
}

TEST_CASE("traces are forgotten in the end, and made again when needed") {
  const auto function = jit([](const Expr& x, std::int64_t offset) {
    ++traces;
    return x + offset;
  });
  const Tensor x = tensor(i64, {0});
  const auto sweep = [&] {
    for (int offset = 0; offset < 20'000; ++offset) function.prepare(x, offset);
  };
  sweep();
  CHECK(traces_of(sweep) > 0);
  CHECK(show(function(x, 7)) == "i64 [7]");
}

TEST_CASE("threads may trace, compile and call one function at once") {
  const auto function = jit([](const Expr& x, const Expr& factor) { return sum(x * factor - x, 1); });
  const int rounds = emulated() ? 5 : 200;
  std::array<int, 8> right{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(right.size());
    for (int& count : right) {
      threads.emplace_back([&count, &function, rounds, factor = std::ssize(threads)] {
        for (int round = 0; round < rounds; ++round) {
          const std::int64_t n = 100 + round % 5;
          const Tensor x = iota(i64, {1, n});
          const std::vector<Number> expected(1, (factor - 1) * (n * (n - 1) >> 1));
          count += values(function(x, factor)) == expected && values(sum(x * factor - x, 1)) == expected;
        }
      });
    }
  }
  for (const int count : right) CHECK(count == rounds);
}

}  // namespace
}  // namespace test
