// The schedules that only a GPU has. The CPU gives the expected values, from whole numbers whose sums are exact.
#include <numeric>

#include "oracle/products.hpp"

namespace test {
namespace {

using namespace weft;

using Formula = std::function<Expr(const Tensor& x, const Tensor& y)>;

/// The plan on the GPU must mention `feature`.
void check_against_cpu(const Formula& formula, const Tensor& x, const Tensor& y, std::string_view feature,
                       const Schedule& schedule = {}) {
  const Tensor expected = formula(x.to(cpu()), y.to(cpu()));
  const ScheduleScope scope(schedule);
  const std::string plan = explain(formula(x, y));
  INFO(plan);
  CHECK(plan.find(feature) != std::string::npos);
  CHECK(identical(Tensor(formula(x, y)), expected));
}

constexpr std::string_view shared = "through shared memory";

TEST_SUITE("schedules for a GPU" * doctest::skip(on_cpu())) {
  TEST_CASE("random transposes pass through shared memory") {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      Random random(seed);
      const DType dtype = random.one_of({f32, f16, f64, i8});
      const auto extent = [&] { return random.one_of({40, 64, 128}) + random.one_of({0, 0, 1, -2}); };
      const Shape shape{random.between(1, 2), extent(), extent()};
      INFO("seed ", seed);
      const Formula formula = [](const Tensor& a, const Tensor& b) { return a * matrix_transpose(b) - b(0).T(); };
      check_against_cpu(formula, whole_numbers(dtype, shape), whole_numbers(dtype, {shape[0], shape[2], shape[1]}, 1),
                        shared, {.stage = true});
    }
  }

  TEST_CASE("a transposed result passes through shared memory, in place too") {
    const Tensor x = whole_numbers(f32, {70, 132});
    const Tensor y = whole_numbers(f32, {132, 70}, 1);
    const Tensor expected = y.to(cpu()) + 2 * x.to(cpu()).T();
    const ScheduleScope scope({.axis = 0, .stage = true});
    y += 2 * x.T();
    CHECK(identical(y, expected));
  }

  TEST_CASE("random short rows pass through shared memory") {
    const std::vector<Formula> formulas{[](const Tensor& x, const Tensor& w) { return x * w - max(x, 1, keepdims); },
                                        [](const Tensor& x, const Tensor& w) { return argmin(x + w, 1); },
                                        [](const Tensor& x, const Tensor& w) { return (x + w).T(); },
                                        [](const Tensor& x, const Tensor& w) { return x(slice(1, none)) > w; }};
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
      Random random(seed);
      const DType dtype = random.one_of({f32, bf16, f64, i8});
      const std::int64_t length = random.one_of({3, 5, 6, 10, 14});
      const std::int64_t rows = random.one_of({256, 520, 1027});
      INFO("seed ", seed);
      check_against_cpu(formulas[seed % formulas.size()], whole_numbers(dtype, {rows, length}),
                        whole_numbers(dtype, {length}, 1), shared,
                        {.axis = 0 + (seed % formulas.size() == 2), .unroll = random.one_of({1, 2}), .stage = true});
    }
  }

  TEST_CASE("a thread takes a whole small matrix") {
    const Tensor x = whole_numbers(f32, {300, 3, 3});
    check_against_cpu([](const Tensor& a, const Tensor& b) { return matmul(a, b); }, x,
                      whole_numbers(f32, x.shape(), 1), shared, {.axis = 0, .stage = true});
  }

  TEST_CASE("a long row is held by a cluster of blocks" * doctest::skip(!emulated())) {
    const Formula formula = [](const Tensor& x, const Tensor& w) {
      const Expr y = x * w - max(x, 1, keepdims);
      return y * sum(x, 1, keepdims) + astype(argmin(y, 1, keepdims), f32);
    };
    for (const std::int64_t length : {20'000, 33'001}) {
      const Tensor x = tabulate(f32, {2, length}, [](std::int64_t i) { return i * 7919 % 1009 - 504; });
      check_against_cpu(formula, x, whole_numbers(f32, {length}), "8 blocks");
    }
  }

  TEST_CASE("columns that are swept twice stay in registers") {
    const Tensor x = whole_numbers(f32, {700, 20});
    check_against_cpu([](const Tensor& a, const Tensor& b) { return a * sum(a, 0) + b; }, x, x,
                      "128 threads, unrolled");
  }

  TEST_CASE("a thread takes several outputs of an all-pairs reduction") {
    const Formula nearest = [](const Tensor& x, const Tensor& y) {
      return argmin(sum(abs(x(all, newaxis) - y), 2), 1);
    };
    const Tensor x = whole_numbers(f32, {701, 3});
    check_against_cpu(nearest, x, whole_numbers(f32, {503, 3}, 1), "4 lanes");
  }

  TEST_CASE("the sums of chunks are stored with no misaligned vector") {
    const Tensor x = whole_numbers(f32, {4096, 24});
    check_against_cpu([](const Tensor& a, const Tensor& /*b*/) { return sum(a(all, slice(0, 21)), 0); }, x, x,
                      "chunks");
  }

  TEST_CASE("16-bit reals divided by a shared divisor are rounded exactly") {
    std::vector<std::uint16_t> patterns(1 << 16);
    std::iota(patterns.begin(), patterns.end(), 0);
    const Tensor bits = asarray(patterns, device());
    // These put subnormal quotients on midpoints, or have reciprocals that are not normal.
    const std::vector<Number> for_f16{6, -118, 41 * 256, 0x3p-24, -0.0, inf};
    const std::vector<Number> for_bf16{6, -82, 0x29p122, 0x3p-133, -0.0, inf};
    for (const DType dtype : {f16, bf16}) {
      const Formula formula = [=](const Tensor& a, const Tensor& b) { return bitcast(a, dtype) / b(all, newaxis); };
      check_against_cpu(formula, bits, tensor(dtype, dtype == f16 ? for_f16 : for_bf16), "8 lanes");
    }
  }
}

}  // namespace
}  // namespace test
