// A batch of matrix products, as a back end's library is asked for it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ir/dtype.hpp"
#include "ir/shape.hpp"

namespace weft::backends {

class Executable;

/// Matrices whose rows, or whose columns if they are transposed, are contiguous and `leading` elements apart.
struct MatrixLayout {
  bool transposed = false;
  std::int64_t leading = 0;
  /// Whether the address of the first is a multiple of `Target::alignment`.
  bool aligned = false;
  /// Along each axis of the batch.
  Strides strides{};

  /// Of element (`row`, `column`) in the matrix at row-major `position` in `batch`.
  std::int64_t offset(const Shape& batch, std::int64_t position, std::int64_t row = 0, std::int64_t column = 0) const {
    std::int64_t sum = transposed ? column * leading + row : row * leading + column;
    for (std::size_t axis = batch.size(); axis-- > 0; position /= batch[axis])
      sum += position % batch[axis] * strides[axis];
    return sum;
  }
};

/// Something for each of the matrices of a batch, their rows and their columns.
template <class T>
using ByLevel = std::array<T, 3>;

/// A number that each call supplies.
struct Factor {
  DType dtype = f32;
  bool negated = false;
};

/// D = A B, for A of m by k and B of k by n. No extent is 0, D is not transposed, and all sizes fit in 32 bits.
///
/// A call takes the addresses of A, B and D. On a GPU those of C and the bias follow, if there are any, and then α and
/// β: there D = relu(α A B + β C + bias).
struct Gemm {
  /// Of A and B.
  DType dtype = f32;
  /// Of the others. It is `dtype`, or else `f32` for 16-bit operands.
  DType result = f32;
  Compute compute{};
  Shape batch{};
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  MatrixLayout a{}, b{}, d{};

  /// For a CPU: the part of D that a thread computes at a time.
  ByLevel<std::int64_t> tile{};

  // For a GPU. C is not transposed, and may be D itself. The bias is one aligned row.
  Factor alpha{}, beta{};
  std::optional<MatrixLayout> c{};
  bool bias = false;
  /// It may turn NaN into 0.
  bool relu = false;

  ByLevel<std::int64_t> extents() const { return {ir::size_of(batch), m, n}; }
};

/// A CPU kernel that takes each tile of a product while that is in cache. D is then never stored whole, and the call
/// takes the kernel's arguments in place of its address.
struct Epilogue {
  std::shared_ptr<const Executable> kernel;
  /// The dimension of the kernel's grid whose tiles are those of the product, wherever that has several.
  ByLevel<std::optional<std::size_t>> dimensions;
  /// The kernel's arguments that hold an offset into D, as it would lie if each row were only as long as a tile's.
  std::vector<std::size_t> readers;
};

}  // namespace weft::backends
