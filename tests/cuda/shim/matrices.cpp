// Products on the host, summed in double precision.
#include "matrices.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "fault.hpp"

namespace shim {
namespace {

struct Format {
  int digits;
  int least_exponent;
};
constexpr Format half{11, -24};
constexpr Format brain{8, -133};
constexpr Format tensor_float{11, -136};

double rounded(double value, Format format) {
  if (value == 0 || !std::isfinite(value)) return value;
  const int unit = std::max(std::ilogb(value) + 1 - format.digits, format.least_exponent);
  return std::ldexp(std::nearbyint(std::ldexp(value, -unit)), unit);
}

template <class T>
T get(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

void store(cudaDataType type, Number value, std::byte* to) {
  const auto put = [&](auto narrow) { std::memcpy(to, &narrow, sizeof narrow); };
  switch (type) {
    case CUDA_R_16F: return put(static_cast<_Float16>(value.real()));
    case CUDA_R_16BF:
      return put(static_cast<std::uint16_t>(
          std::bit_cast<std::uint32_t>(static_cast<float>(rounded(value.real(), brain))) >> 16U));
    case CUDA_R_32F: return put(static_cast<float>(value.real()));
    case CUDA_R_64F: return put(value.real());
    case CUDA_C_32F: return put(std::complex<float>(value));
    default: return put(value);
  }
}

bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

/// The combinations that the library documents.
bool is_supported(const Operation& operation, cudaDataType operands, cudaDataType result) {
  const bool is_uniform = operands == result && result == operation.scale;
  const bool is_single = operands == CUDA_R_32F || operands == CUDA_C_32F;
  switch (operation.compute) {
    case CUBLAS_COMPUTE_16F: return is_uniform && operands == CUDA_R_16F;
    case CUBLAS_COMPUTE_64F: return is_uniform && (operands == CUDA_R_64F || operands == CUDA_C_64F);
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_FAST_16F: return is_uniform && is_single;
    case CUBLAS_COMPUTE_32F:
      if (is_single) return is_uniform;
      return bytes_of(operands) == 2 && operation.scale == CUDA_R_32F && (result == operands || result == CUDA_R_32F);
    default: return false;
  }
}

std::size_t offset(const Matrix& matrix, std::int64_t which, std::size_t row, std::size_t column) {
  return (which * matrix.stride + column * matrix.leading + row) * bytes_of(matrix.type);
}

}  // namespace

std::size_t bytes_of(cudaDataType type) {
  if (type == CUDA_R_16F || type == CUDA_R_16BF) return 2;
  return type == CUDA_R_32F ? 4 : type == CUDA_C_64F ? 16 : 8;
}

Number load(cudaDataType type, const std::byte* from) {
  switch (type) {
    case CUDA_R_16F: return static_cast<double>(get<_Float16>(from));
    case CUDA_R_16BF: return std::bit_cast<float>(std::uint32_t{get<std::uint16_t>(from)} << 16U);
    case CUDA_R_32F: return get<float>(from);
    case CUDA_R_64F: return get<double>(from);
    case CUDA_C_32F: return get<std::complex<float>>(from);
    default: return get<Number>(from);
  }
}

void Problem::check() const {
  require(a.type == b.type && c.type == d.type && is_supported(operation, a.type, d.type),
          "cuBLASLt has no product of these types");
  require(operation.epilogue == CUBLASLT_EPILOGUE_DEFAULT || !is_complex(d.type), "a complex product has an epilogue");
  const auto has_shape = [&](const Matrix& matrix, int transpose, std::uint64_t rows, std::uint64_t columns) {
    if (transpose == CUBLAS_OP_T) std::swap(rows, columns);
    return matrix.rows == rows && matrix.columns == columns && matrix.count == d.count && matrix.stride >= 0;
  };
  require(has_shape(a, operation.transpose_a, d.rows, k()) && has_shape(b, operation.transpose_b, k(), d.columns) &&
              has_shape(c, CUBLAS_OP_N, d.rows, d.columns) && d.count > 0 && (d.count == 1 || d.stride > 0),
          "the shapes of a product do not match");
}

void Problem::solve(Number alpha, Number beta, const Buffers& buffers) const {
  const auto operand = [&](const std::byte* data, const Matrix& matrix, int transpose, int which, std::size_t row,
                           std::size_t column) {
    if (transpose == CUBLAS_OP_T) std::swap(row, column);
    const Number value = load(matrix.type, data + offset(matrix, which, row, column));
    if (operation.compute != CUBLAS_COMPUTE_32F_FAST_TF32 && operation.compute != CUBLAS_COMPUTE_32F_FAST_16F)
      return value;
    const Format format = operation.compute == CUBLAS_COMPUTE_32F_FAST_16F ? half : tensor_float;
    return Number(rounded(value.real(), format), rounded(value.imag(), format));
  };
  // A real infinity has no imaginary part to spoil.
  const auto times = [&](Number x, Number y) { return is_complex(d.type) ? x * y : x.real() * y.real(); };
  for (int which = 0; which < d.count; ++which) {
    for (std::size_t column = 0; column < d.columns; ++column) {
      for (std::size_t row = 0; row < d.rows; ++row) {
        Number sum = 0;
        for (std::size_t l = 0; alpha != 0.0 && l < k(); ++l) {
          sum += times(operand(buffers.a, a, operation.transpose_a, which, row, l),
                       operand(buffers.b, b, operation.transpose_b, which, l, column));
          if (operation.compute == CUBLAS_COMPUTE_16F) sum = rounded(sum.real(), half);
        }
        sum = times(alpha, sum);
        if (beta != 0.0) sum += times(beta, load(c.type, buffers.c + offset(c, which, row, column)));
        if (operation.has(CUBLASLT_EPILOGUE_BIAS)) sum += load(d.type, buffers.bias + row * bytes_of(d.type));
        if (operation.has(CUBLASLT_EPILOGUE_RELU) && !(sum.real() > 0)) sum = 0;
        store(d.type, sum, buffers.d + offset(d, which, row, column));
      }
    }
  }
}

}  // namespace shim
