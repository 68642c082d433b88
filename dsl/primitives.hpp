// The nodes of a graph that have no public function of their own, and helpers that several composites share.
#pragma once

#include <bit>
#include <initializer_list>

#include <weft/weft.hpp>

#include "dsl/complex.hpp"

namespace weft::detail {

/// A term with these operands, none of which is complex.
Draft node(Operation operation, ir::NodeKind kind, DType dtype, const Shape& shape,
           std::initializer_list<Expr> operands);

/// A number that is compiled in, in `dtype` and on `device`.
Expr constant_on(std::optional<Device> device, Scalar number, DType dtype);

/// The real formulas that these are made of: one for each, or two if it is complex.
std::vector<Expr> real_parts(std::span<const Expr> formulas);

/// The bit mask of `axes`, or of all those of `shape`.
std::uint64_t mask_of(Operation operation, const Axes& axes, const Shape& shape);
inline bool has_axis(std::uint64_t mask, std::size_t axis) { return (mask >> axis & 1U) != 0; }
/// Whether they are the last axes of `shape`, so that a reduction over them runs along whole rows.
inline bool is_along_rows(const Shape& shape, std::uint64_t mask) {
  return mask != 0 && std::countr_zero(mask) + std::popcount(mask) == std::ssize(shape);
}

using ir::with_extent;
/// What is left of `shape` after a reduction.
Shape reduced(const Shape& shape, std::uint64_t axes, KeepDims keep);

/// Reduces `x` in its own dtype, over the axes in a mask. `argmax` and `argmin` give the dtype of `iota`.
Expr reduce(ir::Reducer reducer, const Expr& x, std::uint64_t axes, KeepDims keep = {});

/// `weft::reduce`, where the caller knows that the order does not matter.
std::vector<Expr> reduce_in_any_order(const std::vector<Expr>& members, const std::vector<Scalar>& identities,
                                      const TupleCombiner& combine, std::uint64_t axes, KeepDims keep);

/// `x` in the dtype in which it is summed: 64 bits for integers, and at least 32 for reals.
Expr summable(const Expr& x);
/// A result that was computed from `summable(x)` or `widened(x)`, rounded to the dtype of `x` if that is a 16-bit real.
inline Expr narrowed(const Expr& result, const Expr& x) {
  return ir::is_half(x.dtype()) ? astype(result, x.dtype()) : result;
}

/// 0, 1, 2... along `axis` of `shape`, with extent 1 along the others.
Expr positions_along(const Shape& shape, std::size_t axis);

/// `count` positions of `x` along `axis`, from `first` on.
Expr stretch(const Expr& x, std::size_t axis, std::int64_t first, std::int64_t count);

/// `x` with axes of extent 1 added before and after.
Expr with_axes_around(const Expr& x, std::size_t before, std::size_t after);
/// `x` as (outer, length, inner) around `axis`.
Expr around(const Expr& x, std::size_t axis);
/// `x` as (kept, reduced): the axes in a mask go last, and each group becomes one axis.
Expr reduced_axes_last(const Expr& x, std::uint64_t axes);

/// `x`, which is stored rather than computed again by each reader.
Expr in_memory(const Expr& x);

/// `take_along_axis`, for indices that are known to be in range.
Expr gather(const Expr& x, const Expr& indices, std::size_t axis);

/// Whether a routine of the CPU serves `x`. Elsewhere its work is composed from kernels.
inline bool is_on_host(const Expr& x) { return x.device() == cpu(); }
/// A library call on the CPU.
Draft routine(Operation operation, ir::NodeKind kind, DType dtype, const Shape& shape,
              std::initializer_list<Expr> operands);

/// For each of `values`, how many elements along `axis` of `sorted` come before it.
Expr count_before(const Expr& sorted, const Expr& values, std::size_t axis, Side side);

}  // namespace weft::detail
