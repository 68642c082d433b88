// Handing indices down, and the cuts that this finds to be necessary.
#include "jit/requests.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include "jit/heuristics.hpp"

namespace weft::compiler {
namespace {

using ir::NodeKind;
using Phase = KernelValue::Phase;

class Requester {
 public:
  Requester(const CutGraph& cut, std::span<const Task> tasks) : cut_(cut), graph_(cut.graph), tasks_(tasks) {}

  std::variant<Requests, Cuts> run() && {
    if (!request_roots()) return Cuts{};
    if (Cuts cuts = hand_indices_down(); !cuts.empty()) return cuts;
    return Requests{std::move(extents_), std::move(roots_), std::move(requests_), std::move(by_node_)};
  }

 private:
  bool has_task(NodeId node, Task::Kind kind) const {
    return std::ranges::find(tasks_, Task{node, kind}) != tasks_.end();
  }

  bool is_loaded(NodeId node) const {
    return cut_.placements[node].stored && !has_task(node, Task::Kind::stored) && !has_task(node, Task::Kind::chunks);
  }

  Phase phase_of(NodeId node) const {
    if (!cut_.placements[node].split) return Phase::whole;
    return has_task(node, Task::Kind::chunks) ? Phase::chunks : Phase::results;
  }

  const Shape& shape_of(const Task& task) const {
    return task.kind == Task::Kind::output ? graph_.outputs[task.output].destination.shape
                                           : graph_[cut_.subject_of(task)].shape;
  }

  /// A coordinate that runs over `extent`, on an axis that is not yet `taken`. Reusing an axis of that extent is what
  /// lets reductions and results share sweeps and values.
  Affine bind(std::int64_t extent, AxisSet& taken) {
    Affine coordinate;
    if (extent == 1) return coordinate;
    Axis axis = 0;
    while (axis < std::ssize(extents_) && (extents_[axis] != extent || (taken | ragged_).has(axis))) ++axis;
    if (axis == std::ssize(extents_)) extents_.push_back(extent);
    taken |= AxisSet::of(axis);
    coordinate.steps[axis] = 1;
    return coordinate;
  }

  bool has_room_for(std::size_t axes) const { return extents_.size() + axes <= gathered_axis; }

  bool splits_differ(const Task& a, const Task& b) const {
    return a.kind == Task::Kind::chunks && b.kind == Task::Kind::chunks &&
           (shape_of(a) != shape_of(b) || cut_.placements[a.node].chunks != cut_.placements[b.node].chunks);
  }

  /// Each result must run over some of the axes of the next larger one.
  bool request_roots() {
    std::vector<Task> by_size(tasks_.begin(), tasks_.end());
    std::ranges::stable_sort(by_size, std::greater(), [&](const Task& task) { return ir::size_of(shape_of(task)); });
    for (const Task& task : by_size) {
      if (!has_room_for(shape_of(task).size())) return false;
      AxisSet axes;
      TensorIndex index;
      for (const std::int64_t extent : shape_of(task)) index.push_back(bind(extent, axes));
      if (!roots_.empty() && !axes.within(axes_of(roots_.back().index))) return false;
      if (std::ranges::any_of(roots_, [&](const Root& root) { return splits_differ(root.task, task); })) return false;
      const NodeId subject = cut_.subject_of(task);
      roots_.push_back({task, index, request(subject, through_broadcast(index, graph_[subject].shape))});
    }
    return true;
  }

  std::size_t request(NodeId node, TensorIndex index) {
    std::vector<std::size_t>& known = by_node_[node];
    for (const std::size_t each : known) {
      if (requests_[each].index == index) return each;
    }
    requests_.push_back({node, std::move(index), is_loaded(node)});
    return known.emplace_back(requests_.size() - 1);
  }

  void request_operand(std::size_t user, NodeId node, TensorIndex index) {
    const std::size_t operand = request(node, std::move(index));
    requests_[user].operands.push_back(operand);
  }

  /// The node that does the work behind `node`, looking through views; none if that is in memory or free.
  std::optional<NodeId> work_behind(NodeId node) const {
    while (!is_loaded(node)) {
      const NodeKind kind = graph_[node].kind;
      if (graph_[node].arity == 0) break;
      if (kind != NodeKind::view && kind != NodeKind::reshape && kind != NodeKind::in_memory) return node;
      node = graph_[node].operand_ids[0];
    }
    return {};
  }

  /// Users come before their operands, so a node has all its requests when its turn comes. If the kernel outgrows the
  /// size limit, it is cut at the point in its second half where the least is waiting to be computed.
  Cuts hand_indices_down() {
    std::int64_t size = 0;
    Cuts narrowest;
    double narrowest_bytes = std::numeric_limits<double>::infinity();
    for (auto next = by_node_.begin(); next != by_node_.end(); ++next) {
      const auto& [id, requests] = *next;
      const ir::Node& node = graph_[id];
      if (is_loaded(id)) continue;
      if (work_behind(id) == id) {
        if (size > heuristics::max_kernel_size / 2) {
          auto [cuts, bytes] = cut_from(next);
          if (bytes <= narrowest_bytes) std::tie(narrowest, narrowest_bytes) = std::pair(std::move(cuts), bytes);
        }
        for (const NodeId operand : node.operands()) {
          const bool is_new_input = graph_[operand].kind == NodeKind::input && !by_node_.contains(operand);
          size += std::ssize(requests) * (is_new_input ? heuristics::input_size : 1);
        }
        const bool is_huge = narrowest_bytes > heuristics::huge_cut_bytes * static_cast<double>(cut_.largest_buffer);
        if (size > (is_huge ? heuristics::max_kernel_size_if_huge : heuristics::max_kernel_size) && !narrowest.empty())
          return narrowest;
        if (is_worth_storing(id, requests.size())) return {{id, Reason::several_uses}};
      }
      for (const std::size_t each : requests) {
        if (const std::optional<Cut> cut = expand(each)) return {*cut};
      }
    }
    return {};
  }

  std::pair<Cuts, double> cut_from(auto first) const {
    Cuts cuts;
    double bytes = 0;
    for (const auto& [waiting, requests] : std::ranges::subrange(first, by_node_.end())) {
      if (const std::optional<NodeId> node = work_behind(waiting)) {
        cuts.push_back({*node, Reason::size_limit});
        bytes += static_cast<double>(ir::size_of(graph_[*node].shape)) * ir::bytes_of(graph_[*node].dtype);
      }
    }
    return {cuts, bytes};
  }

  /// Whether a node that is needed at several indices had better be computed once. One that outsizes every buffer of
  /// the graph, such as all the distances between two sets of points, never is.
  bool is_worth_storing(NodeId id, std::size_t uses) const {
    const ir::Node& node = graph_[id];
    const int cost = ir::is_reduction(node.kind) ? heuristics::max_recomputed_cost
                                                 : std::max(ir::info(node.op).cost, heuristics::min_recomputed_cost);
    return static_cast<int>(uses) * cost > heuristics::max_recomputed_cost && uses > 1 &&
           ir::size_of(node.shape) <= cut_.largest_buffer;
  }

  std::optional<Cut> expand(std::size_t each) {
    const ir::Node& node = graph_[requests_[each].node];
    switch (node.kind) {
      case NodeKind::apply:
      case NodeKind::checked:
      case NodeKind::in_memory:
        for (const NodeId operand : node.operands()) {
          request_operand(each, operand, through_broadcast(requests_[each].index, graph_[operand].shape));
        }
        return {};
      case NodeKind::view:
        request_operand(each, node.operand_ids[0], through_view(requests_[each].index, graph_.view(node)));
        return {};
      case NodeKind::reshape: return expand_reshape(each, node);
      case NodeKind::join: expand_join(each, node); return {};
      case NodeKind::gather: return expand_gather(each, node);
      case NodeKind::reduce: return expand_reduction(each, node);
      case NodeKind::segment_sum: return expand_segment_sum(each, node);
      default: return {};
    }
  }

  std::optional<Cut> expand_reshape(std::size_t each, const ir::Node& node) {
    NodeId id = node.operand_ids[0];
    while (!is_loaded(id) && (graph_[id].kind == NodeKind::reshape || graph_[id].kind == NodeKind::in_memory))
      id = graph_[id].operand_ids[0];
    const ir::Node& source = graph_[id];
    while (true) {
      const Affine position = linearise(requests_[each].index, ir::row_major_strides(node.shape));
      if (is_loaded(id) || (source.kind == NodeKind::input && ir::is_row_major(source.shape, source.strides))) {
        requests_[each].source = {id, position};
        return {};
      }
      auto result = unravel(position, source.shape, extents_);
      if (auto* index = std::get_if<TensorIndex>(&result)) {
        request_operand(each, id, std::move(*index));
        return {};
      }
      const auto* straddle = std::get_if<Straddle>(&result);
      if (straddle == nullptr || !has_room_for(1)) return Cut{id, Reason::reshape};
      divide_axis(*straddle);
    }
  }

  /// Leaves out the parts that the index never reaches, but keeps one.
  void expand_join(std::size_t each, const ir::Node& node) {
    TensorIndex index = requests_[each].index;
    Affine& coordinate = index[node.immediate];
    for (std::size_t i = 0; i < node.arity; ++i) {
      const std::int64_t extent = graph_[node.operand_ids[i]].shape[node.immediate];
      const auto [low, high] = range_of(coordinate, extents_);
      const bool is_last_chance = i + 1 == node.arity && requests_[each].operands.empty();
      if ((low < extent && high >= 0) || is_last_chance) request_operand(each, node.operand_ids[i], index);
      coordinate.offset -= extent;
    }
  }

  /// Whether a gather takes whole rows many times over, and their elements lie apart.
  bool is_worth_transposing(const ir::Node& gather, NodeId holder) const {
    const NodeId source = gather.operand_ids[0];
    const Shape& shape = graph_[source].shape;
    if (cut_.placements[source].stored || gather.immediate + 1 == shape.size() ||
        graph_[gather.operand_ids[1]].shape.back() != 1 || shape.back() < heuristics::min_gathered_row ||
        ir::size_of(gather.shape) < heuristics::many_gathers * ir::size_of(shape) ||
        ir::size_of(shape) > ir::size_of(graph_[holder].shape)) {
      return false;
    }
    return std::abs(std::get<Located>(locate_all(cut_, source, shape)).position.steps[shape.size() - 1]) > 2;
  }

  std::optional<Cut> expand_gather(std::size_t each, const ir::Node& node) {
    const auto [source, indices] = std::pair(node.operand_ids[0], node.operand_ids[1]);
    TensorIndex index = through_broadcast(requests_[each].index, graph_[source].shape);
    index[node.immediate] = {};
    index[node.immediate].steps[gathered_axis] = graph_[source].shape[node.immediate] > 1 ? 1 : 0;
    const std::variant<Located, NodeId> found = locate(cut_, source, index);
    if (const auto* unstored = std::get_if<NodeId>(&found)) return Cut{*unstored, Reason::random_access};
    if (is_worth_transposing(node, std::get<Located>(found).holder)) return Cut{source, Reason::locality};
    requests_[each].source = std::get<Located>(found);
    request_operand(each, indices, through_broadcast(requests_[each].index, graph_[indices].shape));
    return {};
  }

  void divide_axis(Straddle straddle) {
    const auto [outer, extent] = straddle;
    const auto inner = static_cast<Axis>(extents_.size());
    extents_[outer] /= extent;
    extents_.push_back(extent);
    const auto substitute = [&](Affine& coordinate) { coordinate.split(outer, inner, extent); };
    for (Root& root : roots_) std::ranges::for_each(root.index, substitute);
    for (Request& each : requests_) {
      std::ranges::for_each(each.index, substitute);
      if (each.source) substitute(each.source->position);
      if (each.bound.has(outer)) each.bound |= AxisSet::of(inner);
    }
  }

  /// Whether `index` meets the same elements again and again, as sliding windows do. A chain of reductions over windows
  /// would multiply the work at each link.
  bool revisits(const TensorIndex& index, const Shape& shape) const {
    const auto is_mixed = [](const Affine& coordinate) { return std::popcount(coordinate.axes().bits()) > 1; };
    double visits = 1;
    for (const Axis axis : axes_of(index)) visits *= static_cast<double>(extents_[axis]);
    return std::ranges::any_of(index, is_mixed) &&
           visits > heuristics::max_revisits * static_cast<double>(ir::size_of(shape));
  }

  std::optional<Cut> expand_reduction(std::size_t each, const ir::Node& node) {
    const NodeId id = requests_[each].node;
    const Shape& shape = graph_[node.operand_ids[0]].shape;
    if (!has_room_for(std::popcount(node.immediate))) return Cut{id, Reason::size_limit};
    const TensorIndex outer = requests_[each].index;
    if (!cut_.placements[id].stored && ir::size_of(node.shape) <= cut_.largest_buffer && revisits(outer, node.shape))
      return Cut{id, Reason::several_uses};
    AxisSet taken = axes_of(outer);
    requests_[each].phase = phase_of(id);
    if (phase_of(id) == Phase::results) {
      Affine position = linearise(outer, ir::row_major_strides(node.shape));
      position.add(bind(cut_.placements[id].chunks, taken), ir::size_of(node.shape));
      requests_[each].source = {id, position};
    } else {
      TensorIndex inner;
      for (std::size_t axis = 0, kept = 0; axis < shape.size(); ++axis) {
        inner.push_back(node.reduces(axis) ? bind(shape[axis], taken) : outer[kept]);
        if (!node.reduces(axis) || node.shape.size() == shape.size()) ++kept;
      }
      for (const NodeId operand : node.operands()) request_operand(each, operand, inner);
    }
    requests_[each].bound = taken - axes_of(outer);
    return {};
  }

  std::optional<Cut> expand_segment_sum(std::size_t each, const ir::Node& node) {
    if (!has_room_for(1)) return Cut{requests_[each].node, Reason::size_limit};
    TensorIndex index = requests_[each].index;
    for (const NodeId bounds : node.operands().first(2))
      request_operand(each, bounds, through_broadcast({index[node.member]}, graph_[bounds].shape));
    const auto axis = static_cast<Axis>(extents_.size());
    extents_.push_back(std::max<std::int64_t>(2, static_cast<std::int64_t>(node.immediate)));
    ragged_ |= requests_[each].bound = AxisSet::of(axis);
    index[node.member] = {};
    index[node.member].steps[axis] = 1;
    request_operand(each, node.operand_ids[2], through_broadcast(index, graph_[node.operand_ids[2]].shape));
    return {};
  }

  const CutGraph& cut_;
  const ir::Graph& graph_;
  std::span<const Task> tasks_;

  std::vector<std::int64_t> extents_;
  AxisSet ragged_;
  std::vector<Root> roots_;
  std::vector<Request> requests_;
  decltype(Requests::by_node) by_node_;
};

}  // namespace

std::variant<Requests, Cuts> request_elements(const CutGraph& graph, std::span<const Task> tasks) {
  return Requester(graph, tasks).run();
}

}  // namespace weft::compiler
