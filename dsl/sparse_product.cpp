// A sparse product is a gather, a multiplication, and sums over ranges, which the compiler fuses like any other.
#include "dsl/derivative.hpp"
#include "dsl/matmul.hpp"
#include "dsl/sparse_pattern.hpp"
#include "jit/heuristics.hpp"

namespace weft {
namespace {

using namespace detail;

constexpr std::int64_t min_columns = 16;

/// Products of a matrix with dense operands of one shape.
class Rows {
 public:
  Rows(const Csr& matrix, const Shape& dense)
      : matrix_(matrix),
        is_vector_(dense.size() == 1),
        axis_(is_vector_ ? 0 : dense.size() - 2),
        shape_(with_extent(dense, axis_, matrix.shape(0))) {}

  // These have one element along the axis of the product for each value of the matrix.
  Expr values() const {
    const bool sorts_first = !is_vector_ && matrix_.nnz() >= compiler::heuristics::min_values_sorted_first;
    return along_axis(sorts_first ? in_memory(matrix_.values()) : matrix_.values());
  }
  Expr met_in(const Expr& dense) const { return gather(dense, along_axis(read(pattern().indices)), axis_); }

  /// For each row, the sum of its terms.
  Expr sum(const Expr& terms) const {
    Expr result = sum(terms, pattern().short_rows);
    const std::optional<LongRows>& long_rows = pattern().long_rows;
    if (!long_rows) return result;
    Expr partial = terms;
    for (const Segments& stage : long_rows->stages) partial = in_memory(sum(partial, stage));
    return result + gather(partial, along_axis(read(long_rows->places)), axis_);
  }

  const Shape& shape() const { return shape_; }

 private:
  const Pattern& pattern() const { return SparseAccess::pattern(matrix_); }
  Expr read(const Tensor& array) const { return SparseAccess::read(matrix_, array); }
  Expr along_axis(const Expr& vector) const { return is_vector_ ? vector : with_axes_around(vector, axis_, 1); }

  Expr sum(const Expr& terms, const Segments& segments) const {
    return on_parts(terms, [&](const Expr& part) -> Expr {
      Draft sums =
          node("matmul", ir::NodeKind::segment_sum, part.dtype(), with_extent(shape_, axis_, segments.begins.size()),
               {read(segments.begins), read(segments.ends), part});
      sums->member = axis_;
      sums->immediate = segments.mean_length;
      return sums;
    });
  }

  const Csr& matrix_;
  bool is_vector_;
  std::size_t axis_;
  Shape shape_;
};

Cotangent pull_product(const Csr& matrix, const Cotangent& g, const Expr& x);

/// `matrix` times `x`, before the sums of 16-bit reals are rounded to those. Only the `live` elements of `x` take part.
Expr product(const Csr& matrix, const Expr& x, const std::optional<Expr>& live = {}) {
  const DType dtype = result_type(matrix.dtype(), x.dtype());
  const DType wide = ir::register_type(dtype);
  const Rows rows(matrix, x.shape());
  if (matrix.nnz() == 0 || x.size() == 0) return full(rows.shape(), false, wide, matrix.device());
  const Expr terms = astype(rows.values(), dtype == bool_ ? i64 : wide) * astype(rows.met_in(x), wide);
  Expr result = astype(rows.sum(live ? where(rows.met_in(*live), terms, constant(false)) : terms), wide);
  if (!may_vary(x)) return result;
  return marked(result, {astype(x, wide)}, of_one(std::bind_front(pull_product, matrix)));
}

Cotangent pull_product(const Csr& matrix, const Cotangent& g, const Expr& x) {
  const Csr transposed = matrix.T();
  std::optional<Expr> live = g.strict_flags();
  if (live) live = broadcast_to(*live, g.shape());
  Cotangent result(conj(product(transposed, broadcast_to(conj(g.values()), g.shape()), live)), x.shape());
  if (!live) return result;
  const Rows rows(transposed, g.shape());
  return result.only_where(rows.sum(astype(rows.met_in(*live), f32)) != 0, Cotangent::Guard::strict);
}

Expr on_the_left(Operation operation, const Csr& a, const Expr& b) {
  product_shape(operation, a.shape(), b.shape());
  check_operands(operation, std::array{&term_of(full({}, 0, {}, a.device())), &term_of(b)});
  if (b.ndim() <= 2 || b.shape(-1) >= min_columns) return product(a, b);
  // A batch of narrow matrices goes side by side, so that the pattern is read once.
  const Expr rows = moveaxis(b, -2, 0);
  const Expr wide = rows.reshape({rows.shape(0), count_along(rows.shape(), ~std::uint64_t{1})});
  return moveaxis(product(a, wide).reshape(with_extent(rows.shape(), 0, a.shape(0))), 0, -2);
}

Expr on_the_right(Operation operation, const Expr& a, const Csr& b) {
  product_shape(operation, a.shape(), b.shape());
  if (a.ndim() == 1) return on_the_left(operation, b.T(), a);
  return matrix_transpose(on_the_left(operation, b.T(), matrix_transpose(a)));
}

}  // namespace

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
