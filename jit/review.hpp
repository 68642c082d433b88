// Looks at a scheduled kernel for the cuts that would make it faster.
#pragma once

#include "jit/schedule.hpp"

namespace weft::compiler {

/// None if the kernel is good as it is.
Cuts review(const CutGraph& graph, const Kernel& kernel, const Schedule& schedule, const backends::Target& target);

}  // namespace weft::compiler
