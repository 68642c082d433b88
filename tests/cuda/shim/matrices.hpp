// The stand-in cuBLASLt's descriptors, and the product that they describe. All matrices are column-major.
#pragma once

#include <cublasLt.h>

#include <complex>
#include <cstddef>
#include <cstdint>

namespace shim {

using Number = std::complex<double>;

std::size_t bytes_of(cudaDataType type);
Number load(cudaDataType type, const std::byte* from);

struct Matrix {
  cudaDataType type;
  std::uint64_t rows, columns, leading;
  std::int32_t count = 1;
  std::int64_t stride = 0;

  std::size_t bytes() const { return ((count - 1) * stride + (columns - 1) * leading + rows) * bytes_of(type); }
  friend bool operator==(const Matrix&, const Matrix&) = default;
};

struct Operation {
  cublasComputeType_t compute;
  cudaDataType scale;
  std::int32_t transpose_a = CUBLAS_OP_N;
  std::int32_t transpose_b = CUBLAS_OP_N;
  std::uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;

  bool has(cublasLtEpilogue_t part) const { return (epilogue & part) != 0; }
};

struct Buffers {
  const std::byte *a, *b, *c, *bias;
  std::byte* d;
};

/// What the real library may do, this does: it rounds operands as the compute type allows, skips a term whose factor is
/// 0, and loses NaN in its ReLU.
struct Problem {
  /// Stops the process unless the parts fit together.
  void check() const;
  void solve(Number alpha, Number beta, const Buffers& buffers) const;
  std::uint64_t k() const { return operation.transpose_a == CUBLAS_OP_T ? a.rows : a.columns; }

  Operation operation;
  Matrix a, b, c, d;
};

}  // namespace shim
