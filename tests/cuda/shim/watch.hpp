// Checks every access that a kernel makes to memory.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernel_abi.hpp"

namespace shim {

/// An access must be aligned to its size, and lie in an allocation that an argument points into, in shared memory or on
/// the thread's stack. In shared memory, a barrier must come between a thread's read and another's write, in either
/// order. Several threads may write one place, as those of a warp do after a reduction.
class Watch {
 public:
  /// Also turns the device addresses among `arguments` into the host's.
  void start_launch(const KernelInfo& kernel, CUcontext context, std::span<Word> arguments);
  void start_block();
  /// In a cluster, each block has its own copy of what the kernel declares.
  std::byte* shared_in_block(std::byte* declared, unsigned rank) const;
  void pass_barrier() { ++epoch_; }
  void switch_to(unsigned thread, const std::byte* stack_top) {
    thread_ = thread;
    stack_top_ = stack_top;
  }

  void check(const std::byte* address, std::size_t bytes, bool is_write);

 private:
  /// Who has touched a place in shared memory since the last barrier.
  struct History {
    static constexpr int nobody = -1;
    static constexpr int several = -2;

    std::uint64_t epoch = 0;
    int last_writer = nobody;
    int reader = nobody;
  };

  void check_shared(History& history, bool is_write) const;

  std::vector<std::span<const std::byte>> allocations_;
  std::span<std::byte> declared_;
  std::vector<std::byte> cluster_memory_;
  std::span<std::byte> shared_;
  /// For the first byte of each element.
  std::vector<History> histories_;
  std::uint64_t epoch_ = 0;
  int thread_ = 0;
  const std::byte* stack_top_ = nullptr;
};

/// Never destroyed, since queued kernels run while the process ends.
extern Watch& watch;

}  // namespace shim
