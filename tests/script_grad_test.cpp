// grad in scripts and in formulas.
#include "scripts.hpp"

using test::check_scripts;

namespace {

constexpr std::string_view setup = "x = array([1.0, 2.0, 3.0])\ndef total(a): return sum(a * a)\n";

}  // namespace

TEST_CASE("a script's grad takes numbers, arrays, and containers of them" * doctest::skip(test::emulated())) {
  check_scripts(
      {
          {"grad(total)(x)", "array([2., 4., 6.])"},
          {"print(grad(sin)(0.0), grad(grad(lambda a: a ** 3))(2.0))", "1.0 12.0"},
          {"print(value_and_grad(lambda a, b: sum(a * b), argnums=(0, 1))(x, 2.0))",
           "(np.float64(12.0), (array([2., 2., 2.]), np.float64(6.0)))"},
          {"grad(lambda p: sum(p['w'][0] * p['w'][1]) + p['b'])({'w': [x, 2 * x], 'b': 1.0, 'none': None})",
           "{'w': [array([2., 4., 6.]), array([1., 2., 3.])], 'b': np.float64(1.0), 'none': None}"},
          {"grad(lambda a, scale=1: total(a) * scale)(x, scale=2)", "array([ 4.,  8., 12.])"},
          {"grad(lambda a: (total(a), {'twice': 2 * a}), has_aux=True)(x)",
           "(array([2., 4., 6.]), {'twice': array([2., 4., 6.])})"},
          {"grad(lambda a: sum(a * x * stop_gradient([a])[0]))(x)", "array([1., 4., 9.])"},
          {"grad(lambda a: a * grad(lambda b: a * b)(1.0))(3.0)", "np.float64(6.0)"},
          {"grad(lambda a: 2.0)(x)", "array([0., 0., 0.])"},
          // A float stays weak, so the function computes in the dtypes that it would without grad.
          {"value_and_grad(lambda s: sum(ones(2, float32) * sqrt(s)))(4.0)", "(np.float32(4.0), np.float64(0.5))"},
          {"grad(lambda a: sum(interp(a, [1, 2, 3], [0, 5, 7])))(append(x, [0, 4]))", "array([5., 2., 2., 0., 0.])"},
          {"value_and_grad(lambda a: sum(linspace(a[0], a[2], 4, False) * arange(4)))(x)",
           "(np.float64(13.0), array([2.5, 0. , 3.5]))"},
          {"grad(lambda a: logspace(0, a, 3, base=e)[1])(0.0)", "np.float64(0.5)"},
          {"grad(lambda a: sum(repeat(outer(a, x), [2, 0, 1], axis=0)))(x)", "array([12.,  0.,  6.])"},
          {"grad(lambda a: total(masked_select(a, a > 1).to(a.device)))(x)", "array([0., 4., 6.])"},
          {"grad(lambda a: sum(real(a) + imag(a) + imag(x)))(x)", "array([1., 1., 1.])"},
          {"grad(total)", "<gradient of <function total>>"},
      },
      setup);
}

TEST_CASE("a function under grad may branch, loop, print and select by masks" * doctest::skip(test::emulated())) {
  check_scripts(
      {
          {"def f(a):\n  if a[0] > 1: return a[1]\n  return a[2] if a[0] else 0.0\nprint(grad(f)(x), grad(f)(x + 1))",
           "[0. 0. 1.] [0. 1. 0.]"},
          {"def f(a):\n  print(a, [a[0]], f'{a[1]:.1f} {a[2]}', int(a[1]))\n  return total(eval(a))\ngrad(f)(x)",
           "[1. 2. 3.] [np.float64(1.0)] 2.0 3.0 2\narray([2., 4., 6.])"},
          {"grad(lambda a: total(a[a > 1]))(x)", "array([0., 4., 6.])"},
          {"def f(a):\n  s = 0.0\n  for i in range(150): s += a * 2\n  return s\ngrad(f)(1.0)", "np.float64(300.0)"},
          {"grad(lambda a: sum(array([each * each for each in a])))(arange(40.0))[-2:]", "array([76., 78.])"},
          {"def f(a):\n  while a < 5: a = a * a\n  return a\ngrad(f)(2.0)", "np.float64(32.0)"},
          {"def descend(a):\n  for i in range(200): a = a - 0.25 * grad(total)(a - x)\n  return a\ndescend(0 * x)",
           "array([1., 2., 3.])"},
      },
      setup);
}

TEST_CASE("grad follows writes in place, and through views" * doctest::skip(test::emulated())) {
  const auto in = [](std::string_view body) {
    return "def f(a):\n" + std::string(body) + "\nv, g = value_and_grad(f)(x)\nprint(v == f(x.copy()), g, x)";
  };
  const auto gives = [](std::string_view gradient) { return "True " + std::string(gradient) + " [1. 2. 3.]"; };
  check_scripts(
      {
          {in("  a *= a\n  a[0] = 5\n  return sum(a)"), gives("[0. 4. 6.]")},
          {in("  y = zeros(4)\n  y[0] = 7\n  y[1:] = a\n  y[::2] *= a[0]\n  return sum(y)"), gives("[10.  1.  1.]")},
          {in("  y = array([[0.0, 1], [2, 3]])\n  row = y[1]\n  y.T[0] = a[1:]\n  return total(row)"),
           gives("[0. 0. 6.]")},
          {in("  y = outer(a, a)\n  copy = y.T.reshape(-1)\n  y[0] = 0\n  copy[-1] = 0\n  return copy[0] + y[2, 2]"),
           gives("[2. 0. 6.]")},
          {in("  y = zeros(2)\n  add.at(y, [1, 1, 0], a)\n  y[y > 5] = 0\n  a[[0, 0]] = y\n  return a[0]"),
           gives("[1. 1. 0.]")},
      },
      setup);
}

TEST_CASE("a script's grad refuses what would lose a derivative") {
  check_scripts(
      {
          {"grad(lambda a: float(a[0]))(x)",
           "1:16: float: x: grad cannot follow an array once its values are taken out; use stop_gradient if they are a "
           "constant"},
          {"grad(lambda a: sum(unique(a)))(x)",
           "1:20: unique: x: grad cannot follow an array once its values are taken out; use stop_gradient if they are "
           "a constant"},
          {"y = x.copy()\ndef f(a):\n  y[0] = a[0]\n  return sum(y)\ngrad(f)(x)",
           "3:4: grad cannot follow values into an array that is in memory already; write to a copy() of it"},
          {"y = x.copy()\ndef f(a):\n  b = a * y\n  y[0] = 0\n  return sum(b)\ngrad(f)(x)",
           "4:4: grad still needs the values that this would overwrite; write to a copy() of the array"},
          {"grad(total)(3)", "1:1: grad: argument 0 is of int64, which has no derivative; make it a float"},
          {"grad(total)(['a'])",
           "1:1: grad: argument 0 holds a 'str', and must be arrays and floats, or lists, tuples and dicts of those"},
          {"grad(lambda a: (a, a))(1.0)",
           "1:1: grad: the function gives 'tuple', and must give one number; pass has_aux=True for a number and "
           "something more"},
          {"grad(total, has_aux=True)(1.0)", "1:1: grad: with has_aux the function must give a pair, not 'ndarray'"},
          {"grad(x)", "1:1: grad: takes a function, not 'ndarray'"},
          {"grad(total, 1)(x)", "1:1: grad: there is no argument 1 in a call with 1"},
      },
      setup);
  test::Session session;
  CHECK(session.run("grad(lambda a: a.missing)(1.0)").ends_with("has no attribute 'missing'"));
  CHECK(session.run("y = ones(2) * 2\nbefore = stats()\nprint(y)\nprint(stats() == before)") == "[2. 2.]\nTrue");
}

TEST_CASE("the gradients by many parameters share one backward pass") {
  test::Session session;
  session.run(R"(
def f(ps):
    h = ones(4)
    for p in ps: h = h * p
    return sum(h)
ps = [full(4, 1.0) for i in range(20)]
)");
  CHECK(session.run("print('evaluation' in explain(grad(f), ps), grad(f)(ps)[19])") == "False [1. 1. 1. 1.]");
}

TEST_CASE("a formula can hold a gradient, and have one") {
  const weft::Tensor x = test::tensor(weft::f32, {1, 2});
  CHECK(test::show(weft::formula("grad(lambda a: sum(a ** 3 * k))(x)", {"x", "k"})(x, 2)) == "f32 [6, 24]");
  CHECK(test::show(weft::grad(weft::formula("sum(x * stop_gradient(x) * x)", {"x"}))(x)) == "f32 [2, 8]");
  const auto steep = weft::formula("grad(grad(lgamma))(x[0])", {"x"}, {.nodes = 100});
  CHECK(ERROR_OF(steep(x)).find("past its limit of 100 nodes") != std::string::npos);
}
