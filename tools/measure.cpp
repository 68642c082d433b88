// Chooses operands, and compares results with exact values.
#include "measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

namespace ulp {
namespace {

using weft::DType;

constexpr double infinity = std::numeric_limits<double>::infinity();
static_assert(std::numeric_limits<Exact>::digits >= 64);

struct Format {
  explicit Format(DType dtype)
      : digits(dtype == weft::f16    ? 11
               : dtype == weft::bf16 ? 8
               : dtype == weft::f32  ? 24
                                     : 53),
        bias(dtype == weft::f16   ? 15
             : dtype == weft::f64 ? 1023
                                  : 127) {}

  /// The exponent of the step between values near `x`.
  int last_place(Exact x) const { return std::clamp(std::ilogb(x), 1 - bias, bias) + 1 - digits; }
  double step(double x) const { return std::ldexp(1, last_place(x)); }
  double largest() const { return std::ldexp(2 - step(1), bias); }

  int digits, bias;
};

/// Rounds `values` to `Real`, and copies them to the device without a kernel.
template <class Real>
weft::Tensor upload_as(std::vector<double>& values, const weft::Device& device) {
  std::vector<Real> rounded(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = rounded[i] = static_cast<Real>(values[i]);
  return weft::asarray(rounded, device);
}

weft::Tensor upload(DType dtype, std::vector<double>& values, const weft::Device& device) {
  if (dtype == weft::f16) return upload_as<weft::float16>(values, device);
  if (dtype == weft::bf16) return upload_as<weft::bfloat16>(values, device);
  return dtype == weft::f32 ? upload_as<float>(values, device) : upload_as<double>(values, device);
}

std::vector<double> with_both_signs(std::vector<double> values) {
  for (std::size_t i = values.size(); i-- > 0;) values.push_back(-values[i]);
  return values;
}

std::vector<double> special_values(const Format& format) {
  return with_both_signs({0, format.step(0), 0.5, 1, 2, 3, 2 / format.step(1) - 1, format.largest(), infinity,
                          std::numeric_limits<double>::quiet_NaN()});
}

std::vector<double> near_edges(const Function& function, const Format& format) {
  using std::numbers::ln2, std::numbers::sqrt2;
  std::vector<double> edges{0, std::ldexp(1, 1 - format.bias), 0.5, sqrt2 / 2, 1, sqrt2, 2, format.largest()};
  // Where an exponential overflows, turns subnormal, and vanishes.
  for (const int bits : {format.bias + 1, format.bias - 1, format.bias + format.digits - 1})
    edges.push_back(bits * ln2);
  edges.insert(edges.end(), function.edges.begin(), function.edges.end());
  std::vector<double> values;
  for (const double edge : edges) {
    for (int steps = -6; steps <= 6; ++steps) values.push_back(edge + steps * format.step(edge) / 2);
  }
  return with_both_signs(values);
}

class RandomOperands {
 public:
  RandomOperands(const Function& function, DType dtype) : function_(function), format_(dtype) {}

  double first() {
    switch (whole(0, 9)) {
      case 0: return with_exponent(-format_.bias - format_.digits, format_.bias + 1);
      case 1: return with_exponent(-format_.digits, format_.digits);
      case 2: return whole(-3, 3) + with_exponent(-format_.digits, 0);
      case 3:
      case 4: return with_exponent(-2, 3);
      case 5:
      case 6: return std::ldexp(uniform(function_.low, function_.high), -whole(1, 10));
      default: return uniform(function_.low, function_.high);
    }
  }

  /// Some are near `a` in size, some are whole, and some raise `a` to anywhere in the range.
  double second(double a) {
    switch (whole(0, 5)) {
      case 0: return a * with_exponent(-2, 2);
      case 1: return whole(-40, 40);
      case 2: return uniform(-format_.bias - format_.digits, format_.bias + 1) / std::log2(std::abs(a));
      default: return first();
    }
  }

 private:
  int whole(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }
  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }
  double with_exponent(int low, int high) {
    const double significand = uniform(0.5, 1) * (whole(0, 1) == 0 ? 1 : -1);
    return std::ldexp(significand, whole(low, high));
  }

  const Function& function_;
  Format format_;
  std::mt19937_64 engine_{7};
};

}  // namespace

double error(DType dtype, double result, Exact exact, double floor) {
  if (std::isnan(result) || std::isnan(exact)) return std::isnan(result) == std::isnan(exact) ? 0 : infinity;
  if (floor == 0 && std::signbit(result) != std::signbit(exact)) return infinity;
  const Format format(dtype);
  const Exact overflow = std::ldexp(Exact{1}, format.bias + 1);
  const Exact distance =
      std::abs(std::clamp<Exact>(result, -overflow, overflow) - std::clamp(exact, -overflow, overflow));
  return static_cast<double>(std::ldexp(distance, -format.last_place(std::max<Exact>(std::abs(exact), floor))));
}

Sample::Sample(const Function& function, DType dtype, std::vector<double> a, std::vector<double> b,
               const weft::Device& device)
    : function_(&function),
      dtype_(dtype),
      a_(std::move(a)),
      b_(std::move(b)),
      exact_(a_.size()),
      a_on_device_(upload(dtype, a_, device)),
      b_on_device_(upload(dtype, b_, device)) {
  std::ranges::transform(a_, b_, exact_.begin(), function.exact);
}

Sample Sample::seeded(const Function& function, DType dtype, std::size_t count, const weft::Device& device) {
  const Format format(dtype);
  RandomOperands random(function, dtype);
  std::vector<double> a;
  std::vector<double> b;
  const std::vector<double> specials = special_values(format);
  for (const double second : function.arity == 2 ? specials : std::vector{0.0}) {
    a.insert(a.end(), specials.begin(), specials.end());
    b.resize(a.size(), second);
  }
  for (const double x : near_edges(function, format)) a.push_back(x);
  while (a.size() < count) a.push_back(random.first());
  while (b.size() < a.size()) b.push_back(function.arity == 2 ? random.second(a[b.size()]) : 0);
  return {function, dtype, std::move(a), std::move(b), device};
}

Sample Sample::every_half(const Function& function, DType dtype, const weft::Device& device) {
  RandomOperands random(function, dtype);
  std::vector<double> a;
  std::vector<double> b;
  for (int i = 0; i < 1 << 16; ++i) {
    const auto bits = static_cast<std::uint16_t>(i);
    a.push_back(dtype == weft::f16 ? float(std::bit_cast<weft::float16>(bits)) : std::bit_cast<weft::bfloat16>(bits));
    b.push_back(function.arity == 2 ? random.second(a.back()) : 0);
  }
  return {function, dtype, std::move(a), std::move(b), device};
}

Worst Sample::worst(const weft::Tensor& results) const {
  const std::vector<double> values = weft::Expr(results.to(weft::cpu())).to_vector<double>();
  Worst worst;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double floor = function_->floor == Floor::operand ? std::abs(a_[i]) : function_->floor == Floor::one ? 1 : 0;
    const double found = error(dtype_, values[i], exact_[i], floor);
    if (found > worst.error) worst = {found, a_[i], b_[i]};
  }
  return worst;
}

std::string Sample::describe(const Worst& worst) const {
  return fmt::format("{} {}({}{}) is off by {:.3g} ULP", to_string(dtype_), function_->name, worst.a,
                     function_->arity == 2 ? fmt::format(", {}", worst.b) : "", worst.error);
}

void for_each_isa(const weft::Device& device, const std::function<void()>& body) {
  if (device != weft::cpu()) return body();
  struct Restore {
    weft::Isa isa = weft::isa();
    ~Restore() { weft::set_isa(isa); }
  } const restore;
  using enum weft::Isa;
  bool has_any = false;
  for (const weft::Isa isa : {sse2, sse4, avx, avx2, avx512}) {
    try {
      weft::set_isa(isa);
    } catch (const weft::Error&) {
      continue;
    }
    has_any = true;
    body();
  }
  if (!has_any) body();
}

}  // namespace ulp
