// Recording cuts, and making those that a graph needs whatever its kernels are like.
#include "jit/cuts.hpp"

#include <algorithm>

#include "jit/heuristics.hpp"
#include "jit/homes.hpp"
#include "jit/locate.hpp"

namespace weft::compiler {

CutGraph::CutGraph(const ir::Graph& nodes, const backends::Target& device, Folding folding)
    : graph(nodes),
      target(device),
      placements(nodes.size()),
      users(nodes.size()),
      largest_buffer(heuristics::modest_buffer) {
  const auto make_room_for = [&](const Shape& shape) { largest_buffer = std::max(largest_buffer, ir::size_of(shape)); };
  for (const ir::Output& output : graph.outputs) make_room_for(output.destination.shape);
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands()) users[operand].push_back(id);
    if (graph[id].kind == ir::NodeKind::input) make_room_for(graph[id].shape);
    may_fault |= graph[id].kind == ir::NodeKind::checked;
  }
  make_required_cuts();
  if (folding == Folding::on && target.kind != Device::Kind::cpu) fold_products();
}

bool CutGraph::goes_last(const ir::Destination& destination) const {
  return destination.contested || !destination.aliases.empty() || (destination.existing && may_fault);
}

void CutGraph::make_required_cuts() {
  const bool overwrites =
      std::ranges::any_of(graph.outputs, [](const ir::Output& output) { return output.destination.existing; });
  for (NodeId id = 0; id < graph.size(); ++id) {
    const ir::Node& node = graph[id];
    if (node.kind == ir::NodeKind::matmul) placements[id].fold = Fold{id, id};
    if (ir::is_library_call(node.kind)) apply({id, Reason::library_call});
    if (node.kind == ir::NodeKind::checked && overwrites) apply({id, Reason::index_check});
    if (node.kind == ir::NodeKind::join && !is_inner_join(graph, users, id)) {
      const bool is_result = target.kind == Device::Kind::cpu && home_for(*this, id);
      if (is_result || pieces_of(graph, users, id).size() > heuristics::max_fused_parts) apply({id, Reason::pieces});
    }
    if (node.kind != ir::NodeKind::in_memory) continue;
    const std::variant<Located, NodeId> found = locate_all(*this, node.operand_ids[0], node.shape);
    if (const auto* unstored = std::get_if<NodeId>(&found)) apply({*unstored, Reason::requested});
  }
}

// A product that is folded into a later node stays stored, but nothing asks for it.
void CutGraph::fold_products() {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].kind != ir::NodeKind::matmul || graph[id].is_complex_product()) continue;
    const Fold fold = fold_from(*this, id);
    placements[fold.root].fold = fold;
    apply({fold.root, Reason::library_call});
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
  placement.home = home_for(*this, cut.node);
  if (graph[cut.node].kind == ir::NodeKind::join) placement.pieces = pieces_of(graph, users, cut.node);
  return true;
}

NodeId CutGraph::before_reshapes(NodeId id) const {
  while (graph[id].kind == ir::NodeKind::reshape) id = graph[id].operand_ids[0];
  return id;
}

bool CutGraph::is_overwritten(Slot input) const {
  return std::ranges::any_of(graph.outputs, [&](const ir::Output& output) {
    return std::ranges::count(output.destination.aliases, input, &ir::Alias::input) != 0;
  });
}

std::size_t CutGraph::results_that_are(NodeId id) const {
  return std::ranges::count(graph.outputs, id, &ir::Output::node);
}

const ir::Alias* CutGraph::alias_of(const Task& task, const Access& load) const {
  if (task.kind != Task::Kind::output) return nullptr;
  const std::vector<ir::Alias>& aliases = graph.outputs[task.output].destination.aliases;
  const auto found = std::ranges::find(aliases, load.buffer, &ir::Alias::input);
  return found == aliases.end() ? nullptr : &*found;
}

}  // namespace weft::compiler
