// Divides a graph into kernels and library calls, and puts them in order.
#pragma once

#include <variant>
#include <vector>

#include "jit/arguments.hpp"

namespace weft::compiler {

struct KernelStep {
  std::vector<Task> tasks;
  Kernel kernel;
  Schedule schedule;
};

/// A kernel whose tiles are those of the product that it reads.
struct TiledReader {
  KernelStep step;
  backends::ByLevel<std::optional<std::size_t>> dimensions;
};

struct HostNumber {
  Slot slot;
  DType dtype;
};

struct CallStep {
  NodeId node;
  std::variant<backends::Gemm, backends::Routine> call{};
  /// The call's arguments. Of the accesses, only the buffers and the offsets matter.
  std::vector<Access> buffers{};
  std::vector<Argument> numbers{};
  /// What each buffer holds.
  std::vector<NodeId> arrays{};
  /// The call is right only if none of these is 0.
  std::vector<HostNumber> nonzero{};
  std::optional<TiledReader> epilogue{};
};

using Step = std::variant<KernelStep, CallStep>;

struct Partition {
  CutGraph graph;
  std::vector<Step> steps;
};

/// The kernel that a step runs, if any.
inline const KernelStep* kernel_of(const Step& step) {
  const auto* call = std::get_if<CallStep>(&step);
  if (call == nullptr) return &std::get<KernelStep>(step);
  return call->epilogue ? &call->epilogue->step : nullptr;
}

Partition partition(const ir::Graph& graph, const backends::Target& target, Folding folding = Folding::on);

}  // namespace weft::compiler
