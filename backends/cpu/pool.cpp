// The thread pool. A caller never waits for a worker that has not started: it takes that worker's share itself.
//
// OpenMP's barrier does wait, and on a machine with no idle core that costs a scheduler's time slice at every launch.
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <climits>
#include <memory>
#include <mutex>
#include <thread>

#include "backends/cpu/threads.hpp"
#include "ir/fork.hpp"
#include "ir/signals.hpp"

namespace weft::backends::cpu {
namespace {

/// Long enough to bridge the gap between the kernels of a loop, since waking a sleeper takes tens of microseconds.
constexpr std::chrono::microseconds spin_time{200};
/// A share comes in pieces, so that the others can help a thread that started late.
constexpr int max_pieces = 8;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

/// Whether `is_done` came true in time.
bool spin_until(auto&& is_done) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  for (int turn = 1; !is_done(); ++turn) {
    if (turn % 64 == 0 && std::chrono::steady_clock::now() > deadline) return false;
    relax();
  }
  return true;
}

class Pool {
 public:
  bool is_in_this_process() const { return born_ == fork_generation(); }

  bool run(std::int64_t count, int threads, const Work& work) {
    const std::unique_lock lock(in_use_, std::try_to_lock);
    if (!lock) return false;
    if (workers_ < threads - 1) hire(threads - 1);

    const auto pieces = static_cast<int>(std::min<std::int64_t>(max_pieces, count / threads));
    job_ = {&work, count, pieces, pieces * threads};
    unfinished_.store(job_.total_pieces, std::memory_order_relaxed);
    threads_.store(threads, std::memory_order_relaxed);
    for (int each = 0; each < threads; ++each) shares_[each].left.store(pieces, std::memory_order_release);
    ++generation_;
    if (sleepers_ > 0) futex(FUTEX_WAKE_PRIVATE, INT_MAX);

    take_part(0);
    const auto is_done = [&] { return unfinished_.load(std::memory_order_acquire) == 0; };
    if (!spin_until(is_done)) {
      while (!is_done()) std::this_thread::yield();
    }
    return true;
  }

 private:
  struct Job {
    const Work* work;
    std::int64_t count;
    int pieces_per_share;
    int total_pieces;
  };
  struct alignas(64) Share {
    std::atomic<int> left = 0;
  };

  void futex(int operation, std::uint32_t value) { syscall(SYS_futex, &generation_, operation, value, nullptr); }

  // If the system has no more threads, those that there are do all the shares.
  void hire(int wanted) try {
    const SignalsBlocked blocked;
    for (; workers_ < wanted; ++workers_) std::thread([this, own = workers_ + 1] { serve(own); }).detach();
  } catch (const std::exception&) {
    workers_ = wanted;
  }

  [[noreturn]] void serve(int own) {
    const DefaultFloatMode mode;
    while (true) {
      const std::uint32_t seen = generation_;
      const bool is_needed = own < threads_.load(std::memory_order_relaxed);
      if (is_needed) take_part(own);
      if (is_needed && spin_until([&] { return generation_ != seen; })) continue;
      ++sleepers_;
      futex(FUTEX_WAIT_PRIVATE, seen);
      --sleepers_;
    }
  }

  // The job is read only after a piece of it is claimed, and stays until that piece is reported. So a worker that wakes
  // late does no harm: it finds nothing, or helps with the next job.
  void take_part(int own) {
    const int threads = threads_.load(std::memory_order_relaxed);
    int finished = 0;
    for (int turn = 0; turn < threads; ++turn) {
      const int share = (own + turn) % threads;
      std::atomic<int>& unclaimed = shares_[share].left;
      for (int left = unclaimed.load(std::memory_order_relaxed); left > 0;) {
        if (!unclaimed.compare_exchange_weak(left, left - 1, std::memory_order_acquire, std::memory_order_relaxed))
          continue;
        const std::int64_t piece = (share + 1) * job_.pieces_per_share - left--;
        (*job_.work)(job_.count* piece / job_.total_pieces, job_.count * (piece + 1) / job_.total_pieces);
        ++finished;
      }
    }
    if (finished != 0) unfinished_.fetch_sub(finished, std::memory_order_release);
  }

  const std::uint32_t born_ = fork_generation();
  std::mutex in_use_;
  int workers_ = 0;
  std::atomic<int> sleepers_ = 0;

  alignas(64) std::atomic<std::uint32_t> generation_ = 0;
  std::atomic<int> threads_ = 0;
  Job job_{};
  alignas(64) std::atomic<int> unfinished_ = 0;
  std::array<Share, max_threads> shares_;
};

/// Never destroyed, since its workers never end. A forked child has none of them, and starts a pool of its own.
Pool& pool() {
  static std::atomic<Pool*> current = nullptr;
  Pool* found = current.load(std::memory_order_acquire);
  if (found != nullptr && found->is_in_this_process()) return *found;
  auto made = std::make_unique<Pool>();
  return current.compare_exchange_strong(found, made.get()) ? *made.release() : *found;
}

}  // namespace

bool run_on_pool(std::int64_t count, int threads, const Work& work) { return pool().run(count, threads, work); }

}  // namespace weft::backends::cpu
