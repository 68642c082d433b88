// Names and finds SLEEF's vector functions, and covers their gaps with the C library's long double ones.
#include "backends/cpu/maths_library.hpp"

#include <dlfcn.h>
#include <sleef.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "ir/fail.hpp"
#include "ir/float_mode.hpp"

namespace weft::backends::cpu {
namespace {

using ir::Op;
using Wide = long double;

template <auto is_trusted, auto exact>
void repair(double* results, const double* a, const double* b, std::int64_t lanes) {
  std::optional<DefaultFloatEnvironment> environment;  // a launch sets only the mode of float and double
  for (std::int64_t i = 0; i < lanes; ++i) {
    if (is_trusted(a[i], b[i], results[i])) continue;
    if (!environment) environment.emplace();
    results[i] = static_cast<double>(exact(a[i], b[i]));
  }
}

constexpr auto never = [](double, double, double) { return false; };
/// SLEEF overflows on the way to some large results.
constexpr auto if_finite = [](double, double, double result) { return std::isfinite(result); };
/// Near the subnormals it may also lose a bit, or the sign.
constexpr auto if_ordinary = [](double, double, double result) {
  return std::isfinite(result) && std::abs(result) > 0x1p-960;
};
/// Its hyperbolic functions are a whole ULP off where 1 + x is about to round to 1.
constexpr auto if_not_tiny = [](double x, double, double result) {
  return std::isfinite(result) && std::abs(x) > 0x1p-48;
};
/// Its error in lgamma of a negative number is absolute, and so too large near the zeros.
constexpr auto if_clear_of_zeros = [](double x, double, double result) {
  return std::isfinite(result) && (x > -2 || std::abs(result) > 0.25);
};

template <Wide (*function)(Wide)>
constexpr auto unary = [](Wide a, Wide) { return function(a); };
template <Wide (*function)(Wide, Wide)>
constexpr auto binary = function;

/// `std::lgamma` writes the sign to a global.
Wide log_gamma(Wide x) {
  int sign = 0;
  return lgammal_r(x, &sign);
}

struct Gap {
  Op op;
  Repair* repair;
  bool is_total = false;

  std::string symbol() const { return fmt::format("weft_repair_{}", info(op).name); }
};

constexpr std::array gaps{
    Gap{Op::exp, repair<if_finite, unary<std::exp>>},
    Gap{Op::tan, repair<if_ordinary, unary<std::tan>>},
    Gap{Op::log1p, repair<if_ordinary, unary<std::log1p>>},
    Gap{Op::sinh, repair<if_not_tiny, unary<std::sinh>>},
    Gap{Op::cosh, repair<if_finite, unary<std::cosh>>},
    Gap{Op::tanh, repair<if_not_tiny, unary<std::tanh>>},
    Gap{Op::asinh, repair<if_not_tiny, unary<std::asinh>>},
    Gap{Op::acosh, repair<if_finite, unary<std::acosh>>},
    Gap{Op::atanh, repair<if_not_tiny, unary<std::atanh>>},
    Gap{Op::erf, repair<if_ordinary, unary<std::erf>>},
    Gap{Op::lgamma, repair<if_clear_of_zeros, unary<log_gamma>>},
    Gap{Op::atan2, repair<if_ordinary, binary<std::atan2>>},
    Gap{Op::hypot, repair<if_ordinary, binary<std::hypot>>},
    Gap{Op::pow, repair<if_finite, binary<std::pow>>},
    // SLEEF's erfc is only within 1.5 ULP, and its fmod fails on the large quotients that are all it would be used for.
    Gap{Op::erfc, repair<never, unary<std::erfc>>, true},
    Gap{Op::fmod, repair<never, binary<std::fmod>>, true},
};

/// The SLEEF that weft is linked to, and not another that the host may hold.
void* open_sleef() {
  Dl_info library;
  ensure(dladdr(reinterpret_cast<void*>(&Sleef_sin_u10), &library) != 0, "SLEEF is loaded");
  return dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace

LibraryFunction library_function(Op op, const Machine& machine) {
  LibraryFunction function;
  const auto* gap = std::ranges::find(gaps, op, &Gap::op);
  if (gap != gaps.end()) function.repair = gap->symbol();
  if (gap == gaps.end() || !gap->is_total) {
    function.vector = fmt::format("Sleef_{}d{}_{}{}", info(op).name, machine.vector_bytes / sizeof(double),
                                  op == Op::hypot ? "u05" : "u10", machine.sleef_name);
  }
  return function;
}

void* library_address(std::string_view symbol) {
  const auto* gap = std::ranges::find(gaps, symbol, &Gap::symbol);
  if (gap != gaps.end()) return reinterpret_cast<void*>(gap->repair);
  static void* const sleef = open_sleef();
  return symbol.starts_with("Sleef_") ? dlsym(sleef, std::string(symbol).c_str()) : nullptr;
}

std::string library_version() {
  return fmt::format("SLEEF {}.{}.{}", SLEEF_VERSION_MAJOR, SLEEF_VERSION_MINOR, SLEEF_VERSION_PATCHLEVEL);
}

}  // namespace weft::backends::cpu
