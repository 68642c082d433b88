// Sparse matrices in compressed rows, and their products with dense tensors.
#pragma once

#include <cstdint>
#include <memory>

#include <weft/tensor.hpp>

namespace weft {
namespace detail {
class Pattern;
struct SparseAccess;
}  // namespace detail

/// A sparse matrix. Like a `Tensor` it is data, and its copies share that.
///
/// Its values are a tensor, owned or borrowed, which is read when a product is evaluated. Its pattern is checked and
/// copied once, so later writes to the indices and offsets do not reach it.
class WEFT_API Csr {
 public:
  /// An empty handle, which can only be assigned to.
  Csr() = default;
  /// Row `i` has `values[p]` in column `indices[p]`, for each `p` from `offsets[i]` up to `offsets[i + 1]`. The columns
  /// of a row may come in any order, and values in one place add up.
  Csr(const Tensor& values, const Tensor& indices, const Tensor& offsets, const Shape& shape);
  /// The elements of a matrix that are not zero.
  explicit Csr(const Expr& dense);
  /// `values[p]` at (`rows[p]`, `columns[p]`), in any order. The values are copied.
  static Csr from_coordinates(const Tensor& values, const Tensor& rows, const Tensor& columns, const Shape& shape);

  DType dtype() const { return stored().dtype(); }
  Device device() const { return stored().device(); }
  Shape shape() const;
  std::int64_t shape(int axis) const;
  /// How many values it stores.
  std::int64_t nnz() const { return stored().size(); }

  // Its three arrays. The last two are read-only, and in `i32` if that can hold them.
  Expr values() const;
  Tensor indices() const;
  Tensor offsets() const;

  /// A view. The first product that goes along the columns of a matrix sorts its pattern by those, once.
  Csr T() const;
  /// The same pattern with other values, which are shared.
  Csr with_values(const Tensor& values) const;
  /// The same matrix with values of its own, in the order of its rows.
  Csr copy() const { return with_values(values()); }
  Csr to(const Device& device) const;
  Expr to_dense() const;

 private:
  friend detail::SparseAccess;

  /// These throw if the handle is empty.
  const Tensor& stored() const;
  const detail::Pattern& pattern() const;

  Tensor values_;
  std::shared_ptr<const detail::Pattern> pattern_;
  bool is_transposed_ = false;
  /// While a jit function is traced, what stands in for `values_`.
  std::shared_ptr<const Expr> stand_in_;
};

// As for dense matrices: the dense operand may be a vector or a batch, and the product fuses with what reads it.
// The bits are the same at each run. An element that is not stored takes no part, even beside an infinity or a NaN.
WEFT_API Expr matmul(const Csr& a, const Expr& b);
WEFT_API Expr matmul(const Expr& a, const Csr& b);
WEFT_API Expr gemm(const Expr& alpha, const Csr& a, const Expr& b, const Expr& beta, const Expr& c);
WEFT_API Expr gemm(const Expr& alpha, const Expr& a, const Csr& b, const Expr& beta, const Expr& c);

namespace detail {

/// What `jit` needs in order to take a sparse matrix as an argument.
struct WEFT_API SparseAccess {
  static const Tensor& stored(const Csr& matrix) { return matrix.stored(); }
  /// Tells its pattern, and whether it is transposed, from all others in this process.
  static std::int64_t identity(const Csr& matrix);
  static Csr traced(Csr matrix, const Expr& stand_in);

  static const Pattern& pattern(const Csr& matrix) { return matrix.pattern(); }
  /// One of the arrays of its pattern, as a formula.
  static Expr read(const Csr& matrix, const Tensor& array);
};

}  // namespace detail
}  // namespace weft
