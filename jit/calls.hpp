// Turns a node into a library call. Views of a product's operands become flags and leading dimensions.
#pragma once

#include <variant>

#include "jit/partition.hpp"

namespace weft::compiler {

struct Routed {
  CallStep step;
  /// The tasks whose results it reads.
  std::vector<Task> needs{};

  /// Adds `node`, broadcast to `shape`, to the buffers. If it is not in memory, gives the cut that would put it there.
  std::optional<Cut> add_buffer(const CutGraph& graph, NodeId node, const Shape& shape);
};

// Each gives the call, or the operands that must be stored first because the library cannot read them as they are.
std::variant<Routed, Cuts> route_routine(const CutGraph& graph, NodeId id);
std::variant<Routed, Cuts> route_product(const CutGraph& graph, const Fold& fold);

}  // namespace weft::compiler
