// The cuts that show only among several kernels: work that they repeat, and inputs that one overwrites for another.
#include "jit/review_plan.hpp"

#include <algorithm>
#include <set>

#include "jit/heuristics.hpp"

namespace weft::compiler {
namespace {

/// A reduction that two kernels compute is stored if it does much more than read its input, and its result is small.
Cuts repeated_reductions(const CutGraph& cut, std::span<const KernelStep* const> steps) {
  std::set<NodeId> seen;
  Cuts last;
  for (const KernelStep* step : steps) {
    std::set<NodeId> here;
    for (const KernelValue& value : step->kernel.values) {
      if (value.is_reduction() && value.phase == KernelValue::Phase::whole) here.insert(value.origin);
    }
    for (const NodeId id : here) {
      const ir::Node& node = cut.graph[id];
      if (!seen.insert(id).second && ir::size_of(node.shape) <= cut.largest_buffer &&
          ir::size_of(cut.graph[node.operands().back()].shape) / 2 > cut.largest_buffer &&
          (last.empty() || last.front().node < id)) {
        last = {{id, Reason::several_uses}};
      }
    }
  }
  return last;
}

/// In an unrolled loop, each reduction would start again from the inputs. So a chain that many kernels compute is
/// stored wherever it has grown costly, which also makes those kernels alike.
Cuts repeated_chains(const CutGraph& cut, std::span<const KernelStep* const> steps) {
  std::vector<int> kernels(cut.graph.size());
  for (const KernelStep* step : steps) {
    std::set<NodeId> here;
    for (const KernelValue& value : step->kernel.values) here.insert(value.origin);
    for (const NodeId id : here) ++kernels[id];
  }
  Cuts cuts;
  std::vector<double> cost(cut.graph.size());
  for (NodeId id = 0; id < cut.graph.size(); ++id) {
    const ir::Node& node = cut.graph[id];
    if (cut.placements[id].stored || ir::is_reduction(node.kind)) continue;
    for (const NodeId operand : node.operands()) cost[id] = std::max(cost[id], cost[operand]);
    if (node.kind != ir::NodeKind::apply) continue;
    cost[id] += ir::info(node.op).cost;
    if (kernels[id] < heuristics::many_kernels || cost[id] < heuristics::costly_chain ||
        ir::size_of(node.shape) > cut.largest_buffer)
      continue;
    cuts.push_back({id, Reason::several_uses});
    cost[id] = 0;
  }
  return cuts;
}

/// A kernel may overwrite the very element that it has just read, and nothing else that it or a later one reads. The
/// results of a reader that would suffer are computed into temporary buffers first.
Cuts overwritten_inputs(const CutGraph& cut, std::span<const KernelStep* const> steps) {
  Cuts cuts;
  std::vector<Task> writers;
  for (const KernelStep* step : steps) {
    const auto is_spoilt = [&](const Access& load) {
      const auto spoils = [&](const Task& task) { return cut.alias_of(task, load) != nullptr; };
      const auto spoils_here = [&](const Task& task) {
        if (!spoils(task)) return false;
        const ir::Destination& destination = cut.graph.outputs[task.output].destination;
        return !cut.alias_of(task, load)->same_address || load.gather_extent != 0 ||
               std::ranges::none_of(step->kernel.stores, [&](Store store) {
                 store.to.at.offset -= destination.offset;
                 return store.to.buffer == destination.slot && store.to.at == load.at &&
                        size_of(store.to.dtype) == size_of(load.dtype);
               });
      };
      return std::ranges::any_of(writers, spoils) || std::ranges::any_of(step->tasks, spoils_here);
    };
    if (std::ranges::any_of(step->kernel.loads, is_spoilt)) {
      for (const Task& task : step->tasks) cuts.push_back({task.node, Reason::overlap});
    }
    std::ranges::copy_if(step->tasks, std::back_inserter(writers), [&](const Task& task) {
      return task.kind == Task::Kind::output && cut.goes_last(cut.graph.outputs[task.output].destination);
    });
  }
  return cuts;
}

}  // namespace

Cuts review_plan(const CutGraph& graph, std::span<const KernelStep* const> steps) {
  Cuts cuts = repeated_reductions(graph, steps);
  if (cuts.empty()) cuts = repeated_chains(graph, steps);
  return cuts.empty() ? overwritten_inputs(graph, steps) : cuts;
}

}  // namespace weft::compiler
