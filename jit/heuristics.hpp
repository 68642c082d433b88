// Every threshold that the planner uses. None of them is needed for a right result.
//
// Costs are in vector instructions, as `cost.cpp` counts them.
#pragma once

#include <cstdint>

#include <weft/device.hpp>

namespace weft::compiler::heuristics {

// Fusion.

/// Operand edges in one kernel. An input counts as several, since each takes a register and a prefetch stream.
inline constexpr std::int64_t max_kernel_size = 384;
inline constexpr std::int64_t input_size = 6;
/// A node is stored once its uses at different indices cost more than this together.
inline constexpr int max_recomputed_cost = 40;
inline constexpr int min_recomputed_cost = 4;
/// What a value must cost to be worth storing rather than recomputing under a broadcast, and the waste that it takes.
inline constexpr double costly_value = 12;
inline constexpr double max_wasted_cost = 1 << 17;
/// What a launch costs, when deciding whether two results share a kernel.
inline constexpr double launch_cost = 200;
/// How many of the latest kernels a result tries to join.
inline constexpr int merge_candidates = 4;

// Sums.

/// Terms that one accumulator takes before it is emptied into the total, as in the leaves of NumPy's pairwise sum.
inline constexpr std::int64_t block_terms = 16;
inline constexpr std::int64_t max_plain_blocks = 8;

// Parallelism. These depend on the kind of device and never on its thread count, so neither do the bits of a result.

struct Parallelism {
  /// A kernel that costs less is left whole.
  double min_cost;
  /// A reduction that ends a kernel is split until there are this many tiles.
  std::int64_t wanted_tiles;
  /// With fewer than this, it is worth cutting a kernel that sweeps its rows more than once.
  std::int64_t min_tiles;
  /// The least cost of one chunk.
  double min_chunk_cost;
};

constexpr Parallelism parallelism(Device::Kind kind) {
  if (kind == Device::Kind::cpu)
    return {.min_cost = 1 << 16, .wanted_tiles = 64, .min_tiles = 4, .min_chunk_cost = 1 << 12};
  return {.min_cost = 1 << 14, .wanted_tiles = 1024, .min_tiles = 64, .min_chunk_cost = 1 << 12};
}

/// What one of too few tiles must cost before further launches pay for themselves.
inline constexpr double min_starved_tile_cost = 1 << 17;

// Loops.

/// The extent of an innermost axis is compiled in up to this.
inline constexpr std::int64_t max_fixed_extent = 32;
/// A value is kept for later sweeps if computing it again costs this much.
inline constexpr double min_kept_cost = 5;

namespace cpu {
/// A kernel that costs less runs on the calling thread.
inline constexpr double min_threaded_cost = 1 << 14;
inline constexpr double min_tile_cost = 1 << 10;
inline constexpr double max_tiles = 512;
/// Tiles of a vectorised axis are multiples of this, so that threads do not share cache lines.
inline constexpr std::int64_t tile_granule = 64;
/// The side of a tile that is read by columns and written by rows.
inline constexpr std::int64_t transposed_tile = 64;
/// One kept array.
inline constexpr std::int64_t max_kept_bytes = 32 << 10;
inline constexpr int max_kept_arrays = 4;
/// Smaller results are likely to be read back from the caches.
inline constexpr double min_streamed_bytes = 8 << 20;
inline constexpr std::int64_t min_streamed_row = 256;
/// A reduction down the columns of a larger matrix is split into bands of rows.
inline constexpr double max_column_walk_bytes = 1 << 20;
inline constexpr std::int64_t min_band_rows = 32;
inline constexpr double band_bytes = 128 << 10;
/// Unrolling may grow a loop to this many instructions.
inline constexpr double max_unrolled_size = 128;
}  // namespace cpu

// None of these has been measured on a GPU.
namespace gpu {
inline constexpr int warp = 32;
inline constexpr int block = 256;
inline constexpr int max_row_threads = 512;
/// A row stays in registers if each of its threads takes no more steps than this.
inline constexpr std::int64_t max_unrolled_steps = 8;
inline constexpr std::int64_t max_unrolled_serial_steps = 16;
/// Scalar loads that each thread has in flight, where it cannot use 16-byte ones.
inline constexpr int scalar_steps = 4;
/// With fewer threads than this across the outputs, the threads of a block share each reduction too.
inline constexpr double saturating_threads = 1 << 17;
}  // namespace gpu

}  // namespace weft::compiler::heuristics
