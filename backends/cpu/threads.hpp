// Shares work among the OpenMP threads.
#pragma once

#include <algorithm>
#include <cstdint>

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

/// `threads()`, or 1 in a forked child, where the OpenMP runtime would wait for workers that no longer exist.
int usable_threads();

/// Calls `work(begin, end)` on ranges that together cover `count` items. Equal calls give a thread the same range,
/// which may still be in its cache.
void share_out(std::int64_t count, bool parallel, auto&& work) {
  const int shares = parallel ? static_cast<int>(std::min<std::int64_t>(usable_threads(), count)) : 1;
  const auto run = [&](std::int64_t begin, std::int64_t end) {
    const DefaultFloatMode mode;
    work(begin, end);
  };
  if (shares == 1) return run(0, count);
#pragma omp parallel for schedule(static) num_threads(shares)
  for (int share = 0; share < shares; ++share) run(count * share / shares, count * (share + 1) / shares);
}

}  // namespace weft::backends::cpu
