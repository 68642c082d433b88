// Shares work among weft's threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include <weft/settings.hpp>

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace weft::backends::cpu {

/// Rounds to nearest, keeps subnormals and masks traps while it lives, whatever the host has set on this thread.
class DefaultFloatMode {
 public:
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

#if defined(__x86_64__)
  DefaultFloatMode() {
    if (differs()) _mm_setcsr(_MM_MASK_MASK);
  }
  ~DefaultFloatMode() {
    if (differs()) _mm_setcsr(saved_);
  }

 private:
  bool differs() const { return (saved_ & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK; }
  unsigned saved_ = _mm_getcsr();
#else
  DefaultFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

inline constexpr int max_threads = 1024;

using Work = std::function<void(std::int64_t begin, std::int64_t end)>;

/// Gives false, and runs nothing, if another thread is using the pool.
bool run_on_pool(std::int64_t count, int threads, const Work& work);

/// Calls `work(begin, end)`, which must not throw, on ranges that together cover `count` items. Equal calls tend to
/// give a thread the same ranges, which may still be in its cache.
void share_out(std::int64_t count, bool parallel, auto&& work) {
  const int wanted = parallel ? static_cast<int>(std::min<std::int64_t>(threads(), count)) : 1;
  const DefaultFloatMode mode;
  if (wanted <= 1 || !run_on_pool(count, wanted, std::ref(work))) work(0, count);
}

}  // namespace weft::backends::cpu
