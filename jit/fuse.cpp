// The second half of fusion: builds a value for each element that was requested, from the loads up.
#include "jit/fuse.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <utility>

#include "jit/requests.hpp"

namespace weft::compiler {
namespace {

using ir::NodeKind;
using ir::Op;
using Kind = KernelValue::Kind;
using Phase = KernelValue::Phase;

template <class T>
std::uint64_t index_in(std::vector<T>& list, const T& item) {
  const auto index = static_cast<std::uint64_t>(std::ranges::find(list, item) - list.begin());
  if (index == list.size()) list.push_back(item);
  return index;
}

DType narrowest_for(std::int64_t low, std::int64_t high) {
  return std::in_range<std::int32_t>(low) && std::in_range<std::int32_t>(high) ? i32 : i64;
}

class Fuser {
 public:
  Fuser(const CutGraph& cut, const Requests& requests)
      : cut_(cut), graph_(cut.graph), requests_(requests), values_(requests.all.size()) {
    kernel_.extents = requests.extents;
  }

  Fused run() && {
    for (const auto& [node, requests] : std::views::reverse(requests_.by_node)) {
      origin_ = node;
      for (const std::size_t each : requests) values_[each] = build(requests_.all[each]);
    }
    for (const Root& root : requests_.roots) add_stores(root);
    merge_axes(kernel_);
    std::ranges::sort(needs_);
    needs_.erase(std::ranges::unique(needs_).begin(), needs_.end());
    return Fused{std::move(kernel_), std::move(needs_)};
  }

 private:
  /// Operands that are `no_value` are left out.
  ValueId intern(KernelValue value, std::span<const ValueId> operands = {}) {
    hasher_.clear();
    for (const ValueId operand : operands) {
      if (operand == ir::no_value) continue;
      value.operand_ids[value.arity++] = operand;
      if (!value.is_reduction()) value.axes |= kernel_.values[operand].axes;
      hasher_.add(operand);
    }
    hasher_.add(value.kind, value.dtype, value.op, value.accuracy, value.reducer, value.member, value.phase,
                value.immediate, value.axes.bits(), value.bound.bits(),
                value.combiner != nullptr ? value.combiner->hash : ir::Hash());
    value.origin = origin_;
    const auto [found, is_new] = interned_.try_emplace(hasher_.finish(), kernel_.size());
    if (is_new) kernel_.values.push_back(value);
    return found->second;
  }

  ValueId apply(Op op, DType dtype, std::initializer_list<ValueId> operands) {
    return intern({.kind = Kind::apply, .dtype = dtype, .op = op}, operands);
  }

  /// Its offset is an argument of the kernel, so this also serves for any number that comes from a shape.
  ValueId position(const Affine& at, DType dtype) {
    return intern(
        {.kind = Kind::position, .dtype = dtype, .immediate = index_in(kernel_.positions, at), .axes = at.axes()});
  }

  ValueId is_negative(const Affine& at) {
    const auto [low, high] = range_of(at, kernel_.extents);
    const DType dtype = narrowest_for(low, high);
    return apply(Op::less, bool_, {position(at, dtype), intern({.dtype = dtype})});
  }

  /// Whether `index` lies inside `shape`. Where it always does, there is no value.
  ValueId inside(const TensorIndex& index, const Shape& shape) {
    ValueId all = ir::no_value;
    const auto require_negative = [&](const Affine& at) {
      if (range_of(at, kernel_.extents).second < 0) return;
      const ValueId holds = is_negative(at);
      all = all == ir::no_value ? holds : apply(Op::bitwise_and, bool_, {all, holds});
    };
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      Affine before_start{.offset = -1};
      before_start.add(index[axis], -1);
      require_negative(before_start);
      require_negative({index[axis].offset - shape[axis], index[axis].steps});
    }
    return all;
  }

  ValueId load(const Access& from, ValueId mask, ValueId offset = ir::no_value) {
    return intern(
        {.kind = Kind::load, .dtype = from.dtype, .immediate = index_in(kernel_.loads, from), .axes = from.at.axes()},
        std::array{mask, offset});
  }

  /// An element of an input, or of a node that another kernel stores.
  Access access(const Located& element) {
    cut_.add_writers(element.holder, needs_);
    return cut_.held_at(element.holder, element.position);
  }

  ValueId gather(const Request& request, ValueId mask) {
    const ir::Node& node = graph_[request.node];
    Access from = access(*request.source);
    from.gather_step = std::exchange(from.at.steps[gathered_axis], 0);
    from.gather_extent = graph_[node.operand_ids[0]].shape[node.immediate];
    // The lowering adds the lanes' own offsets to this one, in its dtype.
    const auto [low, high] = range_of({0, from.at.steps}, kernel_.extents);
    const DType dtype = narrowest_for(0, high - low + std::abs(from.gather_step) * from.gather_extent);
    ValueId offset = apply(Op::astype, dtype, {values_[request.operands.front()]});
    if (from.gather_step != 1) offset = apply(Op::multiply, dtype, {offset, position({from.gather_step}, dtype)});
    return load(from, mask, offset);
  }

  /// Each part takes over where its own index stops being negative.
  ValueId join(const Request& request) {
    const ir::Node& node = graph_[request.node];
    ValueId value = values_[request.operands.front()];
    for (const std::size_t part : std::span(request.operands).subspan(1)) {
      value =
          apply(Op::where, node.dtype, {is_negative(requests_.all[part].index[node.immediate]), value, values_[part]});
    }
    return value;
  }

  ValueId reduction(const Request& request, std::vector<ValueId> operands) {
    const ir::Node& node = graph_[request.node];
    if (request.bound.empty()) return operands[node.member];
    if (request.phase == Phase::results) {
      needs_.push_back({request.node, Task::Kind::chunks});
      const ValueId mask = inside(request.index, node.shape);
      for (int member = 0; member < node.arity; ++member)
        operands.push_back(load(cut_.chunks_at(request.node, member, request.source->position), mask));
    }
    return intern({.kind = Kind::reduce,
                   .dtype = node.dtype,
                   .reducer = node.reducer,
                   .phase = request.phase,
                   .combiner = node.combiner.get(),
                   .member = node.member,
                   .axes = axes_of(request.index),
                   .bound = request.bound},
                  operands);
  }

  ValueId segment_sum(const Request& request, std::span<const ValueId> operands) {
    const ir::Node& node = graph_[request.node];
    kernel_.ragged |= request.bound;
    kernel_.ragged_end = std::max(kernel_.ragged_end, graph_[node.operand_ids[2]].shape[node.member]);
    return intern({.kind = Kind::reduce,
                   .dtype = node.dtype,
                   .is_ragged = true,
                   .axes = axes_of(request.index),
                   .bound = request.bound},
                  operands);
  }

  ValueId build(const Request& request) {
    const NodeId id = request.node;
    const ir::Node& node = graph_[id];
    const auto mask = [&] { return inside(request.index, node.shape); };
    if (request.loaded) return load(access({id, linearise(request.index, ir::row_major_strides(node.shape))}), mask());

    std::vector<ValueId> operands;
    for (const std::size_t operand : request.operands) operands.push_back(values_[operand]);
    switch (node.kind) {
      case NodeKind::input:
        return load(
            {static_cast<Slot>(node.immediate), node.dtype, node.aligned, linearise(request.index, node.strides)},
            mask());
      case NodeKind::scalar: return intern({.kind = Kind::scalar, .dtype = node.dtype, .immediate = node.immediate});
      case NodeKind::constant:
        return intern({.kind = Kind::constant, .dtype = node.dtype, .immediate = node.immediate});
      case NodeKind::iota: return position(linearise(request.index, node.strides), node.dtype);
      case NodeKind::apply:
        return intern({.kind = Kind::apply, .dtype = node.dtype, .op = node.op, .accuracy = node.accuracy}, operands);
      case NodeKind::checked: {
        const ValueId extent = position({static_cast<std::int64_t>(node.immediate)}, graph_[node.operand_ids[0]].dtype);
        return intern({.kind = Kind::checked, .dtype = node.dtype}, std::array{operands[0], extent, mask()});
      }
      case NodeKind::join: return join(request);
      case NodeKind::gather: return gather(request, mask());
      case NodeKind::reduce: return reduction(request, std::move(operands));
      case NodeKind::segment_sum: return segment_sum(request, operands);
      default: return request.source ? load(access(*request.source), mask()) : operands[0];
    }
  }

  void add_stores(const Root& root) {
    const ir::Node& node = graph_[root.task.node];
    const ValueId value = values_[root.request];
    const AxisSet axes = axes_of(root.index);
    if (root.task.kind == Task::Kind::output) {
      kernel_.stores.push_back({cut_.written_by(graph_.outputs[root.task.output], root.index), value, axes});
      return;
    }
    Affine position = linearise(root.index, ir::row_major_strides(node.shape));
    if (root.task.kind == Task::Kind::piece)
      position.offset += cut_.placements[root.task.node].pieces[root.task.output].offset;
    if (root.task.kind != Task::Kind::chunks) {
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
  const Requests& requests_;

  /// By request.
  std::vector<ValueId> values_;
  /// The node whose elements are being built.
  NodeId origin_ = 0;
  Kernel kernel_;
  std::vector<Task> needs_;
  std::unordered_map<ir::Hash, ValueId, ir::Hash::Bucket> interned_;
  ir::Hasher hasher_;
};

}  // namespace

std::variant<Fused, Cuts> fuse(const CutGraph& graph, std::span<const Task> tasks) {
  std::variant<Requests, Cuts> requests = request_elements(graph, tasks);
  if (auto* cuts = std::get_if<Cuts>(&requests)) return std::move(*cuts);
  return Fuser(graph, std::get<Requests>(requests)).run();
}

}  // namespace weft::compiler
