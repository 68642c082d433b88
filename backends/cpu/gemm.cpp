// A threaded BLAS gives different bits for different numbers of threads. So the result is divided into tiles by its
// shape alone, and each is one serial call on weft's own threads.
#include "backends/cpu/gemm.hpp"

#include <cblas.h>
#include <omp.h>

#include "backends/cpu/threads.hpp"
#include "ir/shape.hpp"

namespace weft::backends::cpu {
namespace {

/// Multiplications in the smallest tile that is worth a thread.
constexpr double min_tile_work = 1 << 19;
/// A tile packs its own copy of its operands, which costs little only while its sides are long.
constexpr std::int64_t min_side_for_two = 32;
constexpr std::int64_t min_side = 256;
/// OpenBLAS has a fixed number of buffers, and needs one for each call that is running.
constexpr std::int64_t max_tiles = 32;

/// An OpenMP build of the BLAS takes its thread count from the calling task.
class SerialBlas {
 public:
  SerialBlas() { omp_set_num_threads(1); }
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas() { omp_set_num_threads(saved_); }

 private:
  int saved_ = omp_get_max_threads();
};

class BlasProduct final : public Call {
 public:
  explicit BlasProduct(const Gemm& gemm) : gemm_(gemm), rows_(gemm.m), columns_(gemm.n) {
    while (tiles() * 2 <= max_tiles && static_cast<double>(rows_ * columns_) * gemm.k >= 2 * min_tile_work) {
      std::int64_t& longer = rows_ >= columns_ ? rows_ : columns_;
      if (longer < 2 * (tiles() == 1 ? min_side_for_two : min_side)) break;
      longer = ir::round_up(ir::divide_up(longer, 2), 16);
    }
  }

  void run(std::span<const ir::Bits> buffers, Stream /*stream*/) const override {
    const auto [a, b, c] = matrices_in(buffers);
    share_out(tiles(), true, [&](std::int64_t begin, std::int64_t end) {
      const SerialBlas serial;
      for (std::int64_t tile = begin; tile < end; ++tile) {
        if (gemm_.dtype == f32) run_tile<float>(cblas_sgemm, tile, a, b, c);
        if (gemm_.dtype == f64) run_tile<double>(cblas_dgemm, tile, a, b, c);
      }
    });
  }

 private:
  std::int64_t tiles_across() const { return ir::divide_up(gemm_.n, columns_); }
  std::int64_t tiles() const { return ir::divide_up(gemm_.m, rows_) * tiles_across(); }

  template <class T>
  void run_tile(auto gemm, std::int64_t tile, const std::byte* a, const std::byte* b, std::byte* c) const {
    const std::int64_t row = tile / tiles_across() * rows_;
    const std::int64_t column = tile % tiles_across() * columns_;
    const auto flag = [](const MatrixLayout& layout) { return layout.transposed ? CblasTrans : CblasNoTrans; };
    const auto offset = [](const MatrixLayout& layout, std::int64_t i, std::int64_t j) {
      return layout.transposed ? j * layout.leading + i : i * layout.leading + j;
    };
    gemm(CblasRowMajor, flag(gemm_.a), flag(gemm_.b), std::min(rows_, gemm_.m - row),
         std::min(columns_, gemm_.n - column), gemm_.k, 1, reinterpret_cast<const T*>(a) + offset(gemm_.a, row, 0),
         gemm_.a.leading, reinterpret_cast<const T*>(b) + offset(gemm_.b, 0, column), gemm_.b.leading, 0,
         reinterpret_cast<T*>(c) + offset(gemm_.c, row, column), gemm_.c.leading);
  }

  Gemm gemm_;
  std::int64_t rows_;
  std::int64_t columns_;
};

}  // namespace

std::unique_ptr<Call> prepare_gemm(const Gemm& gemm) { return std::make_unique<BlasProduct>(gemm); }

}  // namespace weft::backends::cpu
