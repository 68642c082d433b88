// weft_peak: the limit of the CPU's arithmetic, as a contender. It does nothing but f32 multiply-adds in registers.
#include <cstdint>

#include <weft/settings.hpp>

#include "protocol.hpp"

namespace {

using Vector [[gnu::vector_size(__BIGGEST_ALIGNMENT__)]] = float;

/// Enough independent chains to hide the latency of a multiply-add, and few enough for 16 registers.
constexpr int chains = 12;
constexpr std::int64_t steps = 1 << 20;

void multiply_and_add() {
  // Volatile, so that the compiler can neither work out the answer nor drop it.
  volatile float seed = 0.5F;
  const Vector half = Vector{} + seed;
  Vector sums[chains];
  for (Vector& sum : sums) sum = Vector{} + seed;
  for (std::int64_t step = 0; step < steps; ++step) {
#pragma GCC unroll chains
    for (Vector& sum : sums) sum = sum * half + half;
  }
  [[maybe_unused]] volatile Vector kept;
  for (const Vector& sum : sums) kept = sum;
}

}  // namespace

int main() {
  const int threads = weft::threads();
  const auto repeat = [=](std::int64_t calls) {
#pragma omp parallel num_threads(threads)
    for (std::int64_t call = 0; call < calls; ++call) multiply_and_add();
  };
  const double operations = 2.0 * threads * steps * chains * sizeof(Vector) / sizeof(float);
  bench::serve("multiply-adds", weft::cpu(), [&](auto&&...) { return bench::Loaded{repeat, {}, operations}; });
}
