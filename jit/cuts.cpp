// Recording cuts, and making those that a graph needs whatever its kernels are like.
#include "jit/cuts.hpp"

#include <algorithm>
#include <utility>

#include "jit/heuristics.hpp"
#include "jit/locate.hpp"

namespace weft::compiler {

CutGraph::CutGraph(const ir::Graph& nodes, const backends::Target& target)
    : graph(nodes), placements(nodes.size()), users(nodes.size()), largest_buffer(heuristics::modest_buffer) {
  const auto make_room_for = [&](const Shape& shape) { largest_buffer = std::max(largest_buffer, ir::size_of(shape)); };
  for (const ir::Output& output : graph.outputs) make_room_for(output.destination.shape);
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands()) users[operand].push_back(id);
    if (graph[id].kind == ir::NodeKind::input) make_room_for(graph[id].shape);
    may_fault |= graph[id].kind == ir::NodeKind::checked;
  }
  make_required_cuts(target);
}

bool CutGraph::goes_last(const ir::Destination& destination) const {
  return destination.contested || !destination.aliases.empty() || (destination.existing && may_fault);
}

void CutGraph::make_required_cuts(const backends::Target& target) {
  const bool overwrites =
      std::ranges::any_of(graph.outputs, [](const ir::Output& output) { return output.destination.existing; });
  for (NodeId id = 0; id < graph.size(); ++id) {
    const ir::Node& node = graph[id];
    if (ir::is_library_call(node.kind)) apply({id, Reason::library_call});
    if (node.kind == ir::NodeKind::checked && overwrites) apply({id, Reason::index_check});
    if (node.kind == ir::NodeKind::join && !is_inner_join(graph, users, id)) {
      const bool is_result = target.kind == Device::Kind::cpu && home_for(id);
      if (is_result || pieces_of(graph, users, id).size() > heuristics::max_fused_parts) apply({id, Reason::pieces});
    }
    if (node.kind != ir::NodeKind::in_memory) continue;
    const std::variant<Located, NodeId> found = locate(*this, node.operand_ids[0], identity_index(node.shape));
    if (const auto* unstored = std::get_if<NodeId>(&found)) apply({*unstored, Reason::requested});
  }
}

bool CutGraph::apply(const Cut& cut) {
  Placement& placement = placements[cut.node];
  if (cut.chunks != 0 ? placement.split : placement.stored) return false;
  if (cut.chunks != 0) {
    placement.split = cut.reason;
    placement.chunks = cut.chunks;
    return true;
  }
  placement.stored = cut.reason;
  placement.home = home_for(cut.node);
  if (graph[cut.node].kind == ir::NodeKind::join) placement.pieces = pieces_of(graph, users, cut.node);
  return true;
}

NodeId CutGraph::before_reshapes(NodeId id) const {
  while (graph[id].kind == ir::NodeKind::reshape) id = graph[id].operand_ids[0];
  return id;
}

bool CutGraph::scatters_in_place(NodeId id) const {
  const ir::Node& node = graph[id];
  if ((node.kind != ir::NodeKind::scatter && node.kind != ir::NodeKind::scatter_add) || graph.outputs.size() != 1)
    return false;
  const auto& [result, to] = graph.outputs.front();
  if (before_reshapes(result) != id || to.shape != graph[result].shape || !ir::is_row_major(to.shape, to.strides) ||
      to.aliases.size() != 1 || !to.aliases.front().same_address) {
    return false;
  }
  const auto is_alias = [&](NodeId each) {
    return graph[each].kind == ir::NodeKind::input && std::cmp_equal(graph[each].immediate, to.aliases.front().input);
  };
  const auto is_read_from_alias = [&](NodeId operand) {
    const std::variant<Located, NodeId> found = locate(*this, operand, identity_index(graph[operand].shape));
    return std::holds_alternative<Located>(found) && is_alias(std::get<Located>(found).holder);
  };
  const NodeId base = before_reshapes(node.operand_ids[0]);
  return is_alias(base) && is_dense_in_memory(base) &&
         std::ranges::none_of(node.operands().subspan(1), is_read_from_alias);
}

std::optional<std::size_t> CutGraph::home_for(NodeId id) const {
  if (scatters_in_place(id)) return 0;
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const auto& [node, to] = graph.outputs[i];
    if (before_reshapes(node) == id && !goes_last(to) && to.offset == 0 && to.shape == graph[node].shape &&
        ir::is_row_major(to.shape, to.strides))
      return i;
  }
  return {};
}

const ir::Alias* CutGraph::alias_of(const Task& task, const Access& load) const {
  if (task.kind != Task::Kind::output) return nullptr;
  const std::vector<ir::Alias>& aliases = graph.outputs[task.output].destination.aliases;
  const auto found = std::ranges::find(aliases, load.buffer, &ir::Alias::input);
  return found == aliases.end() ? nullptr : &*found;
}

}  // namespace weft::compiler
