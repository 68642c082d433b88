// Chooses the accesses that pass through a GPU's shared memory, and lays out their arrays.
#include <optional>

#include "jit/heuristics.hpp"
#include "jit/schedule_gpu.hpp"
#include "jit/schedule_parts.hpp"

namespace weft::compiler::gpu {
namespace {

namespace limits = heuristics::gpu;

constexpr int bank_bytes = 4;

Axis axis_with_step(const Kernel& kernel, const Access& access, std::int64_t step) {
  for (const Axis axis : kernel.axes()) {
    if (access.at.steps[axis] == step) return axis;
  }
  return no_axis;
}

/// The axes of a row, if the access has a short one at each point along `across`, with no gaps in or between them.
std::optional<AxisSet> dense_row(const Kernel& kernel, const Access& access, Axis across) {
  const std::int64_t length = access.at.steps[across];
  if (length > limits::max_short_row) return {};
  AxisSet row;
  std::int64_t covered = 1;
  while (covered < length) {
    const Axis axis = axis_with_step(kernel, access, covered);
    if (axis == no_axis) return {};
    row |= AxisSet::of(axis);
    covered *= kernel.extents[axis];
  }
  return covered == length ? std::optional(row) : std::nullopt;
}

std::vector<SharedTile> strided_accesses(const Kernel& kernel, Axis across) {
  std::vector<SharedTile> all;
  for (const KernelValue& value : kernel.values) {
    if (value.kind == KernelValue::Kind::load && value.arity == 0) all.push_back({false, value.immediate, across});
  }
  for (std::size_t store = 0; store < kernel.stores.size(); ++store) all.push_back({true, store, across});
  std::erase_if(all, [&](const SharedTile& tile) { return !is_strided(tile.access(kernel), across); });
  return all;
}

/// A thread that takes whole rows must have no long loop, since all of its block would wait for that.
std::vector<SharedTile> short_rows(const Kernel& kernel, std::vector<SharedTile> tiles, Axis across,
                                   Schedule& schedule) {
  AxisSet in_thread = kernel.axes();
  for (const Axis axis : schedule.tiled) in_thread = in_thread - AxisSet::of(axis);
  for (const Axis axis : in_thread) {
    if (kernel.extents[axis] > limits::max_short_row || kernel.ragged.has(axis)) return {};
  }
  if (kernel.extents[across] < 2 * limits::warp) return {};
  for (const SharedTile& tile : tiles) in_thread |= dense_row(kernel, tile.access(kernel), across).value_or(AxisSet());
  std::erase_if(schedule.tiled, [&](Axis axis) { return in_thread.has(axis); });
  std::erase_if(tiles, [&](const SharedTile& tile) {
    const Access& access = tile.access(kernel);
    return dense_row(kernel, access, across) != (access.at.axes() & in_thread);
  });
  return tiles;
}

std::vector<SharedTile> transposes(const Kernel& kernel, std::vector<SharedTile> tiles, const Schedule& schedule) {
  if (std::ssize(schedule.tiled) != kernel.axes().size()) return {};
  Axis contiguous = no_axis;
  for (SharedTile& tile : tiles) {
    if (contiguous == no_axis) contiguous = axis_with_step(kernel, tile.access(kernel), 1);
    if (contiguous != no_axis && tile.access(kernel).at.steps[contiguous] == 1) tile.contiguous = contiguous;
  }
  std::erase_if(tiles, [](const SharedTile& tile) { return !tile.is_transposed(); });
  return tiles;
}

/// An odd number of words between the rows puts a warp's accesses to one column in different banks.
int odd_pitch(std::int64_t row, int bytes) {
  const int per_word = std::max(1, bank_bytes / bytes);
  return static_cast<int>(ir::divide_up(row, per_word) | 1) * per_word;
}

void lay_out(const Kernel& kernel, const Schedule& schedule, int vector_bytes, SharedTile& tile) {
  const Access& access = tile.access(kernel);
  const int bytes = ir::bytes_of(access.dtype);
  const int threads = schedule.block.x * schedule.block.y;
  const auto width = static_cast<int>(schedule.axes[tile.across].tile);
  int lanes = vector_bytes / bytes;
  if (tile.is_transposed()) {
    const auto height = static_cast<int>(schedule.axes[tile.contiguous].tile);
    lanes = std::min({lanes, height, width * height / threads});
    const bool has_vectors = !tile.is_store && kernel.extents[tile.contiguous] % lanes == 0 &&
                             is_aligned(kernel, access, AxisSet::of(tile.contiguous), lanes);
    tile.lanes = has_vectors ? lanes : 1;
    tile.pitch = odd_pitch(width, bytes);
    tile.length = height * tile.pitch;
    return;
  }
  // Vectors cross the ends of rows, which then cannot be padded.
  const std::int64_t row = access.at.steps[tile.across];
  const AxisSet within = *dense_row(kernel, access, tile.across) | AxisSet::of(tile.across);
  const bool has_vectors = row * bytes % vector_bytes != 0 && kernel.extents[tile.across] * row % lanes == 0 &&
                           is_aligned(kernel, access, within, lanes);
  tile.lanes = has_vectors ? lanes : 1;
  tile.pitch = has_vectors ? static_cast<int>(row) : odd_pitch(row, bytes);
  tile.length = static_cast<int>(ir::round_up(width * tile.pitch, threads * tile.lanes));
}

/// Such a row is better read straight into the thread's registers, 16 bytes at a time.
bool is_whole_vectors(const Kernel& kernel, const Schedule& schedule, const SharedTile& tile, int vector_bytes) {
  const Access& access = tile.access(kernel);
  const int bytes = ir::bytes_of(access.dtype);
  for (const Axis axis : access.at.axes() & schedule.vectorised()) {
    const int lanes = schedule.axes[axis].lanes;
    if (access.at.steps[axis] == 1 && is_aligned(kernel, access, AxisSet::of(axis), lanes))
      return lanes == access.at.steps[tile.across] || (lanes * bytes == vector_bytes && !tile.is_store);
  }
  return false;
}

}  // namespace

void choose_shared(const Kernel& kernel, Axis across, Schedule& schedule) {
  const std::vector<SharedTile> strided = strided_accesses(kernel, across);
  schedule.shared = short_rows(kernel, strided, across, schedule);
  if (schedule.shared.empty()) schedule.shared = transposes(kernel, strided, schedule);
  if (!schedule.choices.stage.value_or(kernel.points(kernel.axes()) >= limits::min_shared_points))
    schedule.shared.clear();
}

void lay_out_shared(const Kernel& kernel, int vector_bytes, Schedule& schedule) {
  int room = limits::max_shared_bytes;
  for (SharedTile tile : std::exchange(schedule.shared, {})) {
    if (!schedule.choices.stage && !tile.is_transposed() && is_whole_vectors(kernel, schedule, tile, vector_bytes))
      continue;
    lay_out(kernel, schedule, vector_bytes, tile);
    const int bytes = tile.length * ir::bytes_of(tile.access(kernel).dtype);
    if (bytes > room) continue;
    room -= bytes;
    schedule.shared.push_back(tile);
  }
}

}  // namespace weft::compiler::gpu
