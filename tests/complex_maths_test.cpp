// The complex functions against std::complex<long double>, within the bounds that docs/complex.md states.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>

#include "measure.hpp"
#include "support.hpp"

namespace test {
namespace {

using weft::Accuracy, weft::Expr, weft::Tensor;
using Exact = std::complex<long double>;
constexpr long double ln2 = std::numbers::ln2_v<long double>;

enum class Measure : bool {
  whole,     ///< the error is in ULP of the modulus
  each_part  ///< each part is also held to its own ULP
};

struct Function {
  const char* name;
  Expr (*formula)(const Expr& z, const Expr& w);
  Exact (*exact)(Exact z, Exact w);
  Measure measure;
  /// What the bound is multiplied by, where an exponent is rounded on the way.
  long double (*condition)(Exact z, Exact w) = [](Exact, Exact) { return 1.0L; };
};

Exact exact_exp2(Exact z) { return std::polar(std::exp2(std::min(z.real(), 16000.0L)), z.imag() * ln2); }
Exact exact_expm1(Exact z) { return std::abs(z.real()) < 1 ? 2.0L * exp(z / 2.0L) * sinh(z / 2.0L) : exp(z) - 1.0L; }
Exact exact_log1p(Exact z) { return abs(z) < 0.5 ? 2.0L * atanh(z / (2.0L + z)) : log(1.0L + z); }
Exact exact_pow(Exact z, Exact w) { return w == 0.0L ? 1 : exp(w * log(z)); }
long double pow_condition(Exact z, Exact w) { return z == 0.0L ? 1 : 1 + abs(w * log(z)); }

// Each side is written in `z` and `w`.
#define FUNCTION(name, formula, exact, ...)                                              \
  Function {                                                                             \
    name, [](const Expr& z, [[maybe_unused]] const Expr& w) -> Expr { return formula; }, \
        [](Exact z, [[maybe_unused]] Exact w) -> Exact { return exact; }, __VA_ARGS__    \
  }
#define STANDARD(name) FUNCTION(#name, name(z), name(z), Measure::each_part)

const std::vector<Function> unary{
    STANDARD(abs),
    FUNCTION("sign", sign(z), z == 0.0L ? 0 : z / abs(z), Measure::each_part),
    STANDARD(sqrt),
    STANDARD(exp),
    FUNCTION("exp2", exp2(z), exact_exp2(z), Measure::whole, [](Exact z, Exact) { return 1 + std::abs(z.imag()); }),
    FUNCTION("expm1", expm1(z), exact_expm1(z), Measure::whole),
    STANDARD(log),
    FUNCTION("log2", log2(z), log(z) / ln2, Measure::each_part),
    STANDARD(log10),
    FUNCTION("log1p", log1p(z), exact_log1p(z), Measure::whole),
    STANDARD(sin),
    STANDARD(cos),
    STANDARD(tan),
    STANDARD(asin),
    STANDARD(acos),
    STANDARD(atan),
    STANDARD(sinh),
    STANDARD(cosh),
    STANDARD(tanh),
    STANDARD(asinh),
    STANDARD(acosh),
    STANDARD(atanh)};

const std::vector<Function> quotients{FUNCTION("z / w", z / w, z / w, Measure::whole),
                                      FUNCTION("x / w", real(z) / w, z.real() / w, Measure::whole)};

const std::vector<Function> powers{FUNCTION("pow(z, w)", pow(z, w), exact_pow(z, w), Measure::whole, pow_condition),
                                   FUNCTION("pow(x, w)", pow(real(z), w), exact_pow(z.real(), w), Measure::whole,
                                            [](Exact z, Exact w) { return pow_condition(z.real(), w); }),
                                   FUNCTION("pow(z, x)", pow(z, real(w)), exact_pow(z, w.real()), Measure::whole,
                                            [](Exact z, Exact w) { return pow_condition(z, w.real()); })};

/// Finite numbers of every magnitude, crowded around the places where a formula might overflow or cancel.
template <class Real>
class Sampler {
 public:
  std::complex<Real> any() {
    const Exact on_circle = std::polar(1.0L, 3.2L * small());
    switch (engine_() % 10) {
      case 0: return std::complex<Real>(on_circle);
      case 1: return std::complex<Real>(on_circle - 1.0L);
      case 2: return std::ldexp(Real{1}, exponent()) * std::complex<Real>(uniform(), uniform());
      case 3: return ordinary();
      default: return {part(), part()};
    }
  }
  std::complex<Real> ordinary() { return {4 * uniform(), 4 * uniform()}; }
  std::complex<Real> not_zero() {
    const std::complex<Real> z = any();
    return z.real() == 0 ? not_zero() : z;
  }

 private:
  using Limits = std::numeric_limits<Real>;

  Real uniform() { return static_cast<Real>(static_cast<std::int64_t>(engine_()) * 0x1p-63L); }
  Real small() { return std::ldexp(uniform(), -static_cast<int>(engine_() % 2 * (engine_() % Limits::digits))); }
  int exponent() {
    return std::uniform_int_distribution(Limits::min_exponent - Limits::digits, Limits::max_exponent - 1)(engine_);
  }
  Real part() {
    const Real sign = std::copysign(Real{1}, uniform());
    switch (engine_() % 12) {
      case 0: return sign * 0;
      case 1: return sign;
      case 2: return sign + small();
      case 3: return small() * Limits::min();
      case 4: return uniform() * Limits::max();
      case 5: return sign * std::log(Limits::max()) + 20 * small();
      case 6: return sign * Limits::max_exponent + 20 * small();
      case 7: return std::round(8 * uniform()) * std::numbers::pi_v<Real> / 2;
      case 8: return 30 * small();
      default: return std::ldexp(uniform(), exponent());
    }
  }

  std::mt19937_64 engine_{11};
};

/// The distance between the two, in steps between the values of `Real` near the exact modulus.
template <class Real>
double whole_error(std::complex<Real> result, Exact exact) {
  using Limits = std::numeric_limits<Real>;
  const auto gap = [](long double a, long double b) {
    const long double overflow = std::ldexp(1.0L, Limits::max_exponent);
    return std::clamp(a, -overflow, overflow) - std::clamp(b, -overflow, overflow);
  };
  const long double distance = std::hypot(gap(result.real(), exact.real()), gap(result.imag(), exact.imag()));
  const int exponent = std::max(std::ilogb(abs(exact)), Limits::min_exponent - 1);
  return std::isnan(distance) ? inf : static_cast<double>(std::ldexp(distance, Limits::digits - 1 - exponent));
}

/// The larger error of a part. One that is lost beside the other, by the whole normal range, need only have its sign.
template <class Real>
double part_error(std::complex<Real> result, Exact exact) {
  const auto error = [&](Real part, long double expected) {
    if (std::signbit(part) != std::signbit(expected)) return inf;
    return std::abs(expected) < abs(exact) * std::numeric_limits<Real>::min()
               ? 0
               : ulp::error(weft::dtype_of<Real>, part, expected);
  };
  return std::max(error(result.real(), exact.real()), error(result.imag(), exact.imag()));
}

template <class Real>
double bound(Accuracy tier) {
  if (tier == Accuracy::fast) return sizeof(Real) == 4 ? 0x1p10 : 0x1p21;
  return tier == Accuracy::precise ? 8 : 10;
}

/// `WEFT_TEST_CASES` asks for more samples, and `--success` prints the worst of each function.
template <class Real>
void check_errors(const std::vector<Function>& functions, std::complex<Real> (Sampler<Real>::*draw_z)(),
                  std::complex<Real> (Sampler<Real>::*draw_w)()) {
  const char* asked = std::getenv("WEFT_TEST_CASES");
  const int count = asked != nullptr ? std::atoi(asked) : emulated() ? 1000 : 10'000;
  Sampler<Real> sampler;
  std::vector<std::complex<Real>> z(count);
  std::vector<std::complex<Real>> w(count);
  std::ranges::generate(z, [&] { return (sampler.*draw_z)(); });
  std::ranges::generate(w, [&] { return (sampler.*draw_w)(); });
  const Tensor z_tensor = weft::asarray(z, device());
  const Tensor w_tensor = weft::asarray(w, device());

  std::vector<Expr> formulas;
  std::vector<std::vector<Exact>> exact;
  for (const Function& function : functions) {
    formulas.push_back(astype(function.formula(z_tensor, w_tensor), z_tensor.dtype()));
    std::ranges::transform(z, w, std::back_inserter(exact.emplace_back()), function.exact);
  }
  for (const Accuracy tier : {Accuracy::standard, Accuracy::precise, Accuracy::fast}) {
    if (emulated() && tier != Accuracy::standard) break;
    const weft::AccuracyScope scope(tier);
    const std::vector<Tensor> results = weft::eval(formulas);
    for (std::size_t f = 0; f < functions.size(); ++f) {
      const std::vector<std::complex<Real>> result = results[f].to_vector<std::complex<Real>>();
      const auto check = [&](const std::string& measure, auto error_of) {
        std::vector<double> errors(count);
        for (int i = 0; i < count; ++i)
          errors[i] = error_of(result[i], exact[f][i]) / functions[f].condition(z[i], w[i]);
        const auto worst = std::ranges::max_element(errors) - errors.begin();
        INFO(std::string(functions[f].name), ", tier ", tier, ", ", measure, ", at z = ", z[worst],
             " and w = ", w[worst], ": ", result[worst], " for ", exact[f][worst]);
        CHECK(errors[worst] <= bound<Real>(tier));
      };
      check("whole", whole_error<Real>);
      if (functions[f].measure == Measure::each_part) check("each part", part_error<Real>);
    }
  }
}

TEST_CASE("the error of a complex number is measured against its modulus, or part by part") {
  const std::complex<float> z(1, 0x1p-22F);
  CHECK(whole_error(z, {1, 0}) == 2);
  CHECK(whole_error(z, {1, 0x1p-23}) == 1);
  CHECK(part_error(z, {1, 0x1p-23}) == 0x1p23);
  CHECK(part_error(z, {1, -0.0}) == inf);
  CHECK(whole_error(std::complex<float>(1, nan), {1, 0}) == inf);
}

TEST_CASE_TEMPLATE("complex functions are within their bounds over the whole range", Real, float, double) {
  using Draw = Sampler<Real>;
  check_errors<Real>(unary, &Draw::any, &Draw::any);
  check_errors<Real>(quotients, &Draw::any, &Draw::not_zero);
  check_errors<Real>(powers, &Draw::not_zero, &Draw::ordinary);
}

}  // namespace
}  // namespace test
