// Counters in stripes, so that threads that launch kernels do not fight over a cache line.
#include "jit/stats.hpp"

#include <array>
#include <atomic>

#include <weft/stats.hpp>

#include "ir/float_mode.hpp"
#include "ir/per_thread.hpp"

namespace weft {
namespace {

using compiler::Counter;

struct alignas(64) Stripe {
  std::array<std::atomic<std::int64_t>, static_cast<std::size_t>(Counter::compile_ns) + 1> counts{};
};

std::array<Stripe, 64> stripes;
std::atomic<std::size_t> threads_seen = 0;

struct OwnStripe {
  Stripe& stripe = stripes[threads_seen++ % stripes.size()];
};

std::int64_t total(Counter counter) {
  std::int64_t sum = 0;
  for (const Stripe& stripe : stripes) sum += stripe.counts[static_cast<std::size_t>(counter)];
  return sum;
}

}  // namespace

void compiler::count(Counter counter, std::int64_t amount) {
  PerThread<OwnStripe>::get().stripe.counts[static_cast<std::size_t>(counter)].fetch_add(amount,
                                                                                         std::memory_order_relaxed);
}

Stats stats() {
  const DefaultFloatMode mode;
  return {total(Counter::compiled), total(Counter::disk_hits), total(Counter::launches), total(Counter::library_calls),
          static_cast<double>(total(Counter::compile_ns)) / 1e6};
}

}  // namespace weft
