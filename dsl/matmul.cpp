// The matrix product: a library call where that is faster, and otherwise a sum of products like any other.
#include "dsl/matmul.hpp"

#include <algorithm>
#include <utility>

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

Expr by_reduction(const Expr& a, const Expr& b) {
  const Expr rows = b.ndim() == 1 ? a : a(ellipsis, newaxis);
  const Expr columns = a.ndim() == 1 || b.ndim() <= 2 ? b : b(ellipsis, newaxis, all, all);
  const Expr products = widened(rows) * widened(columns);
  return add_up(products, std::uint64_t{1} << (products.ndim() - (b.ndim() == 1 ? 1 : 2)));
}

Expr by_library(Operation operation, const Expr& a, const Expr& b, Shape shape, Compute compute) {
  const DType dtype = a.dtype();
  const backends::Target& target = backends::backend_for(term_of(a).device ? a.device() : b.device()).target();
  const bool widens = (dtype == f16 && !target.f16_products) || (dtype == bf16 && !target.bf16_products);
  const auto stored = [&](const Expr& x) { return ir::is_complex(dtype) ? interleaved(x) : widens ? widened(x) : x; };
  if (ir::is_complex(dtype)) shape.push_back(2);
  Draft result =
      node(operation, ir::NodeKind::matmul, ir::register_type(ir::part_of(dtype)), shape, {stored(a), stored(b)});
  result->immediate = static_cast<std::uint64_t>(widens ? Compute::full : compute);
  result->member = ir::is_complex(dtype) ? 1 : 0;
  Expr product = std::move(result);
  return ir::is_complex(dtype) ? from_interleaved(product) : product;
}

void check_compute(Operation operation, DType dtype, Compute compute) {
  if (compute == Compute::full || (ir::is_inexact(dtype) && ir::part_of(dtype) != f64)) return;
  fail("{}: a compute type is for f16, bf16, f32 and c64, not {}", operation, dtype);
}

}  // namespace

Shape product_shape(Operation operation, const Shape& a, const Shape& b) {
  if (a.empty() || b.empty()) fail("{}: shapes {} and {} must both have an axis; use * for a number", operation, a, b);
  const std::int64_t rows = b[b.size() == 1 ? 0 : b.size() - 2];
  if (a.back() != rows)
    fail("{}: shapes {} and {} do not chain: {} columns against {} rows", operation, a, b, a.back(), rows);
  std::optional<Shape> shape = ir::broadcast(batch_of(a), batch_of(b));
  if (!shape) fail("{}: the batches of shapes {} and {} do not broadcast", operation, a, b);
  if (a.size() > 1) shape->push_back(a[a.size() - 2]);
  if (b.size() > 1) shape->push_back(b.back());
  check_shape(operation, *shape);
  return *shape;
}

Expr wide_product(Operation operation, const Expr& a, const Expr& b, Compute compute) {
  const Shape shape = product_shape(operation, a.shape(), b.shape());
  std::optional<Device> device = term_of(a).device;
  join_devices(operation, device, term_of(b).device);
  const DType dtype = result_type(a.dtype(), b.dtype());
  check_compute(operation, dtype, compute);
  const auto [left, right] = std::pair(astype(a, dtype), astype(b, dtype));
  if (!ir::is_inexact(dtype) || a.ndim() == 1 || b.ndim() == 1 || a.size() == 0 || b.size() == 0)
    return by_reduction(left, right);

  // One matrix times a batch of columns is best seen as the rows of one matrix times its transpose.
  const auto [m, n, k] = std::tuple(a.shape(-2), b.shape(-1), a.shape(-1));
  const bool a_repeats = a.size() == m * k;
  const bool b_repeats = b.size() == k * n;
  if (n == 1 && a_repeats && !b_repeats)
    return wide_product(operation, matrix_transpose(right), matrix_transpose(left), compute).reshape(shape);

  const std::int64_t rows = b_repeats ? a.size() / k : m;
  const bool fits = std::in_range<std::int32_t>(std::max(m, std::max(n, k))) &&
                    std::ranges::all_of(shape, [](std::int64_t extent) { return std::in_range<std::int32_t>(extent); });
  const bool library = compiler::heuristics::suits_library(device.value_or(cpu()).kind, rows, n, k);
  return fits && library ? by_library(operation, left, right, shape, compute) : by_reduction(left, right);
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
  if (known && known->real() == 0) return astype(scaled, result);
  const Expr factor = wide(beta);
  return astype(scaled + where(factor == 0_c, constant(false), factor * wide(c)), result);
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
