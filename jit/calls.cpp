// Finds the buffers and layouts of a library call.
#include "jit/calls.hpp"

#include <limits>

#include "jit/locate.hpp"

namespace weft::compiler {
namespace {

/// The stride along an axis of extent 1 means nothing, so it is whatever suits the library.
std::optional<backends::MatrixLayout> layout_of(const Access& access, const Shape& shape,
                                                const backends::Target& target) {
  const bool aligned = access.aligned && access.at.offset * ir::bytes_of(access.dtype) % target.alignment == 0;
  for (const auto& [outer, inner] : {std::pair(0, 1), std::pair(1, 0)}) {
    const std::int64_t leading = shape[outer] == 1 ? shape[inner] : access.at.steps[outer];
    if ((shape[inner] == 1 || access.at.steps[inner] == 1) && leading >= shape[inner] &&
        leading <= std::numeric_limits<std::int32_t>::max()) {
      return backends::MatrixLayout{.transposed = outer == 1, .leading = leading, .aligned = aligned};
    }
  }
  return {};
}

bool is_dense(const Access& access, const Shape& shape) {
  return access.at.steps == linearise(identity_index(shape), ir::row_major_strides(shape)).steps;
}

}  // namespace

std::variant<Routed, Cuts> route_call(const CutGraph& graph, NodeId id, const backends::Target& target) {
  const ir::Graph& nodes = graph.graph;
  const ir::Node& node = nodes[id];
  std::vector<NodeId> arrays(node.operands().begin(), node.operands().end());
  arrays.push_back(id);

  Routed routed{{.node = id}, {}};
  std::vector<backends::MatrixLayout> layouts;
  backends::Routine routine{node, {}};
  for (const NodeId array : arrays) {
    const Shape& shape = nodes[array].shape;
    const std::variant<Located, NodeId> found = locate(graph, array, identity_index(shape));
    if (const auto* unstored = std::get_if<NodeId>(&found)) return Cuts{{*unstored, Reason::library_call}};
    const auto& [holder, position] = std::get<Located>(found);
    const Access& access = routed.step.buffers.emplace_back(graph.held_at(holder, position));
    if (holder != id) graph.add_writers(holder, routed.needs);

    if (node.kind == ir::NodeKind::matmul) {
      const std::optional<backends::MatrixLayout> layout = layout_of(access, shape, target);
      if (!layout) return Cuts{{array, Reason::library_call}};
      layouts.push_back(*layout);
    } else if (!is_dense(access, shape)) {
      return Cuts{{array, Reason::library_call}};
    } else if (array != id) {
      routine.operands.push_back(nodes[array]);
    }
  }
  if (node.kind == ir::NodeKind::matmul) {
    const std::int64_t inner = nodes[arrays[0]].shape[1];
    routed.step.call =
        backends::Gemm{node.dtype, node.shape[0], node.shape[1], inner, layouts[0], layouts[1], layouts[2]};
  } else {
    routed.step.call = std::move(routine);
  }
  return routed;
}

}  // namespace weft::compiler
