// A gate that threads pass to enter a guard, and that `fork` closes until none is left inside.
#include "ir/fork.hpp"

#include <pthread.h>
#include <sys/single_threaded.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

namespace weft {
namespace {

using namespace std::chrono_literals;

/// Counts some of the threads that are inside. There are many, so that threads do not fight over a cache line.
struct alignas(64) Stripe {
  std::atomic<int> inside = 0;
};

struct Visitor {
  Stripe* stripe = nullptr;
  int depth = 0;
  bool is_counted = false;
};

std::array<Stripe, 64> stripes;
std::atomic<std::size_t> threads_seen = 0;
/// The threads that are forking. The gate is open when there are none.
alignas(64) std::atomic<int> closers = 0;
std::atomic<std::uint32_t> generation = 0;
[[gnu::tls_model("initial-exec")]] constinit thread_local Visitor visitor;

void pass_gate() {
  if (visitor.stripe == nullptr) visitor.stripe = &stripes[threads_seen++ % stripes.size()];
  ++visitor.stripe->inside;
  while (const int forking = closers) {
    --visitor.stripe->inside;
    closers.wait(forking);
    ++visitor.stripe->inside;
  }
  visitor.is_counted = true;
}

void open_gate() {
  --closers;
  closers.notify_all();
}

bool empties_within(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (std::ranges::any_of(stripes, [](const Stripe& stripe) { return stripe.inside != 0; })) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(50us);
  }
  return true;
}

// A thread inside may be waiting for one that is stopped at the gate. So the gate opens now and then, ever more rarely.
void before_fork() {
  ++visitor.depth;  // the host's own handlers may use weft on this thread
  if (visitor.is_counted) --visitor.stripe->inside;
  for (auto patience = 50ms; ++closers, !empties_within(patience); patience *= 2) {
    open_gate();
    std::this_thread::sleep_for(1ms);
  }
}

void after_fork() {
  --visitor.depth;
  open_gate();
  if (visitor.is_counted) pass_gate();
}

void after_fork_in_child() {
  ++generation;
  for (Stripe& stripe : stripes) stripe.inside = 0;
  closers = 1;
  after_fork();
}

// Handlers that are registered during a fork miss it, so this cannot wait for the first use.
[[gnu::constructor]] void watch_for_forks() { pthread_atfork(before_fork, after_fork, after_fork_in_child); }

}  // namespace

std::uint32_t fork_generation() { return generation.load(std::memory_order_relaxed); }

// A process's only thread has nobody to keep out, just as it pays nothing for a mutex.
void ForkGuard::enter() noexcept {
  if (visitor.depth++ == 0 && __libc_single_threaded == 0) pass_gate();
}

void ForkGuard::leave() noexcept {
  if (--visitor.depth == 0 && std::exchange(visitor.is_counted, false)) --visitor.stripe->inside;
}

}  // namespace weft
