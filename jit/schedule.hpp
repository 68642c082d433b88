// A schedule: every choice about how one kernel runs on one kind of device.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include <weft/schedule.hpp>

#include "backends/backend.hpp"
#include "jit/nest.hpp"
#include "jit/staged.hpp"

namespace weft::compiler {

/// Those that are made for the heuristics.
using Choices = weft::Schedule;

enum class ThreadDimension : std::uint8_t { x, y };

/// What all the loops over one axis have in common.
struct AxisSchedule {
  /// No loop with lanes lies inside another.
  int lanes = 1;
  /// The threads of a block along this dimension take one vector each.
  std::optional<ThreadDimension> threads;
  /// Points in one tile of the grid; 0 if each tile covers the whole axis.
  std::int64_t tile = 0;
  /// Whether the extent is compiled in.
  bool fixed = false;
  /// If not 0, the loops are written out as the steps that cover this many points.
  std::int64_t unrolled = 0;
  /// The points that a kept array has room for.
  std::int64_t capacity = 0;
  /// Whether the extent is known to be a multiple of `lanes`, so that one mask bit serves a whole vector.
  bool whole_vectors = false;
  /// Whether every contiguous access is known to be aligned to its vector.
  bool aligned = false;
};

/// A load or a store whose part of each tile lies in a GPU's shared memory. The threads along x stride through it,
/// along `across`.
struct SharedTile {
  bool is_store;
  /// Among the kernel's loads or stores.
  std::size_t number;
  Axis across;
  /// The tiled axis along which it is contiguous; none if it is a dense run of short rows, one for each thread.
  Axis contiguous = no_axis;
  /// Of the copy to or from memory.
  int lanes = 1;
  /// Of the array. Its rows are the short rows, or else lie along `across`.
  int pitch = 0;
  int length = 0;

  bool is_transposed() const { return contiguous != no_axis; }
  const Access& access(const Kernel& kernel) const {
    return is_store ? kernel.stores[number].to : kernel.loads[number];
  }
};

struct Schedule {
  Choices choices;
  /// The axes that were moved inside the one with the lanes.
  AxisSet sunk;
  Loop root;
  std::vector<AxisSchedule> axes;
  /// The axis behind each dimension of the grid.
  std::vector<Axis> tiled;
  /// The one among them whose tiles are the chunks of a split reduction.
  Axis split = no_axis;
  /// The loops around the work of one tile: those over `tiled`, and over any other axes of a split reduction.
  AxisSet outer;
  std::vector<Staged> staged;
  backends::Grid grid;
  ir::BlockShape block;
  DType index_type = i64;

  // For a GPU.
  std::vector<SharedTile> shared;
  /// The loads that a thread asks for before it computes anything.
  std::vector<std::size_t> early_loads;
  /// The stores of complex results whose two parts are one aligned access.
  std::vector<std::size_t> paired_stores;

  /// Into how many chunks its reductions should be split, so that more can be staged.
  std::int64_t chunks_wanted = 0;
  double cost = 0;
  /// Into how many tiles the work could be divided.
  double independent_tiles = 1;

  int threads(Axis axis) const {
    if (!axes[axis].threads) return 1;
    return axes[axis].threads == ThreadDimension::x ? block.x : block.y;
  }
  /// The axes that have lanes.
  AxisSet vectorised() const;
  /// Whether every loop is written out.
  bool is_straight() const;
  /// The innermost of the `outer` loops.
  const Loop& tile_body() const;
};

/// Fails as `nest` does.
std::variant<Schedule, Cuts> schedule(const Kernel& kernel, const backends::Target& target,
                                      const Choices& choices = {});

}  // namespace weft::compiler
