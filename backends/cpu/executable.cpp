// Shares a kernel's tiles among the threads.
#include "backends/cpu/executable.hpp"

#include <atomic>
#include <vector>

#include "backends/cpu/threads.hpp"

namespace weft::backends::cpu {

void CpuExecutable::launch(const Grid& grid, std::span<const ir::Bits> arguments, Stream /*stream*/) const {
  std::int64_t tiles = 1;
  for (const std::int64_t count : grid.tiles) tiles *= count;
  if (scratch_bytes_ == 0 || tiles == 0) {
    return share_out(tiles, grid.parallel,
                     [&](std::int64_t begin, std::int64_t end) { run_tiles(grid, arguments, begin, end, nullptr); });
  }

  // The caller allocates for all the threads, so that it can throw before anything is written.
  const std::int64_t parts = grid.parallel ? std::min<std::int64_t>(threads(), tiles) : 1;
  const auto scratch = allocate_scoped(parts * scratch_bytes_);
  std::vector<std::atomic_flag> is_taken(parts);
  share_out(tiles, parts > 1, [&](std::int64_t begin, std::int64_t end) {
    // The part that goes with this share is likely to be free, and in this thread's cache.
    std::int64_t part = (end - 1) * parts / tiles;
    while (is_taken[part].test_and_set(std::memory_order_acquire)) part = (part + 1) % parts;
    run_tiles(grid, arguments, begin, end, scratch.get() + part * scratch_bytes_);
    is_taken[part].clear(std::memory_order_release);
  });
}

void CpuExecutable::run_tiles(const Grid& grid, std::span<const ir::Bits> arguments, std::int64_t begin,
                              std::int64_t end, std::byte* scratch) const {
  TileCoordinates tile;
  std::int64_t rest = begin;
  for (std::size_t i = grid.tiles.size(); i-- > 0;) {
    tile[i] = rest == 0 ? 0 : rest % grid.tiles[i];
    rest = rest == 0 ? 0 : rest / grid.tiles[i];
  }
  for (std::int64_t each = begin; each < end; ++each) {
    run_tile(arguments, tile, scratch);
    for (std::size_t i = grid.tiles.size(); i-- > 0 && ++tile[i] == grid.tiles[i];) tile[i] = 0;
  }
}

}  // namespace weft::backends::cpu
