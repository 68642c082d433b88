// A sparse product is a gather, a multiplication, and sums over ranges, which the compiler fuses like any other.
#include "dsl/matmul.hpp"
#include "dsl/sparse_pattern.hpp"
#include "jit/heuristics.hpp"

namespace weft {
namespace {

using namespace detail;

constexpr std::int64_t min_columns = 16;

Expr on_the_left(Operation operation, const Csr& a, const Expr& b) {
  product_shape(operation, a.shape(), b.shape());
  check_operands(operation, std::array{&term_of(full({}, 0, {}, a.device())), &term_of(b)});
  if (b.ndim() <= 2 || b.shape(-1) >= min_columns) return SparseAccess::multiply(a, b);
  // A batch of narrow matrices goes side by side, so that the pattern is read once.
  const Expr rows = moveaxis(b, -2, 0);
  const Expr wide = rows.reshape({rows.shape(0), count_along(rows.shape(), ~std::uint64_t{1})});
  return moveaxis(SparseAccess::multiply(a, wide).reshape(with_extent(rows.shape(), 0, a.shape(0))), 0, -2);
}

Expr on_the_right(Operation operation, const Expr& a, const Csr& b) {
  product_shape(operation, a.shape(), b.shape());
  if (a.ndim() == 1) return on_the_left(operation, b.T(), a);
  return matrix_transpose(on_the_left(operation, b.T(), matrix_transpose(a)));
}

}  // namespace

Expr SparseAccess::multiply(const Csr& matrix, const Expr& x) {
  const std::size_t axis = std::max(x.ndim() - 2, 0);
  const DType dtype = result_type(matrix.dtype(), x.dtype());
  const DType wide = ir::register_type(dtype);
  const Shape shape = with_extent(x.shape(), axis, matrix.shape(0));
  if (matrix.nnz() == 0 || x.size() == 0) return full(shape, false, wide, matrix.device());

  const auto along_axis = [&](const Expr& vector) {
    return x.ndim() == 1 ? vector : with_axes_around(vector, axis, 1);
  };
  const auto sum = [&](const Expr& terms, const Segments& segments) {
    return on_parts(terms, [&](const Expr& part) -> Expr {
      Draft sums =
          node("matmul", ir::NodeKind::segment_sum, part.dtype(), with_extent(shape, axis, segments.begins.size()),
               {read(matrix, segments.begins), read(matrix, segments.ends), part});
      sums->member = axis;
      sums->immediate = segments.mean_length;
      return sums;
    });
  };
  const Pattern& pattern = matrix.pattern();
  const Expr gathered = gather(x, along_axis(read(matrix, pattern.indices)), axis);
  const bool sorts_first = x.ndim() > 1 && matrix.nnz() >= compiler::heuristics::min_values_sorted_first;
  const Expr values = along_axis(sorts_first ? in_memory(matrix.values()) : matrix.values());
  const Expr terms = astype(values, dtype == bool_ ? i64 : wide) * astype(gathered, wide);
  Expr result = sum(terms, pattern.short_rows);
  if (!pattern.long_rows) return astype(result, wide);

  Expr partial = terms;
  for (const Segments& stage : pattern.long_rows->stages) partial = in_memory(sum(partial, stage));
  return astype(result + gather(partial, along_axis(read(matrix, pattern.long_rows->places)), axis), wide);
}

Expr matmul(const Csr& a, const Expr& b) {
  return astype(on_the_left("matmul", a, b), result_type(a.dtype(), b.dtype()));
}
Expr matmul(const Expr& a, const Csr& b) {
  return astype(on_the_right("matmul", a, b), result_type(a.dtype(), b.dtype()));
}

Expr gemm(const Expr& alpha, const Csr& a, const Expr& b, const Expr& beta, const Expr& c) {
  return scale_and_add(alpha, on_the_left("gemm", a, b), result_type(a.dtype(), b.dtype()), beta, c);
}
Expr gemm(const Expr& alpha, const Expr& a, const Csr& b, const Expr& beta, const Expr& c) {
  return scale_and_add(alpha, on_the_right("gemm", a, b), result_type(a.dtype(), b.dtype()), beta, c);
}

}  // namespace weft
