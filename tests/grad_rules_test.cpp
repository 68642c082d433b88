// Every rule of grad, and the derivative of every rule, against finite differences in f64.
#include <random>

#include "support.hpp"

using namespace weft;
using test::noise;

namespace {

using Function = std::function<Expr(const Expr&)>;

/// The sum of `f` under weights that differ for every element, so that no misplaced one goes unnoticed.
Function weighted(const Function& f, const Tensor& x, unsigned seed) {
  const Expr y = f(x);
  const Tensor weights = noise(f64, y.shape(), seed);
  const bool is_complex = y.dtype() == c128;
  return [=](const Expr& a) {
    const Expr result = f(a);
    return sum(weights * (is_complex ? real(result) + 0.5 * imag(result) : result));
  };
}

/// Along every axis if there are few, and otherwise along some random directions.
void check_gradient(const Function& loss, const Tensor& x) {
  constexpr double step = 1e-6;
  const std::vector<test::Number> at = test::values(x);
  const std::vector<test::Number> gradient = test::values(grad(loss)(x));
  REQUIRE(gradient.size() == at.size());
  for (std::size_t turn = 0; turn < (at.size() <= 24 && !test::emulated() ? at.size() : 3); ++turn) {
    std::vector<test::Number> direction = test::values(noise(f64, x.shape(), 50 + turn));
    for (std::size_t i = 0; i < at.size() && at.size() <= 24 && !test::emulated(); ++i) direction[i] = i == turn;
    const auto loss_at = [&](double distance) {
      return loss(test::tabulate(f64, x.shape(), [&](std::int64_t i) { return at[i] + distance * direction[i]; }))
          .item<double>();
    };
    double slope = 0;
    for (std::size_t i = 0; i < at.size(); ++i) slope += static_cast<double>(gradient[i] * direction[i]);
    CHECK(slope == doctest::Approx((loss_at(step) - loss_at(-step)) / (2 * step)).epsilon(2e-6));
  }
}

void check_rule(const std::string& name, const Function& f, const Tensor& x) {
  CAPTURE(name);
  const Function loss = weighted(f, x, 1);
  check_gradient(loss, x);
  if (test::emulated()) return;
  // The square gives a linear rule a cotangent that varies.
  INFO("the second derivative");
  check_gradient(weighted(grad([&](const Expr& a) { return square(loss(a)); }), x, 2), x);
}

/// Each function is given a piece of `x` of its own, so that they all share a few kernels.
template <class... Operands>
void check_together(const std::vector<Expr (*)(const Operands&...)>& functions, double low, double high) {
  const Tensor unit = noise(f64, {functions.size(), sizeof...(Operands), 2});
  const std::vector<test::Number> spread = test::values(unit);
  const auto each = [&](const Expr& x) {
    Formulas results;
    for (std::size_t i = 0; i < functions.size(); ++i) {
      if constexpr (sizeof...(Operands) == 1) {
        results.push_back(functions[i](x(i, 0)));
      } else {
        results.push_back(functions[i](x(i, 0), x(i, 1)));
      }
    }
    return stack(results);
  };
  check_rule("from " + std::to_string(low), each, test::tabulate(f64, unit.shape(), [&](std::int64_t i) {
               return low + (high - low) * (spread[i] + 1) / 2;
             }));
}

/// A few steps, each of which reads two earlier values. Some have a branch that is NaN where it is not taken.
Expr random_formula(unsigned seed, const Expr& x) {
  std::mt19937 bits(seed);
  const auto below = [&](std::int64_t count) { return static_cast<int>(bits() % count); };
  const auto step = [&](const Expr& a, const Expr& other) -> Expr {
    const int axis = below(a.ndim());
    const std::int64_t extent = a.shape(axis);
    const Expr b = other.shape() == a.shape() ? other : mean(other) + sum(a, axis, keepdims);
    std::vector<Index> key(axis, all);
    switch (below(14)) {
      case 0: return tanh(a) * b;
      case 1: return where(a > 0.1, sqrt(a) * b, b);
      case 2: return where(a > 0.1, cos(b), where(a < -0.1, log(-a), a));
      case 3: return relu(a - 0.01) + maximum(a, sin(b) + 0.03);
      case 4: return key.emplace_back(slice(below(extent), none, std::array{1, 2, -1, -2}[below(4)])), a.index(key);
      case 5: return moveaxis(a, axis, 0);
      case 6: return a.T().reshape({extent, -1});
      case 7: return concat({a, b}, axis);
      case 8: return take(a, arange(1 + below(4)) * 2 % extent, axis);
      case 9: return below(2) == 0 ? cumulative_sum(a, axis) : cumulative_prod(sin(a), axis);
      case 10: return below(2) == 0 ? softmax(a, axis) : max(a, axis, keepdims);
      case 11: return a.ndim() > 4 ? a : sliding_window_view(a, {1 + below(extent)}, axis);
      case 12: return a.ndim() == 1 ? diag(a) : diagonal(a, a.shape(-1) > 1 ? below(2) : 0);
      default: return a.ndim() == 1 ? a * b : matmul(a, matrix_transpose(sin(a))) / 4;
    }
  };
  std::vector<Expr> values{x};
  while (values.size() < 8) {
    const Expr other = values[below(std::ssize(values))];
    values.push_back(step(values[values.size() - 1 - below(std::min<std::int64_t>(std::ssize(values), 2))], other));
  }
  return values.back() + mean(values[6]);
}

Expr complex_of(const Expr& x) { return make_complex(x(0), x(1)); }

}  // namespace

#define CHECK_RULE(shape, ...) \
  check_rule(#__VA_ARGS__, [&](const Expr& x) -> Expr { return __VA_ARGS__; }, noise(f64, shape))
#define OF(...) (Shape{__VA_ARGS__})

TEST_CASE("the derivatives of element-wise functions" * doctest::skip(test::emulated())) {
  check_together<Expr>({negative, positive, abs, sign, square, reciprocal, floor, ceil, trunc, round, relu, cbrt}, -3,
                       3);
  check_together<Expr>({exp, exp2, expm1, sin, cos, tan, atan, sinh, cosh, tanh, asinh}, -1.4, 1.4);
  check_together<Expr>({erf, erfc, sigmoid, softplus, gelu, swish}, -3, 3);
  check_together<Expr>({sqrt, rsqrt, log, log2, log10, log1p, acosh}, 1.2, 4);
  check_together<Expr>({asin, acos, atanh}, -0.9, 0.9);
  check_together<Expr, Expr>({add, subtract, multiply, divide, maximum, minimum, copysign, prelu}, -3, 3);
  check_together<Expr, Expr>({floor_divide, remainder, fmod, atan2, hypot, logaddexp, swish}, -3, 3);
  check_together<Expr, Expr>({pow, remainder, fmod}, 0.3, 4);
  CHECK_RULE(OF(8), lgamma(6 * x));
  CHECK_RULE(OF(4), pow(x, 3) + pow(x, 2) + pow(x, 1) + pow(x, 0) + pow(x, -2) + pow(x + 2, 0.5) + powi(x, 5) +
                        pow(x + 2, 1.7));
  CHECK_RULE(OF(3, 6), clip(x(0), x(1) - 0.5, x(2) + 0.5) + where(x(0) > 0, sin(x(1)), x(2, 0)));
}

TEST_CASE("the derivatives of broadcasts and views" * doctest::skip(test::emulated())) {
  CHECK_RULE(OF(3, 4), x(0) * x(all, 1, newaxis) + x(2, 2));
  CHECK_RULE(OF(2, 1, 3), broadcast_to(x, {2, 2, 4, 3}));
  CHECK_RULE(OF(2, 3, 4), permute_dims(x, {2, 0, 1}).reshape({6, 4}));
  CHECK_RULE(OF(4, 6), x(slice(none, none, -1), slice(4, 0, -3)) * x(all, slice(1, none, 4)));
  CHECK_RULE(OF(2, 3, 4), diagonal(x, 1) * diagonal(x, -2) + squeeze(expand_dims(flip(x), 1))(0, 0, 0));
  CHECK_RULE(OF(7), sliding_window_view(x, {3}) * sliding_window_view(x, {5}).T());
  CHECK_RULE(OF(4, 5), sliding_window_view(x, {2, 4}));
  CHECK_RULE(OF(9), sliding_window_view(x, {2, 3}, {0, 0}));
  CHECK_RULE(OF(4, 4), x(slice(0, 2), slice(0, 3)) + x(slice(2, 4), slice(1, 4)) + x(slice(1, 3), slice(1, 4)));
  CHECK_RULE(OF(2, 3), concat({x, x * x, x(slice(0, 1)), tile(x, {2, 1}), repeat(x, 2, 0), roll(x, 1)}));
  CHECK_RULE(OF(2, 3),
             pad(x, {{1, 2}}, x(0, 0)) + pad(x, {{1, 2}}, PadMode::edge) + pad(x, {{1, 2}}, PadMode::reflect));
  CHECK_RULE(OF(3, 3),
             tril(x) * diag(x(0)) + triu(x, 1) + diff(x, 0, 2) + stack(unstack(x), 1) + meshgrid({x(0), x(1)})[1]);
}

TEST_CASE("the derivatives of reductions" * doctest::skip(test::emulated())) {
  CHECK_RULE(OF(2, 3, 4), sum(x, {0, 2}) * mean(x) + sum_to(x, {3, 1})(all, 0));
  CHECK_RULE(OF(2, 3, 4),
             max(x, {0, 2}) * min(x, 1, keepdims)(0, 0, 0) + nanmax(x) + nanmin(x) + nansum(x) + nanmean(x));
  CHECK_RULE(OF(2, 3, 2), prod(x + 1, {0, 1}) + prod(x, -1)(0, 0));
  CHECK_RULE(OF(3, 4), var(x, 1, Correction{1}) + stddev(x) + vecdot(x, x(0)));
  CHECK_RULE(OF(3, 4), vector_norm(x, 0) + vector_norm(x, 0, {}, 1) + vector_norm(x, 0, {}, 3.5) +
                           vector_norm(x, 0, {}, test::inf));
  CHECK_RULE(OF(3, 4), softmax(x) + log_softmax(x, 0) + logsumexp(x, 0) + logsumexp(x, 1, keepdims));
  CHECK_RULE(OF(3, 4), layer_norm(x, x(0), x(1)) + rms_norm(x, x(2), 0.1, {0, 1}));
  CHECK_RULE(OF(2, 5), reduce(x, 0, [](const Expr& a, const Expr& b) { return a + b + a * b; }, 1));
  CHECK_RULE(OF(3), reduce(full({3}, 0.5), 0, [&](const Expr& a, const Expr& b) { return a + b + a * b * x(0); }));
}

TEST_CASE("the derivatives of scans, sorts, gathers and scatters") {
  const Tensor rows = test::tensor(i64, {2, 0, -1, 2});
  const Tensor picks = test::matrix(i32, {{1, 1}, {3, 0}, {2, 1}});
  CHECK_RULE(OF(3, 4), cumulative_sum(x, 0, Initial::include) * take(x, rows, 0));
  if (test::emulated()) return;
  CHECK_RULE(OF(2, 7), cumulative_prod(x + 1));
  CHECK_RULE(OF(3, 4), sort(x, 0, descending) + median(x, 0) + median(x) + top_k(x, 2).first(0, 1));
  CHECK_RULE(OF(70), sort(x));
  CHECK_RULE(OF(3, 4), take(x, picks, 1) + take(x, picks) + take(x(0), picks));
  CHECK_RULE(OF(3, 4), take_along_axis(x, picks) * take_along_axis(x, picks(all, slice(1, 2))) +
                           take_along_axis(x(slice(0, 1)), picks));
  CHECK_RULE(OF(200), take(exp(x) * x, rows));
  CHECK_RULE(OF(4, 4), scatter(x(slice(1, 4)), rows, x) * scatter_add(x(slice(0, 3)), rows, x(0)));
  CHECK_RULE(OF(3, 4), scatter(x, picks, x(all, slice(0, 2)), 1) * scatter_add(x, picks, x(0, 0), 1));
}

TEST_CASE("the derivatives of products") {
  const Csr sparse(test::matrix(f64, {{0, 2, 0, 1}, {0, 0, 0, 0}, {3, 0, 0, -1}}));
  CHECK_RULE(OF(12, 10), matmul(x, x(slice(0, 10), slice(0, 9))));
  CHECK_RULE(OF(4, 3), matmul(sparse, x));
  if (test::emulated()) return;
  CHECK_RULE(OF(3, 3), matmul(x, x) + matmul(x, x(0)) + matmul(x(1), x) + outer(x(0), x(1)) + dot(x(0), x(2)));
  CHECK_RULE(OF(2, 3, 10, 10), matmul(x(all, slice(0, 1)), x(0)) + matmul(x, x(1, 1)) + matmul(x(0, 0), x));
  CHECK_RULE(OF(2, 2, 10, 10), matmul(x, matrix_transpose(x(all, slice(0, 1)))) + matmul(x(0, 0).T(), x));
  CHECK_RULE(OF(10, 10), matmul(broadcast_to(x, {3, 10, 10}), broadcast_to(x.T(), {3, 10, 10})));
  CHECK_RULE(OF(10, 10), sum(matmul(x, x), 0) + sum(matmul(x, sin(x))) + gemm(x(0, 0), x, x, x(1, 1), x));
  CHECK_RULE(OF(3, 10, 10), einsum("bij,bkj,kk->ib", {x, x, x(0)}) + tensordot(x, x, {1, 2}, {2, 1})(0));
  CHECK_RULE(OF(2, 4, 3), matmul(x, sparse) + matmul(sparse.T(), x(0, 0)) + sum(gemm(2, sparse, x, 1, x(0, 0))));
  const Csr wide(test::tabulate(f64, {80, 700}, [](std::int64_t i) { return i < 700 || i % 700 == 0; }));
  CHECK_RULE(OF(700), matmul(wide.T(), matmul(wide, x / 100)));
}

TEST_CASE("the derivatives of complex formulas" * doctest::skip(test::emulated())) {
  const Tensor z = test::matrix(f64, {{0.3, -0.6, 0.5}, {0.4, 0.7, 0}});
  const auto check_sum = [&](const std::vector<Expr (*)(const Expr&)>& functions) {
    const auto all_of = [&](const Expr& x) {
      Expr total = 0;
      for (const auto function : functions) total += function(complex_of(x));
      return total;
    };
    check_gradient(weighted(all_of, z, 1), z);
  };
  check_sum({exp, exp2, expm1, sin, cos, tan, sinh, cosh, tanh});
  check_sum({sqrt, log, log2, log10, log1p, abs, sign, angle, conj, reciprocal});
  check_sum({asin, acos, atan, asinh, atanh, [](const Expr& a) { return acosh(a + 1.5); }});
  CHECK_RULE(OF(2, 2), exp(complex_of(x)) * abs(complex_of(x)));
  const auto check_first = [](const Function& f, const Shape& shape) {
    check_gradient(weighted(f, noise(f64, shape), 1), noise(f64, shape));
  };
  check_first(
      [](const Expr& x) {
        return pow(complex_of(x), x(0)) + x(1) / complex_of(x) + complex_of(x) / complex_of(flip(x));
      },
      {2, 2});
  check_first(
      [](const Expr& x) {
        return prod(complex_of(x)) + var(complex_of(x)) + cumulative_sum(complex_of(x)) +
               cumulative_prod(complex_of(x));
      },
      {2, 3});
  check_first([](const Expr& x) { return matmul(complex_of(x), complex_of(flip(x))); }, {2, 10, 10});
  check_first([](const Expr& x) { return matmul(Csr(complex_of(noise(f64, {2, 2, 3}))), complex_of(x)); }, {2, 3});
}

TEST_CASE("the derivatives of random formulas" * doctest::skip(test::emulated())) {
  const char* const wanted = std::getenv("WEFT_TEST_GRADIENTS");
  for (unsigned seed = 0; seed < (wanted != nullptr ? std::stoul(wanted) : 12); ++seed) {
    const Tensor x = noise(f64, {3, 4, 3}, seed);
    CAPTURE(seed);
    const Function loss = weighted(std::bind_front(random_formula, seed), x, 1);
    check_gradient(seed % 4 == 0 ? weighted(grad(loss), x, 2) : loss, x);
  }
}

// The table is that of Marian's add_all.inc, in which g is the incoming gradient and y the result.
TEST_CASE("grad derives what Marian lists by hand" * doctest::skip(test::emulated())) {
  const Tensor x = noise(f64, {3, 4});
  const Tensor b = noise(f64, {3, 4}, 1);
  const Tensor positive = x + 1.5;
  const Tensor each_g = noise(f64, {3, 4}, 2);
  const Tensor row_g = noise(f64, {3, 1}, 3);
  Formulas errors;
  std::vector<int> rows;
  const auto check = [&](int row, const Expr& at, const Function& f, const auto& by_hand) {
    const Expr y = f(at);
    const Expr g = y.shape(1) == 1 ? row_g : each_g;
    errors.push_back(max(abs(grad([&](const Expr& a) { return sum(g * f(a)); })(at) - by_hand(g, y))));
    rows.push_back(row);
  };
#define ROW(row, at, forward, backward)                \
  check(                                               \
      row, at, [&](const Expr& a) { return forward; }, \
      [&](const Expr& g, [[maybe_unused]] const Expr& y) { return backward; })
  ROW(1, x, square(a), 2 * x * g);
  ROW(2, positive, sqrt(a), 0.5 * (1 / y) * g);
  ROW(3, x, tanh(a), g * (1 - y * y));
  ROW(4, x, a * b, g * b);
  ROW(5, x, 3 * a, 3 * g);
  ROW(6, x, a / positive, g * 1 / positive);
  ROW(7, positive, x / a, -g * x / (positive * positive));
  ROW(8, b, x - a, -g);
  ROW(9, x, swish(a), g * (y + sigmoid(x) * (1 - y)));
  ROW(10, x, exp(a), g * exp(x));
  ROW(11, positive, log(a), g * (1 / positive));
  ROW(12, x, prelu(a, 0.1), g * where(x > 0, 1.0, 0.1));
  ROW(13, x, relu(a), g * (x > 0));
  ROW(14, x, sigmoid(a), g * y * (1 - y));
  ROW(15, x, clip(a, -0.5, 0.5), (abs(x) < 0.5) * g);
  ROW(16, x, minimum(a, b), (x < b) * g);
  ROW(17, b, minimum(x, a), (x >= b) * g);
  ROW(18, b, logaddexp(x, a), g * sigmoid(b - x));
  ROW(19, x, maximum(a, b), (x > b) * g);
  ROW(20, b, maximum(x, a), (x <= b) * g);
  ROW(21, x, logaddexp(a, b), g * sigmoid(x - b));
  ROW(22, positive, log(a), g / positive);
  ROW(27, x, max(a, 1, keepdims), (x == y) * g);
  ROW(27, x, min(a, 1, keepdims), (x == y) * g);
  ROW(28, x, logsumexp(a, 1, keepdims), g * exp(x - y));
  // Marian scales these three by 1/n apart from the map.
  ROW(29, x, sqrt(mean(square(a), 1, keepdims)), g * x / y / 4);
  ROW(30, x, mean(square(a), 1, keepdims), g * 2 * x / 4);
  ROW(32, x, mean(a, 1, keepdims), g / 4);
  ROW(31, x, swish(a, 1.7), g * (1.7 * y + sigmoid(1.7 * x) * (1 - 1.7 * y)));
  ROW(32, x, sum(a + b, 1, keepdims), g);
  ROW(34, x, abs(a), sign(x) * g);
  ROW(36, x, sin(a), g * cos(x));
  ROW(38, x, cos(a), g * -sin(x));
  ROW(39, x, tan(a), g / square(cos(x)));
#undef ROW
  for (std::size_t i = 0; const Tensor& error : eval(errors)) {
    CAPTURE(rows[i++]);
    CHECK(error.item<double>() < 1e-14);
  }
}
