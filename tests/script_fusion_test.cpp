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

TEST_CASE("explain and source leave every variable as it was") {
  const std::string setup =
      "w = arange(4.0); row = w[1:]; state = {'m': ones(4), 'log': []}; steps = 0\n"
      "rng, twin = random.default_rng(1), random.default_rng(1)\n"
      "def counter():\n  n = 0\n  def next_count():\n    nonlocal n\n    n += 1\n    return n\n  return next_count\n"
      "count = counter()\n"
      "def step(x, fail=False, spare=zeros(2)):\n"
      "  global steps, made\n"
      "  steps += count(); made = x * 2; spare += 1\n"
      "  state['m'] *= 0.5; state['new'] = x + 1; state['log'].append(sum(x))\n"
      "  x -= rng.normal(size=4); row[0] = 9\n"
      "  assert not fail\n"
      "  return spare\n";
  for (const char* call : {"explain(step, w)", "source(step, w[::-1], target='ir')", "explain(step, w, fail=True)"}) {
    CAPTURE(call);
    test::Session session;
    REQUIRE(session.run(setup) == "");
    const bool fails = std::string_view(call).ends_with("fail=True)");
    CHECK(session.run(fmt::format("text = {}", call)) == (fails ? "16:3: assertion failed" : ""));
    CHECK(session.run("print(w, state, steps, count(), rng.random() == twin.random())") ==
          "[0. 1. 2. 3.] {'m': array([1., 1., 1., 1.]), 'log': []} 0 1 True");
    CHECK(session.run("made").find("is not defined") != std::string::npos);
    CHECK(session.run("print(step(w), row[0])") == "[1. 1.] 9.0");
  }
}

TEST_CASE("what the outermost call returns is evaluated before anything is made from it") {
  test::Session session;
  session.run("def f(x): return sum(x, 1)\ndef g(x): return f(x) + 1\nx = random_normal((37, 1000), 1); y = f(x)");
  CHECK(session.run("print(all([f(x)[i] == y[i] for i in range(37)]))") == "True");
  CHECK(launches_of(session, "z = f(x) + 1") == 2);
  CHECK(launches_of(session, "z = g(x)") == 1);
  CHECK(launches_of(session, "z = g(x + 1)") == 1);
  CHECK(launches_of(session, "a, b = f(x), g(x)") == 1);
  CHECK(session.run("print(explain(g(x)) == explain(g, x))") == "True");
}

TEST_CASE("a sum that two evaluations need is computed once") {
  test::Session session;
  session.run(
      "def read(x):\n  d = sum(x * x, 1)\n  least = float(min(d))\n  return d, least\n"
      "def write(x):\n  d = sum(x * x, 1)\n  out[0] = min(d)\n  return d\n"
      "def pairs(x):\n  d = sum((x[:, None] - x) ** 2, 2)\n  top = float(max(d))\n  return sum(d) / top\n"
      "x = random_normal((50, 7), 1); out = zeros(1)");
  CHECK(session.run("print(explain(read, x))").find("evaluation") == std::string::npos);
  CHECK(session.run("print(explain(write, x))").find("evaluation") == std::string::npos);
  CHECK(session.run("print(explain(pairs, ones((2000, 3))))").find("32 MB") == std::string::npos);
}

TEST_CASE("a global or an item keeps its value if a function assigns it a bad gather" *
          doctest::skip(!test::on_cpu())) {
  for (const char* statement :
       {"g = x[i] + 1", "g += sum(x[i])", "d['k'] = x[i][1:]", "d['k'] += sum(x[i])", "g, n = x[i], 0", "g = [1, x[i]]",
        "d['k'] = (0, {'a': [x[i][1:]]})", "y = x[i]; g = lambda: y", "c = [x[i]]; c.append(c); g = c"}) {
    CAPTURE(statement);
    test::Session session;
    REQUIRE(session.run(fmt::format("x = arange(3); g = 5; d = {{'k': 6}}\ndef f(i):\n  global g\n  {}", statement)) ==
            "");
    CHECK(session.run("f(array([0, 3]))").ends_with("3 is out of range for an axis of extent 3"));
    CHECK(session.run("print(g, d)") == "5 {'k': 6}");
  }
}

TEST_CASE("an assignment that fails in a kernel keeps the old value") {
  for (const char* statement : {"d['k'] = x[bad]", "d['k'] += x[bad][0]", "items[0] = x[bad]", "y, x[0] = x[bad], 0"}) {
    CAPTURE(statement);
    test::Session session;
    session.run("x = arange(3); bad = array([9]); d = {'k': 1}; items = [2]; y = 3");
    CHECK(session.run(statement).find("9 is out of range") != std::string::npos);
    CHECK(session.run("print(d, items, y)") == "{'k': 1} [2] 3");
  }
}

TEST_CASE("map is a loop, and so keeps few arrays pending") {
  test::Session session;
  session.run("x = arange(2000.0)");
  CHECK(launches_of(session, "n = len(list(map(lambda v: v * 2, x)))") > 100);
}

TEST_CASE("a clock, or a count of launches, follows the work before it") {
  test::Session session;
  session.run("import time\ndef f(x, read):\n  y = x + 1\n  read()\n  return y * 2\nx = ones(9)");
  CHECK(launches_of(session, "f(x, list)") == 1);
  for (const char* read : {"time.time", "time.perf_counter", "stats", "synchronize"}) {
    CHECK(launches_of(session, fmt::format("f(x, {})", read)) == 2);
  }
}

TEST_CASE("a chain of sums over windows takes time in proportion to its length") {
  test::check_scripts(
      {{"def f(x):\n  for k in range(40): x = convolve(x, [1, 2, 1], 'valid') // 4\n  return x\n"
        "f(arange(83))",
        "array([40, 41, 42])"}});
}

TEST_SUITE_END();
