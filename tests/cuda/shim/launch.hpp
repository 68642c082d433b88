// Runs a kernel's grid on the host.
#pragma once

#include <cuda.h>

#include <span>
#include <string_view>
#include <vector>

#include "kernel_abi.hpp"

namespace shim {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned max_block_threads = 1024;
inline constexpr unsigned max_cluster = 8;

struct Launch {
  const KernelInfo* kernel;
  CUcontext context;
  unsigned blocks;
  Coordinates threads;
  std::vector<Word> arguments;
};

/// Blocks, warps and lanes take their turns in an order that changes every time, and is the same in every process.
void execute(Launch launch);

/// Names the kernel, block and thread that is running.
[[noreturn]] void fault_in_kernel(std::string_view problem);

}  // namespace shim
