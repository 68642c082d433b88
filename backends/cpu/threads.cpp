// The number of threads.
#include "backends/cpu/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <charconv>
#include <cstdlib>

#include "ir/fail.hpp"

namespace weft {
namespace {

constexpr int max_threads = 1024;

std::atomic<int> selected = 0;
std::atomic<bool> forked = false;
[[maybe_unused]] const int watching_forks = pthread_atfork(nullptr, nullptr, [] { forked = true; });

int from_environment() {
  const char* setting = std::getenv("WEFT_THREADS");
  if (setting == nullptr || *setting == '\0') return std::min(omp_get_num_procs(), max_threads);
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

int backends::cpu::usable_threads() { return forked.load(std::memory_order_relaxed) ? 1 : threads(); }

}  // namespace weft
