// Shares a kernel's tiles among the threads.
#include "backends/cpu/executable.hpp"

#include "backends/cpu/threads.hpp"

namespace weft::backends::cpu {

void CpuExecutable::launch(const Grid& grid, std::span<const ir::Bits> arguments, Stream /*stream*/) const {
  std::int64_t tiles = 1;
  for (const std::int64_t count : grid.tiles) tiles *= count;
  share_out(tiles, grid.parallel, [&](std::int64_t begin, std::int64_t end) {
    TileCoordinates tile;
    std::int64_t rest = begin;
    for (std::size_t i = grid.tiles.size(); i-- > 0;) {
      tile[i] = rest == 0 ? 0 : rest % grid.tiles[i];
      rest = rest == 0 ? 0 : rest / grid.tiles[i];
    }
    for (std::int64_t each = begin; each < end; ++each) {
      run_tile(arguments, tile);
      for (std::size_t i = grid.tiles.size(); i-- > 0 && ++tile[i] == grid.tiles[i];) tile[i] = 0;
    }
  });
}

}  // namespace weft::backends::cpu
