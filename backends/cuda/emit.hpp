// Writes a loop program as CUDA C.
#pragma once

#include <string>

#include "backends/backend.hpp"

namespace weft::backends::cuda {

/// The bytes that one thread can load or store in one instruction.
inline constexpr int widest_access = 16;

/// It needs no driver, so that code can be written where there is no GPU.
inline Target gpu_target(const ir::Hash& identity = {}, int major_version = 9) {
  return {.kind = Device::Kind::cuda,
          .vector_bytes = widest_access,
          .alignment = widest_access,
          .features = {.maths_library = true,
                       .fused_multiply_add = true,
                       .rounding = true,
                       .f16_conversions = true,
                       .integer_division = true,
                       .half_arithmetic = major_version >= 8,
                       .extremes = major_version >= 8,
                       .quick_subnormals = true},
          .max_cluster = major_version >= 9 ? 8 : 1,
          .f16_products = true,
          .bf16_products = major_version >= 8,
          .identity = identity};
}

/// Differs between programs, so that profilers tell their kernels apart.
std::string kernel_name(const ir::Program& program);

/// One kernel, which needs no headers, and must be compiled with `--fmad=false`.
///
/// It is launched with one block or cluster for each tile, all along x, because y and z stop at 65,535. After the
/// program's own parameters it takes a `u32` for each grid dimension but the first: the number of tiles along it.
std::string emit(const ir::Program& program);

}  // namespace weft::backends::cuda
