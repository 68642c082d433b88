// Divides a graph into kernels and library calls, and puts them in order.
#pragma once

#include <variant>
#include <vector>

#include "jit/schedule.hpp"

namespace weft::compiler {

struct KernelStep {
  std::vector<Task> tasks;
  Kernel kernel;
  Schedule schedule;
};

struct CallStep {
  NodeId node;
  std::variant<backends::Gemm, backends::Routine> call{};
  /// The operands and then the result. Only the buffers and the offsets matter.
  std::vector<Access> buffers{};
};

using Step = std::variant<KernelStep, CallStep>;

struct Partition {
  CutGraph graph;
  std::vector<Step> steps;
};

Partition partition(const ir::Graph& graph, const backends::Target& target);

}  // namespace weft::compiler
