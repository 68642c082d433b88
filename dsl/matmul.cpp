// The matrix product: a library call where that is faster, and otherwise a sum of products like any other.
#include "dsl/matmul.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "dsl/contraction.hpp"
#include "dsl/derivative.hpp"
#include "ir/float_mode.hpp"
#include "jit/heuristics.hpp"

namespace weft {
namespace detail {
namespace {

using namespace literals;

Shape batch_of(const Shape& shape) {
  Shape batch;
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) batch.push_back(shape[axis]);
  return batch;
}

bool repeats_along(const Term& x, std::size_t axis) {
  if (ir::is_complex(x.dtype)) return repeats_along(*x.operands()[0], axis) && repeats_along(*x.operands()[1], axis);
  if (x.kind == ir::NodeKind::view) return x.view().steps[axis] == 0;
  return x.kind == ir::NodeKind::input && x.reading().array().strides[axis] == 0;
}

/// A batch that was broadcast, as it was before. If it must be copied, that is then all there is to copy.
Expr without_repeats(const Expr& x) {
  Expr fewer = x;
  for (int axis = 0; axis + 2 < x.ndim(); ++axis) {
    if (x.shape(axis) > 1 && repeats_along(term_of(x), axis)) fewer = stretch(fewer, axis, 0, 1);
  }
  return fewer;
}

/// The product of the innermost extents of the batch of `x` along which `other` repeats.
std::int64_t sharing_one_matrix(const Expr& x, const Expr& other) {
  std::int64_t count = 1;
  for (int axis = -3; axis >= -x.ndim() && (axis < -other.ndim() || other.shape(axis) == 1); --axis)
    count *= x.shape(axis);
  return count;
}

Expr by_reduction(const Expr& a, const Expr& b) {
  const Expr rows = b.ndim() == 1 ? a : a(ellipsis, newaxis);
  const Expr columns = a.ndim() == 1 || b.ndim() <= 2 ? b : b(ellipsis, newaxis, all, all);
  const Expr products = widened(rows) * widened(columns);
  return add_up(products, std::uint64_t{1} << (products.ndim() - (b.ndim() == 1 ? 1 : 2)));
}

/// Whether the library of their device must be given these 16-bit operands in f32.
bool library_widens(const Expr& a, const Expr& b) {
  const backends::Target& target = backends::backend_for(term_of(a).device ? a.device() : b.device()).target();
  return (a.dtype() == f16 && !target.f16_products) || (a.dtype() == bf16 && !target.bf16_products);
}

Expr by_library(Operation operation, const Expr& a, const Expr& b, Shape shape, Compute compute) {
  const DType dtype = a.dtype();
  const bool widens = library_widens(a, b);
  const auto stored = [&](const Expr& x) { return ir::is_complex(dtype) ? interleaved(x) : widens ? widened(x) : x; };
  if (ir::is_complex(dtype)) shape.push_back(2);
  Draft result =
      node(operation, ir::NodeKind::matmul, ir::register_type(ir::part_of(dtype)), shape, {stored(a), stored(b)});
  result->immediate = static_cast<std::uint64_t>(widens ? Compute::full : compute);
  result->member = ir::is_complex(dtype) ? 1 : 0;
  Expr product = std::move(result);
  return ir::is_complex(dtype) ? from_interleaved(product) : product;
}

/// The cotangent times the other operand, summed over every axis that the wanted one lacks. As one contraction, a
/// matrix that serves a whole batch gets its gradient from one product.
Cotangent pull_product(Compute compute, const Cotangent& g, std::span<const Expr> inputs, std::size_t position) {
  const std::size_t rank = g.shape().size();
  const Expr& x = inputs[position];
  Expr other = with_axes_around(conj(inputs[1 - position]), rank - inputs[1 - position].ndim(), 0);
  // The axis of `g` that `x` lacks, and the one that `other` lacks. Each has the inner axis in that place.
  const std::size_t summed = rank - 1 - position;
  const std::size_t kept = rank - 2 + position;
  const auto lacking = [&](const Expr& operand, std::size_t axis) {
    return repeated_axes(with_extent(operand.shape(), axis + operand.ndim() - rank, 1), g.shape());
  };
  // A row or a column that feeds only dead elements may hold anything.
  if (const std::optional<Expr> live = g.strict_flags())
    other = where(reduce(ir::Reducer::max, *live, lacking(other, kept), keepdims), other, 0_c);

  Labels of_g(rank);
  std::iota(of_g.begin(), of_g.end(), 0);
  const auto with_inner_at = [&](std::size_t axis) {
    Labels labels = of_g;
    labels[axis] = static_cast<Label>(rank);
    return labels;
  };
  Labels of_x;
  for (std::size_t axis = 0; const Label label : with_inner_at(summed)) {
    if (axis + 2 >= rank || (axis + x.ndim() >= rank && !has_axis(lacking(x, summed), axis))) of_x.push_back(label);
    ++axis;
  }
  // The gradient of a transposed matrix is made transposed, and so lies as the matrix does.
  const Term& term = term_of(x);
  const bool is_transposed =
      term.kind == ir::NodeKind::view && term.view().axes.back() < term.view().axes[x.ndim() - 2];
  if (is_transposed) std::swap(of_x.back(), of_x[of_x.size() - 2]);
  // Rounding the cotangent may flush it to 0, so that is done only for a library that gains by it.
  const bool is_wide = library_widens(inputs[0], inputs[1]);
  Expr product = widened(
      contract("matmul", {{is_wide ? g.values() : astype(g.values(), x.dtype()), of_g}, {other, with_inner_at(kept)}},
               of_x, is_wide ? Compute::full : compute));
  if (is_transposed) product = matrix_transpose(product);
  for (int axis = x.ndim() - 3; axis >= 0; --axis) {
    if (has_axis(lacking(x, summed), axis + rank - x.ndim())) product = expand_dims(product, axis - x.ndim());
  }
  return g.mixed(product, x.shape(), lacking(x, summed));
}

}  // namespace

void check_compute(Operation operation, DType dtype, Compute compute) {
  if (compute == Compute::full || (ir::is_inexact(dtype) && ir::part_of(dtype) != f64)) return;
  fail("{}: a compute type is for f16, bf16, f32 and c64, not {}", operation, dtype);
}

Shape product_shape(Operation operation, const Shape& a, const Shape& b) {
  if (a.empty() || b.empty()) fail("{}: shapes {} and {} must both have an axis; use * for a number", operation, a, b);
  const std::int64_t rows = b[b.size() == 1 ? 0 : b.size() - 2];
  if (a.back() != rows)
    fail("{}: shapes {} and {} do not chain: {} columns against {} rows", operation, a, b, a.back(), rows);
  std::optional<Shape> shape = ir::broadcast(batch_of(a), batch_of(b));
  if (!shape) fail("{}: the batches of shapes {} and {} do not broadcast", operation, a, b);
  if (a.size() > 1) shape->push_back(a[a.size() - 2]);
  if (b.size() > 1) shape->push_back(b.back());
  if (shape->size() == max_rank)
    fail("{}: shapes {} and {} have too many axes; {} is the most", operation, a, b, max_rank - 1);
  check_shape(operation, *shape);
  return *shape;
}

Expr wide_product(Operation operation, const Expr& a, const Expr& b, Compute compute) {
  const Shape shape = product_shape(operation, a.shape(), b.shape());
  std::optional<Device> device = term_of(a).device;
  join_devices(operation, device, term_of(b).device);
  const DType dtype = result_type(a.dtype(), b.dtype());
  check_compute(operation, dtype, compute);
  const auto in_a_kernel = [&] { return by_reduction(astype(a, dtype), astype(b, dtype)); };
  if (!ir::is_inexact(dtype) || a.ndim() == 1 || b.ndim() == 1 || a.size() == 0 || b.size() == 0) return in_a_kernel();

  const auto [left, right] = std::pair(without_repeats(a), without_repeats(b));
  const auto [m, n, k] = std::tuple(a.shape(-2), b.shape(-1), a.shape(-1));
  // One matrix times a batch of columns is best seen as the rows of one matrix times its transpose.
  if (n == 1 && sharing_one_matrix(right, left) > 1)
    return wide_product(operation, matrix_transpose(b), matrix_transpose(a), compute).reshape(shape);

  const auto is_short = [](std::int64_t extent) { return std::in_range<std::int32_t>(extent); };
  const std::int64_t rows = m * sharing_one_matrix(left, right);
  if (!is_short(k) || !std::ranges::all_of(shape, is_short) ||
      !compiler::heuristics::suits_library(device.value_or(cpu()).kind, rows, n, k)) {
    return in_a_kernel();
  }
  return with_derivative(by_library(operation, astype(left, dtype), astype(right, dtype), shape, compute),
                         std::bind_front(pull_product, compute), astype(a, dtype), astype(b, dtype));
}

Expr scale_and_add(const Expr& alpha, const Expr& product, DType dtype, const Expr& beta, const Expr& c) {
  if (alpha.ndim() != 0 || beta.ndim() != 0)
    fail("gemm: alpha and beta are numbers, not of shapes {} and {}", alpha.shape(), beta.shape());
  if (ir::broadcast(c.shape(), product.shape()) != product.shape())
    fail("gemm: shape {} does not broadcast to the product's {}", c.shape(), product.shape());
  const Expr like = full({}, false, dtype);
  const std::array terms{&term_of(like), &term_of(alpha), &term_of(beta), &term_of(c)};
  const DType result = common_type("gemm", ir::Rule::common, terms);
  check_operands("gemm", std::array{&term_of(product), terms[1], terms[2], terms[3]});

  // A real factor stays real.
  const auto wide = [&](const Expr& x) {
    return convert("gemm", term_of(x), ir::register_type(ir::is_complex(x.dtype()) ? result : ir::part_of(result)));
  };
  const Expr scaled = wide(alpha) * wide(product);
  const std::optional<Scalar> known = literal_in(term_of(beta));
  const DefaultFloatMode mode;
  if (known && known->real() == 0) return astype(scaled, result);
  const Expr factor = wide(beta);
  const Expr added = where(factor == 0_c, constant(false), factor * wide(c));
  return astype(scaled + (may_vary(factor) ? differentiated_as(added, [&] { return factor * wide(c); }) : added),
                result);
}

}  // namespace detail

Expr matmul(const Expr& a, const Expr& b, Compute compute) {
  return astype(detail::wide_product("matmul", a, b, compute), result_type(a.dtype(), b.dtype()));
}

Expr gemm(const Expr& alpha, const Expr& a, const Expr& b, const Expr& beta, const Expr& c, Compute compute) {
  return detail::scale_and_add(alpha, detail::wide_product("gemm", a, b, compute), result_type(a.dtype(), b.dtype()),
                               beta, c);
}

}  // namespace weft
