// Loop nests: a kernel's values arranged in ordered sweeps over its axes.
#pragma once

#include <cstdint>
#include <functional>
#include <variant>
#include <vector>

#include "jit/cuts.hpp"

namespace weft::compiler {

/// How a loop covers an extent that is not a multiple of its step.
enum class Tail : std::uint8_t {
  none,        ///< there is no such remainder
  masked,      ///< whole steps, and then single vectors under a mask
  predicated,  ///< every step is masked
  shifted,     ///< the last step moves back to end at the end, and computes some elements twice
};

/// How a sum of reals stays as accurate as pairwise summation.
enum class Summation : std::uint8_t {
  direct,   ///< no accumulator takes many terms
  blocks,   ///< short blocks are summed apart, and there are few of them
  carried,  ///< short blocks are summed apart, and their total is kept in extra precision
};

/// A loop that reads more rows at once than the hardware can follow asks ahead.
struct Prefetch {
  enum class Kind : std::uint8_t {
    next_strip,  ///< for the same row of a later strip
    next_band,   ///< for the rows that follow the walk's own, in the order of memory
    later_step,  ///< where the lanes cross whole rows: for those of a later step, in the order of memory
  };

  /// An index into `Kernel::loads`.
  std::size_t load;
  Kind kind;
};

/// One sweep over an axis. Each step runs the inner loops in order, and then does the loop's own work.
struct Loop {
  /// None at the root, which runs once.
  Axis axis = no_axis;
  /// This loop's axis and those of the loops around it.
  AxisSet open{};
  std::vector<Loop> inner{};
  /// The reductions that start before this loop and end after it.
  std::vector<ValueId> spans{};
  /// The reductions that take a term at each step.
  std::vector<ValueId> accumulates{};
  /// The values that it leaves in a local array for later loops.
  std::vector<ValueId> keeps{};
  /// Indices into `Kernel::stores`.
  std::vector<std::size_t> stores{};
  /// The values that are computed at each step, and not further in.
  std::vector<ValueId> computes{};

  // The schedule fills in the rest.
  /// Vectors in one step.
  int unroll = 1;
  Tail tail = Tail::none;
  Summation summation = Summation::direct;
  /// Those of `stores` that bypass the caches. They lie alike in their cache lines.
  std::vector<std::size_t> streams{};
  std::vector<Prefetch> prefetches{};

  /// Whether it or a loop inside it has stores.
  bool leads_to_stores() const { return !stores.empty() || (!inner.empty() && inner.back().leads_to_stores()); }
};

/// Calls `visit` on a loop, and then on all those inside it.
template <class L>
void for_each_loop(L& loop, auto&& visit) {
  visit(loop);
  for (auto& inner : loop.inner) for_each_loop(inner, visit);
}

/// Whether to keep `value` in a local array along `axis`, rather than compute it again. `outer` holds the axes of the
/// loops around the array.
using KeepPolicy = std::function<bool(ValueId value, Axis axis, AxisSet outer)>;

/// The root of the nest, or the reductions that it would have to recompute under a broadcast. No cuts means that the
/// stores need different loop orders.
///
/// Stores lie on one path, which takes the last loop at every level. So an element that is overwritten in place has
/// been read by all the sweeps that need it. The axes in `sunk` go as far in as they can.
std::variant<Loop, Cuts> nest(const Kernel& kernel, const KeepPolicy& keep = {}, AxisSet sunk = {});

}  // namespace weft::compiler
