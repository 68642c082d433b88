// The set of single operations. A name is `operation.variant`, and functions.py tells the peers what it means.
#include <algorithm>
#include <cmath>
#include <limits>

#include "workloads.hpp"

// A formula in `x`, in `x` and `y`, or in `x`, `y` and `z`.
#define OF_X(...) +[](const Expr& x) { return __VA_ARGS__; }
#define OF_XY(...) +[](const Expr& x, const Expr& y) { return __VA_ARGS__; }
#define OF_XYZ(...) +[](const Expr& x, const Expr& y, const Expr& z) { return __VA_ARGS__; }

namespace bench {

std::vector<Workload> single_functions(std::int64_t n, Draw draw) {
  using namespace weft;
  const std::int64_t columns = std::min<std::int64_t>(static_cast<std::int64_t>(std::sqrt(n)), 1024);
  const std::int64_t rows = n / columns;
  const Shape flat{n}, table{rows, columns};
  const auto two = [&](DType dtype) { return Formulas{draw.normal(flat, dtype), draw.normal(flat, dtype)}; };
  const auto integers = [&](int low, int high, DType dtype) { return draw.integers(low, high, flat, dtype); };

  const Expr reals = draw.normal(flat), others = draw.normal(flat), doubles = draw.normal(flat, f64);
  const Expr positives = abs(others) + 0.125, fractions = tanh(reals) * 0.99, complexes = draw.normal(flat, c64);
  const Expr matrix = draw.normal(table), row = draw.normal({columns});
  const Expr gaps = where(matrix > 2, std::numeric_limits<double>::quiet_NaN(), matrix);
  const Formulas division{integers(-1'000'000, 1'000'000, i32), integers(-500, 500, i32) | 1};

  return {
      {"sqrt.f32", weft::sqrt, {positives}},
      {"rsqrt.f32", rsqrt, {positives}},
      {"cbrt.f32", weft::cbrt, {reals}},
      {"exp.f32", weft::exp, {reals}},
      {"exp2.f32", weft::exp2, {reals}},
      {"expm1.f32", weft::expm1, {reals}},
      {"log.f32", weft::log, {positives}},
      {"log2.f32", weft::log2, {positives}},
      {"log10.f32", weft::log10, {positives}},
      {"log1p.f32", weft::log1p, {positives}},
      {"sin.f32", weft::sin, {reals}},
      {"cos.f32", weft::cos, {reals}},
      {"tan.f32", weft::tan, {reals}},
      {"asin.f32", weft::asin, {fractions}},
      {"acos.f32", weft::acos, {fractions}},
      {"atan.f32", weft::atan, {reals}},
      {"sinh.f32", weft::sinh, {reals}},
      {"cosh.f32", weft::cosh, {reals}},
      {"tanh.f32", weft::tanh, {reals}},
      {"asinh.f32", weft::asinh, {reals}},
      {"acosh.f32", weft::acosh, {positives + 1}},
      {"atanh.f32", weft::atanh, {fractions}},
      {"erf.f32", weft::erf, {reals}},
      {"erfc.f32", weft::erfc, {reals}},
      {"lgamma.f32", weft::lgamma, {positives}},
      {"sigmoid.f32", sigmoid, {reals}},
      {"softplus.f32", softplus, {reals}},
      {"gelu.f32", gelu, {reals}},
      {"atan2.f32", weft::atan2, {reals, others}},
      {"hypot.f32", weft::hypot, {reals, others}},
      {"logaddexp.f32", logaddexp, {reals, others}},
      {"pow.f32", weft::pow, {positives, reals}},
      {"fmod.f32", weft::fmod, {reals, positives}},
      {"exp.f64", weft::exp, {doubles}},
      {"log.f64", weft::log, {abs(doubles) + 0.125}},
      {"sin.f64", weft::sin, {doubles}},
      {"pow.f64", weft::pow, {astype(positives, f64), doubles}},

      {"multiply.c64", multiply, two(c64)},
      {"divide.c64", divide, two(c64)},
      {"divide.c128", divide, two(c128)},
      {"abs.c64", weft::abs, {complexes}},
      {"sqrt.c64", weft::sqrt, {complexes}},
      {"exp.c64", weft::exp, {complexes}},
      {"log.c64", weft::log, {complexes}},

      {"add.f16", add, two(f16)},
      {"multiply.bf16", multiply, two(bf16)},
      {"multiply.i8", multiply, {integers(-128, 128, i8), integers(-128, 128, i8)}},
      {"add.u8", add, {integers(0, 256, u8), integers(0, 256, u8)}},
      {"to_f16.f32", OF_X(astype(x, f16)), {reals}},
      {"to_bf16.f32", OF_X(astype(x, bf16)), {reals}},
      {"to_i8.f32", OF_X(astype(x, i8)), {fractions * 127}},
      {"to_f32.u8", OF_X(astype(x, f32)), {integers(0, 256, u8)}},
      {"floor_divide.i32", floor_divide, division},
      {"remainder.i32", weft::remainder, division},

      {"any.rows", OF_X(any(x, 1)), {matrix > 3}},
      {"count_nonzero.all", OF_X(count_nonzero(x)), {relu(matrix)}},
      {"nansum.all", OF_X(nansum(x)), {gaps}},
      {"nansum.columns", OF_X(nansum(x, 0)), {gaps}},
      {"nanmax.rows", OF_X(nanmax(x, 1)), {gaps}},
      {"vector_norm.rows", OF_X(vector_norm(x, 1)), {matrix}},
      {"vector_norm.columns", OF_X(vector_norm(x, 0)), {matrix}},
      {"logsumexp.rows", OF_X(logsumexp(x, 1)), {matrix}},
      {"softmax.rows", OF_X(softmax(x, 1)), {matrix}},
      {"softmax.columns", OF_X(softmax(x, 0)), {matrix}},
      {"layer_norm", OF_XYZ(layer_norm(x, y, z)), {matrix, row, draw.normal({columns})}},
      {"stddev.rows", OF_X(stddev(x, 1)), {matrix}},
      {"stddev.all", OF_X(stddev(x)), {matrix}},

      {"concat_2", OF_XY(concat({x, y})), {reals, others}},
      {"concat_100", OF_X(concat(unstack(x))), {draw.normal({100, n / 100})}},
      {"stack", OF_XY(stack({x, y}, 1)), {reals, others}},
      {"roll", OF_X(roll(x, 5, 1)), {matrix}},
      {"pad", OF_X(pad(x, {{2, 2}})), {matrix}},
      {"tile", OF_X(tile(x, {2, 2})), {draw.normal({rows / 2, columns / 2})}},
      {"repeat", OF_X(weft::repeat(x, 4)), {draw.normal({n / 4})}},
      {"flip", OF_X(flip(x, 1)), {matrix}},
      {"tril", OF_X(tril(x)), {matrix}},

      // These take only the shape of `x`.
      {"random_uniform", OF_X(random_uniform(x.shape(), 1, f32, x.device())), {reals}},
      {"random_normal", OF_X(random_normal(x.shape(), 1, f32, x.device())), {reals}},
      {"random_integers", OF_X(random_integers(0, 1000, x.shape(), 1, i64, x.device())), {reals}},

      {"take", OF_XY(take(x, y)), {reals, draw.integers(0, n, flat)}},
      {"take_rows", OF_XY(take(x, y, 0)), {matrix, draw.integers(0, rows, {rows})}},
      {"take_along_axis", OF_XY(take_along_axis(x, y, 1)), {matrix, draw.integers(0, columns, table)}},
      // No index repeats, since the peers do not say which write would win.
      {"scatter", OF_XYZ(scatter(x, y, z)), {reals, argsort(draw.normal(flat)), others}},
      {"scatter_add", OF_XYZ(scatter_add(x, y, z)), {draw.normal({n / 16}), draw.integers(0, n / 16, flat), others}},
      // Whole numbers, on which a peer's plain running sum stays exact.
      {"cumulative_sum.flat", OF_X(cumulative_sum(x)), {round(reals)}},
      {"cumulative_sum.rows", OF_X(cumulative_sum(x, 1)), {matrix}},
      {"cumulative_sum.columns", OF_X(cumulative_sum(x, 0)), {matrix}},
      {"sort.flat", OF_X(sort(x)), {reals}},
      {"sort.rows", OF_X(sort(x, 1)), {matrix}},
      {"argsort.flat", OF_X(argsort(x)), {reals}},
      {"argsort.rows", OF_X(argsort(x, 1)), {matrix}},
      {"top_10", OF_X(std::tuple(top_k(x, 10))), {matrix}},
      // An odd count, since PyTorch does not average the middle two.
      {"median.rows", OF_X(weft::median(x, 1)), {draw.normal({rows, columns + 1})}},
      {"nonzero", OF_X(nonzero(x).front()), {reals > 0}},
      {"masked_select", masked_select, {reals, others > 0}},
      {"unique_values", unique_values, {draw.integers(0, n / 16, flat, i32)}},
      {"searchsorted", OF_XY(searchsorted(x, y)), {sort(row), reals}},
  };
}

}  // namespace bench
