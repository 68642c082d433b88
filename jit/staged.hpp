// What a CPU passes through a local array, so that its lanes need not gather or scatter.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "jit/block.hpp"
#include "jit/nest.hpp"

namespace weft::compiler {

/// A value or a store that is contiguous in memory along `rows`, and in its array along `columns`, which has the lanes.
struct Staged {
  /// What is computed on the way into the array, in order: a load, or loads that lie alike and what combines them.
  std::vector<ValueId> formula{};
  /// Those of them that nothing else needs.
  std::vector<ValueId> absorbed{};
  /// In place of a formula: one of `Kernel::stores`, which is made from the array.
  std::optional<std::size_t> store{};

  Affine at{};
  /// In the array.
  DType dtype = f32;
  AxisSet rows{};
  Axis columns = no_axis;
  /// Whether the array holds a whole tile. Otherwise it holds one step along `columns`, and `rows` are swept inside
  /// that.
  bool is_for_tile = false;
  /// Whether a block takes the rows whole. Only then can they run along several axes.
  bool has_short_rows = false;
  /// If not 0, the rows fit in the array only once the reduction along them is split into so many chunks.
  std::int64_t chunks_needed = 0;
  /// Whether a store bypasses the caches wherever its block is aligned.
  bool streams = false;
  /// If not 0, filling a block also asks for the one that is so many columns further on.
  int prefetched_columns = 0;
  Block block{};
  int height = 0;
  /// For a tile: the room for one row of the array, and the most that a block or a step takes of it.
  int pitch = 0;
  int widest_step = 0;

  bool gives(ValueId id) const { return !formula.empty() && formula.back() == id; }
  bool absorbs(ValueId id) const { return std::ranges::count(absorbed, id) != 0; }

  /// Whether `loop` is over the columns, and it or a loop inside it uses the array.
  bool serves(const Loop& loop) const {
    if (loop.axis != columns) return false;
    bool uses = false;
    for_each_loop(loop, [&](const Loop& each) {
      uses |=
          store ? std::ranges::count(each.stores, *store) != 0 : std::ranges::count(each.computes, formula.back()) != 0;
    });
    return uses;
  }
};

}  // namespace weft::compiler
