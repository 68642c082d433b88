// Turns a node into a library call. Views of a product's operands become flags and leading dimensions.
#pragma once

#include <variant>

#include "jit/partition.hpp"

namespace weft::compiler {

struct Routed {
  CallStep step;
  /// The tasks whose results it reads.
  std::vector<Task> needs;
};

/// The call, or the operands that must be stored first because the library cannot read them as they are.
std::variant<Routed, Cuts> route_call(const CutGraph& graph, NodeId id, const backends::Target& target);

}  // namespace weft::compiler
