// The number of threads.
#include "backends/cpu/threads.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>

#include <weft/exchange.hpp>

#include "backends/cpu/quota.hpp"
#include "ir/fail.hpp"

namespace weft {
namespace {

using backends::cpu::max_threads;

std::atomic<int> selected = 0;
std::atomic<int> share_of_host = max_threads;

std::string_view setting() {
  const char* text = std::getenv("WEFT_THREADS");
  return text == nullptr ? "" : text;
}

int from_environment() {
  const std::string_view text = setting();
  if (text.empty()) {
    return std::min({omp_get_num_procs(), backends::cpu::cores_in_quota().value_or(max_threads), max_threads});
  }
  int count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 1 || count > max_threads) {
    fail("WEFT_THREADS: \"{}\" is not a number from 1 to {}", text, max_threads);
  }
  return count;
}

}  // namespace

void set_threads(int count) {
  if (count < 1 || count > max_threads) fail("set_threads: {} is not from 1 to {}", count, max_threads);
  selected = count;
}

int threads() {
  if (const int count = selected.load(std::memory_order_relaxed)) return count;
  static const int by_default = from_environment();
  return std::min(by_default, share_of_host.load(std::memory_order_relaxed));
}

void exchange::share_host(int cores, int processes) {
  if (cores < 1 || processes < 1) fail("share_host: {} cores and {} processes are not both positive", cores, processes);
  if (!setting().empty()) return;
  if (const auto quota = backends::cpu::cores_in_quota()) cores = std::clamp(*quota / processes, 1, cores);
  for (int before = share_of_host; cores < before && !share_of_host.compare_exchange_weak(before, cores);) {
  }
}

}  // namespace weft
