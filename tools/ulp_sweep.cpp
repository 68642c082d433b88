// weft_ulp_sweep: the worst error of exp, log, tanh and erf, over every f32 and a large sample of f64.
// WEFT_ISA=sse2 measures them without FMA, and `--device cuda` measures NVIDIA's.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>
#include <string_view>
#include <vector>

#include <weft/weft.hpp>

#include "ulp.hpp"

namespace {

constexpr double promised_ulp = 4;
constexpr std::uint64_t chunk = 1 << 16;

struct Function {
  std::string_view name;
  weft::Expr (*formula)(const weft::Expr&);
  double (*exact_f32)(double);
  long double (*exact_f64)(long double);
  /// Where its f64 results are most varied.
  double low, high;
  bool bounded_by_one;
};

constexpr std::array<Function, 4> functions{{
    {"exp", weft::exp, std::exp, std::exp, -746, 710, false},
    {"log", weft::log, std::log, std::log, 0, 4, false},
    {"tanh", weft::tanh, std::tanh, std::tanh, -20, 20, true},
    {"erf", weft::erf, std::erf, std::erf, -6.5, 6.5, true},
}};

/// Prints the worst error among `count` arguments `argument(i)`, and says whether the function keeps its promises.
template <class Real>
bool sweep(const Function& function, const weft::Device& device, std::uint64_t count, auto exact, auto argument) {
  double worst = 0;
  Real worst_at = 0;
  Real largest = 0;
  std::vector<Real> x(chunk);
  for (std::uint64_t first = 0; first < count; first += chunk) {
    for (std::uint64_t i = 0; i < chunk; ++i) x[i] = argument(first + i);
    const std::vector<Real> y = function.formula(weft::asarray(x, device)).template to_vector<Real>();
    for (std::uint64_t i = 0; i < chunk; ++i) {
      largest = std::max(largest, std::abs(y[i]));
      if (const double error = ulp_error(y[i], exact(x[i])); error > worst) {
        worst = error;
        worst_at = x[i];
      }
    }
  }
  const bool in_range = !function.bounded_by_one || largest <= 1;
  fmt::print("{:4} {}: {:.2f} ULP at {}, the worst of {} arguments{}\n", function.name, to_string(weft::dtype_of<Real>),
             worst, worst_at, count, in_range ? "" : "; some results exceed 1");
  std::fflush(stdout);
  return worst <= promised_ulp && in_range;
}

bool sweep_f32(const Function& function, const weft::Device& device) {
  return sweep<float>(function, device, std::uint64_t{1} << 32, function.exact_f32,
                      [](std::uint64_t i) { return std::bit_cast<float>(static_cast<std::uint32_t>(i)); });
}

/// One argument in eight is any bit pattern. The rest fill the varied range, and that range shrunk by up to 2^12.
bool sweep_f64(const Function& function, const weft::Device& device) {
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> varied(function.low, function.high);
  return sweep<double>(function, device, 1 << 26, function.exact_f64, [&](std::uint64_t i) {
    const int shrink = 2 * static_cast<int>(i % 8);
    return shrink > 12 ? std::bit_cast<double>(engine()) : std::ldexp(varied(engine), -shrink);
  });
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string_view> names(argv + 1, argv + argc);
  weft::Device device;
  if (names.size() >= 2 && names[0] == "--device") {
    device = weft::parse_device(names[1]);
    names.erase(names.begin(), names.begin() + 2);
  }
  if (!std::ranges::all_of(names, [](auto name) { return std::ranges::count(functions, name, &Function::name); })) {
    fmt::print(stderr, "usage: weft_ulp_sweep [--device cpu|cuda] [exp] [log] [tanh] [erf]\n");
    return 2;
  }
  bool kept = true;
  for (const Function& function : functions) {
    if (!names.empty() && std::ranges::count(names, function.name) == 0) continue;
    kept &= sweep_f32(function, device);
    kept &= sweep_f64(function, device);
  }
  return kept ? 0 : 1;
} catch (const weft::Error& error) {
  fmt::print(stderr, "weft_ulp_sweep: {}\n", error.what());
  return 1;
}
