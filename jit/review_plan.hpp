// Looks over all the kernels of a plan together.
#pragma once

#include <span>

#include "jit/partition.hpp"

namespace weft::compiler {

/// The cuts that these kernels, run in this order, still need; none if they are right and not wasteful.
Cuts review_plan(const CutGraph& graph, std::span<const KernelStep* const> steps);

}  // namespace weft::compiler
