// The number of threads.
#include "backends/cpu/threads.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>

#include "backends/cpu/quota.hpp"
#include "ir/fail.hpp"

namespace weft {
namespace {

using backends::cpu::max_threads;

std::atomic<int> selected = 0;

int from_environment() {
  const char* setting = std::getenv("WEFT_THREADS");
  if (setting == nullptr || *setting == '\0') {
    return std::min({omp_get_num_procs(), backends::cpu::cores_in_quota().value_or(max_threads), max_threads});
  }
  const std::string_view text = setting;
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
  return by_default;
}

}  // namespace weft
