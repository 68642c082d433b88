// Every threshold that the planner uses. None of them is needed for a right result.
//
// Costs are in vector instructions, as `cost.cpp` counts them. Timings are of f32, on two cores of a Zen 4 with AVX-512
// and 32 MiB of L3. A threshold with no timing beside it is an estimate.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <weft/device.hpp>

namespace weft::compiler::heuristics {

// Fusion.

/// Operand edges in one kernel. An input counts as several, since each takes a register and a prefetch stream.
inline constexpr std::int64_t max_kernel_size = 384;
inline constexpr std::int64_t input_size = 6;
/// A cut is huge if it stores more bytes than this for each element of the largest buffer, as a cut among all pairs
/// does.
inline constexpr double huge_cut_bytes = 256;
inline constexpr std::int64_t max_kernel_size_if_huge = 32 * max_kernel_size;
/// A temporary buffer may have this many elements, even if every input and output is smaller.
inline constexpr std::int64_t modest_buffer = 1 << 20;
/// Each element of a fused join looks at every part, so one with more is stored.
inline constexpr std::size_t max_fused_parts = 8;
/// A node is stored once its uses at different indices cost more than this together.
inline constexpr int max_recomputed_cost = 40;
inline constexpr int min_recomputed_cost = 4;
/// A reduction is stored if windows over it meet each element more often than this; windows of two come just short
/// of 2.
inline constexpr double max_revisits = 1.5;
/// A chain of operations is stored if this many kernels compute it, and it costs this much.
inline constexpr int many_kernels = 4;
inline constexpr double costly_chain = 5;
/// What a value must cost to be worth storing rather than recomputing under a broadcast, and the waste that it takes.
inline constexpr double costly_value = 12;
inline constexpr double max_wasted_cost = 1 << 17;
/// What a launch costs, when deciding whether two results share a kernel.
inline constexpr double launch_cost = 200;
inline constexpr std::size_t max_merged_tasks = 32;
/// How many of the latest kernels a result tries to join.
inline constexpr int merge_candidates = 4;

// Products.

/// Whether matrices of m by k and k by n go to the library, rather than into a kernel with their neighbours.
///
/// On the CPU, the library takes this many times as long as a kernel: 12 for a batch of 4 × 4, 1.4 of 8 × 8 and 0.6 of
/// 12 × 12; 2 for 100,000 × 4 by 4 × 4, and 0.6 with 8 for 4; 1.2 for 2048² by one column, and 0.5 by two; 1.8 for
/// 8 × 200,000 by its transpose. The GPU's limits are estimates.
constexpr bool suits_library(Device::Kind kind, std::int64_t m, std::int64_t n, std::int64_t k) {
  const bool is_small = m <= 8 && n <= 8 && (k <= 8 || (kind == Device::Kind::cpu && k >= 1024));
  return m > 1 && n > 1 && k > 4 && !is_small;
}

/// The terms of a sparse row that are summed in one go. Longer rows are divided, so that no share of the rows holds
/// more than a few times its share of the work.
inline constexpr std::int64_t max_segment = 512;
constexpr std::int64_t longest_segment(std::int64_t mean_row) {
  return std::clamp<std::int64_t>(4 * mean_row, 64, max_segment);
}
/// This many values of a transposed matrix are fetched by a kernel of their own, or dense rows would evict them.
inline constexpr std::int64_t min_values_sorted_first = 1 << 17;
/// Rows of this length that are gathered this many times each are first made contiguous.
inline constexpr std::int64_t min_gathered_row = 4;
inline constexpr std::int64_t many_gathers = 4;

// Sums.

/// Terms that one accumulator takes before it is emptied into the total, as in the leaves of NumPy's pairwise sum.
inline constexpr std::int64_t block_terms = 16;
inline constexpr std::int64_t max_plain_blocks = 8;
/// What is still in the cache for a second sweep: a whole input, one of its rows, or a strip of its columns.
inline constexpr std::int64_t max_elements_swept_twice = 1 << 22;
inline constexpr std::int64_t max_row_swept_twice = 1 << 16;
inline constexpr std::int64_t max_column_swept_twice = 256;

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
    return {.min_cost = 1 << 14, .wanted_tiles = 64, .min_tiles = 4, .min_chunk_cost = 1 << 12};
  return {.min_cost = 1 << 14, .wanted_tiles = 1024, .min_tiles = 64, .min_chunk_cost = 1 << 12};
}

/// Each further chunk costs a CPU a little, and saves ever less.
inline double wanted_tiles(Device::Kind kind, double cost) {
  const auto most = static_cast<double>(parallelism(kind).wanted_tiles);
  return kind == Device::Kind::cpu ? std::min(most, std::sqrt(cost / 512)) : most;
}

/// What one of too few tiles must cost before further launches pay for themselves.
inline constexpr double min_starved_tile_cost = 1 << 15;

// Loops.

/// The extent of an innermost axis is compiled in up to this.
inline constexpr std::int64_t max_fixed_extent = 32;
/// A value is kept for later sweeps if computing it again costs this much.
inline constexpr double min_kept_cost = 5;

namespace cpu {
/// A kernel that costs less runs on the calling thread. axpby on 2^13 and 2^14 elements takes 1.1 and 2.3 µs on one
/// thread, and 1.7 and 1.8 on two.
inline constexpr double min_threaded_cost = 1 << 13;
/// With an eighth of this, layer norm and softmax of 362² take 7% longer.
inline constexpr double tile_cost = 1 << 13;
inline constexpr double min_tiles = 8;
inline constexpr double max_tiles = 512;
/// Tiles of a vectorised axis are multiples of this, so that threads do not share cache lines.
inline constexpr std::int64_t tile_granule = 64;
/// The rows that a tile reads by columns. A + B.T of 4096² takes 13 ms with 16, 20 with 32 and 28 with 64.
inline constexpr std::int64_t transposed_rows = 16;
inline constexpr std::int64_t transposed_tile_points = 4096;
/// Where it can, a tile transposes them first, in blocks of this side. That sum then takes 6.6 ms in tiles of 64 × 512,
/// and 9.8 in 32 × 512; a transpose of 4089 × 4101 takes 8.7, and 13 in 64 × 256.
inline constexpr int max_block_side = 16;
inline constexpr int min_block_side = 4;
inline constexpr int max_staged_row = 512;
inline constexpr int staged_bytes = 128 << 10;
inline constexpr double min_staged_tiles = 16;
/// Lanes across rows take those rows through arrays too, at each step.
inline constexpr int max_step_staged_row = 256;
inline constexpr int step_staged_bytes = 32 << 10;
inline constexpr std::size_t max_staged_arrays = 6;
/// Operands that lie alike are combined before they are transposed, by operations that cost no more than this.
inline constexpr int max_staged_operation_cost = 6;
/// Another order of the loops must promise this much, since the cost model does not see what it does to the caches.
inline constexpr double reordering_margin = 1.1;
inline constexpr std::int64_t max_strip_rows = 32;
/// One kept array. Keeping speeds softmax by 1.4 on rows of up to 128 KiB, 1.2 on 200 KiB, and 1.1 on 500.
inline constexpr std::int64_t max_kept_bytes = 256 << 10;
inline constexpr int max_kept_arrays = 4;
/// A kernel that moves more bytes streams its larger results. That makes axpby over 2 times slower where it moves up to
/// 24 MiB, and 2 times faster at 48.
inline constexpr double max_cached_bytes = 32 << 20;
inline constexpr double min_streamed_bytes = 4 << 20;
inline constexpr std::int64_t min_streamed_row = 256;
/// A reduction down the columns of a larger matrix is split into bands of rows. With 1,000 columns that costs under 10%
/// while the matrix is in cache, and gains 1.5 at 32 MiB, prefetching included.
inline constexpr double max_column_walk_bytes = 4 << 20;
/// Several operands share these rows between them.
inline constexpr double min_band_rows = 64;
inline constexpr double band_bytes = 128 << 10;
/// Where each result takes a run from every row, a band has only as many rows as the hardware can follow. A sum of
/// 963 × 154 × 119 along its first and last axes takes 1.9 ms in bands of 8, 2.7 in bands of 16, and 4.7 whole.
inline constexpr double followed_rows = 8;
inline constexpr double min_run_band_bytes = 8 << 10;
inline constexpr double min_band_terms = 32;
inline constexpr double max_banded_run_bytes = 16 << 10;
/// The variance of 16384 × 1024 by columns takes 7.6 ms without prefetching, 6.4 one step ahead, and 5.5 two ahead.
inline constexpr double min_prefetched_bytes = 8 << 20;
inline constexpr int prefetch_steps = 2;
/// Asking for the next band instead gains a further 1.1 to 1.2, and asking for the next short rows gains 1.15. Where a
/// kernel reads along its rows, asking ahead gains nothing.
inline constexpr std::int64_t max_prefetched_band_bytes = 1 << 20;
inline constexpr int prefetch_bytes = 2 << 10;
inline constexpr std::int64_t max_scattered_row_bytes = 512;
/// Lanes across rows of this length ask ahead while they compute, and not in a burst. That gains up to 1.5.
inline constexpr double min_crossed_row = 10;
inline constexpr int prefetch_row_steps = 4;
/// Unrolling may grow a loop to this many instructions. Without any, argmax and column sums take 1.3 times as long; 512
/// gains nothing.
inline constexpr double max_unrolled_size = 128;
/// Only a kernel that runs for long repays the compiling of more. Black-Scholes then takes 0.84 of the time.
constexpr double max_unrolled_size_at(double cost) {
  return max_unrolled_size * (cost < 1 << 17 ? 1 : cost < 1 << 19 ? 4 : 24);
}
inline constexpr int max_unroll = 4;
/// With 16 registers, 8 of them for accumulators make argmax spill, and take 1.4 times as long.
constexpr int accumulator_registers(bool has_32) { return has_32 ? 16 : 4; }
/// Wide steps only waste the ends of rows in a loop this cheap that waits for memory: column means take 1.5 times as
/// long.
inline constexpr double memory_bound_size = 12;
/// What a step waits for, however many vectors it has: its accumulators, and a share of its own chain of operations.
inline constexpr double accumulator_stall = 4;
inline constexpr double chain_stall = 0.15;
inline constexpr double least_unrolling_gain = 1.03;
/// Threads that write strips of shorter rows than this share too many cache lines.
inline constexpr std::int64_t min_divided_row_bytes = 1 << 10;
/// A sparse row of this length is not worth a gather: in cache, scalar loads take 0.7 of the time.
inline constexpr std::int64_t max_scalar_row = 16;
/// The steps of a loop without lanes that are written out.
inline constexpr std::int64_t max_written_out = 4;

// The tiles of a product. Each packs its own copy of its operands, so they are as large as they can be: a product of
// 2048² runs at 0.89 of its best in tiles of 256², 0.93 in 512², and 0.96 in 512 × 1024.

/// Multiplications in the smallest one that is worth a thread.
inline constexpr double min_product_tile_work = 1 << 19;
inline constexpr std::int64_t min_side = 128;
inline constexpr std::int64_t min_side_if_needed = 32;
inline constexpr std::int64_t side_granule = 16;
inline constexpr std::int64_t max_aspect = 4;
/// A batch with this many for each processor is balanced without dividing any.
inline constexpr std::int64_t many_matrices = 4;
/// With this many, a costly kernel loses little by taking them for its own.
inline constexpr int ample_product_tiles = 32;
/// The shorter the sums, the more memory sets the pace, and the nearer the cache that should hold a tile. A thin
/// product gains nothing from packing, which OpenBLAS skips in small ones.
constexpr std::int64_t max_product_tile_bytes(std::int64_t m, std::int64_t n, std::int64_t k) {
  return m <= 32 || n <= 16 || k <= 32 ? 0 : std::min<std::int64_t>(k, 2048) << 12;
}
}  // namespace cpu

// None of these has been measured on a GPU. They follow from an H100's data: 132 multiprocessors of 2,048 threads, with
// 64 Ki registers and 228 KiB of shared memory each, and about 10 instructions of a thread for each byte of memory
// moved.
namespace gpu {
inline constexpr int warp = 32;
inline constexpr int block = 256;
/// Leaves each thread up to 128 registers.
inline constexpr int max_row_threads = 512;
/// With fewer threads than this, each takes one step, and the threads of a block share a reduction down columns.
inline constexpr double saturating_threads = 1 << 17;
/// What each thread asks for at once, which makes 64 KiB for a multiprocessor.
inline constexpr int bytes_in_flight = 32;
inline constexpr int max_map_steps = 8;
/// A thread of a map takes no further step once its arithmetic costs this much, since each is compiled anew.
inline constexpr double max_thread_cost = 640;
/// The elements of a row that a thread aims to hold in registers, and of all its operands that it may load ahead.
inline constexpr int row_elements = 32;
inline constexpr int max_early_elements = 64;
/// A row stays in registers if each of its threads takes no more steps than this.
constexpr int max_row_steps(int lanes) { return lanes == 1 ? 16 : 8; }
/// A thread may take the whole of a row of this length.
inline constexpr std::int64_t max_short_row = 32;
/// The outputs of one thread, where all of them meet each element of another operand this often.
inline constexpr int register_tile = 4;
inline constexpr double min_tile_reuse = 64;
/// A kernel with fewer points waits for latency, and not for bandwidth.
inline constexpr double min_streaming_points = 1 << 20;
/// A smaller kernel is not worth a barrier, or the time to compile its copies.
inline constexpr double min_shared_points = 1 << 15;
inline constexpr int transposed_side = 64;
/// For a block: what leaves room for eight of them, and what leaves room for their folds too.
inline constexpr int wanted_shared_bytes = 24 << 10;
inline constexpr int max_shared_bytes = 40 << 10;
}  // namespace gpu

}  // namespace weft::compiler::heuristics
