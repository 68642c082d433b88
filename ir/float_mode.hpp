// Keeps the host's floating-point mode out of weft's arithmetic, and weft's arithmetic out of the host's flags.
#pragma once

#include <cfenv>

namespace weft {

/// While it lives, this thread rounds to nearest, keeps subnormals and masks traps. Afterwards the mode and the sticky
/// flags are as they were. This one takes about 100 ns, and covers `long double` and the C library's text routines.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

#if defined(__x86_64__)
/// The same for `float` and `double` alone, and quick enough for every launch.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    if ((saved_ & ~flags) != all_masked) write(all_masked);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  // Writing takes half as long as reading to see whether it is needed.
  ~DefaultFloatMode() { write(saved_); }

 private:
  // Of the MXCSR register.
  static constexpr unsigned flags = 0x3f;
  static constexpr unsigned all_masked = 0x1f80;

  static void write(unsigned bits) { __builtin_ia32_ldmxcsr(bits); }

  unsigned saved_ = __builtin_ia32_stmxcsr();
};
#else
using DefaultFloatMode = DefaultFloatEnvironment;
#endif

}  // namespace weft
