// Each thread of a block is a fiber, which runs until it reaches a shuffle, a barrier or the end of the kernel.
#include "launch.hpp"

#include <array>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>

#include "fault.hpp"
#include "watch.hpp"

namespace shim {
namespace {

using boost::context::fiber;

/// Where a thread waits for others.
struct Stop {
  enum class Kind : std::uint8_t { end, barrier, shuffle };

  Kind kind = Kind::end;
  int line = 0;

  friend bool operator==(Stop, Stop) = default;
};

struct Thread {
  /// While the thread runs, this is the scheduler instead.
  fiber other;
  const std::byte* stack_top = nullptr;
  Stop stop;
  unsigned source_lane = 0;
  Word offered = 0;
  Word received = 0;
};

/// Fibers are kept from one block to the next, as making one costs a system call.
class Scheduler {
 public:
  void run(Launch launch) {
    launch_ = std::move(launch);
    watch.start_launch(*launch_.kernel, launch_.context, launch_.arguments);
    const std::uint64_t blocks = launch_.blocks / cluster();
    std::uint64_t step = random_() % blocks;
    while (std::gcd(step, blocks) != 1) ++step;
    block_ = random_() % blocks;
    for (std::uint64_t i = 0; i < blocks; ++i, block_ = (block_ + step) % blocks) run_block();
  }

  const char* kernel_name() const { return launch_.kernel->name; }
  unsigned cluster() const { return launch_.kernel->cluster; }
  Coordinates block_index() const {
    return {static_cast<unsigned>(block_) * cluster() + running_ / block_threads(), 0, 0};
  }
  Coordinates thread_index() const {
    return {running_ % launch_.threads.x, running_ % block_threads() / launch_.threads.x, 0};
  }

  void reach_into(unsigned rank) {
    if (rank >= cluster()) fault_in_kernel("the cluster has no such block");
    has_reached_out_ |= rank != running_ / block_threads();
  }

  /// Called by the running thread. Returns when its warp or block may go on.
  void wait_at(Stop stop) {
    Thread& thread = threads_[running_];
    thread.stop = stop;
    thread.other = std::move(thread.other).resume();
  }

  Word shuffle(Word value, unsigned source, unsigned width, int line) {
    Thread& thread = threads_[running_];
    thread.offered = value;
    thread.source_lane = (running_ % warp_size & ~(width - 1)) | (source & (width - 1));
    wait_at({Stop::Kind::shuffle, line});
    return thread.received;
  }

 private:
  unsigned block_threads() const { return launch_.threads.x * launch_.threads.y; }

  /// Or a whole cluster.
  void run_block() {
    const unsigned warps = cluster() * block_threads() / warp_size;
    watch.start_block();
    bool have_all_started = false;
    for (Stop stop{Stop::Kind::barrier}; stop.kind == Stop::Kind::barrier; watch.pass_barrier()) {
      const unsigned order = random_();
      for (unsigned turn = 0; turn < warps; ++turn) {
        const Stop reached = run_warp((turn ^ order) % warps);
        if (turn > 0 && reached != stop) fault_in_kernel("the warps of a block diverge at a barrier");
        stop = reached;
      }
      if (std::exchange(has_reached_out_, false) && (!have_all_started || stop.kind == Stop::Kind::end))
        fault_in_kernel("a block uses the shared memory of one that may not be running");
      have_all_started = true;
    }
  }

  /// Until it reaches a barrier or the end.
  Stop run_warp(unsigned warp) {
    const std::span lanes = std::span(threads_).subspan(warp * warp_size, warp_size);
    const unsigned order = random_();
    while (true) {
      for (unsigned turn = 0; turn < warp_size; ++turn) resume(warp * warp_size + (turn ^ order) % warp_size);
      const Stop stop = lanes.front().stop;
      for (Thread& lane : lanes) {
        if (lane.stop != stop) fault_in_kernel("the lanes of a warp diverge at a shuffle or a barrier");
        lane.received = lanes[lane.source_lane].offered;
      }
      if (stop.kind != Stop::Kind::shuffle) return stop;
    }
  }

  void resume(unsigned index) {
    Thread& thread = threads_[index];
    if (!thread.other) create(thread);
    running_ = index;
    watch.switch_to(index, thread.stack_top);
    thread.other = std::move(thread.other).resume();
  }

  void create(Thread& thread) {
    boost::context::protected_fixedsize_stack allocator(std::size_t{256} << 10U);
    const boost::context::stack_context stack = allocator.allocate();
    thread.stack_top = static_cast<const std::byte*>(stack.sp);
    const auto body = [this, &thread](fiber&& scheduler) -> fiber {
      thread.other = std::move(scheduler);
      while (true) {
        launch_.kernel->run(launch_.arguments.data());
        wait_at({Stop::Kind::end});
      }
    };
    // Staggering the stacks keeps their tops out of each other's cache sets.
    const std::size_t stagger = (&thread - threads_.data()) % 16 * 256;
    const boost::context::preallocated memory(static_cast<std::byte*>(stack.sp) - stagger, stack.size - stagger, stack);
    thread.other = fiber(std::allocator_arg, memory, allocator, body);
  }

  Launch launch_{};
  std::uint64_t block_ = 0;
  unsigned running_ = 0;
  bool has_reached_out_ = false;
  std::array<Thread, std::size_t{max_cluster} * max_block_threads> threads_;
  std::mt19937 random_;
};

/// Never destroyed, since its fibers never end.
Scheduler& scheduler = *new Scheduler;

}  // namespace

void execute(Launch launch) { scheduler.run(std::move(launch)); }

void fault_in_kernel(std::string_view problem) {
  const Coordinates thread = scheduler.thread_index();
  fault("{}, in {}, block {}, thread ({}, {})", problem, scheduler.kernel_name(), scheduler.block_index().x, thread.x,
        thread.y);
}

}  // namespace shim

shim::Coordinates shim_thread_index() { return shim::scheduler.thread_index(); }
shim::Coordinates shim_block_index() { return shim::scheduler.block_index(); }

void shim_barrier(int line, bool whole_cluster) {
  if (!whole_cluster && shim::scheduler.cluster() > 1)
    shim::fault_in_kernel("in a cluster, only its own barrier is modelled");
  shim::scheduler.wait_at({shim::Stop::Kind::barrier, line});
}

void* shim_shared_in_block(void* address, unsigned rank) {
  shim::scheduler.reach_into(rank);
  return shim::watch.shared_in_block(static_cast<std::byte*>(address), rank);
}

shim::Word shim_shuffle(unsigned mask, shim::Word value, int source, int width, int line) {
  if (mask != ~0U || !std::has_single_bit<unsigned>(width) || width > int{shim::warp_size}) {
    shim::fault_in_kernel("a shuffle must take the whole warp, in groups of a power of two");
  }
  return shim::scheduler.shuffle(value, source, width, line);
}
