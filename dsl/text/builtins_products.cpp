// Products of vectors and matrices.
#include <weft/functions.hpp>
#include <weft/matmul.hpp>
#include <weft/reductions.hpp>

#include "dsl/text/builtins.hpp"
#include "dsl/text/operators.hpp"
#include "ir/dtype.hpp"

namespace weft::text {
namespace {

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
    {"matmul linalg.matmul", "a, b", "a @ b", WEFT_BODY(operate(c.machine, Operator::matmul, c[0], c[1]))},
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
