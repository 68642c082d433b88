// Both hints count loads.
#include "backends/cuda/hints.hpp"

#include <algorithm>
#include <span>

namespace weft::backends::cuda {

using ir::Code;

// While one block of a cluster waits for the others, a second should have work. That leaves a thread 64 registers,
// which are enough for a row that takes half of them.
std::optional<int> resident_blocks(const ir::Program& program) {
  if (program.threads.cluster == 1) return {};
  int registers = 0;
  for (const ir::Instruction& it : program.code) {
    if (it.code == Code::shuffle) break;
    if (it.code == Code::load) registers += it.type.lanes * std::max(1, ir::bytes_of(it.type.dtype) / 4);
  }
  const bool is_single =
      std::ranges::none_of(program.code, [](const ir::Instruction& it) { return it.type.dtype == f64; });
  const int threads = program.threads.x / program.threads.cluster;
  return registers <= 32 && is_single ? std::optional(1024 / threads) : std::nullopt;
}

// NVRTC takes four turns at a time. That has too few bytes in flight where each loads one element, and where each
// loads plenty it only makes compiling slower, by up to a half.
std::optional<int> unrolling(const ir::Program& program, ir::ValueId loop) {
  int bytes = 0;
  for (const ir::Instruction& it : std::span(program.code).subspan(loop + 1)) {
    if (it.code == Code::loop) return {};
    if (it.code == Code::end) break;
    if (it.code == Code::load) bytes += it.type.lanes * ir::bytes_of(it.type.dtype);
  }
  if (bytes >= 32) return 1;
  return bytes > 0 && bytes <= 4 ? std::optional(8) : std::nullopt;
}

}  // namespace weft::backends::cuda
