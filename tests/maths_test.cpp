// exp, log, tanh and erf: their error against long double, and their special values.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "../tools/ulp.hpp"
#include "support.hpp"

namespace {

using test::inf;

struct Function {
  const char* name;
  weft::Expr (*formula)(const weft::Expr&);
  long double (*exact)(long double);
};

constexpr std::array<Function, 4> functions{{{"exp", weft::exp, std::exp},
                                             {"log", weft::log, std::log},
                                             {"tanh", weft::tanh, std::tanh},
                                             {"erf", weft::erf, std::erf}}};

/// Runs `check` on the device under test: on the CPU, with each instruction set it has, since only some fuse FMAs.
void on_each_target(const auto& check) {
  if (!test::on_cpu()) return check();
  struct Restore {
    weft::Isa isa = weft::isa();
    ~Restore() { weft::set_isa(isa); }
  } const restore;
  using enum weft::Isa;
  for (const weft::Isa isa : {native, sse2, sse4, avx, avx2, avx512}) {
    if (ERROR_OF(weft::set_isa(isa)) != "no error") continue;
    CAPTURE(isa);
    check();
  }
}

template <class Real>
std::vector<Real> evaluate(weft::Expr (*formula)(const weft::Expr&), const std::vector<Real>& x) {
  return formula(weft::asarray(x, test::device())).template to_vector<Real>();
}

/// Both signs of each of `centres`, and the values next to them.
template <class Real>
void add_neighbourhoods(std::vector<Real>& x, const std::vector<double>& centres) {
  for (const double centre : centres) {
    for (const Real direction : {Real(0), Real(inf)}) {
      auto value = static_cast<Real>(centre);
      for (int step = 0; step < 8; ++step, value = std::nextafter(value, direction)) x.insert(x.end(), {value, -value});
    }
  }
}

/// Any bit patterns, values of each ordinary magnitude, subnormals, and the places where an algorithm changes course.
template <class Real>
std::vector<Real> arguments() {
  using Limits = std::numeric_limits<Real>;
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  using std::numbers::ln2, std::numbers::sqrt2;
  std::mt19937_64 engine(7);
  std::uniform_real_distribution<Real> uniform(-1, 1);
  std::vector<Real> x;
  for (int i = 0; i < (test::emulated() ? 100 : 2000); ++i) {
    x.push_back(std::bit_cast<Real>(static_cast<Bits>(engine())));
    x.push_back(std::ldexp(uniform(engine) * Limits::min(), -i % Limits::digits));
    x.push_back(1 + std::ldexp(uniform(engine), -i % Limits::digits));
    for (int exponent = -6; exponent <= 10; exponent += 2) x.push_back(std::ldexp(uniform(engine), exponent));
    // Where the result of exp is subnormal.
    x.push_back(std::log(Limits::min()) - std::abs(uniform(engine)) * Limits::digits * Real(ln2));
  }
  add_neighbourhoods(x, {0, Limits::min(), Limits::max(), 1, sqrt2, sqrt2 / 2, ln2, ln2 / 4, 4, 6, 10, 20});
  add_neighbourhoods(x, {std::log(Limits::max()), -std::log(Limits::min()), -std::log(Limits::denorm_min()) + ln2,
                         2 * ln2 * (Limits::max_exponent - 1)});
  return x;
}

}  // namespace

TEST_CASE("the error in ULP is measured at the exact value") {
  CHECK(ulp_error(1.0F, 1 + 0x1p-22) == 2);
  CHECK(ulp_error(1.0F, 1 - 0x1p-22) == 4);
  CHECK(ulp_error(0.0F, 0x1p-148) == 2);
  CHECK(ulp_error(std::numeric_limits<float>::max(), 1e300) == 1);
  CHECK(ulp_error(0.0F, -0.0) == inf);
  CHECK(ulp_error(0.0F, test::nan) == inf);
}

TEST_CASE_TEMPLATE("elementary functions are within 4 ULP over the whole range", Real, float, double) {
  const std::vector<Real> x = arguments<Real>();
  for (const Function& function : functions) {
    std::vector<long double> exact(x.size());
    std::ranges::transform(x, exact.begin(), function.exact);
    on_each_target([&] {
      std::vector<double> errors(x.size());
      std::ranges::transform(evaluate(function.formula, x), exact, errors.begin(), ulp_error<Real, long double>);
      const auto worst = std::ranges::max_element(errors);
      INFO(std::string(function.name), "(", test::show(weft::dtype_of<Real>, x[worst - errors.begin()]), ")");
      CHECK(*worst <= 4);
    });
  }
}

TEST_CASE_TEMPLATE("tanh and erf are odd, and never exceed 1", Real, float, double) {
  const std::vector<Real> x = weft::arange(0, 24, test::emulated() ? 1e-2 : 1e-3).to_vector<Real>();
  const std::vector<Real> minus_x = (-weft::asarray(x)).template to_vector<Real>();
  on_each_target([&] {
    for (const auto formula : {weft::tanh, weft::erf}) {
      const std::vector<Real> y = evaluate(formula, x);
      CHECK(std::ranges::max(y) == 1);
      CHECK(std::ranges::equal(evaluate(formula, minus_x), y, [](Real a, Real b) { return a == -b; }));
    }
  });
}

TEST_CASE("elementary functions give C's special values") {
  on_each_target([] {
    for (const weft::DType dtype : {weft::f32, weft::f64}) {
      const auto of = [&](auto formula, const std::vector<test::Number>& x) {
        return test::show(formula(test::tensor(dtype, x)));
      };
      const std::string name(to_string(dtype));
      const std::vector<test::Number> special{0.0, -0.0, inf, -inf, test::nan, -test::nan, 1e30, -1e30};
      CHECK(of(weft::exp, special) == name + " [1, 1, inf, 0, nan, nan, inf, 0]");
      CHECK(of(weft::tanh, special) == name + " [0, -0, 1, -1, nan, nan, 1, -1]");
      CHECK(of(weft::erf, special) == name + " [0, -0, 1, -1, nan, nan, 1, -1]");
      CHECK(of(weft::log, {0.0, -0.0, inf, -inf, test::nan, 1, -1, -1e-40}) ==
            name + " [-inf, -inf, inf, nan, nan, 0, nan, nan]");
    }
  });
}
