// A loaded kernel, and the running of it over its tiles.
#pragma once

#include <array>

#include "backends/backend.hpp"
#include "backends/cpu/loader.hpp"
#include "backends/cpu/scratch.hpp"

namespace weft::backends::cpu {

using TileCoordinates = std::array<std::int64_t, 32>;

class CpuExecutable final : public Executable {
 public:
  CpuExecutable(const ir::Program& program, std::span<const std::byte> object)
      : code_(object), scratch_bytes_(cpu::scratch_bytes(program)) {}

  void launch(const Grid& grid, std::span<const ir::Bits> arguments, Stream stream) const override;

  std::size_t scratch_bytes() const { return scratch_bytes_; }
  void run_tile(std::span<const ir::Bits> arguments, const TileCoordinates& tile, std::byte* scratch) const {
    code_.entry()(arguments.data(), tile.data(), scratch);
  }

 private:
  void run_tiles(const Grid& grid, std::span<const ir::Bits> arguments, std::int64_t begin, std::int64_t end,
                 std::byte* scratch) const;

  LoadedCode code_;
  std::size_t scratch_bytes_;
};

}  // namespace weft::backends::cpu
