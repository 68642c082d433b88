// The complex functions at zeros, infinities and NaN: the cases of the array API standard (2024.12) and C99's Annex G.
#include <cmath>
#include <complex>
#include <numbers>
#include <sstream>

#include "support.hpp"

namespace test {
namespace {

using namespace weft;

/// Every function here commutes with conjugation. Some are odd or even as well.
enum class Parity : std::uint8_t { neither, odd, even };

struct Table {
  const char* name;
  Expr (*formula)(const Expr&);
  Parity parity;
  /// Each case is `x y -> real imag;`. `0.25pi` is a multiple of pi, and `~` leaves a sign open.
  const char* cases;
};

/// The standard defines a circular function by its hyperbolic one, as -i f(i z).
template <Expr (*circular)(const Expr&)>
Expr as_hyperbolic(const Expr& z) {
  const Expr w = circular(make_complex(-imag(z), real(z)));
  return make_complex(imag(w), -real(w));
}
Expr cos_as_cosh(const Expr& z) { return cos(make_complex(-imag(z), real(z))); }

constexpr const char* exp_cases = R"(
    0 0 -> 1 0;          -0 0 -> 1 0;         2 inf -> nan nan;     0 inf -> nan nan;     2 nan -> nan nan;
    inf 0 -> inf 0;      -inf 0 -> 0 0;       -inf 3 -> -0 0;       -inf 5.5 -> ~0 -0;    inf 3 -> -inf inf;
    -inf inf -> ~0 ~0;   inf inf -> ~inf nan; -inf nan -> ~0 ~0;    inf nan -> ~inf nan;  nan 0 -> nan 0;
    nan 2 -> nan nan;    nan inf -> nan nan;  nan nan -> nan nan;   1e30 0 -> inf 0;)";
constexpr const char* sinh_cases = R"(
    0 0 -> 0 0;          0 inf -> ~0 nan;     0 nan -> ~0 nan;      2 inf -> nan nan;     2 nan -> nan nan;
    inf 0 -> inf 0;      inf 2 -> -inf inf;   inf 5 -> inf -inf;    inf inf -> ~inf nan;  inf nan -> ~inf nan;
    nan 0 -> nan 0;      nan 2 -> nan nan;    nan nan -> nan nan;   1e30 0 -> inf 0;)";
constexpr const char* cosh_cases = R"(
    0 0 -> 1 0;          0 inf -> nan ~0;     0 nan -> nan ~0;      2 inf -> nan nan;     2 nan -> nan nan;
    inf 0 -> inf 0;      inf 2 -> -inf inf;   inf 5 -> inf -inf;    inf inf -> ~inf nan;  inf nan -> inf nan;
    nan 0 -> nan ~0;     nan 2 -> nan nan;    nan nan -> nan nan;   1e30 0 -> inf 0;)";
constexpr const char* tanh_cases = R"(
    0 0 -> 0 0;          2 inf -> nan nan;    0 inf -> 0 nan;       2 nan -> nan nan;     0 nan -> 0 nan;
    inf 0 -> 1 0;        inf 1 -> 1 0;        inf 2 -> 1 0;         inf inf -> 1 ~0;      inf nan -> 1 ~0;
    nan 0 -> nan 0;      nan 2 -> nan nan;    nan nan -> nan nan;   1e30 1 -> 1 0;)";
constexpr const char* asinh_cases = R"(
    0 0 -> 0 0;          0 1 -> 0 0.5pi;      2 inf -> inf 0.5pi;   0 inf -> inf 0.5pi;   2 nan -> nan nan;
    0 nan -> nan nan;    inf 2 -> inf 0;      inf inf -> inf 0.25pi; inf nan -> inf nan;  nan 0 -> nan 0;
    nan 2 -> nan nan;    nan inf -> ~inf nan; nan nan -> nan nan;)";
constexpr const char* atanh_cases = R"(
    0 0 -> 0 0;          0 nan -> 0 nan;      1 0 -> inf 0;         2 inf -> 0 0.5pi;     2 nan -> nan nan;
    1 nan -> nan nan;    inf 2 -> 0 0.5pi;    inf 0 -> 0 0.5pi;     inf inf -> 0 0.5pi;   inf nan -> 0 nan;
    nan 0 -> nan nan;    nan 2 -> nan nan;    nan inf -> ~0 0.5pi;  nan nan -> nan nan;)";

const std::vector<Table> tables{
    {"abs", [](const Expr& z) { return make_complex(abs(z), copysign(0, imag(z))); }, Parity::neither, R"(
    -0 0 -> 0 0;         -3 4 -> 5 0;         -2 0 -> 2 0;          -inf nan -> inf ~0;   nan inf -> inf 0;
    nan 2 -> nan 0;      0 nan -> nan ~0;     nan nan -> nan ~0;)"},
    {"sign", sign, Parity::neither, R"(
    0 0 -> 0 ~0;         -0 0 -> 0 ~0;        -3 0 -> -1 0;         0 1e30 -> 0 1;        nan 0 -> nan nan;
    2 nan -> nan nan;    inf nan -> nan nan;)"},
    {"sqrt", sqrt, Parity::neither, R"(
    0 0 -> 0 0;          -0 0 -> 0 0;         -4 0 -> 0 2;          -3 4 -> 1 2;          2 inf -> inf inf;
    -inf inf -> inf inf; nan inf -> inf inf;  2 nan -> nan nan;     0 nan -> nan nan;     -inf 2 -> 0 inf;
    inf 2 -> inf 0;      -inf nan -> nan ~inf; inf nan -> inf nan;  nan 0 -> nan nan;     nan nan -> nan nan;)"},
    {"exp", exp, Parity::neither, exp_cases},
    {"exp2", exp2, Parity::neither, exp_cases},
    {"expm1", expm1, Parity::neither, R"(
    0 0 -> 0 0;          -0 0 -> ~0 0;        2 inf -> nan nan;     0 nan -> nan nan;     inf 0 -> inf 0;
    -inf 2 -> -1 0;      inf 2 -> -inf inf;   -inf inf -> -1 ~0;    inf inf -> ~inf nan;  -inf nan -> -1 ~0;
    inf nan -> ~inf nan; nan 0 -> nan 0;      nan 2 -> nan nan;     nan nan -> nan nan;)"},
    {"log", log, Parity::neither, R"(
    -0 0 -> -inf 1pi;    0 0 -> -inf 0;       1 0 -> 0 0;           -1 0 -> 0 1pi;        2 inf -> inf 0.5pi;
    1 nan -> nan nan;    0 nan -> nan nan;    -inf 2 -> inf 1pi;    inf 2 -> inf 0;       -inf inf -> inf 0.75pi;
    inf inf -> inf 0.25pi; -inf nan -> inf nan; nan 0 -> nan nan;   nan inf -> inf nan;   nan nan -> nan nan;)"},
    {"log2", log2, Parity::neither, "0 0 -> -inf 0;  1024 0 -> 10 0;  inf 2 -> inf 0;  nan inf -> inf nan;"},
    {"log10", log10, Parity::neither, "0 0 -> -inf 0;  1 0 -> 0 0;  inf 2 -> inf 0;  nan inf -> inf nan;"},
    {"log1p", log1p, Parity::neither, R"(
    -1 0 -> -inf 0;      0 0 -> 0 0;          -2 0 -> 0 1pi;        2 inf -> inf 0.5pi;   0 nan -> nan nan;
    -inf 2 -> inf 1pi;   inf 2 -> inf 0;      -inf inf -> inf 0.75pi; inf inf -> inf 0.25pi; -inf nan -> inf nan;
    nan 2 -> nan nan;    nan inf -> inf nan;  nan nan -> nan nan;)"},
    {"acos", acos, Parity::neither, R"(
    0 0 -> 0.5pi -0;     -0 0 -> 0.5pi -0;    1 0 -> 0 -0;          -1 0 -> 1pi -0;       0 nan -> 0.5pi nan;
    2 inf -> 0.5pi -inf; 2 nan -> nan nan;    -inf 2 -> 1pi -inf;   inf 2 -> 0 -inf;      -inf inf -> 0.75pi -inf;
    inf inf -> 0.25pi -inf; inf nan -> nan ~inf; nan 0 -> nan nan;  nan inf -> nan -inf;  nan nan -> nan nan;)"},
    {"acosh", acosh, Parity::neither, R"(
    0 0 -> 0 0.5pi;      -0 0 -> 0 0.5pi;     1 0 -> 0 0;           2 inf -> inf 0.5pi;   2 nan -> nan nan;
    0 nan -> nan ~0.5pi; -inf 2 -> inf 1pi;   inf 2 -> inf 0;       -inf inf -> inf 0.75pi; inf inf -> inf 0.25pi;
    -inf nan -> inf nan; nan 2 -> nan nan;    nan inf -> inf nan;   nan nan -> nan nan;)"},
    {"sinh", sinh, Parity::odd, sinh_cases},
    {"sin", as_hyperbolic<sin>, Parity::odd, sinh_cases},
    {"cosh", cosh, Parity::even, cosh_cases},
    {"cos", cos_as_cosh, Parity::even, cosh_cases},
    {"tanh", tanh, Parity::odd, tanh_cases},
    {"tan", as_hyperbolic<tan>, Parity::odd, tanh_cases},
    {"asinh", asinh, Parity::odd, asinh_cases},
    {"asin", as_hyperbolic<asin>, Parity::odd, asinh_cases},
    {"atanh", atanh, Parity::odd, atanh_cases},
    {"atan", as_hyperbolic<atan>, Parity::odd, atanh_cases},
    {"reciprocal", reciprocal, Parity::odd, R"(
    0 0 -> inf nan;      2 0 -> 0.5 -0;       inf 2 -> 0 -0;        2 inf -> 0 -0;        inf inf -> 0 -0;
    nan 2 -> nan nan;    nan nan -> nan nan;)"}};

struct Part {
  explicit Part(const std::string& text)
      : has_sign(!text.starts_with('~')),
        is_rounded(text.ends_with("pi")),
        value(std::stod(text.substr(has_sign ? 0 : 1)) * (is_rounded ? std::numbers::pi : 1)) {}

  bool matches(double result, double epsilon) const {
    if (std::isnan(value)) return std::isnan(result);
    if (has_sign && std::signbit(result) != std::signbit(value)) return false;
    return is_rounded ? std::abs(std::abs(result / value) - 1) <= epsilon : std::abs(result) == std::abs(value);
  }

  bool has_sign;
  bool is_rounded;
  double value;
};

struct Case {
  std::size_t table;
  std::complex<double> z;
  Part real, imag;
};

/// The cases of all the tables, with those that follow by symmetry.
std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (std::size_t t = 0; t < tables.size(); ++t) {
    std::istringstream text(tables[t].cases);
    for (std::string x, y, arrow, real, imag; text >> x >> y >> arrow >> real >> imag;) {
      imag.pop_back();
      for (const double half : {1, -1}) {
        if (half < 0 && tables[t].parity == Parity::neither) break;
        for (const double side : {1, -1}) {
          Case each{t, {half * std::stod(x), half * side * std::stod(y)}, Part(real), Part(imag)};
          const double sign = tables[t].parity == Parity::odd ? half : 1;
          each.real.value *= sign;
          each.imag.value *= sign * side;
          cases.push_back(each);
        }
      }
    }
  }
  return cases;
}

TEST_CASE_TEMPLATE("complex functions give the standard's special values", Real, float, double) {
  const std::vector<Case> cases = all_cases();
  std::vector<std::complex<Real>> arguments;
  for (const Case& each : cases) arguments.emplace_back(each.z);
  const Tensor z = asarray(arguments, device());
  std::vector<Expr> formulas;
  for (const Table& table : tables) formulas.push_back(table.formula(z));

  for (const Accuracy tier : {Accuracy::standard, Accuracy::precise, Accuracy::fast}) {
    // The shim builds each kernel with a C++ compiler, and its maths functions are the same in every tier.
    if (emulated() && (tier != Accuracy::standard || sizeof(Real) == 8)) break;
    const AccuracyScope scope(tier);
    std::vector<std::vector<std::complex<Real>>> results;
    for (const Tensor& result : eval(formulas)) results.push_back(result.to_vector<std::complex<Real>>());
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const auto& [table, argument, real, imag] = cases[i];
      const std::complex<Real> result = results[table][i];
      constexpr double epsilon = 2 * std::numeric_limits<Real>::epsilon();
      INFO(std::string(tables[table].name), arguments[i], " is ", result, " in tier ", tier);
      CHECK((real.matches(result.real(), epsilon) && imag.matches(result.imag(), epsilon)));
    }
  }
}

}  // namespace
}  // namespace test
