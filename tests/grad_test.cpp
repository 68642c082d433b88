// grad as an interface: its arguments and results, nesting, jit, errors, and what its formulas cost.
#include "support.hpp"

using namespace weft;
using test::noise;
using test::show;
using test::tensor;

namespace {

using List = std::vector<Expr>;

Expr weighted(const Expr& a, const Expr& b) { return sum(a * a * b); }

Expr chain(const List& factors, const Expr& x) {
  Expr product = x;
  for (const Expr& factor : factors) product *= factor;
  return sum(product);
}

}  // namespace

TEST_CASE("grad gives tensors for tensors, and formulas for formulas") {
  const Tensor a = tensor(f32, {1, 2});
  const Tensor b = tensor(f32, {3, 5});
  CHECK(show(grad(weighted)(a, b)) == "f32 [6, 20]");
  CHECK(show(grad(weighted, -1)(a, 2.0)) == "f64 5");
  const auto [value, gradients] = value_and_grad(weighted, {1, 0})(a, b);
  CHECK(show(value) == "f32 23");
  CHECK(show(gradients[0]) == "f32 [1, 4]");
  CHECK(show(gradients[1]) == "f32 [6, 20]");

  Expr formula;
  CHECK(WORK_OF(formula = grad(weighted)(Expr(a), b)) == WORK_OF(0));
  CHECK(show(a - formula) == "f32 [-5, -18]");
}

TEST_CASE("a gradient has the shape, dtype and device of its argument, used or not") {
  const auto [used, unused] = grad([](const Expr& a, const Expr& /*b*/) { return sum(astype(a, f32)); }, {0, 1})(
      noise(f16, {2}), noise(f64, {1, 2}));
  CHECK(show(used) == "f16 [1, 1]");
  CHECK(show(unused) == "f64 [[0, 0]]");
  CHECK(used.device() == test::device());
  CHECK(unused.device() == test::device());
  CHECK(show(grad([](const Expr& x) { return sum(exp(x)); })(noise(f32, {0, 3}))) == "f32 (0, 3)");
}

TEST_CASE("a tensor that is passed twice, or also read as a constant, is a variable only where it was asked to be") {
  const Tensor x = tensor(f32, {1, 2});
  const auto [by_a, by_b] = grad(weighted, {0, 1})(x, x);
  CHECK(show(by_a) == "f32 [2, 8]");
  CHECK(show(by_b) == "f32 [1, 4]");
  CHECK(show(jit(grad(weighted))(x, x)) == "f32 [2, 8]");
  CHECK(show(grad([&](const Expr& a) { return sum(a * x); })(x)) == "f32 [1, 2]");
  CHECK(show(grad([](const Expr& a) { return sum(a * stop_gradient(a)); })(x)) == "f32 [1, 2]");
  // A few elements of a large formula are computed from its operands, and that must not go round the stop.
  const auto few = [](const Expr& a) { return sum(take(stop_gradient(a) * a, arange(2))); };
  CHECK(show(grad(few)(test::iota(f32, {100}))(slice(0, 3))) == "f32 [0, 1, 0]");
}

TEST_CASE("nested derivatives keep their variables apart") {
  const Tensor two = tensor(f64, {2})(0);
  const auto cube = [](const Expr& x) { return x * x * x; };
  CHECK(show(grad(grad(cube))(two)) == "f64 12");
  CHECK(show(jit(grad(grad(grad(cube))))(two)) == "f64 6");
  // The inner derivative is x, whatever y is, even where y is x.
  const auto outer = [](const Expr& x) { return x * grad([&](const Expr& y) { return x * y; })(x); };
  CHECK(show(grad(outer)(two)) == "f64 4");
  const auto stopped = [](const Expr& x) { return grad([](const Expr& y) { return y * stop_gradient(y * y); })(x); };
  CHECK(show(grad(stopped)(two)) == "f64 0");
  // A cotangent that happens to be 0 still has a derivative.
  CHECK(show(grad(grad([](const Expr& x) { return square(2 * x - 4); }))(two)) == "f64 8");
}

TEST_CASE("grad takes lists of parameters, and composes with jit either way round") {
  const std::vector parameters{tensor(f32, {2}), tensor(f32, {3, 4})};
  const Tensor x = tensor(f32, {1, 10});
  const auto check = [&](const auto& function) {
    const auto [value, gradients] = function(parameters, x);
    CHECK(show(value) == "f32 86");
    REQUIRE(gradients.size() == 2);
    CHECK(show(gradients[0]) == "f32 [43]");
    CHECK(show(gradients[1]) == "f32 [2, 20]");
  };
  check(value_and_grad(chain));
  check(value_and_grad(jit(chain)));
  check(jit(value_and_grad(chain)));
  CHECK(show(grad(chain, {1, 0})(parameters, x)[0].at(0)) == "f32 [6, 8]");

  const auto descend = jit([](const List& factors, const Expr& input, const Expr& rate) {
    auto [value, gradients] = value_and_grad(chain)(factors, input);
    for (std::size_t i = 0; i < factors.size(); ++i) gradients[i] = factors[i] - rate * gradients[i];
    return gradients;
  });
  descend.into(parameters, parameters, x, 0.5);
  CHECK(show(parameters[0]) == "f32 [-19.5]");
  CHECK(show(parameters[1]) == "f32 [2, -6]");
  CHECK(descend(std::vector{x, x, x}, x, 0.5).size() == 3);
}

TEST_CASE("value_and_grad passes on what else its function returns, and any constant argument") {
  const auto loss = [](const Expr& x, int power) { return std::pair(sum(powi(x, power)), argmax(x)); };
  const auto [results, gradient] = jit(value_and_grad(loss))(tensor(f32, {1, 2}), 3);
  CHECK(show(std::get<0>(results)) == "f32 9");
  CHECK(show(std::get<1>(results)) == "i64 1");
  CHECK(show(gradient) == "f32 [3, 12]");
}

TEST_CASE("what cannot be differentiated is an error that names it") {
  const Tensor x = tensor(f32, {1, 2});
  const auto error_in = [&](auto body) { return ERROR_OF(grad(body)(x)); };
  CHECK(error_in([](const Expr& a) { return a; }) ==
        "grad: the function gives shape (2,), and must give one number; take its sum or its mean");
  CHECK(error_in([](const Expr& a) { return argmax(a); }) ==
        "grad: the function gives i64, and must give a real number");
  CHECK(error_in([](const Expr& a) { return sum(nextafter(a, 9)); }) ==
        "grad: nextafter has no derivative; put stop_gradient around it");
  CHECK(error_in([](const Expr& a) { return sum(bitcast(bitcast(a, i32) + 1, f32)); }) ==
        "grad: bitcast has no derivative; put stop_gradient around it");
  CHECK(error_in([](const Expr& a) { return sum(a * stop_gradient(nextafter(a, 9))); }) == "no error");

  CHECK(error_in([](const Expr& a) { return sum(eval(a * 2)); }) ==
        "eval: grad cannot follow a formula into a tensor; keep it an Expr, or make it a constant with stop_gradient");
  CHECK(error_in([](const Expr& a) { return sum(masked_select(a, a > 1)); }).starts_with("masked_select: grad cannot"));
  CHECK(error_in([](const Expr& a) { return sum(unique_values(a)); }).starts_with("unique_values: grad cannot"));
  CHECK(error_in([](const Expr& a) { return sum(repeat(a, arange(2))); }).starts_with("repeat: grad cannot"));
  CHECK(error_in([](const Expr& a) { return sum(Csr(a(newaxis)).values()); }).starts_with("Csr: grad cannot"));
  CHECK(error_in([&](const Expr& a) { return x.assign(a), sum(a); }).starts_with("assign: grad cannot"));
  // jit refuses a tensor that it reads from a global, but takes a number for a constant.
  static Expr global;
  const auto through_global = [&](const Expr& a) {
    global = a;
    return sum(jit([](const Expr& b) { return global * b; })(x));
  };
  CHECK(ERROR_OF(grad(through_global)(2.0)).starts_with("jit: grad cannot"));
  CHECK(ERROR_OF(grad([](const Expr& a) { return a * a.item<double>(); })(2.0)).starts_with("eval: grad cannot"));

  CHECK(ERROR_OF(grad(weighted)(tensor(i32, {1}), x)) ==
        "grad: argument 0 is of i32, which has no derivative; cast it to a real dtype");
  CHECK(ERROR_OF(grad(weighted, 1)(x, 2)) == "grad: argument 1 is not a tensor, a real number or a list of tensors");
  CHECK(ERROR_OF(grad(weighted, 2)(x, x)) == "grad: there is no argument 2 in a call with 2");
  CHECK(ERROR_OF(grad(weighted, {0, -2})(x, x)) == "grad: argument 0 is named twice");
}

TEST_CASE("a function under grad may look at values that have no derivative") {
  const auto branching = [](const Expr& a) {
    const Tensor peak = stop_gradient(max(a));
    return all(a > 0).item<bool>() ? sum(a) * peak : -sum(a);
  };
  CHECK(show(grad(branching)(tensor(f32, {1, 3}))) == "f32 [3, 3]");
  CHECK(show(grad(branching)(tensor(f32, {-1, 3}))) == "f32 [-1, -1]");
}

TEST_CASE("the backward passes of softmax and of layer norm are one kernel each") {
  const Tensor x = noise(f32, {64, 300});
  const Tensor g = noise(f32, {64, 300}, 1);
  const Tensor gain = noise(f32, {300}, 2);
  CHECK(WORK_OF(grad([&](const Expr& a) { return sum(g * softmax(a)); })(x)) == "1 kernel");
  CHECK(WORK_OF(grad([&](const Expr& a) { return sum(g * log_softmax(a)); })(x)) == "1 kernel");
  CHECK(WORK_OF(grad([&](const Expr& a) { return sum(g * layer_norm(a, gain, gain)); })(x)) == "1 kernel");
  CHECK(WORK_OF(grad([&](const Expr& a) { return sum(g * rms_norm(a, gain)); })(x)) == "1 kernel");
}
