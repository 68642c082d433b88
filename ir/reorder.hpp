// Moving the instructions of a finished loop program.
#pragma once

#include <span>

#include "ir/program.hpp"

namespace weft::ir {

/// Moves the loads from `buffers` that are outside any loop to the start, with all that they need. A GPU's compiler
/// moves none across a branch, a barrier or a store that might alias, so its thread would otherwise wait for each in
/// turn.
void load_first(Program& program, std::span<const int> buffers);

}  // namespace weft::ir
