// One row for each function.
#include "catalogue.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <string>

namespace ulp {
namespace {

using std::numbers::ln2, std::numbers::pi;
using weft::Expr;

Function unary(std::string_view name, Expr (*formula)(const Expr&), Exact (*exact)(Exact), double low, double high,
               std::vector<double> edges = {}) {
  return {name,
          1,
          [=](const Expr& x, const Expr&) { return formula(x); },
          [=](Exact x, Exact) { return exact(x); },
          low,
          high,
          std::move(edges)};
}

Function binary(std::string_view name, Expr (*formula)(const Expr&, const Expr&), Exact (*exact)(Exact, Exact),
                double low, double high) {
  return {name, 2, formula, exact, low, high};
}

Function with_bounds(Function function, double standard, double precise, Floor floor = Floor::none) {
  function.standard = standard;
  function.precise = precise;
  function.floor = floor;
  return function;
}

Exact rsqrt(Exact x) { return 1 / std::sqrt(x); }
Exact sigmoid(Exact x) { return 1 / (1 + std::exp(-x)); }
Exact gelu(Exact x) { return std::isinf(x) && x < 0 ? -0.0L : x * std::erfc(-x / std::sqrt(2.0L)) / 2; }

Exact logaddexp(Exact a, Exact b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  return a == b ? a + std::log(2.0L) : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

Exact softplus(Exact x) { return logaddexp(x, 0); }

/// The largest arguments that are reduced inline, and those that lie closest to multiples of pi / 2.
std::vector<double> angles() {
  std::vector<double> edges{0x1p17, 0x1p18, 0x1p20, 0x1p40};
  for (const double eighths : {1, 2, 3, 4, 6, 8, 58, 322, 66'634, 409'102, 1'266'370})
    edges.push_back(eighths * pi / 4);
  return edges;
}

}  // namespace

std::string_view name_of(weft::Accuracy tier) {
  return tier == weft::Accuracy::precise ? "precise" : tier == weft::Accuracy::standard ? "standard" : "fast";
}

double Function::bound(weft::DType dtype, weft::Accuracy tier) const {
  if (standard == 0) return 0;
  if (weft::size_of(dtype) == 2) return 1;
  if (tier == weft::Accuracy::fast) return dtype == weft::f32 ? 0x1p10 : 0x1p21;
  return tier == weft::Accuracy::standard ? standard : dtype == weft::f32 ? 1 : precise;
}

const std::vector<Function>& functions() {
  static const std::vector<Function> all{
      unary("exp", weft::exp, std::exp, -746, 710, {ln2, 254 * ln2, 2046 * ln2}),
      unary("exp2", weft::exp2, std::exp2, -1076, 1025, {126, 128, 150, 254, 1022, 1024, 1075, 2046}),
      unary("expm1", weft::expm1, std::expm1, -40, 40, {ln2 / 2, 0x1p-25, 0x1p-54}),
      unary("log", weft::log, std::log, 0, 4),
      unary("log2", weft::log2, std::log2, 0, 4),
      unary("log10", weft::log10, std::log10, 0, 12),
      unary("log1p", weft::log1p, std::log1p, -1, 4, {std::sqrt(2) - 1, std::sqrt(0.5) - 1, 0x1p24, 0x1p53}),
      unary("sin", weft::sin, std::sin, -1e4, 1e4, angles()),
      unary("cos", weft::cos, std::cos, -1e4, 1e4, angles()),
      unary("tan", weft::tan, std::tan, -1e4, 1e4, angles()),
      unary("asin", weft::asin, std::asin, -1, 1),
      unary("acos", weft::acos, std::acos, -1, 1),
      unary("atan", weft::atan, std::atan, -4, 4),
      unary("sinh", weft::sinh, std::sinh, -40, 40, {ln2 / 2, 129 * ln2, 1025 * ln2}),
      unary("cosh", weft::cosh, std::cosh, -40, 40, {ln2 / 2, 129 * ln2, 1025 * ln2}),
      unary("tanh", weft::tanh, std::tanh, -20, 20, {ln2 / 4, 10, 20}),
      unary("asinh", weft::asinh, std::asinh, -4, 4, {0x1p25, 0x1p54, 0x1p64, 0x1p512}),
      unary("acosh", weft::acosh, std::acosh, 1, 4, {0x1p25, 0x1p54, 0x1p64, 0x1p512}),
      unary("atanh", weft::atanh, std::atanh, -1, 1),
      unary("cbrt", weft::cbrt, std::cbrt, -8, 8),
      unary("erf", weft::erf, std::erf, -6.5, 6.5, {4, 6}),
      unary("erfc", weft::erfc, std::erfc, -6, 28, {10.05, 11, 27.22, 28}),
      unary("lgamma", weft::lgamma, std::lgamma, -12, 24,
            {0.72601515, 3, 8, 2.4570247382208006, 2.7476826467274127, 4.085e36, 2.56e305}),
      binary("atan2", weft::atan2, std::atan2, -4, 4),
      binary("hypot", weft::hypot, std::hypot, -4, 4),
      binary("pow", weft::pow, std::pow, 0, 30),
      with_bounds(binary("fmod", weft::fmod, std::fmod, -1e6, 1e6), 0, 0),
      with_bounds(unary("rsqrt", weft::rsqrt, rsqrt, 0, 4), 2, 2),
      with_bounds(unary("sigmoid", weft::sigmoid, sigmoid, -40, 40), 5, 3),
      with_bounds(unary("softplus", weft::softplus, softplus, -40, 40), 5, 3),
      with_bounds(unary("gelu", weft::gelu, gelu, -10, 10, {64}), 4, 2, Floor::operand),
      with_bounds(binary("logaddexp", weft::logaddexp, logaddexp, -20, 20), 4, 2, Floor::one),
  };
  return all;
}

const Function& function_named(std::string_view name) {
  const auto found = std::ranges::find(functions(), name, &Function::name);
  if (found == functions().end()) throw std::invalid_argument("there is no function named " + std::string(name));
  return *found;
}

}  // namespace ulp
