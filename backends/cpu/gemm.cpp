// A threaded BLAS gives different bits for different numbers of threads. So the result is divided into tiles by its
// shape alone, and each is computed by serial calls on one of weft's own threads.
#include "backends/cpu/gemm.hpp"

#include <atomic>

#include "backends/cpu/allocator.hpp"
#include "backends/cpu/blas.hpp"
#include "backends/cpu/executable.hpp"
#include "backends/cpu/threads.hpp"

namespace weft::backends::cpu {
namespace {

using Coordinates = ByLevel<std::int64_t>;

class TiledProduct final : public Call {
 public:
  TiledProduct(const Gemm& gemm, std::optional<Epilogue> epilogue) : gemm_(gemm), epilogue_(std::move(epilogue)) {
    for (std::size_t level = 0; level < counts_.size(); ++level) {
      counts_[level] = ir::divide_up(extents_[level], gemm.tile[level]);
      tiles_ *= counts_[level];
      tile_bytes_ *= gemm.tile[level];
    }
  }

  void run(std::span<const ir::Bits> arguments, Stream /*stream*/) const override {
    const std::int64_t workers = std::min<std::int64_t>({threads(), tiles_, max_blas_callers});
    // With an epilogue, each worker has room for a tile, the kernel's arrays, and a copy of its arguments.
    const std::size_t room = epilogue_ ? tile_room() + kernel().scratch_bytes() +
                                             ir::round_up(static_cast<std::int64_t>(arguments.size_bytes()), cache_line)
                                       : 0;
    const auto scratch = allocate_scoped(workers * room);
    const BlasModule& module = blas_module();
    std::atomic<std::int64_t> next = workers;
    share_out(workers, true, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t worker = begin; worker < end; ++worker) {
        for (std::int64_t number = worker; number < tiles_; number = next++) {
          const Coordinates tile{number / counts_[2] / counts_[1], number / counts_[2] % counts_[1],
                                 number % counts_[2]};
          if (epilogue_) {
            std::byte* own = scratch.get() + worker * room;
            multiply(module, tile, arguments, own);
            finish(tile, arguments.subspan(2), own);
          } else {
            multiply(module, tile, arguments, nullptr);
          }
        }
      }
    });
  }

 private:
  const CpuExecutable& kernel() const { return static_cast<const CpuExecutable&>(*epilogue_->kernel); }
  std::size_t tile_room() const { return ir::round_up(tile_bytes_, cache_line); }

  Coordinates corner_of(const Coordinates& tile) const {
    return {tile[0] * gemm_.tile[0], tile[1] * gemm_.tile[1], tile[2] * gemm_.tile[2]};
  }

  /// Into `scratch` if there is one, and otherwise into D.
  void multiply(const BlasModule& module, const Coordinates& tile, std::span<const ir::Bits> arguments,
                std::byte* scratch) const {
    const SerialBlas blas(module);
    const auto [first, row, column] = corner_of(tile);
    const auto [matrices, rows, columns] = gemm_.tile;
    for (std::int64_t matrix = first; matrix < std::min(first + matrices, extents_[0]); ++matrix) {
      const auto block = [&](std::size_t which, const MatrixLayout& layout, std::int64_t i, std::int64_t j) {
        const std::int64_t offset = layout.offset(gemm_.batch, matrix, i, j) * element_bytes_;
        return BlasMatrix{reinterpret_cast<std::byte*>(arguments[which]) + offset, layout.leading, layout.transposed};
      };
      const BlasMatrix result = scratch != nullptr
                                    ? BlasMatrix{scratch + (matrix - first) * rows * columns * element_bytes_, columns}
                                    : block(2, gemm_.d, row, column);
      blas.multiply(gemm_.dtype, std::min(rows, gemm_.m - row), std::min(columns, gemm_.n - column), gemm_.k,
                    block(0, gemm_.a, row, 0), block(1, gemm_.b, 0, column), result);
    }
  }

  void finish(const Coordinates& tile, std::span<const ir::Bits> arguments, std::byte* scratch) const {
    std::byte* arrays = scratch + tile_room();
    auto* patched = reinterpret_cast<ir::Bits*>(arrays + kernel().scratch_bytes());
    const auto [matrix, row, column] = corner_of(tile);
    const std::int64_t corner = ((matrix * gemm_.m + row) * gemm_.tile[2] + column) * element_bytes_;
    std::ranges::copy(arguments, patched);
    for (const std::size_t reader : epilogue_->readers) patched[reader] += reinterpret_cast<ir::Bits>(scratch) - corner;
    TileCoordinates coordinates{};
    for (std::size_t level = 0; level < tile.size(); ++level) {
      if (const auto dimension = epilogue_->dimensions[level]) coordinates[*dimension] = tile[level];
    }
    kernel().run_tile({patched, arguments.size()}, coordinates, arrays);
  }

  Gemm gemm_;
  std::optional<Epilogue> epilogue_;
  Coordinates extents_ = gemm_.extents();
  std::int64_t element_bytes_ = ir::bytes_of(gemm_.dtype);
  /// Of tiles.
  Coordinates counts_{};
  std::int64_t tiles_ = 1;
  std::int64_t tile_bytes_ = element_bytes_;
};

}  // namespace

std::unique_ptr<Call> prepare_gemm(const Gemm& gemm, std::optional<Epilogue> epilogue) {
  return std::make_unique<TiledProduct>(gemm, std::move(epilogue));
}

}  // namespace weft::backends::cpu
