// Finds the buffers of a library call.
#include "jit/calls.hpp"

#include "jit/locate.hpp"

namespace weft::compiler {

std::optional<Cut> Routed::add_buffer(const CutGraph& graph, NodeId node, const Shape& shape) {
  const std::variant<Located, NodeId> found = locate_all(graph, node, shape);
  if (const auto* unstored = std::get_if<NodeId>(&found)) return Cut{*unstored, Reason::library_call};
  const auto& [holder, position] = std::get<Located>(found);
  step.buffers.push_back(graph.held_at(holder, position));
  step.arrays.push_back(node);
  if (holder != step.node) graph.add_writers(holder, needs);
  return {};
}

std::variant<Routed, Cuts> route_routine(const CutGraph& graph, NodeId id) {
  const ir::Node& node = graph.graph[id];
  Routed routed{{.node = id}};
  backends::Routine routine{node, {}};
  for (const NodeId operand : node.operands()) {
    const Shape& shape = routine.operands.emplace_back(graph.graph[operand]).shape;
    if (const std::optional<Cut> cut = routed.add_buffer(graph, operand, shape)) return Cuts{*cut};
    if (routed.step.buffers.back().at.steps != linearise(identity_index(shape), ir::row_major_strides(shape)).steps)
      return Cuts{{operand, Reason::library_call}};
  }
  routed.add_buffer(graph, id, node.shape);
  routed.step.call = std::move(routine);
  return routed;
}

}  // namespace weft::compiler
