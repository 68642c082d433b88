// The cost model.
#include "jit/cost.hpp"

#include <algorithm>
#include <cmath>

#include "jit/heuristics.hpp"

namespace weft::compiler {
namespace {

// For each lane of an access that is not contiguous.
constexpr double gather_cost = 1.5;
constexpr double scatter_cost = 2;
constexpr double shuffled_cost = 3;
/// A store, which in a burst of them overlaps no arithmetic, and a shuffle of two vectors where no one instruction does
/// it.
constexpr double staged_store_cost = 6;
constexpr double narrow_shuffle_cost = 1.5;
/// Writing a block to its array, and waiting to read it back.
constexpr double array_bytes_per_cost = 16;
/// For each shuffle of a block that does not fit in the registers.
constexpr double spill_cost = 1;
/// Filling an array with long rows from beyond the caches, which overlaps no arithmetic.
constexpr double burst_factor = 1.3;
/// Processors with 512-bit vectors run more of the narrower ones at once.
constexpr double narrow_vector_cost = 0.7;
constexpr double check_cost = 6;
constexpr double loop_entry_cost = 2;
constexpr double masked_step_cost = 6;
/// Without mask registers, some processors take a masked store apart.
constexpr double masked_store_cost = 16;
/// Where the mask is a constant, and has a register of its own.
constexpr double fixed_mask_cost = 1;
/// Each halving of a vector is a shuffle and a combination, and waits for the one before.
constexpr double halving_cost = 1;
/// More, if it has to break ties between positions.
constexpr double tie_cost = 3;
/// More, if the next sweep cannot start without the result.
constexpr double awaited_halving_cost = 2;

double combination_cost(const KernelValue& reduction) {
  if (reduction.combiner != nullptr) {
    const ir::Graph& graph = reduction.combiner->graph;
    double cost = 0;
    for (NodeId id = 0; id < graph.size(); ++id) cost += ir::info(graph[id].op).cost;
    return cost;
  }
  if (reduction.terms().size() > 1) return 5;
  return reduction.reducer == ir::Reducer::max || reduction.reducer == ir::Reducer::min ? 2.5 : 1;
}

}  // namespace

int CostModel::lanes(AxisSet axes) const {
  int widest = 1;
  for (const Axis axis : axes) widest = std::max(widest, lanes_[axis]);
  return widest;
}

double CostModel::registers(AxisSet axes, DType dtype) const {
  const double whole = static_cast<double>(lanes(axes) * ir::bytes_of(ir::register_type(dtype))) / register_bytes_;
  return std::max(has_mask_registers(register_bytes_) && lanes(axes) > 1 ? narrow_vector_cost : 1, whole);
}

double CostModel::access(const Access& access, double scalar_cost) const {
  const AxisSet axes = access.at.axes();
  for (const Axis axis : axes) {
    if (lanes_[axis] == 1 || access.at.steps[axis] == 1) continue;
    return is_shuffled(access.at.steps[axis]) ? shuffled_cost * registers(axes, access.dtype)
                                              : scalar_cost * lanes_[axis];
  }
  return registers(axes, access.dtype);
}

double CostModel::value(ValueId id) const {
  const KernelValue& value = kernel_.values[id];
  for (const Staged& staged : staged_) {
    if (staged.absorbs(id)) return 0;
    if (staged.gives(id)) return registers(value.axes, value.dtype);
  }
  switch (value.kind) {
    case KernelValue::Kind::load: {
      const Access& from = kernel_.loads[value.immediate];
      const int offsets = from.gather_extent != 0 ? lanes(kernel_.values[value.operands().back()].axes) : 1;
      return offsets > 1 ? gather_cost * offsets : access(from, gather_cost);
    }
    case KernelValue::Kind::checked: return check_cost * registers(value.axes, value.dtype);
    case KernelValue::Kind::position: return registers(value.axes, value.dtype);
    case KernelValue::Kind::apply: return ir::info(value.op).cost * registers(value.axes, value.dtype);
    case KernelValue::Kind::reduce: return kernel_.points(value.bound) * combination_cost(value) + loop_entry_cost;
    default: return 0;
  }
}

double CostModel::staging(const Staged& staged) const {
  const Block& block = staged.block;
  double run = staged.store ? staged_store_cost : 0;
  for (const ValueId id : staged.formula) {
    const KernelValue& value = kernel_.values[id];
    if (!value.axes.empty()) run += value.kind == KernelValue::Kind::load ? 1 : ir::info(value.op).cost;
  }
  const double shuffle =
      (has_mask_registers(register_bytes_) ? 1 : narrow_shuffle_cost) + (block.length > block.side ? spill_cost : 0);
  const double whole =
      run * block.runs() + shuffle * block.shuffles() + register_bytes_ / array_bytes_per_cost * block.length;
  const bool is_burst =
      !staged.is_for_tile && !staged.store && kernel_.points(staged.rows) > heuristics::cpu::max_block_side &&
      kernel_.points(staged.at.axes()) * ir::bytes_of(staged.dtype) > heuristics::cpu::min_prefetched_bytes;
  return (is_burst ? burst_factor : 1) * whole / block.length * lanes_[staged.columns] / block.side;
}

double CostModel::recomputation(ValueId id, Axis axis) const {
  ValueSet needed(id + 1);
  needed[id] = true;
  double cost = 0;
  for (ValueId each = id; each >= 0; --each) {
    if (!needed[each] || !kernel_.values[each].axes.has(axis)) continue;
    cost += value(each);
    for (const ValueId operand : kernel_.values[each].operands()) needed[operand] = true;
  }
  return cost;
}

double CostModel::step(const Loop& loop) const {
  auto cost = static_cast<double>(loop.keeps.size());
  for (const ValueId id : loop.computes) cost += value(id);
  for (const ValueId id : loop.accumulates) {
    cost += combination_cost(kernel_.values[id]) * registers(loop.open, kernel_.values[id].dtype);
  }
  for (const std::size_t store : loop.stores) {
    const Access& to = kernel_.stores[store].to;
    const bool is_staged = std::ranges::count(staged_, std::optional(store), &Staged::store) != 0;
    cost += is_staged ? registers(to.at.axes(), to.dtype) : access(to, scatter_cost);
  }
  return cost;
}

double CostModel::masking(const Loop& loop, bool is_straight) const {
  if (is_straight) return fixed_mask_cost;
  const bool has_slow_stores = on_cpu_ && !has_mask_registers(register_bytes_);
  return masked_step_cost + (has_slow_stores ? masked_store_cost * static_cast<double>(loop.stores.size()) : 0);
}

// A GPU runs other warps while one waits.
double CostModel::folding(const Loop& loop, bool is_awaited) const {
  double cost = on_cpu_ && is_awaited && !loop.spans.empty() ? awaited_halving_cost * std::log2(lanes_[loop.axis]) : 0;
  for (const ValueId id : loop.spans) {
    const KernelValue& reduction = kernel_.values[id];
    const bool has_ties = on_cpu_ && reduction.combiner == nullptr && reduction.terms().size() > 1;
    cost +=
        std::log2(lanes(reduction.bound)) * (halving_cost + combination_cost(reduction) + (has_ties ? tie_cost : 0));
  }
  return cost;
}

double CostModel::total(const Loop& loop) const {
  double body = 1 + step(loop);
  for (const Loop& inner : loop.inner) body += total(inner) + folding(inner, &inner != &loop.inner.back());
  if (loop.axis == no_axis) return body;
  for (const Staged& staged : staged_) {
    if (!staged.serves(loop)) continue;
    const int length = staged.block.length;
    body += staging(staged) * (staged.is_for_tile ? 1 : std::ceil(kernel_.points(staged.rows) / length) * length);
  }

  const std::int64_t extent = kernel_.extents[loop.axis];
  const int count = lanes_[loop.axis];
  const bool is_straight =
      count > 1 && extent <= 2 * count && loop.open.size() > 1 && has_mask_registers(register_bytes_);
  return (is_straight ? 0 : loop_entry_cost) + body * static_cast<double>(ir::divide_up(extent, count)) +
         (extent % count != 0 ? masking(loop, is_straight) : 0);
}

}  // namespace weft::compiler
