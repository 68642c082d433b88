// How wide a GPU's accesses can be, when they are made, and how they are indexed.
#include <cstdlib>
#include <limits>
#include <set>

#include "jit/heuristics.hpp"
#include "jit/schedule_gpu.hpp"

namespace weft::compiler::gpu {
namespace {

namespace limits = heuristics::gpu;

/// Masked threads compute indices too, up to a tile or a kept row past the end of each axis.
bool fits_32_bits(const Kernel& kernel, const Schedule& schedule) {
  const auto padded = [&](Axis axis) {
    const AxisSchedule& chosen = schedule.axes[axis];
    const std::int64_t span = chosen.lanes * schedule.threads(axis);
    std::int64_t end = axis == schedule.split ? chosen.tile * kernel.chunks : kernel.extents[axis];
    if (kernel.ragged.has(axis)) end = kernel.ragged_end;
    return static_cast<double>(end) + static_cast<double>(std::max(chosen.unrolled, span * heuristics::block_terms));
  };
  double reach = 0;
  const auto cover = [&](const Affine& index, double sum = 0) {
    for (const Axis axis : index.axes()) sum += padded(axis) * static_cast<double>(std::abs(index.steps[axis]));
    reach = std::max(reach, sum);
  };
  for (const Axis axis : kernel.axes()) reach = std::max(reach, padded(axis));
  for (const Store& store : kernel.stores) {
    reach = std::max(reach, static_cast<double>(store.chunk_stride) * static_cast<double>(kernel.chunks));
  }
  kernel.for_each_access([&](const Access& access) {
    cover(access.at, static_cast<double>(std::abs(access.gather_step) * access.gather_extent));
  });
  std::ranges::for_each(kernel.positions, cover);
  return reach < std::numeric_limits<std::int32_t>::max();
}

void choose_early_loads(const Kernel& kernel, Schedule& schedule) {
  std::int64_t held = 0;
  for (const KernelValue* load : main_loads(kernel)) {
    held += elements_per_thread(schedule, load->axes);
    if (held <= limits::max_early_elements) schedule.early_loads.push_back(load->immediate);
  }
}

void pair_stores(const Kernel& kernel, Schedule& schedule) {
  for (std::size_t first = 0; first + 1 < kernel.stores.size(); ++first) {
    const Store& store = kernel.stores[first];
    Access beside = store.to;
    ++beside.at.offset;
    const auto shares_buffer = [&](const Store& other) { return other.to.buffer == beside.buffer; };
    if (kernel.stores[first + 1].to == beside && kernel.stores[first + 1].axes == store.axes &&
        std::ranges::count_if(kernel.stores, shares_buffer) == 2 && store.chunk_stride == 0 &&
        !store.axes.meets(schedule.vectorised()) && is_aligned(kernel, store.to, {}, 2))
      schedule.paired_stores.insert(schedule.paired_stores.end(), {first, first + 1});
  }
}

}  // namespace

bool is_aligned(const Kernel& kernel, const Access& access, AxisSet within, int lanes) {
  bool aligned = access.aligned && access.at.offset % lanes == 0 && access.gather_step % lanes == 0;
  for (const Axis axis : kernel.axes() - within) aligned &= access.at.steps[axis] % lanes == 0;
  return aligned;
}

// What is far smaller than the rest, such as the sums of the chunks, may take two accesses for a vector.
Width width_along(const Kernel& kernel, const Schedule& schedule, Axis axis, int vector_bytes) {
  double largest = 0;
  kernel.for_each_access([&](const Access& access) {
    if (access.at.steps[axis] != 0) largest = std::max(largest, kernel.points(access.at.axes()));
  });
  int widest = ir::bytes_of(f16);
  kernel.for_each_access([&](const Access& access) {
    const bool is_minor = kernel.points(access.at.axes()) * heuristics::block_terms <= largest;
    if (access.at.steps[axis] != 0) widest = std::max(widest, ir::bytes_of(access.dtype) / (is_minor ? 2 : 1));
  });

  const auto is_transposed = [&](const Access& access) {
    return std::ranges::any_of(schedule.shared, [&](const SharedTile& tile) {
      return tile.is_transposed() && &tile.access(kernel) == &access;
    });
  };
  const auto all_take = [&](int lanes) {
    bool take = !kernel.ragged.has(axis);
    kernel.for_each_access([&](const Access& access) {
      if (access.at.steps[axis] == 0 || is_transposed(access)) return;
      take &= access.at.steps[axis] == 1 && is_aligned(kernel, access, AxisSet::of(axis), lanes);
    });
    for (const Store& store : kernel.stores) take &= !store.axes.has(axis) || store.chunk_stride % lanes == 0;
    return take;
  };
  Width width{vector_bytes / widest, widest, vector_bytes / widest};
  while (width.aligned_lanes > 1 && !all_take(width.aligned_lanes)) width.aligned_lanes /= 2;
  return width;
}

bool is_all_pairs(const Kernel& kernel, Axis across) {
  double own = 0;
  double others = 0;
  for (const KernelValue& value : kernel.values) {
    if (value.kind != KernelValue::Kind::load) continue;
    const double points = kernel.points(value.axes - AxisSet::of(across));
    if (value.axes.has(across)) own += points;
    if (!value.axes.has(across)) others = std::max(others, points);
  }
  const bool reduces = std::ranges::any_of(kernel.values, &KernelValue::is_reduction);
  return reduces && kernel.ragged.empty() && own * limits::register_tile < limits::max_early_elements &&
         others >= limits::min_tile_reuse;
}

std::vector<const KernelValue*> main_loads(const Kernel& kernel) {
  std::vector<const KernelValue*> loads;
  double largest = 0;
  for (const KernelValue& value : kernel.values) {
    if (value.kind != KernelValue::Kind::load || kernel.points(value.axes) < largest) continue;
    if (std::exchange(largest, kernel.points(value.axes)) < kernel.points(value.axes)) loads.clear();
    loads.push_back(&value);
  }
  return loads;
}

std::int64_t elements_per_thread(const Schedule& schedule, AxisSet axes) {
  std::int64_t elements = 1;
  for (const Axis axis : axes) {
    const AxisSchedule& chosen = schedule.axes[axis];
    elements *= chosen.unrolled != 0 ? chosen.unrolled / schedule.threads(axis) : chosen.lanes;
  }
  return elements;
}

// Reductions share an array if their members agree.
int folded_bytes(const Kernel& kernel) {
  std::set<std::pair<std::size_t, DType>> arrays;
  for (const KernelValue& value : kernel.values) {
    for (std::size_t member = 0; value.is_reduction() && member < value.terms().size(); ++member)
      arrays.emplace(member, ir::register_type(kernel.values[value.terms()[member]].dtype));
  }
  int bytes = 0;
  for (const auto& [member, dtype] : arrays) bytes += ir::bytes_of(dtype);
  return bytes;
}

void choose_addressing(const Kernel& kernel, Schedule& schedule) {
  choose_early_loads(kernel, schedule);
  pair_stores(kernel, schedule);
  schedule.index_type = fits_32_bits(kernel, schedule) ? i32 : i64;
}

}  // namespace weft::compiler::gpu
