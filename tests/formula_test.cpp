// Formulas from text.
#include <thread>

#include "scripts.hpp"

using test::show;
using weft::Tensor, weft::formula;

namespace {

/// The first line of the error in making and calling a formula of `x`, which has shape (4, 4).
std::string refusal(const std::string& text, const weft::FormulaLimits& limits = {}) {
  const Tensor x = test::iota(weft::f32, {4, 4});
  std::string report;
  CHECK(COST_OF(report = ERROR_OF(formula(text, {"x"}, limits)(x))).launches == 0);
  return report.substr(0, report.find('\n'));
}

}  // namespace

TEST_CASE("a formula is called like a jit function") {
  const Tensor price = test::matrix(weft::f32, {{1, 2}, {3, 4}});
  const Tensor quantity = test::tensor(weft::f32, {10, 1});
  const auto score = formula("sum(price * qty, axis=1)", {"price", "qty"});
  CHECK(show(score(price, quantity)) == "f32 [12, 34]");
  CHECK(show(score(price, 2)) == "f32 [6, 14]");
  const weft::Stats cost = COST_OF(score(price, 3));
  CHECK(cost.launches == 1);
  CHECK(cost.compiled + cost.disk_hits == 0);
  CHECK(show(score(std::vector<weft::Formula::Operand>{price, quantity})) == "f32 [12, 34]");
  CHECK(ERROR_OF(score(price)) == "formula: takes 2 arguments, not 1");
}

TEST_SUITE_BEGIN("formula" * doctest::skip(!test::on_cpu()));

TEST_CASE("a formula writes in place, and joins other formulas") {
  const Tensor x = test::tensor(weft::f64, {1, 2});
  const auto twice = formula("2 * x", {"x"});
  twice.into(x, x);
  CHECK(show(x) == "f64 [2, 4]");
  CHECK(COST_OF(CHECK(show(twice(x + 1) + 1) == "f64 [7, 11]")).launches == 1);
  CHECK(COST_OF(twice.prepare(x)).launches == 0);
  CHECK(twice.explain(x) == weft::explain(2 * x));
}

TEST_CASE("a formula has all the language's expressions") {
  const Tensor x = test::matrix(weft::f32, {{1, 2}, {3, 4}});
  const auto value = [&](std::string_view text) { return show(formula(text, {"x", "e"})(x, 3)); };
  CHECK(value("  np.where(x > 2,  # over lines\n x, -x)[:, 0]\n") == "f32 [-1, 3]");
  CHECK(value("x[0] / sqrt(4) + max(e, 0)") == "f32 [3.5, 4]");
  CHECK(value("x @ [1, e] if x.ndim == 2 else 0") == "f64 [7, 15]");
  CHECK(value("sum(x[k] ** (k + 1) for k in range(len(x)))") == "f32 [10, 18]");
  CHECK(value("(lambda v: v.T[argmax(v[0])])(x)") == "f32 [2, 4]");
  CHECK(value("1 + 2") == "i64 3");
}

TEST_CASE("a formula's mistakes have a line and a column") {
  CHECK(ERROR_OF(formula("price *\n  qyt", {"price", "qty"})) ==
        "<formula>:2:3: 'qyt' is not defined; did you mean 'qty'?\n  qyt\n  ^");
  CHECK(ERROR_OF(formula("np.sqr(1)", {})).starts_with("<formula>:1:4: 'numpy' has no attribute 'sqr'"));
  CHECK(ERROR_OF(formula("a", {"a", "a"})) == "formula: the parameter 'a' is repeated");
  CHECK(ERROR_OF(formula("a", {"a b"})) == "formula: 'a b' cannot be the name of a parameter");
  CHECK(refusal("") == "<formula>:1:1: expected an expression, found the end of the text");
  CHECK(refusal("y = x") == "<formula>:1:3: '=' has no place here: this is one expression");
  CHECK(refusal("x + ones(3)") == "<formula>:1:3: add: shapes (4, 4) and (3,) do not broadcast");
  CHECK(refusal("x, x") == "<formula>:1:1: a formula gives one array, not a tuple; stack makes one of several");
  CHECK(refusal("1 if x[0, 0] else 2").starts_with("<formula>:1:7: this needs the values in an array"));
  CHECK(refusal("x[x > 1]").starts_with("<formula>:1:2: a formula cannot select by a mask"));
}

TEST_CASE("a formula has no effect but its result") {
  CHECK(refusal("print(x)") == "<formula>:1:1: 'print' cannot be used in a formula");
  CHECK(refusal("load('a.npy')") == "<formula>:1:1: 'load' cannot be used in a formula");
  CHECK(refusal("[np][0].save('a.npy', x)") == "<formula>:1:9: 'save' cannot be used in a formula");
  CHECK(refusal("x.fill(0)") == "<formula>:1:3: 'fill' cannot be used in a formula");
  CHECK(refusal("random.rand()") == "<formula>:1:1: 'random' cannot be used in a formula");
  CHECK(refusal("add(x, 1, out=x)") == "<formula>:1:1: add has no parameter 'out'");
  CHECK(refusal("zeros(1, device='cuda')") == "<formula>:1:1: zeros: a formula cannot choose a device");
  CHECK(refusal("import time") == "<formula>:1:1: expected an expression, found 'import'");
}

TEST_CASE("a formula is held to its limits") {
  CHECK(refusal("x + x + x + x", {.nodes = 5}) == "<formula>:1:13: the formula is past its limit of 5 nodes");
  CHECK(refusal("sum(x * k for k in range(100))", {.nodes = 50}).ends_with("past its limit of 50 nodes"));
  CHECK(refusal("x * x + x", {.work = 20}) ==
        "<formula>:1:7: the formula takes 32 operations or more, which is past its limit of 20");
  CHECK(refusal("x + 1", {.memory = 63}) == "<formula>:1:3: the formula takes 64 bytes, which is past its limit of 63");
  CHECK(refusal("sort(arange(10**6) % 7)[0]", {.memory = 1 << 20}).ends_with("past its limit of 1048576"));
  // What fusion never stores does not count.
  CHECK(show(formula("sum(arange(n[0].size * 10**6) % 2)", {"n"}, {.memory = 1 << 20})(weft::ones({1}))) ==
        "i64 500000");

  for (const char* text : {"sum(zeros(10**17))", "zeros(10**10)", "ones((10**5, 10**5)) @ ones((10**5, 10**5))",
                           "[0 for k in range(10**18)]", "'a' * 10**7", "unstack(zeros(10**7))",
                           "diff(zeros(10**6), 10**5)", "pad(x, 10**8, 'reflect')", "tile(x, 10**9)",
                           "(lambda f: f(f, 99))(lambda f, n: n and f(f, n - 1) + f(f, n - 1))"}) {
    CHECK_MESSAGE(refusal(text).find("formula ") != std::string::npos, std::string(text));
  }
}

TEST_CASE("many threads may call one formula") {
  const auto total = formula("sum(x * len('ab'))", {"x"});
  std::vector<double> results(8);
  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&, i] {
      for (int size = 1; size <= 20; ++size) results[i] += total(weft::ones({100 + 20 * i + size})).item<double>();
    });
  }
  for (std::thread& each : threads) each.join();
  for (int i = 0; i < 8; ++i) CHECK(results[i] == 2 * (20 * (100 + 20 * i) + 210));
}

TEST_SUITE_END();
