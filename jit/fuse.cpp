// Fusion in two passes: indices are handed down from the results, and then values are built up from the loads.
#include "jit/fuse.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <ranges>

#include "jit/heuristics.hpp"
#include "jit/indexing.hpp"

namespace weft::compiler {
namespace {

using ir::NodeKind;
using Kind = KernelValue::Kind;
using Phase = KernelValue::Phase;

/// One element of one node that the kernel needs.
struct Request {
  NodeId node;
  TensorIndex index;
  /// Whether it is to be loaded, since another kernel stores it.
  bool loaded = false;
  std::vector<std::size_t> operands{};
  AxisSet bound{};
  /// Where the element lies in its operand's buffer, if it is a reshape that reads one directly.
  std::optional<Affine> position{};
  ValueId value = ir::no_value;
};

struct Root {
  Task task;
  TensorIndex index;
  std::size_t request;
};

class Fuser {
 public:
  Fuser(const CutGraph& cut, std::span<const Task> tasks) : cut_(cut), graph_(cut.graph), tasks_(tasks) {}

  std::variant<Fused, Cuts> run() && {
    if (!request_roots()) return Cuts{};
    if (Cuts cuts = hand_indices_down(); !cuts.empty()) return cuts;
    for (const auto& [node, requests] : std::views::reverse(by_node_)) {
      for (const std::size_t each : requests) requests_[each].value = build(requests_[each]);
    }
    for (const Root& root : roots_) add_stores(root);
    merge_axes(kernel_);
    std::ranges::sort(needs_);
    needs_.erase(std::ranges::unique(needs_).begin(), needs_.end());
    return Fused{std::move(kernel_), std::move(needs_)};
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
    return task.kind == Task::Kind::output ? graph_.outputs[task.output].destination.shape : graph_[task.node].shape;
  }

  /// A coordinate that runs over `extent`, on an axis that is not yet `taken`. Reusing an axis of that extent is what
  /// lets reductions and results share sweeps and values.
  Affine bind(std::int64_t extent, AxisSet& taken) {
    Affine coordinate;
    if (extent == 1) return coordinate;
    Axis axis = 0;
    while (axis < std::ssize(kernel_.extents) && (kernel_.extents[axis] != extent || taken.has(axis))) ++axis;
    if (axis == std::ssize(kernel_.extents)) kernel_.extents.push_back(extent);
    taken |= AxisSet::of(axis);
    coordinate.steps[axis] = 1;
    return coordinate;
  }

  bool has_room_for(std::size_t axes) const { return kernel_.extents.size() + axes <= max_axes; }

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
      roots_.push_back({task, index, request(task.node, through_broadcast(index, graph_[task.node].shape))});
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
      if (kind == NodeKind::apply || kind == NodeKind::reduce) return node;
      if (kind != NodeKind::view && kind != NodeKind::reshape) break;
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
        if (size > heuristics::max_kernel_size && !narrowest.empty()) return narrowest;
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
    const int cost = node.kind == NodeKind::reduce ? heuristics::max_recomputed_cost
                                                   : std::max(ir::info(node.op).cost, heuristics::min_recomputed_cost);
    return static_cast<int>(uses) * cost > heuristics::max_recomputed_cost && uses > 1 &&
           ir::size_of(node.shape) <= cut_.largest_buffer;
  }

  std::optional<Cut> expand(std::size_t each) {
    const ir::Node& node = graph_[requests_[each].node];
    switch (node.kind) {
      case NodeKind::apply:
        for (const NodeId operand : node.operands()) {
          request_operand(each, operand, through_broadcast(requests_[each].index, graph_[operand].shape));
        }
        return {};
      case NodeKind::view:
        request_operand(each, node.operand_ids[0], through_view(requests_[each].index, graph_.view(node)));
        return {};
      case NodeKind::reshape: return expand_reshape(each, node);
      case NodeKind::reduce: return expand_reduction(each, node);
      default: return {};
    }
  }

  std::optional<Cut> expand_reshape(std::size_t each, const ir::Node& node) {
    const NodeId id = node.operand_ids[0];
    const ir::Node& source = graph_[id];
    while (true) {
      const Affine position = linearise(requests_[each].index, ir::row_major_strides(node.shape));
      if (is_loaded(id) || (source.kind == NodeKind::input && ir::is_row_major(source.shape, source.strides))) {
        requests_[each].position = position;
        return {};
      }
      auto result = unravel(position, source.shape, kernel_.extents);
      if (auto* index = std::get_if<TensorIndex>(&result)) {
        request_operand(each, id, std::move(*index));
        return {};
      }
      const auto* straddle = std::get_if<Straddle>(&result);
      if (straddle == nullptr || !has_room_for(1)) return Cut{id, Reason::reshape};
      divide_axis(*straddle);
    }
  }

  void divide_axis(Straddle straddle) {
    const auto [outer, extent] = straddle;
    const auto inner = static_cast<Axis>(kernel_.extents.size());
    kernel_.extents[outer] /= extent;
    kernel_.extents.push_back(extent);
    const auto substitute = [&](Affine& coordinate) {
      coordinate.steps[inner] = coordinate.steps[outer];
      coordinate.steps[outer] *= extent;
    };
    for (Root& root : roots_) std::ranges::for_each(root.index, substitute);
    for (Request& each : requests_) {
      std::ranges::for_each(each.index, substitute);
      if (each.position) substitute(*each.position);
      if (each.bound.has(outer)) each.bound |= AxisSet::of(inner);
    }
  }

  std::optional<Cut> expand_reduction(std::size_t each, const ir::Node& node) {
    const NodeId id = requests_[each].node;
    const Shape& shape = graph_[node.operand_ids[0]].shape;
    if (!has_room_for(std::popcount(node.immediate))) return Cut{id, Reason::size_limit};
    const TensorIndex outer = requests_[each].index;
    AxisSet taken = axes_of(outer);
    if (phase_of(id) == Phase::results) {
      Affine position = linearise(outer, ir::row_major_strides(node.shape));
      position.add(bind(cut_.placements[id].chunks, taken), ir::size_of(node.shape));
      requests_[each].position = position;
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

  ValueId intern(const KernelValue& value) {
    hasher_.clear();
    hasher_.add(value.kind, value.dtype, value.op, value.accuracy, value.reducer, value.phase, value.immediate,
                value.axes.bits(), value.bound.bits());
    for (const ValueId operand : value.operands()) hasher_.add(operand);
    const auto [found, is_new] = interned_.try_emplace(hasher_.finish(), kernel_.size());
    if (is_new) kernel_.values.push_back(value);
    return found->second;
  }

  template <class T>
  static std::uint64_t index_in(std::vector<T>& list, const T& item) {
    const auto index = static_cast<std::uint64_t>(std::ranges::find(list, item) - list.begin());
    if (index == list.size()) list.push_back(item);
    return index;
  }

  ValueId load(const Access& from, NodeId origin) {
    return intern({.kind = Kind::load,
                   .dtype = from.dtype,
                   .immediate = index_in(kernel_.loads, from),
                   .axes = from.at.axes(),
                   .origin = origin});
  }

  /// An element of an input, or of a node that another kernel stores.
  ValueId load_node(NodeId id, const Affine& position) {
    if (!is_loaded(id)) return load(input_at(graph_[id], position), id);
    needs_.push_back({id, Task::Kind::stored});
    return load(cut_.stored_at(id, position), id);
  }

  ValueId build(const Request& request) {
    const NodeId id = request.node;
    const ir::Node& node = graph_[id];
    if (request.loaded) return load_node(id, linearise(request.index, ir::row_major_strides(node.shape)));

    KernelValue value{
        .dtype = node.dtype, .op = node.op, .accuracy = node.accuracy, .reducer = node.reducer, .origin = id};
    for (const std::size_t operand : request.operands) {
      value.operand_ids[value.arity++] = requests_[operand].value;
      value.axes |= kernel_.values[requests_[operand].value].axes;
    }
    switch (node.kind) {
      case NodeKind::input: return load_node(id, linearise(request.index, node.strides));
      case NodeKind::scalar:
      case NodeKind::constant:
        value.kind = node.kind == NodeKind::scalar ? Kind::scalar : Kind::constant;
        value.immediate = node.immediate;
        break;
      case NodeKind::iota:
        value.kind = Kind::position;
        value.immediate = index_in(kernel_.positions, linearise(request.index, node.strides));
        value.axes = kernel_.positions[value.immediate].axes();
        break;
      case NodeKind::apply: value.kind = Kind::apply; break;
      case NodeKind::reduce:
        if (request.bound.empty()) return value.operands().back();
        value.kind = Kind::reduce;
        value.phase = phase_of(id);
        value.axes = axes_of(request.index);
        value.bound = request.bound;
        if (value.phase != Phase::results) break;
        needs_.push_back({id, Task::Kind::chunks});
        for (; value.arity < node.arity; ++value.arity) {
          value.operand_ids[value.arity] = load(cut_.chunks_at(id, value.arity, *request.position), id);
        }
        break;
      default: return request.position ? load_node(node.operand_ids[0], *request.position) : value.operand_ids[0];
    }
    return intern(value);
  }

  void add_stores(const Root& root) {
    const ir::Node& node = graph_[root.task.node];
    const ValueId value = requests_[root.request].value;
    const AxisSet axes = axes_of(root.index);
    if (root.task.kind == Task::Kind::output) {
      const ir::Destination& to = graph_.outputs[root.task.output].destination;
      kernel_.stores.push_back({{to.slot, node.dtype, to.aligned, linearise(root.index, to.strides)}, value, axes});
      kernel_.stores.back().to.at.offset += to.offset;
      return;
    }
    const Affine position = linearise(root.index, ir::row_major_strides(node.shape));
    if (root.task.kind == Task::Kind::stored) {
      kernel_.stores.push_back({cut_.stored_at(root.task.node, position), value, axes});
      return;
    }
    kernel_.chunks = cut_.placements[root.task.node].chunks;
    for (int member = 0; member < node.arity; ++member) {
      kernel_.stores.push_back(
          {cut_.chunks_at(root.task.node, member, position), value, axes, member, ir::size_of(node.shape)});
    }
  }

  const CutGraph& cut_;
  const ir::Graph& graph_;
  std::span<const Task> tasks_;

  std::vector<Root> roots_;
  std::vector<Request> requests_;
  std::map<NodeId, std::vector<std::size_t>, std::greater<>> by_node_;

  Kernel kernel_;
  std::vector<Task> needs_;
  std::unordered_map<ir::Hash, ValueId, ir::Hash::Bucket> interned_;
  ir::Hasher hasher_;
};

}  // namespace

std::variant<Fused, Cuts> fuse(const CutGraph& graph, std::span<const Task> tasks) { return Fuser(graph, tasks).run(); }

}  // namespace weft::compiler
