// Which accuracy tier an operation gets.
#include <thread>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

/// 300 in the fast tier, which does not round the f16 product, and otherwise infinite.
Expr telltale(const Expr& x) { return x * x / x; }

Tensor input() { return tensor(f16, {300}); }
constexpr std::string_view loose = "f16 [300]";
constexpr std::string_view strict = "f16 [inf]";

Expr written_in(Accuracy tier, const Expr& x) {
  const AccuracyScope scope(tier);
  return telltale(x);
}

TEST_CASE("scopes nest, win over the default, and belong to one thread") {
  REQUIRE(accuracy() == Accuracy::standard);
  {
    const AccuracyScope outer(Accuracy::precise);
    {
      const AccuracyScope inner(Accuracy::fast);
      CHECK(accuracy() == Accuracy::fast);
      std::thread([] { CHECK(accuracy() == Accuracy::standard); }).join();
    }
    set_accuracy(Accuracy::fast);
    CHECK(accuracy() == Accuracy::precise);
  }
  CHECK(show(telltale(input())) == loose);
  set_accuracy(Accuracy::standard);
  CHECK(show(telltale(input())) == strict);
}

TEST_CASE("an operation keeps the accuracy of the scope that it was written in") {
  const Tensor x = input();
  const Expr fast = written_in(Accuracy::fast, x);
  const Expr standard = written_in(Accuracy::standard, x);
  CHECK(show(fast) == loose);
  const AccuracyScope scope(Accuracy::fast);
  CHECK(show(standard) == strict);
  const auto [a, b] = eval(fast, standard);
  CHECK(show(a) == loose);
  CHECK(show(b) == strict);
}

TEST_CASE("an operation written outside any scope takes the accuracy of each evaluation") {
  const Expr formula = telltale(input());
  CHECK(show(formula) == strict);
  {
    const AccuracyScope scope(Accuracy::fast);
    CHECK(show(formula) == loose);
  }
  CHECK(show(formula) == strict);
}

TEST_CASE("a jit function takes the accuracy of each call, whichever came first") {
  const auto function = jit(telltale);
  const Tensor x = input();
  for (int round = 0; round < 2; ++round) {
    {
      const AccuracyScope scope(Accuracy::fast);
      CHECK(show(function(x)) == loose);
    }
    CHECK(show(function(x)) == strict);
  }
  set_accuracy(Accuracy::fast);
  CHECK(show(function(x)) == loose);
  set_accuracy(Accuracy::standard);
}

TEST_CASE("a scope inside a jit function wins over the caller's") {
  const auto function = jit([](const Expr& x, Accuracy tier) { return written_in(tier, x); });
  CHECK(show(function(input(), Accuracy::fast)) == loose);
  const AccuracyScope scope(Accuracy::fast);
  CHECK(show(function(input(), Accuracy::precise)) == strict);
}

}  // namespace
}  // namespace test
