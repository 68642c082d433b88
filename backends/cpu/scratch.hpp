// Where a kernel's local arrays lie: on the stack if they are small, and otherwise in memory that its caller provides.
#pragma once

#include <cstddef>

#include "backends/cpu/allocator.hpp"
#include "ir/program.hpp"
#include "ir/shape.hpp"

namespace weft::backends::cpu {

/// Half of the stack that a host must have, which leaves the rest for spills and calls.
inline constexpr std::size_t max_stack_array_bytes = 64 << 10;

/// In whole cache lines.
inline std::size_t array_bytes(const ir::Local& local) {
  if (local.scope == ir::Local::Scope::variable) return 0;
  return ir::round_up(std::int64_t{local.length} * ir::bytes_of(local.dtype), cache_line);
}

/// What each running tile needs for its arrays, one after the other; 0 if they lie on the stack.
inline std::size_t scratch_bytes(const ir::Program& program) {
  std::size_t bytes = 0;
  for (const ir::Local& local : program.locals) bytes += array_bytes(local);
  return bytes > max_stack_array_bytes ? bytes : 0;
}

}  // namespace weft::backends::cpu
