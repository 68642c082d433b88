// A host with a floating-point mode of its own. It prints the same as one without.
#include <cfenv>
#include <complex>
#include <limits>

#include "hosts/scenarios.hpp"

namespace hosts {
namespace {

using namespace weft;

/// The mode and the sticky flags.
std::array<unsigned, 4> float_state() {
#if defined(__x86_64__)
  const unsigned vector_unit = __builtin_ia32_stmxcsr();
#else
  const unsigned vector_unit = 0;
#endif
  return {vector_unit, unsigned(std::fegetround()), unsigned(fegetexcept()),
          unsigned(std::fetestexcept(FE_ALL_EXCEPT))};
}

void set_mode() {
  std::feclearexcept(FE_ALL_EXCEPT);
  if (variant().empty()) return;
  const bool traps = variant() == "traps";
  std::fesetround(traps ? FE_UPWARD : FE_DOWNWARD);
  traps ? feenableexcept(FE_ALL_EXCEPT) : std::feraiseexcept(FE_DIVBYZERO);
#if defined(__x86_64__)
  constexpr unsigned flushes_subnormals = 0x8040;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flushes_subnormals);
#endif
}

std::string digest(const std::string& text) { return fmt::format("{:x}", std::hash<std::string>()(text)); }

std::string digest(const Tensor& x) {
  const Tensor host = x.copy();
  const Tensor flat = host.dtype() == c128 ? Tensor(stack({real(host), imag(host)})) : Tensor(astype(host, f64));
  const std::vector<double> values = flat.to_vector<double>();
  return digest(std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)));
}

}  // namespace

void hostile_floats() {
  set_mode();
  const std::array state = float_state();
  const auto note = [&](std::string_view name, const auto& result) {
    fmt::print("{}: {}{}\n", name, digest(result), float_state() == state ? "" : ", and the state changed");
  };
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr std::int64_t odd = (std::int64_t{1} << 60) + (std::int64_t{1} << 36) + 1;
  set_threads(2);
  const Tensor x = random_normal({300, 1000}, 1, f32);
  const Tensor tiny = x * 1e-39;
  const Tensor row = asarray({0.1, -2.5, 1e-310, 700.0, 0.0, nan});

  note("threads", tiny * tiny(0) / 0.3 + tiny / 3);
  note("scalars", stack({x * 0.1, x * 1e-40F, x * odd, x * ~std::uint64_t{2}, x * 1e39, x * float16(0.1), x * 1e-320}));
  note("halves", stack({astype(x, f16) * 0.1, astype(x, f16) * 1e-7, astype(x, f16) + 2049}));
  note("jit", jit([](const Expr& a, const Expr& b) { return a * b + 0.7; })(tiny, 1e38));
  note("constants", gelu(x) + pow(abs(x), x) + pow(x, 3) + pow(abs(x), 1e-320) + exp2(x) + log10(abs(x)));
  note("long double", stack({erfc(row), lgamma(row), sinh(row), row % 0.3}));
  note("complex", exp(row * std::complex(1.0, 0.3)) + exp2(row * std::complex(0.1F, 1e-40F)));
  note("ranges", concat({arange(0.0, 0.3, 0.1), arange(1e-320, 3e-320, 1e-320), linspace(0.1, odd, 7)}));
  note("statistics", var(x, 0, {}, {0.1}) + vector_norm(x, 0, {}, 3) + mean(tiny, 0) + layer_norm(x)(0));
  note("sort", sort(tiny) + median(tiny, 0) + astype(argsort(tiny), f32));
  note("scan", cumulative_sum(x) + cumulative_sum(tiny, 0));
  note("scatter", scatter_add(tiny(0), arange(1000) % 7, tiny(1)));
  note("product", gemm(0.1, tiny, x.T(), 1e-320, full({300, 300}, nan, f32)));
  note("plain product", matmul(tiny, x.T()));
  note("einsum", einsum("ij,kj,kl->il", {x, x, x}));
  note("sparse", matmul(Csr(where(x > 1, tiny, 0)).T(), x(all, 0)));
  note("gradient", grad([](const Expr& a) { return sum(gelu(a) + log10(abs(a)) * erf(a)) + var(a); })(x));
  note("borrow", borrow(row.data<double>(), {1}, {odd}));
  note("formula", formula("x * 0.1 + 1 / 3 + 1e-310 * 3", {"x"})(row));
  note("printing", to_string(row) + repr(tiny) + scalar_repr(tiny(0, 0)));
  note("pictures", plot(row) + imshow(x));
  note("explain", explain(softmax(x * 0.1)) + source(exp(row), Language::llvm));
  note("system", system_info().cpu + (stats().compiled > 0 ? "" : "nothing compiled"));

  const std::string file = cache_dir() + "/row.csv";
  save(file, row(slice(0, 4)));
  note("file", load(file));

  std::string printed;
  Interpreter script({.device = cpu(), .argv = {}, .output = [&](std::string_view text) { printed += text; }});
  script.run("y = [0.1 + 0.2, 1 / 3, 5e-324 * 3, float('0.7'), 2 ** 0.5]\nprint(y, round(2.5), f'{0.25:.1f}')");
  note("script", printed + digest(script.get("y")));
}

}  // namespace hosts
