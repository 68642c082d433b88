// What NVRTC would guess badly about a kernel, from what the program loads.
#pragma once

#include <optional>

#include "ir/program.hpp"

namespace weft::backends::cuda {

/// How many blocks must fit on a multiprocessor, which limits their registers.
std::optional<int> resident_blocks(const ir::Program& program);

/// How many turns of the loop that opens at `loop` to write out.
std::optional<int> unrolling(const ir::Program& program, ir::ValueId loop);

}  // namespace weft::backends::cuda
