// On a CPU, the kernel that reads a product runs on each tile of it in turn, while that is in cache.
#pragma once

#include "jit/partition.hpp"

namespace weft::compiler {

/// Makes one step of each product and the only kernel that reads it, wherever that kernel can be tiled alike.
void attach_epilogues(Partition& partition);

}  // namespace weft::compiler
