// Makes every static object in the library, LLVM's included, safe at a fork and at exit. The linker's --wrap sends the
// compiler's calls to the C++ runtime here.
#include <cstdint>

#include "ir/fork.hpp"

#pragma GCC visibility push(default)
extern "C" {
int __real___cxa_guard_acquire(std::int64_t* guard);
void __real___cxa_guard_release(std::int64_t* guard);
void __real___cxa_guard_abort(std::int64_t* guard);
}
#pragma GCC visibility pop

#pragma GCC visibility push(hidden)
extern "C" {

// A child would wait for ever for a function's static that another thread was initialising.

int __wrap___cxa_guard_acquire(std::int64_t* guard) {
  weft::ForkGuard::enter();
  const int must_initialise = __real___cxa_guard_acquire(guard);
  if (must_initialise == 0) weft::ForkGuard::leave();
  return must_initialise;
}

void __wrap___cxa_guard_release(std::int64_t* guard) {
  __real___cxa_guard_release(guard);
  weft::ForkGuard::leave();
}

void __wrap___cxa_guard_abort(std::int64_t* guard) {
  __real___cxa_guard_abort(guard);
  weft::ForkGuard::leave();
}

// None is destroyed, since the host's own destructors, and threads that it has not joined, may still compile.
int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) { return 0; }
}
#pragma GCC visibility pop
