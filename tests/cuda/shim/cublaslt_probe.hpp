// What a test may see and set in the stand-in cuBLASLt, through the symbol `shim_cublaslt_probe`.
#pragma once

#include <atomic>

namespace shim {

struct CublasLtProbe {
  std::atomic<int> heuristics = 0;
  std::atomic<int> products = 0;
  /// Whether the heuristic finds no algorithm for an epilogue.
  std::atomic<bool> refuses_epilogues = false;
};

}  // namespace shim
