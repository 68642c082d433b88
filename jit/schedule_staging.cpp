// Chooses what a CPU transposes through local arrays, and the shape of the tiles that do so.
#include <algorithm>

#include "jit/heuristics.hpp"
#include "jit/schedule_parts.hpp"

namespace weft::compiler {
namespace {

namespace limits = heuristics::cpu;
using Kind = KernelValue::Kind;

/// Those of `among` that together run over a few contiguous elements.
AxisSet short_rows(const Kernel& kernel, const Affine& at, AxisSet among) {
  AxisSet rows;
  for (std::int64_t length = 1, before = 0; length != before;) {
    before = length;
    for (const Axis axis : among - rows) {
      if (at.steps[axis] != length || length * kernel.extents[axis] > heuristics::max_fixed_extent) continue;
      length *= kernel.extents[axis];
      rows |= AxisSet::of(axis);
    }
  }
  return rows;
}

class Finder {
 public:
  Finder(const Kernel& kernel, const Schedule& schedule, Axis columns, int register_bytes)
      : kernel_(kernel),
        schedule_(schedule),
        columns_(columns),
        register_bytes_(register_bytes),
        around_(axes_around(schedule.root, columns)),
        inside_(axes_inside(schedule.root, columns)) {}

  void add_to(std::vector<Staged>& all) const {
    const auto add = [&](Staged staged) {
      const auto has_other_tiles = [&](const Staged& each) { return each.is_for_tile && each.rows != staged.rows; };
      int bytes = step_bytes(staged, schedule_);
      for (const Staged& each : all) bytes += step_bytes(each, schedule_);
      const bool fits = all.size() < limits::max_staged_arrays && bytes <= limits::step_staged_bytes;
      if (fits && !(staged.is_for_tile && std::ranges::any_of(all, has_other_tiles))) all.push_back(std::move(staged));
    };
    for (std::size_t each = 0; each < kernel_.stores.size(); ++each) {
      const Store& store = kernel_.stores[each];
      std::optional<Staged> staged = arrangement(store.to.at, ir::memory_type(store.to.dtype));
      if (!staged || !staged->has_short_rows || store.chunk_stride != 0 || staged->rows.has(schedule_.split)) continue;
      staged->store = each;
      add(*std::move(staged));
    }

    const std::vector<const Affine*> layouts = common_layouts();
    ValueSet is_absorbed(kernel_.values.size());
    for (ValueId id = kernel_.size(); id-- > 0;) {
      const KernelValue& value = kernel_.values[id];
      const bool is_load = value.kind == Kind::load;
      if (layouts[id] == nullptr || is_absorbed[id] || (!is_load && !combines_arrays(value))) continue;
      std::optional<Staged> staged =
          arrangement(*layouts[id], is_load ? ir::memory_type(value.dtype) : ir::register_type(value.dtype));
      if (!staged) continue;
      collect_formula(id, *staged);
      for (const ValueId each : staged->absorbed) is_absorbed[each] = true;
      add(*std::move(staged));
    }
  }

 private:
  /// For each value that is a plain load, or a cheap function of numbers and of loads that lie alike and serve nothing
  /// else: how those loads lie.
  std::vector<const Affine*> common_layouts() const {
    constexpr ValueId several = -2;
    std::vector<ValueId> user(kernel_.values.size(), ir::no_value);
    for (ValueId id = 0; id < kernel_.size(); ++id) {
      for (const ValueId operand : kernel_.values[id].operands())
        user[operand] = user[operand] == ir::no_value || user[operand] == id ? id : several;
    }
    for (const Store& store : kernel_.stores) user[store.value] = several;

    std::vector<const Affine*> layouts(kernel_.values.size());
    for (ValueId id = 0; id < kernel_.size(); ++id) {
      const KernelValue& value = kernel_.values[id];
      if (value.kind == Kind::load && value.arity == 0) layouts[id] = &kernel_.loads[value.immediate].at;
      if (value.kind != Kind::apply || ir::info(value.op).cost > limits::max_staged_operation_cost) continue;
      const Affine* common = nullptr;
      const auto fits = [&](ValueId operand) {
        if (kernel_.values[operand].kind == Kind::scalar || kernel_.values[operand].kind == Kind::constant) return true;
        if (common == nullptr) common = layouts[operand];
        return layouts[operand] != nullptr && user[operand] == id && layouts[operand]->steps == common->steps;
      };
      if (std::ranges::all_of(value.operands(), fits)) layouts[id] = common;
    }
    return layouts;
  }

  bool combines_arrays(const KernelValue& value) const {
    const auto is_array = [&](ValueId id) { return !kernel_.values[id].axes.empty(); };
    const ValueId first = *std::ranges::find_if(value.operands(), is_array);
    return std::ranges::any_of(value.operands(), [&](ValueId id) { return id != first && is_array(id); });
  }

  void collect_formula(ValueId last, Staged& staged) const {
    ValueSet needed(last + 1);
    needed[last] = true;
    for (ValueId id = last; id >= 0; --id) {
      if (!needed[id]) continue;
      for (const ValueId operand : kernel_.values[id].operands()) needed[operand] = true;
      staged.formula.push_back(id);
      if (id != last && !kernel_.values[id].axes.empty()) staged.absorbed.push_back(id);
    }
    std::ranges::reverse(staged.formula);
  }

  std::optional<Staged> arrangement(const Affine& at, DType dtype) const {
    const std::int64_t stride = at.steps[columns_];
    const AxisSet axes = at.axes();
    if (stride == 0 || stride == 1 || axes.meets(kernel_.ragged | (around_ & inside_))) return {};
    Staged staged{.at = at, .dtype = dtype == bool_ ? u8 : dtype, .rows = axes & inside_, .columns = columns_};
    const int side = std::min(limits::max_block_side, register_bytes_ / ir::bytes_of(staged.dtype));
    return staged.rows.empty() ? for_tile(std::move(staged), side) : for_step(std::move(staged), side);
  }

  std::optional<Staged> for_step(Staged staged, int side) const {
    const int lanes = schedule_.axes[columns_].lanes;
    side = std::min(side, lanes);
    if (side < limits::min_block_side || lanes > limits::max_block_side || kernel_.extents[columns_] < lanes) return {};
    if (short_rows(kernel_, staged.at, staged.rows) == staged.rows) {
      const auto length = static_cast<int>(kernel_.points(staged.rows));
      staged.block = {side, length, staged.at.steps[columns_] == length};
      staged.has_short_rows = true;
      staged.height = length;
      const bool needs_masks = !staged.block.is_dense && length < side;
      return needs_masks && !has_mask_registers(register_bytes_) ? std::nullopt : std::optional(staged);
    }
    const Axis axis = *staged.rows.begin();
    const std::int64_t length = ir::divide_up(kernel_.extents[axis], axis == schedule_.split ? kernel_.chunks : 1);
    if (staged.rows.size() > 1 || staged.at.steps[axis] != 1 || length < side) return {};
    if (length > limits::max_step_staged_row) {
      if (schedule_.split != no_axis || !is_reduced_whole(axis)) return {};
      staged.chunks_needed = ir::divide_up(length, limits::max_step_staged_row);
    }
    staged.block = {side, side, false};
    staged.height =
        length > limits::max_step_staged_row / 4 ? limits::max_step_staged_row : limits::max_step_staged_row / 4;
    return staged;
  }

  bool is_reduced_whole(Axis axis) const {
    return std::ranges::any_of(kernel_.values, [&](const KernelValue& value) {
      return value.bound == AxisSet::of(axis) && value.phase == KernelValue::Phase::whole &&
             value.axes == schedule_.outer;
    });
  }

  /// All of the access must lie inside a tile.
  std::optional<Staged> for_tile(Staged staged, int side) const {
    if (schedule_.split != no_axis || schedule_.vectorised().size() != 1) return {};
    AxisSet in_tile = schedule_.axes[columns_].fixed ? AxisSet::of(columns_) : AxisSet();
    for (const Axis axis : schedule_.tiled) in_tile |= AxisSet::of(axis);
    const auto rows = std::ranges::find_if(schedule_.tiled, [&](Axis axis) { return staged.at.steps[axis] == 1; });
    if (!staged.at.axes().within(in_tile) || rows == schedule_.tiled.end() || kernel_.extents[*rows] < side ||
        kernel_.extents[columns_] < std::max(side, schedule_.axes[columns_].lanes)) {
      return {};
    }
    staged.rows = AxisSet::of(*rows);
    staged.is_for_tile = true;
    staged.block = {side, side, false};
    return staged;
  }

  const Kernel& kernel_;
  const Schedule& schedule_;
  Axis columns_;
  int register_bytes_;
  AxisSet around_;
  AxisSet inside_;
};

/// The size of equal parts of at most about `most`.
int even_part(std::int64_t extent, std::int64_t most, int granule) {
  return static_cast<int>(
      ir::round_up(ir::divide_up(extent, ir::divide_up(extent, std::max<std::int64_t>(most, granule))), granule));
}

/// A tile is a rectangle of two axes, at one point of the other axes of its arrays. Those have a few sizes, so that
/// matrices of many shapes share a kernel.
void size_tile_arrays(const Kernel& kernel, Schedule& schedule) {
  std::erase_if(schedule.staged, [&](const Staged& staged) {
    return staged.is_for_tile && kernel.extents[staged.columns] < widest_step(schedule, staged.columns);
  });
  const auto first = std::ranges::find(schedule.staged, true, &Staged::is_for_tile);
  if (first == schedule.staged.end()) return;
  int bytes = 0;
  for (const Staged& staged : schedule.staged) bytes += staged.is_for_tile ? ir::bytes_of(staged.dtype) : 0;

  const auto [rows, columns] = std::pair(*first->rows.begin(), first->columns);
  const int step = std::max(limits::max_block_side, widest_step(schedule, columns));
  const int widest =
      std::max<int>(step, std::bit_floor<unsigned>(
                              std::min(limits::max_staged_row, limits::staged_bytes / limits::max_block_side / bytes)));
  const int room = kernel.extents[columns] <= widest / 8 ? std::max(step, widest / 8) : widest;
  const auto height = static_cast<int>(ir::round_up(limits::staged_bytes / bytes / widest, limits::max_block_side));
  const auto share = static_cast<std::int64_t>(kernel.points(schedule.outer) / limits::min_staged_tiles / room);
  for (const Axis axis : schedule.tiled) schedule.axes[axis].tile = 1;
  if (!schedule.axes[columns].fixed) schedule.axes[columns].tile = even_part(kernel.extents[columns], room, step);
  schedule.axes[rows].tile =
      even_part(kernel.extents[rows], std::min<std::int64_t>(height, share), limits::max_block_side);
  // A row has room for a masked step too, which also keeps its length from being a power of two.
  for (Staged& staged : schedule.staged) {
    if (!staged.is_for_tile) continue;
    staged.height = height;
    staged.pitch = room + std::max(schedule.axes[columns].lanes, staged.block.side);
    staged.widest_step = std::max(staged.block.side, widest_step(schedule, columns));
  }
}

}  // namespace

int step_bytes(const Staged& staged, const Schedule& schedule) {
  return staged.is_for_tile ? 0 : staged.height * schedule.axes[staged.columns].lanes * ir::bytes_of(staged.dtype);
}

std::vector<Staged> find_staged(const Kernel& kernel, const Schedule& schedule, int register_bytes) {
  std::vector<Staged> all;
  for (const Axis columns : schedule.choices.stage != false ? schedule.vectorised() : AxisSet()) {
    const auto is_across = [&](const Access& access) { return is_strided(access, columns); };
    if (std::ranges::any_of(kernel.loads, is_across) || std::ranges::any_of(kernel.stores, is_across, &Store::to))
      Finder(kernel, schedule, columns, register_bytes).add_to(all);
  }
  return all;
}

void size_staged(const Kernel& kernel, Schedule& schedule) {
  size_tile_arrays(kernel, schedule);
  // A block that would leave its tile moves back, which in the first tile it cannot.
  for (const Staged& staged : schedule.staged) {
    for (const Axis axis : staged.rows) {
      std::int64_t& tile = schedule.axes[axis].tile;
      if (tile != 0 && axis != schedule.split) tile = ir::round_up(tile, staged.block.length);
    }
  }
}

// First the short rows that the lanes would cross, and then also the axes along which such an operand repeats.
std::vector<AxisSet> worth_sinking(const Kernel& kernel, const Loop& root, Axis lanes) {
  const AxisSet others = kernel.axes() - AxisSet::of(lanes);
  AxisSet rows;
  AxisSet repeats;
  kernel.for_each_access([&](const Access& access) {
    if (is_strided(access, lanes)) rows |= short_rows(kernel, access.at, others);
  });
  for (const Access& load : kernel.loads) {
    if (is_strided(load, lanes)) repeats |= others - load.at.axes();
  }
  // Not those that would make the lanes walk down the columns of a large operand.
  for (const Access& load : kernel.loads) {
    if (!is_strided(load, lanes) || kernel.bytes(load) <= limits::max_column_walk_bytes) continue;
    for (const Axis axis : repeats) {
      if (std::abs(load.at.steps[axis]) > std::abs(load.at.steps[lanes])) repeats = repeats - AxisSet::of(axis);
    }
  }
  const AxisSet around = kernel.ragged.empty() ? axes_around(root, lanes) : AxisSet();
  std::vector<AxisSet> sets;
  if (rows.meets(around)) sets.push_back(rows & around);
  if (repeats.meets(around - rows)) sets.push_back((rows | repeats) & around);
  return sets;
}

}  // namespace weft::compiler
