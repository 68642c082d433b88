// The real maths functions: their error against long double in each dtype, tier and instruction set.
#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "measure.hpp"
#include "support.hpp"

namespace {

using test::inf;
using weft::Accuracy, weft::DType, weft::Expr, weft::Tensor, weft::f32, weft::f64;

/// The samples are evaluated together, so that they can share kernels.
void check_bounds(const std::vector<ulp::Sample>& samples, DType dtype, Accuracy tier) {
  const weft::AccuracyScope scope(tier);
  std::vector<Expr> formulas;
  for (const ulp::Sample& sample : samples) formulas.push_back(sample.formula());
  const std::vector<Tensor> results = eval(formulas);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const ulp::Worst worst = samples[i].worst(results[i]);
    // NVIDIA's functions, and the host's that stand in for them, are looser than weft's: lgamma has 6 ULP or worse.
    const bool is_foreign = !test::on_cpu() && (dtype == f64 || (dtype == f32 && tier != Accuracy::precise));
    const double bound = samples[i].function().bound(dtype, tier);
    INFO(ulp::name_of(tier), " ", samples[i].describe(worst), " with instruction set ", weft::isa());
    CHECK(worst.error <= (is_foreign && bound > 0 ? std::max(bound, 8.0) : bound));
  }
}

void on_each_target(const std::function<void()>& check) { ulp::for_each_isa(test::device(), check); }

/// pow(x, n) for each exponent that is compiled in.
std::vector<ulp::Function> constant_powers() {
  std::vector<double> exponents{-0.5, 0.5};
  for (int n = -8; n <= 8; ++n) exponents.push_back(n);
  std::vector<ulp::Function> powers;
  for (const double n : exponents) {
    powers.push_back({"pow", 1, [n](const Expr& x, const Expr&) { return pow(x, n); },
                      [n](ulp::Exact x, ulp::Exact) { return std::pow(x, ulp::Exact{n}); }});
  }
  return powers;
}

std::vector<ulp::Sample> seeded_samples(const std::vector<ulp::Function>& functions, DType dtype) {
  std::vector<ulp::Sample> samples;
  for (const ulp::Function& function : functions) {
    samples.push_back(ulp::Sample::seeded(function, dtype, test::emulated() ? 1024 : 8192, test::device()));
  }
  return samples;
}

}  // namespace

TEST_CASE("the error in ULP is measured at the exact value") {
  CHECK(ulp::error(f32, 1, 1 + 0x1p-22) == 2);
  CHECK(ulp::error(f32, 1, 1 - 0x1p-22) == 4);
  CHECK(ulp::error(f32, 0, 0x1p-148) == 2);
  CHECK(ulp::error(f32, std::numeric_limits<float>::max(), 1e300) == 1);
  CHECK(ulp::error(f32, 0.0, -0.0) == inf);
  CHECK(ulp::error(f32, 0, test::nan) == inf);
  CHECK(ulp::error(f32, 0, -0x1p-22, 1) == 2);
  CHECK(ulp::error(f64, 1, 1 + 0x1p-53L) == 0.5);
  CHECK(ulp::error(weft::f16, inf, 65472) == 2);
  CHECK(ulp::error(weft::bf16, 256, 258) == 1);
}

TEST_CASE("f32 and f64 functions keep the bound of each tier over the whole range") {
  for (const DType dtype : {f32, f64}) {
    const std::vector<ulp::Sample> samples = seeded_samples(ulp::functions(), dtype);
    for (const Accuracy tier : ulp::tiers) on_each_target([&] { check_bounds(samples, dtype, tier); });
  }
}

// They are computed in f32, which the test above covers for each instruction set.
TEST_CASE("f16 and bf16 functions are within 1 ULP for every value") {
  for (const DType dtype : {weft::f16, weft::bf16}) {
    std::vector<ulp::Sample> samples;
    for (const ulp::Function& function : ulp::functions()) {
      samples.push_back(test::emulated() ? ulp::Sample::seeded(function, dtype, 1024, test::device())
                                         : ulp::Sample::every_half(function, dtype, test::device()));
    }
    for (const Accuracy tier : ulp::tiers) {
      if (!test::emulated() || tier == Accuracy::standard) check_bounds(samples, dtype, tier);
    }
  }
}

TEST_CASE("the f64 that lies closest to a multiple of pi / 2 is reduced accurately") {
  if (!test::on_cpu()) return;  // a GPU has its own library, and the shim's is 14 ULP off here
  std::vector<ulp::Sample> samples;
  for (const char* name : {"sin", "cos", "tan"}) {
    samples.push_back({ulp::function_named(name), f64, {0x1.6ac5b262ca1ffp+849}, {0}, test::device()});
  }
  for (const Accuracy tier : ulp::tiers) on_each_target([&] { check_bounds(samples, f64, tier); });
}

TEST_CASE("constant exponents keep the bounds and special values of pow") {
  const std::vector<ulp::Function> powers = constant_powers();
  for (const DType dtype : {f32, f64}) {
    const std::vector<ulp::Sample> samples = seeded_samples(powers, dtype);
    for (const Accuracy tier : ulp::tiers) check_bounds(samples, dtype, tier);
    const Tensor x = test::noise(dtype, {100});
    CHECK(test::identical(pow(x, 2), x * x));
    CHECK(source(pow(x, 2), weft::Language::ir).find("multiply_add") == std::string::npos);
  }
}

TEST_CASE_TEMPLATE("tanh and erf are odd, and never exceed 1", Real, float, double) {
  const Tensor x = weft::arange(0, 24, test::emulated() ? 1e-2 : 1e-3, weft::dtype_of<Real>, test::device());
  const Tensor minus_x = -x;
  for (const Accuracy tier : ulp::tiers) {
    const weft::AccuracyScope scope(tier);
    on_each_target([&] {
      for (const auto function : {weft::tanh, weft::erf}) {
        const std::vector<Real> y = function(x).template to_vector<Real>();
        CHECK(std::ranges::max(y) == 1);
        CHECK(std::ranges::equal(function(minus_x).template to_vector<Real>(), y,
                                 [](Real a, Real b) { return a == -b; }));
      }
    });
  }
}

TEST_CASE("a lane's result depends neither on its neighbours nor on the layout") {
  // Some of these take a rare branch, or need the library's result repaired.
  const Tensor x = test::tensor(f64, {0.3, 1e22, -2.5, 710.2, 0, 1.7, -1e300, 5e-324, 2.2});
  const auto formula = [](const Expr& a) { return sin(a) + 1 / sinh(a) + 1 / lgamma(a) + fmod(a, 0.7); };
  for (const Accuracy tier : {Accuracy::precise, Accuracy::standard}) {
    const weft::AccuracyScope scope(tier);
    const Tensor together = formula(x);
    for (std::int64_t i = 0; i < x.size(); ++i) CHECK(test::show(formula(x(i))) == test::show(together(i)));
  }
}

TEST_CASE("sin and cos of one argument share their reduction") {
  if (!test::on_cpu()) return;
  const Tensor x = test::noise(f32, {1});
  const Tensor y = test::noise(f32, {1}, 1);
  const auto length = [](const Expr& formula) { return std::ranges::count(source(formula, weft::Language::ir), '\n'); };
  CHECK(length(sin(x) + cos(x)) + 15 < length(sin(x) + cos(y)));
}
