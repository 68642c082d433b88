// A loaded kernel, and the running of it over its tiles.
#pragma once

#include <array>

#include "backends/backend.hpp"
#include "backends/cpu/loader.hpp"

namespace weft::backends::cpu {

using TileCoordinates = std::array<std::int64_t, 32>;

class CpuExecutable final : public Executable {
 public:
  explicit CpuExecutable(std::span<const std::byte> object) : code_(object) {}

  void launch(const Grid& grid, std::span<const ir::Bits> arguments, Stream stream) const override;
  void run_tile(std::span<const ir::Bits> arguments, const TileCoordinates& tile) const {
    code_.entry()(arguments.data(), tile.data());
  }

 private:
  LoadedCode code_;
};

}  // namespace weft::backends::cpu
