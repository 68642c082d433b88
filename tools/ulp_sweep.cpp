// weft_ulp_sweep: prints the tables of docs/accuracy.md, and fails if a function breaks its bound.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <limits>
#include <string>

#include "measure.hpp"

namespace {

using weft::Accuracy, weft::Expr, weft::Tensor;

constexpr const char* usage = R"(usage: weft_ulp_sweep [--device NAME] [--samples COUNT | --exhaustive] [FUNCTION...]
  --samples     operands for each of f32 and f64 (100000); every tier and instruction set is measured
  --exhaustive  all 2^32 values of f32 for functions of one operand, under WEFT_ACCURACY and WEFT_ISA
)";

struct Options {
  weft::Device device;
  std::size_t samples = 100'000;
  bool exhaustive = false;
  std::vector<ulp::Function> functions;
};

Options parse(std::span<char*> words) {
  Options options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const bool has_value = i + 1 < words.size();
    if (word == "--exhaustive") {
      options.exhaustive = true;
    } else if (word == "--device" && has_value) {
      options.device = weft::parse_device(words[++i]);
    } else if (word == "--samples" && has_value) {
      options.samples = std::stoul(words[++i]);
    } else {
      options.functions.push_back(ulp::function_named(word));
    }
  }
  if (options.functions.empty()) options.functions = ulp::functions();
  return options;
}

/// Rounded up, so that a table never shows less than was found.
std::string cell(double error) {
  return error < 10 ? fmt::format("{:.2f}", std::ceil(100 * error) / 100) : fmt::format("{:.0f}", std::ceil(error));
}

/// Prints one row of the table, and says whether the function keeps its bounds.
bool sample(const ulp::Function& function, const Options& options) {
  bool kept = true;
  std::string row = fmt::format("| `{}` |", function.name);
  for (const weft::DType dtype : ulp::dtypes) {
    const bool is_half = size_of(dtype) == 2;
    const ulp::Sample sample = is_half ? ulp::Sample::every_half(function, dtype, options.device)
                                       : ulp::Sample::seeded(function, dtype, options.samples, options.device);
    for (const Accuracy tier : ulp::tiers) {
      const weft::AccuracyScope scope(tier);
      ulp::Worst worst;
      ulp::for_each_isa(options.device, [&] {
        worst = std::ranges::max(worst, sample.worst(sample.formula()), {}, &ulp::Worst::error);
      });
      row += fmt::format(" {} {}", cell(worst.error), tier == ulp::tiers.back() ? '|' : '/');
      if (worst.error <= function.bound(dtype, tier)) continue;
      fmt::print(stderr, "{} {}\n", ulp::name_of(tier), sample.describe(worst));
      kept = false;
    }
  }
  fmt::print("{}\n", row);
  return kept;
}

std::int64_t bits_of(double x) { return std::bit_cast<std::int64_t>(x); }

/// `ulp::error` as a formula. Its reference is weft's own standard f64, which `sample` checks against long double.
Expr error_on_device(const ulp::Function& function, const Expr& x) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto in_tier = [&](Accuracy tier, const Expr& operand) {
    const weft::AccuracyScope scope(tier);
    return function.formula(operand, operand).astype(weft::f64);
  };
  const Expr wide = x.astype(weft::f64);
  const Expr result = in_tier(weft::accuracy(), x);
  const Expr exact = in_tier(Accuracy::standard, wide);
  // Each limit wins only if a comparison holds, so NaN passes.
  const auto at_most = [](const Expr& a, double limit) { return where(a > limit, limit, a); };
  const auto at_least = [](const Expr& a, const Expr& limit) { return where(a < limit, limit, a); };
  const Expr size = function.floor == ulp::Floor::operand ? at_least(abs(exact), abs(wide)) : abs(exact);
  const Expr exponent = bitcast(at_least(at_most(size, 0x1p127), 0x1p-126), weft::i64) & bits_of(infinity);
  const Expr steps_per_unit = bitcast(bits_of(1) - exponent + bits_of(0x1p23), weft::f64);
  const Expr error = abs(at_most(abs(result), 0x1p128) - at_most(abs(exact), 0x1p128)) * steps_per_unit;
  const Expr disagree = isnan(error) | (signbit(result) != signbit(exact));
  return where(isnan(result) & isnan(exact), 0, where(disagree, infinity, error));
}

bool exhaust(const ulp::Function& function, const Options& options) {
  if (function.arity != 1) return true;
  constexpr std::int64_t chunk = 1 << 20;
  const Tensor offsets = weft::arange(chunk, weft::u32, options.device);
  ulp::Worst worst;
  for (std::int64_t first = 0; first < std::int64_t{1} << 32; first += chunk) {
    const Expr errors = error_on_device(function, bitcast(offsets + first, weft::f32));
    if (const auto error = max(errors).item<double>(); error > worst.error) {
      worst = {error, std::bit_cast<float>(static_cast<std::uint32_t>(first + argmax(errors).item<std::int64_t>()))};
    }
  }
  fmt::print("| `{}` | {} | {} |\n", function.name, cell(worst.error), static_cast<float>(worst.a));
  return worst.error <= function.bound(weft::f32, weft::accuracy());
}

}  // namespace

int main(int argc, char** argv) try {
  const Options options = parse({argv + 1, argv + argc});
  std::puts(options.exhaustive ? "| Function | Worst | At |\n|---|---|---|"
                               : "| Function | f16 | bf16 | f32 | f64 |\n|---|---|---|---|---|");
  bool kept = true;
  for (const ulp::Function& function : options.functions) {
    kept &= options.exhaustive ? exhaust(function, options) : sample(function, options);
    std::fflush(stdout);
  }
  return kept ? 0 : 1;
} catch (const weft::Error& error) {
  fmt::print(stderr, "weft_ulp_sweep: {}\n", error.what());
  return 1;
} catch (const std::logic_error& error) {
  fmt::print(stderr, "weft_ulp_sweep: {}\n{}", error.what(), usage);
  return 2;
}
