// Locking that a child survives, at whatever moment the host forks.
//
// A child has only the thread that forked. So whatever other threads may leave half done is either inside a
// `ForkGuard`, which `fork` waits for, or is the making of a `Lazy` value, which the child starts again.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

namespace weft {

/// How many forks lie between the process that loaded weft and this one.
std::uint32_t fork_generation();

/// No other thread forks while it lives. Guards nest. The host's code must not run inside one, since that might wait
/// for the thread that is forking.
class ForkGuard {
 public:
  ForkGuard() { enter(); }
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard() { leave(); }

  static void enter() noexcept;
  static void leave() noexcept;
};

/// A mutex that no child finds locked. Use it in place of `std::mutex`.
class Mutex {
 public:
  void lock() {
    ForkGuard::enter();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    ForkGuard::leave();
  }

 private:
  std::mutex mutex_;
};

/// A value that the first thread to ask for it makes, while the others wait. If that throws, or its thread is lost in
/// a fork, the next to ask makes it. So `make` may take long, and may run the host's code.
template <class T>
class Lazy {
 public:
  const T& get(auto&& make) {
    if (!claim()) return value_;
    try {
      T made = make();
      const ForkGuard guard;
      value_ = std::move(made);
      settle(ready);
    } catch (...) {
      settle(absent);
      throw;
    }
    return value_;
  }

 private:
  // Any greater state is `claimed` plus the generation of the thread that is making the value.
  static constexpr std::uint32_t absent = 0, ready = 1, claimed = 2;

  /// False once the value is there.
  bool claim() {
    for (std::uint32_t state; (state = state_.load(std::memory_order_acquire)) != ready;) {
      const std::uint32_t claimed_here = claimed + fork_generation();
      if (state == claimed_here) {
        state_.wait(state);
      } else if (state_.compare_exchange_weak(state, claimed_here)) {
        return true;
      }
    }
    return false;
  }

  void settle(std::uint32_t state) {
    state_ = state;
    state_.notify_all();
  }

  std::atomic<std::uint32_t> state_ = absent;
  T value_{};
};

}  // namespace weft
