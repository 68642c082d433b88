// Fusion: turns the part of a graph that some tasks need into one kernel.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "jit/cuts.hpp"

namespace weft::compiler {

struct Fused {
  Kernel kernel;
  /// The tasks whose results it loads.
  std::vector<Task> needs;
};

/// The kernel, or the cuts that it needs first. No cuts means that these tasks cannot share loops.
std::variant<Fused, Cuts> fuse(const CutGraph& graph, std::span<const Task> tasks);

}  // namespace weft::compiler
