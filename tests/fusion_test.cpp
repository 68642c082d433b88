// What shares a kernel, and that sharing one changes no bits.
#include <cmath>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

Expr spelled_softmax(const Expr& x) {
  const Expr e = exp(x - max(x, 1, keepdims));
  return e / sum(e, 1, keepdims);
}

Expr spelled_layer_norm(const Expr& x, const Expr& gain, const Expr& bias) {
  return (x - mean(x, 1, keepdims)) / sqrt(var(x, 1, keepdims) + 1e-5) * gain + bias;
}

Expr nearest(const Expr& points, const Expr& centroids) {
  return argmin(sum(square(points(all, newaxis) - centroids), 2), 1);
}

/// Short rows, rows of several vectors, and enough rows for every thread.
std::vector<Shape> row_shapes() {
  if (emulated()) return {{300, 10}, {30, 500}};
  return {{300, 10}, {300, 500}, {2000, 1024}};
}

Number largest_difference(const Tensor& x, Number expected) {
  Number largest = 0;
  for (const Number value : values(x)) {
    if (!(std::abs(value - expected) <= largest)) largest = std::isnan(value) ? inf : std::abs(value - expected);
  }
  return largest;
}

TEST_CASE("building a formula runs nothing") {
  const Tensor x = noise(f32, {4, 4});
  const Stats cost = COST_OF(matmul(spelled_softmax(x), x.T()).reshape({-1})(slice(1, 5)));
  CHECK(cost.launches + cost.library_calls + cost.compiled == 0);
}

TEST_CASE("softmax written from primitives is one kernel") {
  for (const Shape& shape : row_shapes()) {
    INFO(to_string(shape));
    const Tensor x = noise(f32, shape);
    Tensor p;
    CHECK(COST_OF(p = spelled_softmax(x)).launches == 1);
    CHECK(largest_difference(sum(p, 1), 1) < 1e-6);
  }
}

TEST_CASE("layer norm written from primitives is one kernel") {
  for (const Shape& shape : row_shapes()) {
    INFO(to_string(shape));
    const Tensor x = noise(f32, shape) * 100;
    const Tensor gain = tabulate(f32, {shape[1]}, [](std::int64_t) { return 2; });
    const Tensor bias = tabulate(f32, {shape[1]}, [](std::int64_t) { return 3; });
    Tensor y;
    CHECK(COST_OF(y = spelled_layer_norm(x, gain, bias)).launches == 1);
    const auto [centre, spread] = eval(mean(y, 1), var(y, 1));
    CHECK(largest_difference(centre, 3) < 1e-5);
    CHECK(largest_difference(spread, 4) < 1e-5);
  }
}

TEST_CASE("nearest centroid is one kernel") {
  const Tensor centroids = noise(f32, {10, 64});
  const Tensor points = (centroids + noise(f32, {18, 10, 64}, 1) / 8).reshape({180, 64});
  Tensor labels;
  CHECK(COST_OF(labels = nearest(points, centroids)).launches == 1);
  CHECK(identical(labels, tabulate(i64, {180}, [](std::int64_t i) { return i % 10; })));
}

TEST_CASE("nearest centroid stores none of its N x K x D differences, nor its N x K distances" *
          doctest::skip(!on_cpu())) {
  // The differences would take 2 GiB, and the distances 128 MiB.
  CHECK(std::stoi(run_probe("nearest-centroid-mebibytes")) < 32);
}

TEST_CASE("min and max share a pass") {
  const Tensor x = iota(f32, {100, 40});
  const Stats cost = cost_of([&] {
    const auto [lo, hi] = eval(min(x, 0), max(x, 0));
    CHECK(identical(lo, x(0)));
    CHECK(identical(hi, x(-1)));
  });
  CHECK(cost.launches == 1);
}

TEST_CASE("an Adam step updates three tensors in one kernel") {
  const Tensor gradient = tensor(f32, {2, -4});
  const Tensor m = tensor(f32, {2, 0});
  const Tensor v = tensor(f32, {4, 16});
  const Tensor w = tensor(f32, {1, 1});
  const Expr m_next = 0.5 * m + 0.5 * gradient;
  const Expr v_next = 0.75 * v + 0.25 * square(gradient);
  const Expr w_next = w - 0.25 * m_next / (sqrt(v_next) + 1e-8);
  CHECK(COST_OF(assign({{m, m_next}, {v, v_next}, {w, w_next}})).launches == 1);
  CHECK(show(m) == "f32 [2, -2]");
  CHECK(show(v) == "f32 [4, 16]");
  CHECK(show(w) == "f32 [0.75, 1.125]");
}

TEST_CASE("a reduction takes in its producer, and an in-place update takes in the reduction") {
  const Tensor x = matrix(f32, {{1, 2}, {3, 4}});
  const Tensor p = matrix(f32, {{1, 1}, {3, 2}});
  const Tensor w = tensor(f32, {5, 6});
  CHECK(COST_OF(w += 0.1 * sum(p * x, 0)).launches == 1);
  CHECK(show(w) == "f32 [6, 7]");
}

TEST_CASE("views of formulas cost no kernel") {
  const Tensor x = iota(i32, {2, 3});
  const Expr viewed = broadcast_to((x + 1).T()(slice(none, none, -2)), {2, 2, 2}) * arange(2);
  Tensor y;
  CHECK(COST_OF(y = viewed).launches == 1);
  CHECK(show(y) == "i64 [[[0, 6], [0, 4]], [[0, 6], [0, 4]]]");
}

TEST_CASE("a shared subexpression is computed once") {
  // As a tree, this has 2^60 leaves.
  Expr e = tensor(f64, {1, -3});
  for (int i = 0; i < 60; ++i) e = e + e;
  Tensor y;
  CHECK(COST_OF(y = e).launches == 1);
  CHECK(values(y) == std::vector<Number>{0x1p60, -0x3p60});
}

TEST_CASE("results of one eval have storage of their own, even if they are equal") {
  const Tensor x = tensor(f32, {1, 2});
  const Expr e = x + 1;
  const auto [a, b, c] = eval(e, e, x);
  a.assign(5);
  c.assign(5);
  CHECK(show(b) == "f32 [2, 3]");
  CHECK(show(x) == "f32 [1, 2]");
  CHECK(eval(std::vector<Expr>()).empty());
}

TEST_CASE("fused operations give the bits that they give alone") {
  using Stage = Expr (*)(const Expr&);
  constexpr auto formula = [](const Expr& x, const Expr& y, Stage then) {
    const Expr a = then(then(x * y) + x);
    const Expr b = then(then(exp(a)) - then(tanh(y)));
    return then(then(log(then(b * b))) * then(erf(a))) + then(x / 3);
  };
  for (const DType dtype : {f32, f64}) {
    const Tensor x = noise(dtype, {1003}, 1);
    const Tensor y = noise(dtype, {1003}, 2);
    Tensor fused;
    Tensor apart;
    CHECK(COST_OF(fused = formula(x, y, [](const Expr& e) { return e; })).launches == 1);
    CHECK(COST_OF(apart = formula(x, y, [](const Expr& e) { return Expr(eval(e)); })).launches == 11);
    CHECK(identical(fused, apart));
  }
}

TEST_CASE("a maths function gives the same bits in every lane and layout") {
  const Tensor x = noise(f32, {37, 41});
  const Tensor expected = tanh(x);
  const Tensor transposed = tanh(x.T());
  CHECK(identical(transposed.T(), expected));
  CHECK(identical(tanh(x(36, 40)), expected(36, 40)));
  CHECK(identical(max(tanh(x), 1), max(expected, 1)));
}

TEST_CASE("a path that few elements take is compiled as an unlikely branch" * doctest::skip(!on_cpu())) {
  const Tensor x = noise(f32, {100});
  CHECK(source(sin(x)).find("branch_weights") != std::string::npos);
  CHECK(source(exp(x)).find("branch_weights") == std::string::npos);
}

TEST_CASE("explain and source describe a formula without running it") {
  const Tensor x = noise(f32, {30, 50});
  const Stats cost = cost_of([&] {
    CHECK(explain(relu(matmul(x, x.T()))).find("matmul") != std::string::npos);
    CHECK(source(spelled_softmax(x), Language::ir).starts_with("kernel"));
    CHECK(source(spelled_softmax(x)).find(on_cpu() ? "define " : "__global__") != std::string::npos);
  });
  CHECK(cost.launches + cost.library_calls == 0);
}

}  // namespace
}  // namespace test
