// Divides a graph into kernels and library calls, and puts them in order.
#pragma once

#include <array>
#include <variant>
#include <vector>

#include "jit/schedule.hpp"

namespace weft::compiler {

struct KernelStep {
  std::vector<Task> tasks;
  Kernel kernel;
  Schedule schedule;
};

struct ProductStep {
  NodeId node;
  backends::Gemm gemm;
  /// A, B and C. Only the buffers and the offsets matter.
  std::array<Access, 3> matrices;
};

using Step = std::variant<KernelStep, ProductStep>;

struct Partition {
  CutGraph graph;
  std::vector<Step> steps;
};

Partition partition(const ir::Graph& graph, const backends::Target& target);

}  // namespace weft::compiler
