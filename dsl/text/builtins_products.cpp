// Products of vectors and matrices.
#include <weft/factories.hpp>
#include <weft/functions.hpp>
#include <weft/matmul.hpp>
#include <weft/reductions.hpp>
#include <weft/sparse.hpp>

#include "dsl/text/builtins.hpp"
#include "dsl/text/operators.hpp"
#include "ir/dtype.hpp"

namespace weft::text {
namespace {

Compute compute_of(const Call& c, std::size_t i) {
  return static_cast<Compute>(c.choice(i, {"full", "f32", "tf32", "f16"}));
}

// A sparse operand has its own operators.
Result product(Call& c) {
  if (compute_of(c, 2) == Compute::full) return operate(c.machine, Operator::matmul, c[0], c[1]);
  return matmul(c.expr(0), c.expr(1), compute_of(c, 2));
}

Result scaled_product(Call& c) {
  if (const std::optional<Csr> left = sparse_in(c[1])) return gemm(c.expr(0), *left, c.expr(2), c.expr(3), c.expr(4));
  if (const std::optional<Csr> right = sparse_in(c[2])) return gemm(c.expr(0), c.expr(1), *right, c.expr(3), c.expr(4));
  return gemm(c.expr(0), c.expr(1), c.expr(2), c.expr(3), c.expr(4), compute_of(c, 5));
}

Result contraction(Call& c) {
  Formulas operands;
  for (const Value& each : c.rest) operands.push_back(to_formula(c.machine, each));
  return einsum(c.text(0), operands, compute_of(c, 1));
}

Result tensor_product(Call& c) {
  if (is_scalar(c[2])) return tensordot(c.expr(0), c.expr(1), c.axis(2));
  const Values axes = items_of(c.machine, c[2]);
  if (axes.size() != 2) fail("tensordot: axes is a count, or the axes of a and those of b");
  return tensordot(c.expr(0), c.expr(1), to_dims(c.machine, axes[0]), to_dims(c.machine, axes[1]));
}

/// Here NumPy makes an array of a number, which then has a dtype of its own.
Expr strong(const Call& c, std::size_t i) { return to_formula(c.machine, c.array(i)); }

Result inner(Call& c) {
  const Expr a = strong(c, 0);
  const Expr b = strong(c, 1);
  return a.ndim() == 0 || b.ndim() == 0 ? a * b : tensordot(a, b, {-1}, {-1});
}

Result kronecker(Call& c) {
  Expr a = c.expr(0);
  Expr b = c.expr(1);
  while (a.ndim() < b.ndim()) a = expand_dims(a);
  while (b.ndim() < a.ndim()) b = expand_dims(b);
  const int rank = a.ndim();
  for (int axis = 0; axis < rank; ++axis) {
    a = expand_dims(a, 2 * axis + 1);
    b = expand_dims(b, 2 * axis);
  }
  const Expr products = a * b;
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(products.shape(2 * axis) * products.shape(2 * axis + 1));
  return products.reshape(shape);
}

Result matrix_power(Call& c) {
  Expr factor = c.expr(0);
  if (factor.shape(-1) != factor.shape(-2) || c.integer(1) < 0) {
    fail("matrix_power: takes square matrices, and a power that is not negative");
  }
  std::optional<Expr> result;
  for (std::int64_t rest = c.integer(1); rest != 0; rest /= 2) {
    if (rest % 2 != 0) result = result ? matmul(*result, factor) : factor;
    if (rest > 1) factor = matmul(factor, factor);
  }
  return result.value_or(broadcast_to(eye(factor.shape(-1), {}, 0, factor.dtype(), c.machine.device), factor.shape()));
}

Result cross(Call& c) {
  const Expr a = c.expr(0);
  const Expr b = c.expr(1);
  if (a.shape(-1) != 3 || b.shape(-1) != 3) fail("cross: shapes {} and {} do not both end in 3", a.shape(), b.shape());
  return roll(a, -1, -1) * roll(b, 1, -1) - roll(a, 1, -1) * roll(b, -1, -1);
}

Result convolve(Call& c) {
  Expr a = c.expr(0);
  Expr b = c.expr(1);
  if (a.ndim() != 1 || b.ndim() != 1 || a.size() == 0 || b.size() == 0) {
    fail("convolve: takes two vectors that are not empty, not shapes {} and {}", a.shape(), b.shape());
  }
  if (b.size() > a.size()) std::swap(a, b);
  const std::int64_t reach = b.size() - 1;
  const std::array<Padding, 3> margins{reach, {reach - reach / 2, reach / 2}, 0};
  const Expr padded = pad(a, {margins[c.choice(2, {"full", "same", "valid"})]});
  const Expr products = sliding_window_view(padded, {b.size()}) * flip(b);
  return astype(sum(products, 1), products.dtype());
}

/// Of the rows of the first argument, or of its columns, together with those of any second one.
Expr covariance(const Call& c, double correction) {
  Formulas variables;
  for (std::size_t i = 0; i < (c.has(1) ? 2 : 1); ++i) {
    const Expr x = astype(c.expr(i), result_type(c.expr(i).dtype(), f64));
    if (x.ndim() != 1 && x.ndim() != 2) fail("{}: takes a vector or a matrix, not shape {}", c.builtin.name, x.shape());
    variables.push_back(x.ndim() == 1 ? x(newaxis) : c.flag(2) ? x : x.T());
  }
  const Expr rows = concat(variables);
  const Expr centred = rows - mean(rows, 1, keepdims);
  return matmul(centred, conj(centred).T()) / (static_cast<double>(rows.shape(1)) - correction);
}

Result correlation(Call& c) {
  const Expr both = covariance(c, 1);
  const Expr spread = sqrt(real(diagonal(both)));
  const Expr result = squeeze(both / spread(all, newaxis) / spread);
  return ir::is_complex(result.dtype()) ? result : clip(result, -1, 1);
}

constexpr auto definitions = std::to_array<Definition>({
    {"matmul linalg.matmul", "a, b, *, compute='full'", "a @ b. On a GPU, compute may allow 'f32', 'tf32' or 'f16'.",
     product},
    {"gemm", "alpha, a, b, beta, c, *, compute='full'",
     "alpha * (a @ b) + beta * c, where c does not matter if beta is 0.", scaled_product},
    {"einsum", "subscripts, *operands, compute='full', optimize=True",
     "Sums of products, such as 'bij,bjk->bik', in a good order.", contraction},
    {"tensordot linalg.tensordot", "a, b, axes=2",
     "Sums over the last axes of a and the first of b, or over two lists of axes.", tensor_product},
    {"dot .dot", "a, b", "Sums over the last axis of a and the second last of b.",
     WEFT_BODY(dot(strong(c, 0), strong(c, 1)))},
    {"inner", "a, b", "Sums over the last axis of each.", inner},
    {"outer linalg.outer", "a, b", "Each element of a times each of b, as a matrix.",
     WEFT_BODY(outer(c.expr(0), c.expr(1)))},
    {"kron", "a, b", "The Kronecker product.", kronecker},
    {"linalg.matrix_power", "a, n", "The product of n copies of a square matrix.", matrix_power},
    {"vecdot linalg.vecdot", "a, b, *, axis=-1", "The sum of conj(a) * b along an axis.",
     WEFT_BODY(vecdot(c.expr(0), c.expr(1), c.axis(2)))},
    {"vdot", "a, b", "The sum of conj(a) * b over all the elements.",
     WEFT_BODY(vecdot(flattened(c.expr(0)), flattened(c.expr(1))))},
    {"trace .trace", "x, offset=0", "The sum of a diagonal of the first two axes.",
     WEFT_BODY(sum(diagonal(moveaxis(moveaxis(c.expr(0), 0, -1), 0, -1), c.integer(1)), -1))},
    {"cross linalg.cross", "a, b", "The cross product, along the last axis.", cross},
    {"convolve", "a, v, mode='full'", "The convolution of two vectors: 'full', 'same' or 'valid'.", convolve},
    {"cov", "x, y=None, rowvar=True, *, ddof=1", "The covariances of the rows.",
     WEFT_BODY(squeeze(covariance(c, c.real(3))))},
    {"corrcoef", "x, y=None, rowvar=True", "The correlations of the rows.", correlation},
});

}  // namespace

Definitions product_builtins() { return definitions; }

}  // namespace weft::text
