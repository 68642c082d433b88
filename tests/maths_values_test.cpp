// Results of the real maths functions that must be exact: the array API standard's special cases, and whole numbers.
#include <cmath>
#include <map>
#include <numbers>
#include <string_view>
#include <vector>

#include "measure.hpp"
#include "support.hpp"

namespace {

using std::numbers::pi;
using test::inf;
using weft::Accuracy, weft::DType, weft::Expr, weft::Tensor, weft::f32, weft::f64;

constexpr double nan = test::nan;

/// The operands, and then the result.
using Case = std::vector<double>;
using Cases = std::map<std::string_view, std::vector<Case>>;

/// The revision of 2024.12, and C for the functions that it lacks. NaN is added as an operand of each function of one.
Cases special_cases() {
  const auto odd = [](std::vector<Case> cases) {
    cases.push_back({0.0, 0.0});
    for (std::size_t i = cases.size(); i-- > 0;) cases.push_back({-cases[i][0], -cases[i][1]});
    return cases;
  };
  const std::vector<Case> exponential{{0.0, 1}, {-0.0, 1}, {inf, inf}, {-inf, 0.0}, {1e30, inf}, {-1e30, 0.0}};
  const std::vector<Case> logarithm{{-1e-40, nan}, {-1, nan}, {-inf, nan}, {0.0, -inf},
                                    {-0.0, -inf},  {1, 0.0},  {inf, inf}};
  // clang-format off
  Cases cases{
      {"exp", exponential}, {"exp2", exponential}, {"log", logarithm}, {"log2", logarithm}, {"log10", logarithm},
      {"expm1", {{0.0, 0.0}, {-0.0, -0.0}, {inf, inf}, {-inf, -1}}},
      {"log1p", {{-2, nan}, {-inf, nan}, {-1, -inf}, {-0.0, -0.0}, {0.0, 0.0}, {inf, inf}}},
      {"sin", odd({{inf, nan}})}, {"tan", odd({{inf, nan}})}, {"cos", {{0.0, 1}, {-0.0, 1}, {inf, nan}, {-inf, nan}}},
      {"asin", odd({{1, pi / 2}, {1.5, nan}, {inf, nan}})}, {"atan", odd({{1, pi / 4}, {inf, pi / 2}})},
      {"acos", {{1.5, nan}, {-1.5, nan}, {1, 0.0}, {0, pi / 2}, {-1, pi}}},
      {"sinh", odd({{inf, inf}})}, {"cosh", {{0.0, 1}, {-0.0, 1}, {inf, inf}, {-inf, inf}}},
      {"tanh", odd({{inf, 1}, {1e30, 1}})}, {"asinh", odd({{inf, inf}})},
      {"atanh", odd({{1, inf}, {1.5, nan}, {inf, nan}})},
      {"acosh", {{0.5, nan}, {-1, nan}, {-1e30, nan}, {-inf, nan}, {1, 0.0}, {inf, inf}}},
      {"cbrt", odd({{inf, inf}})}, {"erf", odd({{inf, 1}, {1e30, 1}})}, {"erfc", {{0, 1}, {inf, 0.0}, {-inf, 2}}},
      {"lgamma", {{1, 0.0}, {2, 0.0}, {0.0, inf}, {-0.0, inf}, {-3, inf}, {-1e30, inf}, {inf, inf}, {-inf, inf}}},
      {"rsqrt", {{0.0, inf}, {-0.0, -inf}, {inf, 0.0}, {-1, nan}, {4, 0.5}}},
      {"sigmoid", {{0, 0.5}, {inf, 1}, {-inf, 0.0}, {1e4, 1}, {-1e4, 0.0}}},
      {"softplus", {{inf, inf}, {-inf, 0.0}, {1e4, 1e4}, {-1e4, 0.0}}},
      {"gelu", {{0.0, 0.0}, {-0.0, -0.0}, {inf, inf}, {-inf, -0.0}, {3e38, 3e38}, {-3e38, -0.0}}},
      {"atan2", {{nan, 1, nan}, {1, nan, nan}, {2, 0.0, pi / 2}, {2, -0.0, pi / 2},
                 {-2, 0.0, -pi / 2}, {-2, -0.0, -pi / 2},
                 {0.0, 2, 0.0}, {0.0, 0.0, 0.0}, {0.0, -0.0, pi}, {0.0, -2, pi},
                 {-0.0, 2, -0.0}, {-0.0, 0.0, -0.0}, {-0.0, -0.0, -pi}, {-0.0, -2, -pi},
                 {2, inf, 0.0}, {2, -inf, pi}, {-2, inf, -0.0}, {-2, -inf, -pi}, {inf, 2, pi / 2}, {-inf, 2, -pi / 2},
                 {inf, inf, pi / 4}, {inf, -inf, 3 * pi / 4}, {-inf, inf, -pi / 4}, {-inf, -inf, -3 * pi / 4}}},
      {"hypot", {{inf, nan, inf}, {-inf, 1, inf}, {nan, inf, inf}, {1, -inf, inf}, {-0.0, -0.3, 0.3}, {-0.7, 0.0, 0.7},
                 {-0.0, -0.0, 0.0}, {1, nan, nan}, {nan, 1, nan}, {nan, nan, nan}}},
      {"logaddexp", {{nan, 1, nan}, {1, nan, nan}, {inf, nan, nan}, {inf, 1, inf}, {1, inf, inf}, {inf, inf, inf},
                     {inf, -inf, inf}, {-inf, -inf, -inf}, {-inf, 3, 3}, {3e38, -3e38, 3e38}}},
      {"pow", {{2, nan, nan}, {-1, nan, nan}, {nan, 0.0, 1}, {nan, -0.0, 1}, {inf, 0.0, 1}, {nan, 2, nan}, {1, nan, 1},
               {-2, inf, inf}, {2, -inf, 0.0}, {1, inf, 1}, {-1, inf, 1}, {-1, -inf, 1}, {1, 7.5, 1},
               {0.5, inf, 0.0}, {-0.5, -inf, inf}, {inf, 0.1, inf}, {inf, -0.1, 0.0},
               {-inf, 3, -inf}, {-inf, 2, inf}, {-inf, 0.5, inf}, {-inf, -3, -0.0}, {-inf, -2, 0.0},
               {0.0, 0.1, 0.0}, {0.0, -0.1, inf}, {-0.0, 3, -0.0}, {-0.0, 2, 0.0}, {-0.0, 0.5, 0.0},
               {-0.0, -3, -inf}, {-0.0, -2, inf}, {-2, 0.5, nan}, {-1, 0.5, nan}, {-1, 1e30, 1}}},
      {"fmod", {{nan, 1, nan}, {1, nan, nan}, {inf, 2, nan}, {2, 0.0, nan}, {0.0, 0.0, nan}, {-0.0, 2, -0.0},
                {5.5, inf, 5.5}, {-5.5, -inf, -5.5}, {-6, 3, -0.0}, {-7, 3, -1}, {7, -3, 1}, {0x1p100, 3, 1}}},
  };
  // clang-format on
  for (auto& [name, rows] : cases) {
    if (rows[0].size() == 2) rows.insert(rows.end(), {{nan, nan}, {-nan, nan}});
  }
  return cases;
}

Cases whole_cases(DType dtype) {
  const int digits = dtype == f32 ? 24 : 53;
  const int bias = dtype == f32 ? 127 : 1023;
  const double largest = std::ldexp(2 - std::ldexp(2, -digits), bias);
  Cases cases{{"pow", {{largest, 1, largest}}}};
  for (int k = 2 - bias - digits; k <= bias; ++k) {
    const double power = std::ldexp(1, k);
    cases["exp2"].push_back({double(k), power});
    cases["log2"].push_back({power, double(k)});
    cases["pow"].push_back({2, double(k), power});
  }
  for (int base = 2; base < 256; ++base) {
    const double n = base;
    double k = 0;
    for (double power = 1; power < std::ldexp(1, digits); power *= n, ++k) {
      cases["pow"].insert(cases["pow"].end(), {{n, k, power}, {-n, k, std::fmod(k, 2) == 0 ? power : -power}});
      if (base == 10) cases["log10"].push_back({power, k});
    }
    cases["pow"].push_back({n * n, 0.5, n});
    cases["cbrt"].push_back({n * n * n, n});
    cases["hypot"].push_back({n * n - 1, 2 * n, n * n + 1});
  }
  return cases;
}

/// Each function's cases are repeated up to one length, so that all can share kernels.
void check(const Cases& cases, DType dtype, Accuracy tier, std::int64_t length) {
  const weft::AccuracyScope scope(tier);
  const auto column = [&](const std::vector<Case>& rows, std::size_t which) {
    REQUIRE(std::ssize(rows) <= length);
    return test::tabulate(dtype, {length}, [&](std::int64_t i) { return rows[i % rows.size()][which]; });
  };
  std::vector<Expr> formulas;
  for (const auto& [name, rows] : cases) {
    formulas.push_back(ulp::function_named(name).formula(column(rows, 0), column(rows, rows[0].size() - 2)));
  }
  const std::vector<Tensor> results = eval(formulas);
  auto result = results.begin();
  for (const auto& [name, rows] : cases) {
    const std::vector<test::Number> actual = test::values(*result++);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double expected = dtype == f32 ? static_cast<float>(rows[i].back()) : rows[i].back();
      INFO(ulp::name_of(tier), " ", to_string(dtype), " ", name, " of ", rows[i][0], ", ", rows[i][rows[i].size() - 2],
           " with instruction set ", weft::isa());
      CHECK(test::show(dtype, actual[i]) == test::show(dtype, expected));
    }
  }
}

}  // namespace

TEST_CASE("maths functions give the standard's special values in every tier") {
  const Cases cases = special_cases();
  CHECK(cases.size() == ulp::functions().size());
  for (const DType dtype : {f32, f64}) {
    for (const Accuracy tier : ulp::tiers) ulp::for_each_isa(test::device(), [&] { check(cases, dtype, tier, 64); });
  }
}

TEST_CASE("whole powers, roots and logarithms are exact") {
  if (!test::on_cpu()) return;  // NVIDIA promises no such thing
  for (const DType dtype : {f32, f64}) {
    const Cases cases = whole_cases(dtype);
    for (const Accuracy tier : {Accuracy::precise, Accuracy::standard}) {
      ulp::for_each_isa(test::device(), [&] { check(cases, dtype, tier, 8192); });
    }
  }
}

TEST_CASE("large arguments lose nothing to their reduction") {
  const auto near = [](const Expr& formula, double expected) {
    return std::abs(formula.item<double>() / expected - 1) < 5e-7;
  };
  CHECK(near(sin(test::tensor(f32, {1e9})), 0.5458435));
  CHECK(near(exp(test::tensor(f64, {100})), 2.6881171e43));
  CHECK(test::show(fmod(test::tensor(f32, {1e20, -1e20}), 3)) == "f32 [2, -2]");
  CHECK(test::show(test::tensor(f32, {1e20, 5.5}) % test::tensor(f32, {3, inf})) == "f32 [2, 5.5]");
}
