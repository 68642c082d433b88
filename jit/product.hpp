// Turns a matmul node into a library call, with views of its operands as flags and leading dimensions.
#pragma once

#include <variant>

#include "jit/partition.hpp"

namespace weft::compiler {

struct Routed {
  ProductStep step;
  /// The tasks whose results it reads.
  std::vector<Task> needs;
};

/// The call, or the operands that must be stored first because the library cannot read them as they are.
std::variant<Routed, Cuts> route_product(const CutGraph& graph, NodeId id, const backends::Target& target);

}  // namespace weft::compiler
