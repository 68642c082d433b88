// Generators: evenly spaced values, identities and random numbers.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "oracle/numbers.hpp"

namespace test {
namespace {

using namespace weft;

/// The largest gap between the distribution of `sample` and `cdf`, scaled so that it passes 2 once in 1,500 samples.
double kolmogorov(std::vector<double> sample, double (*cdf)(double)) {
  std::ranges::sort(sample);
  const auto count = static_cast<double>(sample.size());
  double gap = 0;
  for (double rank = 0.5; const double each : sample) gap = std::max(gap, std::abs(cdf(each) - rank++ / count));
  return gap * std::sqrt(count);
}

/// Threefry-2x32-20 (Salmon et al., 2011), with the first word of each pair in the low half.
std::uint64_t threefry(std::uint64_t counter, std::uint64_t key) {
  constexpr std::array rotations{13, 15, 26, 6, 17, 29, 16, 24};
  const auto [low, high] = std::bit_cast<std::array<std::uint32_t, 2>>(key);
  const std::array keys{low, high, low ^ high ^ 0x1BD11BDA};
  auto x = std::bit_cast<std::array<std::uint32_t, 2>>(counter);
  for (unsigned round = 0;; ++round) {
    if (round % 4 == 0) x = {x[0] + keys[round / 4 % 3], x[1] + keys[(round / 4 + 1) % 3] + round / 4};
    if (round == 20) return std::bit_cast<std::uint64_t>(x);
    x[0] += x[1];
    x[1] = std::rotl(x[1], rotations[round % 8]) ^ x[0];
  }
}

TEST_CASE("a uniform number is the top bits of Threefry, of its position and the seed") {
  // Two of the authors' known answers.
  REQUIRE(threefry(0, 0) == 0x99ba4efe6b200159);
  REQUIRE(threefry(0x85a308d3243f6a88, 0x0370734413198a2e) == 0x483df7a0c4923a9c);

  constexpr std::int64_t first = (std::int64_t{1} << 32) - 20;
  constexpr std::int64_t seed = -0x0123456789abcdef;
  const Expr far_out = random_uniform({first + 41}, seed, f64, device())(slice(first, none));
  CHECK(identical(far_out,
                  tabulate(f64, {41}, [](std::int64_t i) { return (threefry(first + i, seed) >> 11U) * 0x1p-53L; })));
}

TEST_CASE("linspace hits both ends, and eye any diagonal") {
  check_examples({
      {linspace(0, 1, 5, true, {}, device()), "f64 [0, 0.25, 0.5, 0.75, 1]"},
      {linspace(2, -2, 4, false, f16, device()), "f16 [2, 1, 0, -1]"},
      {linspace(0.1, 0.7, 50, true, {}, device())(slice(0, 50, 49)), "f64 [0.1, 0.7]"},
      {linspace(3, 9, 1, true, {}, device()), "f64 [3]"},
      {linspace(3, 9, 0, true, {}, device()), "f64 (0,)"},
      {eye(2, {}, 0, f64, device()), "f64 [[1, 0], [0, 1]]"},
      {eye(2, 3, 1, bool_, device()), "bool [[false, true, false], [false, false, true]]"},
      {eye(3, 2, -1, i8, device()), "i8 [[0, 0], [1, 0], [0, 1]]"},
      {full_like(tensor(u8, {1, 2}), 255), "u8 [255, 255]"},
      {arange(250, 256, 2, u8, device()), "u8 [250, 252, 254]"},
      {arange(0, 100'000, 20'000, bf16, device()), "bf16 [0, 19968, 39936, 59904, 79872]"},
  });
}

TEST_CASE("a tensor with one element serves as a scalar, and as a seed") {
  const Tensor seed = tensor(i64, {41});
  const Expr drawn = random_uniform({5}, seed + 1, f32) * tensor(f32, {2});
  Tensor y;
  CHECK(COST_OF(y = drawn).launches == 1);
  CHECK(y.device() == device());
  CHECK(identical(y, random_uniform({5}, 42, f32) * 2));
}

TEST_CASE("a new seed needs no new kernel, and gives a new stream") {
  const auto draw = jit([](const Expr& x, const Expr& seed) { return x + random_uniform(x.shape(), seed); });
  const Tensor x = tensor(f64, {0, 0, 0});
  const Tensor first = draw(x, 1);
  Tensor second;
  CHECK(COST_OF(second = draw(x, (std::int64_t{1} << 32) + 1)).compiled == 0);
  CHECK(!identical(first, second));
  CHECK(identical(first, random_uniform({3}, 1)));
}

TEST_CASE("a stream depends on row-major position, and not on device, threads, shape or layout") {
  const std::int64_t rows = emulated() ? 37 : 2'003;
  const Tensor expected = random_uniform({rows * 131}, 5, f32, cpu()).reshape({rows, 131});
  const Expr stream = random_uniform({rows, 131}, 5, f32, device());
  for (const int count : {1, 3}) {
    const Threads threads(count);
    CHECK(identical(stream, expected));
  }
  const Tensor transposed = empty({131, rows}, f32, device()).T();
  transposed.assign(stream);
  CHECK(identical(transposed, expected));
  CHECK(identical(min(stream(slice(none, none, -3)), 1), min(expected(slice(none, none, -3)), 1)));
  for_each_isa([&] { CHECK(identical(stream, expected)); });
}

TEST_CASE("uniform numbers fill an even grid in [0, 1)") {
  const auto draw = [](DType dtype) { return random_uniform({40'000}, 1, dtype, device()); };
  for (const Tensor& sample : eval({draw(f16), draw(bf16), draw(f32), draw(f64)})) {
    const std::vector<double> drawn = sample.to_vector<double>();
    const Number step = reference::epsilon(sample.dtype()) / 2;
    CHECK(std::ranges::min(drawn) >= 0);
    CHECK(std::ranges::max(drawn) < 1);
    CHECK(std::ranges::all_of(drawn, [&](double x) { return std::fmod(x, step) == 0; }));
    CHECK(std::ranges::any_of(drawn, [&](double x) { return std::fmod(x, 2 * step) != 0; }));
    CHECK(kolmogorov(drawn, [](double x) { return x; }) < 2 + 200 * step);
  }
}

TEST_CASE("normal numbers are normal, and neighbours and nearby seeds are uncorrelated") {
  constexpr std::int64_t n = 40'000;
  const auto [single, twice, other] = eval(random_normal({n}, 1, f32, device()), random_normal({n}, 1, f64, device()),
                                           random_normal({n}, 2, f64, device()));
  const auto cdf = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  CHECK(kolmogorov(single.to_vector<double>(), cdf) < 2);
  const std::vector<double> a = twice.to_vector<double>();
  const std::vector<double> b = other.to_vector<double>();
  CHECK(kolmogorov(a, cdf) < 2);
  CHECK(std::abs(std::inner_product(a.begin(), a.end(), a.begin(), 0.0) / n - 1) < 4 * std::sqrt(2.0 / n));
  CHECK(std::abs(std::inner_product(a.begin() + 1, a.end(), a.begin(), 0.0)) < 4 * std::sqrt(n));
  CHECK(std::abs(std::inner_product(a.begin(), a.end(), b.begin(), 0.0)) < 4 * std::sqrt(n));
}

TEST_CASE("random integers cover their range evenly, however wide it is") {
  constexpr std::int64_t n = 42'000;
  constexpr std::int64_t third = std::int64_t{1} << 62;
  const auto [small, wide, bytes] =
      eval(random_integers(-3, 4, {n}, 1, i8, device()), random_integers(-2 * third, third, {n}, 2, i64, device()),
           random_integers(0, 256, {n}, 3, u8, device()));
  const std::vector<Number> drawn = values(small);
  for (int each = -3; each < 4; ++each) CHECK(std::abs(std::ranges::count(drawn, each) - n / 7) < 300);
  CHECK(std::ranges::all_of(drawn, [](Number x) { return x >= -3 && x < 4; }));
  CHECK(kolmogorov(wide.to_vector<double>(), [](double x) { return (x / third + 2) / 3; }) < 2);
  CHECK(std::ranges::min(values(bytes)) == 0);
  CHECK(std::ranges::max(values(bytes)) == 255);
}

TEST_CASE("mistakes in generators name the function") {
  CHECK_REFUSED(linspace, 0, 1, -1);
  CHECK_REFUSED(eye, -1);
  CHECK_REFUSED(random_uniform, {2}, 1, i32);
  CHECK_REFUSED(random_uniform, {2}, 0.5);
  CHECK_REFUSED(random_normal, {2}, tensor(i64, {1, 2}));
  CHECK_REFUSED(random_integers, 3, 3, {2}, 1);
  CHECK_REFUSED(random_integers, 0, 257, {2}, 1, u8);
  CHECK_REFUSED(random_integers, 0, 2, {2}, 1, f32);
}

}  // namespace
}  // namespace test
