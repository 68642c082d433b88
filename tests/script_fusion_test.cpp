// When a script's arrays are evaluated, and that no script can tell.
#include <fmt/core.h>

#include <random>

#include "scripts.hpp"

namespace {

std::int64_t launches_of(test::Session& session, std::string_view text) {
  std::string printed;
  const std::int64_t launches = COST_OF(printed = session.run(text)).launches;
  CHECK(printed == "");
  return launches;
}

/// One step on the 2 x 2 arrays `a` to `d`: a formula, a view, an alias, a write or a read.
std::string random_statement(std::mt19937& random) {
  static constexpr std::array patterns{
      "{0} = {1} + {2}", "{0} = {1}.copy()",  "{0} = {1}",          "{0} = {1}.T",
      "{0} = {1}[::-1]", "{0} = ({1} * 2).T", "{0} = {1}[None][0]", "{0} += {1}",
      "{0}[0] = {1}[1]", "{0}[...] = {1}",    "{0}[{1} > 9] = 1",   "{0}[[1, 0]] = {1}",
      "s = {0}[0, 1]",   "{0}[1, 0] = s",     "print({0})",         "{0}[0], {1}[1] = {1}[0] + 1, {2}[1]"};
  const auto name = [&] { return "abcd"[random() % 4]; };
  const char* pattern = patterns[random() % patterns.size()];
  const std::array names{name(), name(), name()};
  return fmt::format(fmt::runtime(pattern), names[0], names[1], names[2]);
}

}  // namespace

TEST_CASE("a script's arrays are on its device") {
  test::Session session;
  CHECK(session.run("def f(x):\n  y = x * 2\n  x[0] = 9\n  return y\nx = array([1, 2, 3])\nprint(f(x), x, x[1])") ==
        "[2 4 6] [9 2 3] 2");
  CHECK(session.interpreter.get("x").device() == test::device());
  session.run("def filled():\n  y = zeros(2)\n  y[:] = 1\n  return y");
  CHECK(session.run("print([y.device == x.device for y in (filled(), repeat(1, 2), copy(1j))])") ==
        "[True, True, True]");
}

TEST_SUITE_BEGIN("pending arrays" * doctest::skip(!test::on_cpu()));

TEST_CASE("a statement is evaluated when it runs, and a function as a whole") {
  test::Session session;
  session.run(
      "x = ones((8, 16))\n"
      "def soft(x):\n  e = exp(x - max(x, 1, keepdims=True))\n  return e / sum(e, 1, keepdims=True)\n"
      "def twice(x):\n  for k in range(2): x = x + 1\n  x *= 2\n  x[x > 3] = 0\n  return x");
  CHECK(launches_of(session, "a = x + 1; b = a * 2") == 2);
  CHECK(launches_of(session, "a, b = x + 1, x * 2") == 1);
  CHECK(launches_of(session, "x / sqrt(2)") == 1);
  CHECK(launches_of(session, "a = soft(x)") == 1);
  CHECK(launches_of(session, "a = twice(x)") == 1);
  CHECK(launches_of(session, "def product(x):\n  p, q = x[:2] + 1\n  return p * q\nb = product(x)") == 1);
  CHECK(launches_of(session, "x[1:] += a[1:] * 2") == 1);
  CHECK(launches_of(session, "a = x.T[::2]; b = x[0, 0]; c = array([[1, 2]]).tolist()") == 0);
}

TEST_CASE("what is too large to store is never stored") {
  test::check_scripts({
      {"(arange(10**12) * 2)[5:7]", "array([10, 12])"},
      {"def f(x):\n  d = x - arange(10**12)\n  y = d[3] + 0\n  x += y\nx = ones(1); f(x); x", "array([-1.])"},
  });
}

TEST_CASE("a long loop in a function repeats a few kernels") {
  test::Session session;
  session.run(
      "def walk(u, n):\n  for k in range(n): u = u * 0.5 + 1\n  return u\n"
      "def halve(u):\n  while max(u) > 1: u = u / 2\n  return u\n"
      "def total(u, n):\n  s = 0\n  for k in range(n): s += u[k]\n  return s\n"
      "def trail(u, n):\n  out = zeros(n)\n  for k in range(n):\n    u = u + 1\n    out[k] = u[0]\n  return out\n"
      "u = ones(40)");
  for (const test::Script& script :
       std::vector<test::Script>{{"print(walk(u, 20000)[0])", "2.0"},
                                 {"print(trail(u, 200)[-1])", "201.0"},
                                 {"print(halve(u * 2.0**200)[0])", "1.0"},
                                 {"print(sum([total(u, n) for n in range(40)]))", "780.0"}}) {
    std::string printed;
    const weft::Stats cost = COST_OF(printed = session.run(script.text));
    CHECK(printed == script.expected);
    CHECK(cost.compiled + cost.disk_hits <= 8);
    CHECK(cost.launches > 100);
  }
}

TEST_CASE("views and writes mean the same inside a function as outside") {
  std::mt19937 random(3);
  for (int trial = 0; trial < 40; ++trial) {
    std::string lines = "a = arange(4).reshape(2, 2); b = a * 3; c = b - a; d = c + 1; s = 5\n";
    std::string body = "def f():\n  " + lines;
    // Half of them loop, which changes what is stored and when.
    const std::string indent = trial % 2 == 0 ? "" : " ";
    if (!indent.empty()) {
      lines += "for lap in range(3):\n";
      body += "  for lap in range(3):\n";
    }
    for (int step = 0; step <= 10; ++step) {
      const std::string statement = step < 10 ? indent + random_statement(random) : "print(a, b, c, d, s)";
      lines += statement + '\n';
      body += "  " + statement + '\n';
    }
    CAPTURE(lines);
    const std::string at_once = test::run(lines);
    REQUIRE(at_once.find(':') == std::string::npos);
    CHECK(test::run(body + "f()") == at_once);
  }
}

TEST_CASE("explain, source and timeit take a function and its arguments") {
  test::Session session;
  const weft::Tensor x = weft::ones({8, 16});
  session.interpreter.set("x", x);
  session.run("def f(x, axis): return sum(x * x, axis)\ndef g(x):\n  x += 1\n  return x * 2");
  CHECK(session.run("print(explain(f, x, axis=1))") == weft::explain(sum(x * x, 1)));
  CHECK(session.run("print(source(f, x, 1, target='ir'))") == weft::source(sum(x * x, 1), weft::Language::ir));
  CHECK(session.run("explain(f, x, 1)", weft::Interpreter::Echo::yes) + '\n' == weft::explain(sum(x * x, 1)));
  CHECK(launches_of(session, "text = explain(f, x, 1)") == 0);
  CHECK(session.run("print(explain(g, x))").find("evaluation 2 of 2") != std::string::npos);
  CHECK(launches_of(session, "assert 0 < timeit(f, x, 1) < 0.1") > 3);
}

TEST_SUITE_END();
